//! The ops that change how something is declared: its type, its name, its metadata, its asset paths.

use serde_json::json;
use usdlook_edit::{RefusalKind, compare_layers, edit_text};

use crate::{Folder, ops};

/// The op, on the layer `layer`.
fn on(layer: &str, mut op: serde_json::Value) -> serde_json::Value {
    op["layer"] = layer.into();
    op
}

fn edited(text: &str, op: serde_json::Value) -> Result<String, RefusalKind> {
    edit_text(text, &ops(json!([on("a", op)]))).map_err(|refusal| refusal.kind)
}

fn prim(body: &str) -> String {
    format!("#usda 1.0\ndef \"A\"\n{{\n    {body}\n}}\n")
}

#[test]
fn a_type_changes_in_every_statement_unless_a_value_would() {
    let retype =
        |body: &str, ty: &str| edited(&prim(body), json!({"op": "RetypeAttribute", "path": "/A.x", "type": ty}));
    let both = "custom uniform float x = 0.50 # half\n    uniform float x.timeSamples = { 1: 2, 2: None }";
    assert_eq!(retype(both, "double"), Ok(prim(&both.replace("float", "double"))));
    assert_eq!(retype("float3 [] x = [(1, 2, 3)]", "point3f[]"), Ok(prim("point3f[] x = [(1, 2, 3)]")));
    for (body, ty) in [
        ("float x = 0.5", "int"),
        ("int x = 16777217", "float"),
        ("float x = 1", "float3"),
        ("string x = \"a\"", "asset"),
    ] {
        assert_eq!(retype(body, ty), Err(RefusalKind::Conflict), "{body}");
    }
    assert_eq!(retype("rel x", "float"), Err(RefusalKind::NotFound));
}

#[test]
fn a_name_changes_in_every_statement_unless_it_is_taken() {
    let rename = |body: &str| edited(&prim(body), json!({"op": "RenameProperty", "path": "/A.x", "name": "in:y"}));
    assert_eq!(
        rename("int x = 1\n    int x.connect = </A.x2>"),
        Ok(prim("int in:y = 1\n    int in:y.connect = </A.x2>"))
    );
    assert_eq!(rename("int x = 1\n    rel in:y"), Err(RefusalKind::Conflict));
}

#[test]
fn metadata_is_added_replaced_and_removed_without_a_trace() {
    let original = prim("int[] x = [1] # one");
    for (path, key, added) in [
        ("/", "upAxis", original.replace("1.0\n", "1.0\n(\n    upAxis = \"Z\"\n)\n")),
        ("/A", "kind", original.replace("\"A\"", "\"A\" (\n    kind = \"Z\"\n)")),
        ("/A.x", "interpolation", prim("int[] x = [1] (\n        interpolation = \"Z\"\n    ) # one")),
    ] {
        let set =
            |text: &str, value| edited(text, json!({"op": "SetMetadata", "path": path, "key": key, "value": value}));
        assert_eq!(set(&original, json!("Z")).as_ref(), Ok(&added));
        assert_eq!(set(&added, json!("Y")), Ok(added.replace('Z', "Y")));
        assert_eq!(set(&added, json!(null)).as_ref(), Ok(&original));
        assert_eq!(set(&original, json!(null)), Err(RefusalKind::NotFound));
        assert_eq!(set(&original, json!([1])), Err(RefusalKind::BadValue));
    }
    let unknown = json!({"op": "SetMetadata", "path": "/A", "key": "upAxis", "value": "Y"});
    assert_eq!(edited(&original, unknown), Err(RefusalKind::UnknownName));
}

#[test]
fn an_asset_path_changes_only_in_the_spec_that_is_named() {
    let text = "#usda 1.0\n(subLayers = [@a@, @ab@])\ndef \"A\" (doc = \"@a@\"; references = [@a@</B>, @@@a@@@]) {\nasset[] x = [@a@] # @a@\n}\n";
    let replace = |path| edited(text, json!({"op": "ReplaceAssetPath", "path": path, "from": "a", "to": "./c"}));
    assert_eq!(replace("/"), Ok(text.replace("[@a@, ", "[@./c@, ")));
    assert_eq!(replace("/A"), Ok(text.replace("[@a@</B>, @@@a@@@]", "[@./c@</B>, @./c@]")));
    assert_eq!(replace("/A.x"), Ok(text.replace("[@a@] #", "[@./c@] #")));
    assert_eq!(replace("/A.y"), Err(RefusalKind::NotFound));
}

#[test]
fn a_binary_layer_ends_up_as_its_text_does() {
    let surface = "/Asset/Paint/Surface";
    let all = [
        json!({"op": "RetypeAttribute", "path": format!("{surface}.inputs:opacity"), "type": "double"}),
        json!({"op": "RenameProperty", "path": format!("{surface}.inputs:opacity"), "name": "inputs:clear"}),
        json!({"op": "RenameProperty", "path": format!("{surface}.inputs:roughness"), "name": "inputs:rough"}),
        json!({"op": "SetMetadata", "path": format!("{surface}.inputs:rough"), "key": "hidden", "value": true}),
        json!({"op": "SetMetadata", "path": "/", "key": "upAxis", "value": "Z"}),
        json!({"op": "SetMetadata", "path": "/", "key": "metersPerUnit", "value": null}),
        json!({"op": "SetMetadata", "path": "/Asset", "key": "kind", "value": "component"}),
        json!({"op": "RetypePrim", "path": "/Asset/Box", "type": "Cone"}),
        json!({"op": "RetypePrim", "path": format!("{surface}/Nested"), "type": "Scope"}),
        json!({"op": "ReplaceAssetPath", "path": "/Asset/Dust/Surface.info:wesl:sourceAsset", "from": "./dust.wesl", "to": "b.wesl"}),
    ];
    let folder = Folder::new();
    let [text, binary] = ["asset.usda", "asset.usdc"].map(|name| {
        let scene = folder.open(name);
        let edited = scene.apply(&ops(all.iter().map(|op| on(name, op.clone())).collect())).unwrap();
        let layers = [&scene, &edited].map(|scene| scene.stage().root_layer().clone());
        assert_eq!(compare_layers(&layers[0].data, &layers[1].data).len(), 9);
        layers[1].clone()
    });
    assert_eq!(compare_layers(&text.data, &binary.data), []);
}

#[test]
fn a_property_that_is_pointed_at_keeps_its_name() {
    let op = json!({"op": "RenameProperty", "path": "/Asset/Paint.inputs:gloss", "name": "inputs:shine"});
    let refusal = Folder::new().open("asset.usda").apply(&ops(json!([on("asset.usda", op)]))).err().unwrap();
    assert_eq!(refusal.kind, RefusalKind::Conflict);
}
