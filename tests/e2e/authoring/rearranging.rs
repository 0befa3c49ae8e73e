//! `move`, `copy` and `remove`.

use super::{ASSET, SCENE, arguments, studio};

#[test]
fn a_rename_changes_only_the_names() {
    for (old, new) in [("/W/Paint", "/W/Coat"), ("/W/Ball", "/W/Orb")] {
        let sandbox = studio();
        sandbox.author(&format!("move {old} {new}"));
        let quoted = |path: &str| format!("\"{}\"", &path[3..]);
        assert_eq!(sandbox.read("s.usda"), SCENE.replace(old, new).replace(&quoted(old), &quoted(new)));
    }
}

#[test]
fn the_default_prim_follows_its_name() {
    let sandbox = studio();
    sandbox.author("move /W /World");
    assert_eq!(sandbox.read("s.usda"), SCENE.replace("/W", "/World").replace("\"W\"", "\"World\""));
}

#[test]
fn a_move_takes_comments_and_the_overrides_of_other_choices() {
    let sandbox = studio();
    sandbox.author("move /W/Paint /W/Looks/");
    sandbox.has(&[
        "    def Scope \"Looks\"\n    {\n        # The paint.\n        def Material \"Paint\"\n",
        "0.5 # approved",
    ]);
    let said = sandbox.inspected("/W/Box --variant=/W{look=b}");
    assert!(said.lines().any(|line| line.contains("metallic") && line.contains("s.usda")), "{said}");
}

#[test]
fn another_layer_changes_only_when_it_may() {
    let sandbox = studio();
    assert!(sandbox.refuses("move /W/One/M /W/One/N", "conflict").contains("--layer source"));
    sandbox.refuses("move /W/One/M /W/Out --layer=source", "conflict");
    // The override on the other user of the asset follows too.
    sandbox.author("move /W/Two/M /W/Two/N --layer=source");
    assert_eq!(sandbox.read("asset.usda"), ASSET.replace("/M", "/N").replace("\"M\"", "\"N\""));
    assert_eq!(sandbox.read("s.usda"), SCENE.replace("over \"M\"", "over \"N\""));
}

#[test]
fn what_lies_below_an_inactive_prim_follows_too() {
    let sandbox = studio();
    let asleep = "def \"Off\" (active = false) {\n    def \"In\" (specializes = </W/Paint>) {\n        rel link = </W/Paint/S>\n    }\n}\n";
    sandbox.write("s.usda", format!("{SCENE}{asleep}"));
    sandbox.author("move /W/Paint /W/Coat");
    sandbox.has(&[&asleep.replace("Paint", "Coat")]);
}

#[test]
fn a_place_that_cannot_hold_the_prim_is_refused() {
    let sandbox = studio();
    sandbox.refuses("move /W/Paint /W/Ball", "conflict");
    sandbox.refuses("move /W/Ball /W/Ball/Inner", "bad-value");
    sandbox.refuses("move /W/Ball /W/Paint/", "encapsulation");
    sandbox.refuses("copy /W/Ball /W/Two/", "instance");
    sandbox.refuses("move /W/Paint /Paint", "conflict");
    sandbox.refuses("remove /W", "conflict");
}

#[test]
fn a_copy_points_into_itself_and_joins_the_collections() {
    let sandbox = studio();
    sandbox.author("copy /W/Paint /W/Twin");
    sandbox.author("copy /W/B* /W/More");
    sandbox.has(&[
        "# The paint.\n    def Material \"Twin\"",
        "</W/Twin/S.outputs:surface>",
        "over \"Twin\"",
        "includes = [</W/Ball>, </W/More/Ball>, </W/Box>, </W/More/Box>]",
    ]);
}

#[test]
fn what_another_layer_defines_is_referenced_or_deactivated() {
    let sandbox = studio();
    assert!(sandbox.author("copy /W/Two/M /W/Mine").stdout.contains("only a reference"));
    assert!(sandbox.author("remove /W/One/G").stdout.contains("only deactivated"));
    sandbox.has(&["prepend references = </W/Two/M>", "active = false"]);
    assert_eq!(sandbox.read("asset.usda"), ASSET);
}

#[test]
fn a_removal_leaves_nothing_that_points_at_the_prim() {
    let sandbox = studio();
    sandbox.image("red.png", &[200, 0, 0]);
    sandbox.author("set /W/Paint diffuseColor=red.png");
    sandbox.author("remove /W/Paint/DiffuseColorTexture /W/Paint/UVs");
    assert_eq!(sandbox.read("s.usda"), SCENE);
    sandbox.author("remove /W/Paint /W/Ball");
    let text = sandbox.read("s.usda");
    assert!(["Paint", "paint", "Ball"].iter().all(|name| !text.contains(name)), "{text}");
}

#[test]
fn a_named_choice_keeps_the_edit_inside() {
    let sandbox = studio();
    sandbox.author("remove /W/Box --variant=/W{look=b}");
    sandbox.author("new /W/Extra --variant=/W{look=a}");
    sandbox.author("new /W/Extra --variant=/W{look=b}");
    sandbox.author("move /W/Extra /W/Renamed --variant=/W{look=b}");
    let dump = |choice: &str| sandbox.run(&arguments(&format!("dump --variant=/W{{look={choice}}}"))).exits(0).stdout;
    assert!(dump("a").contains("/W/Extra") && !dump("a").contains("/W/Renamed"));
    assert!(dump("b").contains("/W/Renamed") && !dump("b").contains("/W/Extra"));
    let text = sandbox.read("s.usda");
    assert!(text.find("active = false") > text.find("\"b\" {"), "{text}");
    sandbox.author("new /Outside");
    sandbox.refuses("remove /Outside --variant=/W{look=b}", "conflict");
    sandbox.refuses("move /W/Paint /W/Coat --variant=/W{look=b}", "conflict");
}

#[test]
fn a_move_that_changes_the_material_of_a_prim_warns() {
    let sandbox = studio();
    sandbox.write(
        "s.usda",
        ASSET.replace("def Sphere \"G\"", "def Scope \"G\"").replace("</A/M>\n", "</A/M>\ndef Cube \"C\" {}\n"),
    );
    assert!(sandbox.refuses("move /A/G/C /A/C --strict", "strict").contains("does not get `/A/M`"));
    assert!(studio().refuses("move /W/Paint/S /W/One/M/Other --strict", "strict").contains("still connected"));
}

#[test]
fn a_copy_by_reference_outlives_its_original() {
    let sandbox = studio();
    sandbox.write("below.usda", SCENE);
    sandbox.write("s.usda", "#usda 1.0\n(subLayers = [@below.usda@])\n");
    for line in ["copy /W/Ball /W/Twin", "copy /W/One /W/Three", "remove /W/Ball /W/One/G"] {
        sandbox.run(&arguments(line)).exits(0);
    }
    // A pattern names only active prims.
    let is_active = |prim: &str| {
        let said = sandbox.run(&arguments(&format!("copy {prim}* /W/More --dry-run"))).stderr;
        !said.contains("no prim matches")
    };
    assert_eq!(["/W/Ball", "/W/One/G", "/W/Twin", "/W/Three/G"].map(is_active), [false, false, true, true]);

    // No override reaches a copy that only another choice has.
    sandbox.run(&arguments("copy /W/Box /W/Crate --variant=/W{look=b}")).exits(0);
    assert!(sandbox.refuses("remove /W/Box", "conflict").contains("`/W/Crate` would be deactivated"));
}

#[test]
fn a_prototype_goes_only_with_its_instancer() {
    let sandbox = studio();
    let instancer = "def PointInstancer \"Many\" {\n    rel prototypes = [</W/Ball>, </W/Box>]\n}\n";
    sandbox.write("s.usda", format!("{SCENE}{instancer}"));
    assert!(sandbox.refuses("remove /W/Ball", "conflict").contains("protoIndices"));
    sandbox.author("remove /W/Ball /Many");
}

#[test]
fn comments_that_touch_the_first_line_stay_with_the_layer() {
    const HEAD: &str = "#usda 1.0\n# Copyright\n# Studio\n";
    for line in ["remove /A", "move /A /B/", "copy /A /C"] {
        let sandbox = studio();
        sandbox.write("s.usda", format!("{HEAD}def Scope \"A\" {{\n}}\ndef Scope \"B\" {{\n}}\n"));
        sandbox.author(line);
        let text = sandbox.read("s.usda");
        assert!(text.starts_with(HEAD) && text.matches("Studio").count() == 1, "{text}");
    }
}

#[test]
fn the_comment_of_a_list_item_stays_and_goes_with_it() {
    let sandbox = studio();
    sandbox.write("s.usda", SCENE.replace("[</W/Ball>, </W/Box>]", "[\n  </W/Ball>, # first\n  </W/Box> # second\n]"));
    sandbox.author("copy /W/B* /W/More");
    sandbox.has(&["[\n  </W/Ball>, # first\n  </W/More/Ball>,\n  </W/Box>, # second\n  </W/More/Box>\n]"]);
    sandbox.author("remove /W/Ball /W/More");
    sandbox.has(&["[\n  </W/Box>, # second\n]"]);
    assert!(!sandbox.read("s.usda").contains("first"));
}
