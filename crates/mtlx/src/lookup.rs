//! Finds the definition of a node as USD's reader does: in the document, the standard library, then the studio's.

use crate::tree::{ElementId, Tree};
use crate::{NodeDef, NodeDefs, StudioLibrary, Type, standard_category, standard_node_def};

#[derive(Clone, Copy)]
pub(crate) struct Lookup<'t, 'a> {
    pub tree: &'t Tree<'a>,
    pub local: &'t NodeDefs,
    pub studio: Option<&'t StudioLibrary>,
}

impl<'t> Lookup<'t, '_> {
    /// The definition that the `nodedef` attribute of an element names.
    pub(crate) fn named(self, id: ElementId) -> Option<&'t NodeDef> {
        let name = self.tree[id].get("nodedef")?;
        self.named_locally(id).or_else(|| standard_node_def(name)).or_else(|| self.studio?.node_defs().get(name))
    }

    fn named_locally(self, id: ElementId) -> Option<&'t NodeDef> {
        self.local.get(self.tree[self.tree.top_level(id, "nodedef", "nodedef")?].name())
    }

    pub(crate) fn is_local(self, definition: &NodeDef) -> bool {
        self.local.get(&definition.name).is_some_and(|local| std::ptr::eq(local, definition))
    }

    fn local_candidates(self, node: ElementId) -> impl Iterator<Item = &'t NodeDef> {
        let category = self.tree[node].category;
        let qualified = self.tree.qualified(node, category).map(|qualified| self.local.of_category(&qualified));
        qualified.into_iter().flatten().chain(self.local.of_category(category))
    }

    fn standard_candidates(self, node: ElementId) -> impl Iterator<Item = &'t NodeDef> {
        standard_category(self.tree[node].category).map(|definition| -> &'t NodeDef { definition })
    }

    fn studio_candidates(self, node: ElementId) -> impl Iterator<Item = &'t NodeDef> {
        let category = self.tree[node].category;
        self.studio.into_iter().flat_map(move |studio| studio.node_defs().of_category(category))
    }

    /// Every definition of the node's category.
    pub(crate) fn candidates(self, node: ElementId) -> impl Iterator<Item = &'t NodeDef> {
        self.local_candidates(node).chain(self.standard_candidates(node)).chain(self.studio_candidates(node))
    }

    /// The one that the node names, or else one of its category, type and version that has all of its inputs.
    pub(crate) fn definition(self, node: ElementId) -> Option<&'t NodeDef> {
        let inputs = self.tree.active_children(node, "input");
        self.find(node, |definition| inputs.iter().all(|&input| self.takes(definition, input)))
    }

    /// What USD takes for a node inside a graph. There it disregards the inputs of a standard shader.
    pub(crate) fn definition_in_graph(self, node: ElementId) -> Option<&'t NodeDef> {
        let exact = self.definition(node);
        let is_shader = Type::from_name(self.tree[node].type_name()).is_shader();
        if is_shader && !exact.is_some_and(|exact| self.is_local(exact)) { self.find(node, |_| true) } else { exact }
    }

    pub(crate) fn takes(self, definition: &NodeDef, input: ElementId) -> bool {
        let input = &self.tree[input];
        definition.input(input.name()).is_some_and(|port| port.ty.name() == input.type_name())
    }

    fn find(self, node: ElementId, has_inputs: impl Fn(&NodeDef) -> bool) -> Option<&'t NodeDef> {
        let element = &self.tree[node];
        let fits = |definition: &&NodeDef| definition.type_name() == element.type_name() && has_inputs(definition);
        let version = element.get("version");
        let own = match element.get("nodedef") {
            Some(_) => self.named_locally(node),
            None => self.local_candidates(node).filter(fits).find(|definition| {
                definition.version.as_deref() == version || version.is_none() && definition.is_default_version
            }),
        };
        own.or_else(|| of_version(self.local_candidates(node).filter(fits), version))
            .or_else(|| self.named(node))
            .or_else(|| of_version(self.standard_candidates(node).filter(fits), version))
            .or_else(|| of_version(self.studio_candidates(node).filter(fits), version))
    }
}

/// USD knows only versions of one or two numbers. For any other it takes the default, or else the last.
pub(crate) fn of_version<'d>(
    mut definitions: impl Iterator<Item = &'d NodeDef>,
    version: Option<&str>,
) -> Option<&'d NodeDef> {
    if let Some(wanted) = version.and_then(version_numbers) {
        return definitions.find(|definition| definition.version.and_then(|own| version_numbers(&own)) == Some(wanted));
    }
    let mut last = None;
    for definition in definitions {
        if definition.is_default_version {
            return Some(definition);
        }
        last = Some(definition);
    }
    last
}

pub(crate) fn version_numbers(text: &str) -> Option<(u32, u32)> {
    let (major, minor) = text.split_once('.').unwrap_or((text, "0"));
    Some((major.parse().ok()?, minor.parse().ok()?))
}
