//! The primvar that a prim has under a name, its own or an ancestor's.

use usdlook_sdf::{Token, token};
use usdlook_stage::{Prim, Property};

#[derive(Clone, Copy)]
pub struct Primvar<'s> {
    pub attribute: Property<'s>,
}

impl<'s> Primvar<'s> {
    /// `attribute_name` starts with `primvars:`. Only a constant primvar is inherited, and the nearest decides.
    pub fn find(prim: Prim<'s>, attribute_name: Token) -> Option<Self> {
        let attribute = prim
            .ancestors()
            .find_map(|prim| prim.attribute(attribute_name).filter(|attribute| attribute.has_value()))?;
        Some(Self { attribute })
            .filter(|primvar| attribute.prim == prim || primvar.interpolation() == token!("constant"))
    }

    pub fn interpolation(self) -> Token {
        self.attribute.text_metadata(token!("interpolation")).unwrap_or(token!("constant"))
    }

    pub fn element_size(self) -> i64 {
        self.attribute.metadata(token!("elementSize")).and_then(|(field, _)| field.value.typed()?.as_int()).unwrap_or(1)
    }

    pub fn indices(self) -> Option<Property<'s>> {
        let name = self.attribute.name();
        let named = |other: Token| other.strip_prefix(name.as_str()) == Some(":indices");
        self.attribute.prim.properties_where(named).into_iter().find(|indices| indices.has_value())
    }
}
