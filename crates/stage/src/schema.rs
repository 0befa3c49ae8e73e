//! What the schemas say of a prim.

use usdlook_schema::{Attribute, Schema, SchemaKind, standard};
use usdlook_sdf::{Token, token};

use crate::{Layer, Prim};

/// No prim can have an abstract type.
fn concrete_type(name: Token) -> Option<&'static Schema> {
    standard(name).filter(|found| found.kind == SchemaKind::Concrete)
}

/// A type that USD does not know counts as the first known one of the root layer's `fallbackPrimTypes` for it.
pub(crate) fn of_type(type_name: Token, root: &Layer) -> Option<&'static Schema> {
    let fallback = || {
        let fallbacks = root.data.field(token!("fallbackPrimTypes"))?.value.dictionary()?;
        fallbacks.get(&type_name)?.typed()?.tokens().find_map(concrete_type)
    };
    concrete_type(type_name).or_else(fallback)
}

impl Prim<'_> {
    /// Whether it is an Xform or a Scope, or has no type.
    #[inline]
    pub fn only_groups(self) -> bool {
        [token!("Xform"), token!("Scope"), Token::default()].contains(&self.type_name())
    }

    /// The prims above it, nearest first, but for those that [only group](Self::only_groups). Mostly there is none.
    #[inline]
    pub fn enclosing(self) -> impl Iterator<Item = Self> {
        let step = |prim: &Self| if prim.data.in_groups { None } else { prim.parent() };
        std::iter::successors(step(&self), step).filter(|above| !above.only_groups())
    }

    /// Whether the prim's type is `schema` or derives from it.
    #[inline]
    pub fn is_a(self, schema: Token) -> bool {
        self.data.schema.is_some_and(|own| own.lineage.contains(&schema))
    }

    /// False for a typeless prim and for a plugin's type.
    pub fn has_known_type(self) -> bool {
        self.data.schema.is_some()
    }

    /// Whether it has a type that USD does not know, so that nothing can be said of what it is.
    pub fn has_plugin_type(self) -> bool {
        !self.has_known_type() && !self.type_name().is_empty()
    }

    /// The type that the prim counts as: its own, or the fallback for one that USD does not know.
    pub fn schema_type(self) -> Token {
        self.data.schema.map_or(self.type_name(), |own| own.lineage[0])
    }

    /// What the prim's type, or an API schema that is applied to it, declares under this name.
    pub fn schema_attribute(self, name: Token) -> Option<&'static Attribute> {
        let of_type = self.data.schema.and_then(|own| own.attribute(name));
        of_type.or_else(|| self.api_schemas().into_iter().find_map(|api| usdlook_schema::attribute(api, name)))
    }

    #[inline]
    pub fn is_gprim(self) -> bool {
        self.is_a(token!("Gprim"))
    }

    pub fn is_light(self) -> bool {
        [token!("BoundableLightBase"), token!("NonboundableLightBase"), token!("PluginLight")]
            .into_iter()
            .any(|base| self.is_a(base))
    }
}
