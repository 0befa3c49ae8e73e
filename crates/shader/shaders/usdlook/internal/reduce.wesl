// Sums the lobes of a MaterialX surface up to the one `Surface` that a bake records.
//
// A lobe's `share` is how much of the surface it covers. Its `tint` is that share times all the colours above it.

import package::internal::materialx::{point, roughness_of};
import package::internal::preview::tangent_frame;
import package::lighting::{shade, surface_at};
import package::vertex::VertexOutput;

struct Sums {
    color: vec3f,
    // The shares of metal, and of all else at the bottom of the layers.
    metal: f32,
    non_metal: f32,
    passed: f32,
    reflectance: f32,
    roughness: f32,
    specular: f32,
    normal: vec3f,
    coat: f32,
    coat_roughness: f32,
    coat_reflectance: f32,
}

var<private> sums: Sums;

// No share falls to zero. So a lobe keeps its roughness and index where it is hidden, and those stay constants.
const LEAST = 1e-5;

fn kept(share: f32) -> f32 {
    return max(share, LEAST);
}

fn mean(color: vec3f) -> f32 {
    return (color.r + color.g + color.b) / 3.0;
}

// The colour of a lobe that is switched off may be 0 / 0, as that of glTF's sheen is.
fn weighted(weight: f32, color: vec3f) -> vec3f {
    return select(vec3f(), weight * color, weight > 0.0);
}

// Of a surface that is seen head on.
fn reflectance_of(ior: vec3f, extinction: vec3f) -> vec3f {
    let absorbed = extinction * extinction;
    return ((ior - 1.0) * (ior - 1.0) + absorbed) / max((ior + 1.0) * (ior + 1.0) + absorbed, vec3f(LEAST));
}

fn add_diffuse(share: f32, tint: vec3f, weight: f32, color: vec3f, normal: vec3f) {
    sums.color += tint * weighted(weight, color);
    sums.non_metal += share;
    sums.normal += normal * share;
}

// Sheen returns about this much of its colour, over all directions.
fn add_sheen(tint: vec3f, weight: f32, color: vec3f) {
    sums.color += 0.15 * tint * weighted(weight, color);
}

fn add_clear(share: f32, tint: vec3f, weight: f32, color: vec3f) {
    let through = saturate(tint * weighted(weight, color));
    let passed = mean(through);
    sums.passed += passed;
    sums.non_metal += share;
    // Tinted glass is drawn as a veil of its colour.
    sums.color += through * (1.0 - passed / share);
}

fn add_gloss(share: f32, alpha: vec2f, normal: vec3f) {
    sums.roughness += share * roughness_of(alpha);
    sums.specular += share;
    sums.normal += normal * share;
}

fn add_metal(share: f32, tint: vec3f, weight: f32, reflectance: vec3f, alpha: vec2f, normal: vec3f) {
    sums.color += tint * weighted(weight, reflectance);
    sums.metal += share;
    add_gloss(share, alpha, normal);
}

fn add_specular(share: f32, weight: f32, reflectance: vec3f, alpha: vec2f, normal: vec3f) {
    sums.reflectance += share * mean(weighted(weight, reflectance));
    add_gloss(share, alpha, normal);
}

fn add_coat(share: f32, weight: f32, reflectance: vec3f, alpha: vec2f) {
    sums.coat_reflectance += share * kept(weight) * mean(reflectance);
    sums.coat += share * kept(weight);
    sums.coat_roughness += share * kept(weight) * roughness_of(alpha);
}

// Its normal is in tangent space, and its colour is premultiplied.
fn reduced(in: VertexOutput, emission: vec3f, presence: f32) -> vec4f {
    var frame = tangent_frame(in, in.uv);
    if all(frame[0] == vec3f()) {
        frame = mat3x3f(point.tangent, point.bitangent, point.normal);
    }
    let opaque = saturate(1.0 - sums.passed);
    var surface = surface_at(in, true);
    surface.base_color = select(vec3f(), sums.color / opaque, opaque > 1e-3);
    surface.metallic = sums.metal / max(sums.metal + sums.non_metal, 1e-20);
    surface.roughness = select(1.0, sums.roughness / sums.specular, sums.specular > 0.0);
    // UsdPreviewSurface has one index for its base and its coat, and under a coat that of the base is next to 1.
    let of_base = select(sums.reflectance, sums.reflectance / sums.non_metal, sums.non_metal > 0.0);
    surface.reflectance = vec3f(of_base + max(sums.coat_reflectance - sums.coat * of_base, 0.0));
    surface.normal = normalize((sums.normal + 1e-9 * frame[2]) * frame);
    surface.emissive = emission;
    surface.clearcoat = sums.coat;
    surface.clearcoat_roughness = sums.coat_roughness / max(sums.coat, 1e-20);
    sums = Sums();
    let alpha = presence * opaque;
    return vec4f(shade(surface) * alpha, alpha);
}
