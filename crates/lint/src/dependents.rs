//! Who depends on which prim. It is gathered only for a stage that has findings or variants.

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_geom::is_drawn;
use usdlook_material::{Bindings, Port, can_be_bound};
use usdlook_sdf::{Path, token};
use usdlook_stage::{Prim, Stage, internal_targets};

use crate::context::Root;
use crate::surface::visual_materials;
use crate::targets::is_checked_relationship;

#[derive(Default)]
pub(crate) struct Dependents {
    /// For each Material, the surfaces that it is bound to.
    users: FxHashMap<Path, Vec<Path>>,
    /// For each prim, present or not, those whose bindings point at it.
    binding: FxHashMap<Path, Vec<Path>>,
    /// Likewise for connections, and for the relationships of joints and skeletons.
    connecting: FxHashMap<Path, Vec<Path>>,
    /// For each prim, those that inherit, specialize or reference it.
    deriving: FxHashMap<Path, Vec<Path>>,
    /// For each prim, its children that are surfaces or have any below them.
    towards_surfaces: FxHashMap<Path, Vec<Path>>,
    /// Likewise for the prims with physics or a skeleton binding, which depend on what and where their ancestors are.
    towards_rigged: FxHashMap<Path, Vec<Path>>,
    /// The roots of the prototypes of PointInstancers.
    prototypes: FxHashSet<Path>,
}

/// The bindings at scattered prims, with each ancestor's read once.
#[derive(Default)]
pub(crate) struct BindingCache<'s>(FxHashMap<Path, Bindings<'s>>);

impl<'s> BindingCache<'s> {
    pub(crate) fn at(&mut self, prim: Prim<'s>) -> Bindings<'s> {
        if let Some(known) = self.0.get(&prim.path()) {
            return known.clone();
        }
        let bindings = prim.parent().map(|parent| self.at(parent).enter(prim)).unwrap_or_default();
        self.0.insert(prim.path(), bindings.clone());
        bindings
    }
}

impl Dependents {
    /// Settled materials are left out, since they depend on nothing but themselves.
    pub(crate) fn gather(root: &Root, stage: &Stage, scope: Option<&[Path]>) -> Self {
        let mut dependents = Self::default();
        if let Some(paths) = scope {
            let mut cache = BindingCache::default();
            for prim in paths.iter().filter_map(|&path| stage.prim(path)) {
                dependents.add(prim, &cache.at(prim));
            }
            return dependents;
        }
        let unsettled = |prim| Some(root.unsettled_children(prim)?.children);
        for (prim, bindings) in root.repeats.walk_some(stage.pseudo_root(), Bindings::default(), unsettled) {
            dependents.add(prim, &bindings);
        }
        dependents
    }

    fn add<'s>(&mut self, prim: Prim<'s>, bindings: &Bindings<'s>) {
        let connects = |name| Port::of(name).is_some() || is_checked_relationship(name);
        for property in prim.properties_where(|name| name.starts_with("material:binding") || connects(name)) {
            let pointing = if connects(property.name()) { &mut self.connecting } else { &mut self.binding };
            for target in property.targets() {
                pointing.entry(target.path.prim_path()).or_default().push(prim.path());
            }
        }
        for opinion in prim.opinions() {
            let bases = opinion.spec.arcs.iter().flat_map(|arcs| internal_targets(arcs));
            for base in bases.filter_map(|base| opinion.to_stage(base)) {
                self.deriving.entry(base).or_default().push(prim.path());
            }
        }
        if prim.is_a(token!("PointInstancer")) && is_drawn(prim) {
            let prototypes = prim.relationship(token!("prototypes")).map(|list| list.targets()).unwrap_or_default();
            self.prototypes.extend(prototypes.iter().map(|target| target.path));
        }
        let mut apis = prim.opinions().flat_map(|opinion| &opinion.spec.api_schemas.items);
        if apis.any(|api| api.value.starts_with("Physics") || api.value == token!("SkelBindingAPI")) {
            link_to_root(&mut self.towards_rigged, prim.path());
        }
        if !can_be_bound(prim) || !is_drawn(prim) {
            return;
        }
        for material in visual_materials(prim, bindings) {
            let users = self.users.entry(material.path()).or_default();
            let place = users.len();
            users.push(prim.path());
            if users[place] < users[0] {
                users.swap(0, place);
            }
        }
        link_to_root(&mut self.towards_surfaces, prim.path());
    }

    /// Whether something that is drawn uses the prim at this path, as its Material or as a prototype.
    pub(crate) fn is_drawn_from_elsewhere(&self, path: Path) -> bool {
        self.users.contains_key(&path) || self.prototypes.contains(&path)
    }

    /// The first by path comes first, and the others in no fixed order.
    pub(crate) fn users_of(&self, material: Path) -> &[Path] {
        self.users.get(&material).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn binding_to(&self, prim: Path) -> &[Path] {
        self.binding.get(&prim).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn connected_to(&self, prim: Path) -> &[Path] {
        self.connecting.get(&prim).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn derived_from(&self, prim: Path) -> &[Path] {
        self.deriving.get(&prim).map_or(&[], Vec::as_slice)
    }

    /// The surfaces below a prim, with the prims on the way to them.
    pub(crate) fn surfaces_below(&self, prim: Path) -> impl Iterator<Item = Path> {
        linked_below(&self.towards_surfaces, prim)
    }

    /// Likewise, the prims with physics or a skeleton binding.
    pub(crate) fn rigged_below(&self, prim: Path) -> impl Iterator<Item = Path> {
        linked_below(&self.towards_rigged, prim)
    }
}

/// Adds the way from the root to `prim` to a tree that lists each prim's children.
fn link_to_root(tree: &mut FxHashMap<Path, Vec<Path>>, prim: Path) {
    tree.entry(prim).or_default();
    for (child, parent) in prim.ancestors().zip(prim.ancestors().skip(1)) {
        let linked = tree.contains_key(&parent);
        tree.entry(parent).or_default().push(child);
        if linked {
            break;
        }
    }
}

fn linked_below(tree: &FxHashMap<Path, Vec<Path>>, top: Path) -> impl Iterator<Item = Path> {
    let mut pending = vec![top];
    std::iter::from_fn(move || pending.pop().inspect(|path| pending.extend(tree.get(path).into_iter().flatten())))
}
