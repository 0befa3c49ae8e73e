//! Turns a scene whose up axis is Z so that it stands upright where Y is up.

use usdlook_geom::RESET_XFORM_STACK;
use usdlook_sdf::{Components, DecodeError, PropertySpec, Scalar, Text, Token, TypedValue, Value, ValueType, token};
use usdlook_stage::{FlatPrim, NewValues, Prim, Time};

use super::attribute;

/// Adds the turn to each prim whose transform starts from the world: a root prim, or one that resets the stack.
pub(super) fn turn_upright(prim: Prim, flat: &mut FlatPrim, values: &mut NewValues) -> Result<(), DecodeError> {
    let mut order: Vec<Text> = Vec::new();
    if prim.is_a(token!("Xformable"))
        && let Some(attribute) = prim.attribute(token!("xformOpOrder"))
        && let Some(authored) = attribute.try_value(Time::EARLIEST)?
    {
        order = authored.texts().to_vec();
    }
    let is_group = matches!(flat.spec.type_name.as_str(), "" | "Scope");
    let position = match order.iter().rposition(|op| *op == RESET_XFORM_STACK) {
        Some(reset) => reset + 1,
        None if prim.path().prim_depth() == 1 && (is_group || prim.is_a(token!("Xformable"))) => 0,
        None => return Ok(()),
    };
    if is_group {
        flat.spec.type_name = token!("Xform");
    }
    let mut name = "xformOp:rotateX:upAxis".to_owned();
    while prim.property(Token::new(&name)).is_some() {
        name.push('_');
    }
    order.insert(position, name.as_str().into());
    let components = Components::Float([-90.0].into_iter().collect());
    let angle = Value::Typed(TypedValue { ty: ValueType::single(Scalar::Float), components });
    flat.properties.retain(|property| property.name != "xformOpOrder");
    flat.properties.push(attribute(Token::new(&name), angle, values));
    let order = attribute(token!("xformOpOrder"), Value::texts(Scalar::Token, order), values);
    flat.properties.push(PropertySpec { uniform: true, ..order });
    Ok(())
}
