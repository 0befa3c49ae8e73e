//! `/MaterialX/Looks`, the variants that looks select, and `/ModelRoot`, which has a variant for each look.

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_diagnostic::{Diagnostic, Span};
use usdlook_sdf::{
    Field, ListOpKind, PrimId, Scalar, Specifier, Token, Value, VariantSelection, is_variant_name, token,
};

use super::Translator;
use super::collections::{AssignedCollections, collection_property, relationship};
use super::specs::{Direction, Properties, prepend};
use crate::FaultKind;
use crate::definitions::usd_name;
use crate::fault::Result;
use crate::tree::ElementId;

/// What a look has, with what it inherits.
#[derive(Clone, Default)]
struct Look {
    material_names: FxHashSet<Token>,
    /// The bindings, strongest first.
    order: Vec<Token>,
}

impl Translator<'_, '_> {
    pub(super) fn add_looks(&mut self) -> Result<()> {
        let tree = self.tree;
        let elements = tree.children_of(self.root, "look");
        let Some(first) = elements.clone().next() else { return Ok(()) };
        let assignments: Vec<_> = elements.clone().flat_map(|look| tree.children_of(look, "materialassign")).collect();
        let collections = self.add_collections(&assignments)?;
        for assignment in assignments {
            self.add_variants(assignment)?;
        }
        let model = self.specs.group(PrimId::ROOT, token!("ModelRoot"), tree[first].header());
        let mut looks: FxHashMap<ElementId, Look> = FxHashMap::default();
        for element in elements {
            let lineage: Vec<_> = tree.lineage(element).take_while(|&id| tree[id].category == "look").collect();
            let mut base = None;
            for element in lineage.into_iter().rev() {
                if !looks.contains_key(&element) {
                    let mut look = base.and_then(|base| looks.get(&base)).cloned().unwrap_or_default();
                    self.add_look(model, element, base, &mut look, &collections)?;
                    looks.insert(element, look);
                }
                base = Some(element);
            }
        }
        Ok(())
    }

    fn assigned_material(&self, assignment: ElementId) -> Option<PrimId> {
        self.materials.get(&self.tree.child(self.root, self.tree[assignment].get("material")?)?).copied()
    }

    /// The `<variantassign>` that counts for each set: the last.
    fn selections(&self, assignment: ElementId) -> Vec<VariantSelection> {
        let mut selections = std::collections::BTreeMap::new();
        for id in self.tree.children_of(assignment, "variantassign") {
            let element = &self.tree[id];
            if let (Some(set), Some(choice)) = (element.get("variantset"), element.get("variant")) {
                let (set, choice, span) = (Token::new(set), Token::new(choice), element.span_of("variant"));
                selections.insert(set, VariantSelection { set, choice, span });
            }
        }
        selections.into_values().filter(|found| is_variant_name(&found.set) && is_variant_name(&found.choice)).collect()
    }

    /// A Material gets only the variants that are selected for it.
    fn add_variants(&mut self, assignment: ElementId) -> Result<()> {
        let tree = self.tree;
        let Some(material) = self.assigned_material(assignment) else { return Ok(()) };
        let mut variants = Vec::new();
        for VariantSelection { set, choice, span } in self.selections(assignment) {
            let set_element = tree.child_of(self.root, "variantset", &set);
            match set_element.and_then(|owner| tree.child_of(owner, "variant", &choice)) {
                Some(variant) => variants.push((set, choice, variant)),
                None => {
                    let message = format!("there is no variant `{choice}` in a set `{set}`");
                    self.report(span, |diagnostic| FaultKind::Invalid.error(diagnostic), message);
                }
            }
        }
        variants.sort_by_key(|&(_, _, variant)| tree[variant].syntax.tag);
        for (set, choice, variant) in variants {
            if tree.children(variant).next().is_none() {
                continue;
            }
            let Ok(prim) = self.specs.variant(material, set, choice, tree[variant].header()) else { continue };
            let mut properties = Properties::default();
            for value in tree.children(variant) {
                if let Some(spec) = self.declare_port(value, Direction::Input) {
                    self.copy_value(properties.declare(spec), value, None);
                }
            }
            self.set_properties(prim, properties)?;
        }
        Ok(())
    }

    fn add_look(
        &mut self,
        model: PrimId,
        element: ElementId,
        base: Option<ElementId>,
        look: &mut Look,
        collections: &AssignedCollections,
    ) -> Result<()> {
        let (tree, header) = (self.tree, self.tree[element].header());
        let section = self.section(token!("Looks"));
        let Some(prim) = self.define(section, element, Token::default()) else { return Ok(()) };
        let path = self.specs.path(prim);
        prepend(&mut self.specs.builder.prim_mut(prim).api_schemas, token!("MaterialBindingAPI"), header);
        if let Some(base) = base.and_then(|base| self.name_of(base)) {
            self.specs.reference(prim, self.specs.path(section).child(base), tree[element].span_of("inherit"));
        }
        let has_collections = tree.children_of(self.root, "collection").next().is_some();
        if has_collections {
            let shared = self.section(token!("Collections"));
            self.specs.reference(prim, self.specs.path(shared), header);
        }
        if base.is_none() {
            self.specs.group(prim, token!("Materials"), header);
        }
        for selection in tree.children_of(element, "variantassign") {
            let message = "USD drops a `<variantassign>` that is not inside a `<materialassign>`";
            self.report_look_loss(tree[selection].header(), message, "move it into each `<materialassign>`");
        }

        let (mut properties, mut order) = (Properties::default(), Vec::new());
        for assignment in tree.children_of(element, "materialassign") {
            let Some(copy) = self.add_assigned_material(prim, assignment, look) else { continue };
            if base.is_some() {
                let scope = self.specs.group(prim, token!("Materials"), header);
                self.specs.builder.prim_mut(scope).specifier = Specifier::Over;
            }
            let (copy, span) = (self.specs.path(copy), tree[assignment].span_of("material"));
            let (name, targets) = match collections.get(&assignment) {
                Some(&collection) if has_collections => {
                    let name = format!("material:binding:collection:{}", copy.name());
                    (name, vec![path.property(collection_property(collection)), copy])
                }
                Some(_) if tree[assignment].get("geom") != Some("/") => {
                    let message = "USD drops `geom` in a document that has no `<collection>`, and binds the whole look";
                    self.report_look_loss(tree[assignment].span_of("geom"), message, "assign to a `<collection>`");
                    ("material:binding".into(), vec![copy])
                }
                _ => ("material:binding".into(), vec![copy]),
            };
            let binding = properties.declare(relationship(&name, tree[assignment].syntax.name));
            binding.targets.set(ListOpKind::Explicit, targets.into_iter().map(|target| (target, span)));
            order.push(binding.name);
        }
        if !order.is_empty() {
            look.order.splice(..0, order);
            let value = Value::texts(Scalar::Token, look.order.iter().copied());
            self.specs.builder.prim_mut(prim).metadata.push(Field {
                name: token!("propertyOrder"),
                value,
                span: header,
            });
        }
        if let Ok(variant) = self.specs.variant(model, token!("LookVariant"), path.name(), header) {
            self.specs.reference(variant, path, header);
        }
        // Each look repeats the order of those that it inherits, which counts towards the limit.
        self.specs.property_count += look.order.len();
        self.set_properties(prim, properties)
    }

    /// The look's own copy of the material, with the variants of the assignment selected.
    fn add_assigned_material(&mut self, look_prim: PrimId, assignment: ElementId, look: &mut Look) -> Option<PrimId> {
        let element = &self.tree[assignment];
        let Some(material) = self.assigned_material(assignment) else {
            let name = element.get("material").unwrap_or_default();
            let span = element.span_of("material");
            match self.tree.child(self.root, name).map(|found| &self.tree[found]) {
                // Its name has a fault of its own.
                Some(found) if found.type_name() == "material" => {}
                Some(found) if found.category == "nodegraph" => {
                    let help = "move the material node to the top of the document";
                    self.report_look_loss(span, "USD drops the assignment of a material that is inside a graph", help);
                }
                _ => {
                    let fault = |diagnostic| FaultKind::Invalid.error(diagnostic);
                    self.report(span, fault, format!("there is no material `{name}`"));
                }
            }
            return None;
        };
        self.name_of(assignment)?;
        let numbered = (1..).map(|number| Token::new(&format!("{}_{number}", usd_name(element.name()))));
        let name =
            [usd_name(element.name())].into_iter().chain(numbered).find(|&name| look.material_names.insert(name))?;
        let scope = self.specs.group(look_prim, token!("Materials"), element.header());
        let copy = self.specs.group(scope, name, element.header());
        self.document_prim(copy, assignment);
        self.specs.reference(copy, self.specs.path(material), element.span_of("material"));
        self.specs.builder.prim_mut(copy).arcs_mut().variant_selections = self.selections(assignment).into();
        Some(copy)
    }

    /// Only a warning, since most scenes reference the materials and bind them themselves.
    fn report_look_loss(&mut self, span: Span, message: &str, help: &str) {
        self.report(span, |diagnostic: Diagnostic| FaultKind::LostInUsd.warning(diagnostic.help(help)), message.into());
    }
}
