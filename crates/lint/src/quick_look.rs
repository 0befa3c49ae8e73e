//! What Apple's Quick Look shows, as `usdchecker --arkit` lists it.

#[rustfmt::skip]
const PRIM_TYPES: [&str; 20] = [
    "", "Scope", "Xform", "Camera", "Mesh", "Sphere", "Cube", "Cylinder", "Cone", "Capsule", "Points", "GeomSubset",
    "Material", "Shader", "SkelRoot", "Skeleton", "SkelAnimation", "BlendShape", "SpatialAudio", "PhysicsScene",
];
const APPLE_PREFIXES: [&str; 2] = ["Preliminary_", "RealityKit"];
const SHADER_PREFIXES: [&str; 5] = ["UsdPreviewSurface", "UsdUVTexture", "UsdTransform2d", "UsdPrimvarReader", "ND_"];

pub fn shows_prim_type(name: &str) -> bool {
    PRIM_TYPES.contains(&name) || APPLE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether it has the node that this `info:id` names.
pub fn runs_node(id: &str) -> bool {
    SHADER_PREFIXES.iter().any(|prefix| id.starts_with(prefix))
}

/// `extension` is in lower case.
pub fn reads_texture(extension: &str) -> bool {
    matches!(extension, "png" | "jpg" | "jpeg" | "exr")
}
