//! Values between time samples.

use usdlook_sdf::{Components, DecodeError, LayerData, Scalar, Shape, Value, ValueRef};

/// How many samples are at or before a time. Offsets leave rounding errors, which must not put it before its sample.
pub(super) fn samples_until(samples: &[(f64, ValueRef)], time: f64) -> usize {
    samples.partition_point(|sample| sample.0 <= time + 1e-9)
}

/// The value of `samples`, which are not empty, at a time of their layer.
pub(super) fn sample_at(data: &LayerData, samples: &[(f64, ValueRef)], time: f64) -> Result<Value, DecodeError> {
    let after = samples_until(samples, time);
    let Some(&(from, lower)) = samples.get(after.saturating_sub(1)) else { return Ok(Value::Block) };
    let lower = data.value(lower)?;
    match samples.get(after) {
        Some(&(to, upper)) if time > from => Ok(blend(lower, &data.value(upper)?, (time - from) / (to - from))),
        _ => Ok(lower),
    }
}

/// Real numbers of equal count blend; anything else holds the earlier value.
pub(super) fn blend(mut lower: Value, upper: &Value, share: f64) -> Value {
    let (Value::Typed(from), Value::Typed(to)) = (&mut lower, upper) else { return lower };
    if from.ty.without_role() != to.ty.without_role() || from.len() != to.len() {
        return lower;
    }
    let (start, end) = (from.doubles(), to.doubles());
    let mixed: Vec<f64> = match from.ty.shape {
        Shape::Quaternion => start.chunks(4).zip(end.chunks(4)).flat_map(|(a, b)| slerp(a, b, share)).collect(),
        _ => start.iter().zip(end.iter()).map(|(a, b)| (1.0 - share) * a + share * b).collect(),
    };
    if let Some(components) = real_components(from.ty.scalar, mixed) {
        from.components = components;
    }
    lower
}

pub(super) fn real_components(scalar: Scalar, values: Vec<f64>) -> Option<Components> {
    match scalar {
        Scalar::Half => {
            Some(Components::Float(values.iter().map(|&value| half::f16::from_f32(value as f32).to_f32()).collect()))
        }
        Scalar::Float => Some(Components::Float(values.iter().map(|&value| value as f32).collect())),
        Scalar::Double | Scalar::TimeCode => Some(Components::Double(values.into())),
        _ => None,
    }
}

/// Along the shorter arc.
fn slerp<'a>(a: &'a [f64], b: &'a [f64], share: f64) -> impl Iterator<Item = f64> + 'a {
    let cosine: f64 = a.iter().zip(b).map(|(a, b)| a * b).sum();
    let angle = cosine.abs().acos();
    let weight = |share: f64| if 1.0 - cosine.abs() > 1e-5 { (share * angle).sin() / angle.sin() } else { share };
    let (of_a, of_b) = (weight(1.0 - share), if cosine < 0.0 { -weight(share) } else { weight(share) });
    a.iter().zip(b).map(move |(a, b)| of_a * a + of_b * b)
}
