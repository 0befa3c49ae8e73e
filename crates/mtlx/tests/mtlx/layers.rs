//! The specs of a document. `.ci/run` also holds those of `tests/data` against OpenUSD's.

use usdlook_diagnostic::Span;
use usdlook_mtlx::{Encoding, Parsed, PortSource};

use crate::{TABLE, document, faults, property, read, read_with, supply};

fn marked(parsed: &Parsed, span: Span) -> String {
    let location = parsed.document.location(span).unwrap();
    let (file, line) = (location.file.path().display(), location.start().unwrap().line);
    format!("{file}:{line} {}", location.file.slice(location.span.unwrap()))
}

#[test]
fn a_surface_has_its_values_on_the_material_and_its_links_on_the_shader() {
    let table = read(TABLE);
    assert_eq!(faults(&table), [""; 0]);
    for (path, wanted) in [
        ("Materials/Oak.inputs:coat", "0.6"),
        ("Materials/Oak.inputs:sheen", ""),
        ("Materials/Oak/Varnish.inputs:sheen", "Materials/Oak.inputs:sheen"),
        ("Materials/Oak/Varnish.inputs:base_color", "Materials/Oak/Top.outputs:color"),
        ("Materials/Oak/Varnish.inputs:coat_roughness", "Materials/Oak/NodeGraphs/dents.outputs:out"),
        ("Materials/Oak.outputs:mtlx:surface", "Materials/Oak/Varnish.outputs:surface"),
        ("Materials/OldOak{finish=matte}.inputs:coat", "0"),
        ("Shaders/Varnish.info:id", "\"ND_standard_surface_surfaceshader\""),
        ("NodeGraphs/Top/scuffs.inputs:file", "@maps/scuffs.<UDIM>.png@"),
        ("NodeGraphs/Top/worn.inputs:in1", "NodeGraphs/Top/split.outputs:outy"),
        ("NodeGraphs/Top/planks.info:mtlx:sourceAsset", "@/parts/wood.mtlx@"),
        ("NodeGraphs/ND_grain_color3.inputs:file", "@wood/oak.png@"),
        ("Looks/Used.material:binding:collection:top_1", "Looks/Used.collection:legs"),
    ] {
        assert_eq!(supply(&table, path), wanted, "{path}");
    }
}

#[test]
fn specs_point_at_what_a_user_would_change() {
    let table = read(TABLE);
    let value = |path| marked(&table, property(&table, path).default.unwrap().span());
    assert_eq!(value("Materials/Oak.inputs:coat"), "/a.mtlx:26 0.6");
    assert_eq!(value("NodeGraphs/Top/worn.info:id"), "/a.mtlx:15 multiply");
    assert_eq!(value("NodeGraphs/ND_grain_color3.inputs:tint"), "/parts/wood.mtlx:4 0.4, 0.2, 0.1");
    let link = property(&table, "NodeGraphs/Top/worn.inputs:in1").targets.items[0].span;
    assert_eq!(marked(&table, link), "/a.mtlx:16 split");
    let unwritten = property(&table, "Materials/Oak.inputs:sheen").name_span;
    assert_eq!(marked(&table, unwritten), "/a.mtlx:23 <standard_surface name=\"Varnish\"");
}

#[test]
fn a_definition_comes_with_its_graph() {
    let table = read(TABLE);
    let grain = table.document.node_defs.get("ND_grain_color3").unwrap();
    assert_eq!(grain.input("tint").unwrap().color_space.unwrap(), "acescg");
    let graph = grain.graph.as_ref().unwrap();
    assert_eq!(graph.nodes[1].definition.unwrap(), "ND_multiply_color3");
    assert!(matches!(graph.nodes[1].inputs[0].source, PortSource::Node { node: 0, output: None }));
    assert!(matches!(graph.nodes[1].inputs[1].source, PortSource::Interface(name) if name == "tint"));
    assert!(matches!(graph.outputs[0].source, PortSource::Node { node: 1, .. }));
}

#[test]
fn the_studio_defines_what_the_document_does_not() {
    let text = document(
        r#"<lacquer name="S" type="surfaceshader"><input name="gloss" type="float" value="2" /></lacquer>
        <surfacematerial name="M" type="material"><input name="surfaceshader" type="surfaceshader" nodename="S" />
        </surfacematerial>"#,
    );
    let library = document(
        r#"<nodedef name="ND_lacquer" node="lacquer"><input name="gloss" type="float" />
        <output name="out" type="surfaceshader" /></nodedef>"#,
    );
    assert_eq!(faults(&read(text.clone())), ["VendorNode 1 lacquer"]);
    let known = read_with(text, &[("/studio/deep/down/lacquer.mtlx", &library), ("/studio/cut.mtlx", "<materialx")]);
    assert_eq!(faults(&known), [""; 0]);
    assert_eq!(supply(&known, "Shaders/S.info:id"), "\"ND_lacquer\"");
}

#[test]
fn every_encoding_and_line_ending_gives_the_same_layer() {
    let text = TABLE.replace("The table top", "Plateau cérusé");
    let usda = |bytes: Vec<u8>| usdlook_usda::write_layer(&read(bytes).data).unwrap();
    let plain = usda(text.clone().into());
    assert!(plain.contains("cérusé"));
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for encoding in [Encoding::UTF_8, Encoding::UTF_16LE, Encoding::UTF_16BE] {
        assert_eq!(Encoding::decode(&encoding.encode(&marked)), (encoding, marked.clone()));
        assert_eq!(usda(encoding.encode(&marked)), plain, "{encoding:?}");
    }
}

#[test]
fn entities_of_a_doctype_stay_text() {
    let doctype = r#"<!DOCTYPE materialx [<!ENTITY a "aaaa"><!ENTITY file SYSTEM "parts/wood.mtlx">]><materialx"#;
    let text = TABLE.replace("<materialx", doctype).replace("scuffs.<UDIM>", "&a;&file;&amp;&#65;&");
    assert_eq!(supply(&read(text), "NodeGraphs/Top/scuffs.inputs:file"), "@maps/&a;&file;&A&.png@");
}
