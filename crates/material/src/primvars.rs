//! The primvars that a material reads from the prims that it is bound to.

use std::collections::BTreeSet;

use usdlook_diagnostic::Location;
use usdlook_geom::uv_sets;
use usdlook_mtlx::PortSource;
use usdlook_sdf::{Scalar, Token, token};
use usdlook_stage::{Prim, Property, Time};

use crate::{Input, MaterialXNode, Network, Node, NodeId, NodeKind, Supply};

/// A primvar that a node reads.
#[derive(Clone, Copy)]
pub struct PrimvarRead<'s> {
    pub node: Prim<'s>,
    /// The attribute that holds the primvar's name; `None` where the node reads it by default.
    pub varname: Option<Property<'s>>,
    /// Without `primvars:`.
    pub name: Token,
    /// Whether the material says what to use where the primvar is absent.
    pub has_fallback: bool,
    /// The input that would say so.
    pub fallback_input: Option<&'static str>,
}

impl PrimvarRead<'_> {
    pub fn location(&self) -> Location {
        self.varname.map_or_else(|| self.node.location(), Property::location)
    }
}

/// The name of the attribute that holds a primvar.
pub fn primvar_attribute(name: Token) -> Token {
    Token::new(&["primvars:", &name].concat())
}

/// The primvar that holds the set of texture coordinates which MaterialX and MDL know by this index.
pub fn uv_set_name(index: i64) -> Token {
    if index <= 0 { token!("st") } else { Token::new(&format!("st{index}")) }
}

impl<'s> Network<'s> {
    /// What these nodes read of a gprim by name.
    pub fn primvar_reads(&self, nodes: &[NodeId]) -> Vec<PrimvarRead<'s>> {
        let mut reads: Vec<_> = nodes.iter().filter_map(|&id| self.primvar_read(&self[id])).collect();
        for node in nodes.iter().map(|&id| &self[id]) {
            for (name, has_fallback) in node.materialx().map(inner_reads).unwrap_or_default() {
                reads.push(PrimvarRead { node: node.prim, varname: None, name, has_fallback, fallback_input: None });
            }
        }
        // The tangents of MaterialX and MDL follow the first set of texture coordinates, where there is one.
        let needs_tangents =
            |id: &&NodeId| matches!(self[**id].kind(), Some(NodeKind::MaterialX(_) | NodeKind::Mdl(Some(_))));
        if let Some(&id) = nodes.iter().rfind(needs_tangents)
            && !reads.iter().any(|read| read.name == uv_set_name(0))
        {
            let name = uv_set_name(0);
            reads.push(PrimvarRead {
                node: self[id].prim,
                varname: None,
                name,
                has_fallback: true,
                fallback_input: None,
            });
        }
        reads
    }

    /// `None` unless the node names a primvar, or reads texture coordinates by default.
    pub fn primvar_read(&self, node: &Node<'s>) -> Option<PrimvarRead<'s>> {
        let implicit = |name, has_fallback| {
            Some(PrimvarRead { node: node.prim, varname: None, name, has_fallback, fallback_input: None })
        };
        // The first set stands in for another that is absent.
        let uv_set = |index_input| {
            let index = self.origin(node, index_input).and_then(|input| input.value(Time::EARLIEST).ok()??.as_int());
            implicit(uv_set_name(index.unwrap_or(0)), index.is_some_and(|index| index > 0))
        };
        match node.kind()? {
            NodeKind::PrimvarReader => self.named_read(node, "varname", "fallback"),
            NodeKind::Mdl(Some(_)) if has_image(node) && !is_projected(node) => uv_set("uv_space_index"),
            NodeKind::MaterialX(materialx) => match if materialx.is_standard() { materialx.category() } else { "" } {
                "UsdPrimvarReader" => self.named_read(node, "varname", "fallback"),
                "geompropvalue" | "geompropvalueuniform" => self.named_read(node, "geomprop", "default"),
                "geomcolor" => implicit(token!("displayColor"), true),
                "texcoord" => uv_set("index"),
                _ if reads_uv_by_default(node) && (materialx.texel_type().is_none() || has_image(node)) => {
                    implicit(uv_set_name(0), false)
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn named_read(&self, node: &Node<'s>, name_input: &str, fallback_input: &'static str) -> Option<PrimvarRead<'s>> {
        let input = self.origin(node, name_input)?;
        let name = input.value(Time::EARLIEST).ok()??.as_token()?;
        if name.is_empty() {
            return None;
        }
        let has_fallback = node.input(fallback_input).is_some_and(|input| !input.sources.is_empty());
        Some(PrimvarRead {
            node: node.prim,
            varname: input.holder(),
            name,
            has_fallback,
            fallback_input: Some(fallback_input),
        })
    }
}

/// The primvars that the graph of a definition reads whatever its inputs are, and whether it can do without each.
fn inner_reads(materialx: &MaterialXNode) -> BTreeSet<(Token, bool)> {
    let mut reads = BTreeSet::new();
    for node in materialx.inner_nodes() {
        let source = |name: &str| node.inputs.iter().find(|input| input.name == name).map(|input| &input.source);
        let is_fed = |name: &str| matches!(source(name), Some(PortSource::Node { .. } | PortSource::Interface(_)));
        let ports = materialx.definition_of(node).map_or(&[][..], |node_def| &node_def.inputs);
        if node.category == "geompropvalue"
            && let Some(PortSource::Value { value, .. }) = source("geomprop")
        {
            reads.extend(value.as_token().map(|name| (name, source("default").is_some())));
        } else if node.category == "texcoord"
            || ports.iter().any(|port| port.default_geomprop == Some(token!("UV0")) && !is_fed(&port.name))
        {
            reads.insert((uv_set_name(0), false));
        }
    }
    reads
}

fn reads_uv_by_default(node: &Node) -> bool {
    let parameters = node.definition.map_or(&[][..], |definition| &definition.parameters);
    let mut reading_uv = parameters.iter().filter(|parameter| parameter.default_geomprop == Some(token!("UV0")));
    // A connection that leads nowhere is a fault of its own.
    let is_fed = |input: &Input| matches!(input.supply, Supply::Output(_)) || input.dangling_connection().is_some();
    reading_uv.any(|parameter| !node.input(&parameter.name).is_some_and(is_fed))
}

fn has_image(node: &Node) -> bool {
    node.inputs.iter().any(|input| {
        let is_set = match input.supply {
            Supply::Value(holder) => holder.text(Time::EARLIEST).is_some_and(|path| !path.is_empty()),
            Supply::Output(_) => true,
            Supply::Default | Supply::Dropped(_) => false,
        };
        input.parameter.is_some_and(|parameter| parameter.ty.scalar == Scalar::Asset) && is_set
    })
}

/// Whether an Omniverse surface makes its own texture coordinates.
fn is_projected(node: &Node) -> bool {
    node.value("project_uvw", Time::EARLIEST).is_some_and(|value| value.doubles().first() != Some(&0.0))
}

/// A primvar that a surface depends on, whichever gprim it is bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PrimvarUse {
    /// By the name of its attribute.
    Named(Token),
    /// The first or the second set of texture coordinates, under whatever name.
    UvSet(usize),
}

impl PrimvarUse {
    /// The name of its attribute on a gprim, which need not have it.
    pub fn name_on(self, gprim: Prim) -> Token {
        match self {
            Self::Named(name) => name,
            Self::UvSet(index) => {
                let sets = uv_sets(gprim);
                // Without a second set, the first stands in for it.
                sets[index].or(sets[0]).map_or(token!("primvars:st"), |set| set.attribute.name())
            }
        }
    }
}

impl Network<'_> {
    /// What a surface of any render context reads, sorted.
    pub fn primvar_uses(&self) -> Vec<PrimvarUse> {
        self.primvar_uses_of(&self.surface_nodes())
    }

    /// What these nodes read, sorted.
    pub fn primvar_uses_of(&self, nodes: &[NodeId]) -> Vec<PrimvarUse> {
        let named = |read: PrimvarRead| PrimvarUse::Named(primvar_attribute(read.name));
        let mut uses: Vec<_> = self.primvar_reads(nodes).into_iter().map(named).collect();
        for &id in nodes {
            let Some(NodeKind::Wesl { mesh_inputs, .. }) = self[id].kind() else { continue };
            if mesh_inputs.uv {
                uses.push(PrimvarUse::UvSet(0));
            }
            if mesh_inputs.second_uv {
                uses.push(PrimvarUse::UvSet(1));
            }
            if mesh_inputs.color {
                uses.extend(
                    [token!("primvars:displayColor"), token!("primvars:displayOpacity")].map(PrimvarUse::Named),
                );
            }
        }
        uses.sort();
        uses.dedup();
        uses
    }
}
