//! Tangles of arcs, cycles included, compose without a panic and alike however they are asked for.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use usdlook_stage::{Asset, LayerCache, MemoryFiles, Prim, Resolver, Stage};

const PATHS: &[&str] = &["/A", "/B", "/A/C", "/B/C", "/A/D", "/B/C/D"];

fn arcs() -> impl Strategy<Value = String> {
    let kinds =
        select(&["references = ", "references = @0.usda@", "payload = @1.usda@", "inherits = ", "specializes = "][..]);
    let arc = (kinds, select(PATHS)).prop_map(|(kind, path)| format!("{kind}<{path}>\n"));
    let other = select(&["", "", "instanceable = true\n", "variants = {string v = \"x\"}\n"][..]);
    (proptest::option::weighted(0.5, arc), other)
        .prop_map(|(arc, other)| format!("(\nvariantSets = \"v\"\n{}{other})", arc.unwrap_or_default()))
}

fn layer() -> impl Strategy<Value = String> {
    let relocate = proptest::option::weighted(0.3, (select(PATHS), select(PATHS)));
    (relocate, proptest::collection::vec(arcs(), 5)).prop_map(|(relocate, arcs)| {
        let header = relocate.map(|(from, to)| format!("(relocates = {{<{from}>: <{to}>}})")).unwrap_or_default();
        let [a, c, x, b, d] = arcs.as_slice() else { unreachable!() };
        format!(
            "#usda 1.0\n{header}\ndef \"A\" {a} {{\ndef \"C\" {c} {{}}\nvariantSet \"v\" = {{\n\"x\" {x} {{\ndef \"D\" {{}}\n}}\n}}\n}}\n\
             def \"B\" {b} {{\ndef \"C\" {{\ndef \"D\" {d} {{}}\n}}\n}}\n"
        )
    })
}

fn specs(prim: Prim) -> Vec<String> {
    prim.opinions().map(|opinion| format!("{}{}", opinion.layer.asset, opinion.spec.path)).collect()
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn lazy_and_whole_composition_agree(first in layer(), second in layer()) {
        let cache = LayerCache::new(Resolver::new(Arc::new(MemoryFiles::from_iter([("/0.usda", first), ("/1.usda", second)]))));
        let root = Asset::File("/0.usda".into());
        if let Ok(whole) = Stage::open(&cache, &root, Default::default()) {
            let lazy = Stage::open_lazy(&cache, &root, Default::default()).unwrap();
            for prim in whole.traverse().collect::<Vec<_>>().into_iter().rev() {
                prop_assert_eq!(lazy.prim(prim.path()).map(specs), Some(specs(prim)));
            }
        }
    }
}
