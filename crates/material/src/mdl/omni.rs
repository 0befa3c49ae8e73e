//! The parameters of OmniPBR and OmniGlass, whose modules come with Omniverse and so are not on the disk.

use usdlook_shader::Bounds;

use super::signature::{usd_type, value};
use crate::{Definition, NodeKind, Parameter, ParameterKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OmniSurface {
    Pbr,
    Glass,
}

/// The type of a number from 0 to 1.
const FRACTION: &str = "fraction";

/// The heading of some parameters, then the MDL type, the name and the default of each.
type Group = (&'static str, &'static [(&'static str, &'static str, &'static [f64])]);

const ALBEDO: Group = (
    "Albedo",
    &[
        ("color", "diffuse_color_constant", &[0.2]),
        ("texture_2d", "diffuse_texture", &[]),
        ("float", "albedo_desaturation", &[0.0]),
        ("float", "albedo_add", &[0.0]),
        ("float", "albedo_brightness", &[1.0]),
        ("color", "diffuse_tint", &[1.0]),
    ],
);
const REFLECTIVITY: Group = (
    "Reflectivity",
    &[
        (FRACTION, "reflection_roughness_constant", &[0.5]),
        (FRACTION, "reflection_roughness_texture_influence", &[0.0]),
        ("texture_2d", "reflectionroughness_texture", &[]),
        (FRACTION, "metallic_constant", &[0.0]),
        (FRACTION, "metallic_texture_influence", &[0.0]),
        ("texture_2d", "metallic_texture", &[]),
        ("float", "specular_level", &[0.5]),
        ("bool", "enable_ORM_texture", &[0.0]),
        ("texture_2d", "ORM_texture", &[]),
    ],
);
const OCCLUSION: Group = ("AO", &[("float", "ao_to_diffuse", &[0.0]), ("texture_2d", "ao_texture", &[])]);
const EMISSION: Group = (
    "Emissive",
    &[
        ("bool", "enable_emission", &[0.0]),
        ("color", "emissive_color", &[1.0, 0.1, 0.1]),
        ("texture_2d", "emissive_color_texture", &[]),
        ("texture_2d", "emissive_mask_texture", &[]),
        ("float", "emissive_intensity", &[40.0]),
    ],
);
const OPACITY: Group = (
    "Opacity",
    &[
        ("bool", "enable_opacity", &[0.0]),
        ("bool", "enable_opacity_texture", &[0.0]),
        (FRACTION, "opacity_constant", &[1.0]),
        ("texture_2d", "opacity_texture", &[]),
        ("int", "opacity_mode", &[1.0]),
        (FRACTION, "opacity_threshold", &[0.0]),
    ],
);
const NORMAL: Group = (
    "Normal",
    &[
        ("float", "geometry_normal_roughness_strength", &[1.0]),
        ("float", "bump_factor", &[1.0]),
        ("texture_2d", "normalmap_texture", &[]),
        ("float", "detail_bump_factor", &[0.3]),
        ("texture_2d", "detail_normalmap_texture", &[]),
        ("bool", "flip_tangent_u", &[0.0]),
        ("bool", "flip_tangent_v", &[1.0]),
    ],
);
const PLACEMENT: Group = (
    "UV",
    &[
        ("bool", "project_uvw", &[0.0]),
        ("bool", "world_or_object", &[0.0]),
        ("int", "uv_space_index", &[0.0]),
        ("float2", "texture_translate", &[0.0]),
        ("float", "texture_rotate", &[0.0]),
        ("float2", "texture_scale", &[1.0]),
    ],
);
const DETAIL_PLACEMENT: Group = (
    "UV",
    &[
        ("float2", "detail_texture_translate", &[0.0]),
        ("float", "detail_texture_rotate", &[0.0]),
        ("float2", "detail_texture_scale", &[1.0]),
    ],
);
const ROUND_EDGES: Group = (
    "Geometry",
    &[
        ("float", "round_edges_radius", &[0.0]),
        ("float", "round_edges_roundness", &[1.0]),
        ("bool", "round_edges_across_materials", &[0.0]),
    ],
);

const GLASS_COLOR: Group = (
    "Color",
    &[("color", "glass_color", &[1.0]), ("texture_2d", "glass_color_texture", &[]), ("float", "depth", &[0.001])],
);
const GLASS_ROUGHNESS: Group = (
    "Roughness",
    &[
        (FRACTION, "frosting_roughness", &[0.0]),
        (FRACTION, "roughness_texture_influence", &[1.0]),
        ("texture_2d", "roughness_texture", &[]),
    ],
);
const GLASS_REFRACTION: Group = ("Refraction", &[("float", "glass_ior", &[1.491]), ("bool", "thin_walled", &[0.0])]);
const GLASS_REFLECTION: Group =
    ("Reflection", &[("color", "reflection_color", &[1.0]), ("texture_2d", "reflection_color_texture", &[])]);
const GLASS_NORMAL: Group = (
    "Normal",
    &[
        ("texture_2d", "normal_map_texture", &[]),
        ("float", "normal_map_strength", &[1.0]),
        ("bool", "flip_tangent_u", &[0.0]),
        ("bool", "flip_tangent_v", &[1.0]),
    ],
);
const GLASS_OPACITY: Group = (
    "Opacity",
    &[
        ("bool", "enable_opacity", &[0.0]),
        (FRACTION, "cutout_opacity", &[1.0]),
        ("texture_2d", "cutout_opacity_texture", &[]),
        ("int", "cutout_opacity_mono_source", &[0.0]),
        (FRACTION, "opacity_threshold", &[0.0]),
    ],
);

impl OmniSurface {
    pub(crate) const ALL: [Self; 2] = [Self::Pbr, Self::Glass];

    /// The name of the material.
    pub fn name(self) -> &'static str {
        self.file_name().trim_end_matches(".mdl")
    }

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Pbr => "OmniPBR.mdl",
            Self::Glass => "OmniGlass.mdl",
        }
    }

    pub(super) fn definition(self) -> Definition {
        let groups: &[Group] = match self {
            Self::Pbr => {
                &[ALBEDO, REFLECTIVITY, OCCLUSION, EMISSION, OPACITY, NORMAL, PLACEMENT, DETAIL_PLACEMENT, ROUND_EDGES]
            }
            Self::Glass => &[
                GLASS_COLOR,
                GLASS_ROUGHNESS,
                GLASS_REFRACTION,
                GLASS_REFLECTION,
                GLASS_NORMAL,
                GLASS_OPACITY,
                PLACEMENT,
            ],
        };
        let mut parameters = Vec::new();
        for &(heading, rows) in groups {
            for &(mdl_type, name, default) in rows {
                let Some(ty) = usd_type(if mdl_type == FRACTION { "float" } else { mdl_type }) else { continue };
                let mut parameter = Parameter::new(name, ParameterKind::Mdl, ty);
                parameter.default = value(ty, default);
                parameter.group = Some(heading.into());
                if mdl_type == FRACTION {
                    let bounds = Bounds { min: 0.0, max: 1.0 };
                    parameter.range = Some(bounds);
                    parameter.set_control_bounds(bounds);
                }
                parameters.push(parameter);
            }
        }
        Definition::new(self.name().into(), NodeKind::Mdl(Some(self)), parameters, Vec::new())
    }
}
