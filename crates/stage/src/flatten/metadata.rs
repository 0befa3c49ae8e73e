//! Composes all the metadata of a prim or a property.

use usdlook_diagnostic::Span;
use usdlook_sdf::{Components, Dictionary, Field, ListOp, ListOpKind, Scalar, TypedValue, Value, token};

use crate::value::retimed;
use crate::{Opinion, Stage, Variables};

/// The root layer's own metadata, which is the stage's.
pub(super) fn of_stage(stage: &Stage) -> Vec<Field> {
    let (layer, root) = (stage.root_layer(), usdlook_sdf::PrimId::ROOT);
    let variables = Variables::default().over(layer);
    let mut fields = layer.data.prim(root).metadata.to_vec();
    fields.retain(|field| ![token!("expressionVariables"), token!("primOrder")].contains(&field.name));
    for field in &mut fields {
        anchor_paths(&mut field.value, &|path| {
            let path = variables.expand(path).ok().filter(|path| !path.is_empty())?;
            Some(stage.resolve(&layer.anchor, &path).ok()?.to_string())
        });
    }
    fields
}

/// `opinions` come strongest first.
pub(super) fn composed<'s>(
    stage: &Stage,
    opinions: impl DoubleEndedIterator<Item = (Opinion<'s>, &'s [Field])>,
) -> Vec<Field> {
    let mut composed: Vec<Field> = Vec::new();
    for (opinion, fields) in opinions.rev() {
        for field in fields {
            let mut value = retimed(field.value.clone(), opinion.offset());
            let identifier = value.dictionary().and_then(|entries| entries.get(&token!("identifier")).cloned());
            anchor_in(stage, opinion, &mut value);
            // An asset's identifier is a name, not a path from here.
            if let (Value::Dictionary(entries), Some(identifier), "assetInfo") =
                (&mut value, identifier, field.name.as_str())
            {
                entries.insert(token!("identifier"), identifier);
            }
            let place = composed.iter().position(|known| known.name == field.name);
            let weaker = place.map(|place| composed.remove(place).value);
            composed.push(Field { name: field.name, value: over(value, weaker), span: Span::default() });
        }
    }
    composed
}

/// Dictionaries merge and list ops apply. Any other value hides the weaker one.
fn over(stronger: Value, weaker: Option<Value>) -> Value {
    match (stronger, weaker) {
        (Value::Dictionary(entries), Some(Value::Dictionary(weaker))) => Value::Dictionary(merged(entries, weaker)),
        (Value::ListOp(edits), weaker) => {
            let mut items: Vec<TypedValue> = match weaker {
                Some(Value::ListOp(list)) => list.items.into_iter().map(|item| item.value).collect(),
                _ => Vec::new(),
            };
            edits.apply(&mut items, |item| Some(item.value.clone()), |item| (item.as_text(), item.as_int()));
            let mut list = ListOp::default();
            list.set(ListOpKind::Explicit, items.into_iter().map(|item| (item, Span::default())));
            Value::ListOp(list)
        }
        (stronger, _) => stronger,
    }
}

fn merged(stronger: Dictionary, mut weaker: Dictionary) -> Dictionary {
    for (key, value) in stronger {
        let value = over(value, weaker.remove(&key));
        weaker.insert(key, value);
    }
    weaker
}

/// Makes the asset paths in a value of `opinion` absolute.
pub(super) fn anchor_in(stage: &Stage, opinion: Opinion, value: &mut Value) {
    anchor_paths(value, &|path| match opinion.resolve_asset(stage, path) {
        Some(resolved) => Some(resolved.ok()?.to_string()),
        None => Some(String::new()),
    });
}

/// A path for which `locate` gives nothing stays as it is.
fn anchor_paths(value: &mut Value, locate: &dyn Fn(&str) -> Option<String>) {
    match value {
        Value::Typed(TypedValue { ty, components: Components::Text(paths) }) if ty.scalar == Scalar::Asset => {
            for path in paths {
                if let Some(located) = locate(path) {
                    *path = located.into();
                }
            }
        }
        Value::Dictionary(entries) => entries.values_mut().for_each(|value| anchor_paths(value, locate)),
        _ => {}
    }
}
