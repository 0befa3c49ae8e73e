// The vertex stage of `terrain_layered.wesl`, with the same block. The mesh is the surface that `height_map`
// describes; between `morph_start` and `morph_end` from the eye it sinks and rises to a coarser level of that map.

import usdlook::instance::{local_from_world, world_from_local};
import usdlook::vertex::{Vertex, VertexOutput, project};
import usdlook::view::view;

//!@interface usdlook.terrain.v1

//!@ui      ground_color color "Ground colour"
//!@default ground_color 0.3,0.27,0.2
//!@ui      roughness    0 1   "Roughness"
//!@default roughness    0.9
//!@ui      cliff_color  color "Cliff colour"
//!@default cliff_color  0.16,0.15,0.14
//!@ui      cliff_slope  0 90  "Cliffs start at (degrees)"
//!@default cliff_slope  35
//!@ui      cliff_blend  0 45  "Cliff transition (degrees)"
//!@default cliff_blend  10
//!@ui      opposition   0 1   "Brightening with the sun behind the eye"
//!@default opposition   0.2
//!@ui      height_scale 0 10000 "Height of white in the height map (units)"
//!@default height_scale 1
//!@ui      coarse_level 0 12  "Mip level of the coarse surface"
//!@default coarse_level 2
//!@engine  sun_dir_world
//!@engine  morph_start
//!@default morph_start  1e20
//!@engine  morph_end
//!@default morph_end    1e21

struct Material {
    ground_color: vec3f,
    roughness: f32,
    cliff_color: vec3f,
    cliff_slope: f32,
    sun_dir_world: vec3f,
    cliff_blend: f32,
    opposition: f32,
    height_scale: f32,
    coarse_level: f32,
    morph_start: f32,
    morph_end: f32,
}

//!@texture height_map data "Height (R)"

@group(2) @binding(0) var<uniform> material: Material;
@group(2) @binding(1) var tiling: sampler;
@group(2) @binding(5) var height_map: texture_2d<f32>;

fn height(uv: vec2f, level: f32) -> f32 {
    // The sampler repeats, and a tile's edge must not blend with the opposite one.
    let margin = min(vec2f(0.5 * exp2(ceil(level))) / vec2f(textureDimensions(height_map)), vec2f(0.5));
    return textureSampleLevel(height_map, tiling, clamp(uv, margin, 1.0 - margin), level).r * material.height_scale;
}

@vertex
fn vertex(in: Vertex) -> VertexOutput {
    let range = distance((world_from_local(in.instance_index) * vec4f(in.position, 1.0)).xyz, view.world_position);
    let morph = saturate((range - material.morph_start) / max(material.morph_end - material.morph_start, 1e-6));
    let up = normalize((local_from_world(in.instance_index) * vec4f(view.up, 0.0)).xyz);
    var morphed = in;
    morphed.position += up * morph * (height(in.uv, material.coarse_level) - height(in.uv, 0.0));
    return project(morphed);
}
