//! What a material needs of the meshes that it is bound to.

use std::sync::OnceLock;

use usdlook_material::{
    BakeState, Breakage, BrokenMaterial, Definition, Network, Node, NodeKind, ParameterKind, PrimvarRead, Supply,
    is_drawn_output, primvar_attribute,
};
use usdlook_sdf::Token;
use usdlook_stage::{Prim, Property, Time};

use crate::context::Context;
use crate::lookups::Lookup;

/// A primvar that a material reads.
pub(crate) struct Read<'s> {
    pub(crate) reader: PrimvarRead<'s>,
    /// The name after `primvars:`.
    pub(crate) attribute_name: Token,
    /// Whether the material is bound to several meshes and none has it.
    pub(crate) lacking_everywhere: OnceLock<bool>,
}

/// The WESL shader that a material is drawn with.
pub(crate) struct WeslSurface<'s> {
    pub(crate) prim: Prim<'s>,
    pub(crate) definition: &'s Definition,
    /// Whether the picture is wrong on a mesh without texture coordinates.
    pub(crate) needs_uv: bool,
    pub(crate) fingerprint: u64,
}

/// An output of a Material that has an effect which `render` does not show.
pub(crate) struct LeftOut<'s> {
    pub(crate) output: Property<'s>,
    pub(crate) message: String,
}

#[derive(Default)]
pub(crate) struct Needs<'s> {
    pub(crate) reads: Vec<Read<'s>>,
    /// The textures that only some texture coordinates suit.
    pub(crate) lookups: Vec<Lookup<'s>>,
    pub(crate) wesl: Option<WeslSurface<'s>>,
    /// Why `render` would refuse the network.
    pub(crate) broken: Option<Box<BrokenMaterial>>,
    pub(crate) bake: Option<Box<BakeState<'s>>>,
    pub(crate) left_out: Vec<LeftOut<'s>>,
    /// Whether a surface or volume output of any render context leads to a node.
    pub(crate) has_terminal: bool,
    /// Whether a node has no definition, which has a finding of its own.
    pub(crate) has_unknown_node: bool,
    /// Whether a node is of MaterialX or MDL, which have more kinds of material than are drawn.
    pub(crate) has_materialx_or_mdl: bool,
}

impl Needs<'_> {
    /// Whether every mesh that suits one material suits the other.
    pub(crate) fn ask_the_same(&self, other: &Needs) -> bool {
        let read = |read: &Read| (read.reader.name, read.reader.has_fallback);
        let wesl = |needs: &Needs| needs.wesl.as_ref().map(|wesl| (wesl.fingerprint, wesl.needs_uv));
        self.reads.iter().map(read).eq(other.reads.iter().map(read))
            && self.lookups.len() == other.lookups.len()
            && self.lookups.iter().zip(&other.lookups).all(|(own, other)| own.asks_the_same(other))
            && wesl(self) == wesl(other)
            && self.left_out.iter().map(|part| &part.message).eq(other.left_out.iter().map(|part| &part.message))
            && self.bake.is_none()
            && other.bake.is_none()
            && self.broken.is_none()
            && other.broken.is_none()
    }
}

impl<'s> Context<'s> {
    pub(crate) fn needs_of(&self, material: Prim<'s>) -> &Needs<'s> {
        let gather = || Box::new(self.gather_needs(&Network::new(material, self.library())));
        self.materials.of(material).needs.get_or_init(gather)
    }

    /// Saves [`Self::needs_of`] from resolving a network that is at hand.
    pub(crate) fn remember_needs(&self, network: &Network<'s>) {
        self.materials.of(network.root).needs.get_or_init(|| Box::new(self.gather_needs(network)));
    }

    fn gather_needs(&self, network: &Network<'s>) -> Needs<'s> {
        let mut needs = Needs::default();
        let nodes = network.surface_nodes();
        let reads = network.primvar_reads(&nodes);
        // These are kept for each material of the stage.
        needs.reads.reserve_exact(reads.len());
        for reader in reads {
            let attribute_name = primvar_attribute(reader.name);
            needs.reads.push(Read { reader, attribute_name, lacking_everywhere: OnceLock::new() });
        }
        for id in nodes {
            let node = &network[id];
            if node.is_texture() || node.materialx().is_some_and(|node| node.texel_type().is_some()) {
                needs.lookups.extend(self.lookup(network, node));
            }
        }
        needs.has_terminal = network
            .outputs()
            .iter()
            .any(|output| matches!(output.supply, Supply::Output(_)) && is_drawn_output(output.attribute.name()));
        needs.has_unknown_node = network.nodes().iter().any(|node| node.definition.is_none());
        needs.has_materialx_or_mdl =
            network.nodes().iter().any(|node| matches!(node.kind(), Some(NodeKind::MaterialX(_) | NodeKind::Mdl(_))));
        needs.wesl = network.surface().and_then(|id| wesl_surface(&network[id]));
        needs.bake = BakeState::of(network).map(Box::new);
        needs.left_out = left_out(network);
        needs.broken = match network.drawn_nodes() {
            Err(broken) => Some(Box::new(broken)),
            Ok(nodes) => usdlook_shadergen::obstacle(network, &nodes).map(Box::new),
        };
        needs
    }
}

fn wesl_surface<'s>(node: &Node<'s>) -> Option<WeslSurface<'s>> {
    let definition = node.definition?;
    let NodeKind::Wesl { fragment, vertex, mesh_inputs, .. } = &definition.kind else { return None };
    let has_textures = definition.parameters.iter().any(|parameter| parameter.kind == ParameterKind::Texture);
    let sets_a_texture = node.inputs.iter().any(|input| match input.supply {
        Supply::Value(holder) => holder.asset(Time::EARLIEST).is_some(),
        _ => false,
    });
    // A vertex stage may make its own coordinates, and a texture that is unset looks the same at any.
    let needs_uv = mesh_inputs.uv && vertex.is_none() && (sets_a_texture || !has_textures);
    Some(WeslSurface { prim: node.prim, definition, needs_uv, fingerprint: fragment.fingerprint })
}

fn left_out<'s>(network: &Network<'s>) -> Vec<LeftOut<'s>> {
    let mut parts = Vec::new();
    for output in network.outputs() {
        if let Supply::Output(feeding) = output.supply
            && output.attribute.name().ends_with(":volume")
            && network[feeding.node].materialx().is_some()
        {
            parts.push(LeftOut { output: output.attribute, message: "usdlook does not draw volumes".into() });
        }
    }
    if let Some(displacement) = network.displacement(Time::EARLIEST) {
        let is_wesl = network.surface().and_then(|id| network[id].definition).is_some_and(Definition::is_wesl);
        let reason = match usdlook_shadergen::displacement_obstacle(network, displacement) {
            _ if is_wesl => "a WESL shader moves its vertices itself".to_owned(),
            // A missing file and a broken connection have rules of their own.
            Some(broken) if !matches!(broken.kind, Breakage::MissingFile | Breakage::Connection) => broken.to_string(),
            _ => return parts,
        };
        let message = format!("usdlook does not draw this displacement: {reason}");
        parts.push(LeftOut { output: displacement.attribute, message });
    }
    parts
}
