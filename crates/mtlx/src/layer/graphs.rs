//! `/MaterialX/NodeGraphs`.

use usdlook_sdf::{Path, PrimId, PropertySpec, Token, token};

use super::Translator;
use super::specs::{Direction, Properties, connect};
use crate::definitions::usd_name;
use crate::fault::Result;
use crate::tree::ElementId;

/// A graph whose prim is being filled.
struct Graph<'p> {
    element: ElementId,
    path: Path,
    /// Its inputs. The document's own have no attributes.
    interface: &'p Properties,
}

impl Translator<'_, '_> {
    /// The prim of a `<nodegraph>`, or that of the nodes in the document itself. It is made when first asked for.
    pub(super) fn graph(&mut self, graph: ElementId) -> Result<Option<PrimId>> {
        if let Some(&prim) = self.graphs.get(&graph) {
            return Ok(prim);
        }
        let section = self.section(token!("NodeGraphs"));
        let node_def = self.implementations.node_def_of(graph);
        let prim = if graph == self.root {
            self.specs.builder.prim_mut(section).type_name = token!("NodeGraph");
            Some(section)
        } else {
            let (name, header) = (self.name_of(node_def.unwrap_or(graph)), self.tree[graph].header());
            name.and_then(|name| self.specs.define(section, name, token!("NodeGraph"), header).ok())
        };
        self.graphs.insert(graph, prim);
        if let Some(prim) = prim {
            self.fill_graph(prim, graph, node_def)?;
        }
        Ok(prim)
    }

    fn fill_graph(&mut self, prim: PrimId, element: ElementId, node_def: Option<ElementId>) -> Result<()> {
        let (tree, path) = (self.tree, self.specs.path(prim));
        let is_document = element == self.root;
        let mut nodes = Vec::new();
        for node in tree.nodes(element) {
            if is_document && matches!(tree[node].type_name(), "material" | "surfaceshader") {
                continue;
            }
            let definition = self.lookup.definition_in_graph(node);
            if definition.is_none() && node_def.is_some() {
                continue;
            }
            let Some(shader) = self.define(prim, node, token!("Shader")) else { continue };
            self.graph_nodes.extend(definition.map(|definition| (node, definition)));
            nodes.push((node, shader));
        }
        let mut properties = Properties::default();
        if !is_document {
            self.document_prim(prim, element);
            self.add_interface(&mut properties, element, path, node_def);
        }
        let graph = Graph { element, path, interface: &properties };
        for (node, shader) in nodes {
            self.fill_node(&graph, node, shader)?;
        }
        let mut outputs = Vec::new();
        for output in tree.children_of(element, "output") {
            let Some(mut spec) = self.declare_port(output, Direction::Output) else { continue };
            // The document's outputs also mark what MaterialX's own tools draw, which USD has no use for.
            let is_only_a_mark = is_document && matches!(tree[output].type_name(), "material" | "surfaceshader");
            if is_only_a_mark {
                spec.damaged = true;
            } else if self.link(&graph, output, &mut spec) {
                self.intact_ports.insert(output);
            }
            outputs.push(spec);
        }
        for spec in outputs {
            properties.declare(spec);
        }
        self.set_properties(prim, properties)
    }

    fn add_interface(
        &mut self,
        properties: &mut Properties,
        element: ElementId,
        path: Path,
        node_def: Option<ElementId>,
    ) {
        let tree = self.tree;
        let definition = node_def.and_then(|node_def| self.lookup.local.get(tree[node_def].name()));
        let defined = node_def.map(|node_def| tree.active_children(node_def, "input")).unwrap_or_default();
        // An input of a graph can read no other.
        let graph = Graph { element, path, interface: &Properties::default() };
        for input in defined.into_iter().chain(tree.children_of(element, "input")) {
            let Some(declared) = self.declare_port(input, Direction::Input) else { continue };
            let spec = properties.declare(declared);
            let owner = if tree[input].parent() == Some(element) { None } else { definition };
            self.copy_value(spec, input, owner);
            self.copy_ui_hints(spec, input);
            self.link(&graph, input, spec);
        }
    }

    fn fill_node(&mut self, graph: &Graph, node: ElementId, shader: PrimId) -> Result<()> {
        let (tree, path) = (self.tree, self.specs.path(shader));
        let definition = self.graph_nodes.get(&node).copied();
        let mut properties = Properties::default();
        match definition {
            Some(definition) => {
                properties.declare(self.id_attribute(node, definition));
                self.add_source_asset(&mut properties, node, definition);
                if self.verdict.definition(node).is_some_and(|fitting| fitting.name != definition.name) {
                    self.misread.insert(path);
                }
            }
            None => _ = self.incomplete.insert(path),
        }
        self.check_inherited_inputs(node);
        for input in tree.children_of(node, "input") {
            let Some(mut spec) = self.declare_port(input, Direction::Input) else { continue };
            self.copy_value(&mut spec, input, definition);
            self.copy_ui_hints(&mut spec, input);
            self.check_interface_color_space(input, definition);
            let is_linked_as_written = self.link(graph, input, &mut spec);
            // Without a definition the rules still judge a link, but not whether the node takes the input.
            let fits = self.verdict.definition(node).is_some();
            if is_linked_as_written && (fits || definition.is_some() && !self.misread.contains(&path)) {
                self.intact_ports.insert(input);
            }
            properties.declare(spec);
        }
        for output in definition.into_iter().flat_map(|definition| &definition.outputs) {
            if let Some(spec) = self.specs.port(Direction::Output, output.name, output.ty, tree[node].header()) {
                properties.declare(spec);
            }
        }
        self.set_properties(shader, properties)
    }

    /// Connects the attribute as the port says. False if the link is lost.
    fn link(&mut self, graph: &Graph, port: ElementId, spec: &mut PropertySpec) -> bool {
        let Some(span) = self.tree[port].link_span() else { return true };
        match self.node_source(graph, port).or_else(|| self.interface_source(graph, port)) {
            Some(source) => {
                connect(spec, source, span);
                true
            }
            None => {
                spec.damaged = true;
                self.report_lost_link(port);
                false
            }
        }
    }

    fn node_source(&mut self, graph: &Graph, port: ElementId) -> Option<Path> {
        let element = &self.tree[port];
        let node = self.tree.child(graph.element, element.get("nodename")?)?;
        let definition = self.graph_nodes.get(&node)?;
        let output: Token = match definition.outputs.as_slice() {
            [only] => only.name,
            _ => definition.output(element.get("output")?)?.name,
        };
        let output = self.specs.port_name(Direction::Output, output)?;
        Some(graph.path.child(usd_name(self.tree[node].name())).property(output))
    }

    fn interface_source(&mut self, graph: &Graph, port: ElementId) -> Option<Path> {
        if self.tree[port].category != "input" {
            return None;
        }
        let name = self.specs.port_name(Direction::Input, Token::new(self.tree[port].get("interfacename")?))?;
        graph.interface.has(name).then(|| graph.path.property(name))
    }

    /// Says why USD leaves out a link, unless it has a fault of its own.
    pub(super) fn report_lost_link(&mut self, port: ElementId) {
        let (tree, element) = (self.tree, &self.tree[port]);
        let Some(span) = element.link_span() else { return };
        let source = tree.upstream_node(port);
        let has_invalid_name = source.is_some_and(|node| self.name_of(node).is_none());
        if self.verdict.has_broken_link(port) || has_invalid_name {
            return;
        }
        let owner = element.parent().unwrap_or(port);
        let scope = tree.link_scope(port);
        let is_shader_input = !self.graph_nodes.contains_key(&owner) && !tree.is_graph(owner);
        let (what, help) = if element.has("nodegraph") && !element.has("output") && is_shader_input {
            ("a link to a graph that names no `output`", "add an `output` attribute, even if the graph has only one")
        } else if element.category == "input" && tree.is_graph(owner) {
            ("a link on the input of a graph", "move the nodes that feed it into this graph")
        } else if element.has("nodegraph") {
            ("a link to a graph from anything but a material's shader", "put the nodes into one graph")
        } else if element.category == "output" && element.has("interfacename") {
            ("a link from an output straight to an input", "put a `dot` node between them")
        } else if element.has("interfacename") && scope == self.root {
            ("a link to an input at the top of the document", "write the value here, or use a `constant` node")
        } else if is_shader_input && scope != self.root {
            ("the links of a material's shader that is inside a graph", "move the shader to the top of the document")
        } else if source.is_some_and(|node| tree[node].type_name() == "surfaceshader") {
            (
                "a link to a surface at the top of the document",
                "mix BSDFs instead, or define a node whose graph mixes them",
            )
        } else if tree.active(port, "namespace").is_some() {
            ("a link between the top-level nodes of an included `namespace`", "write the name with its namespace")
        } else {
            ("this link", "give `nodename` a node of the same graph, and `output` one of that node's outputs")
        };
        self.report_loss(span, format!("USD drops {what}"), help);
    }
}
