//! Evaluates animation splines.

use usdlook_sdf::{Extrapolation, Knot, KnotInterpolation, LoopParameters, Spline, TypedValue, Value, ValueType};

use super::interpolate::real_components;

pub(super) fn value(spline: &Spline, ty: Option<ValueType>, time: f64) -> Value {
    let typed =
        || Some(TypedValue { ty: ty?, components: real_components(ty?.scalar, vec![evaluate(spline, time)?])? });
    typed().map_or(Value::Block, Value::Typed)
}

/// The inner loop, if it has any effect.
fn inner_loop(spline: &Spline) -> Option<LoopParameters> {
    spline.inner_loop.filter(|inner| {
        inner.end > inner.start
            && (inner.loops_before > 0 || inner.loops_after > 0)
            && spline.knots.iter().any(|knot| knot.time == inner.start)
    })
}

/// The knots with the inner loop written out, as far as it matters at its ends and at `time`.
fn unrolled(spline: &Spline, time: f64) -> Vec<Knot> {
    let Some(inner) = inner_loop(spline) else { return spline.knots.clone() };
    let (span, first, last) =
        (inner.end - inner.start, -f64::from(inner.loops_before.max(0)), f64::from(inner.loops_after.max(0)));
    let prototype: Vec<&Knot> =
        spline.knots.iter().filter(|knot| (inner.start..inner.end).contains(&knot.time)).collect();
    let copy = |knot: &Knot, turn: f64| Knot {
        time: knot.time + turn * span,
        value: knot.value + turn * inner.value_offset,
        value_before: knot.value_before.map(|value| value + turn * inner.value_offset),
        ..knot.clone()
    };
    let now = ((time - inner.start) / span).floor();
    let mut turns = [first, first + 1.0, now, now + 1.0, last].map(|turn| turn.max(first).min(last)).to_vec();
    turns.sort_by(f64::total_cmp);
    turns.dedup();
    let mut knots: Vec<Knot> =
        spline.knots.iter().filter(|knot| knot.time < inner.start + first * span).cloned().collect();
    knots.extend(turns.iter().flat_map(|&turn| prototype.iter().map(move |knot| copy(knot, turn))));
    knots.push(copy(prototype[0], last + 1.0));
    knots.extend(spline.knots.iter().filter(|knot| knot.time > inner.end + last * span).cloned());
    knots
}

fn evaluate(spline: &Spline, time: f64) -> Option<f64> {
    let knots = unrolled(spline, time);
    let (first, last) = (knots.first()?, knots.last()?);
    if (first.time..last.time).contains(&time) {
        return interpolate(spline, &knots, time, false);
    }
    let before = time < first.time;
    let is_loop =
        matches!(spline.after, Extrapolation::LoopRepeat | Extrapolation::LoopReset | Extrapolation::LoopOscillate);
    if time == last.time && !is_loop {
        return at_knot(spline, last, false);
    }
    // A knot that the inner loop hides still sets the extrapolation, unless the loop reaches past it.
    let is_authored = |knot: Option<&Knot>, edge: &Knot| knot.is_some_and(|authored| authored.time == edge.time);
    let start = if is_authored(spline.knots.first(), first) { &spline.knots } else { &knots };
    let end = if is_authored(spline.knots.last(), last) { &spline.knots } else { &knots };
    let (mode, side, edge) =
        if before { (spline.before, start, start.first()?) } else { (spline.after, end, end.last()?) };
    let edge_value = if before { edge.arriving_value() } else { edge.value };
    let slope = match mode {
        Extrapolation::Block => return None,
        Extrapolation::Sloped(slope) => slope,
        Extrapolation::Linear if spline.knots.len() > 1 && edge.value_before.is_none() => edge_slope(side, before),
        Extrapolation::LoopRepeat | Extrapolation::LoopReset | Extrapolation::LoopOscillate if knots.len() > 1 => {
            let boundary = if before { spline.loop_boundary_before } else { spline.loop_boundary_after };
            return match knots.iter().find(|knot| Some(knot.time) == boundary) {
                Some(knot) if knot.time == edge.time => Some(edge_value),
                Some(knot) if before => repeat(spline, mode, first, knot, time),
                Some(knot) => repeat(spline, mode, knot, last, time),
                None if boundary.is_some() => None,
                None => repeat(spline, mode, start.first()?, end.last()?, time),
            };
        }
        _ => 0.0,
    };
    Some(if slope == 0.0 { edge_value } else { edge_value + slope * (time - edge.time) })
}

fn edge_slope(knots: &[Knot], before: bool) -> f64 {
    let pair = if before { &knots[..2] } else { &knots[knots.len() - 2..] };
    match pair[0].interpolation {
        KnotInterpolation::Linear => (pair[1].arriving_value() - pair[0].value) / (pair[1].time - pair[0].time),
        KnotInterpolation::Curve if before => pair[0].tangent_after.slope,
        KnotInterpolation::Curve => pair[1].tangent_before.slope,
        _ => 0.0,
    }
}

fn repeat(spline: &Spline, mode: Extrapolation, first: &Knot, last: &Knot, time: f64) -> Option<f64> {
    let span = last.time - first.time;
    let turn = ((time - first.time) / span).floor();
    let phase = (time - first.time).rem_euclid(span);
    let backwards = mode == Extrapolation::LoopOscillate && turn % 2.0 != 0.0;
    let time = if backwards { last.time - phase } else { first.time + phase };
    let value = interpolate(spline, &unrolled(spline, time), time, backwards || time >= last.time)?;
    let rise = if turn < 0.0 { last.arriving_value() - first.arriving_value() } else { last.value - first.value };
    Some(if mode == Extrapolation::LoopRepeat { value + turn * rise } else { value })
}

/// Exactly at a knot, or at a copy of one that the inner loop makes. There Pixar goes by the place of the original:
/// what follows the last authored knot is the extrapolation, whatever the loop puts after it.
fn at_knot(spline: &Spline, knot: &Knot, is_followed: bool) -> Option<f64> {
    let original = inner_loop(spline).and_then(|inner| {
        let turn = (knot.time - inner.start) / (inner.end - inner.start);
        let looped = -f64::from(inner.loops_before.max(0))..=f64::from(inner.loops_after.max(0)) + 1.0;
        looped.contains(&turn).then(|| knot.time - turn.floor() * (inner.end - inner.start))
    });
    let is_last = original.map_or(!is_followed, |time| spline.knots.last().is_some_and(|last| last.time == time));
    let blocked =
        if is_last { spline.after == Extrapolation::Block } else { knot.interpolation == KnotInterpolation::Block };
    (!blocked).then_some(knot.value)
}

/// Between the first knot and the last. At a knot, `arriving` takes the segment that ends there.
fn interpolate(spline: &Spline, knots: &[Knot], time: f64, arriving: bool) -> Option<f64> {
    let after = knots.partition_point(|knot| if arriving { knot.time < time } else { knot.time <= time }).max(1);
    let (from, to) = (knots.get(after - 1)?, knots.get(after)?);
    if time == from.time {
        return at_knot(spline, from, true);
    }
    let (span, end) = (to.time - from.time, to.arriving_value());
    let share = (time - from.time) / span;
    match from.interpolation {
        KnotInterpolation::Block => None,
        KnotInterpolation::Held => Some(from.value),
        KnotInterpolation::Linear => Some(from.value + share * (end - from.value)),
        KnotInterpolation::Curve => {
            let (leaving, arriving) = match spline.hermite {
                true => (1.0 / 3.0, 1.0 / 3.0),
                false => from.tangent_shares(to),
            };
            let at = solve(|u| bezier([0.0, leaving, 1.0 - arriving, 1.0], u), share);
            let handles = (leaving * span * from.tangent_after.slope, arriving * span * to.tangent_before.slope);
            Some(bezier([from.value, from.value + handles.0, end - handles.1, end], at))
        }
    }
}

fn bezier(points: [f64; 4], u: f64) -> f64 {
    let v = 1.0 - u;
    v * v * v * points[0] + 3.0 * v * v * u * points[1] + 3.0 * v * u * u * points[2] + u * u * u * points[3]
}

/// Where in 0..1 a rising function reaches `goal`: the middle of the stretch in which rounding makes it equal.
fn solve(rising: impl Fn(f64) -> f64, goal: f64) -> f64 {
    let edge = |goal: f64| {
        let halve = |(low, high): (f64, f64), _| {
            let middle = f64::midpoint(low, high);
            if rising(middle) < goal { (middle, high) } else { (low, middle) }
        };
        (0..f64::MANTISSA_DIGITS).fold((0.0, 1.0), halve).0
    };
    f64::midpoint(edge(goal - 4.0 * f64::EPSILON), edge(goal + 4.0 * f64::EPSILON))
}
