//! Whether a network can be drawn at all.

use usdlook_diagnostic::{Diagnostic, Location};
use usdlook_stage::{Property, Time};

use crate::{Input, Network, NodeId, NodeKind, Supply};

/// The most nodes that one surface may depend on. Their values must fit a uniform buffer.
pub const MAX_NODES: usize = 500;

/// Why a material is drawn in the error pattern.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", .diagnostic.message)]
pub struct BrokenMaterial {
    pub kind: Breakage,
    pub diagnostic: Box<Diagnostic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breakage {
    /// No render context that usdlook draws has a surface.
    NoSurface,
    /// A node has no definition, or its shader is broken.
    UnknownNode,
    /// A node is known, but cannot stand where it does.
    MisplacedNode,
    /// A connection leads nowhere or in a circle, or reads an output that gives no number.
    Connection,
    MissingFile,
    /// The network is larger than can be drawn.
    Limit,
}

impl Breakage {
    pub fn at(self, location: Location, message: impl Into<String>) -> BrokenMaterial {
        BrokenMaterial { kind: self, diagnostic: Box::new(Diagnostic::new(location, message)) }
    }

    /// At an attribute that names a file. `problem` follows the file's name.
    pub(crate) fn of_file(self, attribute: Property, problem: impl std::fmt::Display) -> BrokenMaterial {
        let path = attribute.text(Time::EARLIEST).unwrap_or_default();
        self.at(attribute.location(), format!("`{path}` {problem}"))
    }
}

impl Input<'_> {
    /// Whether the picture depends on it. Displacement is not drawn.
    pub(crate) fn is_drawn(&self) -> bool {
        self.parameter.is_some_and(|parameter| parameter.name != "displacement" || !parameter.can_vary())
    }
}

impl Network<'_> {
    /// The nodes that make the picture, each after those that feed it, so that the surface is the last.
    pub fn drawn_nodes(&self) -> Result<Vec<NodeId>, BrokenMaterial> {
        let surface = self.drawable_surface()?;
        let upstream = self.upstream(&[surface], |input| input.is_drawn());
        if let Some(input) = upstream.cycle {
            let message = format!("`{}` depends on its own result", input.attribute.name());
            return Err(Breakage::Connection.at(input.attribute.location(), message));
        }
        if upstream.nodes.len() > MAX_NODES {
            let message = format!("the surface depends on more than the limit of {MAX_NODES} nodes");
            return Err(Breakage::Limit.at(self[surface].prim.location(), message));
        }
        for &id in &upstream.nodes {
            for input in self[id].inputs.iter().filter(|input| input.is_drawn()) {
                self.check_connection(input)?;
            }
        }
        Ok(upstream.nodes)
    }

    fn drawable_surface(&self) -> Result<NodeId, BrokenMaterial> {
        let Some(surface) = self.surface() else {
            let mut message = format!("`{}` has no WESL or UsdPreviewSurface surface", self.root.name());
            let mut names = self.outputs().iter().map(|output| output.attribute.name());
            if let Some(foreign) = names.find(|&name| name.ends_with(":surface") && name != "outputs:surface") {
                message.push_str(&format!("; `{foreign}` is for another renderer"));
            }
            return Err(Breakage::NoSurface.at(self.root.location(), message));
        };
        let node = &self[surface];
        let kind = match node.kind() {
            Some(NodeKind::PreviewSurface | NodeKind::Wesl { .. }) => return Ok(surface),
            Some(_) => Breakage::MisplacedNode,
            None => match self.library().why_unreflected(node.implementation) {
                Some(broken) => return Err(broken),
                None => Breakage::UnknownNode,
            },
        };
        let message = format!("`{}` is neither a WESL shader nor a UsdPreviewSurface", node.prim.name());
        Err(kind.at(node.prim.location(), message))
    }

    fn check_connection(&self, input: &Input) -> Result<(), BrokenMaterial> {
        let (name, location) = (input.attribute.name(), || input.attribute.location());
        if let Some(target) = input.dangling_connection() {
            let message = format!("`{name}` is connected to `{}`, which does not exist", target.path);
            return Err(Breakage::Connection.at(target.location(), message));
        }
        let Supply::Output(output) = input.supply else { return Ok(()) };
        let source = &self[output.node];
        let Some(definition) = source.definition.filter(|definition| !definition.is_wesl()) else {
            let kind = if source.definition.is_some() { Breakage::MisplacedNode } else { Breakage::UnknownNode };
            let message = format!("`{}` is not one of the UsdPreviewSurface nodes", source.prim.name());
            return Err(kind.at(location(), message));
        };
        let Some(port) = definition.output(output.name()) else {
            let message = format!("`{}` has no output `{}`", definition.name, output.name());
            return Err(Breakage::Connection.at(output.attribute.location(), message));
        };
        let is_number = port.ty.scalar.is_real() || port.ty.scalar.is_integer();
        if !is_number || port.ty.shape.components() > 4 {
            let message = format!("`{}` gives nothing that `{name}` can use", definition.name);
            return Err(Breakage::Connection.at(location(), message));
        }
        Ok(())
    }
}
