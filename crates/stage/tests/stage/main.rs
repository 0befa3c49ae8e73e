#![allow(clippy::unwrap_used)]

mod arcs;
mod clips;
mod expressions;
mod random;
mod threads;
mod values;

use std::sync::Arc;

use usdlook_stage::{Asset, LayerCache, MemoryFiles, Resolver, Stage, Time};

/// The first layer is the root. A `;` stands for a line break, and `\;` for itself.
fn open(layers: &[(&str, &str)]) -> Stage {
    let files: MemoryFiles = layers
        .iter()
        .map(|(name, text)| {
            (format!("/{name}.usda"), format!("#usda 1.0\n{}\n", text.replace(';', "\n").replace("\\\n", ";")))
        })
        .collect();
    let cache = LayerCache::new(Resolver::new(Arc::new(files)));
    let stage = Stage::open(&cache, &Asset::File(format!("/{}.usda", layers[0].0).into()), Default::default()).unwrap();
    assert!(cache.loaded().iter().all(|layer| layer.errors.is_empty()));
    stage
}

/// The prim stack, as `layer/Path` for each spec.
fn stack(stage: &Stage, path: &str) -> String {
    let prim = stage.prim(path.parse().unwrap()).unwrap();
    let name = |layer: &usdlook_stage::Layer| layer.source.path().file_stem().unwrap().display().to_string();
    prim.opinions().map(|opinion| format!("{}{}", name(opinion.layer), opinion.spec.path)).collect::<Vec<_>>().join(" ")
}

fn numbers(stage: &Stage, path: &str, time: Option<f64>) -> Option<Vec<f64>> {
    Some(stage.property(path.parse().unwrap()).unwrap().value(Time::from(time))?.doubles().into_owned())
}
