use usdlook_mtlx::{NewSource, OldInput, Type, standard_node_names, successor_of_id, upgrade_node};
use usdlook_sdf::Token;

use crate::{VERSION_1_36, VERSION_1_38, faults, read, supply};

#[test]
fn a_document_of_1_38() {
    let old = read(VERSION_1_38);
    assert_eq!(faults(&old), [""; 0]);
    for (path, wanted) in [
        ("/height.info:id", "\"ND_extract_vector3\""),
        ("/height.inputs:index", "1"),
        ("/turned.inputs:in1", "/separate.outputs:outz"),
        ("/turned.inputs:in2", "1"),
        ("/fixed.inputs:value", "(0.3, 0)"),
        ("/angle.inputs:iny", "/height.outputs:out"),
        ("/angle.inputs:inx", "/swizzle.outputs:out"),
        ("/baked.info:id", "\"ND_normalize_vector3\""),
        ("/bent.info:id", "\"ND_normalmap_float\""),
        ("/bent.inputs:bitangent", "/normalmap_cross_norm.outputs:out"),
        ("/metal.inputs:thinfilm_thickness", "400"),
        (".outputs:bsdf", "/metal.outputs:out"),
    ] {
        assert_eq!(supply(&old, &format!("NodeGraphs/Old{path}")).replace("NodeGraphs/Old", ""), wanted, "{path}");
    }
}

#[test]
fn a_document_of_1_36() {
    let old = read(VERSION_1_36);
    assert_eq!(faults(&old), [""; 0]);
    assert_eq!(supply(&old, "Materials/Clay.inputs:base"), "0.7");
    assert_eq!(supply(&old, "NodeGraphs/Old/step.info:id"), "\"ND_ifgreatereq_float\"");
    assert_eq!(supply(&old, "NodeGraphs/Old/step.inputs:in1"), "0.9");
}

#[test]
fn only_the_ids_of_1_38_count_as_removed() {
    assert_eq!(standard_node_names().find(|id| successor_of_id(id).is_some()), None);
    for id in
        ["ND_swizzle_half3_float", "ND_swizzle_float_float", "ND_normalmap_half", "ND_arrayappend_float_color3array"]
    {
        assert_eq!(successor_of_id(id), None, "{id}");
    }
    for id in ["ND_normalmap", "ND_curveadjust_color4", "ND_arrayappend_stringarray_stringarray", "ND_thin_film_bsdf"] {
        assert!(successor_of_id(id).is_some(), "{id}");
    }
}

#[test]
fn every_swizzle_becomes_nodes_that_take_their_inputs() {
    let types = ["float", "vector2", "color3", "vector3", "color4", "vector4"];
    let mut count = 0;
    for (from, to) in types.iter().flat_map(|from| types.map(|to| (*from, to))).skip(1) {
        let first = if from.starts_with("color") { "r" } else { "x" };
        let channels = first.repeat(Type::from_name(to).usd().shape.components());
        let inputs = [
            OldInput { name: Token::new("in"), ty: Type::from_name(from), value: None },
            OldInput { name: Token::new("channels"), ty: Type::String, value: Type::String.parse(&channels) },
        ];
        let nodes = upgrade_node(&format!("ND_swizzle_{from}_{to}"), &inputs).unwrap();
        assert_eq!(nodes.iter().find(|node| node.name.is_empty()).unwrap().definition.type_name(), to);
        for node in &nodes {
            assert!(node.inputs.iter().all(|input| node.definition.input(&input.name).unwrap().ty == input.ty));
        }
        assert!(nodes.iter().flat_map(|node| &node.inputs).any(|input| input.source == NewSource::Old("in".into())));
        count += 1;
    }
    assert_eq!(count, 35);
}
