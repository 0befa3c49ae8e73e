//! A layer that others use is excused for what they supply, and not for what they override.

use crate::sandbox::Sandbox;
use crate::scenes::{asset, found, material, mesh};

/// The rule and the file of each finding in a folder with `asset.usda` and these layers. A `;` is a line break.
fn findings(body: &str, users: &[(&str, &str)]) -> Vec<String> {
    findings_with(&[], body, users)
}

fn findings_with(flags: &[&str], body: &str, users: &[(&str, &str)]) -> Vec<String> {
    let sandbox = Sandbox::new(&[("asset.usda", asset(&body.replace(';', "\n")))]);
    for (name, text) in users {
        sandbox.write(name, format!("#usda 1.0\n{}\n", text.replace(';', "\n")));
    }
    let without_line = |found: &String| found.split([' ', ':']).skip(1).take(2).collect::<Vec<_>>().join(" ");
    found(&sandbox, flags).iter().map(without_line).collect()
}

fn shot(overrides: &str) -> String {
    format!("def \"P\" (references = @./asset.usda@) {{;{overrides};}}")
}

const REBOUND: &str = r#"over "Geo" {;rel material:binding = </P/M>;};"#;

#[test]
fn a_dangling_binding_stays_a_fault_unless_a_user_supplies_its_target() {
    let body = mesh("/A/Gone") + material("M", "").as_str();
    let fault = ["dangling-binding asset.usda"];
    let supplied = material("Gone", "");
    for hiding in [REBOUND, r#"over "Geo" (active = false) {}"#, ""] {
        assert_eq!(findings(&body, &[("shot.usda", &shot(hiding))]), fault, "{hiding}");
        assert_eq!(findings(&body, &[("shot.usda", &shot(&format!("{hiding};{supplied}")))]), [""; 0], "{hiding}");
    }
    assert_eq!(findings(&body, &[("a.usda", &shot(REBOUND)), ("b.usda", &shot(&supplied))]), [""; 0]);
    assert_eq!(findings(&body, &[("a.usda", &shot(REBOUND)), ("b.usda", &shot(""))]), fault);
}

#[test]
fn users_are_followed_through_other_layers_and_variants() {
    let body = mesh("/A/Gone") + material("M", "").as_str();
    let set = format!(r#"def "S" (variantSets = "v") {{;variantSet "v" = {{;"x" {{;{};}};}};}}"#, shot(REBOUND));
    let set = set.replace("</P/M>", "</S/P/M>");
    let top = |inside: &str| {
        let prim = r#"def "T" (references = @./set.usda@</S>;variants = {string v = "x"})"#;
        format!(r#"{prim} {{;over "P" {{;{inside};}};}}"#)
    };
    assert_eq!(findings(&body, &[("set.usda", &set), ("top.usda", &top(""))]), ["dangling-binding asset.usda"]);
    assert_eq!(findings(&body, &[("set.usda", &set), ("top.usda", &top(&material("Gone", "")))]), [""; 0]);

    let above = r#"(subLayers = [@./asset.usda@]);over "A" {;over "Geo" {;rel material:binding = </A/M>;};}"#;
    assert_eq!(findings(&body, &[("above.usda", above)]), ["dangling-binding asset.usda"]);
}

#[test]
fn a_connection_or_a_primvar_that_a_user_merely_hides_is_reported() {
    let body = material("M", "float inputs:metallic.connect = </A/M/Gone.outputs:r>");
    let cut = r#"over "M" {;over "S" {;float inputs:metallic.connect = None;};}"#;
    assert_eq!(findings(&body, &[("shot.usda", &shot(cut))]), ["dangling-connection asset.usda"]);

    let reader = r#"def Shader "R" {;uniform token info:id = "UsdPrimvarReader_float";string inputs:varname = "wear"
        float outputs:result;};def Shader "S""#;
    let worn = material("Worn", "float inputs:metallic.connect = <../R.outputs:result>");
    let body = mesh("/A/Worn") + worn.replace(r#"def Shader "S""#, reader).as_str() + material("M", "").as_str();
    assert_eq!(findings(&body, &[("shot.usda", &shot(REBOUND))]), ["missing-primvar asset.usda"]);
    for supplied in [r#"over "Geo" {;float primvars:wear = 1;}"#, &format!("float primvars:wear = 1;{REBOUND}")] {
        assert_eq!(findings(&body, &[("shot.usda", &shot(supplied))]), [""; 0], "{supplied}");
    }
}

#[test]
fn a_class_excuses_only_what_it_or_a_prim_that_builds_on_it_supplies() {
    let body = mesh("/A/Gone");
    let class = |inside: &str| format!(r#"class "C" (references = @./asset.usda@) {{;{inside};}};"#);
    let heir = |inside: &str| format!(r#"{}def "H" (inherits = </C>) {{;{inside};}}"#, class(""));
    for unsupplied in [class(""), heir("")] {
        assert_eq!(findings(&body, &[("shot.usda", &unsupplied)]), ["dangling-binding asset.usda"], "{unsupplied}");
    }
    for supplied in [class(&material("Gone", "")), heir(&material("Gone", ""))] {
        assert_eq!(findings(&body, &[("shot.usda", &supplied)]), [""; 0], "{supplied}");
    }
}

#[test]
fn a_class_excuses_nothing_that_every_drawn_user_overrides() {
    let body = mesh("/A/Gone") + material("M", "").as_str();
    let class = r#"class "C" (references = @./asset.usda@) {};"#;
    let heir = |inside: &str| format!(r#"def "P" (inherits = </C>) {{;{inside};}}"#);
    for user in [shot(REBOUND), heir(REBOUND)] {
        let scene = format!("{class}{user}");
        assert_eq!(findings(&body, &[("shot.usda", &scene)]), ["dangling-binding asset.usda"], "{user}");
    }
    let supplying = format!("{class}{}", heir(&format!("{REBOUND}{}", material("Gone", ""))));
    assert_eq!(findings(&body, &[("shot.usda", &supplying)]), [""; 0]);
}

#[test]
fn a_choice_that_is_not_checked_excuses_only_what_it_supplies() {
    let selected = |inside: &str| {
        let set = format!(r#"def "S" (variantSets = "v") {{;variantSet "v" = {{;"x" {{;{};}};}};}}"#, shot(inside));
        findings_with(&["--variants", "selected"], &mesh("/A/Gone"), &[("set.usda", &set)])
    };
    assert_eq!(selected(""), ["dangling-binding asset.usda"]);
    assert_eq!(selected(&material("Gone", "")), [""; 0]);
}

#[test]
fn a_value_clip_is_excused_unless_it_has_too_many_uses_to_follow() {
    let below_a_clip = |depth: usize| {
        let mut layers = Vec::new();
        let mut used = "asset.usda".to_owned();
        for level in 0..depth {
            let choice = format!("(references = @./{used}@</A>) {{}}");
            let text = format!(r#"def "A" (variantSets = "v") {{;variantSet "v" = {{;"a" {choice};"b" {choice};}};}}"#);
            used = format!("l{level}.usda");
            layers.push((used.clone(), text));
        }
        let clip = format!(r#"asset[] assetPaths = [@./{used}@];string primPath = "/A";double2[] active = [(0, 0)]"#);
        layers.push(("top.usda".into(), format!(r#"def "A" (clips = {{;dictionary default = {{;{clip};}};}}) {{}}"#)));
        let layers: Vec<(&str, &str)> = layers.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
        findings_with(&["--variants", "selected"], &mesh("/A/Gone"), &layers)
    };
    assert_eq!(below_a_clip(0), [""; 0]);
    assert_eq!(below_a_clip(30), ["dangling-binding asset.usda"]);
}
