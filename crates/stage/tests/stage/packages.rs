use std::io::{Cursor, Write};
use std::sync::Arc;

use usdlook_stage::{Asset, MemoryFiles, Resolver};
use zip::write::SimpleFileOptions;

fn package(entries: &[&str]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for entry in entries {
        archive.start_file(*entry, SimpleFileOptions::default()).unwrap();
        archive.write_all(b"#usda 1.0\n").unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_bare_path_is_sought_beside_its_layer_then_the_root_layer_then_the_package() {
    let entries = ["top/root.usda", "top/a.usda", "top/b.usda", "sub/a.usda", "sub/d[1].usda"];
    let beside = ["/a.usda", "/b.usda", "/c.usda"].map(|name| (name, Vec::new()));
    let files: MemoryFiles = beside.into_iter().chain([("/p.usdz", package(&entries))]).collect();
    let (resolver, anchor) = (Resolver::new(Arc::new(files)), Asset::from_path("/p.usdz[sub/user.usda]".as_ref()));
    let found = ["a.usda", "b.usda", "c.usda", "d[1].usda"].map(|path| resolver.resolve(&anchor, path).unwrap());
    let names = ["/p.usdz[sub/a.usda]", "/p.usdz[top/b.usda]", "/c.usda", r"/p.usdz[sub/d\[1\].usda]"];
    assert_eq!(found.each_ref().map(Asset::to_string), names);
    assert_eq!(names.map(|name| Asset::from_path(name.as_ref())), found);
}
