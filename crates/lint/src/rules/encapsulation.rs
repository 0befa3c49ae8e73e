use usdlook_material::{is_container, is_shader};

use crate::walk::is_shading;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "encapsulation",
    severity: Severity::Warning,
    summary: "Nesting or wiring that UsdShade forbids",
    explanation: "\
Shaders and NodeGraphs are direct children of a Material or NodeGraph, never of a Shader or of a Scope in between. A
node's input reads the output of a sibling, or an input of the container that holds it; a container's output reads
one of its own nodes or inputs. To share a value between two nodes, put it on the Material and connect both to it.
Renderers differ in what they make of anything else.",
    fix: None,
    checks: &[Check::Prim(nesting), Check::Connection(wiring)],
};

fn nesting<'s>(context: &Context<'s>, prim: Prim<'s>) {
    let Some(parent) = prim.parent().filter(|_| is_shading(prim)) else { return };
    let message = match parent.ancestors().find(|&above| is_shading(above)) {
        Some(_) if is_container(parent) => return,
        Some(above) if above == parent => format!("`{}` is inside a Shader, which cannot hold nodes", prim.name()),
        Some(_) if context.is_whole(prim) => {
            format!("`{}` is in a network, but its parent is no Material or NodeGraph", prim.name())
        }
        _ => return,
    };
    context.report(RULE.at_prim(prim, message).help("make it a child of the Material"));
}

fn wiring<'s>(context: &Context<'s>, connection: &Connection<'s>) {
    let (Some(source), sink) = (connection.source, connection.sink) else { return };
    let (from, to) = (source.prim, sink.prim);
    let reads_input = source.name().starts_with("inputs:");
    let nearest_container = |prim: Prim<'s>| prim.ancestors().skip(1).find(|&above| is_container(above));
    let (problem, help) = match (sink.name().starts_with("inputs:"), reads_input) {
        (false, _) if !is_container(to) => {
            ("is the output of a Shader, which cannot be connected", "connect an input of another node to it")
        }
        // That is a cycle, which has its own finding.
        _ if source == sink || !reads_input && from == to => return,
        (_, true) if is_shader(from) => {
            ("reads the input of a Shader", "put the value on the Material, and connect both inputs to it")
        }
        (true, true) if nearest_container(to) != Some(from) => (
            "reads an interface input that is not its own container's",
            "pass the value through an input of each container between them",
        ),
        (true, false) if nearest_container(to) != nearest_container(from) => (
            "reads a node of another container",
            "move the node here, or pass its result through the ports of the containers",
        ),
        (false, true) if from != to => ("reads an input of another prim", "connect it to a node inside this container"),
        (false, false) if nearest_container(from) != Some(to) => {
            ("reads a node that is not in this container", "move the node here")
        }
        (true, false) if sink.text_metadata(token!("connectability")) == Some(token!("interfaceOnly")) => {
            ("is `interfaceOnly`, but reads the output of a node", "connect it to an interface input")
        }
        _ => return,
    };
    if is_shader(from) || context.is_whole(to) {
        context.report(RULE.at_target(to, connection.target, format!("`{}` {problem}", sink.name())).help(help));
    }
}
