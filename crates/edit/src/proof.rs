//! The proof that ops changed nothing but what they name.

use rustc_hash::FxHashMap;
use usdlook_sdf::{LayerData, Path};

use crate::compare::{Difference, compare_renamed};
use crate::{UsdOp, compare_layers};

/// Stands for every field of a spec and of those below it.
const ANY: &str = "*";

/// All in which two layers differ, where a property that `ops` rename is compared with what it became.
pub(crate) fn differences(old: &LayerData, new: &LayerData, ops: &[&UsdOp]) -> Vec<Difference> {
    let mut differences = compare_layers(old, new);
    for op in ops {
        if let UsdOp::RenameProperty { path, name, .. } = op {
            differences.extend(compare_renamed(old, new, *path, *name));
        }
    }
    differences
}

/// The fields of its spec that an op may change.
fn fields_of(op: &UsdOp) -> &'static [&'static str] {
    match op {
        UsdOp::SetAttribute { .. } | UsdOp::DeclareAttribute { .. } => &["default"],
        UsdOp::RetypeAttribute { .. } => &["declaration", "default", "timeSamples"],
        UsdOp::SetMetadata { .. } => &["metadata"],
        UsdOp::ReplaceAssetPath { .. } => &["default", "timeSamples", "references", "payload", "subLayers", "clips"],
        UsdOp::SetTimeSample { .. } | UsdOp::RemoveTimeSample { .. } => &["timeSamples"],
        UsdOp::SetConnection { .. } | UsdOp::SetRelationship { .. } => &["targets"],
        UsdOp::SetVariantSelection { .. } => &["variants"],
        UsdOp::AddVariantSet { .. } => &["variantSets"],
        UsdOp::ApplyApiSchema { .. } => &["apiSchemas"],
        UsdOp::RetypePrim { .. } => &["typeName"],
        UsdOp::AddPrim { .. } | UsdOp::RenameProperty { .. } => &["spec"],
        UsdOp::RemovePrim { .. } | UsdOp::RemoveAttribute { .. } | UsdOp::RemoveRelationship { .. } => &[ANY],
        UsdOp::ReplaceTargets { .. } => &["targets", "inherits", "specializes", "references", "payload"],
        UsdOp::AddVariant { .. } => &["spec"],
        UsdOp::AddSpecializes { .. } => &["specializes"],
        UsdOp::AddReference { .. } => &["references"],
        // What arrives is compared with what left, by `transfer::prove`.
        UsdOp::MoveSpec { .. } => &[ANY],
        UsdOp::CopySpec { .. }
        | UsdOp::RemoveComments { .. }
        | UsdOp::CreateLayer { .. }
        | UsdOp::RemoveLayer { .. }
        | UsdOp::CreateImage { .. }
        | UsdOp::RemoveImage { .. }
        | UsdOp::BreakLines { .. }
        | UsdOp::AlignPackage { .. }
        | UsdOp::RestoreText { .. }
        | UsdOp::RestoreBytes { .. } => &[],
    }
}

/// The differences that none of the ops accounts for.
pub fn side_effects(mut differences: Vec<Difference>, ops: &[&UsdOp]) -> Vec<Difference> {
    let mut allowed: FxHashMap<Path, Vec<&str>> = FxHashMap::default();
    let mut allow = |path: Path, field: &'static str| {
        let fields = allowed.entry(path).or_default();
        if !fields.contains(&field) {
            fields.push(field);
        }
    };
    for (op, path) in ops.iter().filter_map(|op| Some((op, op.path()?))) {
        fields_of(op).iter().for_each(|field| allow(path, field));
        path.ancestors().for_each(|ancestor| allow(ancestor, "spec"));
        if let Some(transfer) = op.transfer() {
            allow(transfer.to, ANY);
            transfer.to.ancestors().for_each(|ancestor| allow(ancestor, "spec"));
        }
        // A prim that is removed and added again comes last among its siblings.
        if let (UsdOp::RemovePrim { .. }, Some(parent)) = (op, path.parent()) {
            allow(parent, "children");
        }
    }
    // What was done to a property under its old name shows under the new one.
    for op in ops {
        if let UsdOp::RenameProperty { path, name, .. } = op {
            let earlier = allowed.get(path).cloned().unwrap_or_default();
            allowed.entry(path.prim_path().property(*name)).or_default().extend(earlier);
        }
    }
    let allows = |path: Path, field: &str| allowed.get(&path).is_some_and(|fields| fields.contains(&field));
    differences
        .retain(|found| !allows(found.path, found.field) && !found.path.ancestors().any(|path| allows(path, ANY)));
    differences
}
