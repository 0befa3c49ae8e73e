//! `new`, and its folders of maps.

use super::{SCENE, arguments, studio};
use crate::props::SHADER;
use crate::sandbox::Sandbox;

const FLAT: &[u8] = &[128, 128, 255];

fn with_maps(names: &str) -> Sandbox {
    let sandbox = Sandbox::new::<&str>(&[]);
    names.split(' ').for_each(|name| sandbox.image(&format!("maps/{name}"), FLAT));
    sandbox
}

#[test]
fn a_scene_that_is_not_there_is_started_fit_to_publish() {
    let sandbox = with_maps("Oak_BaseColor.png");
    sandbox.run(&arguments("new /Oak --maps=maps --dry-run")).exits(0);
    assert!(!sandbox.path("s.usda").exists());
    sandbox.author("new /Oak --maps=maps roughness=0.25");
    sandbox.has(&["defaultPrim = \"Oak\"", "inputs:roughness = 0.25"]);
    sandbox.run(&arguments("check --strict --profile=publish")).exits(0);
}

#[test]
fn each_kind_of_definition_gets_its_own_terminal() {
    let sandbox = studio();
    sandbox.write("dust.wesl", SHADER);
    sandbox.author("new /W/Looks/Wesl --shader=dust.wesl --bind=/W/Two");
    sandbox.author("new /W/Looks/Pbr --shader=open_pbr_surface");
    sandbox.author("new /W/Looks/Omni --shader=OmniPBR");
    sandbox.author("new /W/Looks/Layers --shader=usdlook://pbr_layered.wesl");
    sandbox.write("Paint.mdl", "mdl 1.6;\nexport material Paint(float gloss = 0.5) = material();\n");
    sandbox.author("new /W/Looks/Mdl --shader=Paint.mdl gloss=0.25");
    sandbox.has(&[
        "def Scope \"Looks\"",
        "info:wesl:sourceAsset = @./dust.wesl@",
        "outputs:mtlx:surface.connect = </W/Looks/Pbr/Surface.outputs:out>",
        "outputs:mdl:surface.connect = </W/Looks/Omni/Surface.outputs:out>",
    ]);
    assert!(sandbox.inspected("/W/Two/G").contains("/W/Looks/Wesl"));
}

#[test]
fn making_the_material_that_a_binding_lacked_can_be_undone() {
    let sandbox = studio();
    sandbox.write("s.usda", SCENE.replace("binding = </W/Paint>", "binding = </W/Missing>"));
    sandbox.author("new /W/Missing");

    // A binding that is made after the edit still holds its undo back.
    sandbox.author("new /W/Later");
    sandbox.run(&arguments("bind /W/Two /W/Later")).exits(0);
    sandbox.refuses("apply edit.json --undo", "conflict");
}

#[test]
fn what_cannot_be_made_is_refused() {
    let sandbox = studio();
    sandbox.refuses("new /W/Paint", "conflict");
    sandbox.refuses("new /W/Paint/S/Inner", "encapsulation");
    sandbox.refuses("new /W/Two/Inner", "instance");
    sandbox.refuses("new /W/New --shader=UsdUVTexture", "bad-value");
    sandbox.refuses("new /W/New --bind=/W/Nothing", "not-found");
    sandbox.refuses("new /W/New --maps=nowhere", "not-found");
    assert!(sandbox.refuses("new /W/Paint/N --shader=noise3d", "ambiguous").contains("`ND_noise3d_float`"));
}

#[test]
fn a_packed_map_is_read_once_and_directx_is_flipped() {
    let sandbox = with_maps("oak_diff_1k.png OAK_ARM_1K.PNG oak_nor_dx_1k.png oak_disp_1k.png notes.png");
    let said = sandbox.author("new /Oak --maps=maps").stdout;
    for part in
        ["roughness is `g` of `OAK_ARM_1K.PNG`", "as DirectX", "`oak_disp_1k.png` is left out", "not used: `notes.png`"]
    {
        assert!(said.contains(part), "{said}");
    }
    sandbox.has(&[
        "inputs:metallic.connect = </Oak/RoughnessTexture.outputs:b>",
        "inputs:occlusion.connect = </Oak/RoughnessTexture.outputs:r>",
        "inputs:scale = (2, -2, 2, 1)",
        "inputs:bias = (-1, 1, -1, 0)",
    ]);
    let text = sandbox.read("s.usda");
    assert_eq!([text.matches("\"sRGB\"").count(), text.matches("\"raw\"").count()], [1, 2]);
}

#[test]
fn tiles_and_gloss_suit_every_surface() {
    let sandbox =
        with_maps("Car_BaseColor.1001.png Car_BaseColor.1002.png Car_Glossiness.1001.png Car_Normal.1001.png");
    for surface in ["UsdPreviewSurface", "standard_surface", "open_pbr_surface", "gltf_pbr"] {
        let said = sandbox.author(&format!("new /Looks/{surface} --maps=maps --shader={surface}")).stdout;
        assert!(said.contains("`Car_Glossiness.<UDIM>.png`, inverted"), "{said}");
    }
    sandbox.has(&["@./maps/Car_BaseColor.<UDIM>.png@", "inputs:scale = (-1, -1, -1, -1)", "ND_invert_float"]);
    assert!(!sandbox.read("s.usda").contains("repeat"));
}

#[test]
fn the_maps_read_the_coordinates_of_the_bound_mesh() {
    let sandbox = with_maps("Oak_Color.png");
    let mesh = r#"#usda 1.0
def Mesh "Top" {
    int[] faceVertexCounts = [3]
    int[] faceVertexIndices = [0, 1, 2]
    point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
    texCoord2f[] primvars:UVMap = [(0, 0), (1, 0), (0, 1)] (interpolation = "vertex")
}
"#;
    sandbox.write("s.usda", mesh);
    sandbox.author("new /Oak --maps=maps --bind=/Top");
    sandbox.has(&["inputs:varname = \"UVMap\""]);
}

#[test]
fn patterns_pick_from_a_folder_of_several_sets() {
    let sandbox = with_maps("black_color.png white_color.png shared_metallic.png");
    let said = sandbox.refuses("new /King --maps=maps", "ambiguous");
    assert!(said.contains("`black_color.png`") && said.contains("`white_color.png`"), "{said}");
    sandbox.refuses("new /King --maps=maps/black_* --maps=maps/white_*", "ambiguous");
    sandbox.author("new /King --maps=maps/black_* --maps=maps/shared_*");
    sandbox.has(&["black_color.png", "shared_metallic.png"]);
    assert_eq!(sandbox.read("s.usda").matches("UsdPrimvarReader").count(), 1);
}

#[test]
fn the_other_files_of_the_folder_tell_where_the_name_of_a_set_ends() {
    let sandbox = with_maps("Robot_Metal_BaseColor.png Robot_Metal_Roughness.png Robot_Metal_Normal.png");
    sandbox.author("new /Picked --maps=maps/*Roughness*");
    sandbox.author("new /Typed roughness=maps/Robot_Metal_Roughness.png");
    sandbox.has(&["</Picked/RoughnessTexture.outputs:r>", "</Typed/RoughnessTexture.outputs:r>"]);
    assert!(!sandbox.read("s.usda").contains("metallic"));
}

#[test]
fn a_surface_without_a_metal_map_is_no_metal() {
    let sandbox = with_maps("oak_diff.png oak_ao.png");
    let said = sandbox.author("new /Pbr --maps=maps --shader=open_pbr_surface").stdout;
    assert!(said.contains("no input for the occlusion in"), "{said}");
    assert!(!sandbox.read("s.usda").contains("metal"));
    sandbox.author("new /Gltf --maps=maps --shader=gltf_pbr");
    sandbox.has(&["float inputs:metallic = 0\n"]);
}

#[test]
fn a_colour_is_read_in_the_space_that_its_name_states() {
    let sandbox = with_maps("A_Color_Linear-sRGB.png B_Color_ACEScg.png C_Color.png");
    sandbox.author("new /Linear --maps=maps/A_* --strict");
    sandbox.has(&["sourceColorSpace = \"raw\""]);
    assert!(sandbox.refuses("new /Aces --maps=maps/B_* --strict", "strict").contains("`acescg`"));
    sandbox.author("new /Aces --maps=maps/B_* --shader=open_pbr_surface --strict");
    sandbox.has(&["colorSpace = \"acescg\""]);
    sandbox.author("set /Aces base_color=maps/C_Color.png");
    sandbox.has(&["colorSpace = \"srgb_texture\""]);
}

#[test]
fn a_value_beside_a_map_is_refused_with_advice_that_fits_new() {
    let said = with_maps("Oak_Roughness.png").refuses("new /Oak --maps=maps roughness=0.5", "connected");
    assert!(said.contains("--maps") && !said.contains("--disconnect"), "{said}");
}
