//! The nodes of the UsdPreviewSurface specification, as data.

use std::sync::LazyLock;

use usdlook_sdf::{Scalar, Token, ValueType};
use usdlook_shader::Bounds;

#[derive(Debug)]
pub struct StandardNode {
    pub id: Token,
    pub inputs: Vec<StandardInput>,
    pub outputs: Vec<(&'static str, ValueType)>,
}

#[derive(Clone, Debug)]
pub struct StandardInput {
    pub name: &'static str,
    pub ty: ValueType,
    /// As a USDA literal.
    pub default: &'static str,
    pub range: Option<Bounds>,
    /// Empty when any text will do.
    pub tokens: &'static [&'static str],
    /// The type that earlier versions of the specification gave it.
    pub legacy: Option<ValueType>,
}

impl StandardNode {
    pub fn input(&self, name: &str) -> Option<&StandardInput> {
        self.inputs.iter().find(|input| input.name == name)
    }

    pub fn output(&self, name: &str) -> Option<ValueType> {
        self.outputs.iter().find(|output| output.0 == name).map(|output| output.1)
    }

    pub fn is_primvar_reader(&self) -> bool {
        self.id.starts_with("UsdPrimvarReader_")
    }
}

impl StandardInput {
    /// The numbers of the default; none for text.
    pub fn default_numbers(&self) -> Vec<f64> {
        self.default.split(['(', ')', ',', ' ']).filter_map(|number| number.parse().ok()).collect()
    }

    fn within(self, min: f64, max: f64) -> Self {
        Self { range: Some(Bounds { min, max }), ..self }
    }

    fn one_of(self, tokens: &'static [&'static str]) -> Self {
        Self { tokens, ..self }
    }

    fn once(self, legacy: &str) -> Self {
        Self { legacy: Some(ty(legacy)), ..self }
    }
}

fn ty(name: &str) -> ValueType {
    ValueType::from_name(name).unwrap_or(ValueType::single(Scalar::Opaque))
}

fn input(type_name: &str, name: &'static str, default: &'static str) -> StandardInput {
    StandardInput { name, ty: ty(type_name), default, range: None, tokens: &[], legacy: None }
}

fn node(id: &str, inputs: Vec<StandardInput>, outputs: &[(&str, &'static str)]) -> StandardNode {
    StandardNode {
        id: Token::new(id),
        inputs,
        outputs: outputs.iter().map(|&(type_name, name)| (name, ty(type_name))).collect(),
    }
}

fn preview_surface() -> StandardNode {
    let unit = |name, default| input("float", name, default).within(0.0, 1.0);
    let inputs = vec![
        input("color3f", "diffuseColor", "(0.18, 0.18, 0.18)").within(0.0, 1.0),
        input("color3f", "emissiveColor", "(0, 0, 0)").within(0.0, f64::INFINITY),
        input("int", "useSpecularWorkflow", "0").within(0.0, 1.0),
        input("color3f", "specularColor", "(0, 0, 0)").within(0.0, 1.0),
        unit("metallic", "0"),
        unit("roughness", "0.5"),
        unit("clearcoat", "0"),
        unit("clearcoatRoughness", "0.01"),
        unit("opacity", "1"),
        input("token", "opacityMode", "\"transparent\"").one_of(&["transparent", "presence"]),
        unit("opacityThreshold", "0"),
        input("float", "ior", "1.5").within(0.0, f64::INFINITY),
        input("normal3f", "normal", "(0, 0, 1)").within(-1.0, 1.0),
        input("float", "displacement", "0"),
        unit("occlusion", "1"),
    ];
    node("UsdPreviewSurface", inputs, &[("token", "surface"), ("token", "displacement")])
}

fn uv_texture() -> StandardNode {
    let wrap =
        |name| input("token", name, "\"useMetadata\"").one_of(&["black", "clamp", "repeat", "mirror", "useMetadata"]);
    let inputs = vec![
        input("asset", "file", "@@"),
        input("float2", "st", "(0, 0)"),
        wrap("wrapS"),
        wrap("wrapT"),
        input("float4", "fallback", "(0, 0, 0, 1)"),
        input("float4", "scale", "(1, 1, 1, 1)"),
        input("float4", "bias", "(0, 0, 0, 0)"),
        input("token", "sourceColorSpace", "\"auto\"").one_of(&["raw", "sRGB", "auto"]),
    ];
    node("UsdUVTexture", inputs, &[("float", "r"), ("float", "g"), ("float", "b"), ("float", "a"), ("float3", "rgb")])
}

fn transform_2d() -> StandardNode {
    let inputs = vec![
        input("float2", "in", "(0, 0)"),
        input("float", "rotation", "0"),
        input("float2", "scale", "(1, 1)"),
        input("float2", "translation", "(0, 0)"),
    ];
    node("UsdTransform2d", inputs, &[("float2", "result")])
}

const PRIMVAR_READERS: [(&str, &str, &str); 10] = [
    ("float", "float", "0"),
    ("float2", "float2", "(0, 0)"),
    ("float3", "float3", "(0, 0, 0)"),
    ("float4", "float4", "(0, 0, 0, 0)"),
    ("int", "int", "0"),
    ("string", "string", "\"\""),
    ("normal", "normal3f", "(0, 0, 0)"),
    ("point", "point3f", "(0, 0, 0)"),
    ("vector", "vector3f", "(0, 0, 0)"),
    ("matrix", "matrix4d", "((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1))"),
];

pub fn standard_nodes() -> &'static [StandardNode] {
    static NODES: LazyLock<Vec<StandardNode>> = LazyLock::new(|| {
        let readers = PRIMVAR_READERS.map(|(suffix, type_name, default)| {
            let inputs = vec![input("string", "varname", "\"\"").once("token"), input(type_name, "fallback", default)];
            node(&format!("UsdPrimvarReader_{suffix}"), inputs, &[(type_name, "result")])
        });
        [preview_surface(), uv_texture(), transform_2d()].into_iter().chain(readers).collect()
    });
    &NODES
}

pub fn standard_node(id: Token) -> Option<&'static StandardNode> {
    standard_nodes().iter().find(|node| node.id == id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_port_has_a_type_and_every_number_a_default() {
        for node in standard_nodes() {
            assert!(node.outputs.iter().all(|output| output.1.scalar != Scalar::Opaque), "{}", node.id);
            for input in &node.inputs {
                let is_text = matches!(input.ty.scalar, Scalar::Token | Scalar::String | Scalar::Asset);
                assert_eq!(
                    input.default_numbers().len(),
                    if is_text { 0 } else { input.ty.shape.components() },
                    "{}",
                    input.name
                );
            }
        }
    }
}
