//!@ui dust_amount 0 1 "Dust"
//!@default tint 0.5 0.5 0.5
//!@engine time
struct Material {
    tint: vec3<f32>,
    dust_amount: f32,
    grains: u32,
    seed: i32,
    time: f32,
}

@group(2) @binding(0) var<uniform> material: Material;
@group(2) @binding(1) var mask: texture_2d<f32>;

@fragment
fn fragment() -> @location(0) vec4<f32> {
    return vec4(material.tint * material.dust_amount * textureLoad(mask, vec2(0), 0).r, 1.0);
}
