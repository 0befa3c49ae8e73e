//! What the names and attributes of an element mean where it stands.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use usdlook_diagnostic::Span;

use crate::limits::INHERITANCE;
use crate::tree::{Element, ElementId, Tree};
use crate::xml::ROOT;

/// In a graph, an element of any other category is a node.
#[rustfmt::skip]
pub(crate) const STRUCTURE: [&str; 32] = [
    "input", "output", "nodegraph", "nodedef", "attributedef", "backdrop", "collection", "comment", "generic",
    "geominfo", "geomprop", "geompropdef", "implementation", "look", "lookgroup", "materialassign", "materialx",
    "member", "property", "propertyassign", "propertyset", "propertysetassign", "targetdef", "token", "typedef", "unit",
    "unitdef", "unittypedef", "variant", "variantassign", "variantset", "visibility",
];

/// The attributes by which a port takes its value from elsewhere, the strongest first.
pub(crate) const LINKS: [&str; 4] = ["nodename", "nodegraph", "interfacename", "output"];

impl Element<'_> {
    pub(crate) fn is_port(&self) -> bool {
        matches!(self.category, "input" | "output")
    }

    /// The text that says what a port is linked to.
    pub(crate) fn link_span(&self) -> Option<Span> {
        LINKS.iter().find(|key| self.has(key)).map(|key| self.span_of(key))
    }
}

impl<'a> Tree<'a> {
    pub(crate) fn root_of(&self, id: ElementId) -> ElementId {
        self.ancestors(id).last().unwrap_or(id)
    }

    /// Whether it holds nodes: a `<nodegraph>`, or the document.
    pub(crate) fn is_graph(&self, id: ElementId) -> bool {
        matches!(self[id].category, "nodegraph" | ROOT)
    }

    pub(crate) fn is_node(&self, id: ElementId) -> bool {
        self[id].parent().is_some_and(|parent| self.is_graph(parent)) && !STRUCTURE.contains(&self[id].category)
    }

    pub(crate) fn nodes(&self, graph: ElementId) -> impl Iterator<Item = ElementId> + use<'_, 'a> {
        self.children(graph).filter(|&child| self.is_node(child))
    }

    /// The innermost graph at or above an element.
    pub(crate) fn graph_around(&self, id: ElementId) -> ElementId {
        self.ancestors(id).find(|&above| self.is_graph(above)).unwrap_or(id)
    }

    /// The graph whose children a port's link names. For the input of a graph, that is the one outside.
    pub(crate) fn link_scope(&self, port: ElementId) -> ElementId {
        let graph = self.graph_around(port);
        let is_interface = self[port].category == "input" && self[port].parent() == Some(graph);
        match self[graph].parent() {
            Some(outer) if is_interface => self.graph_around(outer),
            _ => graph,
        }
    }

    /// An attribute that holds for all below its element, such as `colorspace`. Even an empty one hides those above.
    pub(crate) fn active(&self, id: ElementId, key: &str) -> Option<&'a str> {
        let holder = self.ancestors(id).find(|&above| self[above].attribute(key).is_some())?;
        self[holder].get(key)
    }

    /// `name` with the namespace that holds at `id`; `None` where that changes nothing.
    pub(crate) fn qualified(&self, id: ElementId, name: &str) -> Option<String> {
        let namespace = self.ancestors(id).find_map(|above| self[above].get("namespace"))?;
        let is_qualified = name.split_once(':').is_some_and(|(prefix, _)| prefix == namespace);
        (!is_qualified).then(|| format!("{namespace}:{name}"))
    }

    /// The child of `scope` that the attribute `key` of `id` names.
    pub(crate) fn named_by(&self, id: ElementId, key: &str, scope: ElementId) -> Option<ElementId> {
        let name = self[id].get(key)?;
        self.qualified(id, name).and_then(|name| self.child(scope, &name)).or_else(|| self.child(scope, name))
    }

    /// The top-level element of this category that the attribute `key` of `id` names.
    pub(crate) fn top_level(&self, id: ElementId, key: &str, category: &str) -> Option<ElementId> {
        self.named_by(id, key, self.root_of(id)).filter(|&found| self[found].category == category)
    }

    /// The element, then each that it inherits from. A circle ends just past the limit.
    pub(crate) fn lineage(&self, id: ElementId) -> impl Iterator<Item = ElementId> + use<'_, 'a> {
        let base = |&id: &ElementId| self.named_by(id, "inherit", self.root_of(id));
        std::iter::successors(Some(id), base).take(INHERITANCE + 1)
    }

    /// The children of one category, with the inherited ones that no other hides.
    pub(crate) fn active_children(&self, id: ElementId, category: &'static str) -> Vec<ElementId> {
        if !self[id].has("inherit") {
            return self.children_of(id, category).collect();
        }
        let mut names = FxHashSet::default();
        let all = self.lineage(id).flat_map(|owner| self.children_of(owner, category));
        all.filter(|&child| names.insert(self[child].name())).collect()
    }

    /// The graph that the `nodegraph` attribute of a port names.
    pub(crate) fn linked_graph(&self, port: ElementId) -> Option<ElementId> {
        let near = self.named_by(port, "nodegraph", self.link_scope(port));
        near.filter(|&found| self[found].category == "nodegraph")
            .or_else(|| self.top_level(port, "nodegraph", "nodegraph"))
    }

    /// The node that feeds a port, through interfaces and the outputs of graphs.
    pub(crate) fn upstream_node(&self, mut port: ElementId) -> Option<ElementId> {
        const MAX_HOPS: usize = 64;
        for _ in 0..MAX_HOPS {
            let (element, scope) = (&self[port], self.link_scope(port));
            if let Some(name) = element.get("nodename") {
                return self.child(scope, name).filter(|&node| self.is_node(node));
            }
            port = if let Some(name) = element.get("interfacename") {
                self.child_of(scope, "input", name)?
            } else if element.has("nodegraph") {
                let graph = self.linked_graph(port)?;
                match element.get("output") {
                    Some(name) => self.child_of(graph, "output", name)?,
                    None => self.children_of(graph, "output").next()?,
                }
            } else {
                self.child_of(self.root_of(port), "output", element.get("output")?)?
            };
        }
        None
    }

    /// The `value`. A file name has its `fileprefix`, and the values of its `[tokens]`.
    pub(crate) fn value_text(&self, id: ElementId) -> Option<Cow<'a, str>> {
        let written = self[id].get("value")?;
        if self[id].type_name() != "filename" {
            return Some(written.into());
        }
        let prefix = if is_absolute(written) { None } else { self.active(id, "fileprefix") };
        if prefix.is_none() && !written.contains('[') {
            return Some(written.into());
        }
        let mut parts = written.split('[');
        let mut text = format!("{}{}", prefix.unwrap_or_default(), parts.next().unwrap_or_default());
        for part in parts {
            let replaced = part.split_once(']').and_then(|(name, rest)| Some([self.token_value(id, name)?, rest]));
            text.extend(replaced.unwrap_or(["[", part]));
            if text.len() > written.len() + LONGEST_PATH {
                return Some(written.into());
            }
        }
        Some(text.into())
    }

    fn token_value(&self, id: ElementId, name: &str) -> Option<&'a str> {
        let with_definition = |above| [Some(above), self.top_level(above, "nodedef", "nodedef")];
        let scopes = self.ancestors(id).skip(1).flat_map(|above| match self[above].category {
            "nodegraph" => with_definition(above),
            _ => [Some(above), None],
        });
        let mut owners = scopes.flatten().flat_map(|scope| self.lineage(scope));
        let token = owners.find_map(|owner| self.child_of(owner, "token", name))?;
        Some(self[token].get("value").unwrap_or_default())
    }
}

/// No file has a longer one, so tokens that would make it so are left as they are.
const LONGEST_PATH: usize = 4096;

/// On any system, since a document travels.
pub(crate) fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..])
}
