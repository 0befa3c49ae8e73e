use std::io::{Cursor, Read, Write};
use std::sync::Arc;

use usdlook_asset::{Asset, MemoryFiles, Package, ReadError, Resolver, SplicedPackage};
use zip::write::SimpleFileOptions;

const LAYER: &[u8] = b"#usda 1.0\n";

fn package_with(entries: &[&str], options: SimpleFileOptions) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.set_comment("approved");
    for entry in entries {
        archive.start_file(*entry, options).unwrap();
        archive.write_all(LAYER).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn package(entries: &[&str]) -> Vec<u8> {
    package_with(entries, SimpleFileOptions::default().unix_permissions(0o640))
}

/// Other bytes for a name, with the flags of the old one.
fn renamed(mut package: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    while let Some(at) = package.windows(old.len()).position(|window| window == old) {
        package[at..at + old.len()].copy_from_slice(new);
    }
    package
}

#[test]
fn a_layer_in_a_package_finds_only_what_the_package_holds() {
    let entries = ["top/root.usda", "top/a.usda", "top/b.usda", "sub/a.usda", "sub/d[1].usda"];
    let beside = ["/a.usda", "/b.usda", "/c.usda"].map(|name| (name, Vec::new()));
    let files: MemoryFiles = beside.into_iter().chain([("/p.usdz", package(&entries))]).collect();
    let (resolver, anchor) = (Resolver::new(Arc::new(files)), Asset::from_path("/p.usdz[sub/user.usda]".as_ref()));
    let found = ["a.usda", "b.usda", "d[1].usda"].map(|path| resolver.resolve(&anchor, path).unwrap());
    let names = ["/p.usdz[sub/a.usda]", "/p.usdz[top/b.usda]", r"/p.usdz[sub/d\[1\].usda]"];
    assert_eq!(found.each_ref().map(Asset::to_string), names);
    assert_eq!(names.map(|name| Asset::from_path(name.as_ref())), found);
    for outside in ["c.usda", "./c.usda", "../../c.usda", "/c.usda"] {
        assert!(!resolver.exists(&resolver.resolve(&anchor, outside).unwrap()), "{outside}");
    }
}

fn with_entry(package: &[u8], name: &str, content: &[u8]) -> Result<Vec<u8>, ReadError> {
    Ok(SplicedPackage::open(&package.to_vec().into())?.with_entry(name, &content.to_vec().into())?.to_vec()?)
}

#[test]
fn a_replaced_entry_leaves_names_attributes_and_comment_and_aligns_all() {
    // UTF-8 without the flag, as OpenUSD writes it, and Latin-1.
    let bytes = renamed(package(&["s.usda", "bXXton.png", "cYt.png"]), b"bXX", "bé".as_bytes());
    let bytes = renamed(bytes, b"cYt", b"c\xe2t");
    assert_eq!(Package::open(bytes.clone()).unwrap().read("béton.png"), Ok(LAYER));

    let replaced = with_entry(&bytes, "s.usda", b"#usda 1.0\n# longer\n").unwrap();
    let mut archive = zip::ZipArchive::new(Cursor::new(&replaced)).unwrap();
    assert_eq!(archive.comment(), b"approved");
    let expected: [(&[u8], &[u8]); 3] =
        [(b"s.usda", b"#usda 1.0\n# longer\n"), ("béton.png".as_bytes(), LAYER), (b"c\xe2t.png", LAYER)];
    for (index, (name, content)) in expected.into_iter().enumerate() {
        let (mut entry, mut read) = (archive.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut read).unwrap();
        assert_eq!((entry.name_raw(), &read[..]), (name, content));
        assert_eq!((entry.data_start() % 64, entry.unix_mode().unwrap() & 0o777), (0, 0o640));
    }
    // Padding does not pile up.
    let there_and_back = with_entry(&replaced, "s.usda", &[b' '; 99]).unwrap();
    assert_eq!(with_entry(&there_and_back, "s.usda", expected[0].1).unwrap(), replaced);
}

#[test]
fn of_two_entries_with_one_name_the_first_counts() {
    let first_differs = with_entry(&package(&["a.usda", "b.usda"]), "a.usda", b"first").unwrap();
    assert_eq!(Package::open(renamed(first_differs, b"b.usda", b"a.usda")).unwrap().read("a.usda"), Ok(&b"first"[..]));
}

#[test]
fn zip64_is_unreadable_as_it_is_to_usd() {
    let opened = Package::open(package_with(&["s.usda"], SimpleFileOptions::default().large_file(true)));
    assert!(matches!(opened, Err(ReadError::Package(cause)) if cause.contains("ZIP64")));
}

#[test]
fn a_package_that_is_cut_short_is_never_rewritten() {
    let whole = package(&["s.usda", "t.png"]);
    for length in 0..whole.len() - "approved".len() {
        if let Ok(package) = Package::open(whole[..length].to_vec()) {
            assert_eq!(package.read("s.usda"), Ok(LAYER));
            assert!(with_entry(&whole[..length], "s.usda", b"").is_err(), "{length}");
        }
    }
}

fn new_package(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut out = Cursor::new(Vec::new());
    let mut writer = usdlook_asset::PackageWriter::new(&mut out);
    for (name, content) in entries {
        writer.add(name, |out| out.write_all(content)).unwrap();
    }
    writer.finish().unwrap();
    out.into_inner()
}

#[test]
fn a_new_package_is_aligned_for_names_of_any_length_and_is_a_zip_archive() {
    let names: Vec<String> = (0..70).map(|length| format!("é{}.usda", "x".repeat(length))).collect();
    let bytes = new_package(&names.iter().map(|name| (name.as_str(), name.as_bytes())).collect::<Vec<_>>());
    assert!(Package::open(bytes.clone()).unwrap().index.layout_faults().is_empty());
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    for name in names {
        assert_eq!(std::io::read_to_string(archive.by_name(&name).unwrap()).unwrap(), name);
    }
}

#[test]
fn a_large_package_gives_ranges_of_its_entries_and_of_nested_ones() {
    let large: Vec<u8> = (0..5 << 20).map(|index: u32| (index % 251) as u8).collect();
    let inner = new_package(&[("inner.usda", LAYER)]);
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("p.usdz");
    std::fs::write(&file, new_package(&[("s.usda", LAYER), ("t.png", &large), ("n.usdz", &inner)])).unwrap();
    let (resolver, entry) = (Resolver::default(), |name| Asset::File(file.clone()).entry(name));
    assert_eq!(resolver.read_range(&entry("t.png"), large.len() as u64 - 3, 10).unwrap(), large[large.len() - 3..]);
    assert_eq!(resolver.read(&resolver.layer_in(&entry("n.usdz")).unwrap()).unwrap(), LAYER);
    assert_eq!(resolver.read(&entry("gone.png")), Err(ReadError::Missing));
}
