// GGX microfacets with height-correlated Smith masking and Schlick's Fresnel term. `alpha` is roughness squared.

const PI: f32 = 3.14159265;

fn fresnel(f0: vec3f, cosine: f32) -> vec3f {
    let grazing = 1.0 - saturate(cosine);
    let squared = grazing * grazing;
    return mix(f0, vec3f(1.0), squared * squared * grazing);
}

// The lobe without its Fresnel term, times the cosine of the light.
fn specular_lobe(normal: vec3f, to_eye: vec3f, to_light: vec3f, alpha: f32, halo: f32) -> f32 {
    let halfway = normalize(to_eye + to_light);
    let n_l = saturate(dot(normal, to_light));
    let n_v = max(dot(normal, to_eye), 1e-4);
    let n_h = dot(normal, halfway);
    let alpha2 = alpha * alpha;
    // The cross product keeps its precision where 1 - cos² would round to zero.
    let off_axis = cross(normal, halfway);
    let spread = dot(off_axis, off_axis) + n_h * n_h * alpha2;
    let distribution = (alpha2 + halo) / (PI * spread * spread);
    let masking = n_l * sqrt(mix(n_v * n_v, 1.0, alpha2)) + n_v * sqrt(mix(n_l * n_l, 1.0, alpha2));
    return distribution * n_l * 0.5 / max(masking, 1e-6);
}
