//! The nodes of a material, with the origin of each parameter.

use std::collections::{HashSet, VecDeque};

use schemars::JsonSchema;
use serde::Serialize;
use usdlook_edit::port_driver;
use usdlook_material::{
    Implementation, Library, Parameter, Source, TypeFit, ValueFault, implementation, input_name, inputs, is_shader,
    surface, value_sources,
};
use usdlook_sdf::{TypedValue, Value};
use usdlook_stage::{Prim, Property, Time, ValueSource};
use usdlook_usda::{format_value, parse_literal};

use super::Place;
use crate::json::json_value;

#[derive(Serialize, JsonSchema)]
pub(super) struct Node {
    pub(super) path: String,
    /// Its `info:id`, or its source as authored.
    pub(super) shader: Option<String>,
    pub(super) parameters: Vec<Setting>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Setting {
    /// As the shader spells it.
    pub(super) name: String,
    /// The attribute that is authored for it.
    pub(super) input: Option<&'static str>,
    #[serde(rename = "type")]
    pub(super) type_name: String,
    pub(super) source: Origin,
    #[serde(flatten)]
    pub(super) value: Shown,
    /// The written bounds. An end that is open is null.
    pub(super) range: Option<[Option<f64>; 2]>,
    /// The interface input or node output that feeds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) from: Option<String>,
    pub(super) animated: bool,
    /// The values that lose to it, strongest first.
    pub(super) overrides: Vec<Shown>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Driven {
    pub(super) name: String,
    /// The attribute that holds the value.
    pub(super) from: String,
    #[serde(flatten)]
    pub(super) value: Shown,
}

#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Shown {
    value: serde_json::Value,
    #[serde(flatten)]
    pub(super) place: Option<Place>,
    #[serde(skip)]
    pub(super) literal: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Origin {
    Authored,
    Default,
    Engine,
    /// The output of a node.
    Connection,
    /// Authored, but the shader has no such parameter or takes another type.
    Dropped,
}

impl Shown {
    fn new(value: Option<TypedValue>, place: Option<Place>) -> Self {
        let json = value.as_ref().map(json_value).unwrap_or_default();
        Self { value: json, place, literal: value.map(|value| format_value(&Value::Typed(value))).unwrap_or_default() }
    }
}

pub(super) fn nodes(material: Prim, library: &Library, time: Time) -> Vec<Node> {
    let mut pending: VecDeque<Prim> = surface(material).map(|terminal| terminal.shader).into_iter().collect();
    let mut others = material.descendants().filter(|&prim| is_shader(prim) && prim.is_active());
    let (mut seen, mut nodes) = (HashSet::new(), Vec::new());
    while let Some(prim) = pending.pop_front().or_else(|| others.next()) {
        if seen.insert(prim.path()) {
            let feeding = inputs(prim).flat_map(value_sources).filter(|source| matches!(source, Source::Output(_)));
            pending.extend(feeding.map(|source| source.attribute().prim));
            nodes.push(node(prim, library, time));
        }
    }
    nodes
}

pub(super) fn driven(gprim: Prim, material: Option<Prim>, library: &Library, time: Time) -> Vec<Driven> {
    let has_inputs = |_: &Prim| inputs(gprim).next().is_some();
    let definition =
        material.filter(has_inputs).and_then(surface).and_then(|terminal| library.definition(terminal.shader));
    let parameters = definition.iter().flat_map(|definition| definition.parameters());
    let ports = parameters.filter(|parameter| matches!(parameter, Parameter::Field(field) if !field.engine));
    let driven = ports.filter_map(|port| {
        let driver = port_driver(gprim, port.name(), time)?;
        let value = Shown::new(driver.value(time), driver.resolve(time).map(|winner| winner.location().into()));
        Some(Driven { name: port.name().to_owned(), from: driver.path().to_string(), value })
    });
    driven.collect()
}

fn node(prim: Prim, library: &Library, time: Time) -> Node {
    let shader = match implementation(prim) {
        Implementation::Standard(node) => Some(node.id),
        Implementation::Id(_, id) => Some(id),
        Implementation::Wesl(source) => source.fragment.text(Time::Default),
        Implementation::Source(attribute, _) if attribute.name().ends_with("Asset") => attribute.text(Time::Default),
        _ => None,
    };
    let definition = library.definition(prim);
    let feeds = |input: Property| definition.as_ref()?.parameter(input_name(input)).map(Parameter::name);
    let mut authored: Vec<Property> = inputs(prim).collect();
    let mut parameters = Vec::new();
    for parameter in definition.iter().flat_map(|definition| definition.parameters()) {
        // Of two spellings the parameter's own wins, as it does when the material is packed.
        let feeding = (0..authored.len()).filter(|&place| feeds(authored[place]) == Some(parameter.name()));
        let winner = feeding.max_by_key(|&place| input_name(authored[place]) == parameter.name());
        parameters.push(setting(Some(parameter), winner.map(|place| authored.remove(place)), time));
    }
    parameters.extend(authored.into_iter().map(|input| {
        let setting = setting(None, Some(input), time);
        Setting { source: if definition.is_some() { Origin::Dropped } else { setting.source }, ..setting }
    }));
    Node { path: prim.path().to_string(), shader: shader.map(|shader| shader.to_string()), parameters }
}

fn default_of(parameter: Parameter) -> Shown {
    let literal = match parameter {
        Parameter::Standard(input) => input.default.to_owned(),
        Parameter::Field(field) => field.fallback().to_string(),
        Parameter::Texture(_) => String::new(),
    };
    let value = parse_literal(&literal, parameter.usd_type()).ok().and_then(|value| value.typed().cloned());
    Shown::new(value, parameter.location().cloned().map(Into::into))
}

/// The default values in `attribute`'s stack, strongest first.
fn defaults(attribute: Property<'_>) -> impl Iterator<Item = (usdlook_stage::Resolved<'_>, Shown)> {
    attribute.sources(Time::Default).filter_map(|resolved| {
        let ValueSource::Default(literal) = resolved.source else { return None };
        let value = resolved.opinion.owner.layer.data.value(literal).ok()?.typed()?.clone();
        Some((resolved, Shown::new(Some(value), Some(resolved.location().into()))))
    })
}

fn setting(parameter: Option<Parameter>, input: Option<Property>, time: Time) -> Setting {
    let finite = |end: f64| end.is_finite().then_some(end);
    let mut setting = Setting {
        name: parameter.map(Parameter::name).or(input.map(input_name)).unwrap_or_default().to_owned(),
        input: input.map(|input| input.name().as_str()),
        type_name: input
            .map(|input| input.type_name().to_string())
            .or(parameter.map(|parameter| parameter.usd_type().to_string()))
            .unwrap_or_default(),
        source: if parameter.is_some_and(Parameter::is_engine) { Origin::Engine } else { Origin::Default },
        value: parameter.filter(|parameter| !parameter.is_engine()).map(default_of).unwrap_or_default(),
        range: parameter.and_then(Parameter::range).map(|range| [finite(range.min), finite(range.max)]),
        from: None,
        animated: false,
        overrides: Vec::new(),
    };
    let Some((input, source)) = input
        .filter(|_| setting.source != Origin::Engine)
        .and_then(|input| Some((input, *value_sources(input).first()?)))
    else {
        return setting;
    };
    if source.attribute() != input {
        setting.from = Some(source.attribute().path().to_string());
        setting.overrides.extend(defaults(input).map(|(_, shown)| shown));
    }
    match source {
        Source::Output(_) => {
            setting.source = Origin::Connection;
            setting.value = Shown::new(None, input.targets().first().map(|target| target.location().into()));
        }
        Source::Value(holder) => {
            let (winner, value) = (holder.resolve(time), holder.value(time));
            let is_usable = |(parameter, value): (Parameter, &TypedValue)| {
                parameter.fit(value.ty) != TypeFit::Wrong
                    && matches!(parameter.fault(value), None | Some(ValueFault::OutOfRange(_)))
            };
            setting.source =
                if parameter.zip(value.as_ref()).is_none_or(is_usable) { Origin::Authored } else { Origin::Dropped };
            setting.animated = winner.is_some_and(|winner| winner.is_animated());
            let loses = |(resolved, _): &(usdlook_stage::Resolved, Shown)| {
                setting.animated || winner.is_none_or(|winner| !winner.opinion.is(resolved.opinion))
            };
            let losers: Vec<Shown> = defaults(holder).filter(loses).map(|(_, shown)| shown).collect();
            setting.overrides.extend(losers);
            setting.value = Shown::new(value, winner.map(|winner| winner.location().into()));
        }
    }
    setting
}
