//! Every definition of the standard library is drawn, or is listed in the manual.

use usdlook_material::is_standard_node_drawn;
use usdlook_mtlx::{NodeDef, Type, standard_node_def, standard_node_names};

use super::{node, on_quad, shown};
use crate::sandbox::repository;
use crate::usd::{Studio, assert_color};

crate::tests![every_pattern_is_drawn, every_closure_is_drawn, every_surface_is_drawn, the_others_are_listed];

/// So many nodes share a shader, since each shader takes a software renderer a second.
const BATCH: usize = 60;

fn all() -> impl Iterator<Item = &'static NodeDef> {
    standard_node_names().filter_map(standard_node_def)
}

fn drawn(wanted: impl Fn(Type) -> bool) -> Vec<&'static NodeDef> {
    all().filter(|node_def| is_standard_node_drawn(node_def) && wanted(node_def.outputs[0].ty)).collect()
}

fn studio() -> Studio {
    let studio = Studio::new(&[]);
    image::RgbImage::from_pixel(4, 4, [128, 128, 255].into()).save(studio.sandbox.path("map.png")).unwrap();
    studio
}

/// The node, with something on each input that would otherwise leave its code out.
fn instance(name: &str, node_def: &NodeDef) -> String {
    let mut lines = Vec::new();
    for input in &node_def.inputs {
        lines.push(match (input.ty, input.name.as_str()) {
            (Type::Filename, port) => format!("{port} = @./map.png@"),
            (Type::String, port @ ("geomprop" | "varname")) => format!("{port} = \"st\""),
            (Type::String, "fromspace") => "fromspace = \"object\"".into(),
            (Type::String, "tospace") => "tospace = \"world\"".into(),
            (Type::Bsdf, port) => format!("{port} = <Diffuse>"),
            (Type::Edf, port) => format!("{port} = <Glow>"),
            _ => continue,
        });
    }
    node(name, &node_def.name, &lines.join(";"))
}

fn closures() -> String {
    node("Diffuse", "ND_burley_diffuse_bsdf", "") + &*node("Glow", "ND_uniform_edf", "color = (0.1, 0.1, 0.1)")
}

fn every_pattern_is_drawn() {
    let mut studio = studio();
    let patterns = drawn(Type::has_value);
    assert!(patterns.len() > 700);
    // Dealt out like cards, so that no shader gets all the noises.
    let shaders = patterns.len().div_ceil(BATCH);
    for first in 0..shaders {
        let mut nodes = node("Sum0", "ND_constant_float", "");
        let mut count = 0;
        for node_def in patterns.iter().skip(first).step_by(shaders) {
            let name = node_def.name.as_str();
            nodes += &instance(name, node_def);
            for output in &node_def.outputs {
                let (source, number) = (format!("<{name}.{}>", output.name), format!("Number{count}"));
                nodes += &match output.ty {
                    Type::Matrix33 | Type::Matrix44 => {
                        node(&number, &format!("ND_determinant_{}", output.ty), &format!("in = {source}"))
                    }
                    Type::String => node(&number, "ND_geompropvalue_float", &format!("geomprop = {source}")),
                    Type::Filename => node(&number, "ND_image_float", &format!("file = {source}")),
                    _ => node(&number, "ND_dot_float", &format!("in = {source}")),
                };
                nodes += &node(
                    &format!("Sum{}", count + 1),
                    "ND_add_float",
                    &format!("in1 = <Sum{count}>; in2 = <{number}>"),
                );
                count += 1;
            }
        }
        // A value chooses, so the shader has to hold the code of both.
        nodes += &node("Shown", "ND_ifgreater_color3", &format!("value1 = 0; in1 = <Sum{count}>; in2 = (0, 0.5, 0)"));
        assert_color(&studio.draw(&shown(&nodes)), [0.0, 0.0], [0.0, 0.5, 0.0, 1.0]);
    }
}

fn every_closure_is_drawn() {
    let mut studio = studio();
    for batch in drawn(|ty| matches!(ty, Type::Bsdf | Type::Edf | Type::Vdf)).chunks(12) {
        let mut nodes = closures();
        let (mut bsdf, mut edf) = ("Diffuse".to_owned(), "Glow".to_owned());
        for node_def in batch {
            let (name, sum) = (node_def.name.as_str(), format!("With{}", node_def.name));
            nodes += &instance(name, node_def);
            let (id, inputs, total) = match node_def.outputs[0].ty {
                Type::Bsdf => ("ND_add_bsdf", ["in1", "in2"], &mut bsdf),
                Type::Vdf => ("ND_layer_vdf", ["top", "base"], &mut bsdf),
                _ => ("ND_add_edf", ["in1", "in2"], &mut edf),
            };
            nodes += &node(&sum, id, &format!("{} = <{total}>; {} = <{name}>", inputs[0], inputs[1]));
            *total = sum;
        }
        nodes += &node("Surface", "ND_surface", &format!("bsdf = <{bsdf}>; edf = <{edf}>"));
        let seen = studio.draw(&on_quad(&nodes)).at(0.0, 0.0);
        assert!(seen.truncate().min_element() > 0.12, "{seen} of {}", batch[0].name);
    }
}

fn every_surface_is_drawn() {
    let mut studio = studio();
    for node_def in drawn(|ty| matches!(ty, Type::SurfaceShader | Type::Material)) {
        let seen = studio.draw(&on_quad(&(closures() + &*instance("Surface", node_def)))).at(0.0, 0.0);
        let is_model = node_def.group == "pbr" && node_def.category != "mix";
        assert!(!is_model || seen.truncate().min_element() > 0.05, "{seen} of {}", node_def.name);
    }
}

fn the_others_are_listed() {
    let manual = std::fs::read_to_string(repository().join("docs/materialx.md")).unwrap();
    let (_, list) = manual.split_once("### Not drawn").unwrap();
    let list = list.split("\n#").next().unwrap();
    for node_def in all() {
        let is_listed = list.contains(&format!("`{}`", node_def.name));
        assert_eq!(is_listed, !is_standard_node_drawn(node_def), "{}", node_def.name);
    }
}
