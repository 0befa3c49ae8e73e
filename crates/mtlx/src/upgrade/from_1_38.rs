//! From 1.38 to 1.39.

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{RENAMED_INPUTS, RENAMED_NODE_DEFS};
use super::swizzle;
use crate::tree::{ElementId, Tree};

pub(super) fn upgrade(tree: &mut Tree, root: ElementId) {
    for id in tree.descendants(root) {
        if tree[id].is_port() {
            swizzle::make_node_of_channels(tree, id);
        }
    }
    let mut film_layers = Vec::new();
    for node in tree.all_nodes(root) {
        match tree[node].category {
            "layer" => film_layers.extend(move_thin_film(tree, node)),
            "subsurface_bsdf" => make_radius_a_color(tree, node),
            "switch" => keep_switch_fallback(tree, node),
            "swizzle" => swizzle::replace_node(tree, node),
            "normalmap" => upgrade_normal_map(tree, node),
            _ => {}
        }
        for (category, old, new) in RENAMED_INPUTS {
            if tree[node].category == category {
                tree.rename_child(node, old, new);
            }
        }
        for (old, new) in RENAMED_NODE_DEFS {
            if tree[node].get("nodedef") == Some(old) {
                tree[node].set("nodedef", new);
            }
        }
    }
    bypass(tree, root, &film_layers);
}

/// A `layer` node that put a `thin_film_bsdf` on another BSDF.
struct FilmLayer {
    layer: ElementId,
    film: ElementId,
    base: ElementId,
}

/// Makes the film a property of each reflecting BSDF below it.
fn move_thin_film(tree: &mut Tree, layer: ElementId) -> Option<FilmLayer> {
    let (film, base) = (tree.node_feeding(layer, "top")?, tree.node_feeding(layer, "base")?);
    if tree[film].category != "thin_film_bsdf" {
        return None;
    }
    let mut seen = FxHashSet::from_iter([base]);
    let mut pending = vec![base];
    while let Some(node) = pending.pop() {
        let closures = tree.children_of(node, "input").filter(|&input| tree[input].type_name() == "BSDF");
        pending.extend(closures.filter_map(|input| tree.upstream_node(input)).filter(|&next| seen.insert(next)));
        let only_transmits = tree.input(node, "scatter_mode").is_some_and(|mode| tree[mode].get("value") == Some("T"));
        let takes_film =
            matches!(tree[node].category, "dielectric_bsdf" | "conductor_bsdf" | "generalized_schlick_bsdf");
        if takes_film && !only_transmits {
            tree.copy_input(film, "thickness", node, "thinfilm_thickness");
            tree.copy_input(film, "ior", node, "thinfilm_ior");
        }
    }
    Some(FilmLayer { layer, film, base })
}

/// Links what read each layer to its base, and removes the layer and the film.
fn bypass(tree: &mut Tree, root: ElementId, film_layers: &[FilmLayer]) {
    const MAX_STACKED_FILMS: usize = 64;
    if film_layers.is_empty() {
        return;
    }
    let bases: FxHashMap<ElementId, ElementId> = film_layers.iter().map(|found| (found.layer, found.base)).collect();
    for port in tree.descendants(root) {
        if !tree[port].has("nodename") {
            continue;
        }
        let stack = std::iter::successors(tree.upstream_node(port), |node| bases.get(node).copied());
        if let Some(base) = stack.skip(1).take(MAX_STACKED_FILMS).last() {
            let name = tree[base].name();
            tree[port].set("nodename", name);
        }
    }
    for found in film_layers {
        tree.remove(found.layer);
        tree.remove(found.film);
    }
}

fn make_radius_a_color(tree: &mut Tree, node: ElementId) {
    let Some(radius) = tree.input(node, "radius").filter(|&radius| tree[radius].type_name() == "vector3") else {
        return;
    };
    let convert = tree.add_node(node, "convert", "convert", "color3");
    tree.copy_port(radius, convert, "in");
    tree.connect_input(node, "radius", "color3", convert);
}

/// A switch had five inputs, and gave the first for any `which` beyond them.
fn keep_switch_fallback(tree: &mut Tree, node: ElementId) {
    let Some(which) = tree.input(node, "which") else { return };
    let number = tree[which].get("value").and_then(|text| text.trim().parse::<f64>().ok());
    if number.is_some_and(|number| number >= 5.0) {
        tree[which].set("value", "0");
    }
}

fn upgrade_normal_map(tree: &mut Tree, node: ElementId) {
    let space = tree.remove_child(node, "space").and_then(|space| tree[space].get("value"));
    if space == Some("object") {
        let multiply = tree.add_node(node, "multiply", "multiply", "vector3");
        tree.copy_input(node, "in", multiply, "in1");
        tree.set_input(multiply, "in2", "float", "2");
        let subtract = tree.add_node(node, "subtract", "subtract", "vector3");
        tree.connect_input(subtract, "in1", "vector3", multiply);
        tree.set_input(subtract, "in2", "float", "1");
        for input in tree.active_children(node, "input") {
            if tree[input].parent() == Some(node) {
                tree.remove(input);
            }
        }
        tree.change_node(node, "normalize", "ND_normalize_vector3".into());
        tree.connect_input(node, "in", "vector3", subtract);
        return;
    }
    // 1.38 derived the bitangent from these two.
    let has = |name| tree.input(node, name).is_some();
    if (has("normal") || has("tangent")) && !has("bitangent") {
        let cross = tree.add_node(node, "crossproduct", "normalmap_cross", "vector3");
        tree.copy_input(node, "normal", cross, "in1");
        tree.copy_input(node, "tangent", cross, "in2");
        let normalize = tree.add_node(node, "normalize", "normalmap_cross_norm", "vector3");
        tree.connect_input(normalize, "in", "vector3", cross);
        tree.connect_input(node, "bitangent", "vector3", normalize);
    }
}
