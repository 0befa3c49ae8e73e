//! Which files use which, as the layers say without being composed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;

use rayon::prelude::*;
use usdlook_lint::{Fragment, LayerUse, layer_uses, named_assets};
use usdlook_material::{UDIM_MARK, udim_tiles};
use usdlook_sdf::{Path, Token};
use usdlook_stage::{Asset, Layer, LayerCache, Variables};

use super::{CACHED_BYTES, Inputs};
use crate::Project;

fn locate(cache: &LayerCache, layer: &Layer, paths: impl Iterator<Item = Token>) -> Vec<Option<Asset>> {
    let variables = Variables::default().over(layer);
    paths.map(|path| cache.resolver().resolve(&layer.anchor, &variables.expand(path).ok()?).ok()).collect()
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
fn reach<'a>(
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

fn file_name(asset: &Asset) -> Option<OsString> {
    asset.file()?.file_name().map(ToOwned::to_owned)
}

/// The layers and shaders among `all` that use a changed file, by however many steps.
pub(super) fn dependents(project: &Project, all: &Inputs, changed: &BTreeSet<Asset>) -> Vec<Asset> {
    let cache = &project.cache;
    let of_layer = |asset: &Asset| {
        let mut used: Vec<Asset> = used_layers(cache, asset, |_| true).into_iter().map(|used| used.0).collect();
        for named in
            cache.load(asset).iter().flat_map(|layer| locate(cache, layer, named_assets(layer).into_iter())).flatten()
        {
            let is_tile = |file: &&Asset| {
                named.to_string().split_once(UDIM_MARK).is_some_and(|(start, _)| file.to_string().starts_with(start))
            };
            match udim_tiles(cache.resolver(), &named) {
                Some(_) => used.extend(changed.iter().filter(is_tile).cloned()),
                None => used.push(named),
            }
        }
        // A file that is gone may have been found on a search path.
        let gone: Vec<_> = used.iter().filter(|used| !cache.resolver().exists(used)).filter_map(file_name).collect();
        used.extend(changed.iter().filter(|file| file_name(file).is_some_and(|name| gone.contains(&name))).cloned());
        used.iter().filter_map(Asset::file).map(|file| Asset::File(file.to_owned())).collect::<Vec<_>>()
    };
    let of_shader = |asset: &Asset| -> Vec<Asset> {
        let shader = project.library.shaders().load(asset.to_path());
        // A shader that no longer links may have imported a module that is gone.
        let is_gone =
            |file: &&Asset| matches!(file.extension().as_str(), "wesl" | "wgsl") && !cache.resolver().exists(file);
        let gone = changed.iter().filter(|_| !shader.problems.is_empty()).filter(is_gone).cloned();
        shader.dependencies.iter().map(|file| Asset::from_path(file)).chain(gone).collect()
    };
    let layers = all.layers.par_iter().map(|asset| (asset, of_layer(asset)));
    let uses: Vec<_> = layers.chain(all.shaders.par_iter().map(|asset| (asset, of_shader(asset)))).collect();
    let mut users: HashMap<&Asset, Vec<&Asset>> = HashMap::new();
    for (user, used) in uses.iter().flat_map(|(user, used)| used.iter().map(move |used| (*user, used))) {
        users.entry(used).or_default().push(user);
    }
    reach(changed.iter(), &users).into_iter().cloned().collect()
}
