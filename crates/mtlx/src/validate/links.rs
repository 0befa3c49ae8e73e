//! What the link of a port leads to.

use usdlook_diagnostic::Diagnostic;

use super::Validator;
use crate::tree::ElementId;
use crate::{FaultKind, Type};

/// The type of what feeds a port. `None` where a definition is lacking, which has its own fault or note.
type Source = Result<Option<Type>, Box<Diagnostic>>;

impl Validator<'_, '_> {
    pub(super) fn check_link(&mut self, port: ElementId) {
        let element = &self.tree[port];
        let Some(span) = element.link_span() else { return };
        let source = match self.source(port) {
            Ok(Some(source)) => source,
            Ok(None) => {
                self.verdict.broken_links.insert(port);
                return;
            }
            Err(diagnostic) => {
                self.verdict.broken_links.insert(port);
                return self.report(FaultKind::DanglingLink.error(diagnostic.label("USD drops this connection")));
            }
        };
        let Some(ty) = element.get("type").map(Type::from_name) else { return };
        let is_text = |ty| matches!(ty, Type::String | Type::Filename);
        let fits = source == ty || is_text(source) && is_text(ty);
        if !fits && self.verdict.broken_links.insert(port) {
            let message = format!("`{}` is `{ty}`, but is connected to `{source}`", element.name());
            let diagnostic = self.tree.diagnostic(span, message).help("put a `convert` or an `extract` between them");
            self.report_unless_intact(port, FaultKind::ConnectionType.error(diagnostic));
        }
    }

    /// The type of what a port is linked to, if that is known.
    pub(super) fn source_type(&self, port: ElementId) -> Option<Type> {
        self.source(port).ok().flatten()
    }

    fn source(&self, port: ElementId) -> Source {
        let (tree, element) = (self.tree, &self.tree[port]);
        let scope = tree.link_scope(port);
        if let Some(name) = element.get("nodename") {
            return match tree.named_by(port, "nodename", scope) {
                Some(node) if tree.is_node(node) => self.node_output(port, node),
                Some(graph) if tree[graph].category == "nodegraph" => self.graph_output(port, graph),
                _ => {
                    let diagnostic =
                        self.at(port, "nodename", format!("there is no node `{name}` {}", self.place(scope)));
                    Err(diagnostic.suggest(self.nearest_of(name, tree.nodes(scope))).into())
                }
            };
        }
        if let Some(name) = element.get("nodegraph") {
            let Some(graph) = tree.linked_graph(port) else {
                let meant = self.nearest_of(name, tree.children_of(tree.root_of(port), "nodegraph"));
                return Err(self.at(port, "nodegraph", format!("there is no graph `{name}`")).suggest(meant).into());
            };
            return self.graph_output(port, graph);
        }
        match element.get("interfacename") {
            Some(name) => self.interface(port, scope, name),
            None if element.has("output") => self.graph_output(port, tree.root_of(port)),
            None => Ok(None),
        }
    }

    fn place(&self, graph: ElementId) -> String {
        match self.tree[graph].parent() {
            Some(_) => format!("in `{}`", self.tree[graph].name()),
            None => "at the top of the document".into(),
        }
    }

    fn declared_type(&self, port: ElementId) -> Source {
        Ok(self.tree[port].get("type").map(Type::from_name))
    }

    fn node_output(&self, port: ElementId, node: ElementId) -> Source {
        let Some(definition) = self.verdict.definition(node) else { return Ok(None) };
        let node_name = self.tree[node].name();
        let names = || definition.outputs.iter().map(|output| output.name);
        match (definition.outputs.as_slice(), self.tree[port].get("output")) {
            ([], _) => Ok(None),
            ([only], _) => Ok(Some(only.ty)),
            (_, Some(name)) => match definition.output(name) {
                Some(output) => Ok(Some(output.ty)),
                None => {
                    let diagnostic = self.at(port, "output", format!("`{node_name}` has no output `{name}`"));
                    Err(diagnostic.suggest(self.nearest(name, names())).into())
                }
            },
            (_, None) => {
                let names: Vec<String> = names().map(|name| format!("`{name}`")).collect();
                let message = format!("`{node_name}` has several outputs, and the link names none");
                let help = format!("add an `output` attribute with one of {}", names.join(", "));
                Err(self.at(port, "nodename", message).help(help).into())
            }
        }
    }

    fn graph_output(&self, port: ElementId, graph: ElementId) -> Source {
        let (tree, place) = (self.tree, self.place(graph));
        let mut outputs = tree.children_of(graph, "output");
        let Some(name) = tree[port].get("output") else {
            let message = match (outputs.next(), outputs.next()) {
                (Some(only), None) => return self.declared_type(only),
                (None, _) => format!("there is no output {place}"),
                _ => format!("there are several outputs {place}, and the link names none"),
            };
            return Err(self.at(port, "nodegraph", message).into());
        };
        match tree.child_of(graph, "output", name) {
            Some(output) => self.declared_type(output),
            None => {
                let diagnostic = self.at(port, "output", format!("there is no output `{name}` {place}"));
                Err(diagnostic.suggest(self.nearest_of(name, outputs)).into())
            }
        }
    }

    fn interface(&self, port: ElementId, graph: ElementId, name: &str) -> Source {
        let tree = self.tree;
        if let Some(input) = tree.child_of(graph, "input", name) {
            return self.declared_type(input);
        }
        let own =
            self.implementations.node_def_of(graph).and_then(|element| self.lookup.local.get(tree[element].name()));
        let definition = own.or_else(|| self.lookup.named(graph));
        if let Some(input) = definition.and_then(|definition| definition.input(name)) {
            return Ok(Some(input.ty));
        }
        // A graph may implement a definition that is kept in another file.
        if definition.is_none() && tree[graph].has("nodedef") {
            return Ok(None);
        }
        let defined = definition.into_iter().flat_map(|definition| &definition.inputs).map(|input| input.name.as_str());
        let meant = self.nearest(name, tree.children_of(graph, "input").map(|input| tree[input].name()).chain(defined));
        let message = format!("there is no input `{name}` {}", self.place(graph));
        Err(self.at(port, "interfacename", message).suggest(meant).into())
    }
}
