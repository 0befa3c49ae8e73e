//! From 1.37 to 1.38, where materials became nodes and parameters became inputs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::before_1_37::ShaderDefs;
use crate::node_def::MULTI_OUTPUT;
use crate::tree::{ElementId, Tree};

/// Each old category, the new one, and whether it had a `base` input that is now a `layer` node.
const RENAMED_BSDFS: [(&str, &str, bool); 10] = [
    ("dielectric_brdf", "dielectric_bsdf", true),
    ("dielectric_btdf", "dielectric_bsdf", false),
    ("generalized_schlick_brdf", "generalized_schlick_bsdf", true),
    ("sheen_brdf", "sheen_bsdf", true),
    ("thin_film_brdf", "thin_film_bsdf", true),
    ("conductor_brdf", "conductor_bsdf", false),
    ("diffuse_brdf", "oren_nayar_diffuse_bsdf", false),
    ("burley_diffuse_brdf", "burley_diffuse_bsdf", false),
    ("diffuse_btdf", "translucent_bsdf", false),
    ("subsurface_brdf", "subsurface_bsdf", false),
];

pub(super) fn upgrade(tree: &mut Tree, root: ElementId) {
    replace_color2(tree, root);
    let shader_defs = ShaderDefs::of(tree, root);
    for material in tree.active_children(root, "material") {
        make_material_node(tree, material, &shader_defs);
    }
    for node in tree.all_nodes(root) {
        upgrade_node(tree, node);
        convert_artistic_ior(tree, node);
    }
    for graph in tree.active_children(root, "nodegraph") {
        rename_nodes_named_as_inputs(tree, graph);
    }
    for id in tree.descendants(root) {
        if tree[id].category == "parameter" {
            tree[id].category = "input";
            if tree[id].parent().is_some_and(|parent| tree[parent].category == "nodedef") {
                tree[id].set("uniform", "true");
            }
        }
    }
}

fn replace_color2(tree: &mut Tree, root: ElementId) {
    let all = tree.descendants(root);
    let mut changed_nodes = FxHashSet::default();
    for &id in &all {
        if tree[id].type_name() == "color2" {
            tree[id].set("type", "vector2");
            changed_nodes.extend(tree[id].parent());
        }
    }
    for id in all {
        let is_changed = |node: Option<ElementId>| node.is_some_and(|node| changed_nodes.contains(&node));
        let keys: &[&str] = if tree[id].name() == "channels" && is_changed(tree[id].parent()) {
            &["value"]
        } else if tree[id].has("nodename") && is_changed(tree.upstream_node(id)) {
            &["channels", "output"]
        } else {
            continue;
        };
        for key in keys {
            if let Some(text) = tree[id].get(key) {
                let text = tree.keep(text.replace('r', "x").replace('a', "y"));
                tree[id].set(key, text);
            }
        }
    }
}

fn make_material_node(tree: &mut Tree, material: ElementId, shader_defs: &ShaderDefs) {
    let Some(root) = tree[material].parent() else { return };
    let mut shaders = Vec::new();
    for reference in tree.children_of(material, "shaderref").collect::<Vec<_>>() {
        let node_def = shader_defs.find(tree, reference);
        let output = node_def.and_then(|node_def| tree.active_children(node_def, "output").first().copied());
        let ty = output.map_or("surfaceshader", |output| tree[output].type_name());
        let category = tree[node_def.unwrap_or(reference)].get("node").unwrap_or_default();
        let shader = tree.add_node(reference, category, tree[reference].name(), ty);
        for key in ["nodedef", "target", "version"] {
            if let Some(&attribute) = tree[reference].attribute(key) {
                tree[shader].set_from(key, attribute);
            }
        }
        for binding in tree.children(reference).collect::<Vec<_>>() {
            let category = match tree[binding].category {
                "bindinput" | "bindparam" => "input",
                "bindtoken" => "token",
                _ => continue,
            };
            let port = tree.copy_port(binding, shader, tree[binding].name());
            tree[port].category = category;
        }
        shaders.push(shader);
    }
    tree.remove(material);
    let Some(&first) = shaders.first() else { return };
    let category = if tree[first].type_name() == "volumeshader" { "volumematerial" } else { "surfacematerial" };
    let node = tree.child_or_new(root, category, tree[material].name(), material);
    tree[node].attributes = tree[material].attributes.clone();
    tree[node].set("type", "material");
    for shader in shaders {
        let ty = tree[shader].type_name();
        if tree.input(node, ty).is_none() {
            tree.connect_input(node, ty, ty, shader);
        }
    }
}

fn upgrade_node(tree: &mut Tree, node: ElementId) {
    let category = tree[node].category;
    match category {
        "atan2" => tree.swap_names(node, "in1", "in2"),
        "dielectric_btdf" => {
            tree.remove_child(node, "interior");
            tree.set_input(node, "scatter_mode", "string", "T");
        }
        "conductor_brdf" => {
            let name = tree.keep(format!("{}__artistic_ior", tree[node].name()));
            let artistic = tree.add_node(node, "artistic_ior", name, MULTI_OUTPUT);
            for input in ["reflectivity", "edge_color"] {
                tree.copy_input(node, input, artistic, input);
                tree.remove_child(node, input);
            }
            for input in ["ior", "extinction"] {
                let port = tree.connect_input(node, input, "color3", artistic);
                tree[port].set("output", input);
            }
        }
        _ => {}
    }
    let Some(&(_, new, was_layered)) = RENAMED_BSDFS.iter().find(|(old, ..)| *old == category) else { return };
    tree[node].category = new;
    if !was_layered {
        return;
    }
    if let Some(base) = tree.node_feeding(node, "base") {
        // The layer takes the node's name, and with it all that reads the node.
        let name = tree[node].name();
        tree.rename(node, tree.keep(format!("{name}__layer_top")));
        let layer = tree.add_node(node, "layer", name, "BSDF");
        tree.connect_input(layer, "top", "BSDF", node);
        tree.connect_input(layer, "base", "BSDF", base);
    }
    tree.remove_child(node, "base");
}

/// The outputs of `artistic_ior` were vectors, and are colours.
fn convert_artistic_ior(tree: &mut Tree, node: ElementId) {
    for input in tree.children_of(node, "input").collect::<Vec<_>>() {
        let Some(output @ ("ior" | "extinction")) = tree[input].get("output") else { continue };
        let Some(source) = tree.upstream_node(input) else { continue };
        if tree[source].category != "artistic_ior" || tree[input].type_name() != "vector3" {
            continue;
        }
        let name = tree.keep(format!("{}__convert_{output}", tree[node].name()));
        let convert = tree.add_node(node, "convert", name, "vector3");
        let port = tree.connect_input(convert, "in", "color3", source);
        tree[port].set("output", output);
        tree.connect(input, convert);
        tree[input].remove("output");
    }
}

fn rename_nodes_named_as_inputs(tree: &mut Tree, graph: ElementId) {
    let all = tree.descendants(graph);
    let mut new_names = FxHashMap::default();
    for &id in &all {
        if let Some(old) = tree[id].get("interfacename")
            && let Some(node) = tree.child(graph, old).filter(|&node| tree.is_node(node))
            && tree[node].category != "parameter"
        {
            let new = tree.free_name(graph, old);
            tree.rename(node, new);
            new_names.insert(old, new);
        }
    }
    for id in all {
        if let Some(new) = tree[id].get("nodename").and_then(|old| new_names.get(old)) {
            tree[id].set("nodename", new);
        }
    }
}
