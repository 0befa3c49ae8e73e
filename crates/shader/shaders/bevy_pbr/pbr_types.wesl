// Transmission, thickness and parallax can be set, so that shaders compile, but do not show.
struct StandardMaterial {
    base_color: vec4f,
    emissive: vec4f,
    attenuation_color: vec4f,
    uv_transform: mat3x3f,
    reflectance: vec3f,
    perceptual_roughness: f32,
    metallic: f32,
    diffuse_transmission: f32,
    specular_transmission: f32,
    thickness: f32,
    ior: f32,
    attenuation_distance: f32,
    clearcoat: f32,
    clearcoat_perceptual_roughness: f32,
    flags: u32,
    alpha_cutoff: f32,
    parallax_depth_scale: f32,
    lightmap_exposure: f32,
}

struct PbrInput {
    material: StandardMaterial,
    diffuse_occlusion: vec3f,
    specular_occlusion: f32,
    frag_coord: vec4f,
    world_position: vec4f,
    world_normal: vec3f,
    N: vec3f,
    V: vec3f,
    lightmap_light: vec3f,
    clearcoat_N: vec3f,
    is_orthographic: bool,
    flags: u32,
}

fn standard_material_new() -> StandardMaterial {
    var material: StandardMaterial;
    material.base_color = vec4f(1.0);
    material.emissive = vec4f(0.0, 0.0, 0.0, 1.0);
    material.attenuation_color = vec4f(1.0);
    material.uv_transform = mat3x3f(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0);
    material.reflectance = vec3f(0.5);
    material.perceptual_roughness = 0.5;
    material.ior = 1.5;
    material.alpha_cutoff = 0.5;
    return material;
}

fn pbr_input_new() -> PbrInput {
    var input: PbrInput;
    input.material = standard_material_new();
    input.diffuse_occlusion = vec3f(1.0);
    input.specular_occlusion = 1.0;
    input.frag_coord.w = 1.0;
    input.world_position.w = 1.0;
    input.world_normal.z = 1.0;
    input.N.z = 1.0;
    input.V.x = 1.0;
    return input;
}
