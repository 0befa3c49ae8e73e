//! An edit of one choice leaves the others as they were.

use usdlook_edit::{Destination, Edit, EditOptions, Refusal, RefusalKind, Request, Scene, Session};
use usdlook_material::{Bindings, Purpose};
use usdlook_stage::{Selection, Time};

use crate::{Folder, assignment, into, path, set};

const ROUGHNESS: &str = "/Asset/M/S.inputs:roughness";

/// An asset whose root prim has this metadata and this text in its body.
fn asset(metadata: &str, body: &str) -> String {
    format!(
        r#"#usda 1.0
(defaultPrim = "Asset")
def Xform "Asset" ({metadata}) {{
    def Cube "Box" {{}}
    def Material "Other" {{}}
    def Material "M" {{
        token outputs:surface.connect = </Asset/M/S.outputs:surface>
        def Shader "S" {{
            uniform token info:id = "UsdPreviewSurface"
            token outputs:surface
        }}
    }}
    {body}
}}
"#
    )
}

fn rough(value: f64) -> String {
    format!("over \"M\" {{\nover \"S\" {{\nfloat inputs:roughness = {value}\n}}\n}}\n")
}

fn set_of(name: &str, choices: &[(&str, &str)]) -> String {
    let choices: String = choices.iter().map(|(choice, body)| format!("\"{choice}\" {body}\n")).collect();
    format!("variantSet \"{name}\" = {{\n{choices}}}\n")
}

fn selects(set: &str, choice: &str) -> String {
    format!("variantSets = \"{set}\"; variants = {{string {set} = \"{choice}\"}}")
}

/// `red` is selected and says nothing. `blue` has a roughness.
fn looks() -> String {
    asset(&selects("look", "red"), &set_of("look", &[("red", "{}"), ("blue", &format!("{{\n{}}}", rough(0.75)))]))
}

/// Holds the text as `a.usda`, and `user.usda`, which references it.
fn folder(text: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.usda", text);
    folder.write("user.usda", "#usda 1.0\ndef \"Asset\" (references = @a.usda@) {}\n");
    folder
}

fn choices(text: &str) -> Vec<Selection> {
    text.split_whitespace().map(|choice| format!("/Asset{{{choice}}}").parse().unwrap()).collect()
}

fn inside(text: &str) -> EditOptions {
    EditOptions { variants: choices(text), ..EditOptions::default() }
}

fn number(scene: &Scene, attribute: &str, under: &str) -> Option<f64> {
    let stage = scene.stage().with_selections(&choices(under));
    Some(stage.property(path(attribute))?.value(Time::Default)?.doubles()[0])
}

fn bind(scene: &Scene, prim: &str, material: &str, options: &EditOptions) -> Result<Edit, Refusal> {
    scene.edit(&[Request::Bind { prim: path(prim), material: path(material), purpose: Default::default() }], options)
}

fn bound(scene: &Scene, under: &str) -> Option<String> {
    let stage = scene.stage().with_selections(&choices(under));
    let prim = stage.prim(path("/Asset/Box")).unwrap();
    Some(Bindings::at(prim).resolve(prim, Purpose::PREVIEW)?.binding.material.path.to_string())
}

#[test]
fn a_value_stays_in_the_named_or_the_selected_choice_wherever_the_set_comes_from() {
    let folder = folder(&looks());
    for name in ["a.usda", "user.usda"] {
        for destination in [Destination::Scene, Destination::Source, Destination::Overlay(folder.path("top.usda"))] {
            for (named, expected) in [
                ("", [Some(0.25), Some(0.75)]),
                ("look=red", [Some(0.25), Some(0.75)]),
                ("look=blue", [None, Some(0.25)]),
            ] {
                let options = EditOptions { destination: destination.clone(), ..inside(named) };
                let scene = set(&folder.open(name), "/Asset/M", "roughness=0.25", &options).unwrap().scene;
                let found = ["look=red", "look=blue"].map(|under| number(&scene, ROUGHNESS, under));
                assert_eq!(found, expected, "{name} {destination:?} {named}");
            }
        }
    }
}

#[test]
fn a_value_that_no_choice_authors_holds_for_all_unless_one_is_named() {
    let folder = folder(&looks());
    for (named, blue) in [("", Some(1.0)), ("look=red", None)] {
        let edited = set(&folder.open("user.usda"), "/Asset/M", "metallic=1", &inside(named)).unwrap().scene;
        let found = ["look=red", "look=blue"].map(|under| number(&edited, "/Asset/M/S.inputs:metallic", under));
        assert_eq!(found, [Some(1.0), blue]);
    }
}

#[test]
fn a_nested_choice_is_written_inside_the_one_around_it() {
    let shades = |dark: f64| {
        let set = set_of("shade", &[("light", "{}"), ("dark", &format!("{{\n{}}}", rough(dark)))]);
        format!("({}) {{\n{set}}}", selects("shade", "light"))
    };
    let folder =
        folder(&asset(&selects("look", "red"), &set_of("look", &[("red", &shades(0.5)), ("blue", &shades(0.75))])));
    for name in ["a.usda", "user.usda"] {
        for named in ["", "look=red", "shade=light"] {
            let scene = set(&folder.open(name), "/Asset/M", "roughness=0.25", &inside(named)).unwrap().scene;
            let all = ["look=red shade=light", "look=red shade=dark", "look=blue shade=light", "look=blue shade=dark"];
            let found = all.map(|under| number(&scene, ROUGHNESS, under));
            assert_eq!(found, [Some(0.25), Some(0.5), None, Some(0.75)], "{name} {named}");
        }
    }
}

#[test]
fn a_binary_layer_takes_an_edit_inside_a_choice() {
    for name in ["asset.usdc", "asset.usdz"] {
        let folder = Folder::new();
        let scene = set(&folder.open(name), "/Asset/Paint", "clearcoat=0.25", &inside("wear=new")).unwrap().scene;
        let found =
            ["wear=new", "wear=old"].map(|under| number(&scene, "/Asset/Paint/Surface.inputs:clearcoat", under));
        assert_eq!(found, [Some(0.25), Some(0.125)]);
    }
}

#[test]
fn what_cannot_stay_in_one_choice_is_refused_with_a_way_that_works() {
    let unselected = folder(&looks().replace("; variants = {string look = \"red\"}", ""));
    let refusal = set(&unselected.open("a.usda"), "/Asset/M", "roughness=0.25", &inside("")).err().unwrap();
    assert_eq!(refusal.kind, RefusalKind::Conflict);
    assert!(refusal.help.unwrap().contains("--variant '/Asset{look=blue}'"));

    let hidden = folder(&looks().replace("token outputs:surface\n", "token outputs:surface\nfloat inputs:ior = 1\n"));
    let scene = hidden.open("a.usda");
    let refusal = set(&scene, "/Asset/M", "ior=2", &inside("look=red")).err().unwrap();
    assert_eq!(refusal.kind, RefusalKind::NoEffect);
    assert!(refusal.help.unwrap().contains("leave out `--variant`"));
    let unset = Request::Unset { prim: path("/Asset/M"), name: "ior".into() };
    assert_eq!(scene.edit(&[unset], &inside("look=red")).err().unwrap().kind, RefusalKind::NoEffect);
    assert_eq!(set(&scene, "/Asset/M", "ior=2", &inside("look=green")).err().unwrap().kind, RefusalKind::NotFound);
}

#[test]
fn a_binding_spares_what_another_choice_binds_above_the_prim() {
    let looks = set_of("look", &[("red", "{}"), ("blue", "{\nrel material:binding = </Asset/Other>\n}")]);
    let folder = folder(&asset(&selects("look", "red"), &looks));
    for name in ["a.usda", "user.usda"] {
        let scene = bind(&folder.open(name), "/Asset/Box", "/Asset/M", &inside("")).unwrap().scene;
        assert_eq!(["look=red", "look=blue"].map(|under| bound(&scene, under).unwrap()), ["/Asset/M", "/Asset/Other"]);
    }
}

#[test]
fn a_material_of_one_choice_is_bound_only_there() {
    let looks = set_of("look", &[("red", "{\ndef Material \"Red\" {}\n}"), ("blue", "{}")]);
    let folder = folder(&asset(&selects("look", "red"), &looks));
    let scene = bind(&folder.open("a.usda"), "/Asset/Box", "/Asset/Red", &inside("")).unwrap().scene;
    assert_eq!((bound(&scene, "look=red"), bound(&scene, "look=blue")), (Some("/Asset/Red".into()), None));
}

#[test]
fn a_material_outside_the_named_choice_is_edited_only_if_no_other_choice_uses_it() {
    for (blue, is_refused) in [("/Asset/Other", false), ("/Asset/M", true), ("/Asset/Heir", true)] {
        let binds = |material: &str| format!("{{\nrel material:binding = <{material}>\n}}");
        let looks = set_of("look", &[("red", &binds("/Asset/M")), ("blue", &binds(blue))]);
        let heir = "def Material \"Heir\" (inherits = </Asset/M>) {}";
        let folder = folder(&asset("", &format!("{heir}\ndef Cube \"Crate\" (variantSets = \"look\") {{\n{looks}}}")));
        let options = EditOptions { variants: vec!["/Asset/Crate{look=red}".parse().unwrap()], ..inside("") };
        for prim in ["/Asset/Crate", "/Asset/M", "/Asset/M/S"] {
            assert_eq!(set(&folder.open("a.usda"), prim, "roughness=0.25", &options).is_err(), is_refused, "{prim}");
        }
    }
}

#[test]
fn a_file_that_two_choices_share_is_not_edited_for_one() {
    let shared = "(references = @shared.usda@</Shared>) {}";
    let folder = folder(&asset(&selects("look", "red"), &set_of("look", &[("red", shared), ("blue", shared)])));
    folder.write("shared.usda", format!("#usda 1.0\nover \"Shared\" {{\n{}}}\n", rough(0.5)));
    let (scene, red) = (folder.open("a.usda"), choices("look=red"));
    let in_source = EditOptions { variants: red, ..into(Destination::Source) };
    assert_eq!(set(&scene, "/Asset/M", "roughness=0.25", &in_source).err().unwrap().kind, RefusalKind::Conflict);
    let edited = set(&scene, "/Asset/M", "roughness=0.25", &inside("look=red")).unwrap().scene;
    assert_eq!(["look=red", "look=blue"].map(|under| number(&edited, ROUGHNESS, under)), [Some(0.25), Some(0.5)]);
}

#[test]
fn a_choice_that_an_edit_names_does_not_stay_selected() {
    let folder = folder(&looks());
    let mut session = Session::new(folder.open("a.usda"));
    session.edit(&[assignment("/Asset/M", "roughness=0.25")], &inside("look=blue")).unwrap();
    assert_eq!(["", "look=blue"].map(|under| number(session.scene(), ROUGHNESS, under)), [None, Some(0.25)]);
}

#[test]
fn a_choice_that_another_set_hides_for_now_is_spared_too() {
    let authors = |value| format!("{{\n{}}}", rough(value));
    let sets = set_of("wear", &[("old", &authors(0.5)), ("new", "{}")])
        + &set_of("look", &[("red", "{}"), ("blue", &authors(0.75))]);
    let metadata = r#"variantSets = ["wear", "look"]; variants = {string wear = "old"; string look = "red"}"#;
    let folder = folder(&asset(metadata, &sets));
    let scene = set(&folder.open("user.usda"), "/Asset/M", "roughness=0.25", &inside("")).unwrap().scene;
    assert_eq!(["", "wear=new look=blue"].map(|under| number(&scene, ROUGHNESS, under)), [Some(0.25), Some(0.75)]);
}

#[test]
fn a_set_that_the_layer_holds_but_does_not_list_takes_no_edit() {
    let folder = folder(&looks());
    folder.write(
        "user.usda",
        folder.text("user.usda").replace("{}", &format!("{{\n{}}}", set_of("look", &[("red", "{}")]))),
    );
    let refusal = set(&folder.open("user.usda"), "/Asset/M", "roughness=0.25", &inside("look=red")).err().unwrap();
    assert_eq!(refusal.kind, RefusalKind::NoEffect);
}
