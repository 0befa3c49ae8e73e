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

#[test]
fn a_file_keeps_no_trace_of_what_was_replaced_or_removed() {
    for name in ["asset.usdc", "asset.usdz"] {
        // Each run writes its own secrets and takes them away again. The files that result must not tell which.
        let after = |secret: &str, number: f64| {
            let folder = Folder::new();
            let set = |path: &str, ty: &str, value| json!({"op": "SetAttribute", "layer": name, "path": path, "type": ty, "value": value});
            let link = |target: &str| json!({"op": "SetRelationship", "layer": name, "path": "/Asset.link", "targets": [target]});
            let sample = |value: f64| json!({"op": "SetTimeSample", "layer": name, "path": "/Asset.s", "type": "double", "time": 1, "value": value});
            let values = |text: &str, number: f64| {
                vec![
                    set("/Asset.a", "asset", json!(text)),
                    set("/Asset.b", "string[]", json!([text])),
                    set("/Asset.c", "token", json!(text)),
                    set("/Asset.d", "double[]", json!([number, number])),
                    link(&format!("/{text}/Below.{text}")),
                    sample(number),
                ]
            };
            let (mut first, mut second) = (values(secret, number), values("plain", 0.0));
            first.push(set(&format!("/Asset/{secret}.{secret}"), "double", json!(number)));
            second.push(json!({"op": "RemovePrim", "layer": name, "path": format!("/Asset/{secret}")}));
            for edit in [first, second] {
                folder.open(name).apply(&ops(edit.into())).unwrap().draft().save().unwrap();
            }
            folder.bytes(name)
        };
        assert!(after("client_name", 0.1) == after("a_much_longer_project_name", 0.7), "{name}");
    }
}

#[test]
fn the_undo_of_a_small_edit_does_not_hold_the_large_arrays() {
    let set = |name: &str, value: Vec<f64>| {
        ops(
            json!([{"op": "SetAttribute", "layer": "asset.usdc", "path": format!("/Asset.{name}"), "type": "double[]", "value": value}]),
        )
    };
    let folder = Folder::new();
    let small = folder.open("asset.usdc").apply(&set("a", vec![1.0])).unwrap();
    let large = small.apply(&set("b", (0..20_000).map(f64::from).collect())).unwrap();
    let undo = large.apply(&set("a", vec![1.0, 2.0])).unwrap().undo_to(&large).unwrap();
    assert!(serde_json::to_string(&undo).unwrap().len() < 10_000);

    // A file that shrinks to a sliver of its size still comes back.
    let zeros = small.apply(&set("b", vec![0.0; 100_000])).unwrap();
    let shrunk = zeros.apply(&set("b", vec![0.0; 32])).unwrap();
    let restored = shrunk.apply(&shrunk.undo_to(&zeros).unwrap()).unwrap();
    assert!(restored.undo_to(&zeros).unwrap().is_empty());
}
