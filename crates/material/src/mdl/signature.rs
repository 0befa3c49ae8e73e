//! Reads what an MDL module exports. The bodies of its materials and functions are skipped.

use std::collections::BTreeMap;
use std::sync::Arc;

use usdlook_diagnostic::{Location, SourceFile};
use usdlook_sdf::{Components, Scalar, TypedValue, ValueType};
use usdlook_shader::Bounds;

use super::OmniSurface;
use super::tokens::{Token, bracketed, comma_separated, tokens};
use crate::{Definition, NodeKind, Parameter, ParameterKind};

pub(super) struct Module {
    /// `None` where the parameters cannot be told: for an overloaded function, or a variant of something imported.
    exports: BTreeMap<String, Option<Definition>>,
    /// Whether it passes on the names of another module.
    pub exports_imports: bool,
}

impl Module {
    /// `None` for text that is no MDL.
    pub(super) fn read(file: &Arc<SourceFile>) -> Option<Self> {
        let all = tokens(file.text());
        if all.first()?.text != "mdl" {
            return None;
        }
        let mut module = Self { exports: BTreeMap::new(), exports_imports: false };
        // The word is reserved, so it starts a declaration wherever it stands.
        for declaration in all.split(|token| token.text == "export").skip(1) {
            match declaration.first().map(|token| token.text) {
                Some("using") => module.exports_imports = true,
                Some("const" | "enum" | "typedef" | "annotation") | None => {}
                Some("struct") => module.exports.extend(declaration.get(1).map(|name| (name.text.to_owned(), None))),
                Some(_) => module.add_function(declaration, file),
            }
        }
        Some(module)
    }

    /// A material is a function too.
    fn add_function(&mut self, declaration: &[Token], file: &Arc<SourceFile>) {
        let Some(open @ 1..) = declaration.iter().position(|token| token.text == "(") else { return };
        let name = declaration[open - 1].text;
        let (list, rest) = bracketed(&declaration[open..]);
        let parameters = match list {
            _ if self.exports.contains_key(name) => None,
            [star] if star.text == "*" => self.parameters_of_variant(rest),
            _ => comma_separated(list).map(|declaration| parameter(declaration, file)).collect(),
        };
        let definition = parameters.map(|list| Definition::new(name.into(), NodeKind::Mdl(None), list, Vec::new()));
        self.exports.insert(name.into(), definition);
    }

    /// A variant, `name(*) = other(…)`, takes what an earlier export takes, with defaults of its own.
    fn parameters_of_variant(&self, after_star: &[Token]) -> Option<Vec<Parameter>> {
        let is_annotated = after_star.first()?.text == "[";
        let call = if is_annotated { bracketed(after_star).1 } else { after_star };
        let [equals, other, open, ..] = call else { return None };
        if equals.text != "=" || open.text != "(" || OmniSurface::ALL.iter().any(|omni| omni.name() == other.text) {
            return None;
        }
        let mut parameters = self.exports.get(other.text)?.as_ref()?.parameters.clone();
        for parameter in &mut parameters {
            parameter.default = None;
        }
        Some(parameters)
    }

    pub(super) fn export(&self, name: &str) -> Option<&Option<Definition>> {
        self.exports.get(name)
    }

    pub(super) fn exported_names(&self) -> impl Iterator<Item = &str> {
        self.exports.keys().map(String::as_str)
    }
}

/// The type that Omniverse and USD give an MDL type; `None` for enums, structs and the like.
pub(super) fn usd_type(mdl_type: &str) -> Option<ValueType> {
    match mdl_type {
        "color" => ValueType::from_name("color3f"),
        "texture_2d" | "texture_3d" | "texture_cube" => Some(ValueType::single(Scalar::Asset)),
        "bool" | "string" | "int" | "int2" | "int3" | "int4" | "float" | "float2" | "float3" | "float4" | "double" => {
            ValueType::from_name(mdl_type)
        }
        _ => None,
    }
}

/// A value of these numbers, of which one may stand for all. Without any it is zero, or empty text.
pub(super) fn value(ty: ValueType, numbers: &[f64]) -> Option<TypedValue> {
    let count = ty.shape.components();
    let numbers = match numbers {
        [] => vec![0.0; count],
        &[all] => vec![all; count],
        _ if numbers.len() == count => numbers.to_vec(),
        _ => return None,
    };
    let components = match ty.scalar {
        Scalar::Bool | Scalar::Int => Components::Int(numbers.iter().map(|&number| number as i64).collect()),
        Scalar::Float => Components::Float(numbers.iter().map(|&number| number as f32).collect()),
        Scalar::Double => Components::Double(numbers.into()),
        _ => Components::Text(["".into()].into_iter().collect()),
    };
    Some(TypedValue { ty, components })
}

/// Reads `[uniform] TYPE NAME [= DEFAULT] [[[ANNOTATIONS]]]`.
fn parameter(declaration: &[Token], file: &Arc<SourceFile>) -> Option<Parameter> {
    let annotated_at = declaration.windows(2).position(|pair| pair[0].text == "[" && pair[1].text == "[");
    let (declared, annotations) = declaration.split_at(annotated_at.unwrap_or(declaration.len()));
    let equals = declared.iter().position(|token| token.text == "=");
    let (name, type_tokens) = declared[..equals.unwrap_or(declared.len())].split_last()?;
    let mut parameter = match usd_type(type_tokens.last()?.text) {
        Some(ty) => Parameter::new(name.text, ParameterKind::Mdl, ty),
        None => Parameter::new(name.text, ParameterKind::OpaqueMdl, ValueType::single(Scalar::Token)),
    };
    parameter.location = Some(Location::new(file, name.span));
    if parameter.kind == ParameterKind::Mdl
        && let Some(numbers) = equals.and_then(|equals| plain_numbers(&declared[equals + 1..]))
    {
        parameter.default = value(parameter.ty, &numbers);
    }
    for annotation in comma_separated(bracketed(bracketed(annotations).0).0) {
        annotate(&mut parameter, annotation);
    }
    Some(parameter)
}

fn annotate(parameter: &mut Parameter, annotation: &[Token]) {
    let Some(open @ 1..) = annotation.iter().position(|token| token.text == "(") else { return };
    let arguments = bracketed(&annotation[open..]).0;
    let text = arguments.first().map(|token| token.text.trim_matches('"').to_owned());
    let bounds = match plain_numbers(arguments).as_deref() {
        Some(&[min, max]) if min < max => Some(Bounds { min, max }),
        _ => None,
    };
    match (annotation[open - 1].text, bounds) {
        ("display_name", _) => parameter.label = text,
        ("in_group", _) => parameter.group = text,
        ("soft_range", Some(bounds)) => parameter.set_control_bounds(bounds),
        ("hard_range", Some(bounds)) => {
            parameter.range = Some(bounds);
            parameter.set_control_bounds(parameter.control_bounds.unwrap_or(bounds));
        }
        _ => {}
    }
}

/// The numbers of an expression that computes nothing, such as `color(0.5f, 1, -1)`.
fn plain_numbers(expression: &[Token]) -> Option<Vec<f64>> {
    let mut numbers = Vec::new();
    let mut sign = 1.0;
    for token in expression {
        match token.text {
            "(" | ")" | "," => {}
            "-" => sign = -1.0,
            "true" | "false" => numbers.push(f64::from(token.text == "true")),
            word if usd_type(word).is_some() => {}
            number => {
                numbers.push(sign * number.trim_end_matches(['f', 'F', 'd', 'D']).parse::<f64>().ok()?);
                sign = 1.0;
            }
        }
    }
    Some(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = r#"
        // export material commented();
        mdl 1.6;
        export enum finish { matte, gloss };
        export material paint(
            color tint = color(0.5f, 1, .25) [[ ::anno::display_name("Tint, \"main\""), anno::in_group("Base") ]],
            uniform float flow = -1e-1 [[ anno::hard_range(-1.0, 1.) ]],
            /* float gone, */ uniform texture_2d map = texture_2d("a.png", tex::gamma_srgb),
            finish look = gloss,
            float[3] weights = float[3](1, 2, 3)
        ) [[ anno::description("export (") ]] = material();
        export material red(*) [[ anno::hidden() ]] = paint(tint: color(1, 0, 0));
        export material steel(*) = ::metals::steel();
        export float twice(float x) { return 2 * x; }
        export float2 twice(float2 x) { return 2 * x; }
    "#;

    fn read(text: &str) -> Option<Module> {
        Module::read(&SourceFile::new("paints.mdl", text.into()))
    }

    #[test]
    fn reads_the_parameters_of_what_is_exported() {
        let module = read(TEXT).unwrap();
        assert_eq!(module.exported_names().collect::<Vec<_>>(), ["paint", "red", "steel", "twice"]);
        let paint = module.export("paint").unwrap().as_ref().unwrap();
        let [tint, flow, map, look, weights] = &paint.parameters[..] else { panic!("{}", paint.parameters.len()) };
        assert_eq!(*tint.default.as_ref().unwrap().floats(), [0.5, 1.0, 0.25]);
        assert_eq!(tint.group.as_deref(), Some("Base"));
        assert_eq!(*flow.default.as_ref().unwrap().floats(), [-0.1]);
        assert_eq!(flow.range, Some(Bounds { min: -1.0, max: 1.0 }));
        assert_eq!((map.ty.scalar, &map.default), (Scalar::Asset, &None));
        assert_eq!([look.kind, weights.kind], [ParameterKind::OpaqueMdl; 2]);
        assert_eq!(module.export("red").unwrap().as_ref().unwrap().parameters.len(), 5);
        assert!(module.export("steel").unwrap().is_none() && module.export("twice").unwrap().is_none());
    }

    #[test]
    fn text_that_is_cut_short_gives_no_more_than_the_whole() {
        assert!(read("version https://git-lfs.github.com/spec/v1").is_none());
        for end in 0..TEXT.len() {
            assert!(read(&TEXT[..end]).is_none_or(|module| module.exports.len() <= 5));
        }
    }
}
