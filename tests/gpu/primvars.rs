//! Primvars, subsets and cameras as Storm treats them. A value is shown as emission, in the dark.

use crate::preview::{DARK, network, node};
use crate::rig::assert_near;
use crate::usd::{BOUND, CAMERA, QUAD, Studio, assert_color};

crate::tests![
    any_number_of_primvars_may_vary,
    points_and_normals_are_primvars,
    each_reader_has_its_own_fallback,
    an_instancer_feeds_what_its_prototype_lacks,
    a_texture_without_a_file_scales_its_fallback,
    a_collection_binds_a_subset,
    a_physics_material_is_no_material,
    every_part_of_a_cameras_exposure_counts,
    a_shader_in_a_layer_is_drawn,
];

const GLOW: &str = "color3f inputs:emissiveColor.connect = </Look/Glow.outputs:result>";

fn reader(name: &str, ty: &str, primvar: &str, more: &str) -> String {
    let lines = format!("string inputs:varname = \"{primvar}\"; {ty} outputs:result; {more}");
    node(name, &format!("UsdPrimvarReader_{ty}"), &lines)
}

fn glowing(nodes: &str, mesh: &str) -> String {
    format!("{DARK}\n{}", network(GLOW, nodes, mesh))
}

fn any_number_of_primvars_may_vary() {
    const COUNT: usize = 24;
    // Each texture has no file, so it adds its bias to its fallback: a chain of them sums the primvars.
    let (mut nodes, mut mesh) = (String::new(), String::new());
    for index in 0..COUNT {
        let mut lines = format!("float4 outputs:rgba; float4 inputs:bias.connect = </Look/R{index}.outputs:result>");
        if index + 1 < COUNT {
            lines.push_str(&format!("; float4 inputs:fallback.connect = </Look/Sum{}.outputs:rgba>", index + 1));
        }
        nodes.push_str(&node(&format!("Sum{index}"), "UsdUVTexture", &lines));
        nodes.push_str(&reader(&format!("R{index}"), "float4", &format!("p{index}"), ""));
        let values = match index % 3 {
            0 => "[(0, 0, 0, 0), (0.1, 0, 0, 0), (0.1, 0, 0, 0), (0, 0, 0, 0)] (interpolation = \"vertex\")",
            1 => "[(0, 0, 0, 0), (0, 0, 0, 0), (0, 0.1, 0, 0), (0, 0.1, 0, 0)] (interpolation = \"faceVarying\")",
            _ => "[(0, 0, 0.1, 0)] (interpolation = \"uniform\")",
        };
        mesh.push_str(&format!("float4[] primvars:p{index} = {values}\n"));
    }
    // A display colour with zeros in it has no part in other primvars.
    mesh.push_str("color3f[] primvars:displayColor = [(1, 0, 0)]");
    let scene = glowing(&nodes, &mesh).replace("</Look/Glow.outputs:result>", "</Look/Sum0.outputs:rgba>");
    assert_color(&Studio::new(&[]).draw(&scene), [0.53, -0.47], [0.8 * 0.766, 0.8 * 0.266, 0.8, 1.0]);
}

fn points_and_normals_are_primvars() {
    let mut studio = Studio::new(&[]);
    let moved = "double3 xformOp:translate = (0.5, 0, 0)\n uniform token[] xformOpOrder = [\"xformOp:translate\"]";
    let pixels = studio.draw(&glowing(&reader("Glow", "float3", "points", ""), moved));
    assert_color(&pixels, [0.78, 0.53], [0.281, 0.531, 0.0, 1.0]);
    let normals = reader("Glow", "float3", "normals", "float3 inputs:fallback = (0, 1, 0)");
    let authored = "normal3f[] normals = [(2, 0, 1), (2, 0, 1), (2, 0, 1), (2, 0, 1)]";
    assert_color(&studio.draw(&glowing(&normals, authored)), [0.0, 0.0], [2.0, 0.0, 1.0, 1.0]);
    assert_color(&studio.draw(&glowing(&normals, "")), [0.0, 0.0], [0.0, 1.0, 0.0, 1.0]);
}

fn each_reader_has_its_own_fallback() {
    let nodes = [
        reader("Glow", "float3", "absent", "float3 inputs:fallback = (0, 1, 0)"),
        reader("Shade", "float3", "absent", "float3 inputs:fallback = (1, 0, 0)"),
    ];
    let surface = format!("color3f inputs:diffuseColor.connect = </Look/Shade.outputs:result>; {GLOW}");
    let pixels = Studio::new(&[]).draw(&format!("{DARK}\n{}", network(&surface, &nodes.concat(), "")));
    assert_color(&pixels, [0.0, 0.0], [0.0, 1.0, 0.0, 1.0]);
}

fn an_instancer_feeds_what_its_prototype_lacks() {
    let mut studio = Studio::new(&[]);
    for name in ["tint", "displayColor"] {
        let mut draw = |own: &str| {
            let material = glowing(&reader("Glow", "float3", name, ""), "token visibility = \"invisible\"");
            let instancer = format!(
                "def PointInstancer \"Row\" {{
                    rel prototypes = </Row/Tile>
                    int[] protoIndices = [0, 0, 0]
                    int64[] invisibleIds = [0]
                    point3f[] positions = [(0, 0, 1), (-1, 0, 0), (1, 0, 0)]
                    color3f[] primvars:NAME = [(1, 1, 1), (1, 0, 0), (0, 0, 1)] (interpolation = \"vertex\")
                    def Mesh \"Tile\" {BOUND} {QUAD} {own}\n }}
                }}"
            );
            studio.draw(&format!("{material}\n{}", instancer.replace("NAME", name)))
        };
        let pixels = draw("");
        assert_color(&pixels, [-0.5, 0.0], [1.0, 0.0, 0.0, 1.0]);
        assert_color(&pixels, [0.5, 0.0], [0.0, 0.0, 1.0, 1.0]);
        assert_color(&draw("color3f[] primvars:NAME = [(0, 1, 0)]"), [0.5, 0.0], [0.0, 1.0, 0.0, 1.0]);
        assert_eq!(studio.renderer.stats().draws, 1);
    }
}

fn a_texture_without_a_file_scales_its_fallback() {
    let lines = "asset inputs:file = @@; float3 outputs:rgb; float4 inputs:fallback = (0.1, 0.2, 0.3, 1);
        float4 inputs:scale = (2, 2, 2, 1); float4 inputs:bias = (0, 0, 0.3, 0)";
    let scene = glowing(&node("Glow", "UsdUVTexture", lines), "").replace(":result", ":rgb");
    assert_color(&Studio::new(&[]).draw(&scene), [0.0, 0.0], [0.2, 0.4, 0.9, 1.0]);
}

fn a_collection_binds_a_subset() {
    let material = network("color3f inputs:emissiveColor = (0, 1, 0)", "", "token visibility = \"invisible\"");
    let mesh = r#"def Mesh "Halves" (prepend apiSchemas = ["MaterialBindingAPI", "CollectionAPI:left"]) {
        int[] faceVertexCounts = [4, 4]
        int[] faceVertexIndices = [0, 1, 4, 5, 1, 2, 3, 4]
        point3f[] points = [(-1, -1, 0), (0, -1, 0), (1, -1, 0), (1, 1, 0), (0, 1, 0), (-1, 1, 0)]
        rel collection:left:includes = </Halves/Left>
        rel material:binding:collection:left = [</Halves.collection:left>, </Look>]
        def GeomSubset "Left" {
            int[] indices = [0]
        }
    }"#;
    let pixels = Studio::new(&[]).draw(&format!("{DARK}\n{material}\n{mesh}"));
    assert_color(&pixels, [-0.5, 0.0], [0.0, 1.0, 0.0, 1.0]);
    assert_color(&pixels, [0.5, 0.0], [0.0, 0.0, 0.0, 1.0]);
}

fn a_physics_material_is_no_material() {
    let mut studio = Studio::new(&[]);
    let color = "color3f[] primvars:displayColor = [(1, 0, 0)]";
    let unbound = studio.draw(&format!("def Mesh \"Quad\" {{ {QUAD} {color}\n }}"));
    let material = "def Material \"Look\" (prepend apiSchemas = [\"PhysicsMaterialAPI\"]) {\n}";
    let bound = studio.draw(&format!("{material}\ndef Mesh \"Quad\" {BOUND} {QUAD} {color}\n }}"));
    assert_eq!(bound.distance(&unbound), 0.0);
}

fn every_part_of_a_cameras_exposure_counts() {
    let mut studio = Studio::new(&[]);
    let settings = "float exposure = 1\n float exposure:iso = 200\n float exposure:time = 3
        float exposure:fStop = 2\n float exposure:responsivity = 0.5\n float fStop = 8\n token projection";
    let camera = CAMERA.replace("token projection", settings).replace("Camera\"", "Bright\"");
    studio.options.subject = usdlook::render::Subject::Camera("/Bright".into());
    let scene = network("color3f inputs:emissiveColor = (0.2, 0, 0)", "", "");
    assert_near(studio.draw(&format!("{DARK}\n{camera}\n{scene}")).at(0.0, 0.0).x, 0.3, 0.005);
}

fn a_shader_in_a_layer_is_drawn() {
    let code = "@fragment fn main() -> @location(0) vec4f { return vec4f(0, 0.5, 1, 1); }";
    let material = crate::usd::wesl_material("Look", "", "")
        .replace("\"sourceAsset\"", "\"sourceCode\"")
        .replace("asset info:wesl:sourceAsset = @@", &format!("string info:wesl:sourceCode = \"{code}\""));
    let pixels = Studio::new(&[]).draw(&format!("{material}\ndef Mesh \"Quad\" {BOUND}\n{QUAD}}}"));
    assert_color(&pixels, [0.0, 0.0], [0.0, 0.5, 1.0, 1.0]);
}
