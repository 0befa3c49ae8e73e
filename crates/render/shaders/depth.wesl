// The shadow pass of every look that neither moves nor discards.

import usdlook::instance::instances;
import usdlook::view::view;

@vertex
fn vertex(@builtin(instance_index) index: u32, @location(0) position: vec3f) -> @builtin(position) vec4f {
    return view.clip_from_world * vec4f(vec4f(position, 1.0) * instances[index].world_from_local, 1.0);
}
