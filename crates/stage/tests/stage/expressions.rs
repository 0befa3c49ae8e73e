use usdlook_sdf::Token;
use usdlook_stage::{Collection, Stage, Time, Variables};

use crate::open;

fn text(stage: &Stage, path: &str) -> &'static str {
    stage.property(path.parse().unwrap()).unwrap().token(Time::Default).unwrap().as_str()
}

#[test]
fn path_expressions_are_simplified_and_spelled_as_pixar_does() {
    for (authored, spelled) in [
        ("(b+/C)+ ~(~../D)", "/A/b + /C + /D"),
        ("/B - (/C - /D) & %:e", "/B - (/C - /D) & %:e"),
        ("// - /B %_", "~/B"),
        ("/B + //", "//"),
        ("//{ isa:Mesh,1e3 and(not a( b = true )) }.x", r#"//{isa:"Mesh",1000 and not a(b=1)}.x"#),
    ] {
        let stage = open(&[("root", &format!("def \"A\" {{;pathExpression x = \"{authored}\";}}"))]);
        assert_eq!(text(&stage, "/A.x"), spelled);
    }
}

#[test]
fn path_expressions_cross_arcs_and_take_in_weaker_ones() {
    let root = r#"def "A" (references = @a.usda@</S>) {;pathExpression x = "%_ - c";}"#;
    let asset = r#"def "S" {;pathExpression x = "b /Outside //d %_";pathExpression[] y = ["/S/b", "/Outside"];}"#;
    let stage = open(&[("root", root), ("a", asset)]);
    assert_eq!(text(&stage, "/A.x"), "/A/b //d - /A/c");
    let array = stage.property("/A.y".parse().unwrap()).unwrap().value(Time::Default).unwrap();
    assert_eq!(array.texts(), ["/A/b", ""]);
}

fn members(properties: &str) -> String {
    let root = format!(
        r#"def "A" (apiSchemas = ["CollectionAPI:c"];kind = "group") {{;{properties}
        def SphereLight "Lamp" {{}};def "Crate" (kind = "assembly") {{}};}}"#
    );
    let stage = open(&[("root", &root)]);
    let collection = Collection::at(&stage, "/A.collection:c".parse().unwrap()).unwrap();
    stage.traverse().filter(|&prim| collection.contains(prim)).map(|prim| prim.name().as_str()).collect()
}

#[test]
fn predicates_take_typed_arguments_and_an_invalid_one_voids_the_expression() {
    for (expression, expected) in [
        ("//{kind(group, strict=true)}", "A"),
        ("//{kind(group, strict=1)}", "ACrate"),
        ("//{hasAPI:LightAPI}", "Lamp"),
        ("//{model:0}", "Lamp"),
        ("Lamp //{model:no}", ""),
        ("//{not unknown}", ""),
    ] {
        assert_eq!(members(&format!("pathExpression collection:c:membershipExpression = \"{expression}\"")), expected);
    }
}

#[test]
fn the_mode_chooses_between_targets_and_expression() {
    let expression = r#"pathExpression collection:c:membershipExpression = "Lamp""#;
    let with = |mode, rest| members(&format!("{expression};token collection:c:mode = \"{mode}\";{rest}"));
    let includes = "rel collection:c:includes = <Crate>";
    assert_eq!(
        [with("automatic", includes), with("expression", includes), with("relationship", "")],
        ["Crate", "Lamp", ""]
    );
}

#[test]
fn references_that_multiply_are_cut_short() {
    let link = |name: &str, next: &str| format!("pathExpression collection:{name}:membershipExpression = \"{next}\";");
    let doubling = (0..60).map(|step| link(&format!("d{step}"), &format!("%:d{0} %:d{0}", step + 1)));
    assert_eq!(members(&doubling.chain([link("c", "Lamp %:d0")]).collect::<String>()), "Lamp");
}

#[test]
fn variable_expressions_are_typed_and_lazy() {
    let stage = open(&[("root", r#"(expressionVariables = {;string S = "a";int2 PAIR = (1, 2);})"#)]);
    let variables = Variables::default().over(stage.root_layer());
    for (expression, expected) in [
        (r#""${S}\t${UNSET}\${S}""#, Some("a\t${UNSET}${S}")),
        (r#"if(defined("UNSET"), ${UNSET}, "b") "#, Some("b")),
        (r#"if(or(true, ${UNSET}), "b")"#, Some("b")),
        (r#"if(true, "b", 1)"#, None),
        (r#"if(true, "b", len())"#, None),
        (r#"at(["b", 1], 0)"#, None),
        (r#"at("abc", ${PAIR})"#, None),
        (r#"if(lt([1], [2]), "b")"#, None),
        (r#"if(contains([1], "b"), "b")"#, None),
        (r#"if(matches_regex([1], "b"), "b")"#, None),
    ] {
        let value = variables.expand(&format!("`{expression}`")).map(|text| Token::new(&text));
        assert_eq!(value.ok().map(Token::as_str), expected, "{expression}");
    }
}
