//! Times a whole check on scenes that grow along one axis. Ten times the size should cost about ten times as much.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use usdlook::{CheckOptions, Config, Project};

type Files = Vec<(String, String)>;
type Scene = fn(usize) -> Files;

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn material(n: usize) -> String {
    format!(
        "def Material \"M{n}\" {{\ntoken outputs:surface.connect = </W/M{n}/S.outputs:surface>\ndef Shader \"S\" {{\n\
         uniform token info:id = \"UsdPreviewSurface\"\nfloat inputs:roughness = 0.5\ntoken outputs:surface\n}}\n}}\n"
    )
}

fn mesh(n: usize, bound_to: usize) -> String {
    format!(
        "def Mesh \"P{n}\" (apiSchemas = [\"MaterialBindingAPI\"]) {{\nrel material:binding = </W/M{bound_to}>\n}}\n"
    )
}

fn layer(name: &str, header: &str, metadata: &str, body: &str) -> (String, String) {
    (name.into(), format!("#usda 1.0\n(\ndefaultPrim = \"W\"\n{header}\n)\ndef \"W\" (\n{metadata}\n) {{\n{body}}}\n"))
}

fn siblings(count: usize) -> Files {
    vec![layer("root.usda", "", "", &each(count, |n| [material(n), mesh(n, n)].concat()))]
}

fn collection(count: usize) -> Files {
    let members = each(count, |n| format!("</W/P{n}>,"));
    let binding = format!(
        "rel collection:c:includes = [{members}]\nrel material:binding:collection:c = [</W.collection:c>, </W/M0>]\n"
    );
    let body = [binding, material(0), each(count, |n| format!("def Mesh \"P{n}\" {{\n}}\n"))].concat();
    vec![layer("root.usda", "", "apiSchemas = [\"MaterialBindingAPI\", \"CollectionAPI:c\"]", &body)]
}

fn sublayers(count: usize) -> Files {
    let root = layer("root.usda", &format!("subLayers = [{}]", each(count, |n| format!("@./{n}.usda@,"))), "", "");
    (0..count).map(|n| layer(&format!("{n}.usda"), "", "", &[material(n), mesh(n, n)].concat())).chain([root]).collect()
}

fn variants(count: usize) -> Files {
    let choices = each(count, |n| format!("\"v{n}\" {{\n{}}}\n", mesh(0, n)));
    let body = [each(count, material), format!("variantSet \"look\" = {{\n{choices}}}\n")].concat();
    vec![layer("root.usda", "", "variantSets = \"look\"\nvariants = { string look = \"v0\" }", &body)]
}

const TEXTURE: &[u8] = include_bytes!("../../../fixtures/showcase/textures/paint_teal.jpg");

/// A surface whose colour is a texture. Both dialects have the same prims and attributes, under their own names.
const NETWORK: &str = r#"def Material "M{n}" {
token outputs:{terminal}.connect = </W/M{n}/S.outputs:{surface_output}>
def Shader "S" {
uniform token info:id = "{surface}"
color3f inputs:{color}.connect = </W/M{n}/T.outputs:{texel}>
float inputs:{roughness} = 0.5
token outputs:{surface_output}
}
def Shader "T" {
uniform token info:id = "{image}"
asset inputs:file = @./paint.jpg@ (colorSpace = "srgb_texture")
float2 inputs:{uv}.connect = </W/M{n}/R.outputs:{read}>
{texel_type} outputs:{texel}
}
def Shader "R" {
uniform token info:id = "{reader}"
string inputs:{primvar} = "st"
float2 outputs:{read}
}
}
def Mesh "P{n}" (apiSchemas = ["MaterialBindingAPI"]) {
rel material:binding = </W/M{n}>
texCoord2f[] primvars:st = [(0, 0)]
}
"#;

/// Each blank of [`NETWORK`], with its UsdPreviewSurface and its MaterialX spelling.
const DIALECTS: [(&str, [&str; 2]); 12] = [
    ("{terminal}", ["surface", "mtlx:surface"]),
    ("{surface}", ["UsdPreviewSurface", "ND_open_pbr_surface_surfaceshader"]),
    ("{surface_output}", ["surface", "out"]),
    ("{color}", ["diffuseColor", "base_color"]),
    ("{roughness}", ["roughness", "specular_roughness"]),
    ("{image}", ["UsdUVTexture", "ND_image_color3"]),
    ("{uv}", ["st", "texcoord"]),
    ("{texel}", ["rgb", "out"]),
    ("{texel_type}", ["float3", "color3f"]),
    ("{reader}", ["UsdPrimvarReader_float2", "ND_geompropvalue_vector2"]),
    ("{primvar}", ["varname", "geomprop"]),
    ("{read}", ["result", "out"]),
];

fn networks<const DIALECT: usize>(count: usize) -> Files {
    let mut network = NETWORK.to_owned();
    for (blank, spellings) in DIALECTS {
        network = network.replace(blank, spellings[DIALECT]);
    }
    vec![layer("root.usda", "", "", &each(count, |n| network.replace("{n}", &n.to_string())))]
}

fn check(criterion: &mut Criterion) {
    let scenes: [(_, Scene); 6] = [
        ("siblings", siblings),
        ("collection", collection),
        ("sublayers", sublayers),
        ("variants", variants),
        ("preview_networks", networks::<0>),
        ("materialx_networks", networks::<1>),
    ];
    for (name, scene) in scenes {
        let mut group = criterion.benchmark_group(name);
        for count in [1_000, 10_000] {
            let folder = tempfile::tempdir().expect("a temporary folder");
            for (file, text) in scene(count) {
                std::fs::write(folder.path().join(file), text).expect("room for the scene");
            }
            std::fs::write(folder.path().join("paint.jpg"), TEXTURE).expect("room for the texture");
            let root = [folder.path().join("root.usda")];
            let run = || Project::new(Config::default()).check(&root, &CheckOptions::default()).expect("a report");
            assert!(run().diagnostics.is_empty());
            group.sample_size(10).throughput(Throughput::Elements(count as u64));
            group.bench_function(BenchmarkId::from_parameter(count), |bencher| bencher.iter(|| black_box(run())));
        }
    }
}

criterion_group!(benches, check);
criterion_main!(benches);
