//! Visits prims, works out their subjects, and shows each to the checks of its kind.

use std::mem::{Discriminant, discriminant};

use rayon::prelude::*;
use usdlook_diagnostic::Span;
use usdlook_geom::is_drawn;
use usdlook_material::{
    Binding, BindingName, Bindings, Implementation, Input, Network, Node, NodeId, Parameter, Port, Source, TypeFit,
    ValueFault, is_container, is_drawn_output, is_material, is_shader, source_on,
};
use usdlook_sdf::{Path, PropertyKind, Scalar, token};
use usdlook_stage::{LayerId, Opinion, Prim, Property, Target, for_each_in_shares};

use crate::assets::AssetRole;
use crate::context::Context;
use crate::dependents::BindingCache;
use crate::libraries::lists_materials;
use crate::read_ahead::{self, read_ahead};
use crate::subjects::{AuthoredValue, BindingUse, Connection, InputValue, NodeInput, authored_values};
use crate::surface::{Surface, visual_materials};
use crate::{Rule, documents, is_ignored};

/// Whether the prim is a Material, NodeGraph or Shader.
pub(crate) fn is_shading(prim: Prim) -> bool {
    is_shader(prim) || prim.is_a(token!("NodeGraph"))
}

/// The outermost Material, NodeGraph or Shader at or above a prim.
pub(crate) fn network_of(prim: Prim<'_>) -> Option<Prim<'_>> {
    prim.ancestors().filter(|&prim| is_shading(prim)).last()
}

impl<'s> Context<'s> {
    /// Checks `prim` and all below it. `above` are the bindings of its parent.
    pub(crate) fn walk(&self, prim: Prim<'s>, above: &Bindings<'s>) {
        let bindings = above.enter(prim);
        if is_shading(prim) {
            return self.check_network(prim, &bindings);
        }
        self.check_prim(prim, &bindings);
        if !self.root.repeats.contains(prim) {
            self.walk_below(prim, &bindings);
        }
    }

    /// Checks all below `prim`, whose bindings these are.
    pub(crate) fn walk_below(&self, prim: Prim<'s>, bindings: &Bindings<'s>) {
        let visit = |child| self.walk(child, bindings);
        let children = match self.root.unsettled_children(prim) {
            Some(unsettled) => unsettled.children,
            None if prim.children().len() <= 3 => return prim.children().for_each(visit),
            None => prim.children().collect(),
        };
        // Materials go first, or the threads that reach their users would resolve each a second time.
        let holds_materials = |prim: Prim| prim.lists_children(1) && prim.opinions().any(lists_materials);
        let (looks, others): (Vec<_>, Vec<_>) = children.into_iter().partition(|&child| holds_materials(child));
        looks.into_par_iter().for_each(visit);
        // Few siblings may each hold much, so they are not kept together.
        if others.len() <= read_ahead::SIBLINGS {
            return others.into_par_iter().for_each(visit);
        }
        for_each_in_shares(others.par_chunks(read_ahead::SIBLINGS), |siblings| {
            read_ahead(siblings);
            siblings.par_iter().copied().for_each(visit);
        });
    }

    /// Checks these prims, but not those below them. A network is checked whole, if its outermost prim is among them.
    pub(crate) fn check_scattered(&self, paths: &[Path]) {
        let mut bindings = BindingCache::default();
        for prim in paths.iter().filter_map(|&path| self.stage.prim(path)) {
            match network_of(prim) {
                Some(network) if network == prim => self.check_network(prim, &bindings.at(prim)),
                Some(_) => {}
                None => self.check_prim(prim, &bindings.at(prim)),
            }
        }
    }

    /// Checks an outermost shading prim and all in it.
    pub(crate) fn check_network(&self, root: Prim<'s>, bindings: &Bindings<'s>) {
        let mut network = Network::new(root, self.library());
        if is_material(root) {
            self.remember_needs(&network);
        }
        let mut connections = Vec::with_capacity(8);
        for (prim, bindings) in self.root.repeats.walk(root, bindings.clone()) {
            self.check_prim(prim, &bindings);
            if !prim.is_active() || !is_shading(prim) || prim.opinions().any(documents::is_misread) {
                continue;
            }
            if is_shader(prim) {
                let id = network.include(prim);
                self.check_node(&network, id, &mut connections);
            } else {
                self.check_interface(&network, prim, &mut connections);
            }
        }
        let checks = &self.root.linter.checks;
        for connection in &connections {
            checks.connection.iter().for_each(|check| check(self, connection));
        }
        checks.network.iter().for_each(|check| check(self, &connections));
    }

    /// Checks all of one prim but its place in a network.
    pub(crate) fn check_prim(&self, prim: Prim<'s>, bindings: &Bindings<'s>) {
        let checks = &self.root.linter.checks;
        if prim.has_arcs() && prim.opinions().any(Opinion::has_variant_sets) {
            self.with_variants.lock().push(prim);
        }
        if !prim.is_active() {
            return;
        }
        prim.errors().iter().for_each(|error| checks.arc.iter().for_each(|check| check(self, error, Some(prim))));
        checks.prim.iter().for_each(|check| check(self, prim));
        self.check_by_outline(prim);
        bindings.own(prim).for_each(|(property, binding)| self.check_binding(property, binding));
        let gprim = if prim.is_a(token!("GeomSubset")) { prim.parent() } else { Some(prim) };
        if let Some(gprim) = gprim
            && gprim.is_gprim()
            && is_drawn(prim)
            && !checks.surface.is_empty()
        {
            for material in visual_materials(prim, bindings) {
                let surface = Surface::new(prim, gprim, material, self.needs_of(material));
                checks.surface.iter().for_each(|check| check(self, &surface));
            }
        }
    }

    fn check_binding(&self, property: Property<'s>, binding: Option<&Binding<'s>>) {
        let Some(name) = BindingName::parse(property.name()) else { return };
        let target = binding.and_then(|binding| binding.target);
        let used = BindingUse { property, name, binding: binding.copied(), target };
        self.root.linter.checks.binding.iter().for_each(|check| check(self, &used));
    }

    fn connection(
        &self,
        network: &Network<'s>,
        sink: Property<'s>,
        parameter: Option<&'s Parameter>,
        target: Target<'s>,
        is_used: bool,
    ) -> Connection<'s> {
        let source_prim = sink.prim.prim_near(target.path.prim_path());
        let definition = match (source_prim, network.node_at(target.path.prim_path())) {
            (Some(prim), Some(node)) if is_shader(prim) => node.definition,
            (Some(prim), None) if is_shader(prim) => self.library().definition(prim),
            _ => None,
        };
        Connection {
            sink,
            parameter,
            target,
            source_prim,
            source_node: definition.filter(|definition| !definition.outputs.is_empty()),
            source: source_prim.and_then(|prim| source_on(prim, target.path)),
            is_used,
        }
    }

    /// The inputs and outputs of a Material or NodeGraph.
    fn check_interface(&self, network: &Network<'s>, prim: Prim<'s>, connections: &mut Vec<Connection<'s>>) {
        for port in prim.properties_where(|name| Port::of(name).is_some()) {
            if port.kind() != PropertyKind::Attribute {
                continue;
            }
            let is_input = port.name().starts_with("inputs:");
            let is_used = is_input || is_drawn_output(port.name()) || !is_material(prim);
            for target in port.targets() {
                connections.push(self.connection(network, port, None, target, is_used));
            }
            if is_input && is_container(prim) {
                self.check_assets(port, AssetRole::Other);
            }
        }
    }

    fn check_node(&self, network: &Network<'s>, id: NodeId, connections: &mut Vec<Connection<'s>>) {
        let node = &network[id];
        self.root.linter.checks.node.iter().for_each(|check| check(self, node));
        self.check_sources(node.implementation);
        // The nodes of a NodeGraph by itself, or of a nested Material, may be used from elsewhere.
        let is_used =
            network.is_used(id) || node.prim.ancestors().find(|&above| is_material(above)) != Some(network.root);
        for input in &node.inputs {
            // What feeds an input that does not exist is beside the point.
            if node.definition.is_none() || input.parameter.is_some() {
                for &target in &input.connections {
                    connections.push(self.connection(network, input.attribute, input.parameter, target, is_used));
                }
            }
            self.check_input(network, node, input);
        }
        for output in node.prim.properties_in("outputs:") {
            if output.kind() == PropertyKind::Attribute {
                connections
                    .extend(output.targets().iter().map(|&to| self.connection(network, output, None, to, false)));
            }
        }
    }

    fn check_sources(&self, implementation: Implementation<'s>) {
        match implementation {
            Implementation::Wesl(source) => {
                for attribute in [source.fragment].into_iter().chain(source.vertex) {
                    self.check_assets(attribute, AssetRole::Shader);
                    if let Some(shader) = self.library().shader(attribute) {
                        self.root.linter.shader_findings(&shader).for_each(|finding| self.report(finding));
                    }
                }
            }
            // The reader of a document writes this path itself.
            Implementation::Source(attribute, _) if attribute.strongest.owner.layer.document.is_some() => {}
            Implementation::Source(attribute, _) => self.check_assets(attribute, AssetRole::ForeignShader),
            _ => {}
        }
    }

    fn check_input(&self, network: &Network<'s>, node: &Node<'s>, input: &Input<'s>) {
        let Some(definition) = node.definition else {
            if input.connections.is_empty() {
                self.check_assets(input.attribute, AssetRole::Other);
            }
            return;
        };
        let input = NodeInput { network, node, definition, input };
        self.root.linter.checks.input.iter().for_each(|check| check(self, &input));
        for source in &input.sources {
            if let &Source::Value(holder) = source {
                self.check_values(&input, holder);
            }
        }
    }

    fn check_values(&self, input: &NodeInput<'_, 's>, holder: Property<'s>) {
        let Some(parameter) = input.parameter.filter(|parameter| !parameter.is_engine) else { return };
        if parameter.ty.scalar == Scalar::Asset {
            return self.check_assets(holder, AssetRole::Texture);
        }
        let checks = &self.root.linter.checks.value;
        let mut faults_seen: Vec<FaultsSeen> = Vec::new();
        for authored in authored_values(holder) {
            if parameter.fit(authored.value.ty) == TypeFit::Wrong {
                continue;
            }
            let fault = parameter.fault(&authored.value);
            let value = InputValue { input, parameter, holder, authored, fault };
            if value.fault.is_some() {
                faults_seen.resize_with(checks.len(), FaultsSeen::default);
            }
            for (index, &(rule, check)) in checks.iter().enumerate() {
                if value.fault.as_ref().is_none_or(|fault| faults_seen[index].is_news(rule, fault, &value.authored)) {
                    check(self, &value);
                }
            }
        }
    }
}

/// What one rule has been shown of an attribute's samples. Those that go wrong in the same way are one cause, for
/// which the first that no comment hides speaks.
#[derive(Default)]
struct FaultsSeen {
    kinds: Vec<Discriminant<ValueFault>>,
    /// The last line whose comment hides the rule. It may hold any number of samples.
    ignored_line: Option<(LayerId, Span)>,
}

impl FaultsSeen {
    fn is_news(&mut self, rule: &Rule, fault: &ValueFault, value: &AuthoredValue) -> bool {
        let (layer, start) = (value.opinion.owner.layer, value.span.start);
        let is_on_ignored_line =
            self.ignored_line.is_some_and(|(id, line)| id == layer.id && (line.start..line.end).contains(&start));
        if is_on_ignored_line || self.kinds.contains(&discriminant(fault)) {
            return false;
        }
        if is_ignored(rule, &layer.location(value.span)) {
            self.ignored_line = Some((layer.id, layer.source.line_span(start)));
            return false;
        }
        self.kinds.push(discriminant(fault));
        true
    }
}
