//! A prim's parameters as controls, made from nothing but the shader's definition and what is authored.

use usdlook_material::{
    Bindings, Library, Parameter, Purpose, Source, input_name, inputs, is_material, is_shader, surface, value_sources,
};
use usdlook_sdf::{Path, Role, Scalar};
use usdlook_shader::{Bounds, Presentation};
use usdlook_stage::{Prim, Time};

use crate::document::place;

pub(crate) struct Sheet {
    /// The Material, or the Shader itself where it is in none.
    pub material: Path,
    pub shader: Path,
    pub shader_name: String,
    pub controls: Vec<Control>,
}

pub(crate) struct Control {
    pub name: String,
    pub label: String,
    pub value: Value,
    /// `file:line` of the opinion that gives the value; `None` for a default.
    pub authored: Option<String>,
    pub is_animated: bool,
}

pub(crate) enum Value {
    Numbers {
        numbers: Vec<f64>,
        presentation: Presentation,
        bounds: Option<Bounds>,
    },
    /// An asset path, a token or a string.
    Text(String),
    /// Why it cannot be edited.
    Locked(String),
}

impl Sheet {
    /// `None` when the prim has no shader whose parameters are known.
    pub(crate) fn of(prim: Prim, library: &Library, time: Time) -> Option<Self> {
        let shader = match prim {
            _ if is_shader(prim) => prim,
            _ if is_material(prim) => surface(prim)?.shader,
            _ => surface(Bindings::at(prim).material(prim, Purpose::PREVIEW)?)?.shader,
        };
        let definition = library.definition(shader)?;
        let control = |parameter: Parameter| {
            let feeds_it = |name| definition.parameter(name).is_some_and(|fed| fed.name() == parameter.name());
            let source = inputs(shader)
                .filter(|input| feeds_it(input_name(*input)))
                .find_map(|input| value_sources(input).first().copied());
            control(parameter, source, time)
        };
        Some(Self {
            material: shader.ancestors().find(|prim| is_material(*prim)).unwrap_or(shader).path(),
            shader: shader.path(),
            shader_name: definition.name(),
            controls: definition.parameters().into_iter().map(control).collect(),
        })
    }
}

fn control(parameter: Parameter, source: Option<Source>, time: Time) -> Control {
    let (label, mut value) = match parameter {
        Parameter::Field(field) => {
            let (presentation, bounds) = (field.presentation, field.control_bounds());
            (field.label.clone(), Value::Numbers { numbers: field.fallback().numbers(), presentation, bounds })
        }
        Parameter::Texture(slot) => (slot.label.clone(), Value::Text(String::new())),
        Parameter::Standard(input) if input.default_numbers().is_empty() => {
            (None, Value::Text(input.default.trim_matches(['"', '@']).into()))
        }
        Parameter::Standard(input) => {
            let bounds = input.range.filter(|range| range.max.is_finite());
            let presentation = match input.ty {
                ty if ty.role == Role::Color => Presentation::Color,
                ty if ty.scalar == Scalar::Int => Presentation::Integer,
                ty if ty.shape.components() == 1 && bounds.is_some() => Presentation::Slider,
                _ => Presentation::Free,
            };
            (None, Value::Numbers { numbers: input.default_numbers(), presentation, bounds })
        }
    };
    let holder = source.and_then(|source| if let Source::Value(holder) = source { Some(holder) } else { None });
    match (&mut value, holder.and_then(|holder| holder.value(time)), source) {
        _ if parameter.is_engine() => value = Value::Locked("set by the engine".into()),
        (_, _, Some(Source::Output(output))) => value = Value::Locked(format!("from {}", output.prim.name())),
        (Value::Numbers { numbers, .. }, Some(authored), _) if authored.doubles().len() == numbers.len() => {
            *numbers = authored.doubles().into_owned();
        }
        (Value::Text(text), Some(authored), _) => *text = authored.as_text().unwrap_or_default().to_string(),
        _ => {}
    }
    let resolved = holder.and_then(|holder| holder.resolve(time));
    Control {
        name: parameter.name().into(),
        label: label.unwrap_or_else(|| parameter.name().into()),
        value,
        authored: resolved.map(|resolved| place(&resolved.location())),
        is_animated: resolved.is_some_and(|resolved| resolved.is_animated()),
    }
}
