//! `/MaterialX/Collections`.

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_diagnostic::{Diagnostic, Span};
use usdlook_sdf::{Path, PrimId, PropertySpec, Token, token};

use super::Translator;
use super::specs::{Properties, prepend};
use crate::FaultKind;
use crate::definitions::usd_name;
use crate::fault::Result;
use crate::tree::ElementId;
use crate::types::list_items;

/// The name of the collection that each `<materialassign>` binds to.
pub(super) type AssignedCollections = FxHashMap<ElementId, Token>;

pub(super) fn collection_property(name: Token) -> Token {
    Token::new(&format!("collection:{name}"))
}

pub(super) fn relationship(name: &str, span: Span) -> PropertySpec {
    PropertySpec { name_span: span, type_span: span, ..PropertySpec::relationship(Token::new(name)) }
}

impl Translator<'_, '_> {
    /// One for each `<collection>`, and one for each different `geom` of the `assignments`.
    pub(super) fn add_collections(&mut self, assignments: &[ElementId]) -> Result<AssignedCollections> {
        let tree = self.tree;
        let mut assigned = AssignedCollections::default();
        let mut properties = Properties::default();
        let mut prim = None;
        for collection in tree.children_of(self.root, "collection") {
            let Some(name) = self.name_of(collection) else { continue };
            let owner = *prim.insert(self.apply_collection(name, collection));
            let mut includes = relationship(&format!("collection:{name}:includes"), tree[collection].syntax.name);
            self.copy_text(&mut includes, collection, "doc", token!("documentation"));
            let mut seen = FxHashSet::default();
            for other in list_items(tree[collection].get("includecollection").unwrap_or_default()) {
                if seen.insert(other) && self.is_collection(collection, "includecollection", other) {
                    let target = self.specs.path(owner).property(collection_property(usd_name(other)));
                    prepend(&mut includes.targets, target, tree[collection].span_of("includecollection"));
                }
            }
            self.add_geometry(&mut includes, owner, collection, "includegeom");
            properties.declare(includes);
            if tree[collection].has("excludegeom") {
                let mut excludes = relationship(&format!("collection:{name}:excludes"), tree[collection].syntax.name);
                self.add_geometry(&mut excludes, owner, collection, "excludegeom");
                properties.declare(excludes);
            }
        }
        let mut by_geometry: FxHashMap<Vec<&str>, Token> = FxHashMap::default();
        let names = (1..).map(|number| format!("geom_{number}"));
        let root = self.root;
        let mut free_names = names.filter(|name| tree.child_of(root, "collection", name).is_none());
        for &assignment in assignments {
            if let Some(name) = tree[assignment].get("collection") {
                if self.is_collection(assignment, "collection", name) {
                    assigned.insert(assignment, usd_name(name));
                }
                continue;
            }
            let paths = self.geometry_names(assignment, "geom");
            if paths.is_empty() {
                continue;
            }
            if !by_geometry.contains_key(&paths) {
                let name = Token::new(&free_names.next().unwrap_or_default());
                let owner = *prim.insert(self.apply_collection(name, assignment));
                let mut includes =
                    relationship(&format!("collection:{name}:includes"), tree[assignment].span_of("geom"));
                self.add_geometry(&mut includes, owner, assignment, "geom");
                properties.declare(includes);
                by_geometry.insert(paths.clone(), name);
            }
            assigned.insert(assignment, by_geometry[&paths]);
        }
        if let Some(prim) = prim {
            self.set_properties(prim, properties)?;
        }
        Ok(assigned)
    }

    fn apply_collection(&mut self, name: Token, cause: ElementId) -> PrimId {
        let (prim, schema) = (self.section(token!("Collections")), Token::new(&format!("CollectionAPI:{name}")));
        prepend(&mut self.specs.builder.prim_mut(prim).api_schemas, schema, self.tree[cause].header());
        prim
    }

    /// Reports it if `name`, in the attribute `key` of `id`, is not that of a collection.
    fn is_collection(&mut self, id: ElementId, key: &str, name: &str) -> bool {
        let Some(collection) = self.tree.child_of(self.root, "collection", name) else {
            let fault = |diagnostic| FaultKind::Invalid.error(diagnostic);
            self.report(self.tree[id].span_of(key), fault, format!("there is no collection `{name}`"));
            return false;
        };
        self.name_of(collection).is_some()
    }

    fn add_geometry(&mut self, list: &mut PropertySpec, owner: PrimId, id: ElementId, key: &str) {
        let (prefix, span) = (self.tree.active(id, "geomprefix").unwrap_or_default(), self.tree[id].span_of(key));
        let owner = self.specs.path(owner);
        let mut seen = FxHashSet::default();
        for name in self.geometry_names(id, key) {
            // The paths are taken to be below the prim that references the look.
            let name = format!("{prefix}{name}");
            let relative = name.strip_prefix('/').unwrap_or(&name);
            match if relative.is_empty() { Ok(owner) } else { Path::parse_from(owner, relative) } {
                Ok(path) if path.has_variant() || !seen.insert(path) => {}
                Ok(path) => prepend(&mut list.targets, path, span),
                Err(_) => {
                    let fault = |diagnostic: Diagnostic| {
                        FaultKind::LostInUsd.warning(diagnostic.help("write the whole path of each prim"))
                    };
                    self.report(span, fault, format!("USD drops `{name}`, which is not the path of a prim"));
                }
            }
        }
    }
}

impl<'a> Translator<'_, 'a> {
    /// Those of a `geom` are sorted, so that equal lists share a collection.
    fn geometry_names(&self, id: ElementId, key: &str) -> Vec<&'a str> {
        let mut names: Vec<&str> = list_items(self.tree[id].get(key).unwrap_or_default()).collect();
        if key == "geom" {
            names.sort_unstable();
            names.dedup();
        }
        names
    }
}
