// A complete top PBR layer over a base: rust on paint, snow on rock.
//
//     coverage = saturate(pow(mask[top_mask_channel], top_mask_contrast) * top_coverage * instance)
//
// The inputs of the two layers are blended and lit once, so partial coverage cannot create energy.

import usdlook::instance::{INSTANCE_LANES, instance_data};
import usdlook::lighting::{mapped_normal, shade, surface_at};
import usdlook::vertex::VertexOutput;

//!@interface usdlook.pbr_layered.v1
//!@capability instance_data

//!@ui      base_color             color    "Base colour"
//!@default base_color             0.8,0.8,0.8
//!@ui      base_roughness         0 1      "Base roughness"
//!@default base_roughness         0.5
//!@ui      base_emissive          color    "Emission"
//!@default base_emissive          0,0,0
//!@ui      base_metallic          0 1      "Base metalness"
//!@default base_metallic          0
//!@default base_uv_scale          1,1
//!@ui      base_normal_strength   0 4      "Base normal strength"
//!@default base_normal_strength   1
//!@ui      base_occlusion         0 1      "Occlusion strength"
//!@default base_occlusion         1
//!@ui      top_color              color    "Top colour"
//!@default top_color              0.8,0.8,0.8
//!@ui      top_roughness          0 1      "Top roughness"
//!@default top_roughness          0.5
//!@default top_uv_scale           1,1
//!@ui      top_metallic           0 1      "Top metalness"
//!@default top_metallic           0
//!@ui      top_normal_strength    0 4      "Top normal strength"
//!@default top_normal_strength    1
//!@default top_mask_uv_scale      1,1
//!@ui      top_coverage           0 256    "Coverage"
//!@default top_coverage           0
//!@ui      top_mask_contrast      0 32     "Mask contrast"
//!@default top_mask_contrast      1
//!@ui      top_mask_channel       int 0 3  "Mask channel (RGBA)"
//!@default top_mask_channel       0
//!@ui      top_instance_lane      int -1 3 "Instance data lane (-1: none)"
//!@default top_instance_lane      -1
//!@ui      top_instance_component int 0 3  "Instance data component"
//!@default top_instance_component 0

struct Material {
    base_color: vec3f,
    base_roughness: f32,
    base_emissive: vec3f,
    base_metallic: f32,
    base_uv_scale: vec2f,
    base_normal_strength: f32,
    base_occlusion: f32,
    top_color: vec3f,
    top_roughness: f32,
    top_uv_scale: vec2f,
    top_metallic: f32,
    top_normal_strength: f32,
    top_mask_uv_scale: vec2f,
    top_coverage: f32,
    top_mask_contrast: f32,
    top_mask_channel: i32,
    top_instance_lane: i32,
    top_instance_component: i32,
}

//!@texture base_albedo_texture             color  "Base albedo"
//!@texture base_roughness_metallic_texture data   "Base roughness (G) and metalness (B)"
//!@texture base_normal_texture             normal "Base normal"
//!@texture base_occlusion_texture          data   "Occlusion (R)"
//!@texture base_emissive_texture           color  "Emission"
//!@texture top_albedo_texture              color  "Top albedo"
//!@texture top_roughness_metallic_texture  data   "Top roughness (G) and metalness (B)"
//!@texture top_normal_texture              normal "Top normal"
//!@texture top_mask_texture                data   "Mask"

@group(2) @binding(0) var<uniform> material: Material;
@group(2) @binding(1) var tiling: sampler;
@group(2) @binding(2) var base_albedo_texture: texture_2d<f32>;
@group(2) @binding(3) var base_roughness_metallic_texture: texture_2d<f32>;
@group(2) @binding(4) var base_normal_texture: texture_2d<f32>;
@group(2) @binding(5) var base_occlusion_texture: texture_2d<f32>;
@group(2) @binding(6) var base_emissive_texture: texture_2d<f32>;
@group(2) @binding(7) var top_albedo_texture: texture_2d<f32>;
@group(2) @binding(8) var top_roughness_metallic_texture: texture_2d<f32>;
@group(2) @binding(9) var top_normal_texture: texture_2d<f32>;
@group(2) @binding(10) var top_mask_texture: texture_2d<f32>;

fn coverage(in: VertexOutput) -> f32 {
    let mask = textureSample(top_mask_texture, tiling, in.uv * material.top_mask_uv_scale)[clamp(material.top_mask_channel, 0, 3)];
    let lane = material.top_instance_lane;
    let component = instance_data(in.instance_index, lane)[clamp(material.top_instance_component, 0, 3)];
    let instance = select(1.0, component, lane >= 0 && lane < INSTANCE_LANES);
    let shaped = select(0.0, pow(mask, max(material.top_mask_contrast, 1e-4)), mask > 0.0);
    return saturate(shaped * material.top_coverage * instance);
}

fn tangent_normal(map: texture_2d<f32>, uv: vec2f, strength: f32) -> vec3f {
    return (textureSample(map, tiling, uv).xyz * 2.0 - 1.0) * vec3f(strength, strength, 1.0);
}

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) front_facing: bool) -> @location(0) vec4f {
    let base_uv = in.uv * material.base_uv_scale;
    let top_uv = in.uv * material.top_uv_scale;
    let top = coverage(in);
    let finish = mix(
        textureSample(base_roughness_metallic_texture, tiling, base_uv).gb * vec2f(material.base_roughness, material.base_metallic),
        textureSample(top_roughness_metallic_texture, tiling, top_uv).gb * vec2f(material.top_roughness, material.top_metallic),
        top,
    );
    var surface = surface_at(in, front_facing);
    surface.base_color = mix(
        textureSample(base_albedo_texture, tiling, base_uv).rgb * material.base_color,
        textureSample(top_albedo_texture, tiling, top_uv).rgb * material.top_color,
        top,
    );
    surface.roughness = finish.x;
    surface.metallic = finish.y;
    surface.normal = mapped_normal(in, front_facing, mix(
        tangent_normal(base_normal_texture, base_uv, material.base_normal_strength),
        tangent_normal(top_normal_texture, top_uv, material.top_normal_strength),
        top,
    ));
    surface.occlusion = mix(1.0, textureSample(base_occlusion_texture, tiling, base_uv).r, material.base_occlusion);
    surface.emissive = textureSample(base_emissive_texture, tiling, base_uv).rgb * material.base_emissive;
    return vec4f(shade(surface), 1.0);
}
