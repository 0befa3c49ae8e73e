//! Pairs of choices, the limits of the search, and faults that only some instances or samples have.

use crate::sandbox::Sandbox;
use crate::scenes::{asset, found, material};

/// Each finding of `a.usda` as its rule and the selections that show it. A `;` is a line break.
fn findings(text: &str, others: &[(&str, &str)]) -> Vec<String> {
    let sandbox = Sandbox::new(&[("a.usda", format!("#usda 1.0\n{}\n", text.replace(';', "\n")))]);
    for (name, text) in others {
        sandbox.write(name, text.replace(';', "\n"));
    }
    let report = sandbox.run(&["check", "--format=json", "a.usda"]).json();
    let describe = |finding: &serde_json::Value| {
        let mut variants: Vec<_> = finding["variants"].as_array().into_iter().flatten().map(|v| v.as_str()).collect();
        variants.sort();
        let words: Vec<&str> = finding["rule"].as_str().into_iter().chain(variants.into_iter().flatten()).collect();
        words.join(" ")
    };
    report["diagnostics"].as_array().unwrap().iter().map(describe).collect()
}

const GEO: &str = r#"def Mesh "Geo" (apiSchemas = ["MaterialBindingAPI"]) {};"#;
const BINDS: &str = r#"over "Geo" {;rel material:binding = </A/M>;};"#;
const REMOVES: &str = r#"over "M" (active = false) {};"#;

/// A set with the empty choice `off`, and `on`.
fn switch(name: &str, on: &str) -> String {
    format!(r#"variantSet "{name}" = {{;"off" {{}};"on" {on};}};"#)
}

fn prim(sets: &str, body: &str) -> String {
    let selected = r#"variants = {;string a = "off";string b = "off";}"#;
    format!(r#"def "A" (variantSets = [{sets}];{selected}) {{;{GEO}{}{body}}}"#, material("M", ""))
}

#[test]
fn two_choices_that_break_only_together_are_found_in_either_order_and_nested() {
    let (binds, removes) = (format!("{{;{BINDS}}}"), format!("{{;{REMOVES}}}"));
    for sets in [r#""a", "b""#, r#""b", "a""#] {
        let flat = prim(sets, &(switch("a", &binds) + switch("b", &removes).as_str()));
        assert_eq!(findings(&flat, &[]), ["dangling-binding /A{a=on} /A{b=on}"]);

        let inner = format!(r#"(variantSets = "c") {{;{}}}"#, switch("c", &binds));
        let nested = prim(sets, &(switch("a", &inner) + switch("b", &removes).as_str()));
        assert_eq!(findings(&nested, &[]), ["dangling-binding /A{a=on} /A{b=on} /A{c=on}"]);
    }
}

#[test]
fn the_set_of_a_user_is_paired_with_that_of_its_asset() {
    let used = format!("#usda 1.0;{};", prim(r#""a""#, &switch("a", &format!("{{;{BINDS}}}"))));
    let own = switch("own", &format!("{{;{REMOVES}}}"));
    let scene = format!(
        r#"def "Plain" (references = @./used.usda@</A>) {{}}
        def "Q" (references = @./used.usda@</A>;variantSets = "own") {{;{own}}}"#
    );
    assert_eq!(findings(&scene, &[("used.usda", &used)]), ["dangling-binding /Q{a=on} /Q{own=on}"]);
}

#[test]
fn a_property_on_one_user_does_not_hide_a_choice_from_the_others() {
    let dangles = switch("a", "{;rel material:binding = </A/Gone>;}");
    let used = format!("#usda 1.0;{};", prim(r#""a""#, &dangles));
    let user = |name: &str, body: &str| {
        format!(r#"def "{name}" (references = @./used.usda@</A>;apiSchemas = ["MaterialBindingAPI"]) {{;{body};}};"#)
    };
    for name in ["First", "Rebound"] {
        let scene = user(name, &format!("rel material:binding = </{name}/M>")) + user("Plain", "").as_str();
        assert_eq!(findings(&scene, &[("used.usda", &used)]), ["dangling-binding /Plain{a=on}"]);
    }

    let used = format!("#usda 1.0;{};", prim(r#""a""#, &switch("a", "{}")));
    let placed = r#"double3 xformOp:translate = (1, 0, 0);uniform token[] xformOpOrder = ["xformOp:translate"]
        token visibility = "inherited";uniform token purpose = "render""#;
    let copies: String = (0..65).map(|index| user(&format!("U{index}"), placed)).collect();
    assert_eq!(findings(&copies, &[("used.usda", &used)]), [""; 0]);
}

#[test]
fn overriding_users_past_the_limit_draw_a_note() {
    let used = format!("#usda 1.0;{};", prim(r#""a""#, &switch("a", &format!("{{;{BINDS}}}"))));
    let scene = |count: usize| -> String {
        let user = |index| format!(r#"def "U{index}" (references = @./used.usda@</A>) {{;over "Geo" {{}};}};"#);
        (0..count).map(user).collect()
    };
    assert_eq!(findings(&scene(64), &[("used.usda", &used)]), [""; 0]);
    assert_eq!(findings(&scene(65), &[("used.usda", &used)]), ["unchecked-variants"]);
}

#[test]
fn an_over_that_too_many_choices_might_define_draws_a_note() {
    let scene = |count: usize| {
        let choices: String = (0..count).map(|index| format!(r#""c{index}" {{}};"#)).collect();
        format!(r#"def "A" (variantSets = "v") {{;{BINDS}variantSet "v" = {{;{choices}}};}}"#)
    };
    assert_eq!(findings(&scene(256), &[]), ["ignored-override"]);
    assert_eq!(findings(&scene(257), &[]), ["unchecked-variants"]);
}

#[test]
fn diff_says_where_sets_nest_too_deep_to_compare() {
    let nest = |inner: String, level| {
        format!("(variantSets = \"v{level}\") {{\nvariantSet \"v{level}\" = {{\n\"on\" {inner}\n}}\n}}")
    };
    for (depth, warns) in [(16, false), (17, true)] {
        let text = format!("#usda 1.0\ndef \"A\" {}\n", (0..depth).fold("{}".to_owned(), nest));
        let run = Sandbox::new(&[("a.usda", text)]).run(&["diff", "a.usda", "a.usda"]).exits(0);
        assert_eq!(run.stderr.contains("the choices of `v0` are not tried"), warns, "{}", run.stderr);
    }
}

#[test]
fn a_collection_is_followed_into_the_repeated_instances_of_a_very_large_stage() {
    let filling: String = (0..600).map(|index| format!("def \"F{index}\" {{}};")).collect();
    let reads = material("Worn", "float inputs:metallic.connect = <../R.outputs:result>").replace(
        r#"def Shader "S""#,
        r#"def Shader "R" {;uniform token info:id = "UsdPrimvarReader_float";string inputs:varname = "wear"
        float outputs:result;};def Shader "S""#,
    );
    let instance = |index| format!("def \"I{index}\" (instanceable = true;references = </Proto>) {{}};");
    let instances: String = (0..600).map(instance).collect();
    let members = [
        "rel collection:c:includes = </W/I417/Geo>",
        r#"pathExpression collection:c:membershipExpression = "/W/I41[7]//G*""#,
    ];
    for members in members {
        let scene = format!(
            r#"class "Proto" {{;def Mesh "Geo" {{}};{filling}}};{reads}
            def "W" (apiSchemas = ["MaterialBindingAPI", "CollectionAPI:c"]) {{;{members}
            rel material:binding:collection:c = [</W.collection:c>, </Worn>];{instances}}}"#
        );
        assert_eq!(findings(&scene, &[]), ["missing-primvar"], "{members}");
    }
}

#[test]
fn an_ignore_comment_hides_only_its_own_sample() {
    let lines = |samples: &str| {
        let input = format!("float inputs:roughness.timeSamples = {{\n{samples}\n}}");
        found(&Sandbox::new(&[("a.usda", asset(&material("M", &input)))]), &[])
    };
    let ignore = "# usdlook: ignore[out-of-range]";
    assert_eq!(lines("1: 2,\n2: 3,"), ["warning out-of-range a.usda:9"]);
    assert_eq!(lines(&format!("1: 2, {ignore}\n2: 3,\n3: 4,")), ["warning out-of-range a.usda:10"]);
    assert_eq!(lines(&format!("1: 2, 2: 3, {ignore}\n{ignore}\n3: 4,")), [""; 0]);
    assert_eq!(lines("1: 2, # usdlook: ignore[non-finite]\n2: 3,"), ["warning out-of-range a.usda:9"]);
}
