//! Ops on a binary layer.

use rustc_hash::FxHashMap;
use usdlook_diagnostic::Span;
use usdlook_sdf::{
    Components, ListItem, ListOp, ListOpKind, Path, PropertyKind, PropertySpec, Scalar, Token, Value, ValueType,
};
use usdlook_usdc::Editor;

use crate::op::{has_references, metadata_type};
use crate::refusal::Result;
use crate::retype::{changes_meaning, converted};
use crate::text::Declaration;
use crate::{Refusal, RefusalKind, UsdOp};

pub(crate) fn cannot_edit(cause: impl ToString) -> Refusal {
    RefusalKind::Binary
        .because(cause)
        .help("`--overlay FILE.usda` puts the edit in a new layer and leaves this one alone")
}

impl From<usdlook_usdc::Error> for Refusal {
    fn from(error: usdlook_usdc::Error) -> Self {
        cannot_edit(error)
    }
}

pub(crate) fn edit_binary(bytes: Vec<u8>, ops: &[&UsdOp]) -> Result<Vec<u8>> {
    let mut editor = Editor::open(bytes)?;
    for (op, path) in ops.iter().filter_map(|op| Some((op, op.path()?))) {
        op.validate().and_then(|()| apply(&mut editor, op)).map_err(|refusal| refusal.about(path))?;
    }
    Ok(editor.finish()?)
}

fn declare(editor: &mut Editor, path: Path, declaration: Declaration) -> Result<()> {
    let Declaration { name, ty, uniform } = declaration;
    let spec = match (editor.property(path), ty) {
        (Some((PropertyKind::Relationship, _)), _) => return declaration.check("rel"),
        (Some((_, type_name)), _) => return declaration.check(&type_name),
        (None, Some(ty)) => {
            PropertySpec { uniform, ..PropertySpec::attribute(name, Token::new(&ty.to_string()), Some(ty)) }
        }
        (None, None) => PropertySpec::relationship(name),
    };
    Ok(editor.add_property(path.prim_path(), &spec)?)
}

fn explicit(targets: &[Path]) -> ListOp<Path> {
    let mut list = ListOp::default();
    list.set(ListOpKind::Explicit, targets.iter().map(|&target| (target, Span::default())));
    list
}

fn add_name(list: &mut ListOp<Token>, name: Token) {
    let adds = |item: &ListItem<Token>| !matches!(item.kind, ListOpKind::Delete | ListOpKind::Reorder);
    if !list.items.iter().any(|item| item.value == name && adds(item)) {
        let kind = if list.explicit { ListOpKind::Explicit } else { ListOpKind::Prepend };
        list.items.push(ListItem { kind, value: name, span: Span::default() });
    }
}

fn apply(editor: &mut Editor, op: &UsdOp) -> Result<()> {
    let require = |there: bool, what: &str| {
        there.then_some(()).ok_or_else(|| RefusalKind::NotFound.because(format!("the layer has no such {what}")))
    };
    let is = |editor: &Editor, path, kind| editor.property(path).is_some_and(|property| property.0 == kind);
    match *op {
        UsdOp::SetAttribute { path, ty, ref value, uniform, .. } => {
            declare(editor, path, Declaration { uniform, ..Declaration::attribute(path, ty) })?;
            editor.set_default(path, Some(&value.to_value(ty)?))?;
        }
        UsdOp::DeclareAttribute { path, ty, .. } => {
            declare(editor, path, Declaration::attribute(path, ty))?;
            editor.set_default(path, None)?;
        }
        UsdOp::RemoveAttribute { path, .. } => {
            require(is(editor, path, PropertyKind::Attribute), "attribute")?;
            editor.remove(path)?;
        }
        UsdOp::RemoveRelationship { path, .. } => {
            require(is(editor, path, PropertyKind::Relationship), "relationship")?;
            editor.remove(path)?;
        }
        UsdOp::RetypeAttribute { path, ty, .. } => {
            require(is(editor, path, PropertyKind::Attribute), "attribute")?;
            let old = editor.property(path).and_then(|(_, type_name)| ValueType::from_name(&type_name));
            // A role is not stored with the values.
            if old.is_none_or(|old| old.without_role() != ty.without_role()) {
                for (time, value) in editor.values(path)? {
                    set_value(editor, path, time, &converted(&value, ty).ok_or_else(|| changes_meaning(ty))?)?;
                }
            }
            editor.set_type_name(path, Token::new(&ty.to_string()))?;
        }
        UsdOp::RenameProperty { path, name, .. } => {
            require(editor.has_spec(path), "property")?;
            if editor.has_spec(path.prim_path().property(name)) {
                return Err(RefusalKind::Conflict.because(format!("the layer already has `{name}` there")));
            }
            editor.rename_property(path, name)?;
        }
        UsdOp::SetMetadata { path, key, ref value, .. } => {
            require(editor.has_spec(path), "spec")?;
            let ty = metadata_type(path, key)?;
            let value = value.as_ref().map(|value| value.to_value(ty)).transpose()?;
            let existed = editor.set_metadata(path, key, value.as_ref())?;
            require(existed || value.is_some(), "metadata")?;
        }
        UsdOp::ReplaceAssetPath { path, ref from, ref to, .. } => {
            require(editor.has_spec(path), "spec")?;
            let replaced = if path.is_property() {
                replace_in_values(editor, path, from, to)?
            } else {
                editor.replace_layer_path(path, from, to)?
            };
            require(replaced, "asset path")?;
        }
        UsdOp::RetypePrim { path, type_name, .. } => {
            require(editor.has_spec(path), "prim")?;
            editor.set_type_name(path, type_name)?;
        }
        UsdOp::SetTimeSample { path, ty, time, ref value, .. } => {
            declare(editor, path, Declaration::attribute(path, ty))?;
            editor.set_time_sample(path, time, Some(&value.to_value(ty)?))?;
        }
        UsdOp::RemoveTimeSample { path, time, .. } => {
            require(editor.has_spec(path) && editor.set_time_sample(path, time, None)?, "time sample")?;
        }
        UsdOp::SetConnection { path, ty, ref sources, .. } => {
            declare(editor, path, Declaration::attribute(path, ty))?;
            editor.set_targets(path, &sources.as_deref().map(explicit).unwrap_or_default())?;
        }
        UsdOp::SetRelationship { path, ref targets, .. } => {
            declare(editor, path, Declaration { name: path.name(), ty: None, uniform: false })?;
            editor.set_targets(path, &explicit(targets))?;
        }
        UsdOp::SetVariantSelection { path, set, choice, .. } => {
            let existed = editor.set_variant_selection(path, set, choice)?;
            require(existed || choice.is_some(), "selection")?;
        }
        UsdOp::AddVariantSet { path, set, .. } => editor.edit_variant_set_names(path, |list| add_name(list, set))?,
        UsdOp::ApplyApiSchema { path, schema, .. } => editor.edit_api_schemas(path, |list| add_name(list, schema))?,
        UsdOp::AddPrim { path, .. } if editor.has_spec(path) => {
            return Err(RefusalKind::Conflict.because("the layer already has this prim"));
        }
        UsdOp::AddPrim { path, specifier, type_name, .. } => editor.add_prim(path, specifier.into(), type_name)?,
        UsdOp::RemovePrim { path, .. } => {
            require(editor.has_spec(path), "prim")?;
            editor.remove(path)?;
        }
        UsdOp::MoveSpec { .. } | UsdOp::CopySpec { .. } => {
            let Some(transfer) = op.transfer() else { return Ok(()) };
            require(editor.has_spec(transfer.from), "spec")?;
            if editor.has_spec(transfer.to) {
                return Err(transfer.taken());
            }
            for copy in editor.copy(transfer.from, transfer.to)? {
                editor.replace_targets(copy, &|target| {
                    let moved = transfer.target(target);
                    (moved != target).then(|| vec![moved])
                })?;
            }
            if transfer.is_move {
                editor.take_place(transfer.from, transfer.to)?;
            }
        }
        UsdOp::ReplaceTargets { path, ref targets, .. } => {
            let new: FxHashMap<Path, &Vec<Path>> = targets.iter().map(|target| (target.from, &target.to)).collect();
            require(editor.has_spec(path), "spec")?;
            require(editor.replace_targets(path, &|target| new.get(&target).copied().cloned())?, "target")?;
        }
        UsdOp::RemoveComments { path, .. } => require(editor.has_spec(path), "prim")?,
        UsdOp::AddVariant { path, .. } if editor.has_spec(path) => {
            return Err(RefusalKind::Conflict.because("the layer already has this variant"));
        }
        UsdOp::AddVariant { path, .. } => editor.ensure_spec(path)?,
        UsdOp::AddSpecializes { path, prim, .. } => {
            if !editor.add_specializes(path, prim)? {
                return Err(crate::op::has_specializes());
            }
        }
        UsdOp::AddReference { path, ref asset, prim, .. } => {
            if !editor.add_reference(path, asset, prim)? {
                return Err(has_references());
            }
        }
        UsdOp::CreateLayer { .. }
        | UsdOp::RemoveLayer { .. }
        | UsdOp::CreateImage { .. }
        | UsdOp::RemoveImage { .. }
        | UsdOp::BreakLines { .. }
        | UsdOp::AlignPackage { .. }
        | UsdOp::RestoreText { .. }
        | UsdOp::RestoreBytes { .. } => {}
    }
    Ok(())
}

/// Sets the sample at `time`, or without a time the default.
fn set_value(editor: &mut Editor, attribute: Path, time: Option<f64>, value: &Value) -> Result<()> {
    match time {
        Some(time) => _ = editor.set_time_sample(attribute, time, Some(value))?,
        None => editor.set_default(attribute, Some(value))?,
    }
    Ok(())
}

/// Tells whether the attribute had the asset path.
fn replace_in_values(editor: &mut Editor, attribute: Path, from: &str, to: &str) -> Result<bool> {
    let mut replaced = false;
    for (time, value) in editor.values(attribute)? {
        let Value::Typed(mut value) = value else { continue };
        let Components::Text(paths) = &mut value.components else { continue };
        if value.ty.scalar != Scalar::Asset || paths.iter().all(|path| path.as_str() != from) {
            continue;
        }
        for path in paths.iter_mut().filter(|path| path.as_str() == from) {
            *path = to.into();
        }
        set_value(editor, attribute, time, &Value::Typed(value))?;
        replaced = true;
    }
    Ok(replaced)
}
