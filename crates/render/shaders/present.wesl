// Lays the picture over its background and encodes it for the target.

import usdlook::internal::lights::{environment_uv, linear_sampler};
import usdlook::view::view;

struct Settings {
    background: vec3f,
    background_alpha: f32,
    backdrop_tint: vec3f,
    exposure: f32,
    tone_map: u32,
    encode_srgb: u32,
    straight_alpha: u32,
    // Whether the picture was drawn larger than the target.
    is_reduced: u32,
}

@group(1) @binding(0) var<uniform> settings: Settings;
// Premultiplied radiance, with the share of the background that shows through in alpha.
@group(1) @binding(1) var picture: texture_2d<f32>;
@group(1) @binding(2) var backdrop: texture_2d<f32>;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) ray: vec3f,
    @location(1) uv: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Corner {
    let clip = vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0;
    let near = (view.view_from_clip * vec4f(clip, 1.0, 1.0)).xyz;
    let ray = select(near, vec3f(0.0, 0.0, -1.0), view.clip_from_view[3].w == 1.0);
    return Corner(vec4f(clip, 0.0, 1.0), (view.world_from_view * vec4f(ray, 0.0)).xyz, clip * vec2f(0.5, -0.5) + 0.5);
}

// Khronos PBR Neutral: colours keep their hue, and only highlights are compressed.
fn neutral(radiance: vec3f) -> vec3f {
    let knee = 0.76;
    let darkest = min(min(radiance.r, radiance.g), min(radiance.b, 0.08));
    let color = radiance - darkest * (1.0 - 6.25 * darkest);
    let peak = max(max(color.r, color.g), max(color.b, knee));
    let compressed = 1.0 - (1.0 - knee) * (1.0 - knee) / (peak + 1.0 - 2.0 * knee);
    return mix(vec3f(compressed), color * (compressed / peak), 1.0 / (0.15 * (peak - compressed) + 1.0));
}

fn srgb(linear: vec3f) -> vec3f {
    return select(1.055 * pow(linear, vec3f(1.0 / 2.4)) - 0.055, 12.92 * linear, linear <= vec3f(0.0031308));
}

@fragment
fn fragment(in: Corner) -> @location(0) vec4f {
    let averaged = textureSampleLevel(picture, linear_sampler, in.uv, 0.0);
    let front = select(textureLoad(picture, vec2i(in.position.xy), 0), averaged, settings.is_reduced != 0u);
    let is_sky = any(settings.backdrop_tint > vec3f());
    // Sampled even where it does not show: Mesa 22's software Vulkan crashes on this pass with the sample in a branch.
    let sky = textureSampleLevel(backdrop, linear_sampler, environment_uv(in.ray), 0.0).rgb * settings.backdrop_tint;
    // A plain background is laid in after tone mapping, so that it comes out as it was asked for.
    let coverage = select(1.0 - front.a, 1.0, is_sky);
    var color = clamp((front.rgb + front.a * sky) * settings.exposure, vec3f(), vec3f(65504.0));
    if settings.tone_map != 0u {
        let weight = select(1.0, coverage, coverage > 0.0);
        color = neutral(color / weight) * weight;
    }
    color += (1.0 - coverage) * settings.background_alpha * settings.background;
    let alpha = mix(coverage, 1.0, settings.background_alpha);
    if settings.straight_alpha != 0u && alpha > 0.0 {
        color /= alpha;
    }
    return vec4f(select(color, srgb(saturate(color)), settings.encode_srgb != 0u), alpha);
}
