//! A prim's parameters as controls, made from nothing but the shader's definition and what is authored.

use usdlook_material::{
    Bindings, Library, Parameter, Purpose, Source, input_name, inputs, is_material, is_shader, surface, value_sources,
};
use usdlook_sdf::{Path, Role, Scalar, Token};
use usdlook_shader::{Bounds, Presentation};
use usdlook_stage::{Prim, Property, Time};

use crate::notes::place;

pub(crate) struct Sheet {
    /// The Material, or the Shader itself where it is in none.
    pub material: Path,
    pub shader: Path,
    /// `None` when the shader's parameters are not known.
    pub shader_name: Option<String>,
    pub controls: Vec<Control>,
}

pub(crate) struct Control {
    pub name: String,
    pub label: String,
    pub value: Value,
    pub live: Live,
    /// `None` for a default.
    pub authored: Option<Authored>,
}

/// The opinion that gives a value.
pub(crate) struct Authored {
    pub place: String,
    pub is_animated: bool,
    /// Whether a weaker opinion would show if it were removed.
    pub hides_another: bool,
}

/// How the renderer is given a value that is being dragged.
pub(crate) enum Live {
    /// Of a WESL shader.
    Field(String),
    /// The attribute that supplies an input of a standard node, or would.
    Input(Path),
}

pub(crate) enum Value {
    Numbers {
        numbers: Vec<f64>,
        presentation: Presentation,
        bounds: Option<Bounds>,
    },
    /// An asset path or a string, as it is being typed and as it was.
    Text {
        typed: String,
        original: String,
    },
    Choice {
        chosen: String,
        tokens: &'static [&'static str],
    },
    /// The node that feeds the input.
    Node(Path),
    Engine,
}

impl Authored {
    pub(crate) fn of(attribute: Property, time: Time) -> Option<Self> {
        let winner = attribute.resolve(time).filter(|winner| !winner.is_block())?;
        let hides_another = attribute.sources(time).any(|other| !other.opinion.is(winner.opinion));
        Some(Self { place: place(&winner.location()), is_animated: winner.is_animated(), hides_another })
    }
}

impl Sheet {
    /// `None` when the prim has no material, or that has no surface.
    pub(crate) fn of(prim: Prim, library: &Library, time: Time) -> Option<Self> {
        let around = prim.ancestors().find(|&prim| is_material(prim));
        let (material, shader) = if is_shader(prim) {
            (around.unwrap_or(prim), prim)
        } else {
            let material = around.or_else(|| Bindings::at(prim).material(prim, Purpose::PREVIEW))?;
            (material, surface(material)?.shader)
        };
        let definition = library.definition(shader);
        let controls = definition.iter().flat_map(|definition| {
            definition.parameters().into_iter().map(|parameter| {
                let feeds_it = |name| definition.parameter(name).is_some_and(|fed| fed.name() == parameter.name());
                let sources = inputs(shader).filter(|input| feeds_it(input_name(*input)));
                let sources = sources.filter_map(|input| Some((input_name(input), *value_sources(input).first()?)));
                // Of two spellings, the parameter's own is the one that is drawn.
                let source = sources.max_by_key(|(name, _)| *name == parameter.name()).map(|(_, source)| source);
                control(shader, parameter, source, time)
            })
        });
        Some(Self {
            material: material.path(),
            shader: shader.path(),
            shader_name: definition.as_ref().map(|definition| definition.name()),
            controls: controls.collect(),
        })
    }
}

fn text(text: &str) -> Value {
    Value::Text { typed: text.into(), original: text.into() }
}

fn control(shader: Prim, parameter: Parameter, source: Option<Source>, time: Time) -> Control {
    let (label, mut value) = match parameter {
        Parameter::Field(field) => {
            let (presentation, bounds) = (field.presentation, field.control_bounds());
            (field.label.clone(), Value::Numbers { numbers: field.fallback().numbers(), presentation, bounds })
        }
        Parameter::Texture(slot) => (slot.label.clone(), text("")),
        Parameter::Standard(input) if !input.tokens.is_empty() => {
            (None, Value::Choice { chosen: input.default.trim_matches('"').into(), tokens: input.tokens })
        }
        Parameter::Standard(input) if input.default_numbers().is_empty() => {
            (None, text(input.default.trim_matches(['"', '@'])))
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
        _ if parameter.is_engine() => value = Value::Engine,
        (_, _, Some(Source::Output(output))) => value = Value::Node(output.prim.path()),
        (Value::Numbers { numbers, .. }, Some(authored), _) if authored.doubles().len() == numbers.len() => {
            *numbers = authored.doubles().into_owned();
        }
        (Value::Text { .. }, Some(authored), _) => value = text(&authored.as_text().unwrap_or_default()),
        (Value::Choice { chosen, .. }, Some(authored), _) => {
            *chosen = authored.as_text().unwrap_or_default().to_string()
        }
        _ => {}
    }
    let own_input = || shader.path().property(Token::new(&format!("inputs:{}", parameter.name())));
    Control {
        name: parameter.name().into(),
        label: label.unwrap_or_else(|| parameter.name().into()),
        value,
        live: match parameter {
            Parameter::Standard(_) => Live::Input(holder.map_or_else(own_input, Property::path)),
            _ => Live::Field(parameter.name().into()),
        },
        authored: holder.and_then(|holder| Authored::of(holder, time)),
    }
}
