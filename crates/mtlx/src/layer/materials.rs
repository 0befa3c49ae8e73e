//! `/MaterialX/Materials` and `/MaterialX/Shaders`.

use rustc_hash::FxHashSet;
use usdlook_diagnostic::Span;
use usdlook_sdf::{Path, PrimId, Scalar, Token, ValueType, token};

use super::Translator;
use super::specs::{Direction, Properties, connect, prepend};
use crate::definitions::usd_name;
use crate::fault::Result;
use crate::node_def::MULTI_OUTPUT;
use crate::tree::ElementId;
use crate::{NodeDef, Type};

/// In the order in which a material gets its shaders.
const SHADER_TYPES: [Type; 4] = [Type::SurfaceShader, Type::VolumeShader, Type::DisplacementShader, Type::LightShader];

/// The output of the Shader and that of the Material, for a type of shader.
fn terminal_names(ty: Type) -> Option<(Token, Token)> {
    match ty {
        Type::SurfaceShader => Some((token!("outputs:surface"), token!("outputs:mtlx:surface"))),
        Type::VolumeShader => Some((token!("outputs:volume"), token!("outputs:mtlx:volume"))),
        Type::DisplacementShader => Some((token!("outputs:displacement"), token!("outputs:mtlx:displacement"))),
        Type::LightShader => Some((token!("outputs:light"), token!("outputs:light"))),
        _ => None,
    }
}

/// A Material whose prim is being filled.
struct Material {
    prim: PrimId,
    path: Path,
    properties: Properties,
}

impl Translator<'_, '_> {
    pub(super) fn add_materials(&mut self) -> Result<()> {
        let tree = self.tree;
        let nodes: Vec<ElementId> =
            tree.nodes(self.root).filter(|&node| tree[node].type_name() == "material").collect();
        for &node in &nodes {
            self.add_material(node)?;
        }
        for node in nodes {
            let base = tree[node].get("inherit").and_then(|name| tree.child(self.root, name));
            if let (Some(&prim), Some(&base)) =
                (self.materials.get(&node), base.and_then(|base| self.materials.get(&base)))
            {
                let base = self.specs.path(base);
                prepend(
                    &mut self.specs.builder.prim_mut(prim).arcs_mut().specializes,
                    base,
                    tree[node].span_of("inherit"),
                );
            }
        }
        Ok(())
    }

    fn add_material(&mut self, node: ElementId) -> Result<()> {
        let (tree, section) = (self.tree, self.section(token!("Materials")));
        let Some(prim) = self.define(section, node, token!("Material")) else { return Ok(()) };
        self.materials.insert(node, prim);
        prepend(&mut self.specs.builder.prim_mut(prim).api_schemas, token!("MaterialXConfigAPI"), tree[node].header());
        let mut material = Material { prim, path: self.specs.path(prim), properties: Properties::with_capacity(48) };
        let (version, span) = (tree[self.root].get("version").unwrap_or_default(), tree[self.root].span_of("version"));
        material.properties.declare(self.specs.text_attribute(
            token!("config:mtlx:version"),
            Scalar::String,
            version,
            span,
        ));

        let mut used = FxHashSet::default();
        for ty in SHADER_TYPES {
            for (count, (input, shader)) in self.shaders_of(node, ty).into_iter().enumerate() {
                let Some(definition) = self.verdict.definition(shader) else { continue };
                let span = tree[input].link_span().unwrap_or(tree[input].syntax.name);
                if count > 0 {
                    let message = format!("USD gives a Material one {ty}, so this one replaces the first");
                    self.report_loss(span, message, "remove this input");
                }
                if self.add_shader(&mut material, shader, definition, span)? {
                    used.insert(input);
                }
            }
        }
        for input in tree.active_children(node, "input") {
            let takes_shader = Type::from_name(tree[input].type_name()).is_shader();
            if tree[input].link_span().is_some() && !used.contains(&input) {
                self.incomplete.insert(material.path);
                let lacks_definition =
                    tree.upstream_node(input).is_some_and(|node| self.verdict.definition(node).is_none());
                if takes_shader && !lacks_definition {
                    self.report_lost_shader(input);
                }
            }
        }
        if self.verdict.definition(node).is_none() {
            self.incomplete.insert(material.path);
        }
        self.set_properties(prim, material.properties)
    }

    fn report_lost_shader(&mut self, input: ElementId) {
        let tree = self.tree;
        match tree.upstream_node(input) {
            Some(shader) => _ = self.name_of(shader),
            None if tree.active(input, "namespace").is_some() => self.report_lost_link(input),
            // The link or one further upstream has a fault of its own.
            None => {}
        }
    }

    /// The shaders of one type, each with the input that leads to it.
    fn shaders_of(&self, mut material: ElementId, ty: Type) -> Vec<(ElementId, ElementId)> {
        const MAX_NESTED_DEFINITIONS: usize = 16;
        let tree = self.tree;
        let gives_type = |node: ElementId| match tree[node].type_name() {
            MULTI_OUTPUT => tree.children_of(node, "output").any(|output| tree[output].type_name() == ty.name()),
            own => own == ty.name(),
        };
        let mut found: Vec<(ElementId, ElementId)> = Vec::new();
        for _ in 0..MAX_NESTED_DEFINITIONS {
            for input in tree.active_children(material, "input") {
                if let Some(shader) = tree.upstream_node(input).filter(|&node| gives_type(node))
                    && found.iter().all(|&(_, earlier)| earlier != shader)
                {
                    found.push((input, shader));
                }
            }
            match self.material_inside(material) {
                Some(inner) if found.is_empty() => material = inner,
                _ => break,
            }
        }
        found
    }

    /// The material node in the graph that implements the definition of `material`.
    fn material_inside(&self, material: ElementId) -> Option<ElementId> {
        let tree = self.tree;
        let definition = self.verdict.definition(material).filter(|definition| self.lookup.is_local(definition))?;
        let graph = self.implementations.graph_of(tree.child(self.root, &definition.name)?)?;
        let output = tree.children_of(graph, "output").find(|&output| tree[output].type_name() == "material")?;
        tree.upstream_node(output)
    }

    /// `span` is the link to the shader. False if the shader can have no prim.
    fn add_shader(
        &mut self,
        material: &mut Material,
        node: ElementId,
        definition: &NodeDef,
        span: Span,
    ) -> Result<bool> {
        let (tree, header) = (self.tree, self.tree[node].header());
        let Some(name) = self.name_of(node) else { return Ok(false) };
        let shared = self.shared_shader(node, name, definition)?;
        let Ok(shader) = self.specs.define(material.prim, name, token!("Shader"), header) else { return Ok(true) };
        self.specs.reference(shader, shared, header);
        let mut properties = Properties::with_capacity(definition.inputs.len());
        self.add_source_asset(&mut properties, node, definition);
        self.check_inherited_inputs(node);
        // Every input of the definition is on the Material, and the Shader reads it from there.
        for port in &definition.inputs {
            let mut declare = || self.specs.port(Direction::Input, port.name, port.ty, header);
            let (Some(hoisted), Some(own)) = (declare(), declare()) else { continue };
            let source = material.path.property(material.properties.declare(hoisted).name);
            connect(properties.declare(own), source, header);
        }
        for input in tree.children_of(node, "input") {
            self.add_shader_input(material, &mut properties, input, definition)?;
        }
        for token in tree.children_of(node, "token") {
            let Some(name) = self.name_of(token) else { continue };
            let (name, element) = (Token::new(&format!("primvars:{name}")), &tree[token]);
            let value = element.get("value").unwrap_or_default();
            material.properties.declare(self.specs.text_attribute(
                name,
                Scalar::String,
                value,
                element.span_of("value"),
            ));
        }
        for (source, terminal) in definition.outputs.iter().filter_map(|output| terminal_names(output.ty)) {
            let terminal = self.specs.attribute(terminal, ValueType::single(Scalar::Token), span);
            connect(material.properties.declare(terminal), self.specs.path(shader).property(source), span);
        }
        self.set_properties(shader, properties)?;
        Ok(true)
    }

    /// The prim under `/MaterialX/Shaders`, which every material that uses the shader references.
    fn shared_shader(&mut self, node: ElementId, name: Token, definition: &NodeDef) -> Result<Path> {
        let section = self.section(token!("Shaders"));
        if let Some(prim) = self.define(section, node, token!("Shader")) {
            let mut properties = Properties::default();
            properties.declare(self.id_attribute(node, definition));
            for (output, _) in definition.outputs.iter().filter_map(|output| terminal_names(output.ty)) {
                properties.declare(self.specs.attribute(
                    output,
                    ValueType::single(Scalar::Token),
                    self.tree[node].header(),
                ));
            }
            self.set_properties(prim, properties)?;
        }
        Ok(self.specs.path(section).child(name))
    }

    /// Puts the value on the Material, and the link on the Shader, whose `properties` these are.
    fn add_shader_input(
        &mut self,
        material: &mut Material,
        properties: &mut Properties,
        input: ElementId,
        definition: &NodeDef,
    ) -> Result<()> {
        let element = &self.tree[input];
        let source = self.graph_source(material, input)?;
        let (Some(hoisted), Some(own)) =
            (self.declare_port(input, Direction::Input), self.declare_port(input, Direction::Input))
        else {
            return Ok(());
        };
        let hoisted = material.properties.declare(hoisted);
        self.locate(hoisted, input);
        self.copy_value(hoisted, input, Some(definition));
        let is_lost = element.link_span().is_some() && source.is_none();
        if is_lost {
            hoisted.damaged = true;
            self.report_lost_link(input);
        }
        if source.is_none() && !properties.has(own.name) {
            return Ok(());
        }
        let own = properties.declare(own);
        own.damaged = is_lost;
        (own.name_span, own.type_span) = (hoisted.name_span, hoisted.type_span);
        match source {
            Some(source) => {
                self.locate(own, input);
                connect(own, source, element.link_span().unwrap_or(element.syntax.name));
                if self.lookup.takes(definition, input) {
                    self.intact_ports.insert(input);
                }
            }
            None => connect(own, material.path.property(hoisted.name), element.syntax.name),
        }
        Ok(())
    }

    /// The output that feeds an input of a shader. Its graph is referenced under the Material.
    fn graph_source(&mut self, material: &Material, input: ElementId) -> Result<Option<Path>> {
        let (tree, element) = (self.tree, &self.tree[input]);
        let (output, node) = (element.get("output"), element.get("nodename"));
        if output.is_none() && node.is_none() {
            return Ok(None);
        }
        let named = element.get("nodegraph").and_then(|name| tree.child_of(self.root, "nodegraph", name));
        let graph = if output.is_some() { named.unwrap_or(self.root) } else { self.root };
        let Some(target) = self.graph(graph)? else { return Ok(None) };
        let (target, span) = (self.specs.path(target), element.link_span().unwrap_or_default());
        let copy = match self.specs.define(material.prim, target.name(), Token::default(), tree[graph].header()) {
            Ok(copy) => {
                self.specs.reference(copy, target, span);
                copy
            }
            Err(other) if self.specs.builder.prim(other).type_name.is_empty() => other,
            Err(_) => return Ok(None),
        };
        let mut owner = self.specs.path(copy);
        let output = output.unwrap_or("out");
        let is_output_of_graph = element.has("output") && tree.child_of(graph, "output", output).is_some();
        if !is_output_of_graph {
            let Some(node) = node.and_then(|name| tree.child(graph, name)) else { return Ok(None) };
            if self.graph_nodes.get(&node).is_none_or(|definition| definition.output(output).is_none()) {
                return Ok(None);
            }
            owner = owner.child(usd_name(tree[node].name()));
        }
        Ok(self.specs.port_name(Direction::Output, Token::new(output)).map(|output| owner.property(output)))
    }
}
