use usdlook_material::{is_container, is_material, is_shader};
use usdlook_sdf::Path;
use usdlook_stage::{Opinion, Property};

use crate::walk::is_shading;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "encapsulation",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Warning,
    summary: "Nesting or wiring that UsdShade forbids",
    explanation: "\
Shaders and NodeGraphs are direct children of a Material or NodeGraph, never of a Shader or of a Scope in between. A
Material holds no other Material, and nothing imageable, such as a mesh or a light. Lights and light filters are
containers too: a node, a filter or another light below one is its direct child, and a filter holds no light. Under
`publish`, wrong nesting is an error, and an empty Scope in a Material counts too.

A node's input reads the output of a sibling, or an input of the container that holds it. A NodeGraph's output reads
one of its own nodes or inputs, and a Material's one of its own nodes. To share a value between two nodes, put it on
the Material and connect both to it. An input whose `connectability` is `interfaceOnly` reads only an interface input
that is `interfaceOnly` too. Renderers differ in what they make of anything else.",
    fix: None,
    checks: &[
        Check::Schema("NodeGraph", nesting),
        Check::Schema("Shader", nesting),
        Check::Schema("LightAPI", light),
        Check::Schema("LightFilter", light),
        Check::Connection(wiring),
    ],
};

fn is_in_material(prim: Prim) -> bool {
    prim.enclosing().any(is_material)
}

fn nesting<'s>(context: &Context<'s>, prim: Prim<'s>) {
    if is_shading(prim) {
        check_parent(context, prim);
        check_children(context, prim);
    }
}

fn report_nesting(context: &Context, finding: Finding) {
    context.report(finding.with_severity(context.error_if_publishing()));
}

fn is_lighting(context: &Context, prim: Prim) -> bool {
    prim.is_a(token!("LightFilter")) || context.has_api(prim, token!("LightAPI"))
}

/// Checks the place of a light or a light filter. One in a Material is reported from there.
fn light<'s>(context: &Context<'s>, prim: Prim<'s>) {
    let Some(parent) = prim.parent() else { return };
    let Some(holder) = parent.ancestors().find(|&above| is_shading(above) || is_lighting(context, above)) else {
        return;
    };
    let is_light = |prim| context.has_api(prim, token!("LightAPI"));
    let place = if is_in_material(prim) {
        return;
    } else if is_shader(holder) || is_light(prim) && !is_light(holder) {
        "inside"
    } else if holder != parent {
        "in a group below"
    } else {
        return;
    };
    if context.stands_alone(prim) {
        let message = format!("the {} `{}` is {place} a {}", prim.type_name(), prim.name(), holder.type_name());
        report_nesting(context, RULE.at_prim(prim, message).help("move it out"));
    }
}

/// Checks the place of a Material, NodeGraph or Shader.
fn check_parent<'s>(context: &Context<'s>, prim: Prim<'s>) {
    let (name, Some(parent)) = (prim.name(), prim.parent()) else { return };
    if is_material(prim) && is_in_material(prim) {
        let finding = RULE.at_prim(prim, format!("the Material `{name}` is inside another Material"));
        return report_nesting(context, finding.help("move it out, or make it a NodeGraph"));
    }
    let in_network = prim.enclosing().any(is_shading);
    if in_network && is_container(parent) || !in_network && !is_grouped_below_light(context, parent) {
        return;
    }
    let message = if is_shader(parent) {
        format!("`{name}` is inside a Shader, which cannot hold nodes")
    } else if context.is_whole(prim) {
        format!("`{name}` is in a network, but its parent is no Material, NodeGraph or light")
    } else {
        return;
    };
    report_nesting(context, RULE.at_prim(prim, message).help("make it a child of the Material or the light"));
}

/// Whether `parent` is no light itself, but lies below one.
fn is_grouped_below_light(context: &Context, parent: Prim) -> bool {
    // The type comes first, since the schemas cost every spec of a prim that may hold any number of materials.
    let may_be_lighting = |prim: &Prim| prim.is_light() || prim.is_a(token!("LightFilter")) || prim.is_gprim();
    let nearest = parent.ancestors().filter(may_be_lighting).find(|&above| is_lighting(context, above));
    nearest.is_some_and(|light| light != parent)
}

/// Reports the outermost of the prims below a Material, NodeGraph or Shader that have no place in a network.
fn check_children<'s>(context: &Context<'s>, parent: Prim<'s>) {
    for child in parent.children() {
        if is_shading(child) || !child.is_active() {
            continue;
        }
        // A Scope or an Xform that groups nodes is reported through them.
        let groups_nodes = !child.is_gprim() && !is_container(child) && holds_nodes(child);
        if groups_nodes || !child.is_a(token!("Imageable")) {
            check_children(context, child);
        } else if is_in_material(child) && (context.is_publishing() || !is_empty_scope(child)) {
            let message = format!("the {} `{}` is inside a Material", child.type_name(), child.name());
            report_nesting(context, RULE.at_prim(child, message).help("move it out"));
        }
    }
}

/// Reality Composer Pro stores each frame around nodes in its editor as one.
fn is_empty_scope(prim: Prim) -> bool {
    prim.is_a(token!("Scope")) && prim.children().len() == 0
}

fn holds_nodes(prim: Prim) -> bool {
    prim.children().any(|child| is_shading(child) || holds_nodes(child))
}

/// What is wrong with a connection, and what to do about it.
type Problem = (&'static str, &'static str);

fn wiring<'s>(context: &Context<'s>, connection: &Connection<'s>) {
    let (Some(source), sink) = (connection.source, connection.sink) else { return };
    // A vendor's node may pass a value on by a connection, as those of Karma do.
    if !is_input(sink) && is_shader(sink.prim) && context.library().definition(sink.prim).is_none() {
        return;
    }
    // The reader of a MaterialX document lays out its prims, not the author.
    if connection.target.opinion.owner.layer.document.is_some() || reads_top_of_document(connection, source) {
        return;
    }
    let problem = if is_input(sink) { input_problem(sink, source) } else { output_problem(sink, source) };
    if let Some((problem, help)) = problem
        && (is_shader(source.prim) || context.is_whole(sink.prim))
    {
        context.report(RULE.at_target(sink.prim, connection.target, format!("`{}` {problem}", sink.name())).help(help));
    }
}

/// Whether this is how USD's reader wires a node or an input at the top level of a document: straight into the graph
/// `NodeGraphs`. A layer that was converted from a document keeps that.
fn reads_top_of_document(connection: &Connection, source: Property) -> bool {
    let root = Path::root().child(token!("MaterialX"));
    let graph = if is_shader(source.prim) { source.prim.parent() } else { Some(source.prim) };
    let owner = connection.target.opinion.owner;
    let is_top_level = |opinion: Opinion| {
        opinion.layer.anchor == owner.layer.anchor && opinion.spec.path == root.child(token!("NodeGraphs"))
    };
    owner.spec.path.starts_with(root) && graph.is_some_and(|graph| graph.opinions().any(is_top_level))
}

fn is_input(port: Property) -> bool {
    port.name().starts_with("inputs:")
}

fn is_interface_only(input: Property) -> bool {
    input.text_metadata(token!("connectability")) == Some(token!("interfaceOnly"))
}

/// It need not be the parent, since a Scope in between has a finding of its own.
fn container_of(prim: Prim<'_>) -> Option<Prim<'_>> {
    prim.ancestors().skip(1).find(|&above| is_container(above))
}

const READS_SHADER_INPUT: Problem =
    ("reads the input of a Shader", "put the value on the Material, and connect both inputs to it");

fn input_problem<'s>(sink: Property<'s>, source: Property<'s>) -> Option<Problem> {
    let (from, to) = (source.prim, sink.prim);
    // That is a cycle, which has its own finding.
    if source == sink || !is_input(source) && from == to {
        return None;
    }
    if is_input(source) {
        if is_shader(from) {
            return Some(READS_SHADER_INPUT);
        }
        if container_of(to) != Some(from) {
            return Some((
                "reads an interface input that is not its own container's",
                "pass the value through an input of each container between them",
            ));
        }
        if is_interface_only(sink) && !is_interface_only(source) {
            return Some((
                "is `interfaceOnly`, but reads an input that is not",
                "give that input `connectability = \"interfaceOnly\"` too",
            ));
        }
        return None;
    }
    // Unlike a NodeGraph, a Material is fed by its own nodes.
    let container = if is_material(to) { Some(to) } else { container_of(to) };
    if container_of(from) != container {
        return Some((
            "reads a node of another container",
            "move the node here, or pass its result through the ports of the containers",
        ));
    }
    if is_interface_only(sink) {
        return Some(("is `interfaceOnly`, but reads the output of a node", "connect it to an interface input"));
    }
    None
}

fn output_problem<'s>(sink: Property<'s>, source: Property<'s>) -> Option<Problem> {
    let (from, to) = (source.prim, sink.prim);
    if !is_container(to) {
        return Some((
            "is the output of a Shader, which cannot be connected",
            "connect an input of another node to it",
        ));
    }
    if !is_input(source) {
        // An output that reads itself is a cycle, which has its own finding.
        if source == sink || container_of(from) == Some(to) {
            return None;
        }
        return Some(("reads a node that is not in this container", "move the node here"));
    }
    if is_shader(from) {
        Some(READS_SHADER_INPUT)
    } else if from != to {
        Some(("reads an input of another prim", "connect it to a node inside this container"))
    } else if is_material(to) {
        Some(("passes an input straight through, which a Material cannot", "connect it to a node inside the Material"))
    } else {
        None
    }
}
