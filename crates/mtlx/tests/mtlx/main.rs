#![allow(clippy::unwrap_used)]

mod faults;
mod layers;
mod mutations;
mod rewriting;
mod upgrades;

use std::sync::Arc;

use usdlook_asset::{Asset, MemoryFiles, Resolver};
use usdlook_mtlx::{Parsed, StudioLibrary};
use usdlook_sdf::{Path, PropertySpec};

const TABLE: &str = include_str!("../data/table.mtlx");
const WOOD: &str = include_str!("../data/parts/wood.mtlx");
const VERSION_1_38: &str = include_str!("../data/version_1_38.mtlx");
const VERSION_1_36: &str = include_str!("../data/version_1_36.mtlx");

/// Reads `/a.mtlx` beside `others`. Those in `/studio` are the studio's library.
fn read_with(bytes: impl Into<Vec<u8>>, others: &[(&str, &str)]) -> Parsed {
    let files = others.iter().copied().chain([("/parts/wood.mtlx", WOOD)]);
    let resolver = Arc::new(Resolver::new(Arc::new(MemoryFiles::from_iter(files))));
    let studio = StudioLibrary::new(resolver.clone(), vec!["/studio".into()]);
    usdlook_mtlx::read(&Asset::File("/a.mtlx".into()), bytes.into(), &resolver, &studio)
}

fn read(bytes: impl Into<Vec<u8>>) -> Parsed {
    read_with(bytes, &[])
}

/// `body` starts on the first line.
fn document(body: &str) -> String {
    format!("<materialx version=\"1.39\">{body}</materialx>")
}

/// `path` is below `/MaterialX`.
fn property<'p>(parsed: &'p Parsed, path: &str) -> &'p PropertySpec {
    let path: Path = format!("/MaterialX/{path}").parse().unwrap();
    let found = parsed.data.prim_at(path.prim_path()).and_then(|prim| parsed.data.property(prim, path.name()));
    found.unwrap_or_else(|| panic!("there is no {path}"))
}

/// The connection of a property, or else its value as USDA.
fn supply(parsed: &Parsed, path: &str) -> String {
    let spec = property(parsed, path);
    match (spec.targets.items.first(), spec.default) {
        (Some(target), _) => target.value.to_string().replace("/MaterialX/", ""),
        (None, Some(value)) => usdlook_usda::format_value(&parsed.data.value(value).unwrap()),
        (None, None) => String::new(),
    }
}

/// Each fault as its kind, its line and the text that it marks.
fn faults(parsed: &Parsed) -> Vec<String> {
    let describe = |fault: &usdlook_mtlx::Fault| {
        let location = &fault.diagnostic.location;
        let line = location.start().map_or(0, |start| start.line);
        format!("{:?} {line} {}", fault.kind, location.file.slice(location.span.unwrap_or_default()))
    };
    parsed.document.faults.iter().map(describe).collect()
}
