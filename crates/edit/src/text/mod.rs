//! Ops as minimal edits of a layer's text.

mod changes;
mod document;
mod layout;
mod metadata;
mod numbers;
mod properties;
mod targets;
mod transfer;

use usdlook_sdf::{Path, Specifier};
use usdlook_usda::format_value;

pub(crate) use self::changes::break_lines;
pub use self::changes::text_edits;
use self::document::Document;
pub(crate) use self::properties::Declaration;
use crate::UsdOp;
use crate::op::metadata_type;
use crate::refusal::Result;

/// Applies ops on specs, in order, whatever layer they name. Only the statements that they concern change.
pub fn edit_text<'o>(text: &str, ops: impl IntoIterator<Item = &'o UsdOp>) -> Result<String> {
    edit_document(Document::new(text), ops)
}

fn edit_document<'o>(mut document: Document, ops: impl IntoIterator<Item = &'o UsdOp>) -> Result<String> {
    for op in ops {
        let Some(path) = op.path() else { continue };
        op.validate()
            .and_then(|()| apply_keeping_comments(&mut document, op, path))
            .map_err(|refusal| refusal.about(path))?;
    }
    Ok(document.into_text())
}

/// A value or a list of targets that is replaced may have comments inside it. They move above the property. That
/// of a single target goes with it.
fn apply_keeping_comments(document: &mut Document, op: &UsdOp, path: Path) -> Result<()> {
    let mut comments = Vec::new();
    if path.is_property()
        && !matches!(op, UsdOp::ReplaceTargets { .. })
        && let Ok(spec) = document.find(path.prim_path())
    {
        comments = spec.comments_in(path.name());
    }
    apply(document, op)?;
    if !comments.is_empty() {
        document.find(path.prim_path())?.restore_comments(path.name(), comments);
    }
    Ok(())
}

fn apply(document: &mut Document, op: &UsdOp) -> Result<()> {
    match *op {
        UsdOp::SetAttribute { path, ty, ref value, uniform, .. } => {
            let value = format_value(&value.to_value(ty)?);
            document
                .ensure(path.prim_path())
                .set_default(Declaration { name: path.name(), ty: Some(ty), uniform }, Some(&value))
        }
        UsdOp::DeclareAttribute { path, ty, .. } => {
            document.ensure(path.prim_path()).set_default(Declaration::attribute(path, ty), None)
        }
        UsdOp::RemoveAttribute { path, .. } => document.find(path.prim_path())?.remove_property(path.name(), false),
        UsdOp::RemoveRelationship { path, .. } => document.find(path.prim_path())?.remove_property(path.name(), true),
        UsdOp::RetypeAttribute { path, ty, .. } => document.find(path.prim_path())?.retype(path.name(), ty),
        UsdOp::RenameProperty { path, name, .. } => document.find(path.prim_path())?.rename(path.name(), name),
        UsdOp::SetMetadata { path, key, ref value, .. } => {
            let ty = metadata_type(path, key)?;
            let value = value.as_ref().map(|value| value.to_value(ty)).transpose()?.as_ref().map(format_value);
            let mut spec = document.find(path.prim_path())?;
            if path.is_property() {
                spec.set_property_field(path.name(), key, value.as_deref())
            } else {
                spec.set_field(key, value.as_deref())
            }
        }
        UsdOp::ReplaceAssetPath { path, ref from, ref to, .. } => {
            let mut spec = document.find(path.prim_path())?;
            let places = if path.is_property() { spec.values_of(path.name()) } else { spec.arcs() };
            spec.replace_asset_path(places, from, to)
        }
        UsdOp::RetypePrim { path, type_name, .. } => {
            document.find(path)?.set_type_name(type_name);
            Ok(())
        }
        UsdOp::SetTimeSample { path, ty, time, ref value, .. } => {
            let value = format_value(&value.to_value(ty)?);
            document.ensure(path.prim_path()).set_sample(Declaration::attribute(path, ty), time, &value)
        }
        UsdOp::RemoveTimeSample { path, time, .. } => document.find(path.prim_path())?.remove_sample(path.name(), time),
        UsdOp::SetConnection { path, ty, ref sources, .. } => {
            document.ensure(path.prim_path()).set_targets(Declaration::attribute(path, ty), sources.as_deref())
        }
        UsdOp::SetRelationship { path, ref targets, .. } => {
            let declaration = Declaration { name: path.name(), ty: None, uniform: false };
            document.ensure(path.prim_path()).set_targets(declaration, Some(targets))
        }
        UsdOp::SetVariantSelection { path, set, choice: Some(choice), .. } => {
            document.ensure(path).select_variant(set, choice);
            Ok(())
        }
        UsdOp::SetVariantSelection { path, set, choice: None, .. } => document.find(path)?.remove_selection(set),
        UsdOp::ApplyApiSchema { path, schema, .. } => {
            document.ensure(path).add_name("apiSchemas", schema);
            Ok(())
        }
        UsdOp::AddVariantSet { path, set, .. } => {
            document.ensure(path).add_name("variantSets", set);
            Ok(())
        }
        UsdOp::AddPrim { path, specifier, type_name, .. } => {
            document.add_prim(path, Specifier::from(specifier), type_name)
        }
        UsdOp::RemovePrim { path, .. } => document.remove_prim(path),
        UsdOp::MoveSpec { .. } | UsdOp::CopySpec { .. } => match op.transfer() {
            Some(transfer) if transfer.from.is_property() => document.transfer_property(transfer),
            Some(transfer) => document.transfer_block(transfer),
            None => Ok(()),
        },
        UsdOp::ReplaceTargets { path, ref targets, .. } => {
            document.find(path.prim_path())?.replace_targets(path, targets)
        }
        UsdOp::RemoveComments { path, .. } => document.remove_comments(path),
        UsdOp::AddVariant { path, .. } => document.add_variant(path),
        UsdOp::AddSpecializes { path, prim, .. } => document.ensure(path).add_specializes(prim),
        UsdOp::AddReference { path, ref asset, prim, .. } => document.ensure(path).add_reference(asset, prim),
        UsdOp::CreateLayer { .. }
        | UsdOp::RemoveLayer { .. }
        | UsdOp::CreateImage { .. }
        | UsdOp::RemoveImage { .. }
        | UsdOp::BreakLines { .. }
        | UsdOp::AlignPackage { .. }
        | UsdOp::RestoreText { .. }
        | UsdOp::RestoreBytes { .. } => Ok(()),
    }
}
