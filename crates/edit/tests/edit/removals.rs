//! Nothing is removed from under its users.

use serde_json::{Value, json};
use usdlook_edit::{EditOptions, RefusalKind, Request, Session};

use crate::{Folder, ops, path};

const SCENE: &str = r#"#usda 1.0
(defaultPrim = "Default")
def "Default" {}
def Scope "Looks" (variantSets = "stock") {
    def Material "Bound" {}
    def Material "BoundInVariant" {}
    def Material "Free" {}
    def Material "Wired" {
        token outputs:surface.connect = </Looks/Wired/S.outputs:surface>
        def Shader "S" {
            uniform token info:id = "UsdPreviewSurface"
            float inputs:ior = 1
            float inputs:roughness.connect = </Looks/Wired/S.inputs:ior>
            token outputs:surface
        }
    }
    variantSet "stock" = {
        "full" {
            def Material "Rare" {}
        }
    }
}
class "Base" {}
def Material "Template" {}
def "Heir" (inherits = </Base>; references = </Template>) {}
def "Member" {}
def "Lib" (references = @lib.usda@</Lib>) {}
def Cube "Box" (variantSets = "look") {
    rel material:binding = </Looks/Bound>
    rel collection:all:includes = [</Member>, </Lib/M>, </NeverThere>]
    variantSet "look" = {
        "blue" (variantSets = "age") {
            rel material:binding:full = </Looks/Rare>
            variantSet "age" = {
                "old" {
                    rel material:binding:preview = </Looks/BoundInVariant>
                }
            }
        }
    }
}
"#;

const LIBRARY: &str = r#"#usda 1.0
def "Lib" {
    def Material "M" {}
    def Material "N" {}
}
def Cube "Preview" {
    rel material:binding = </Lib/N>
}
"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("s.usda", SCENE);
    folder.write("lib.usda", LIBRARY);
    folder
}

fn remove(layer: &str, path: &str) -> Value {
    json!({"op": if path.contains('.') { "RemoveAttribute" } else { "RemovePrim" }, "layer": layer, "path": path})
}

#[test]
fn what_is_pointed_at_in_any_variant_stays() {
    let folder = folder();
    for (layer, removed, user) in [
        ("s.usda", "/Looks/Bound", "`/Box.material:binding`"),
        ("s.usda", "/Looks", "`/Box.material:binding`"),
        ("s.usda", "/Looks/BoundInVariant", "under `/Box{look=blue}` and `/Box{age=old}`"),
        ("s.usda", "/Looks{stock=full}Rare", "under `/Box{look=blue}` and `/Looks{stock=full}`"),
        ("s.usda", "/Looks/Wired/S", "`/Looks/Wired.outputs:surface`"),
        ("s.usda", "/Looks/Wired/S.outputs:surface", "`/Looks/Wired.outputs:surface`"),
        ("s.usda", "/Member", "`/Box.collection:all:includes`"),
        ("s.usda", "/Base", "`/Heir`"),
        ("s.usda", "/Template", "`/Heir`"),
        ("s.usda", "/Default", "default prim"),
        ("lib.usda", "/Lib/M", "`/Box.collection:all:includes`"),
        ("lib.usda", "/Lib/N", "`/Preview.material:binding`"),
    ] {
        let refusal = folder.open("s.usda").apply(&ops(json!([remove(layer, removed)]))).err();
        let refusal = refusal.unwrap_or_else(|| panic!("{removed} was removed"));
        assert_eq!(refusal.kind, RefusalKind::Conflict);
        assert!(refusal.message.contains(user), "{}", refusal.message);
    }
    let unset = Request::Unset { prim: path("/Looks/Wired"), name: "ior".into() };
    let refusal = folder.open("s.usda").edit(&[unset], &EditOptions::default()).err().unwrap();
    assert!(refusal.message.contains("inputs:roughness` points at it"), "{}", refusal.message);
}

#[test]
fn what_is_unused_or_dealt_with_goes() {
    let folder = folder();
    let rebind = json!({"op": "SetRelationship", "layer": "s.usda", "path": "/Box.material:binding", "targets": ["/Looks/Free"]});
    let again = json!({"op": "AddPrim", "layer": "s.usda", "path": "/Looks/Bound", "type": "Material"});
    for edit in [
        json!([remove("s.usda", "/Looks/Free")]),
        json!([remove("s.usda", "/Looks/Wired")]),
        json!([remove("s.usda", "/Looks/Bound"), rebind]),
        json!([remove("s.usda", "/Looks/Bound"), again]),
        json!([remove("s.usda", "/Looks"), remove("s.usda", "/Box")]),
        json!([remove("s.usda", "/Base"), remove("s.usda", "/Heir")]),
    ] {
        folder.open("s.usda").apply(&ops(edit.clone())).unwrap_or_else(|refusal| panic!("{edit}: {refusal}"));
    }
}

fn bind_box(material: &str) -> Value {
    json!({"op": "SetRelationship", "layer": "s.usda", "path": "/Box.material:binding", "targets": [material]})
}

fn save(folder: &Folder, op: Value) {
    folder.open("s.usda").apply(&ops(json!([op]))).unwrap().draft().save().unwrap();
}

#[test]
fn two_writers_cannot_leave_a_user_dangling_between_them() {
    let (bind, removal) = (bind_box("/Looks/Free"), remove("s.usda", "/Looks/Free"));
    for (ours, theirs) in [(&bind, &removal), (&removal, &bind)] {
        let folder = folder();
        let mut session = Session::new(folder.open("s.usda"));
        session.apply(ops(json!([ours]))).unwrap();
        save(&folder, theirs.clone());
        let saved = folder.text("s.usda");
        assert_eq!(session.save().unwrap_err().kind, RefusalKind::Conflict, "{ours}");
        assert_eq!(folder.text("s.usda"), saved);
    }
}

#[test]
fn what_another_writer_broke_alone_does_not_stop_a_save() {
    let folder = folder();
    let mut session = Session::new(folder.open("s.usda"));
    session.apply(ops(json!([bind_box("/Looks/Free")]))).unwrap();
    folder.write("s.usda", SCENE.replace("def \"Member\" {}\n", ""));
    session.save().unwrap();
}

#[test]
fn an_undo_does_not_remove_what_has_been_bound_since() {
    let folder = folder();
    let mut session = Session::new(folder.open("s.usda"));
    let add = json!([{"op": "AddPrim", "layer": "s.usda", "path": "/Looks/New", "type": "Material"}]);
    let undo = session.apply(ops(add)).unwrap().undo;
    session.save().unwrap();
    assert!(folder.open("s.usda").apply(&undo).is_ok());
    save(&folder, bind_box("/Looks/New"));
    assert_eq!(folder.open("s.usda").apply(&undo).err().unwrap().kind, RefusalKind::Conflict);
    session.reload(&[folder.path("s.usda")]).unwrap();
    assert_eq!(session.undo().unwrap_err().kind, RefusalKind::Conflict);

    let remove_library = json!([{"op": "RemoveLayer", "layer": "lib.usda", "text": LIBRARY}]);
    assert_eq!(folder.open("s.usda").apply(&ops(remove_library)).err().unwrap().kind, RefusalKind::Conflict);
}
