//! The nodes of the UsdPreviewSurface specification.

use usdlook_sdf::{Components, Scalar, Token, TypedValue, ValueType};
use usdlook_shader::Bounds;

use crate::{Definition, NodeKind, OutputPort, Parameter, ParameterKind};

pub(crate) fn standard_definitions() -> Vec<Definition> {
    const IDENTITY: [f64; 16] = [1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1.];
    vec![
        preview_surface(),
        uv_texture(),
        transform_2d(),
        primvar_reader("float", number("float", "fallback", &[0.0])),
        primvar_reader("float2", number("float2", "fallback", &[0.0; 2])),
        primvar_reader("float3", number("float3", "fallback", &[0.0; 3])),
        primvar_reader("float4", number("float4", "fallback", &[0.0; 4])),
        primvar_reader("int", number("int", "fallback", &[0.0])),
        primvar_reader("string", text("string", "fallback", "")),
        primvar_reader("normal", number("normal3f", "fallback", &[0.0; 3])),
        primvar_reader("point", number("point3f", "fallback", &[0.0; 3])),
        primvar_reader("vector", number("vector3f", "fallback", &[0.0; 3])),
        primvar_reader("matrix", number("matrix4d", "fallback", &IDENTITY)),
    ]
}

fn preview_surface() -> Definition {
    let fraction = |name, default| number("float", name, &[default]).with_range(0.0, 1.0);
    let inputs = vec![
        number("color3f", "diffuseColor", &[0.18; 3]).with_range(0.0, 1.0),
        number("color3f", "emissiveColor", &[0.0; 3]).with_range(0.0, f64::INFINITY),
        number("int", "useSpecularWorkflow", &[0.0]).with_range(0.0, 1.0),
        number("color3f", "specularColor", &[0.0; 3]).with_range(0.0, 1.0),
        fraction("metallic", 0.0),
        fraction("roughness", 0.5),
        fraction("clearcoat", 0.0),
        fraction("clearcoatRoughness", 0.01),
        fraction("opacity", 1.0),
        choice("opacityMode", "transparent", &["transparent", "presence"]),
        fraction("opacityThreshold", 0.0),
        number("float", "ior", &[1.5]).with_range(0.0, f64::INFINITY),
        number("normal3f", "normal", &[0.0, 0.0, 1.0]).with_range(-1.0, 1.0),
        number("float", "displacement", &[0.0]),
        fraction("occlusion", 1.0),
    ];
    let outputs = vec![output("token", "surface"), output("token", "displacement")];
    Definition::new("UsdPreviewSurface".into(), NodeKind::PreviewSurface, inputs, outputs)
}

fn uv_texture() -> Definition {
    let wrap = |name| choice(name, "useMetadata", &["black", "clamp", "repeat", "mirror", "useMetadata"]);
    let inputs = vec![
        text("asset", "file", ""),
        number("float2", "st", &[0.0; 2]),
        wrap("wrapS"),
        wrap("wrapT"),
        number("float4", "fallback", &[0.0, 0.0, 0.0, 1.0]),
        number("float4", "scale", &[1.0; 4]),
        number("float4", "bias", &[0.0; 4]),
        choice("sourceColorSpace", "auto", &["raw", "sRGB", "auto"]),
    ];
    let outputs = vec![
        output("float", "r"),
        output("float", "g"),
        output("float", "b"),
        output("float", "a"),
        output("float3", "rgb"),
        OutputPort { is_withdrawn: true, ..output("float4", "rgba") },
    ];
    Definition::new("UsdUVTexture".into(), NodeKind::UvTexture, inputs, outputs)
}

fn transform_2d() -> Definition {
    let inputs = vec![
        number("float2", "in", &[0.0; 2]),
        number("float", "rotation", &[0.0]),
        number("float2", "scale", &[1.0; 2]),
        number("float2", "translation", &[0.0; 2]),
    ];
    Definition::new("UsdTransform2d".into(), NodeKind::Transform2d, inputs, vec![output("float2", "result")])
}

fn primvar_reader(suffix: &str, fallback: Parameter) -> Definition {
    let varname = Parameter { legacy_type: Some(value_type("token")), ..text("string", "varname", "") };
    let result = OutputPort { name: Token::new("result"), ty: fallback.ty, materialx_type: None, is_withdrawn: false };
    let id = format!("UsdPrimvarReader_{suffix}");
    Definition::new(id, NodeKind::PrimvarReader, vec![varname, fallback], vec![result])
}

fn value_type(name: &str) -> ValueType {
    ValueType::from_name(name).unwrap_or(ValueType::single(Scalar::Opaque))
}

fn output(type_name: &str, name: &str) -> OutputPort {
    OutputPort { name: Token::new(name), ty: value_type(type_name), materialx_type: None, is_withdrawn: false }
}

fn number(type_name: &str, name: &str, default: &[f64]) -> Parameter {
    let ty = value_type(type_name);
    let components = match ty.scalar {
        Scalar::Int => Components::Int(default.iter().map(|&number| number as i64).collect()),
        Scalar::Double => Components::Double(default.into()),
        _ => Components::Float(default.iter().map(|&number| number as f32).collect()),
    };
    let default = Some(TypedValue { ty, components });
    Parameter { default, ..Parameter::new(name, ParameterKind::Specified, ty) }
}

fn text(type_name: &str, name: &str, default: &str) -> Parameter {
    let ty = value_type(type_name);
    let default = Some(TypedValue { ty, components: Components::Text([default.into()].into_iter().collect()) });
    Parameter { default, ..Parameter::new(name, ParameterKind::Specified, ty) }
}

fn choice(name: &str, default: &str, tokens: &[&str]) -> Parameter {
    Parameter { tokens: tokens.iter().map(|token| Token::new(token)).collect(), ..text("token", name, default) }
}

impl Parameter {
    /// A range with two ends also gives a single number a slider.
    fn with_range(mut self, min: f64, max: f64) -> Self {
        self.range = Some(Bounds { min, max });
        if max.is_finite() {
            self.set_control_bounds(Bounds { min, max });
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_port_has_a_type_and_every_input_a_valid_default() {
        for node in standard_definitions() {
            assert!(node.outputs.iter().all(|output| output.ty.scalar != Scalar::Opaque), "{}", node.name);
            for input in &node.parameters {
                let default = input.default.as_ref().unwrap();
                assert_ne!(input.ty.scalar, Scalar::Opaque, "{}", input.name);
                assert_eq!(default.floats().len() + default.texts().len(), input.ty.shape.components());
                assert_eq!(input.fault(default), None, "{}", input.name);
            }
        }
    }
}
