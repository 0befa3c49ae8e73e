//! Leaves each Material with the Shaders that Quick Look runs, as its direct children, since it knows no NodeGraph.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_diagnostic::{Diagnostic, Severity, Span};
use usdlook_lint::quick_look::runs_node;
use usdlook_material::{
    Implementation, Library, Network, Source, Terminal, connection_source, implementation, is_material, is_shader,
    surface_outputs, value_sources,
};
use usdlook_sdf::{DecodeError, ListOp, ListOpKind, Path, PropertyKind, PropertySpec, Token, token};
use usdlook_stage::{FlatPrim, NewValues, Prim, Property, Stage, Treatment};

use super::color_space;
use crate::Finding;

pub(super) struct Shading<'s> {
    library: &'s Library,
    /// The new paths of the Shaders that leave a NodeGraph.
    moved: FxHashMap<Path, Path>,
    taken: FxHashSet<Path>,
    /// All that bindings point at.
    bound: BTreeSet<Path>,
}

fn is_graph(prim: Prim) -> bool {
    prim.is_a(token!("NodeGraph")) && !is_material(prim)
}

fn is_run(shader: Prim) -> bool {
    shader.is_active() && matches!(implementation(shader), Implementation::Id(_, id) if runs_node(&id))
}

impl<'s> Shading<'s> {
    pub(super) fn new(library: &'s Library) -> Self {
        Self { library, moved: FxHashMap::default(), taken: FxHashSet::default(), bound: BTreeSet::new() }
    }

    pub(super) fn is_in_graph(&self, prim: Prim) -> bool {
        prim.parent().is_some_and(is_graph)
    }

    pub(super) fn note_bindings(&mut self, prim: Prim) {
        if prim.is_concrete() {
            let targets = prim.properties_in("material:binding").into_iter().flat_map(Property::forwarded_targets);
            self.bound.extend(targets.map(|target| target.path));
        }
    }

    /// For a Material, a NodeGraph, a Shader, or any other prim in a NodeGraph.
    pub(super) fn adapt(
        &mut self,
        prim: Prim<'s>,
        flat: &mut FlatPrim,
        values: &mut NewValues,
    ) -> Result<Treatment, DecodeError> {
        if is_graph(prim) || self.is_in_graph(prim) && !is_shader(prim) && !is_material(prim) {
            return Ok(Treatment::Dissolve);
        }
        if is_shader(prim) && !is_run(prim) {
            return Ok(Treatment::Drop);
        }
        flat.spec.path = self.new_path(prim);
        for output in surface_outputs(prim).filter(|&output| is_material(prim) && !self.is_shown(output)) {
            flat.properties.retain(|property| property.name != output.name());
        }
        for spec in &mut flat.properties {
            if spec.kind == PropertyKind::Attribute
                && spec.targets.is_authored()
                && let Some(attribute) = prim.attribute(spec.name)
            {
                self.rewire(attribute, spec, values)?;
            }
        }
        Ok(Treatment::Keep)
    }

    /// Whether Quick Look runs every node of the surface at this output.
    fn is_shown(&self, output: Property<'s>) -> bool {
        let network = Terminal::of(output).map(|terminal| Network::new(terminal.shader, self.library));
        network.is_some_and(|network| network.nodes().iter().all(|node| is_run(node.prim)))
    }

    /// Leaves the attribute with one connection at most, to a prim that stays.
    fn rewire(
        &mut self,
        attribute: Property<'s>,
        spec: &mut PropertySpec,
        values: &mut NewValues,
    ) -> Result<(), DecodeError> {
        let stage = attribute.prim.stage();
        let mut source = attribute.targets().iter().find_map(|target| connection_source(stage, target.path));
        if source.is_some_and(|source| is_graph(source.prim)) {
            source = value_sources(attribute).first().copied().map(Source::attribute);
        }
        spec.targets = ListOp::default();
        let Some(source) = source.filter(|&source| source != attribute) else { return Ok(()) };
        if is_graph(source.prim) {
            let mut held = source.flattened(values)?;
            color_space::write_on(&mut held, source);
            (spec.default, spec.animation) = (held.default, held.animation);
            // A value is read in the colour space of the attribute that holds it.
            let own = spec.metadata.iter().filter(|field| field.name != "colorSpace");
            spec.metadata = own.chain(usdlook_sdf::field(&held.metadata, token!("colorSpace"))).cloned().collect();
        } else if !is_shader(source.prim) || is_run(source.prim) {
            let target = self.new_path(source.prim).property(source.name());
            spec.targets.set(ListOpKind::Explicit, [(target, Span::default())]);
        }
        Ok(())
    }

    /// A prim in NodeGraphs goes beside the outermost of them, and has their names before its own.
    fn new_path(&mut self, prim: Prim) -> Path {
        let graphs = prim.ancestors().skip(1).filter(|&above| is_graph(above));
        let Some(home) = graphs.last().and_then(Prim::parent) else { return prim.path() };
        *self.moved.entry(prim.path()).or_insert_with(|| {
            let mut names: Vec<&str> =
                prim.ancestors().take_while(|&above| above != home).map(|above| above.name().as_str()).collect();
            names.reverse();
            let mut name = names.join("_");
            while home.child(Token::new(&name)).is_some() || !self.taken.insert(home.path().child(Token::new(&name))) {
                name.push('_');
            }
            home.path().child(Token::new(&name))
        })
    }

    /// A finding for each Material in use that has a surface, and would be left without any.
    pub(super) fn bound_without_surface(&self, stage: &'s Stage) -> Vec<Finding> {
        let mut findings = Vec::new();
        for material in self.bound.iter().filter_map(|&path| stage.prim(path)).filter(|&prim| is_material(prim)) {
            let surfaces = surface_outputs(material).filter(|&output| Terminal::of(output).is_some());
            let surfaces: Vec<Property> = surfaces.collect();
            if !surfaces.is_empty() && !surfaces.iter().any(|&output| self.is_shown(output)) {
                let message = format!("Quick Look can run no surface of `{}`", material.path());
                let diagnostic = Diagnostic::new(material.location(), message)
                    .help("pack with `--bake`, or give it a UsdPreviewSurface");
                findings.push(Finding::new("quick-look", Severity::Error, &diagnostic));
            }
        }
        findings
    }
}
