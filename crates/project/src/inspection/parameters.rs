//! The nodes of a material, with the origin of each parameter.

use schemars::JsonSchema;
use serde::Serialize;
use usdlook_material::{
    Implementation, Input, Library, Network, Parameter, Source, driven_ports, is_source_code, surface,
};
use usdlook_sdf::{TypedValue, Value};
use usdlook_stage::{Prim, Property, Resolved, Time, ValueSource};
use usdlook_usda::format_value;

use super::place::Place;
use crate::json::json_value;

#[derive(Serialize, JsonSchema)]
pub struct Node {
    pub path: String,
    /// Its `info:id`, or its source as authored.
    pub shader: Option<String>,
    pub parameters: Vec<Setting>,
}

#[derive(Serialize, JsonSchema)]
pub struct Setting {
    /// As the shader spells it.
    pub name: String,
    /// The attribute that is authored for it.
    pub input: Option<&'static str>,
    #[serde(rename = "type")]
    pub type_name: String,
    pub source: Origin,
    #[serde(flatten)]
    pub value: Shown,
    /// The written bounds. An end that is open is null.
    pub range: Option<[Option<f64>; 2]>,
    /// The interface input or node output that feeds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    pub animated: bool,
    /// The values that lose to it, strongest first.
    pub overrides: Vec<Shown>,
}

#[derive(Serialize, JsonSchema)]
pub struct Driven {
    pub name: String,
    /// The attribute that holds the value.
    pub from: String,
    #[serde(flatten)]
    pub value: Shown,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Shown {
    value: serde_json::Value,
    #[serde(flatten)]
    pub place: Option<Place>,
    #[serde(skip)]
    pub literal: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Authored,
    Default,
    Engine,
    /// The output of a node.
    Connection,
    /// Authored, but the shader has no such parameter or cannot use the value.
    Dropped,
}

impl Shown {
    fn new(value: Option<TypedValue>, place: Option<Place>) -> Self {
        let json = value.as_ref().map(json_value).unwrap_or_default();
        Self { value: json, place, literal: value.map(|value| format_value(&Value::Typed(value))).unwrap_or_default() }
    }
}

pub(super) fn nodes(material: Prim, library: &Library, time: Time) -> Vec<Node> {
    Network::with_unused_nodes(material, library).nodes().iter().map(|each| node(each, time)).collect()
}

pub(super) fn driven(gprim: Prim, material: Option<Prim>, library: &Library, time: Time) -> Vec<Driven> {
    if gprim.properties_in("inputs:").is_empty() {
        return Vec::new();
    }
    let Some(definition) = material.and_then(surface).and_then(|terminal| library.definition(terminal.shader)) else {
        return Vec::new();
    };
    let mut driven = Vec::new();
    for port in driven_ports(gprim, definition, time).into_iter().filter(|port| port.value(time).is_ok()) {
        let place = port.driver.resolve(time).map(|winner| winner.location().into());
        let value = Shown::new(port.driver.value(time), place);
        driven.push(Driven { name: port.key.to_string(), from: port.driver.path().to_string(), value });
    }
    driven
}

/// Each parameter in the order of the definition, then the inputs that count for none.
fn node(node: &usdlook_material::Node, time: Time) -> Node {
    let shader = match node.implementation {
        Implementation::Id(_, id) => Some(id.into()),
        Implementation::Wesl(source) if is_source_code(source.fragment) => Some(source.fragment.name().into()),
        Implementation::Wesl(source) => source.fragment.text(Time::Default),
        Implementation::Source(attribute, _) if attribute.name().ends_with("Asset") => attribute.text(Time::Default),
        _ => None,
    };
    let mut parameters = Vec::new();
    for parameter in node.definition.iter().flat_map(|definition| &definition.parameters) {
        let unset = Setting::unset(parameter);
        parameters.push(match node.input(&parameter.name) {
            Some(input) => unset.with_input(input, time),
            None => unset,
        });
    }
    for input in node.inputs.iter().filter(|input| !input.has_parameter_to_itself()) {
        let source = if node.definition.is_some() { Origin::Dropped } else { Origin::Default };
        parameters.push(Setting::named(input.name(), source).with_input(input, time));
    }
    Node { path: node.prim.path().to_string(), shader: shader.map(|shader| shader.to_string()), parameters }
}

/// The default values in `attribute`'s stack, strongest first.
fn defaults(attribute: Property<'_>) -> impl Iterator<Item = (Resolved<'_>, Shown)> {
    attribute.sources(Time::Default).filter_map(|resolved| {
        let ValueSource::Default(literal) = resolved.source else { return None };
        let value = resolved.opinion.owner.layer.data.value(literal).ok()?.typed()?.clone();
        Some((resolved, Shown::new(Some(value), Some(resolved.location().into()))))
    })
}

impl Setting {
    fn named(name: &str, source: Origin) -> Self {
        Self {
            name: name.to_owned(),
            input: None,
            type_name: String::new(),
            source,
            value: Shown::default(),
            range: None,
            from: None,
            animated: false,
            overrides: Vec::new(),
        }
    }

    fn unset(parameter: &Parameter) -> Self {
        let finite = |end: f64| end.is_finite().then_some(end);
        let mut setting = Self::named(&parameter.name, Origin::Engine);
        setting.type_name = parameter.ty.to_string();
        setting.range = parameter.range.map(|range| [finite(range.min), finite(range.max)]);
        if !parameter.is_engine {
            setting.source = Origin::Default;
            setting.value = Shown::new(parameter.default.clone(), parameter.location.clone().map(Into::into));
        }
        setting
    }

    fn with_input(mut self, input: &Input, time: Time) -> Self {
        self.input = Some(input.attribute.name().as_str());
        self.type_name = input.attribute.type_name().to_string();
        let Some(&source) = input.sources.first() else { return self };
        if self.source == Origin::Engine {
            return self;
        }
        if source.attribute() != input.attribute {
            self.from = Some(source.attribute().path().to_string());
            self.overrides.extend(defaults(input.attribute).map(|(_, shown)| shown));
        }
        self.source = match (input.value(time), source) {
            (Err(_), _) => Origin::Dropped,
            (Ok(_), Source::Output(_)) => Origin::Connection,
            (Ok(_), Source::Value(_)) => Origin::Authored,
        };
        let Source::Value(holder) = source else {
            self.value = Shown::new(None, input.connections.first().map(|target| target.location().into()));
            return self;
        };
        let winner = holder.resolve(time);
        self.animated = winner.is_some_and(|winner| winner.is_animated());
        for (resolved, shown) in defaults(holder) {
            if self.animated || winner.is_none_or(|winner| !winner.opinion.is(resolved.opinion)) {
                self.overrides.push(shown);
            }
        }
        self.value = Shown::new(holder.value(time), winner.map(|winner| winner.location().into()));
        self
    }
}
