//! Which files use which, as the layers say without being composed.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use usdlook_lint::{Fragment, LayerUse, layer_uses};
use usdlook_sdf::Path;
use usdlook_stage::{Asset, Layer, LayerCache, Variables};

use super::inputs::Inputs;
use crate::project::CACHED_BYTES;

/// `None` for a path that depends on a variable of another layer, or on a scheme that is not mapped.
pub(super) fn locate(
    cache: &LayerCache,
    layer: &Layer,
    paths: impl Iterator<Item = impl std::ops::Deref<Target = str>>,
) -> Vec<Option<Asset>> {
    let variables = Variables::default().over(layer);
    paths.map(|path| cache.resolver().resolve(&layer.anchor, &variables.expand(&path).ok()?).ok()).collect()
}

/// The other layers that a layer uses, each with the prim, or `None` for its default prim.
fn used_layers(cache: &LayerCache, asset: &Asset, counts: fn(&LayerUse) -> bool) -> Vec<(Asset, Option<Path>)> {
    let Ok(layer) = cache.load(asset) else { return Vec::new() };
    let distinct: HashSet<_> =
        layer_uses(&layer).into_iter().filter(counts).map(|used| (used.asset, used.prim)).collect();
    let located = locate(cache, &layer, distinct.iter().map(|used| used.0));
    cache.trim(CACHED_BYTES);
    located
        .into_iter()
        .zip(&distinct)
        .filter_map(|(used, (_, prim))| Some((used.filter(|used| used != asset)?, *prim)))
        .collect()
}

/// All that is reached from `starts` in one step or more.
pub(super) fn reach<'a>(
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

/// For each layer that others use, the parts that they use.
pub(super) fn fragments(cache: &LayerCache, inputs: &Inputs) -> HashMap<Asset, Fragment> {
    let layers: Vec<&Asset> = inputs.layers.iter().chain(&inputs.bystanders).collect();
    if layers.len() < 2 {
        return HashMap::new();
    }
    let uses: Vec<_> =
        layers.par_iter().map(|&asset| (asset, used_layers(cache, asset, |used| used.is_live))).collect();
    let edges: HashMap<_, Vec<_>> =
        uses.iter().map(|(user, used)| (*user, used.iter().map(|used| &used.0).collect())).collect();
    let used: HashSet<&Asset> = edges.values().flatten().copied().collect();
    // Layers that only use one another, in a ring, have no stage above them to be judged in.
    let judged_above = reach(layers.iter().copied().filter(|layer| !used.contains(layer)), &edges);
    let mut fragments: HashMap<Asset, Fragment> = HashMap::new();
    for (asset, prim) in uses.iter().flat_map(|(_, used)| used) {
        if judged_above.contains(asset)
            && inputs.layers.contains(asset)
            && let Some(prim) = prim.or_else(|| cache.load(asset).ok()?.default_prim())
        {
            fragments.entry(asset.clone()).or_default().add(prim);
        }
    }
    fragments
}
