// The renderer's vertex stage, which also tells the fragment stage where on its triangle and in its gprim it is.

import usdlook::vertex::{Vertex, project};

struct Output {
    @builtin(position) position: vec4f,
    @location(0) world_position: vec4f,
    @location(1) world_normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) uv_b: vec2f,
    @location(4) world_tangent: vec4f,
    @location(5) color: vec4f,
    @location(6) @interpolate(flat) instance_index: u32,
    @location(7) @interpolate(flat) first_corner: u32,
    @location(8) weights: vec3f,
    @location(9) local_position: vec3f,
}

// A mesh with values for each corner shares no vertex, so the index of a vertex tells its triangle and corner.
@vertex
fn vertex(in: Vertex, @builtin(vertex_index) index: u32) -> Output {
    let out = project(in);
    let corner = index % 3u;
    let weights = vec3f(vec3u(corner) == vec3u(0u, 1u, 2u));
    return Output(
        out.position, out.world_position, out.world_normal, out.uv, out.uv_b, out.world_tangent, out.color,
        out.instance_index, index - corner, weights, in.position,
    );
}
