//! Edits of packages that are too large to be held in memory.

use std::io::Cursor;

use serde_json::json;
use usdlook_asset::{Package, PackageWriter};
use usdlook_edit::{EditOptions, RefusalKind, Session};

use crate::{Folder, assignment, changed_lines, ops, set, value};

const DUST: &str = "/Asset/Dust/Surface.inputs:dustAmount";

fn package(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = PackageWriter::new(&mut bytes);
    for (name, content) in entries {
        writer.add(name, |entry| entry.write_all(content)).unwrap();
    }
    writer.finish().unwrap();
    bytes.into_inner()
}

fn sound(seed: u8) -> Vec<u8> {
    let mut bytes: Vec<u8> = (0..=250).collect::<Vec<u8>>().repeat(20_000);
    bytes[4_000_000] = seed;
    bytes
}

#[test]
fn an_edit_and_its_undo_leave_the_other_entries_alone() {
    let folder = Folder::new();
    let inner = package(&[("asset.usda", &folder.bytes("asset.usda")), ("a.wav", &sound(0))]);
    let nested = package(&[("inner.usdz", &inner), ("b.wav", &sound(1))]);
    for original in [&inner, &nested] {
        folder.write("large.usdz", original);
        let scene = folder.open("large.usdz");
        let edited = set(&scene, "/Asset/Dust", "dustAmount=0.123456789", &EditOptions::default()).unwrap().scene;
        assert_eq!(changed_lines(&edited).len(), 2);
        let undo = serde_json::to_value(edited.undo_to(&scene).unwrap()).unwrap();
        assert!(undo.to_string().len() < 3000);
        edited.draft().save().unwrap();

        let mut saved = Package::open(folder.bytes("large.usdz")).unwrap();
        if original == &nested {
            assert!(saved.read("b.wav").unwrap() == sound(1));
            saved = Package::open(saved.read("inner.usdz").unwrap().to_vec()).unwrap();
        }
        assert!(saved.read("a.wav").unwrap() == sound(0) && saved.index.layout_faults().is_empty());
        assert_eq!(value(&folder.open("large.usdz"), DUST, None).unwrap(), "0.123456789");
        folder.open("large.usdz").apply(&ops(undo)).unwrap().draft().save().unwrap();
        assert!(folder.bytes("large.usdz") == *original);
    }
}

#[test]
fn a_change_that_another_writer_makes_in_place_is_noticed_and_kept() {
    let folder = Folder::new();
    let with_sound = |seed| package(&[("asset.usda", &folder.bytes("asset.usda")), ("a.wav", &sound(seed))]);
    folder.write("large.usdz", with_sound(0));
    let mut session = Session::new(folder.open("large.usdz"));
    session.edit(&[assignment("/Asset/Dust", "dustAmount=0.125")], &EditOptions::default()).unwrap();
    // Not even the checksum in the entry's header tells of this one.
    let mut theirs = with_sound(0);
    theirs[3_000_000] ^= 1;
    folder.write("large.usdz", &theirs);
    assert_eq!(session.scene().draft().save().err().unwrap().kind, RefusalKind::Changed);
    assert!(folder.bytes("large.usdz") == theirs);

    folder.write("large.usdz", with_sound(1));
    session.save().unwrap();
    assert!(Package::open(folder.bytes("large.usdz")).unwrap().read("a.wav").unwrap() == sound(1));
    assert_eq!(value(&folder.open("large.usdz"), DUST, None).unwrap(), "0.125");
}

#[test]
fn a_piece_outside_the_file_is_refused() {
    let folder = Folder::new();
    let before = folder.open("asset.usdz");
    let edited = set(&before, "/Asset/Dust", "dustAmount=0.125", &EditOptions::default()).unwrap().scene;
    let mut undo = serde_json::to_value(edited.undo_to(&before).unwrap()).unwrap();
    for start in [100_000, usize::MAX] {
        undo[0]["pieces"] = json!([{"copy": {"start": start, "length": 10}}]);
        assert_eq!(edited.apply(&ops(undo.clone())).err().unwrap().kind, RefusalKind::BadValue);
    }
}
