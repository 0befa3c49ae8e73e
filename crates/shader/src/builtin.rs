//! The WESL that ships inside the binary: the built-in shaders, and the packages that any shader may import.

use std::path::{Path, PathBuf};

pub const BUILTIN_PREFIX: &str = "usdlook://";

/// The textures that the `usdlook` package binds in every stage.
pub(crate) const RENDERER_TEXTURES: usize = 3;

/// What WebGPU guarantees to each stage.
pub(crate) const TEXTURES_PER_STAGE: usize = 16;

/// The textures that are left for a material.
pub const MAX_TEXTURES: usize = TEXTURES_PER_STAGE - RENDERER_TEXTURES;

macro_rules! embed {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../shaders/", $path)))),*] };
}

const FILES: &[(&str, &str)] = embed![
    "pbr_layered.wesl",
    "terrain_geomorph.wesl",
    "terrain_layered.wesl",
    "constants/package.wesl",
    "usdlook/instance.wesl",
    "usdlook/lighting.wesl",
    "usdlook/vertex.wesl",
    "usdlook/view.wesl",
    "usdlook/internal/brdf.wesl",
    "usdlook/internal/lights.wesl",
    "usdlook/internal/materialx.wesl",
    "usdlook/internal/preview.wesl",
    "usdlook/internal/reduce.wesl",
    "bevy_pbr/forward_io.wesl",
    "bevy_pbr/mesh_bindings.wesl",
    "bevy_pbr/mesh_functions.wesl",
    "bevy_pbr/mesh_types.wesl",
    "bevy_pbr/mesh_view_bindings.wesl",
    "bevy_pbr/pbr_fragment.wesl",
    "bevy_pbr/pbr_functions.wesl",
    "bevy_pbr/pbr_types.wesl",
    "bevy_pbr/view_transformations.wesl",
];

/// Embedded packages that cover only a part of the real one: what they lack is no fault of the importer.
pub(crate) const STAND_IN_PACKAGES: [&str; 2] = ["bevy_pbr", "constants"];

/// The names of the built-in shaders, each to follow [`BUILTIN_PREFIX`].
pub fn builtin_shaders() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|(name, _)| *name).filter(|name| !name.contains('/'))
}

/// Whether the path has the built-in scheme, be there such a shader or not.
pub fn is_builtin(path: &Path) -> bool {
    path.starts_with(BUILTIN_PREFIX)
}

pub(crate) fn package_folder(name: &str) -> Option<PathBuf> {
    (name == "usdlook" || STAND_IN_PACKAGES.contains(&name)).then(|| format!("{BUILTIN_PREFIX}{name}").into())
}

pub(crate) fn text(path: &Path) -> Option<&'static str> {
    let wanted = path.strip_prefix(BUILTIN_PREFIX).ok()?;
    FILES.iter().find(|(name, _)| Path::new(name) == wanted).map(|(_, text)| *text)
}
