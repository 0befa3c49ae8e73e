//! What moves the surface that is drawn.

use usdlook_mtlx::Type;
use usdlook_stage::{Property, Time};

use crate::{BrokenMaterial, Network, NetworkOutput, Node, NodeId, NodeKind, Supply};

/// The input that says how far, on a UsdPreviewSurface and on MaterialX's displacement nodes alike.
pub const DISPLACEMENT_INPUT: &str = "displacement";

/// The node that displaces a surface.
#[derive(Clone, Copy)]
pub struct Displacement<'s> {
    /// A UsdPreviewSurface, of which only [`DISPLACEMENT_INPUT`] counts, or a node that gives a displacement shader.
    pub node: NodeId,
    /// The Material's output that leads to it, or else its own input.
    pub attribute: Property<'s>,
}

impl Node<'_> {
    /// Whether it is a UsdPreviewSurface, or the node that MaterialX has for one.
    pub fn is_preview_surface(&self) -> bool {
        matches!(self.kind(), Some(NodeKind::PreviewSurface))
            || self.materialx().is_some_and(|node| node.category() == "UsdPreviewSurface")
    }

    /// Exporters connect a displacement to most materials, and leave it at zero.
    fn displaces(&self, time: Time) -> bool {
        let output = self.materialx().and_then(|node| node.node_def.outputs.first());
        if !self.is_preview_surface() && output.is_none_or(|output| output.ty != Type::DisplacementShader) {
            return false;
        }
        // A node without the input mixes other displacements, or passes one on.
        let Some(amount) = self.value(DISPLACEMENT_INPUT, time) else { return true };
        self.upstream(DISPLACEMENT_INPUT).is_some() || amount.floats().iter().any(|&part| part != 0.0)
    }
}

impl<'s> Network<'s> {
    /// That of the render context whose surface is drawn. As in Storm, a UsdPreviewSurface needs no output for it.
    pub fn displacement(&self, time: Time) -> Option<Displacement<'s>> {
        let surface = self.surface()?;
        let mut displacement = self.displacement_output();
        if displacement.is_none() && self[surface].is_preview_surface() {
            displacement =
                Some(Displacement { node: surface, attribute: self[surface].input(DISPLACEMENT_INPUT)?.attribute });
        }
        displacement.filter(|displacement| self[displacement.node].displaces(time))
    }

    pub(crate) fn displacement_output(&self) -> Option<Displacement<'s>> {
        let context = self.surface_output?.as_str().strip_suffix("surface")?;
        let is_named = |output: &&NetworkOutput| output.attribute.name().strip_suffix("displacement") == Some(context);
        let output = self.outputs().iter().find(is_named)?;
        let Supply::Output(feeding) = output.supply else { return None };
        Some(Displacement { node: feeding.node, attribute: output.attribute })
    }

    /// The nodes that compute a displacement, each after those that feed it. A UsdPreviewSurface is not among them.
    pub fn displacing_nodes(&self, displacement: Displacement) -> Result<Vec<NodeId>, BrokenMaterial> {
        let mut last = displacement.node;
        if self[last].is_preview_surface() {
            let Some(input) = self[last].input(DISPLACEMENT_INPUT) else { return Ok(Vec::new()) };
            self.check_connection(input)?;
            let Supply::Output(output) = input.supply else { return Ok(Vec::new()) };
            last = output.node;
        }
        self.sound_nodes(last, |input| input.parameter.is_some())
    }
}
