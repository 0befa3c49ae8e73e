//! Who depends on which prim. It is gathered only for a stage that has findings or variants.

use rustc_hash::FxHashMap;
use usdlook_material::{Bindings, Port, Purpose, can_be_bound, is_material};
use usdlook_sdf::Path;
use usdlook_stage::{Prim, Stage};

#[derive(Default)]
pub(crate) struct Dependents {
    /// For each Material, the surfaces that it is bound to.
    users: FxHashMap<Path, Vec<Path>>,
    /// For each prim, present or not, those whose bindings or connections point at it.
    pointing: FxHashMap<Path, Vec<Path>>,
    /// For each prim, its children that are surfaces or have any below them.
    towards_surfaces: FxHashMap<Path, Vec<Path>>,
    materials_by_name: FxHashMap<usdlook_sdf::Token, Path>,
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

/// The Materials that a prim has for any visual purpose, each once.
pub(crate) fn visual_materials<'s>(prim: Prim<'s>, bindings: &Bindings<'s>) -> smallvec::SmallVec<[Prim<'s>; 2]> {
    let mut materials = smallvec::SmallVec::new();
    for purpose in Purpose::VISUAL.into_iter().filter(|&purpose| bindings.has_purpose(purpose)) {
        let material = bindings.material(prim, purpose).filter(|material| !materials.contains(material));
        materials.extend(material);
    }
    materials
}

impl Dependents {
    pub(crate) fn gather(stage: &Stage, scope: Option<&[Path]>) -> Self {
        let mut dependents = Self::default();
        let mut cache = BindingCache::default();
        match scope {
            Some(paths) => {
                paths.iter().filter_map(|&path| stage.prim(path)).for_each(|prim| dependents.add(prim, &cache.at(prim)))
            }
            None => Bindings::traverse(stage).for_each(|(prim, bindings)| dependents.add(prim, &bindings)),
        }
        dependents
    }

    fn add<'s>(&mut self, prim: Prim<'s>, bindings: &Bindings<'s>) {
        if is_material(prim) {
            self.materials_by_name.entry(prim.name()).or_insert(prim.path());
        }
        for property in prim.properties_where(|name| name.starts_with("material:binding") || Port::of(name).is_some()) {
            for target in property.targets() {
                self.pointing.entry(target.path.prim_path()).or_default().push(prim.path());
            }
        }
        if !can_be_bound(prim) || !prim.is_concrete() {
            return;
        }
        for material in visual_materials(prim, bindings) {
            self.users.entry(material.path()).or_default().push(prim.path());
        }
        self.towards_surfaces.entry(prim.path()).or_default();
        for (child, parent) in prim.path().ancestors().zip(prim.path().ancestors().skip(1)) {
            let linked = self.towards_surfaces.contains_key(&parent);
            self.towards_surfaces.entry(parent).or_default().push(child);
            if linked {
                break;
            }
        }
    }

    pub(crate) fn users_of(&self, material: Path) -> &[Path] {
        self.users.get(&material).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn pointing_at(&self, prim: Path) -> &[Path] {
        self.pointing.get(&prim).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn material_named(&self, name: usdlook_sdf::Token) -> Option<Path> {
        self.materials_by_name.get(&name).copied()
    }

    /// The surfaces below a prim, with the prims on the way to them.
    pub(crate) fn surfaces_below(&self, prim: Path) -> impl Iterator<Item = Path> {
        let mut pending = vec![prim];
        std::iter::from_fn(move || {
            pending.pop().inspect(|path| pending.extend(self.towards_surfaces.get(path).into_iter().flatten()))
        })
    }
}
