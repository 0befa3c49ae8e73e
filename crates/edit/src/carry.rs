//! Whether unsaved ops can be made again on a layer that another writer has changed.

use rustc_hash::FxHashSet;
use usdlook_sdf::{LayerData, Path};

use crate::compare::property_at;
use crate::{UsdOp, compare_layers, side_effects};

/// A spec that both `ops` and the other writer, who turned `base` into `theirs`, have changed.
pub(crate) fn clash(base: &LayerData, theirs: &LayerData, ops: &[&UsdOp]) -> Option<Path> {
    for path in ops.iter().filter_map(|op| op.path()) {
        if path.is_property() && property_at(base, path).is_none() && property_at(theirs, path).is_some() {
            return Some(path);
        }
    }
    // Both may have added the same `over` on the way to different properties.
    let on_the_way: FxHashSet<Path> = ops.iter().filter_map(|op| op.path()).flat_map(Path::ancestors).collect();
    let mut changes = compare_layers(base, theirs);
    changes.retain(|change| {
        let is_added_prim = change.field == "spec" && theirs.prim_at(change.path).is_some();
        !(is_added_prim && on_the_way.contains(&change.path))
    });
    let apart: FxHashSet<_> = side_effects(changes.clone(), ops).into_iter().collect();
    changes.into_iter().find(|change| !apart.contains(change)).map(|change| change.path)
}
