//! Writes the statements that sum a tree of closures up to one surface, with the functions of `reduce.wesl`.

use std::collections::BTreeMap;

use shadewire::{ClosureGraph, ClosureNode, ClosureType, Dag};

use super::lower::scatters;

/// Where a closure lies among the layers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Base,
    /// Over lobes that are all matt.
    Finish,
    /// Over a glossy lobe.
    Coat,
}

fn is_glossy(kind: &str) -> bool {
    matches!(kind, "dielectric_bsdf" | "conductor_bsdf" | "generalized_schlick_bsdf")
}

/// For each closure, whether it holds a lobe that gives highlights.
fn holding_gloss(graph: &ClosureGraph) -> Vec<bool> {
    let mut holds = Vec::new();
    for node in &graph.nodes {
        holds.push(match node {
            ClosureNode::Lobe { kind, .. } => is_glossy(kind) && scatters(node, 'R'),
            _ => node.children().iter().any(|&child| holds[child as usize]),
        });
    }
    holds
}

/// They read the evaluated `surface`. Each closure hands its share and its tint down to those that it is made of.
pub(super) fn reduction(dag: &Dag) -> Vec<String> {
    let Some((graph, root)) = dag.surface.closure.as_ref().and_then(|graph| Some((graph, graph.bsdf? as usize))) else {
        return Vec::new();
    };
    let is_number = |name: &str| dag.surface.fields.iter().any(|own| own.name == name && own.ty.component_count() == 1);
    let holds_gloss = holding_gloss(graph);
    // `None` for a closure that the root does not lead to.
    let mut levels = vec![None; root + 1];
    levels[root] = Some(Level::Base);
    // The share is in `a`.
    let mut lines: Vec<String> = (0..root).map(|id| format!("var part{id} = vec4f();")).collect();
    lines.push(format!("let part{root} = vec4f(1.0);"));
    for id in (0..=root).rev() {
        let Some(level) = levels[id] else { continue };
        let mut hand_down = |child: u32, level: Level, factor: &str| {
            levels[child as usize] = levels[child as usize].max(Some(level));
            lines.push(format!("part{child} += part{id} * {factor};"));
        };
        match &graph.nodes[id] {
            ClosureNode::Layer { top, base } if graph.ty(*base) == ClosureType::Vdf => hand_down(*top, level, "1.0"),
            ClosureNode::Layer { top, base } => {
                let above = if holds_gloss[*base as usize] { Level::Coat } else { Level::Finish };
                hand_down(*top, level.max(above), "1.0");
                hand_down(*base, level, "1.0");
            }
            ClosureNode::Mix { fg, bg, mix } => {
                hand_down(*fg, level, &format!("kept(saturate(surface.{mix}))"));
                hand_down(*bg, level, &format!("kept(1.0 - saturate(surface.{mix}))"));
            }
            ClosureNode::Add { in1, in2 } => {
                hand_down(*in1, level, "1.0");
                hand_down(*in2, level, "1.0");
            }
            ClosureNode::Multiply { in1, in2 } if is_number(in2) => {
                hand_down(*in1, level, &format!("kept(surface.{in2})"));
            }
            ClosureNode::Multiply { in1, in2 } => hand_down(*in1, level, &format!("vec4f(surface.{in2}, 1.0)")),
            node @ ClosureNode::Lobe { kind, ty: ClosureType::Bsdf, inputs, .. } => {
                lines.extend(lobe(node, kind, inputs, id, level));
            }
            ClosureNode::Lobe { .. } | ClosureNode::Empty { .. } => {}
        }
    }
    lines
}

fn lobe(node: &ClosureNode, kind: &str, inputs: &BTreeMap<String, String>, id: usize, level: Level) -> Vec<String> {
    let input = |name, otherwise: &str| inputs.get(name).map_or(otherwise.to_owned(), |own| format!("surface.{own}"));
    let (share, tint) = (format!("part{id}.a"), format!("part{id}.rgb"));
    let (weight, normal) = (input("weight", "1.0"), input("normal", "point.normal"));
    if !is_glossy(kind) {
        let color = input("color", "vec3f(1.0)");
        return vec![match kind {
            "sheen_bsdf" => format!("add_sheen({tint}, {weight}, {color});"),
            _ => format!("add_diffuse({share}, {tint}, {weight}, {color}, {normal});"),
        }];
    }
    let (alpha, own_tint) = (input("roughness", "vec2f()"), input("tint", "vec3f(1.0)"));
    let reflectance = match kind {
        "generalized_schlick_bsdf" => input("color0", "vec3f(1.0)"),
        _ => format!("{own_tint} * reflectance_of(vec3f({}), {})", input("ior", "1.5"), input("extinction", "vec3f()")),
    };
    let mut lines = Vec::new();
    let transmits = scatters(node, 'T');
    if transmits {
        lines.push(format!("add_clear({share}, {tint}, {weight}, {own_tint});"));
    }
    if scatters(node, 'R') {
        lines.push(match level {
            Level::Coat => format!("add_coat({share}, {weight}, {reflectance}, {alpha});"),
            Level::Base if kind != "dielectric_bsdf" && !transmits => {
                format!("add_metal({share}, {tint}, {weight}, {reflectance}, {alpha}, {normal});")
            }
            Level::Base | Level::Finish => {
                format!("add_specular({share}, {weight}, {reflectance}, {alpha}, {normal});")
            }
        });
    }
    lines
}
