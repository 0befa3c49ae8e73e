//! Writes a spline, in the oldest of its layouts that can hold it.

use usdlook_sdf::{Extrapolation, Knot, KnotInterpolation, Scalar, Spline, TangentAlgorithm};

use super::{Encoder, push_count};
use crate::rep::{Rep, kind};
use crate::{Result, Version};

impl Encoder {
    /// `scalar` is the type of the spline's attribute.
    pub(crate) fn spline(&mut self, spline: &Spline, scalar: Scalar) -> Result<Rep> {
        let (layout, version) = layout_for(spline, scalar);
        self.require(version, "this spline")?;
        let curve = curve(spline, scalar, layout);
        let mut bytes = Vec::new();
        push_count(&mut bytes, curve.len());
        bytes.extend(curve);
        let described: Vec<&Knot> = spline.knots.iter().filter(|knot| !knot.custom_data.is_empty()).collect();
        push_count(&mut bytes, described.len());
        for knot in described {
            bytes.extend(knot.time.to_le_bytes());
            self.push_dictionary(&mut bytes, &knot.custom_data)?;
        }
        Ok(self.append(kind::SPLINE, 0, &bytes))
    }
}

/// The number of the layout, and the version of the format that brought it.
fn layout_for(spline: &Spline, scalar: Scalar) -> (u8, Version) {
    let mut tangents = spline.knots.iter().flat_map(|knot| [knot.tangent_before, knot.tangent_after]);
    if scalar == Scalar::Duration {
        (4, Version(0, 16, 0))
    } else if scalar == Scalar::TimeCode || spline.loop_boundary_before.or(spline.loop_boundary_after).is_some() {
        (3, Version(0, 15, 0))
    } else if tangents.any(|tangent| tangent.algorithm != TangentAlgorithm::None) {
        (2, Version(0, 13, 0))
    } else {
        (1, Version(0, 12, 0))
    }
}

fn curve(spline: &Spline, scalar: Scalar, layout: u8) -> Vec<u8> {
    let precision = match scalar {
        Scalar::Float => 2,
        Scalar::Half => 3,
        Scalar::TimeCode => 4,
        Scalar::Duration => 5,
        _ => 1,
    };
    let modes = mode(spline.before) | mode(spline.after) << 3 | u8::from(spline.inner_loop.is_some()) << 6;
    let mut out = vec![layout | precision << 4 | u8::from(spline.hermite) << 7, modes];
    if layout >= 3 {
        let boundaries = [spline.loop_boundary_before, spline.loop_boundary_after];
        out.push(u8::from(boundaries[0].is_some()) | u8::from(boundaries[1].is_some()) << 1);
        out.extend(boundaries.into_iter().flatten().flat_map(f64::to_le_bytes));
    }
    for extrapolation in [spline.before, spline.after] {
        if let Extrapolation::Sloped(slope) = extrapolation {
            out.extend(slope.to_le_bytes());
        }
    }
    if let Some(inner) = spline.inner_loop {
        out.extend([inner.start, inner.end].into_iter().flat_map(f64::to_le_bytes));
        out.extend([inner.loops_before, inner.loops_after].into_iter().flat_map(i32::to_le_bytes));
        out.extend(inner.value_offset.to_le_bytes());
    }
    out.extend((spline.knots.len() as u32).to_le_bytes());
    for knot in &spline.knots {
        push_knot(&mut out, knot, scalar, spline.hermite);
        if layout >= 2 {
            out.push(algorithm(knot.tangent_before.algorithm) | algorithm(knot.tangent_after.algorithm) << 4);
        }
    }
    out
}

fn push_knot(out: &mut Vec<u8>, knot: &Knot, scalar: Scalar, hermite: bool) {
    let push_value = |out: &mut Vec<u8>, value: f64| match scalar {
        Scalar::Float => out.extend((value as f32).to_le_bytes()),
        Scalar::Half => out.extend(half::f16::from_f64(value).to_le_bytes()),
        _ => out.extend(value.to_le_bytes()),
    };
    let interpolation = match knot.interpolation {
        KnotInterpolation::Block => 0,
        KnotInterpolation::Held => 1,
        KnotInterpolation::Linear => 2,
        KnotInterpolation::Curve => 3,
    };
    out.push(u8::from(knot.value_before.is_some()) | interpolation << 1);
    out.extend(knot.time.to_le_bytes());
    push_value(out, knot.value);
    if let Some(value) = knot.value_before {
        push_value(out, value);
    }
    if !hermite {
        out.extend(knot.tangent_before.width.to_le_bytes());
        out.extend(knot.tangent_after.width.to_le_bytes());
    }
    push_value(out, knot.tangent_before.slope);
    push_value(out, knot.tangent_after.slope);
}

fn mode(extrapolation: Extrapolation) -> u8 {
    match extrapolation {
        Extrapolation::Block => 0,
        Extrapolation::Held => 1,
        Extrapolation::Linear => 2,
        Extrapolation::Sloped(_) => 3,
        Extrapolation::LoopRepeat => 4,
        Extrapolation::LoopReset => 5,
        Extrapolation::LoopOscillate => 6,
    }
}

fn algorithm(algorithm: TangentAlgorithm) -> u8 {
    match algorithm {
        TangentAlgorithm::None => 0,
        TangentAlgorithm::Custom => 1,
        TangentAlgorithm::AutoEase => 2,
    }
}
