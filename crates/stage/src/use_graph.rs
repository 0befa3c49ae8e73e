//! Which layers use which, as they say without being composed.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use usdlook_sdf::{Element, Path, Text};

use crate::{Asset, LayerCache, Selection};

/// How many placements of one prim are followed, those on the stages of the layers in between too. Their number can
/// double with each layer.
const MAX_PLACEMENTS: usize = 1024;

/// A prim is used in more ways than are followed.
pub struct TooManyPlacements;

/// The arcs of one layer that bring in the same prim of another.
struct LayerUse {
    user: Asset,
    /// The specs that author them.
    specs: Vec<Path>,
    are_clips: bool,
}

/// Who uses which prims of each layer. Layers that only use one another, in a ring, count as unused.
#[derive(Default)]
pub struct UseGraph {
    /// By the used layer, and the prim of it: the root for all of the layer.
    arcs: FxHashMap<Asset, FxHashMap<Path, Vec<LayerUse>>>,
    /// The MaterialX documents that another includes.
    included: HashSet<Asset>,
}

/// One way in which a part of a layer gets onto the stage of a root layer that uses it, in any number of steps.
#[derive(Clone)]
pub struct Placement {
    pub root: Asset,
    /// The choices that the arcs lie in, on the root's stage.
    pub selections: Vec<Selection>,
    /// For each step, the prim that is used and the prim that uses it.
    steps: Vec<(Path, Path)>,
    /// The layers on the way, the used one first.
    through: Vec<Asset>,
}

/// All that is reached from `starts` in one step or more.
pub fn reach<'a>(
    starts: impl Iterator<Item = &'a Asset>,
    edges: &HashMap<&'a Asset, Vec<&'a Asset>>,
) -> HashSet<&'a Asset> {
    let mut reached = HashSet::new();
    let mut pending: Vec<&Asset> = starts.collect();
    while let Some(asset) = pending.pop() {
        pending.extend(edges.get(asset).into_iter().flatten().filter(|&&next| reached.insert(next)));
    }
    reached
}

/// The other layers that `user` uses, each with the prim, or `None` for its default prim.
fn arcs_of(cache: &LayerCache, user: &Asset) -> Vec<(Asset, Option<Path>, LayerUse)> {
    let Ok(layer) = cache.load(user) else { return Vec::new() };
    let mut specs: FxHashMap<(Text, Option<Path>, bool), Vec<Path>> = FxHashMap::default();
    for used in layer.uses().iter().filter(|used| used.is_live) {
        specs.entry((used.asset.clone(), used.prim, used.is_clip)).or_default().push(used.spec);
    }
    let locate = layer.locator(cache.resolver());
    let mut arcs = Vec::new();
    for ((path, prim, are_clips), specs) in specs {
        if let Some(used) = locate(&path).filter(|used| used != user) {
            arcs.push((used, prim, LayerUse { user: user.clone(), specs, are_clips }));
        }
    }
    cache.trim();
    arcs
}

impl UseGraph {
    /// The uses that `layers` make of one another.
    pub fn among(cache: &LayerCache, layers: &[&Asset]) -> Self {
        let mut graph = Self::default();
        if layers.len() < 2 {
            return graph;
        }
        let by_user: Vec<_> = layers.par_iter().map(|user| arcs_of(cache, user)).collect();
        for document in layers.iter().filter(|layer| layer.extension() == usdlook_mtlx::EXTENSION) {
            // One that cannot be read speaks for none of its includes.
            if let Some(layer) = cache.load(document).ok().filter(|layer| layer.errors.is_empty()) {
                let includes = layer.document.iter().flat_map(|document| &document.includes);
                graph.included.extend(includes.map(|include| include.asset.clone()));
            }
        }
        let edges: HashMap<&Asset, Vec<&Asset>> =
            layers.iter().zip(&by_user).map(|(&user, arcs)| (user, arcs.iter().map(|arc| &arc.0).collect())).collect();
        let used: HashSet<&Asset> = edges.values().flatten().copied().collect();
        let below_a_root = reach(layers.iter().copied().filter(|layer| !used.contains(layer)), &edges);
        let kept: HashSet<&Asset> = layers.iter().copied().filter(|layer| below_a_root.contains(layer)).collect();
        for (used, prim, arcs) in by_user.into_iter().flatten() {
            if kept.contains(&used)
                && let Some(prim) = prim.or_else(|| cache.load(&used).ok()?.default_prim())
            {
                graph.arcs.entry(used).or_default().entry(prim).or_default().push(arcs);
            }
        }
        graph
    }

    pub fn is_included(&self, document: &Asset) -> bool {
        self.included.contains(document)
    }

    pub fn is_used(&self, layer: &Asset) -> bool {
        self.arcs.contains_key(layer)
    }

    /// Whether other layers use `layer` as a sublayer or a value clip, and none by a reference or a payload.
    pub fn is_only_used_whole(&self, layer: &Asset) -> bool {
        self.arcs.get(layer).is_some_and(|by_prim| by_prim.keys().all(|prim| prim.is_root()))
    }

    /// Whether another layer uses the prim of `layer` at `path`, or one above it.
    pub fn covers(&self, layer: &Asset, path: Path) -> bool {
        self.arcs_to(layer, path).next().is_some()
    }

    fn arcs_to(&self, layer: &Asset, path: Path) -> impl Iterator<Item = (Path, &LayerUse)> + use<'_> {
        let by_prim = self.arcs.get(layer);
        let used = path.ancestors().filter_map(move |above| Some((above, by_prim?.get(&above)?)));
        used.flat_map(|(above, all)| all.iter().map(move |arcs| (above, arcs)))
    }

    /// Where the prim of `layer` at `path` ends up, on the stages of the layers that nothing uses in turn. A value clip
    /// brings no prims, so a layer that is used only as one has no placement. An error is the last item.
    pub fn placements(
        &self,
        layer: &Asset,
        path: Path,
    ) -> impl Iterator<Item = Result<Placement, TooManyPlacements>> + use<'_> {
        let start = Placement { root: layer.clone(), selections: Vec::new(), steps: Vec::new(), through: Vec::new() };
        let mut pending = vec![self.placements_in_users(start, path)];
        let mut followed = 0;
        std::iter::from_fn(move || {
            loop {
                let Some(placement) = pending.last_mut()?.next() else {
                    pending.pop();
                    continue;
                };
                followed += 1;
                if followed > MAX_PLACEMENTS {
                    pending.clear();
                    return Some(Err(TooManyPlacements));
                }
                match placement.to_stage(path) {
                    Some(placed) if self.covers(&placement.root, placed) => {
                        pending.push(self.placements_in_users(placement, placed));
                    }
                    _ => return Some(Ok(placement)),
                }
            }
        })
    }

    /// `placement` taken one step further, into each user of its root's prim at `path`.
    fn placements_in_users(&self, placement: Placement, path: Path) -> impl Iterator<Item = Placement> + use<'_> {
        let through = placement.through.clone();
        let onward = self
            .arcs_to(&placement.root, path)
            .filter(move |(_, arcs)| !arcs.are_clips && !through.contains(&arcs.user));
        let steps = onward.flat_map(|(used, arcs)| arcs.specs.iter().map(move |&spec| (&arcs.user, used, spec)));
        steps.map(move |(user, used, spec)| placement.step(user, used, spec))
    }
}

impl Placement {
    /// What a path of the used layer is called on the root's stage.
    pub fn to_stage(&self, path: Path) -> Option<Path> {
        self.steps.iter().try_fold(path, |path, &(used, user)| path.replace_prefix(used, user))
    }

    fn step(&self, user: &Asset, used: Path, spec: Path) -> Self {
        let prim = spec.without_variants();
        let mut selections = Vec::new();
        for above in spec.ancestors() {
            if let Element::Variant { set, choice } = above.element() {
                selections.push(Selection { prim: above.without_variants(), set, choice });
            }
        }
        for selection in &self.selections {
            selections.extend(selection.prim.replace_prefix(used, prim).map(|prim| Selection { prim, ..*selection }));
        }
        Self {
            root: user.clone(),
            selections,
            steps: [self.steps.as_slice(), &[(used, prim)]].concat(),
            through: [self.through.as_slice(), std::slice::from_ref(&self.root)].concat(),
        }
    }
}
