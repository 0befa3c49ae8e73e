use usdlook_stage::{Collection, Stage};

use crate::{open, stack};

fn children(stage: &Stage, path: &str) -> Vec<&'static str> {
    stage.prim(path.parse().unwrap()).unwrap().children().map(|child| child.name().as_str()).collect()
}

fn targets(stage: &Stage, path: &str) -> Vec<String> {
    stage.property(path.parse().unwrap()).unwrap().targets().iter().map(|target| target.path.to_string()).collect()
}

#[test]
fn arcs_rank_local_inherit_variant_reference_payload_specialize() {
    let root = r#"(subLayers = [@sub.usda@]);class "I" {};class "S" {};def "P" {};def "R" {}
        def "A" (specializes = </S>;payload = </P>;references = </R>;inherits = </I>;variantSets = "v";variants = {string v = "x"})
        {;variantSet "v" = {;"x" {};};}"#;
    let stage = open(&[("root", root), ("sub", r#"over "A" {}"#)]);
    assert_eq!(stack(&stage, "/A"), "root/A sub/A root/I root/A{v=x} root/R root/P root/S");
}

#[test]
fn classes_are_implied_across_references_and_specializes_stay_weakest() {
    let root = r#"class "I" {};class "S" {};def "A" (references = [@a.usda@</A>, @b.usda@</B>]) {}"#;
    let asset = r#"class "I" {};class "S" {};def "A" (inherits = </I>;specializes = </S>) {}"#;
    let stage = open(&[("root", root), ("a", asset), ("b", r#"def "B" {}"#)]);
    assert_eq!(stack(&stage, "/A"), "root/A root/I a/A a/I b/B root/S a/S");
}

#[test]
fn a_subroot_reference_brings_its_ancestors_variants() {
    let asset =
        r#"def "A" (variantSets = "v";variants = {string v = "x"}) {;variantSet "v" = {;"x" {;def "C" {};};};}"#;
    let stage = open(&[("root", r#"def "R" (references = @a.usda@</A/C>) {}"#), ("a", asset)]);
    assert_eq!(stack(&stage, "/R"), "root/R a/A{v=x}C");
    assert!(stage.errors().is_empty());
}

#[test]
fn a_variant_may_select_in_a_nested_set() {
    let root = r#"def "A" (variantSets = "v";variants = {string v = "x"}) {;variantSet "v" = {
        "x" (variantSets = "w";variants = {string w = "q"}) {;variantSet "w" = {;"p" {};"q" {};};};};}"#;
    let stage = open(&[("root", root)]);
    assert_eq!(stack(&stage, "/A"), "root/A root/A{v=x} root/A{v=x}{w=q}");
    assert_eq!(stack(&stage.with_selection("/A{w=p}".parse().unwrap()), "/A"), "root/A root/A{v=x} root/A{v=x}{w=p}");
}

#[test]
fn a_set_without_a_selection_takes_that_of_a_later_variant() {
    let root = r#"def "A" (variantSets = ["u", "v", "w"];variants = {string w = "x"}) {
        variantSet "u" = {;"p" {};"q" {};};variantSet "v" = {;"y" (variants = {string u = "p"}) {};}
        variantSet "w" = {;"x" (variants = {string v = "y"}) {};};}"#;
    let stage = open(&[("root", root)]);
    assert_eq!(stack(&stage, "/A"), "root/A root/A{u=p} root/A{v=y} root/A{w=x}");
}

#[test]
fn the_strongest_selection_counts_unless_another_has_been_followed() {
    let root = r#"def "A" (references = [@a.usda@</A>, @b.usda@</A>];variantSets = "v";variants = {string v = "x"}) {
        variantSet "v" = {;"x" (variants = {string w = "p"}) {};};}"#;
    let a = r#"def "A" (variantSets = ["w", "u"];variants = {string w = "q";string u = "q"}) {
        variantSet "w" = {;"p" {};"q" {};};variantSet "u" = {;"p" {};"q" {};};}"#;
    let b = r#"def "A" (variantSets = "late";variants = {string late = "x";string u = "p"}) {
        variantSet "late" = {;"x" (variantSets = "u") {;variantSet "u" = {;"p" {};"q" {};};};};}"#;
    let stage = open(&[("root", root), ("a", a), ("b", b)]);
    assert_eq!(stack(&stage, "/A"), "root/A root/A{v=x} a/A a/A{w=p} a/A{u=q} b/A b/A{late=x} b/A{late=x}{u=q}");
}

#[test]
fn an_instance_ignores_opinions_below_it() {
    let root = r#"def "A" (references = @a.usda@</A>;instanceable = true) {;over "C" {};def "Extra" {};}"#;
    let stage = open(&[("root", root), ("a", r#"def "A" {;def "C" {};}"#)]);
    assert_eq!((children(&stage, "/A"), stack(&stage, "/A/C")), (vec!["C"], "a/A/C".into()));
}

#[test]
fn relocates_move_prims_and_the_targets_that_name_them() {
    let root = r#"(relocates = {</A/Old>: </A/New>});def "A" (references = @a.usda@</A>) {;over "New" {};}"#;
    let stage =
        open(&[("root", root), ("a", r#"def "A" {;rel r = [</A/Old>, </Outside>];def "Old" {};def "Last" {};}"#)]);
    assert_eq!((children(&stage, "/A"), stack(&stage, "/A/New")), (vec!["New", "Last"], "root/A/New a/A/Old".into()));
    assert_eq!(targets(&stage, "/A.r"), ["/A/New"]);
    assert_eq!(stage.property("/A.r".parse().unwrap()).unwrap().dropped_targets().len(), 1);
}

#[test]
fn lists_are_edited_across_layers() {
    let root = r#"(subLayers = [@sub.usda@]);over "A" (delete references = </X>;append references = </Z>) {;prepend rel r = </Z>;}"#;
    let sub = r#"def "X" {};def "Y" {};def "Z" {};def "A" (references = [</X>, </Y>]) {;rel r = </X>;}"#;
    let stage = open(&[("root", root), ("sub", sub)]);
    assert_eq!(stack(&stage, "/A"), "root/A sub/A sub/Y sub/Z");
    assert_eq!(targets(&stage, "/A.r"), ["/Z", "/X"]);
}

#[test]
fn the_referring_stack_sets_the_variables() {
    let root = r#"(expressionVariables = {string LOD = "high"});def "A" (references = @a.usda@</A>) {}"#;
    let asset = r#"(expressionVariables = {string LOD = "low"});def "A" (references = @`if(eq(${LOD}, "low"), "", "${LOD}.usda")`@</A>) {}"#;
    assert_eq!(stack(&open(&[("root", root), ("a", asset), ("high", r#"def "A" {}"#)]), "/A"), "root/A a/A high/A");
}

#[test]
fn a_failed_arc_costs_only_itself() {
    let root = r#"(subLayers = [@root.usda@]);def "B" {};def "A" (references = [@gone.usda@, </Gone>, </A>, </B>]) {}"#;
    let stage = open(&[("root", root)]);
    assert_eq!((stack(&stage, "/A"), stage.errors().len()), ("root/A root/B".into(), 4));
}

#[test]
fn collections_expand_exclude_and_match() {
    let root = r#"def "A" (apiSchemas = ["CollectionAPI:tree", "CollectionAPI:only", "CollectionAPI:glob"]) {
        rel collection:tree:includes = </A>;rel collection:tree:excludes = </A/Box2>
        rel collection:only:includes = </A/Box1>;uniform token collection:only:expansionRule = "explicitOnly"
        uniform pathExpression collection:glob:membershipExpression = "(//Box* - Box1) //{isa:Sphere}"
        def "Box1" {;def Sphere "Ball" {};};def "Box2" {};}"#;
    let stage = open(&[("root", root)]);
    let members = |name: &str| {
        let collection = Collection::at(&stage, format!("/A.collection:{name}").parse().unwrap()).unwrap();
        stage.traverse().filter(|&prim| collection.contains(prim)).map(|prim| prim.name().as_str()).collect::<Vec<_>>()
    };
    assert_eq!(
        [members("tree"), members("only"), members("glob")],
        [vec!["A", "Box1", "Ball"], vec!["Box1"], vec!["Ball", "Box2"]]
    );
}

#[test]
fn an_implied_specialize_displaces_an_inherit_from_a_weaker_arc() {
    let root = r#"over "B" (references = @a.usda@</C>) {;def "Part" (references = @a.usda@</C>) {};};class "K" {;over "Part" {};}"#;
    let asset = r#"def "C" (specializes = </K>) {;def "Part" (inherits = </K>) {};}"#;
    assert_eq!(stack(&open(&[("root", root), ("a", asset)]), "/B/Part/Part"), "root/K a/C/Part root/K/Part");
}

#[test]
fn a_class_implied_under_a_lapsed_one_speaks_but_lists_no_children() {
    let root = r#"def "A" (payload = @a.usda@</A>) {};def "B" (specializes = </C>) {};def "C" {;over "G" {};}"#;
    let asset = r#"def "A" (inherits = </B>) {};over "B" {;over "G" {;def "H" (inherits = </C>) {};};}"#;
    let stage = open(&[("root", root), ("a", asset)]);
    assert_eq!((stack(&stage, "/A/G/H"), children(&stage, "/A/G/H")), ("root/C a/B/G/H".into(), vec![]));
}
