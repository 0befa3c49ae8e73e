//! A `<nodedef>`, from the standard library or from a document.

use usdlook_diagnostic::Location;
use usdlook_sdf::{Token, TypedValue};

use crate::types::list_items;
use crate::{NodeGraph, Type};

/// The `type` of a node that has several outputs.
pub(crate) const MULTI_OUTPUT: &str = "multioutput";

#[derive(Clone, Debug)]
pub struct NodeDef {
    /// What `info:id` holds, such as `ND_add_float`.
    pub name: Token,
    /// The element that instantiates it, such as `add`.
    pub category: Token,
    /// Such as `texture2d` or `pbr`.
    pub group: Token,
    pub version: Option<Token>,
    pub is_default_version: bool,
    /// With those that it inherits.
    pub inputs: Vec<PortDef>,
    pub outputs: Vec<PortDef>,
    /// The `<nodegraph>` that implements it. `None` in the standard library, and where source code does.
    pub graph: Option<NodeGraph>,
    /// `None` in the standard library.
    pub location: Option<Location>,
}

/// An input or an output of a [`NodeDef`].
#[derive(Clone, Debug)]
pub struct PortDef {
    pub name: Token,
    pub ty: Type,
    pub default: Option<TypedValue>,
    /// The colour space of the default.
    pub color_space: Option<Token>,
    /// The `<geompropdef>` that the input reads when nothing else feeds it, such as `UV0`.
    pub default_geomprop: Option<Token>,
    /// It has one value for the whole surface.
    pub is_uniform: bool,
    /// The allowed strings. For another type they are the names of `choice_values`.
    pub choices: Vec<Token>,
    pub choice_values: Vec<i64>,
    pub label: Option<String>,
    pub folder: Option<String>,
    /// The ends of the valid range.
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// The ends of a slider, where they differ from the range.
    pub soft_min: Option<f64>,
    pub soft_max: Option<f64>,
    pub location: Option<Location>,
}

impl NodeDef {
    /// A definition that has no ports yet. `attribute` gives the attributes of its element.
    pub(crate) fn new<'a>(attribute: impl Fn(&str) -> Option<&'a str>, location: Option<Location>) -> Self {
        let token = |key| Token::new(attribute(key).unwrap_or_default());
        Self {
            name: token("name"),
            category: token("node"),
            group: token("nodegroup"),
            version: attribute("version").map(Token::new),
            is_default_version: attribute("isdefaultversion") == Some("true"),
            inputs: Vec::new(),
            outputs: Vec::new(),
            graph: None,
            location,
        }
    }

    pub fn input(&self, name: &str) -> Option<&PortDef> {
        self.inputs.iter().find(|input| input.name == name)
    }

    pub fn output(&self, name: &str) -> Option<&PortDef> {
        self.outputs.iter().find(|output| output.name == name)
    }

    /// What the `type` of a node of this definition says.
    pub fn type_name(&self) -> &'static str {
        match self.outputs.as_slice() {
            [] => Type::Color3.name(),
            [only] => only.ty.name(),
            _ => MULTI_OUTPUT,
        }
    }
}

impl PortDef {
    /// `attribute` gives the attributes of its element.
    pub(crate) fn new<'a>(attribute: impl Fn(&str) -> Option<&'a str>, location: Option<Location>) -> Self {
        let ty = Type::from_name(attribute("type").unwrap_or_default());
        let list = |key| list_items(attribute(key).unwrap_or_default());
        // A vector has a bound for each component. The widest of them holds for all.
        let numbers = |key| list(key).filter_map(|item| item.parse::<f64>().ok());
        let mut choice_values = Vec::new();
        if ty == Type::Integer {
            choice_values.extend(list("enumvalues").filter_map(|item| item.parse::<i64>().ok()));
        }
        Self {
            name: Token::new(attribute("name").unwrap_or_default()),
            ty,
            default: attribute("value").and_then(|text| ty.parse(text)),
            color_space: attribute("colorspace").map(Token::new),
            default_geomprop: attribute("defaultgeomprop").map(Token::new),
            is_uniform: attribute("uniform") == Some("true"),
            choices: list("enum").map(Token::new).collect(),
            choice_values,
            label: attribute("uiname").map(str::to_owned),
            folder: attribute("uifolder").map(str::to_owned),
            min: numbers("uimin").reduce(f64::min),
            max: numbers("uimax").reduce(f64::max),
            soft_min: numbers("uisoftmin").reduce(f64::min),
            soft_max: numbers("uisoftmax").reduce(f64::max),
            location,
        }
    }
}
