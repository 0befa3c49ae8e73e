// The camera. Depth is reversed: 1 at the near plane, 0 at the far one.
struct View {
    clip_from_world: mat4x4f,
    unjittered_clip_from_world: mat4x4f,
    world_from_clip: mat4x4f,
    world_from_view: mat4x4f,
    view_from_world: mat4x4f,
    clip_from_view: mat4x4f,
    view_from_clip: mat4x4f,
    world_position: vec3f,
    exposure: f32,
    // x, y, width and height in pixels.
    viewport: vec4f,
    main_pass_viewport: vec4f,
    // The stage's up axis.
    up: vec3f,
    mip_bias: f32,
    // The rest is the renderer's own. An offset is a position that is measured from the eye.
    clip_from_offset: mat4x4f,
    // What `world_position` lost when it was rounded to floats.
    position_remainder: vec3f,
}

struct Globals {
    // Seconds.
    time: f32,
    delta_time: f32,
    frame_count: u32,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<uniform> globals: Globals;

// The renderer turns it off where no rounding can show.
@id(61004) override HAS_FAR_POSITIONS: bool = true;

// What this fragment's world position lost to rounding. Far from the origin that is more than a pixel.
var<private> position_rounding: vec3f;

// Finds `position_rounding` from where the fragment lies in the picture, which is exact wherever the camera is.
fn measure_rounding(frag_coord: vec4f, world_position: vec3f) {
    let rounded = world_position - view.world_position;
    let size = length(world_position);
    if HAS_FAR_POSITIONS && size > 16.0 * length(rounded) {
        let ndc = (frag_coord.xy / view.viewport.zw - 0.5) * vec2f(2.0, -2.0);
        let seen = view.view_from_clip * (vec4f(ndc, frag_coord.z, 1.0) / frag_coord.w);
        let offset = (view.world_from_view * vec4f(seen.xyz, 0.0)).xyz;
        // More is no rounding: a vertex stage has put the fragment somewhere else.
        let most = vec3f(size / 65536.0);
        position_rounding = clamp(offset + view.position_remainder - rounded, -most, most);
    }
}

fn offset_from_eye(world_position: vec3f) -> vec3f {
    return (world_position - view.world_position) + (position_rounding - view.position_remainder);
}

// The unit vector from a point towards the eye.
fn view_direction(world_position: vec3f) -> vec3f {
    let is_orthographic = view.clip_from_view[3].w == 1.0;
    return normalize(select(-offset_from_eye(world_position), view.world_from_view[2].xyz, is_orthographic));
}

// Where a point of a mesh shows. The large numbers cancel before the small ones are added.
fn clip_from_local(transform: mat4x4f, translation_remainder: vec3f, position: vec4f) -> vec4f {
    let turned = (transform * vec4f(position.xyz, 0.0)).xyz;
    let coarse = turned + (transform[3].xyz - view.world_position) * position.w;
    return view.clip_from_offset * vec4f(coarse + (translation_remainder - view.position_remainder) * position.w, position.w);
}
