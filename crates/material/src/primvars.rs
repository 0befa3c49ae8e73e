//! The primvars that a material reads from the prims that it is bound to.

use usdlook_geom::uv_sets;
use usdlook_sdf::{Token, token};
use usdlook_stage::{Prim, Property, Time};

use crate::{Network, Node, NodeKind};

/// What a primvar reader asks for.
#[derive(Clone, Copy)]
pub struct PrimvarRead<'s> {
    /// The attribute that holds the primvar's name.
    pub varname: Property<'s>,
    /// Without `primvars:`.
    pub name: Token,
    /// Whether the material says what to use where the primvar is absent.
    pub has_fallback: bool,
}

/// The name of the attribute that holds a primvar.
pub fn primvar_attribute(name: Token) -> Token {
    Token::new(&format!("primvars:{name}"))
}

impl<'s> Node<'s> {
    /// `None` unless this is a primvar reader that names a primvar.
    pub fn primvar_read(&self) -> Option<PrimvarRead<'s>> {
        if !matches!(self.kind(), Some(NodeKind::PrimvarReader)) {
            return None;
        }
        let name = self.text("varname", Time::EARLIEST).to_token();
        if name.is_empty() {
            return None;
        }
        let has_fallback = self.input("fallback").is_some_and(|input| !input.sources.is_empty());
        Some(PrimvarRead { varname: self.holder("varname")?, name, has_fallback })
    }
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
        let mut uses = Vec::new();
        for id in self.surface_nodes() {
            if let Some(read) = self[id].primvar_read() {
                uses.push(PrimvarUse::Named(primvar_attribute(read.name)));
            }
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
