//! A whole layer as USDA, laid out as Pixar lays it out.

use usdlook_sdf::{
    Arcs, DecodeError, Dictionary, Element, Extrapolation, Field, LayerData, LayerOffset, ListOp, ListOpKind, Path,
    PrimId, PropertyKind, PropertySpec, Reference, Scalar, Spline, Tangent, TypedValue, Value, VariantSetSpec, field,
    is_identifier, token,
};

use crate::format::{
    format_number, new_line, push_dictionary, push_element, push_list, push_value, quote, quote_asset,
};
use crate::spline::{ALGORITHMS, INTERPOLATIONS};

/// USDA that reads as the same layer. It fails only on a value that cannot be decoded.
pub fn write_layer(layer: &LayerData) -> Result<String, DecodeError> {
    let mut writer = Writer { layer, out: String::new(), minor_version: 0 };
    writer.layer()?;
    Ok(format!("#usda 1.{}{}\n", writer.minor_version, writer.out))
}

struct Writer<'a> {
    layer: &'a LayerData,
    /// Each line is preceded by its line break.
    out: String,
    /// The oldest version of the format that can hold what has been written.
    minor_version: u32,
}

enum Step<'a> {
    Spec(PrimId),
    VariantSet(&'a VariantSetSpec),
    Close,
}

fn number(value: f64) -> String {
    format_number(value, Scalar::Double)
}

fn path_text(path: &Path) -> String {
    format!("<{path}>")
}

fn arc_parameters(offset: LayerOffset, custom_data: &Dictionary) -> String {
    let mut parts = Vec::new();
    parts.extend((offset.offset != 0.0).then(|| format!("offset = {}", number(offset.offset))));
    parts.extend((offset.scale != 1.0).then(|| format!("scale = {}", number(offset.scale))));
    if !custom_data.is_empty() {
        let mut text = String::from("customData = ");
        push_dictionary(&mut text, custom_data, None);
        parts.push(text);
    }
    if parts.is_empty() { String::new() } else { format!(" ({})", parts.join("; ")) }
}

fn reference_text(reference: &Reference) -> String {
    let target = match (reference.asset.as_str(), reference.prim) {
        ("", None) => "<>".into(),
        ("", Some(prim)) => path_text(&prim),
        (asset, prim) => quote_asset(asset) + &prim.as_ref().map(path_text).unwrap_or_default(),
    };
    target + &arc_parameters(reference.offset, &reference.custom_data)
}

impl<'a> Writer<'a> {
    fn line(&mut self, indent: usize, parts: &[&str]) {
        new_line(&mut self.out, indent);
        self.out.extend(parts.iter().copied());
    }

    fn layer(&mut self) -> Result<(), DecodeError> {
        let layer = self.layer;
        let root = layer.prim(PrimId::ROOT);
        self.parenthesized(0, "\n(", |writer| {
            writer.fields(1, &root.metadata);
            if !layer.sublayers().is_empty() {
                writer.line(1, &["subLayers = ["]);
                for sublayer in layer.sublayers() {
                    let parameters = arc_parameters(sublayer.offset, &Dictionary::new());
                    writer.line(2, &[&quote_asset(&sublayer.asset), &parameters, ","]);
                }
                writer.line(1, &["]"]);
            }
            root.arcs.iter().for_each(|arcs| writer.arcs(1, arcs));
        });
        self.order(0, &root.metadata, token!("primOrder"), "rootPrims");
        let mut steps: Vec<Step> = root.children.iter().rev().map(|&child| Step::Spec(child)).collect();
        let mut indent = 0;
        while let Some(step) = steps.pop() {
            if let Step::Close = step {
                indent -= 1;
                self.line(indent, &["}"]);
                continue;
            }
            self.out.push_str(if self.out.ends_with('{') { "" } else { "\n" });
            steps.push(Step::Close);
            if let Step::Spec(id) = step {
                self.open_spec(indent, id)?;
                let spec = layer.prim(id);
                steps.extend(spec.arcs.iter().flat_map(|arcs| &arcs.variant_sets).rev().map(Step::VariantSet));
                steps.extend(spec.children.iter().rev().map(|&child| Step::Spec(child)));
            } else if let Step::VariantSet(set) = step {
                self.line(indent, &["variantSet ", &quote(&set.name), " = {"]);
                if set.variants.is_empty() {
                    steps.pop();
                    self.out.push('}');
                    continue;
                }
                steps.extend(set.variants.iter().rev().map(|&variant| Step::Spec(variant)));
            }
            indent += 1;
        }
        Ok(())
    }

    /// Writes the parentheses only if `content` writes something.
    fn parenthesized(&mut self, indent: usize, open: &str, content: impl FnOnce(&mut Self)) -> bool {
        let before = self.out.len();
        self.out.push_str(open);
        content(self);
        let written = self.out.len() > before + open.len();
        if written {
            self.line(indent, &[")"])
        } else {
            self.out.truncate(before)
        }
        written
    }

    fn open_spec(&mut self, indent: usize, id: PrimId) -> Result<(), DecodeError> {
        let spec = self.layer.prim(id);
        let type_name = spec.type_name.as_str();
        let is_variant = !spec.path.is_prim();
        let type_in_header = !is_variant && type_name.split('.').all(is_identifier);
        match spec.path.element() {
            Element::Variant { choice, .. } => self.line(indent, &[&quote(&choice)]),
            _ if type_in_header => self.line(indent, &[spec.specifier.keyword(), " ", type_name, " "]),
            _ => self.line(indent, &[spec.specifier.keyword(), " "]),
        }
        self.out.extend((!is_variant).then(|| quote(&spec.path.name())));
        self.parenthesized(indent, " (", |writer| {
            writer.fields(indent + 1, &spec.metadata);
            if !type_in_header && !type_name.is_empty() {
                writer.line(indent + 1, &["typeName = ", &quote(type_name)]);
            }
            for (name, flag) in [("active", spec.active), ("instanceable", spec.instanceable)] {
                flag.iter().for_each(|flag| writer.line(indent + 1, &[name, " = ", &flag.to_string()]));
            }
            writer.list_op(indent + 1, "apiSchemas", &spec.api_schemas, true, |name| quote(name));
            spec.arcs.iter().for_each(|arcs| writer.arcs(indent + 1, arcs));
        });
        if is_variant {
            self.out.push_str(" {")
        } else {
            self.line(indent, &["{"])
        }
        self.order(indent + 1, &spec.metadata, token!("primOrder"), "nameChildren");
        self.order(indent + 1, &spec.metadata, token!("propertyOrder"), "properties");
        self.layer.properties(id).iter().try_for_each(|property| {
            let located = |error| DecodeError(format!("{}: {error}", spec.path.property(property.name)));
            self.property(indent + 1, property).map_err(located)
        })
    }

    fn order(&mut self, indent: usize, fields: &[Field], name: usdlook_sdf::Token, keyword: &str) {
        if let Some(order) = field(fields, name).filter(|order| order.value.typed().is_some_and(|v| !v.is_empty())) {
            self.line(indent, &["reorder ", keyword, " = "]);
            self.value(indent, &order.value);
        }
    }

    fn value(&mut self, indent: usize, value: &Value) {
        let needed = match value {
            Value::ArrayEdit(_) => 2,
            Value::Typed(value) if value.ty.scalar == Scalar::Duration => 4,
            _ => 0,
        };
        self.minor_version = self.minor_version.max(needed);
        push_value(&mut self.out, value, Some(indent));
    }

    fn fields(&mut self, indent: usize, fields: &[Field]) {
        for Field { name, value, .. } in fields {
            match (name.as_str(), value, value.typed().and_then(TypedValue::as_text)) {
                ("primOrder" | "propertyOrder", Value::Typed(_), _) => {}
                ("comment", _, Some(text)) => self.line(indent, &[&quote(&text)]),
                ("documentation", _, Some(text)) => self.line(indent, &["doc = ", &quote(&text)]),
                ("permission" | "symmetryFunction" | "displayUnit", _, Some(word)) => {
                    self.line(indent, &[name, " = ", &word]);
                }
                ("prefixSubstitutions" | "suffixSubstitutions", Value::Dictionary(entries), _) => {
                    self.line(indent, &[name, " = "]);
                    push_list(&mut self.out, "{", "}", entries, |out, (key, value)| {
                        out.extend([&quote(key), ": ", &crate::format_value(value)]);
                    });
                }
                (_, Value::ListOp(list), _) => self.list_op(indent, name, list, true, |item| {
                    let mut text = String::new();
                    push_element(&mut text, item, 0);
                    text
                }),
                _ => {
                    self.line(indent, &[name, " = "]);
                    self.value(indent, value);
                }
            }
        }
    }

    /// A statement for each kind of edit. One item goes without brackets unless they are `always` needed.
    fn list_op<T>(&mut self, indent: usize, head: &str, list: &ListOp<T>, always: bool, text: impl Fn(&T) -> String) {
        if list.explicit && list.items.is_empty() {
            return self.line(indent, &[head, " = None"]);
        }
        for kind in ListOpKind::ALL {
            let items: Vec<String> = list.of_kind(kind).map(|item| text(&item.value)).collect();
            if !items.is_empty() {
                let (open, close) = if always || items.len() > 1 { ("[", "]") } else { ("", "") };
                let space = if list.explicit { "" } else { " " };
                self.line(indent, &[kind.keyword(), space, head, " = ", open, &items.join(", "), close]);
            }
        }
    }

    fn arcs(&mut self, indent: usize, arcs: &Arcs) {
        self.list_op(indent, "inherits", &arcs.inherits, false, path_text);
        self.list_op(indent, "payload", &arcs.payloads, false, reference_text);
        self.list_op(indent, "references", &arcs.references, false, reference_text);
        self.list_op(indent, "specializes", &arcs.specializes, false, path_text);
        if !arcs.relocates.is_empty() {
            self.line(indent, &["relocates = {"]);
            for relocate in &arcs.relocates {
                let target = relocate.target.as_ref().map_or("<>".into(), path_text);
                self.line(indent + 1, &[&path_text(&relocate.source), ": ", &target, ","]);
            }
            self.line(indent, &["}"]);
        }
        if !arcs.variant_selections.is_empty() {
            let selections = arcs.variant_selections.iter();
            let entries = selections.map(|selection| (selection.set, Value::text(Scalar::String, selection.choice)));
            self.line(indent, &["variants = "]);
            push_dictionary(&mut self.out, &entries.collect(), Some(indent));
        }
        // The grammar has no spelling for an empty list of sets.
        if !arcs.variant_set_names.items.is_empty() {
            self.list_op(indent, "variantSets", &arcs.variant_set_names, false, |name| quote(name));
        }
    }

    fn property(&mut self, indent: usize, property: &PropertySpec) -> Result<(), DecodeError> {
        let custom = if property.custom { "custom " } else { "" };
        let described = property.custom || !property.metadata.is_empty();
        if property.kind == PropertyKind::Relationship {
            let head = format!("{}rel {}", if property.uniform { "" } else { "varying " }, property.name);
            let targets = &property.targets;
            if targets.explicit {
                self.list_op(indent, &format!("{custom}{head}"), targets, false, path_text);
            } else if described || !targets.is_authored() {
                self.line(indent, &[custom, &head]);
            }
            self.parenthesized(indent, " (", |writer| writer.fields(indent + 1, &property.metadata));
            if !targets.explicit {
                self.list_op(indent, &head, targets, false, path_text);
            }
            if let Some(default) = property.default {
                self.line(indent, &[&head, ".default = "]);
                self.value(indent, &self.layer.value(default)?);
            }
            return Ok(());
        }
        let head =
            format!("{}{} {}", if property.uniform { "uniform " } else { "" }, property.type_name, property.name);
        if described || property.default.is_some() || property.animation.is_none() && !property.targets.is_authored() {
            self.line(indent, &[custom, &head]);
        }
        if let Some(default) = property.default {
            self.out.push_str(" = ");
            self.value(indent, &self.layer.value(default)?);
        }
        self.parenthesized(indent, " (", |writer| writer.fields(indent + 1, &property.metadata));
        if let Some(samples) = property.animation.as_ref().and_then(|animation| animation.samples.as_ref()) {
            self.line(indent, &[&head, ".timeSamples = {"]);
            for (time, value) in samples {
                self.line(indent + 1, &[&number(*time), ": "]);
                self.value(indent + 1, &self.layer.value(*value)?);
                self.out.push(',');
            }
            self.line(indent, &["}"]);
        }
        if let Some(spline) = property.animation.as_ref().and_then(|animation| animation.spline.as_ref()) {
            self.line(indent, &[&head, ".spline = {"]);
            self.spline(indent + 1, spline, property.ty.map_or(Scalar::Double, |ty| ty.scalar));
            self.line(indent, &["}"]);
        }
        self.list_op(indent, &format!("{head}.connect"), &property.targets, false, path_text);
        Ok(())
    }

    fn spline(&mut self, indent: usize, spline: &Spline, scalar: Scalar) {
        self.line(indent, &[if spline.hermite { "hermite," } else { "bezier," }]);
        let sides =
            [("pre", spline.before, spline.loop_boundary_before), ("post", spline.after, spline.loop_boundary_after)];
        for (side, extrapolation, boundary) in sides {
            let mode = match extrapolation {
                Extrapolation::Held => continue,
                Extrapolation::Block => "none",
                Extrapolation::Linear => "linear",
                Extrapolation::Sloped(slope) => &format!("sloped({})", number(slope)),
                Extrapolation::LoopRepeat => "loop repeat",
                Extrapolation::LoopReset => "loop reset",
                Extrapolation::LoopOscillate => "loop oscillate",
            };
            self.minor_version = self.minor_version.max(if boundary.is_some() { 3 } else { 0 });
            let boundary = boundary.map(|time| format!("({})", number(time))).unwrap_or_default();
            self.line(indent, &[side, ": ", mode, &boundary, ","]);
        }
        if let Some(inner) = spline.inner_loop {
            let numbers =
                [inner.start, inner.end, inner.loops_before.into(), inner.loops_after.into(), inner.value_offset];
            self.line(indent, &["loop: (", &numbers.map(number).join(", "), "),"]);
        }
        for knot in &spline.knots {
            let before = knot.value_before.map(|value| format_number(value, scalar) + " & ").unwrap_or_default();
            self.line(indent, &[&number(knot.time), ": ", &before, &format_number(knot.value, scalar), "; pre"]);
            self.tangent(knot.tangent_before, spline.hermite, scalar);
            self.out.push_str("; post ");
            self.out.extend(INTERPOLATIONS.iter().find(|entry| entry.1 == knot.interpolation).map(|entry| entry.0));
            self.tangent(knot.tangent_after, spline.hermite, scalar);
            if !knot.custom_data.is_empty() {
                self.out.push_str("; ");
                push_dictionary(&mut self.out, &knot.custom_data, None);
            }
            self.out.push(',');
        }
    }

    fn tangent(&mut self, tangent: Tangent, hermite: bool, scalar: Scalar) {
        let algorithm = ALGORITHMS.iter().find(|entry| entry.1 == tangent.algorithm).map(|entry| entry.0.to_owned());
        self.minor_version = self.minor_version.max(algorithm.is_some().into());
        let width = (!hermite || tangent.width != 0.0).then(|| number(tangent.width));
        let parts = [width, Some(format_number(tangent.slope, scalar)), algorithm];
        push_list(&mut self.out, " (", ")", parts.into_iter().flatten(), |out, part| out.push_str(&part));
    }
}
