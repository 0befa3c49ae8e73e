// Appended to a fragment stage that is baked, after the constant USDLOOK_BLENDS.
//
// The stage is run once for each call of `shade`, in which only that call gives light, and once more with none. What it
// returns in the dark is its emission, and the difference to that is how much of each surface shows.

struct UsdlookSurface {
    base_color: vec3<f32>,
    emissive: vec3<f32>,
    normal: vec3<f32>,
    // Metallic, roughness and reflectance.
    finish: vec3<f32>,
    // Occlusion, clearcoat and its roughness.
    coat: vec3<f32>,
    // 0 for a call that was not reached.
    weight: f32,
}

// The module `channel` of the renderer's `bake/canvas.rs` names these in the same order.
struct UsdlookTexel {
    @location(0) color_and_opacity: vec4<f32>,
    @location(1) emissive_and_occlusion: vec4<f32>,
    @location(2) normal_metallic_and_roughness: vec4<f32>,
    @location(3) clearcoat_ior_and_count: vec4<f32>,
}

// About what a lit surface returns, so that a clamp or a curve after `shade` does as it does in a picture.
const USDLOOK_LIGHT = 0.25;

var<private> usdlook_to_eye: vec3<f32>;
var<private> usdlook_is_discarded: bool;
// How many calls of `shade` come before the one that gives light.
var<private> usdlook_calls_to_skip: i32;
var<private> usdlook_lit: UsdlookSurface;
var<private> usdlook_sum: UsdlookSurface;

fn usdlook_light_call(call: i32) {
    usdlook_calls_to_skip = call;
    usdlook_lit = UsdlookSurface();
}

fn usdlook_shade(surface: UsdlookSurface) -> vec3<f32> {
    usdlook_calls_to_skip -= 1;
    if usdlook_calls_to_skip != -1 {
        return vec3<f32>();
    }
    usdlook_lit = surface;
    return vec3<f32>(USDLOOK_LIGHT);
}

fn usdlook_alpha(returned: vec4<f32>) -> f32 {
    return select(1.0, clamp(returned.a, 0.0, 1.0), USDLOOK_BLENDS);
}

fn usdlook_add(surface: UsdlookSurface, lit: vec4<f32>, dark: vec4<f32>) {
    let alpha = usdlook_alpha(dark);
    let gain = select(vec3<f32>(1.0), (lit.rgb - dark.rgb) / (USDLOOK_LIGHT * alpha), alpha > 1e-4);
    let weight = surface.weight * max(gain.r + gain.g + gain.b, 1e-6);
    usdlook_sum.base_color += surface.base_color * gain;
    usdlook_sum.emissive += surface.emissive * gain;
    usdlook_sum.normal += surface.normal * weight;
    usdlook_sum.finish += surface.finish * weight;
    usdlook_sum.coat += surface.coat * weight;
    usdlook_sum.weight += weight;
}

// Undoes `mapped_normal`, whose frame is neither of unit length nor square.
fn usdlook_in_tangent_space(mapped: vec3<f32>, normal: vec3<f32>, tangent: vec4<f32>) -> vec2<f32> {
    let bitangent = cross(normal, tangent.xyz) * tangent.w;
    let inverse = mat3x3<f32>(cross(bitangent, normal), cross(normal, tangent.xyz), cross(tangent.xyz, bitangent));
    let local = (mapped * inverse) * tangent.w;
    return select(vec2<f32>(), normalize(local).xy, dot(local, local) > 0.0);
}

fn usdlook_texel(dark: vec4<f32>, normal: vec3<f32>, tangent: vec4<f32>) -> UsdlookTexel {
    let sum = usdlook_sum;
    let is_lit = sum.weight > 0.0;
    // What is not lit reflects nothing.
    let finish = clamp(select(vec3<f32>(0.0, 1.0, 0.0), sum.finish / sum.weight, is_lit), vec3<f32>(), vec3<f32>(1.0));
    let coat = clamp(select(vec3<f32>(1.0, 0.0, 0.0), sum.coat / sum.weight, is_lit), vec3<f32>(), vec3<f32>(1.0));
    let mapped = usdlook_in_tangent_space(sum.normal / max(sum.weight, 1e-9), normal, tangent);
    let alpha = usdlook_alpha(dark);
    let emissive = clamp(sum.emissive + dark.rgb / max(alpha, 1e-4), vec3<f32>(), vec3<f32>(6e4));
    let root = min(sqrt(finish.z), 0.8);
    return UsdlookTexel(
        vec4<f32>(clamp(sum.base_color, vec3<f32>(), vec3<f32>(1.0)), select(alpha, 0.0, usdlook_is_discarded)),
        vec4<f32>(emissive, coat.x),
        vec4<f32>(mapped, finish.xy),
        vec4<f32>(coat.yz, (1.0 + root) / (1.0 - root), 1.0),
    );
}
