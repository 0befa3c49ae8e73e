//! Images as values, `connect`, `publish`, `--create`, and bindings.

use super::{ASSET, SCENE, arguments, studio};

#[test]
fn an_image_makes_a_node_and_the_next_takes_its_place() {
    let sandbox = studio();
    sandbox.image("red.png", &[200, 0, 0]);
    sandbox.image("leaf.png", &[0, 200, 0, 100]);
    sandbox.image("Oak_ORM.png", &[1, 2, 3]);
    sandbox.author("set /W/Paint diffuseColor=red.png");
    let first = sandbox.read("s.usda");
    sandbox.author("set /W/Paint diffuseColor=leaf.png");
    assert_eq!(sandbox.read("s.usda"), first.replace("red.png", "leaf.png"));

    sandbox.author("set /W/Paint opacity=leaf.png roughness=Oak_ORM.png clearcoat=red.png:b");
    sandbox.has(&["OpacityTexture.outputs:a>", "RoughnessTexture.outputs:g>", "ClearcoatTexture.outputs:b>"]);
    sandbox.refuses("set /W/Paint roughness=red.png", "connected");
    sandbox.refuses("set /W/Paint emissiveColor=red.png:r", "connection-type");
    sandbox.refuses("set /W/Paint emissiveColor=none.png --strict", "strict");
}

#[test]
fn connect_refuses_by_the_names_of_the_rules() {
    let sandbox = studio();
    sandbox.author("new /W/M --shader=open_pbr_surface");
    for node in ["A", "B"] {
        sandbox.run(&arguments(&format!("new /W/M/{node} --shader=ND_add_float"))).exits(0);
    }
    sandbox.run(&arguments("connect /W/M/A in1=B")).exits(0);
    sandbox.author("connect /W/M specular_roughness=/W/M/A.out");
    sandbox.has(&["inputs:specular_roughness.connect = </W/M/A.outputs:out>"]);
    assert!(sandbox.refuses("connect /W/M base_color=A", "connection-type").contains("ND_convert_float_color3"));
    sandbox.refuses("connect /W/M/B in1=A", "connection-cycle");
    sandbox.refuses("connect /W/M/B in1=B", "connection-cycle");
    sandbox.refuses("connect /W/Paint roughness=/W/M/A", "encapsulation");
    sandbox.refuses("connect /W/M coat_weight=A.rgb", "unknown-name");
}

#[test]
fn a_value_in_another_choice_is_no_cycle_and_stays() {
    let sandbox = studio();
    sandbox.image("red.png", &[200, 0, 0]);
    sandbox.author("set /W/Paint clearcoat=red.png");
    assert!(sandbox.author("connect /W/Paint metallic=ClearcoatTexture.g").stdout.contains("inside `/W{look=a}`"));
}

#[test]
fn a_published_input_keeps_its_value_in_every_choice() {
    let sandbox = studio();
    sandbox.author("publish /W/Paint roughness metallic=metal");
    sandbox.has(&["\n        float inputs:roughness = 0.5 # approved\n", "float inputs:metal = 1"]);
    assert!(sandbox.author("set /W/Ball roughness=0.25").stdout.starts_with("/W/Paint.inputs:roughness: 0.5 -> 0.25"));
    sandbox.refuses("publish /W/Paint/S roughness", "connected");
}

#[test]
fn publishing_does_not_hide_the_value_of_another_user_of_the_asset() {
    let said = studio().refuses("publish /W/Two/M metallic --layer=source", "conflict");
    assert!(said.contains("/W/One/M/S.inputs:metallic"), "{said}");

    let sandbox = studio();
    sandbox.write(
        "s.usda",
        SCENE
            .replace("    def Sphere", "    def Material \"Heir\" (specializes = </W/Paint>) {\n    }\n    def Sphere"),
    );
    assert!(sandbox.refuses("publish /W/Heir metallic", "conflict").contains("under `/W{look=b}`"));
}

#[test]
fn a_new_choice_leaves_the_others_as_they_looked() {
    let sandbox = studio();
    let roughness = |choice: &str| {
        let said = sandbox.inspected(&format!("/W/Ball --variant=/W{{{choice}}}"));
        ["0.5", "0.125"]
            .into_iter()
            .find(|value| said.lines().any(|line| line.contains("roughness") && line.contains(value)))
    };
    assert!(
        sandbox
            .run(&arguments("set /W/Ball roughness=0.125 --variant=/W{wear=new}"))
            .exits(2)
            .stderr
            .contains("--create")
    );
    sandbox.author("set /W/Ball roughness=0.125 --variant=/W{wear=new} --create");
    assert_eq!(["wear=new", "wear=default", "look=b"].map(roughness), [Some("0.125"), Some("0.5"), Some("0.5")]);
    sandbox.has(&["# approved"]);
    sandbox.refuses("set /W/Ball roughness=1 --create", "bad-command");
}

#[test]
fn a_material_of_a_library_is_referenced_once() {
    let sandbox = studio();
    sandbox.write("lib.usda", ASSET);
    sandbox.author("unbind /W/B*");
    sandbox.author("bind /W/Ball lib.usda");
    sandbox.author("bind /W/Box M --from=lib.usda");
    assert_eq!(sandbox.read("s.usda").matches("@./lib.usda@</A/M>").count(), 1);
    assert!(sandbox.inspected("/W/Box").contains("/W/Looks/M"));
    sandbox.refuses("bind /W/Ball Gold --from=lib.usda", "not-found");
}

#[test]
fn a_strength_decides_who_wins() {
    let sandbox = studio();
    sandbox.author("bind /W/One /W/Paint --strength=stronger");
    assert!(sandbox.inspected("/W/One/G").contains("/W/Paint (Material)"));
    sandbox.author("bind /W/One /W/Paint --strength=weaker");
    assert!(sandbox.inspected("/W/One/G").contains("/W/One/M (Material)"));
    assert!(!sandbox.read("s.usda").contains("strongerThan"));
}

#[test]
fn unbind_reaches_collections_choices_and_referenced_bindings() {
    let sandbox = studio();
    sandbox.author("unbind /W/Box");
    let expected = SCENE.replace(", </W/Box>]", "]").replace("                rel material:binding = </W/Paint>\n", "");
    assert_eq!(sandbox.read("s.usda"), expected);
    sandbox.refuses("unbind /W/Box", "not-found");
    sandbox.author("unbind /W/One/G");
    sandbox.has(&["rel material:binding = None"]);
}

#[test]
fn a_pattern_unbinds_every_member_of_a_list_in_another_layer() {
    let sandbox = studio();
    sandbox.write("below.usda", SCENE);
    sandbox.write("s.usda", "#usda 1.0\n(subLayers = [@below.usda@])\n");
    sandbox.run(&arguments("unbind /W/B*")).exits(0);
    for prim in ["/W/Ball", "/W/Box"] {
        assert!(!sandbox.inspected(prim).contains("/W/Paint"));
    }
    sandbox.refuses("unbind /W/Z*", "not-found");
}

#[test]
fn an_image_switches_on_what_it_feeds_unless_the_switch_is_authored() {
    let sandbox = studio();
    sandbox.image("leaf.png", &[0, 200, 0, 100]);
    sandbox.author("new /Pbr --shader=open_pbr_surface emission_color=leaf.png");
    sandbox.author("new /Gltf --shader=gltf_pbr alpha=leaf.png");
    sandbox.author("new /Standard --shader=standard_surface emission_color=leaf.png");
    sandbox.author("new /Dim --shader=standard_surface emission=0.25 emission_color=leaf.png");
    sandbox.has(&["emission_luminance = 1\n", "alpha_mode = 2\n", "emission = 1\n", "emission = 0.25\n"]);
}

#[test]
fn an_image_takes_the_place_of_one_that_is_read_through_the_same_nodes() {
    let sandbox = studio();
    for name in ["a_Gloss", "b_Gloss", "a_NormalDX", "b_NormalDX", "a_Leaf", "b_Leaf"] {
        sandbox.image(&format!("{name}.png"), &[128, 128, 255, 100]);
    }
    let values = "specular_roughness=a_Gloss.png normal=a_NormalDX.png opacity=a_Leaf.png base_color=a_Leaf.png:r";
    sandbox.author(&format!("new /M --shader=standard_surface {values}"));
    let first = sandbox.read("s.usda");
    sandbox.author(&format!("set /M {}", values.replace("=a_", "=b_")));
    assert_eq!(sandbox.read("s.usda"), first.replace("/a_", "/b_"));
    for input in ["specular_roughness", "normal", "base_color"] {
        sandbox.refuses(&format!("set /M {input}=a_Leaf.png"), "connected");
    }
}

#[test]
fn an_image_that_takes_the_place_of_tiles_repeats() {
    let sandbox = studio();
    sandbox.image("t.1001.png", &[200, 0, 0]);
    sandbox.image("red.png", &[200, 0, 0]);
    sandbox.author("set /W/Paint diffuseColor=t.<UDIM>.png");
    sandbox.author("set /W/Paint diffuseColor=red.png");
    sandbox.has(&["wrapS = \"repeat\"", "wrapT = \"repeat\""]);
}

#[test]
fn a_new_prim_takes_no_name_that_another_choice_has() {
    let sandbox = studio();
    sandbox.write("lib.usda", ASSET);
    sandbox.write("dust.wesl", crate::props::SHADER);
    sandbox.image("red.png", &[200, 0, 0]);
    sandbox.author("new /W/Looks/M --variant=/W{look=b}");
    sandbox.author("bind /W/Two lib.usda");
    sandbox.has(&["material:binding = </W/Looks/M2>"]);

    sandbox.author("set /W/Paint diffuseColor=red.png --variant=/W{look=b}");
    sandbox.author("set /W/Paint emissiveColor=red.png");
    sandbox.has(&["</W/Paint/UVs2.outputs:result>"]);

    sandbox.author("new /W/Looks/Ball --variant=/W{look=b}");
    sandbox.author("unbind /W/Ball");
    sandbox.author("set /W/Ball shader=dust.wesl");
    sandbox.has(&["material:binding = </W/Looks/Ball2>"]);
}

#[test]
fn a_binding_on_an_instance_covers_the_purposes_inside_unless_it_is_weaker() {
    let sandbox = studio();
    sandbox.write("asset.usda", ASSET.replace("material:binding", "material:binding:preview"));
    let said = sandbox.refuses("bind /W/Two /W/Paint --strength=weaker --strict", "strict");
    assert!(said.contains("wins for `preview`"), "{said}");
    sandbox.author("bind /W/Two /W/Paint --strength=weaker");
    let text = sandbox.read("s.usda");
    assert!(!text.contains("preview") && !text.contains("strongerThan"), "{text}");

    sandbox.author("bind /W/Two /W/Paint --strength=stronger --strict");
    assert!(sandbox.inspected("/W/Two/G").contains("/W/Paint (Material)"));
    sandbox.author("new /W/Next --bind=/W/Two --strict");
    assert!(sandbox.inspected("/W/Two/G").contains("/W/Next (Material)"));
}

#[test]
fn a_stronger_binding_warns_of_those_that_still_win() {
    let sandbox = studio();
    let said = sandbox.refuses("bind /W /W/One/M --strength=stronger --strict", "strict");
    assert!(said.contains("`/W.material:binding:collection:c`"), "{said}");
    sandbox.write("asset.usda", ASSET.replace("material:binding", "material:binding:full"));
    let said = sandbox.refuses("bind /W/One /W/Paint --strength=stronger --strict", "strict");
    assert!(said.contains("`/W/One/G.material:binding:full`"), "{said}");
}

#[test]
fn unbind_takes_collection_bindings_and_skips_the_unbound_prims_of_a_pattern() {
    let sandbox = studio();
    let said = sandbox.author("unbind /W/Ball").stdout;
    assert!(said.starts_with("/W.collection:c:includes: </W/Ball>, </W/Box> -> </W/Box>"), "{said}");
    sandbox.author("unbind /W/*");
    assert!(!sandbox.inspected("/W/Box").contains("/W/Paint"));
    sandbox.refuses("unbind /W/*", "not-found");
    sandbox.author("unbind /W");
    assert!(!sandbox.read("s.usda").contains("material:binding"));
}
