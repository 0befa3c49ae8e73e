//! The shading of any network that is not a WESL shader.

use usdlook_material::{BrokenMaterial, Network};
use usdlook_stage::Time;

use crate::materialx::{Compiler, Surface, Wiring};
use crate::obstacle::is_preview_network;
use crate::{Feed, Graph, PrimvarSlot, Program, Trial};

/// Keeps the code that it has written, since many materials of a scene are wired alike.
#[derive(Default)]
pub struct Generator {
    compiler: Compiler,
}

/// A surface before any gprim has had its say.
pub struct Shading(Kind);

enum Kind {
    Preview(Graph),
    MaterialX(Surface),
}

impl Generator {
    pub fn shading(&mut self, network: &Network, time: Time, trial: Option<Trial>) -> Result<Shading, BrokenMaterial> {
        if is_preview_network(network, &network.drawn_nodes()?) {
            return Ok(Graph::of(network, time, trial)?.into());
        }
        let wiring = Wiring::of(network, time, trial)?;
        Ok(Shading(Kind::MaterialX(self.compiler.surface(wiring, network)?)))
    }
}

impl From<Graph> for Shading {
    fn from(graph: Graph) -> Self {
        Self(Kind::Preview(graph))
    }
}

impl Shading {
    pub fn primvars(&self) -> &[PrimvarSlot] {
        match &self.0 {
            Kind::Preview(graph) => graph.primvars(),
            Kind::MaterialX(surface) => surface.primvars(),
        }
    }

    /// `feeds` has an entry for each of [`Self::primvars`].
    pub fn program(&self, feeds: &[Feed]) -> Program {
        match &self.0 {
            Kind::Preview(graph) => graph.program(feeds),
            Kind::MaterialX(surface) => surface.program(feeds),
        }
    }

    /// As [`Self::program`], with one pass that hands `shade` all that is to be baked, and its normal in tangent space.
    /// `None` for a network that is a UsdPreviewSurface already.
    pub fn baking_program(&self, feeds: &[Feed]) -> Option<Program> {
        match &self.0 {
            Kind::Preview(_) => None,
            Kind::MaterialX(surface) => Some(surface.baking_program(feeds)),
        }
    }

    /// Whether it has glass, which keeps its highlights where light passes through.
    pub fn transmits(&self) -> bool {
        matches!(&self.0, Kind::MaterialX(surface) if surface.transmits())
    }
}
