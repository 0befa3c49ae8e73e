//! Ops on the layer of a MaterialX document, as changes to the inputs that its specs come from.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use usdlook_diagnostic::{Severity, SourceFile, Span, apply_edits};
use usdlook_mtlx::{Action, InputChange, RewriteError, rewrite};
use usdlook_sdf::{Path, PropertySpec, Scalar, Token, TypedValue, Value, ValueType, field, token};
use usdlook_stage::Layer;

use crate::refusal::Result;
use crate::{Difference, Refusal, RefusalKind, UsdOp, compare_layers, side_effects};

fn cannot_hold(what: &str) -> Refusal {
    RefusalKind::Conflict
        .because(format!("{what} cannot be written to a MaterialX document"))
        .help("put the edit in a USD layer that references the document, or change the XML by hand")
}

fn property(layer: &Layer, path: Path) -> Option<&PropertySpec> {
    crate::compare::property_at(&layer.data, path)
}

fn default_of(layer: &Layer, path: Path) -> Option<TypedValue> {
    layer.data.value(property(layer, path)?.default?).ok()?.typed().cloned()
}

/// For an input of a material's shader, the input of the Material that holds its value.
pub(crate) fn hoisted_input(layer: &Layer, input: Path) -> Option<Path> {
    let material = input.prim_path().parent()?;
    let is_material = layer.data.prim(layer.data.prim_at(material)?).type_name == "Material";
    let hoisted = material.property(input.name());
    (is_material && property(layer, hoisted).is_some()).then_some(hoisted)
}

/// What an op does to an `<input>`.
fn action_of(layer: &Layer, op: &UsdOp) -> Result<(Path, Action)> {
    let path = op.path().filter(|path| path.is_property() && path.name().starts_with("inputs:"));
    let path = path.ok_or_else(|| cannot_hold("a change to anything but an input"))?;
    let set = |value: Value| match value {
        Value::Typed(value) => Ok(Action::SetValue(value)),
        _ => Err(cannot_hold("`None`").help("`unset` the input to get its default")),
    };
    let action = match op {
        UsdOp::SetAttribute { ty, value, .. } => {
            if let Some(hoisted) = hoisted_input(layer, path) {
                let message = format!("in a MaterialX document, the value of this input is on `{hoisted}`");
                return Err(RefusalKind::Conflict.because(message));
            }
            if let Some(present) = property(layer, path).filter(|present| present.ty != Some(*ty)) {
                return Err(
                    RefusalKind::Conflict.because(format!("it is declared `{}`, not `{ty}`", present.type_name))
                );
            }
            set(value.to_value(*ty)?)?
        }
        UsdOp::ReplaceAssetPath { from, to, .. } => {
            let present = default_of(layer, path).filter(|value| value.ty == ValueType::single(Scalar::Asset));
            if present.and_then(|value| value.as_text()).is_none_or(|text| text != from.as_str()) {
                return Err(RefusalKind::NotFound.because("the layer has no such asset path there"));
            }
            set(Value::text(Scalar::Asset, to.as_str()))?
        }
        UsdOp::SetMetadata { key, value, .. } if *key == "colorSpace" => {
            let value = value.as_ref().map(|value| value.to_value(ValueType::single(Scalar::Token))).transpose()?;
            Action::SetColorSpace(value.and_then(|value| Some(value.typed()?.as_text()?.to_string())))
        }
        UsdOp::DeclareAttribute { .. } => Action::RemoveValue,
        UsdOp::RemoveAttribute { .. } => Action::RemoveInput,
        UsdOp::SetConnection { sources, .. } => match sources.as_deref().unwrap_or_default() {
            [] => Action::RemoveLink,
            &[source] if Some(source) == hoisted_input(layer, path) => Action::RemoveLink,
            _ => return Err(cannot_hold("a new connection")),
        },
        UsdOp::SetTimeSample { .. } | UsdOp::RemoveTimeSample { .. } => return Err(cannot_hold("a time sample")),
        _ => return Err(cannot_hold("this kind of change")),
    };
    Ok((path, action))
}

/// Refuses the ops that no document can take, without reading the XML.
pub(crate) fn check_kinds(layer: &Layer, ops: &[&UsdOp]) -> Result<()> {
    ops.iter().try_for_each(|op| action_of(layer, op).map(drop))
}

/// Each file that the ops change, with its new text.
pub(crate) fn edited_texts(layer: &Layer, ops: &[&UsdOp]) -> Result<Vec<(Arc<SourceFile>, String)>> {
    let mut by_file: BTreeMap<_, (Arc<SourceFile>, Vec<InputChange>)> = BTreeMap::new();
    for op in ops {
        let (path, action) = action_of(layer, op)?;
        let prim = layer.data.prim_at(path.prim_path()).map(|id| layer.data.prim(id));
        let place = match (property(layer, path), prim) {
            (Some(spec), _) => spec.name_span,
            (None, Some(prim)) if prim.type_name == "Shader" && prim.arcs.is_none() => prim.syntax.header,
            (None, Some(_)) => return Err(cannot_hold("an input that belongs to no node")),
            (None, None) => return Err(cannot_hold("an override")),
        };
        let location = layer.location(place);
        let name = Token::new(path.name().trim_start_matches("inputs:"));
        let entry = by_file.entry(location.file.path().to_owned()).or_insert((location.file, Vec::new()));
        entry.1.push(InputChange { place: location.span.unwrap_or_default(), name, action });
    }
    let has_prefixes = layer.document.as_ref().is_some_and(|document| !document.file_prefixes.is_empty());
    let mut texts = Vec::new();
    for (file, changes) in by_file.into_values() {
        let is_included = !Arc::ptr_eq(&file, &layer.source);
        let edits = rewrite(&file, &changes, is_included && has_prefixes).map_err(refusal)?;
        let text = apply_edits(file.text(), &edits).map_err(|error| RefusalKind::Conflict.because(error))?;
        texts.push((file, text));
    }
    Ok(texts)
}

fn refusal(error: RewriteError) -> Refusal {
    match error {
        RewriteError::NotWritten(_) => RefusalKind::Conflict.because(error).help("override it in a USD layer"),
        RewriteError::NoSuchInput(_) => RefusalKind::NotFound.because(error),
        RewriteError::Linked(_) => {
            RefusalKind::Connected.because(error).help("pass `--disconnect` to cut the connection")
        }
        RewriteError::BadValue(_) => RefusalKind::BadValue.because(error),
    }
}

/// Refuses unless `new`, the document as it reads after the ops, has what they set and differs in nothing else.
pub(crate) fn prove(old: &Layer, new: &Layer, ops: &[&UsdOp]) -> Result<()> {
    let errors = |layer: &Layer| -> Vec<String> {
        let faults = layer.document.iter().flat_map(|document| &document.faults);
        faults.filter(|fault| fault.severity == Severity::Error).map(|fault| fault.diagnostic.message.clone()).collect()
    };
    let known_errors = FxHashSet::from_iter(errors(old));
    if let Some(error) = errors(new).into_iter().find(|error| !known_errors.contains(error)) {
        return Err(RefusalKind::Conflict.because(format!("the edit would break the document: {error}")));
    }
    let mut reach = Reach::default();
    let mut decided = FxHashSet::default();
    for op in ops.iter().rev() {
        let (path, action) = action_of(old, op)?;
        reach.places.extend(property(old, path).map(|spec| (spec.name_span, spec.name)));
        reach.nodes.insert(path.prim_path());
        reach.cuts_link |= matches!(action, Action::RemoveLink | Action::RemoveInput);
        let reads_back = match &action {
            Action::SetValue(value) if decided.insert(path) => default_of(new, path)
                .is_some_and(|read| (read.floats(), read.texts()) == (value.floats(), value.texts())),
            Action::RemoveValue | Action::RemoveInput if decided.insert(path) => default_of(new, path).is_none(),
            Action::SetColorSpace(Some(_)) => {
                let of =
                    |layer| field(&property(layer, path)?.metadata, token!("colorSpace")).map(|found| &found.value);
                of(old) != of(new)
            }
            _ => true,
        };
        if !reads_back {
            return Err(RefusalKind::NoEffect.because(format!("USD would not read `{path}` back as it was given")));
        }
    }
    let differences = side_effects(compare_layers(&old.data, &new.data), ops);
    match differences.iter().find(|found| !reach.accounts_for(found, old, new)) {
        Some(found) => {
            Err(RefusalKind::Conflict
                .because(format!("the edit would also change `{}` of `{}`", found.field, found.path)))
        }
        None => Ok(()),
    }
}

/// What follows from the ops because USD's reader makes several specs of one element.
#[derive(Default)]
struct Reach {
    /// Where each changed input is written, and its name.
    places: FxHashSet<(Span, Token)>,
    nodes: FxHashSet<Path>,
    cuts_link: bool,
}

impl Reach {
    fn accounts_for(&self, found: &Difference, old: &Layer, new: &Layer) -> bool {
        let path = found.path;
        if !path.is_property() {
            // A graph that nothing reads any more is left out.
            let is_gone = new.data.prim_at(path).is_none();
            return self.cuts_link && (is_gone || found.field == "typeName" && path.name() == "NodeGraphs");
        }
        match property(old, path) {
            // Without an input, a node may fit another definition of its category just as well.
            Some(_) if path.name() == "info:id" => self.nodes.contains(&path.prim_path()),
            Some(_) if path.prim_path().name() == "NodeGraphs" => self.cuts_link && property(new, path).is_none(),
            // Every material that uses a shader has its inputs.
            Some(spec) => self.places.contains(&(spec.name_span, spec.name)),
            None => false,
        }
    }
}
