//! Visits prims, works out their subjects, and shows each to the checks of its kind.

use rayon::prelude::*;
use usdlook_material::{
    BindingName, Bindings, Definition, Implementation, Port, Source, TypeFit, implementation, is_container, is_shader,
    source_on, value_sources,
};
use usdlook_sdf::{PropertyKind, Scalar, token};
use usdlook_stage::{Prim, Property, Targets};

use crate::assets::AssetRole;
use crate::context::Context;
use crate::subjects::{BindingUse, Connection, Input, InputValue, Node, authored_values};
use crate::surface::{Surface, is_drawn, visual_materials};

/// Whether the prim is a Material, NodeGraph or Shader.
pub(crate) fn is_shading(prim: Prim) -> bool {
    is_shader(prim) || prim.is_a(token!("NodeGraph"))
}

/// The outermost Material, NodeGraph or Shader at or above a prim.
pub(crate) fn network_of(prim: Prim<'_>) -> Option<Prim<'_>> {
    prim.ancestors().filter(|&prim| is_shading(prim)).last()
}

impl<'s> Context<'s> {
    /// Checks all below `prim`, whose bindings these are.
    pub(crate) fn walk_below(&self, prim: Prim<'s>, bindings: &Bindings<'s>) {
        let visit = |child: Prim<'s>| {
            let bindings = bindings.enter(child);
            if is_shading(child) {
                return self.check_network(child, &bindings);
            }
            self.check_prim(child, &bindings);
            if !self.root.repeats.contains(child) {
                self.walk_below(child, &bindings);
            }
        };
        match prim.children().len() {
            0..=3 => prim.children().for_each(visit),
            _ => prim.children().collect::<Vec<_>>().into_par_iter().for_each(visit),
        }
    }

    /// Checks an outermost shading prim and all in it.
    pub(crate) fn check_network(&self, network: Prim<'s>, bindings: &Bindings<'s>) {
        let mut connections = Vec::new();
        for (prim, bindings) in self.root.repeats.walk(network, bindings.clone()) {
            self.check_prim(prim, &bindings);
            if prim.is_active() && is_shading(prim) {
                self.check_ports(prim, &mut connections);
            }
        }
        let checks = &self.root.linter.checks;
        connections.iter().for_each(|connection| checks.connection.iter().for_each(|check| check(self, connection)));
        checks.network.iter().for_each(|check| check(self, &connections));
    }

    /// Checks all of one prim but its place in a network.
    pub(crate) fn check_prim(&self, prim: Prim<'s>, bindings: &Bindings<'s>) {
        let checks = &self.root.linter.checks;
        if prim.opinions().any(|opinion| opinion.spec.arcs.as_ref().is_some_and(|arcs| !arcs.variant_sets.is_empty())) {
            self.with_variants.lock().push(prim);
        }
        if !prim.is_active() {
            return;
        }
        prim.errors().iter().for_each(|error| checks.arc.iter().for_each(|check| check(self, error, Some(prim))));
        checks.prim.iter().for_each(|check| check(self, prim));
        for (property, binding) in bindings.own(prim) {
            let Some(name) = BindingName::parse(property.name()) else { continue };
            let target = binding.and_then(|binding| binding.target);
            let used = BindingUse { property, name, binding: binding.copied(), target };
            checks.binding.iter().for_each(|check| check(self, &used));
        }
        if prim.is_light() {
            prim.properties_in("inputs:").into_iter().for_each(|input| self.check_assets(input, AssetRole::Other));
        }
        let gprim = if prim.is_a(token!("GeomSubset")) { prim.parent() } else { Some(prim) };
        if let Some(gprim) = gprim.filter(|gprim| gprim.is_gprim() && is_drawn(prim) && !checks.surface.is_empty()) {
            for material in visual_materials(prim, bindings) {
                let surface = Surface { prim, gprim, material, needs: self.needs_of(material) };
                checks.surface.iter().for_each(|check| check(self, &surface));
            }
        }
    }

    fn check_ports(&self, prim: Prim<'s>, connections: &mut Vec<Connection<'s>>) {
        let implementation = if is_shader(prim) { implementation(prim) } else { Implementation::Missing };
        let node = Node {
            prim,
            implementation,
            definition: self.library().definition_of(implementation),
            properties: prim.properties(),
        };
        if is_shader(prim) {
            self.root.linter.checks.node.iter().for_each(|check| check(self, &node));
            self.check_sources(implementation);
        }
        for &attribute in node.properties.iter().filter(|property| property.kind() == PropertyKind::Attribute) {
            let Some((port, name)) = Port::of(attribute.name()) else { continue };
            let targets = attribute.targets();
            let definition = node.definition.as_ref().filter(|_| port == Port::Input);
            let parameter = definition.and_then(|definition| definition.parameter(name));
            // What feeds an input that does not exist is beside the point.
            if definition.is_none() || parameter.is_some() {
                connections.extend(targets.iter().map(|&target| {
                    let source_prim = self.stage.prim(target.path.prim_path());
                    let source_node =
                        match source_prim.filter(|&prim| is_shader(prim)).map(usdlook_material::implementation) {
                            Some(Implementation::Standard(node)) => Some(node),
                            _ => None,
                        };
                    let (wanted, defined) =
                        (parameter.map(|parameter| parameter.usd_type()).or(attribute.ty()), parameter.is_some());
                    let source = source_prim.and_then(|prim| source_on(prim, target.path));
                    Connection { sink: attribute, wanted, defined, target, source_prim, source_node, source }
                }));
            }
            match definition {
                Some(definition) => self.check_input(definition, attribute, name, targets),
                None if port == Port::Input && (targets.is_empty() || is_container(prim)) => {
                    self.check_assets(attribute, AssetRole::Other);
                }
                None => {}
            }
        }
    }

    fn check_sources(&self, implementation: Implementation<'s>) {
        match implementation {
            Implementation::Wesl(source) => {
                for attribute in [source.fragment].into_iter().chain(source.vertex) {
                    self.check_assets(attribute, AssetRole::Shader);
                    let shader = self.library().shader(attribute).filter(|shader| !shader.problems.is_empty());
                    shader
                        .iter()
                        .flat_map(|shader| self.root.linter.shader_findings(shader))
                        .for_each(|finding| self.report(finding));
                }
            }
            Implementation::Source(attribute, _) => self.check_assets(attribute, AssetRole::ForeignShader),
            _ => {}
        }
    }

    fn check_input(
        &self,
        definition: &Definition,
        attribute: Property<'s>,
        name: &'static str,
        connections: Targets<'s>,
    ) {
        let checks = &self.root.linter.checks;
        let parameter = definition.parameter(name);
        let input = Input { definition, attribute, name, parameter, connections, sources: value_sources(attribute) };
        checks.input.iter().for_each(|check| check(self, &input));
        let Some(parameter) = parameter.filter(|parameter| !parameter.is_engine()) else { return };
        for source in &input.sources {
            let &Source::Value(holder) = source else { continue };
            if parameter.usd_type().scalar == Scalar::Asset {
                self.check_assets(holder, AssetRole::Texture);
                continue;
            }
            // The samples of one attribute that go wrong in the same way are one cause.
            let mut seen = Vec::new();
            for authored in authored_values(holder) {
                let fits = parameter.fit(authored.value.ty) != TypeFit::Wrong
                    || holder != attribute && authored.value.ty.shape == parameter.usd_type().shape;
                let fault = parameter.fault(&authored.value);
                let kind = fault.as_ref().map(std::mem::discriminant);
                if fits && !seen.contains(&kind) {
                    seen.extend(kind.map(Some));
                    let value = InputValue { input: &input, parameter, holder, authored, fault };
                    checks.value.iter().for_each(|check| check(self, &value));
                }
            }
        }
    }
}
