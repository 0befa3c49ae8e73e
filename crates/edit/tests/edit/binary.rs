use serde_json::json;
use usdlook_edit::{EditOptions, RefusalKind, compare_layers};

use crate::{Folder, ops, path, set, value};

#[test]
fn one_field_changes_and_the_version_stays() {
    for name in ["asset.usdc", "asset.usdz"] {
        let folder = Folder::new();
        let (scene, original) = (folder.open(name), folder.bytes(name));
        let edited = set(&scene, "/Asset/Dust", "dust_amount=0.1", &EditOptions::default()).unwrap().scene;
        let undo = edited.undo_to(&scene).unwrap();
        edited.draft().save().unwrap();
        let (reopened, saved) = (folder.open(name), folder.bytes(name));
        assert_eq!(value(&reopened, "/Asset/Dust/Surface.inputs:dustAmount", None).unwrap(), "0.1");
        let differences = compare_layers(&scene.stage().root_layer().data, &reopened.stage().root_layer().data);
        let differences: Vec<_> = differences.iter().map(|found| (found.path, found.field)).collect();
        assert_eq!(differences, [(path("/Asset/Dust/Surface.inputs:dustAmount"), "default")]);
        let start = |bytes: &[u8]| bytes.windows(8).position(|window| window == usdlook_usdc::MAGIC).unwrap();
        assert_eq!(start(&saved) % 64, 0);
        assert_eq!(saved[start(&saved)..][..16], original[start(&original)..][..16]);
        let undone = reopened.apply(&undo).unwrap();
        undone.draft().save().unwrap();
        assert_eq!(folder.bytes(name), original);
        assert_eq!(folder.open(name).apply(&undo).err().unwrap().kind, RefusalKind::Changed);
    }
}

#[test]
fn a_value_that_the_version_cannot_hold_is_refused_with_a_way_out() {
    let op = json!([{"op": "SetAttribute", "layer": "asset.usdc", "path": "/Asset.x", "type": "duration", "value": 1}]);
    let refusal = Folder::new().open("asset.usdc").apply(&ops(op)).err().unwrap();
    assert_eq!(refusal.kind, RefusalKind::Binary);
    assert!(refusal.message.contains("0.12.0") && refusal.help.unwrap().contains("--overlay"));
}

#[test]
fn a_change_that_no_op_asked_for_is_noticed() {
    let folder = Folder::new();
    folder
        .write("other.usda", folder.text("asset.usda").replace("5: 2,", "5: 3,").replace("gloss = 0.25", "gloss = 1"));
    let [old, new] = ["asset.usdc", "other.usda"].map(|name| folder.open(name).stage().root_layer().clone());
    let op = ops(
        json!([{"op": "SetAttribute", "layer": "a", "path": "/Asset/Paint.inputs:gloss", "type": "float", "value": 1}]),
    );
    let found = usdlook_edit::side_effects(compare_layers(&old.data, &new.data), &[&op[0]]);
    assert_eq!(
        found.iter().map(|found| (found.path, found.field)).collect::<Vec<_>>(),
        [(path("/Asset/Ball.radius"), "spline")]
    );
}

#[test]
fn many_samples_grow_the_file_by_their_own_size() {
    let sample = |time| json!({"op": "SetTimeSample", "layer": "asset.usdc", "path": "/Asset.x", "type": "float", "time": time, "value": time});
    let folder = Folder::new();
    let edited = folder.open("asset.usdc").apply(&ops((0..1000).map(sample).collect())).unwrap();
    edited.draft().save().unwrap();
    assert_eq!(value(&folder.open("asset.usdc"), "/Asset.x", Some(500.5)).unwrap(), "500.5");
    assert!(folder.bytes("asset.usdc").len() < 20_000);
}
