//! Why a node fits no definition.

use usdlook_diagnostic::Severity;

use super::Validator;
use crate::library::standard_categories;
use crate::lookup::of_version;
use crate::misspelling::{meant_category, meant_standard_node};
use crate::scope::STRUCTURE;
use crate::tree::ElementId;
use crate::upgrade::{renamed_input, successor_of_category};
use crate::{Fault, FaultKind, NodeDef};

impl<'t, 'a> Validator<'t, 'a> {
    fn is_misspelt_id(&mut self, id: &'a str) -> bool {
        self.misspelt_ids.entry(id).or_insert_with(|| meant_standard_node(id)).is_some()
    }

    pub(super) fn check_node(&mut self, node: ElementId) {
        let element = &self.tree[node];
        let definition = self.verdict.definition(node);
        if let Some(name) = element.get("nodedef")
            && self.lookup.named(node).is_none()
        {
            if let Some(used) = definition {
                let diagnostic = self.at(node, "nodedef", format!("there is no definition `{name}`"));
                let label = format!("USD takes `{}`; other tools find none", used.name);
                self.report(FaultKind::UnknownNode.warning(diagnostic.label(label)));
            } else if self.misspelt_category(node).is_none() && !self.is_misspelt_id(name) {
                return self.report_unknown_category(node);
            }
        }
        if let Some(definition) = definition.or_else(|| self.nearest_definition(node)) {
            self.check_inputs(node, definition);
        }
    }

    /// The definition that the node comes closest to. Reports why, if there is none.
    fn nearest_definition(&mut self, node: ElementId) -> Option<&'t NodeDef> {
        let (lookup, element) = (self.lookup, &self.tree[node]);
        let (category, ty) = (element.category, element.type_name());
        let all: Vec<&NodeDef> = lookup.candidates(node).collect();
        if all.is_empty() {
            self.report_unknown_category(node);
            return None;
        }
        let of_type: Vec<&NodeDef> = all.iter().copied().filter(|definition| definition.type_name() == ty).collect();
        let version = element.get("version");
        let diagnostic = if of_type.is_empty() {
            let mut types: Vec<String> = all.iter().map(|definition| format!("`{}`", definition.type_name())).collect();
            types.sort();
            types.dedup();
            let message = match ty {
                "" => format!("`{}` has no `type`", element.name()),
                _ => format!("there is no `{category}` of type `{ty}`"),
            };
            self.at(node, "type", message).help(format!("its types are {}", types.join(", ")))
        } else if of_version(of_type.iter().copied(), version).is_none() {
            self.at(node, "version", format!("`{category}` has no version `{}`", version.unwrap_or_default()))
        } else {
            let inputs = self.tree.active_children(node, "input");
            let misfits =
                |definition: &&NodeDef| inputs.iter().filter(|&&input| !lookup.takes(definition, input)).count();
            let of_version =
                of_type.into_iter().filter(|&definition| of_version([definition].into_iter(), version).is_some());
            return of_version.min_by_key(misfits);
        };
        self.report(FaultKind::UnknownNode.error(diagnostic.label("USD drops the node")));
        None
    }

    fn misspelt_category(&mut self, node: ElementId) -> Option<&'static str> {
        let (lookup, category) = (self.lookup, self.tree[node].category);
        *self.misspelt_categories.entry(category).or_insert_with(|| {
            let studio = lookup.studio.into_iter().flat_map(|studio| studio.node_defs().categories());
            let known = standard_categories().chain(STRUCTURE).chain(lookup.local.categories()).chain(studio);
            meant_category(category, known)
        })
    }

    fn report_unknown_category(&mut self, node: ElementId) {
        let (tree, element) = (self.tree, &self.tree[node]);
        let category = element.category;
        let at = |message| tree.diagnostic(element.syntax.category, message);
        let fault = if let Some(help) = successor_of_category(category) {
            let diagnostic = at(format!("MaterialX 1.39 has no `{category}`")).label("USD drops the node");
            FaultKind::UnknownNode.error(diagnostic.help(help))
        } else if let Some(meant) = self.misspelt_category(node) {
            let diagnostic = at(format!("there is no node `{category}`")).label("USD drops the node");
            FaultKind::UnknownNode.error(diagnostic.suggest(Some(meant)))
        } else {
            let name = element.get("nodedef").unwrap_or(category);
            let diagnostic = at(format!("`{name}` nodes have no known definition, and are not checked"))
                .help("name the files that define them in `libraries` under `[materialx]` in `usdlook.toml`");
            Fault { kind: FaultKind::VendorNode, severity: Severity::Info, diagnostic }
        };
        self.report(fault);
    }

    fn check_inputs(&mut self, node: ElementId, definition: &NodeDef) {
        let tree = self.tree;
        let label = if self.verdict.definition(node).is_some() { "ignored by renderers" } else { "USD drops the node" };
        for child in tree.children(node) {
            let category = tree[child].category;
            if !matches!(category, "input" | "output" | "token") {
                let diagnostic =
                    tree.diagnostic(tree[child].syntax.category, format!("a node holds no `<{category}>`"));
                self.report(FaultKind::Invalid.error(diagnostic.label("it is ignored").suggest(Some("input"))));
            }
        }
        for input in tree.active_children(node, "input") {
            let (name, ty) = (tree[input].name(), tree[input].type_name());
            match definition.input(name) {
                // An input without a type has its own fault.
                Some(port) if port.ty.name() == ty || ty.is_empty() => {}
                Some(port) => {
                    let message = format!("`{name}` is `{ty}`, but `{}` takes `{}`", definition.name, port.ty);
                    let kind = match self.source_type(input) {
                        Some(source) if source != port.ty => FaultKind::ConnectionType,
                        _ => FaultKind::InputType,
                    };
                    self.verdict.broken_links.insert(input);
                    self.report_unless_intact(input, kind.error(self.at(input, "type", message).label(label)));
                }
                None => {
                    let names = definition.inputs.iter().map(|port| port.name.as_str());
                    let meant = renamed_input(&definition.category, name).or_else(|| self.nearest(name, names));
                    let diagnostic = self.at(input, "name", format!("`{}` has no input `{name}`", definition.name));
                    self.report_unless_intact(
                        input,
                        FaultKind::UnknownInput.error(diagnostic.label(label).suggest(meant)),
                    );
                }
            }
        }
    }
}
