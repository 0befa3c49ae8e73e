//! Values between time samples.

use usdlook_sdf::{Components, DecodeError, LayerData, LayerOffset, Scalar, Shape, Value, ValueRef};

/// A value, and the times between which no other is authored.
pub(super) struct Step {
    pub(super) value: Value,
    pub(super) from: f64,
    pub(super) to: f64,
}

impl Step {
    pub(super) fn constant(value: Value) -> Self {
        Self { value, from: f64::NEG_INFINITY, to: f64::INFINITY }
    }

    /// The sample that holds at a time of the stage.
    pub(super) fn among(
        data: &LayerData,
        samples: &[(f64, ValueRef)],
        offset: LayerOffset,
        time: f64,
    ) -> Result<Self, DecodeError> {
        let after = samples_until(samples, offset.unapply(time));
        let Some(&(from, value)) = samples.get(after.saturating_sub(1)) else {
            return Ok(Self::constant(Value::Block));
        };
        Ok(Self {
            value: data.value(value)?,
            from: if after == 0 { f64::NEG_INFINITY } else { offset.apply(from) },
            to: samples.get(after).map_or(f64::INFINITY, |next| offset.apply(next.0)),
        })
    }

    /// How far `time` is on the way to the next step; `None` where the value simply holds.
    pub(super) fn share(&self, time: f64) -> Option<f64> {
        Some((time - self.from) / (self.to - self.from)).filter(|&share| share > 0.0)
    }
}

/// Carries time codes and durations to another time line. Other values stay as they are.
pub(crate) fn retimed(mut value: Value, offset: LayerOffset) -> Value {
    let typed = match &mut value {
        Value::Typed(typed) => typed,
        Value::ArrayEdit(edit) => &mut edit.literals,
        _ => return value,
    };
    match (typed.ty.scalar, &mut typed.components) {
        (Scalar::TimeCode, Components::Double(times)) => times.iter_mut().for_each(|time| *time = offset.apply(*time)),
        (Scalar::Duration, Components::Double(spans)) => spans.iter_mut().for_each(|span| *span *= offset.scale),
        _ => {}
    }
    value
}

/// How many samples are at or before a time. Offsets leave rounding errors, which must not put it before its sample.
pub(super) fn samples_until(samples: &[(f64, ValueRef)], time: f64) -> usize {
    samples.partition_point(|sample| sample.0 <= time + 1e-9 + time.abs() * 1e-14)
}

/// The value of `samples`, which are not empty, at a time of their layer.
pub(super) fn sample_at(data: &LayerData, samples: &[(f64, ValueRef)], time: f64) -> Result<Value, DecodeError> {
    let step = |time| Step::among(data, samples, LayerOffset::IDENTITY, time);
    let lower = step(time)?;
    Ok(match lower.share(time) {
        Some(share) => blend(lower.value, &step(lower.to)?.value, share),
        None => lower.value,
    })
}

/// Real numbers of equal count blend; anything else holds the earlier value.
pub(super) fn blend(mut lower: Value, upper: &Value, share: f64) -> Value {
    let (Value::Typed(from), Value::Typed(to)) = (&mut lower, upper) else { return lower };
    if from.ty.without_role() != to.ty.without_role() || from.len() != to.len() {
        return lower;
    }
    let (start, end) = (from.doubles(), to.doubles());
    // Pixar rounds every intermediate result of tuples of halfs, which shows in the third digit.
    let round = if from.ty.scalar == Scalar::Half && from.ty.shape != Shape::Single { to_half } else { |exact| exact };
    let mixed: Vec<f64> = match from.ty.shape {
        Shape::Quaternion => start.chunks(4).zip(end.chunks(4)).flat_map(|(a, b)| slerp(a, b, share, round)).collect(),
        _ => start.iter().zip(end.iter()).map(|(a, b)| round((1.0 - share) * a) + round(share * b)).collect(),
    };
    if let Some(components) = real_components(from.ty.scalar, mixed) {
        from.components = components;
    }
    lower
}

fn to_half(value: f64) -> f64 {
    half::f16::from_f32(value as f32).to_f64()
}

pub(super) fn real_components(scalar: Scalar, values: Vec<f64>) -> Option<Components> {
    match scalar {
        Scalar::Half => Some(Components::Float(values.iter().map(|&value| to_half(value) as f32).collect())),
        Scalar::Float => Some(Components::Float(values.iter().map(|&value| value as f32).collect())),
        Scalar::Double | Scalar::TimeCode | Scalar::Duration => Some(Components::Double(values.into())),
        _ => None,
    }
}

/// Along the shorter arc.
fn slerp(a: &[f64], b: &[f64], share: f64, round: fn(f64) -> f64) -> impl Iterator<Item = f64> {
    let products = || a.iter().zip(b).map(|(a, b)| a * b);
    let cosine = products().take(1).sum::<f64>() + round(products().skip(1).sum());
    let angle = round(cosine.abs().acos());
    let weight =
        |share: f64| round(if 1.0 - cosine.abs() > 1e-5 { (share * angle).sin() / round(angle.sin()) } else { share });
    let (of_a, of_b) = (weight(1.0 - share), if cosine < 0.0 { -weight(share) } else { weight(share) });
    a.iter().zip(b).map(move |(a, b)| round(of_a * a) + round(of_b * b))
}
