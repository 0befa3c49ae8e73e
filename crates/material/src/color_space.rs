//! The colour space that a colour or an image is said to be in.

use usdlook_diagnostic::Location;
use usdlook_sdf::{Text, Value, token};
use usdlook_stage::{Property, Time};
use usdlook_texture::NamedSpace;

/// The name of a colour space, and where it is written.
pub struct ColorSpaceName {
    pub name: Text,
    pub location: Location,
    /// False where it holds for a whole prim or document.
    pub is_on_attribute: bool,
}

impl ColorSpaceName {
    /// What the attribute says, or else the nearest prim with a `ColorSpaceAPI`, or else its MaterialX document.
    pub fn of(attribute: Property) -> Option<Self> {
        if let Some((field, opinion)) = attribute.metadata(token!("colorSpace"))
            && let Some(name) = field.value.typed().and_then(|value| value.as_text())
            && !name.is_empty()
        {
            return Some(Self { name, location: opinion.owner.layer.location(field.span), is_on_attribute: true });
        }
        for prim in attribute.prim.ancestors() {
            if let Some(named) = prim.attribute(token!("colorSpace:name"))
                && let Some(name) = named.text(Time::Default)
                && !name.is_empty()
            {
                return Some(Self { name, location: named.location(), is_on_attribute: false });
            }
        }
        // USD's reader keeps the colour space of a document here.
        let layer = attribute.resolve(Time::EARLIEST)?.opinion.owner.layer;
        let field = layer.data.field(token!("customLayerData"))?;
        let name = field.value.dictionary()?.get(&token!("colorSpace")).and_then(Value::typed)?.as_text()?;
        (!name.is_empty()).then(|| Self { name, location: layer.location(field.span), is_on_attribute: false })
    }

    /// `None` for a name that we do not know, with which the numbers are taken as they are.
    pub fn space(&self) -> Option<NamedSpace> {
        NamedSpace::find(&self.name)
    }
}
