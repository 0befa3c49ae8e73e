// Ground whose colour follows its slope and its maps. `terrain_geomorph.wesl` is its optional vertex stage, and
// declares the same block.

import usdlook::lighting::{mapped_normal, shade, surface_at};
import usdlook::vertex::VertexOutput;
import usdlook::view::{view, view_direction};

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

//!@texture albedo_map  color  "Albedo"
//!@texture surface_map data   "Occlusion (R) and roughness (G)"
//!@texture normal_map  normal "Normal"

@group(2) @binding(0) var<uniform> material: Material;
@group(2) @binding(1) var tiling: sampler;
@group(2) @binding(2) var albedo_map: texture_2d<f32>;
@group(2) @binding(3) var surface_map: texture_2d<f32>;
@group(2) @binding(4) var normal_map: texture_2d<f32>;

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) front_facing: bool) -> @location(0) vec4f {
    var surface = surface_at(in, front_facing);
    surface.normal = mapped_normal(in, front_facing, textureSample(normal_map, tiling, in.uv).xyz * 2.0 - 1.0);

    let slope = degrees(acos(clamp(dot(surface.normal, view.up), -1.0, 1.0)));
    let cliff = smoothstep(0.0, max(material.cliff_blend, 1e-3), slope - material.cliff_slope);
    // Loose ground hides its own small shadows from an eye that has the sun behind it.
    let phase = saturate(dot(material.sun_dir_world, view_direction(surface.world_position)));
    let surge = 1.0 + material.opposition * pow(phase, 32.0) * (1.0 - cliff);
    let albedo = mix(material.ground_color, material.cliff_color, cliff) * textureSample(albedo_map, tiling, in.uv).rgb;
    surface.base_color = saturate(albedo * surge);

    let maps = textureSample(surface_map, tiling, in.uv);
    surface.occlusion = maps.r;
    surface.roughness = material.roughness * maps.g;
    return vec4f(shade(surface), 1.0);
}
