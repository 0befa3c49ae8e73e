//! What reading and evaluating a spline do to its tangents.

use crate::{Knot, KnotInterpolation, Spline, TangentAlgorithm};

impl Knot {
    /// The value that the curve has as it reaches the knot.
    pub fn arriving_value(&self) -> f64 {
        self.value_before.unwrap_or(self.value)
    }

    /// The widths of the tangents between this knot and the next, as shares of that segment. If they would make the
    /// curve turn back in time, they are scaled down together until they do not.
    pub fn tangent_shares(&self, next: &Knot) -> (f64, f64) {
        let span = next.time - self.time;
        let (a, b) = (self.tangent_after.width / span, next.tangent_before.width / span);
        shortened(a, b).unwrap_or((a, b))
    }
}

fn shortened(a: f64, b: f64) -> Option<(f64, f64)> {
    /// Keeps the curve short of vertical.
    const MARGIN: f64 = 1e-5;
    let longest = (a + b + (a * b).sqrt()) / (a * a + b * b + a * b);
    let less = |share: f64| (share * longest - MARGIN).max(0.0);
    (longest < 1.0).then(|| (less(a), less(b)))
}

/// Flat at a peak, a jump or a gap. Elsewhere between the slopes to both neighbours, but never so steep as to overshoot.
fn eased_slope(before: &Knot, knot: &Knot, after: &Knot) -> f64 {
    let arriving = (knot.value - before.value) / (knot.time - before.time);
    let leaving = (after.arriving_value() - knot.value) / (after.time - knot.time);
    let at_gap = [before, knot].iter().any(|knot| knot.interpolation == KnotInterpolation::Block);
    if at_gap || knot.value_before.is_some() || arriving * leaving <= 0.0 {
        return 0.0;
    }
    let off_centre = (knot.time - before.time) / (after.time - before.time) - 0.5;
    let weight = 0.5 + off_centre * (0.5 + 2.0 * off_centre * off_centre);
    let steepest = 3.0 * arriving.abs().min(leaving.abs());
    (arriving + weight * (leaving - arriving)).max(-steepest).min(steepest)
}

impl Spline {
    /// Works out each `autoEase` tangent from the neighbours of its knot. `round` gives a slope the spline's precision.
    pub fn ease_tangents(&mut self, round: impl Fn(f64) -> f64) {
        for index in 0..self.knots.len() {
            let knot = &self.knots[index];
            let neighbours = [index.checked_sub(1).map(|index| &self.knots[index]), self.knots.get(index + 1)];
            let slope = match neighbours {
                [Some(before), Some(after)] => round(eased_slope(before, knot, after)),
                _ => 0.0,
            };
            let widths = neighbours.map(|other| other.map(|other| (other.time - knot.time).abs() / 3.0));
            let knot = &mut self.knots[index];
            for (tangent, width) in [&mut knot.tangent_before, &mut knot.tangent_after].into_iter().zip(widths) {
                // A tangent that points away from all knots keeps its numbers, as it does in OpenUSD.
                if let (TangentAlgorithm::AutoEase, Some(width)) = (tangent.algorithm, width) {
                    (tangent.width, tangent.slope) = (width, slope);
                }
            }
        }
    }

    /// Stores the widths of [`Knot::tangent_shares`], where they differ.
    pub fn shorten_tangents(&mut self) {
        for next in 1..self.knots.len() {
            let Ok([from, to]) = self.knots.get_disjoint_mut([next - 1, next]) else { continue };
            let span = to.time - from.time;
            if from.interpolation == KnotInterpolation::Curve
                && let Some((a, b)) = shortened(from.tangent_after.width / span, to.tangent_before.width / span)
            {
                (from.tangent_after.width, to.tangent_before.width) = (a * span, b * span);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Knot, KnotInterpolation, Spline, Tangent};

    #[test]
    fn only_a_curve_that_turns_back_is_shortened() {
        let widths = |interpolation, width| {
            let tangent = Tangent { width, ..Tangent::default() };
            let knot =
                |time| Knot { time, tangent_before: tangent, tangent_after: tangent, interpolation, ..Knot::default() };
            let mut spline = Spline { knots: vec![knot(0.0), knot(1.0)], ..Spline::default() };
            spline.shorten_tangents();
            [spline.knots[0].tangent_after.width, spline.knots[1].tangent_before.width]
        };
        assert_eq!(widths(KnotInterpolation::Curve, 2.0), [0.99999; 2]);
        assert_eq!(widths(KnotInterpolation::Curve, 1.0), [1.0; 2]);
        assert_eq!(widths(KnotInterpolation::Held, 2.0), [2.0; 2]);
    }
}
