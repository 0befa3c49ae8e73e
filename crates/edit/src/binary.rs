//! Ops on a binary layer, and the proof that they changed nothing else.

use rustc_hash::FxHashMap;
use usdlook_diagnostic::Span;
use usdlook_sdf::{ListItem, ListOp, ListOpKind, Path, PropertyKind, PropertySpec, Token};
use usdlook_usdc::Editor;

use crate::compare::Difference;
use crate::refusal::Result;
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
        UsdOp::CreateLayer { .. }
        | UsdOp::RemoveLayer { .. }
        | UsdOp::RestoreText { .. }
        | UsdOp::RestoreBytes { .. } => {}
    }
    Ok(())
}

/// The differences that none of the ops accounts for.
pub fn side_effects(mut differences: Vec<Difference>, ops: &[&UsdOp]) -> Vec<Difference> {
    const ANY: &str = "*";
    let mut allowed: FxHashMap<Path, Vec<&str>> = FxHashMap::default();
    for (op, path) in ops.iter().filter_map(|op| Some((op, op.path()?))) {
        let field = match op {
            UsdOp::SetAttribute { .. } | UsdOp::DeclareAttribute { .. } => "default",
            UsdOp::SetTimeSample { .. } | UsdOp::RemoveTimeSample { .. } => "timeSamples",
            UsdOp::SetConnection { .. } | UsdOp::SetRelationship { .. } => "targets",
            UsdOp::SetVariantSelection { .. } => "variants",
            UsdOp::AddVariantSet { .. } => "variantSets",
            UsdOp::ApplyApiSchema { .. } => "apiSchemas",
            UsdOp::AddPrim { .. } => "spec",
            UsdOp::RemovePrim { .. } | UsdOp::RemoveAttribute { .. } | UsdOp::RemoveRelationship { .. } => ANY,
            UsdOp::CreateLayer { .. }
            | UsdOp::RemoveLayer { .. }
            | UsdOp::RestoreText { .. }
            | UsdOp::RestoreBytes { .. } => continue,
        };
        allowed.entry(path).or_default().push(field);
        path.ancestors().for_each(|ancestor| allowed.entry(ancestor).or_default().push("spec"));
        // A prim that is removed and added again comes last among its siblings.
        if let (UsdOp::RemovePrim { .. }, Some(parent)) = (op, path.parent()) {
            allowed.entry(parent).or_default().push("children");
        }
    }
    let allows = |path: Path, field: &str| allowed.get(&path).is_some_and(|fields| fields.contains(&field));
    differences
        .retain(|found| !allows(found.path, found.field) && !found.path.ancestors().any(|path| allows(path, ANY)));
    differences
}
