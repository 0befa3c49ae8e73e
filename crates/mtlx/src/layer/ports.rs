//! An `<input>` or `<output>` as an attribute.

use usdlook_diagnostic::{Diagnostic, Span};
use usdlook_sdf::{Animation, PropertySpec, Scalar, Token, Value, token};

use super::Translator;
use super::specs::{Direction, set_field};
use crate::tree::ElementId;
use crate::types::list_items;
use crate::{FaultKind, NodeDef, Type};

fn gives_color(definition: Option<&NodeDef>) -> bool {
    definition.is_some_and(|definition| definition.outputs.iter().any(|output| output.ty.is_color()))
}

impl Translator<'_, '_> {
    /// The attribute with no value yet. `None` if the port has no type or no valid name.
    pub(super) fn declare_port(&mut self, port: ElementId, direction: Direction) -> Option<PropertySpec> {
        let element = &self.tree[port];
        let (ty, name) = (Type::from_name(element.get("type")?), self.name_of(port)?);
        let mut spec = self.specs.port(direction, name, ty, element.syntax.name)?;
        self.locate(&mut spec, port);
        Some(spec)
    }

    /// Makes the attribute point at the port, and gives it the port's `doc`.
    pub(super) fn locate(&self, spec: &mut PropertySpec, port: ElementId) {
        (spec.name_span, spec.type_span) = (self.tree[port].syntax.name, self.tree[port].span_of("type"));
        self.copy_text(spec, port, "doc", token!("documentation"));
    }

    pub(super) fn copy_text(&self, spec: &mut PropertySpec, port: ElementId, key: &str, field: Token) {
        if let Some(text) = self.tree[port].get(key) {
            set_field(spec, field, Value::text(Scalar::String, text), self.tree[port].span_of(key));
        }
    }

    pub(super) fn copy_ui_hints(&self, spec: &mut PropertySpec, port: ElementId) {
        let element = &self.tree[port];
        if !element.has("doc") {
            self.copy_text(spec, port, "helptext", token!("documentation"));
        }
        self.copy_text(spec, port, "uiname", token!("displayName"));
        if let Some(folder) = element.get("uifolder") {
            let group = Value::text(Scalar::String, folder.replace('/', ":"));
            set_field(spec, token!("displayGroup"), group, element.span_of("uifolder"));
        }
        if let Some(choices) = element.get("enum") {
            let choices = Value::texts(Scalar::Token, list_items(choices));
            set_field(spec, token!("allowedTokens"), choices, element.span_of("enum"));
        }
    }

    /// `owner` is the definition of the port's node, which says whether a file holds colours.
    pub(super) fn copy_value(&mut self, spec: &mut PropertySpec, port: ElementId, owner: Option<&NodeDef>) {
        let (tree, element) = (self.tree, &self.tree[port]);
        let ty = Type::from_name(element.type_name());
        if spec.ty != Some(ty.usd()) {
            spec.damaged = true;
            return;
        }
        if let Some(text) = tree.value_text(port) {
            let span = element.span_of("value");
            match ty.parse_leniently(&text) {
                Some(value) => spec.default = Some(self.specs.value(value, span)),
                None => spec.damaged = true,
            }
            if !ty.has_value() {
                self.report_loss(span, format!("USD fails on a value of type `{ty}`"), "connect the input instead");
            }
            self.check_unit(port);
        }
        self.copy_curve(spec, port, ty);
        let Some(color_space) = tree.active(port, "colorspace") else { return };
        if Some(color_space) == tree[self.root].get("colorspace") {
            return;
        }
        if ty.is_color() || ty == Type::Filename && gives_color(owner) {
            let holder = tree.ancestors(port).find(|&above| tree[above].has("colorspace")).unwrap_or(port);
            set_field(
                spec,
                token!("colorSpace"),
                Value::text(Scalar::Token, color_space),
                tree[holder].span_of("colorspace"),
            );
        }
    }

    /// MaterialX converts a value to the scene's units, which are these two unless an application says otherwise.
    fn check_unit(&mut self, port: ElementId) {
        let Some(unit) = self.tree[port].get("unit") else { return };
        if matches!(unit, "meter" | "degree") {
            return;
        }
        let fault = |diagnostic: Diagnostic| {
            FaultKind::LostInUsd.warning(diagnostic.help("give the value in the scene's unit of length, or in degrees"))
        };
        let message = format!("USD drops the unit `{unit}`, and does not convert the value");
        self.report(self.tree[port].span_of("unit"), fault, message);
    }

    /// Reports the colour space that USD drops from the input of a graph, which gives the file name to this `input`.
    pub(super) fn check_interface_color_space(&mut self, input: ElementId, owner: Option<&NodeDef>) {
        let tree = self.tree;
        let Some(name) = tree[input].get("interfacename") else { return };
        if tree[input].type_name() != "filename" || !gives_color(owner) {
            return;
        }
        let Some(interface) = tree.child_of(tree.link_scope(input), "input", name) else { return };
        if tree[interface].has("colorspace") && tree[interface].get("colorspace") != tree.active(input, "colorspace") {
            let message = "USD drops the colour space of a file name on the input of a graph".into();
            let help = "write the file name and its colour space on the image node itself";
            self.report_loss(tree[interface].span_of("colorspace"), message, help);
        }
    }

    /// A `valuecurve` has one value for each frame of its `valuerange`.
    fn copy_curve(&mut self, spec: &mut PropertySpec, port: ElementId, ty: Type) {
        let element = &self.tree[port];
        let (Some(curve), Some(range)) = (element.get("valuecurve"), element.get("valuerange")) else { return };
        let frames: Option<Vec<i32>> = list_items(range).map(|frame| frame.parse().ok()).collect();
        let values: Option<Vec<_>> = list_items(curve).map(|item| ty.parse_leniently(item)).collect();
        let span = element.span_of("valuecurve");
        match (frames.as_deref(), values) {
            (Some(&[first, last]), Some(values)) if i64::from(last) - i64::from(first) + 1 == values.len() as i64 => {
                let mut samples = Vec::new();
                for ((frame, value), start) in (first..=last).zip(values).zip(span.start..) {
                    samples.push((f64::from(frame), self.specs.value(value, Span { start, end: span.end })));
                }
                spec.animation = Some(Box::new(Animation { samples: Some(samples), ..Animation::default() }));
            }
            _ => {
                self.report_loss(span, "USD drops this curve".into(), "give one number for each frame of `valuerange`")
            }
        }
    }
}
