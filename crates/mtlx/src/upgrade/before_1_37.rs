//! From 1.22 to 1.37, for what reaches a layer: materials, graphs and looks.

use rustc_hash::FxHashMap;

use crate::node_def::MULTI_OUTPUT;
use crate::tree::{ElementId, Tree};

/// The first `<nodedef>` of each category, for the `<shaderref>`s that name only that.
pub(super) struct ShaderDefs<'a>(FxHashMap<&'a str, ElementId>);

impl<'a> ShaderDefs<'a> {
    pub(super) fn of(tree: &Tree<'a>, root: ElementId) -> Self {
        let mut by_category = FxHashMap::default();
        for node_def in tree.children_of(root, "nodedef") {
            if let Some(category) = tree[node_def].get("node") {
                by_category.entry(category).or_insert(node_def);
            }
        }
        Self(by_category)
    }

    pub(super) fn find(&self, tree: &Tree, reference: ElementId) -> Option<ElementId> {
        if tree[reference].has("nodedef") {
            return tree.top_level(reference, "nodedef", "nodedef");
        }
        self.0.get(tree[reference].get("node")?).copied()
    }
}

fn shader_references(tree: &Tree, root: ElementId) -> Vec<ElementId> {
    tree.children_of(root, "material").flat_map(|material| tree.children_of(material, "shaderref")).collect()
}

fn rename_type(tree: &mut Tree, root: ElementId, old: &str, new: &'static str) {
    for id in tree.descendants(root) {
        if tree[id].type_name() == old {
            tree[id].set("type", new);
        }
    }
}

pub(super) fn from_1_22(tree: &mut Tree, root: ElementId) {
    rename_type(tree, root, "vector", "vector3");
}

pub(super) fn from_1_23(tree: &mut Tree, root: ElementId) {
    for id in tree.descendants(root) {
        match tree[id].category {
            "shader" => tree[id].rename_attribute("shadername", "node"),
            "assign" => tree[id].category = "materialassign",
            _ => {}
        }
    }
}

pub(super) fn from_1_24(tree: &mut Tree, root: ElementId) {
    for id in tree.descendants(root) {
        tree[id].rename_attribute("graphname", "opgraph");
    }
}

pub(super) fn from_1_25(tree: &mut Tree, root: ElementId) {
    for id in tree.descendants(root) {
        if tree[id].category == "constant" {
            tree.rename_child(id, "color", "value");
        }
    }
}

pub(super) fn from_1_26(tree: &mut Tree, root: ElementId) {
    for id in tree.descendants(root) {
        match tree[id].category {
            "opgraph" => tree[id].category = "nodegraph",
            "shader" => {
                tree[id].category = "nodedef";
                tree[id].rename_attribute("shaderprogram", "node");
                if tree[id].has("shadertype") {
                    tree[id].set("type", "surfaceshader");
                }
            }
            "parameter" if tree[id].type_name() == "opgraphnode" => make_link(tree, id),
            _ => {}
        }
    }
    let shader_defs = ShaderDefs::of(tree, root);
    for reference in shader_references(tree, root) {
        let of_same_name = tree.child_of(root, "nodedef", tree[reference].name());
        if let (None, Some(node_def)) = (shader_defs.find(tree, reference), of_same_name) {
            let (name, category) = (tree[node_def].name(), tree[node_def].get("node").unwrap_or_default());
            tree[reference].set("nodedef", name);
            tree[reference].set("node", category);
        }
        // The links to graphs move from the definition to those who use it.
        let Some(node_def) = shader_defs.find(tree, reference) else { continue };
        for input in tree.active_children(node_def, "input") {
            if tree[input].has("opgraph") && tree.child(reference, tree[input].name()).is_none() {
                let binding = tree.copy_port(input, reference, tree[input].name());
                tree[binding].category = "bindinput";
                tree[binding].remove("value");
                tree[binding].rename_attribute("opgraph", "nodegraph");
                tree[binding].rename_attribute("graphoutput", "output");
            }
        }
    }
}

/// A link was a parameter whose value named a node.
fn make_link(tree: &mut Tree, parameter: ElementId) {
    let (Some(owner), Some(name)) = (tree[parameter].parent(), tree[parameter].remove("value")) else { return };
    if tree[owner].category == "output" {
        tree[owner].set_from("nodename", name);
        tree.remove(parameter);
        return;
    }
    tree[parameter].category = "input";
    tree[parameter].set_from("nodename", name);
    let ty = tree.upstream_node(parameter).map_or("color3", |node| tree[node].type_name());
    tree[parameter].set("type", ty);
}

pub(super) fn from_1_34(tree: &mut Tree, root: ElementId) {
    rename_type(tree, root, "matrix", "matrix44");
    for id in tree.descendants(root) {
        let element = &mut tree[id];
        if !element.has("value") {
            element.rename_attribute("default", "value");
        }
        if element.category == "materialassign" {
            element.set("material", element.name());
        }
    }
}

pub(super) fn from_1_35(tree: &mut Tree, root: ElementId) {
    let shader_defs = ShaderDefs::of(tree, root);
    for id in tree.descendants(root) {
        let Some(owner) = tree[id].parent() else { continue };
        if let ("filename", Some(file)) = (tree[id].type_name(), tree[id].get("value")) {
            let file = tree.keep(file.replace("%UDIM", "<UDIM>").replace("%UVTILE", "<UVTILE>"));
            tree[id].set("value", file);
        }
        match (tree[owner].category, tree[id].category) {
            ("material", "override") => bind_override(tree, owner, id, &shader_defs),
            (category @ "material", "materialinherit") | (category @ "look", "lookinherit") => {
                if let Some(base) = tree[id].remove(category) {
                    tree[owner].set_from("inherit", base);
                }
            }
            _ => continue,
        }
        tree.remove(id);
    }
}

/// An override set the inputs that had its name as their `publicname`.
fn bind_override(tree: &mut Tree, material: ElementId, value: ElementId, shader_defs: &ShaderDefs) {
    for reference in tree.children_of(material, "shaderref").collect::<Vec<_>>() {
        let Some(node_def) = shader_defs.find(tree, reference) else { continue };
        for port in tree.children(node_def).collect::<Vec<_>>() {
            if tree[port].get("publicname") == Some(tree[value].name()) {
                let (binding, ty) = (tree.copy_port(value, reference, tree[port].name()), tree[port].type_name());
                tree[binding].category = "bindinput";
                tree[binding].set("type", ty);
            }
        }
    }
}

pub(super) fn from_1_36(tree: &mut Tree, root: ElementId) {
    // Shaders were defined in each document, and are now the library's.
    for reference in shader_references(tree, root) {
        if tree.top_level(reference, "nodedef", "nodedef").is_some_and(|node_def| tree[node_def].has("shadertype")) {
            tree[reference].remove("nodedef");
        }
    }
    for node_def in tree.active_children(root, "nodedef") {
        if let Some(ty) = tree[node_def].remove("type").filter(|ty| ty.value != MULTI_OUTPUT) {
            let output = tree.child_or_new(node_def, "output", "out", node_def);
            tree[output].set_from("type", ty);
        }
        if tree[node_def].has("shadertype") {
            tree.remove(node_def);
        }
    }
    for node in tree.all_nodes(root) {
        let (ty, has) = (tree[node].type_name(), |name| tree.child(node, name).is_some());
        let input_type = tree.input(node, "in").map(|input| tree[input].type_name());
        tree[node].category = match tree[node].category {
            "geomattrvalue" => "geompropvalue",
            "invert" if ty.starts_with("matrix") => "invertmatrix",
            "rotate" if ty == "vector2" => "rotate2d",
            "rotate" => "rotate3d",
            "transformpoint" | "transformvector" | "transformnormal" if !has("fromspace") && !has("tospace") => {
                "transformmatrix"
            }
            "combine" if has("in4") => "combine4",
            "combine" if has("in3") => "combine3",
            "combine" => "combine2",
            "separate" => match input_type {
                Some("vector4" | "color4") => "separate4",
                Some("vector3" | "color3") => "separate3",
                _ => "separate2",
            },
            "compare" => {
                if has("in1") && has("in2") {
                    tree.swap_names(node, "in1", "in2");
                }
                tree.rename_child(node, "intest", "value1");
                tree.rename_child(node, "cutoff", "value2");
                "ifgreatereq"
            }
            other => other,
        };
    }
}
