//! Where a request is written, and what it says.

use usdlook_edit::{Destination, EditOptions, Request};

use crate::{Folder, assignment, changed_lines, into, path, set, value};

const SURFACE: &str = "/Asset/Paint/Surface";

fn lines(scene: &str, prim: &str, text: &str, options: &EditOptions) -> Vec<String> {
    changed_lines(&set(&Folder::new().open(scene), prim, text, options).unwrap().scene)
}

#[test]
fn the_winning_opinion_is_edited_in_place() {
    let plain = |prim, text| lines("asset.usda", prim, text, &EditOptions::default());
    for prim in ["/Asset/Ball", "/Asset/Paint", SURFACE] {
        assert_eq!(
            plain(prim, "metallic=1"),
            ["-float inputs:metallic = 0.50 # bare metal", "+float inputs:metallic = 1 # bare metal"]
        );
    }
    assert_eq!(plain(SURFACE, "clearcoat=1"), ["-float inputs:clearcoat = 0.125", "+float inputs:clearcoat = 1"]);
    assert_eq!(
        plain("/Asset/Dust", "dust_amount=1"),
        ["-double inputs:dustAmount = 0.5", "+double inputs:dustAmount = 1"]
    );
    assert_eq!(plain("/Asset/Paint/Texture", "wrapS=clamp")[1], "+token inputs:wrapS = \"clamp\"");
}

#[test]
fn values_are_taken_as_people_type_them() {
    for text in
        ["tint=0.1,0.2,1", "tint=(0.1, 0.2, 1)", "tint=[.1,+0.2,1e0]", "inputs:tint= 0.1 0.2 1 ", "tint=0.1, 0.2, 1"]
    {
        assert_eq!(
            lines("asset.usda", "/Asset/Dust", text, &EditOptions::default()),
            ["+color3f inputs:tint = (0.1, 0.2, 1)"]
        );
    }
}

#[test]
fn a_nested_attribute_of_the_same_name_is_left_alone() {
    let folder = Folder::new();
    let edited = set(&folder.open("asset.usda"), SURFACE, "metallic=1", &EditOptions::default()).unwrap().scene;
    assert_eq!(value(&edited, "/Asset/Paint/Surface.inputs:metallic", None).unwrap(), "1");
    assert_eq!(value(&edited, "/Asset/Paint/Surface/Nested.inputs:metallic", None).unwrap(), "0.5");
}

#[test]
fn an_interface_input_is_edited_where_it_is() {
    let folder = Folder::new();
    for name in ["roughness=0.75", "gloss=0.75"] {
        let edit = set(&folder.open("asset.usda"), "/Asset/Ball", name, &EditOptions::default()).unwrap();
        assert_eq!(changed_lines(&edit.scene), ["-float inputs:gloss = 0.25", "+float inputs:gloss = 0.75"]);
        assert_eq!(
            edit.outcomes[0].notes.iter().any(|note| note.contains("interface input")),
            name.starts_with("rough")
        );
    }
}

#[test]
fn a_referenced_asset_changes_only_when_asked() {
    let folder = Folder::new();
    let scene = folder.open("shot.usda");
    let over = set(&scene, "/A/Ball", "metallic=1", &EditOptions::default()).unwrap();
    assert_eq!(over.scene.draft().changed_files(), [folder.path("shot.usda")]);
    assert_eq!(value(&over.scene, "/B/Paint/Surface.inputs:metallic", None).unwrap(), "0.5");
    assert_eq!(over.scene.sharers(&over.outcomes), [Some(0)]);
    for destination in [Destination::Source, Destination::Layer(folder.path("asset.usda"))] {
        let source = set(&scene, "/Copy/Ball", "metallic=1", &into(destination)).unwrap();
        assert_eq!(source.scene.draft().changed_files(), [folder.path("asset.usda")]);
        assert_eq!(source.scene.sharers(&source.outcomes), [Some(2)]);
    }
}

#[test]
fn unset_after_set_leaves_no_empty_over() {
    let folder = Folder::new();
    let unset = Request::Unset { prim: path("/A/Ball"), name: "metallic".into() };
    let edit =
        folder.open("shot.usda").edit(&[assignment("/A/Ball", "metallic=1"), unset], &EditOptions::default()).unwrap();
    assert_eq!(changed_lines(&edit.scene), [""; 0]);
    assert_eq!(edit.outcomes[1].new.as_deref(), Some("0.5"));
}

#[test]
fn an_override_of_one_sample_keeps_the_others_at_their_times() {
    let folder = Folder::new();
    let options = EditOptions { time: Some(110.0), ..EditOptions::default() };
    let edited = set(&folder.open("shot.usda"), "/A/Ball", "opacity=0", &options).unwrap().scene;
    let at = |time| value(&edited, "/A/Paint/Surface.inputs:opacity", Some(time)).unwrap();
    assert_eq!([102.0, 110.0, 120.0].map(at), ["0.25", "0", "1"]);
    let in_source = EditOptions { destination: Destination::Source, ..options };
    assert_eq!(lines("shot.usda", "/A/Ball", "opacity=0", &in_source), ["+5: 0,"]);
}

#[test]
fn disconnect_removes_or_overrides_the_connection() {
    let options = EditOptions { disconnect: true, ..EditOptions::default() };
    assert_eq!(
        lines("asset.usda", SURFACE, "diffuseColor=1,0,0", &options),
        [
            "-color3f inputs:diffuseColor.connect = </Asset/Paint/Texture.outputs:rgb>",
            "+color3f inputs:diffuseColor = (1, 0, 0)"
        ]
    );
    let overridden = lines("shot.usda", "/A/Ball", "diffuseColor=1,0,0", &options);
    assert!(overridden.contains(&"+color3f inputs:diffuseColor.connect = None".into()), "{overridden:?}");
}

#[test]
fn an_overlay_keeps_the_stage_settings_and_can_be_edited_again() {
    let folder = Folder::new();
    let (before, options) = (folder.text("asset.usda"), into(Destination::Overlay(folder.path("look.usda"))));
    for text in ["metallic=1", "ior=2"] {
        set(&folder.open("asset.usda"), SURFACE, text, &options).unwrap().scene.draft().save().unwrap();
    }
    assert_eq!(folder.text("asset.usda"), before);
    assert!(folder.text("look.usda").contains("defaultPrim = \"Asset\"\n    metersPerUnit = 0.5\n"));
    let look = folder.open("look.usda");
    assert_eq!(
        ["metallic", "ior"].map(|name| value(&look, &format!("{SURFACE}.inputs:{name}"), None).unwrap()),
        ["1", "2"]
    );
}

#[test]
fn a_shader_is_assigned_with_whatever_is_missing() {
    let folder = Folder::new();
    for (prim, surface) in [("/Asset/Box", "/Asset/Looks/Box/Surface"), ("/Asset/Ball", "/Asset/Paint/WeslSurface")] {
        let requests =
            [assignment(prim, &format!("shader={}", folder.path("dust.wesl").display())), assignment(prim, "grains=3")];
        let edited = folder.open("asset.usda").edit(&requests, &EditOptions::default()).unwrap().scene;
        assert_eq!(value(&edited, &format!("{surface}.info:wesl:sourceAsset"), None).unwrap(), "@./dust.wesl@");
        assert_eq!(value(&edited, &format!("{surface}.inputs:grains"), None).unwrap(), "3");
        assert!(changed_lines(&edited).iter().all(|line| line.starts_with('+') || line == "-def Cube \"Box\""));
    }
}

#[test]
fn instance_data_keeps_the_inherited_lanes() {
    let requests = [assignment("/A", "instanceData[0]=1,2,3,4"), assignment("/A/Ball", "instanceData[2].y=0.5")];
    let edited = Folder::new().open("shot.usda").edit(&requests, &EditOptions::default()).unwrap().scene;
    let lanes = value(&edited, "/A/Ball.primvars:instanceData", None).unwrap();
    assert_eq!(lanes, "[(1, 2, 3, 4), (0, 0, 0, 0), (0, 0.5, 0, 0)]");
}

#[test]
fn bind_applies_the_schema() {
    let bind = Request::Bind { prim: path("/Asset/Box"), material: path("/Asset/Dust"), purpose: Default::default() };
    let folder = Folder::new();
    let added = changed_lines(&folder.open("asset.usda").edit(&[bind], &EditOptions::default()).unwrap().scene);
    assert_eq!(
        added[2..],
        ["+prepend apiSchemas = [\"MaterialBindingAPI\"]", "+)", "+rel material:binding = </Asset/Dust>"]
    );
}
