//! MaterialX and MDL networks.

pub(crate) mod definitions;
pub(crate) mod patterns;
pub(crate) mod surfaces;

use crate::usd::{BOUND, QUAD};

/// A node with an output `out`. Lines are separated by `;`, and `<Name>` stands for the output of that node.
pub(crate) fn node(name: &str, id: &str, lines: &str) -> String {
    let definition = usdlook_mtlx::standard_node_def(id).unwrap_or_else(|| panic!("{id}"));
    let mut body = Vec::new();
    for line in lines.split(';').filter(|line| !line.trim().is_empty()) {
        let (input, value) = line.split_once('=').unwrap();
        let (input, value) = (input.trim(), value.trim());
        let ty = definition.input(input).unwrap_or_else(|| panic!("{id}.{input}")).ty.usd();
        body.push(match value.strip_prefix('<').and_then(|source| source.strip_suffix('>')) {
            Some(source) => {
                let (source, output) = source.split_once('.').unwrap_or((source, "out"));
                format!("{ty} inputs:{input}.connect = </Look/{source}.outputs:{output}>")
            }
            None => format!("{ty} inputs:{input} = {value}"),
        });
    }
    body.extend(definition.outputs.iter().map(|output| format!("{} outputs:{}", output.ty.usd(), output.name)));
    format!("def Shader \"{name}\" {{\n uniform token info:id = \"{id}\"\n {}\n }}\n", body.join("\n"))
}

/// `/Look`, whose surface is the node `Surface`.
pub(crate) fn look(nodes: &str) -> String {
    format!(
        "def Material \"Look\" {{\n token outputs:mtlx:surface.connect = </Look/Surface.outputs:out>\n {nodes} }}\n"
    )
}

pub(crate) fn on_quad(nodes: &str) -> String {
    format!("{} def Mesh \"Quad\" {BOUND} {QUAD} }}\n", look(nodes))
}

/// The node `Shown` as an unlit colour.
fn shown(nodes: &str) -> String {
    on_quad(&(node("Surface", "ND_surface_unlit", "emission_color = <Shown>") + nodes))
}
