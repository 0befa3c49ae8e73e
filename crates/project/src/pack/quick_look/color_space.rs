//! Writes on each colour and file the colour space that it has from its layer or from a prim above it. Neither need be
//! left in the flattened scene.

use usdlook_diagnostic::Span;
use usdlook_material::ColorSpaceName;
use usdlook_sdf::{Field, PropertySpec, Role, Scalar, Value, token};
use usdlook_stage::Property;

/// Gives `spec`, which was flattened from `attribute`, the colour space that holds for its value.
pub(super) fn write_on(spec: &mut PropertySpec, attribute: Property) {
    let takes_space = spec.ty.is_some_and(|ty| ty.role == Role::Color || ty.scalar == Scalar::Asset);
    if takes_space
        && spec.name.starts_with("inputs:")
        && attribute.has_value()
        && let Some(space) = ColorSpaceName::of(attribute)
        && !space.is_on_attribute
    {
        let value = Value::text(Scalar::Token, space.name);
        let named = Field { name: token!("colorSpace"), value, span: Span::default() };
        spec.metadata =
            spec.metadata.iter().filter(|field| field.name != "colorSpace").cloned().chain([named]).collect();
    }
}

/// Takes the colour space out of the root layer's metadata, where it would come to hold for the values of all layers.
pub(super) fn remove_from_layer(fields: &mut [Field]) {
    for field in fields {
        if field.name == "customLayerData"
            && let Value::Dictionary(entries) = &mut field.value
        {
            entries.remove(&token!("colorSpace"));
        }
    }
}
