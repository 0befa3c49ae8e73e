//! The relocates of one layer stack, with the illegal ones removed.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use usdlook_diagnostic::Location;
use usdlook_sdf::{LayerOffset, Path, PrimId, Relocate};

use crate::mapping::Mapping;
use crate::{CompositionError, Layer};

#[derive(Default)]
pub(crate) struct Relocates {
    by_source: FxHashMap<Path, (Option<Path>, Location)>,
    by_target: FxHashMap<Path, Path>,
    /// The relocates whose source or target is a child of the key.
    by_parent: FxHashMap<Path, Vec<(Path, Option<Path>)>>,
    /// The relocates below the key, for arcs there to map through.
    by_ancestor: FxHashMap<Path, Vec<(Path, Option<Path>)>>,
}

fn fault(relocate: &Relocate) -> Option<&'static str> {
    let (source, target) = (relocate.source, relocate.target);
    match target {
        _ if [Some(source), target].iter().flatten().any(|path| !path.is_prim() || path.has_variant()) => {
            Some("only prims can be relocated, by paths without variant selections")
        }
        _ if source.prim_depth() < 2 => Some("a root prim cannot be relocated"),
        Some(target) if target.starts_with(source) => Some("a prim cannot be relocated to itself or below itself"),
        Some(target) if source.starts_with(target) => Some("a prim cannot be relocated to its own ancestor"),
        _ => None,
    }
}

impl Relocates {
    pub(crate) fn gather<'a>(layers: impl Iterator<Item = &'a Arc<Layer>>, errors: &mut Vec<CompositionError>) -> Self {
        let mut authored = Vec::new();
        let mut sources = FxHashMap::default();
        for layer in layers {
            for relocate in layer.data.prim(PrimId::ROOT).arcs.iter().flat_map(|arcs| &arcs.relocates) {
                let location = layer.location(relocate.span);
                match fault(relocate) {
                    Some(fault) => errors.push(CompositionError::invalid(location, fault)),
                    None if sources.insert(relocate.source, ()).is_none() => authored.push((*relocate, location)),
                    None => {}
                }
            }
        }
        let mut targets: FxHashMap<Path, usize> = FxHashMap::default();
        for target in authored.iter().filter_map(|(relocate, _)| relocate.target) {
            *targets.entry(target).or_default() += 1;
        }
        let mut relocates = Self::default();
        let mut legal = Vec::new();
        for (Relocate { source, target, .. }, location) in authored {
            let moved = |path: Path| sources.contains_key(&path);
            let conflict = match target {
                Some(target) if targets[&target] > 1 => Some("another relocate has the same target"),
                Some(target) if target.ancestors().any(moved) => Some("its target is moved by another relocate"),
                _ if targets.contains_key(&source) => Some("its source is the target of another relocate"),
                _ if source.ancestors().skip(1).any(moved) => Some("its source is moved by another relocate"),
                _ => None,
            };
            if let Some(conflict) = conflict {
                errors.push(CompositionError::invalid(location, format!("`{source}` cannot be relocated: {conflict}")));
                continue;
            }
            relocates.by_source.insert(source, (target, location));
            relocates.by_target.extend(target.map(|target| (target, source)));
            legal.push((source, target));
        }
        for (source, target) in legal {
            relocates.index(source, target);
        }
        relocates
    }

    fn index(&mut self, source: Path, target: Option<Path>) {
        let target_parent = target.and_then(Path::parent).filter(|&parent| Some(parent) != source.parent());
        for parent in source.parent().into_iter().chain(target_parent) {
            self.by_parent.entry(parent).or_default().push((source, target));
        }
        // A path into a prim that is removed still maps, to nothing.
        if target.is_none() {
            return;
        }
        // A source below another relocate's target is named, where it came from, by that relocate's source.
        let mut original = source;
        for _ in 0..self.by_target.len() {
            let moved =
                original.ancestors().find_map(|path| original.replace_prefix(path, *self.by_target.get(&path)?));
            let Some(moved) = moved else { break };
            original = moved;
        }
        for ancestor in original.ancestors() {
            self.by_ancestor.entry(ancestor).or_default().push((original, target));
        }
        for ancestor in source.ancestors().filter(|&ancestor| !original.starts_with(ancestor)) {
            self.by_ancestor.entry(ancestor).or_default().push((source, target));
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_source.is_empty()
    }

    pub(crate) fn is_source(&self, path: Path) -> bool {
        self.by_source.contains_key(&path)
    }

    /// The source that is relocated to `target`, and where that is authored.
    pub(crate) fn source_of(&self, target: Path) -> Option<(Path, &Location)> {
        let source = *self.by_target.get(&target)?;
        Some((source, &self.by_source.get(&source)?.1))
    }

    pub(crate) fn of_children(&self, parent: Path) -> &[(Path, Option<Path>)] {
        self.by_parent.get(&parent).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn mapping_below(&self, path: Path) -> Mapping {
        let Some(pairs) = self.by_ancestor.get(&path) else { return Mapping::default() };
        Mapping::new(pairs.iter().copied().chain([(Path::root(), Some(Path::root()))]), LayerOffset::IDENTITY)
    }
}
