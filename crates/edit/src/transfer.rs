//! The move or copy of a spec within its layer, and the proof that it arrived whole.

use rustc_hash::FxHashSet;
use usdlook_sdf::{LayerData, Path};

use crate::compare::compare_transferred;
use crate::refusal::Result;
use crate::{Refusal, RefusalKind, UsdOp, compare_layers, side_effects};

/// A prim, a variant or a property that is moved or copied.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub from: Path,
    pub to: Path,
    pub is_move: bool,
}

impl Transfer {
    /// What a path inside the spec must be once that has arrived.
    pub(crate) fn target(self, path: Path) -> Path {
        if !self.from.is_prim() {
            return path;
        }
        path.replace_prefix(self.from.without_variants(), self.to.without_variants()).unwrap_or(path)
    }

    pub(crate) fn taken(self) -> Refusal {
        RefusalKind::Conflict.because(format!("the layer already has `{}`", self.to))
    }
}

/// Paths that can be asked whether one of them is at, above or below another.
#[derive(Default)]
struct Subtrees {
    tops: FxHashSet<Path>,
    above: FxHashSet<Path>,
}

impl Subtrees {
    fn insert(&mut self, top: Path) {
        self.tops.insert(top);
        self.above.extend(top.ancestors());
    }

    fn overlap(&self, path: Path) -> bool {
        self.above.contains(&path) || path.ancestors().any(|above| self.tops.contains(&above))
    }
}

/// Splits the ops of one layer so that a run has either no transfer, or only transfers that do not build on one
/// another. Each of those can then be compared with the layer as it was before the run.
pub(crate) fn provable_runs<'a, 'o>(ops: &'a [&'o UsdOp]) -> Vec<&'a [&'o UsdOp]> {
    let mut runs = Vec::new();
    for alike in ops.chunk_by(|a, b| a.transfer().is_some() == b.transfer().is_some()) {
        let (mut start, mut changed) = (0, Subtrees::default());
        for (index, op) in alike.iter().enumerate() {
            let Some(Transfer { from, to, is_move }) = op.transfer() else { break };
            if changed.overlap(from) || changed.overlap(to) {
                runs.push(&alike[start..index]);
                (start, changed) = (index, Subtrees::default());
            }
            changed.insert(to);
            if is_move {
                changed.insert(from);
            }
        }
        runs.push(&alike[start..]);
    }
    runs
}

/// Refuses unless `new` is `old` with the specs that `ops` transfer in their new places.
pub(crate) fn prove(old: &LayerData, new: &LayerData, ops: &[&UsdOp]) -> Result<()> {
    let mut differences = side_effects(compare_layers(old, new), ops);
    for transfer in ops.iter().filter_map(|op| op.transfer()) {
        differences.extend(compare_transferred(old, new, transfer));
    }
    match differences.first() {
        Some(found) => {
            let message = format!("the edit would also change `{}` of `{}`", found.field, found.path);
            Err(RefusalKind::Conflict.because(message))
        }
        None => Ok(()),
    }
}
