//! One of the two scenes: its materials, and what each prim is drawn with.

use std::collections::BTreeMap;

use usdlook_material::{Binding, Bindings, Primvar, Purpose, can_be_bound, is_material};
use usdlook_sdf::{Path, token};
use usdlook_stage::{Prim, Property, Stage};

use crate::Project;

pub(crate) struct Side {
    /// How the output names it.
    pub name: String,
    pub project: Project,
    /// `None` for a scene that did not exist yet.
    pub stage: Option<Stage>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Drawn<'s> {
    /// For each of [`Purpose::VISUAL`].
    pub bindings: [Option<Binding<'s>>; 3],
    pub instance_data: Option<Property<'s>>,
}

#[derive(Default)]
pub(super) struct Snapshot<'s> {
    pub materials: BTreeMap<String, Prim<'s>>,
    /// In the order of the stage.
    pub drawn: Vec<(Path, Drawn<'s>)>,
}

impl Side {
    pub(super) fn snapshot(&self) -> Snapshot<'_> {
        let mut snapshot = Snapshot::default();
        let mut pending: Vec<(Prim, Bindings)> =
            self.stage.iter().map(|stage| (stage.pseudo_root(), Bindings::default())).collect();
        while let Some((prim, bindings)) = pending.pop() {
            if is_material(prim) {
                snapshot.materials.insert(prim.path().to_string(), prim);
            } else if can_be_bound(prim) {
                let bindings =
                    Purpose::VISUAL.map(|purpose| bindings.resolve(prim, purpose).map(|bound| bound.binding));
                // A bound Material is drawn even from below a class or an `over`.
                let hidden =
                    bindings.iter().flatten().filter_map(Binding::material).filter(|bound| !bound.is_concrete());
                snapshot.materials.extend(hidden.map(|material| (material.path().to_string(), material)));
                let instance_data = Primvar::find(prim, token!("primvars:instanceData")).map(|found| found.attribute);
                snapshot.drawn.push((prim.path(), Drawn { bindings, instance_data }));
            }
            let children = prim.children().rev().filter(|child| child.is_concrete());
            pending.extend(children.map(|child| (child, bindings.enter(child))));
        }
        snapshot
    }
}
