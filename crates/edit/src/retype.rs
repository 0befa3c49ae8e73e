//! When an attribute can change its type and still say the same.

use usdlook_sdf::{LayerData, ListOpKind, PropertySpec, Scalar, Value, ValueType};
use usdlook_usda::{format_value, parse_literal};

use crate::{Refusal, RefusalKind};

pub(crate) fn changes_meaning(ty: ValueType) -> Refusal {
    RefusalKind::Conflict.because(format!("its values do not mean the same as `{ty}`"))
}

/// Whether two values have the same numbers or the same text. Real numbers may differ in precision.
pub(crate) fn mean_the_same(old: &Value, new: &Value) -> bool {
    let (Value::Typed(old), Value::Typed(new)) = (old, new) else {
        return *old == Value::Block && *new == Value::Block;
    };
    let same_numbers = if old.ty.scalar.is_real() && new.ty.scalar.is_real() {
        old.floats().iter().map(|number| number.to_bits()).eq(new.floats().iter().map(|number| number.to_bits()))
    } else {
        old.doubles() == new.doubles()
    };
    // An asset path is resolved from its layer, and other text is not.
    same_numbers && old.texts() == new.texts() && (old.ty.scalar == Scalar::Asset) == (new.ty.scalar == Scalar::Asset)
}

/// The value as a `ty`, if it means the same as that.
pub(crate) fn converted(value: &Value, ty: ValueType) -> Option<Value> {
    if let Value::Typed(typed) = value
        && typed.ty.without_role() == ty.without_role()
    {
        return Some(Value::Typed(usdlook_sdf::TypedValue { ty, ..typed.clone() }));
    }
    parse_literal(&format_value(value), ty).ok().filter(|new| mean_the_same(value, new))
}

/// Whether [`UsdOp::RetypeAttribute`](crate::UsdOp::RetypeAttribute) can make the attribute `spec` of `layer` a `ty`.
pub fn can_retype(layer: &LayerData, spec: &PropertySpec, ty: ValueType) -> bool {
    let has_spline = spec.animation.as_ref().is_some_and(|animation| animation.spline.is_some());
    let connects = spec.targets.items.iter().any(|item| item.kind != ListOpKind::Delete);
    let changes_shape = spec.ty.is_none_or(|old| (old.shape, old.array) != (ty.shape, ty.array));
    if spec.damaged || spec.type_name.is_empty() || has_spline || connects && changes_shape {
        return false;
    }
    if spec.ty.is_some_and(|old| old.without_role() == ty.without_role()) {
        return true;
    }
    let samples = spec.animation.iter().flat_map(|animation| animation.samples.iter().flatten()).map(|sample| sample.1);
    let mut literals = spec.default.into_iter().chain(samples);
    literals.all(|literal| layer.value(literal).is_ok_and(|value| converted(&value, ty).is_some()))
}
