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
}

struct Globals {
    // Seconds.
    time: f32,
    delta_time: f32,
    frame_count: u32,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<uniform> globals: Globals;

// The unit vector from a point towards the eye.
fn view_direction(world_position: vec3f) -> vec3f {
    let is_orthographic = view.clip_from_view[3].w == 1.0;
    return normalize(select(view.world_position - world_position, view.world_from_view[2].xyz, is_orthographic));
}
