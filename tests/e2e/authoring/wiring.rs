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
