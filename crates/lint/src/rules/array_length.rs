use usdlook_geom::{Array, PrimAt, check_curve_points, segment_counts, telling_times};

use crate::lengths::{integers, length};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "array-length",
    group: Group::Geometry,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "Arrays of points, curves, tetrahedra or instances that do not agree",
    explanation: "\
`velocities`, `accelerations` and `ids` have one element for each point or instance, and a particle field's arrays one
for each position; its spherical harmonics have as many as their degree needs. An instancer with `positions` has
`protoIndices`. `curveVertexCounts` adds up to the points, and each count suits the basis and the wrap of its curve.
HermiteCurves have a tangent for each point. A TetMesh's indices name points. NURBS have as many knots as their points and
orders need. Readers drop the array or the whole prim otherwise.",
    fix: None,
    checks: &[Check::Having("PointBased", &["velocities", "accelerations", "ids", "tangents"], motion), Check::Schema("Curves", curves), Check::Schema("BasisCurves", segments), Check::Schema("NurbsCurves", curve_knots), Check::Schema("NurbsPatch", patch), Check::Schema("TetMesh", tetrahedra), Check::Schema("PointInstancer", instances), Check::Schema("ParticleField", particles)],
};

const NURBS_SIZES: &str = "the counts and orders";

fn motion<'s>(context: &Context<'s>, prim: Prim<'s>) {
    for name in [token!("velocities"), token!("accelerations")] {
        context.check_length(&RULE, prim, name, token!("points"));
    }
    if prim.is_a(token!("Points")) {
        context.check_length(&RULE, prim, token!("ids"), token!("points"));
    }
    if prim.is_a(token!("HermiteCurves")) {
        context.check_length(&RULE, prim, token!("tangents"), token!("points"));
    }
}

fn curves<'s>(context: &Context<'s>, prim: Prim<'s>) {
    let Some(counts) = Array::named(prim, token!("curveVertexCounts")) else { return };
    let mut decoded = Vec::new();
    for time in telling_times([Some(counts), Array::named(prim, token!("points"))]) {
        if counts.is_animated() || decoded.is_empty() {
            decoded = integers(prim, token!("curveVertexCounts"), time);
        }
        if let Err(fault) = check_curve_points(&decoded, length(prim, token!("points"), time)) {
            return context.report_array(&RULE, counts.attribute, fault.to_string());
        }
    }
}

fn total(numbers: &[i64]) -> i64 {
    numbers.iter().fold(0, |sum, &number| sum.saturating_add(number))
}

fn segments<'s>(context: &Context<'s>, prim: Prim<'s>) {
    let Some(counts) = Array::named(prim, token!("curveVertexCounts")) else { return };
    for time in telling_times([Some(counts)]) {
        if let Err(fault) = segment_counts(PrimAt { prim, time }) {
            return context.report_array(&RULE, counts.attribute, fault.to_string());
        }
    }
}

fn curve_knots<'s>(context: &Context<'s>, prim: Prim<'s>) {
    for name in [token!("order"), token!("ranges")] {
        context.check_length(&RULE, prim, name, token!("curveVertexCounts"));
    }
    context.check_length(&RULE, prim, token!("pointWeights"), token!("points"));
    let [counts, orders] =
        [token!("curveVertexCounts"), token!("order")].map(|name| integers(prim, name, Time::EARLIEST));
    if counts.len() == orders.len() {
        check_count(context, prim, token!("knots"), total(&counts).saturating_add(total(&orders)), NURBS_SIZES);
    }
}

fn patch<'s>(context: &Context<'s>, prim: Prim<'s>) {
    context.check_length(&RULE, prim, token!("pointWeights"), token!("points"));
    let number = |name| PrimAt { prim, time: Time::EARLIEST }.authored(Token::new(name))?.as_int();
    let [Some(u), Some(v), Some(u_order), Some(v_order)] =
        ["uVertexCount", "vVertexCount", "uOrder", "vOrder"].map(number)
    else {
        return;
    };
    check_count(context, prim, token!("points"), u.saturating_mul(v), NURBS_SIZES);
    check_count(context, prim, token!("uKnots"), u.saturating_add(u_order), NURBS_SIZES);
    check_count(context, prim, token!("vKnots"), v.saturating_add(v_order), NURBS_SIZES);
}

/// `reason` names what `expected` follows from.
fn check_count<'s>(context: &Context<'s>, prim: Prim<'s>, name: Token, expected: i64, reason: &str) {
    let found = length(prim, name, Time::EARLIEST);
    if let Some(array) = prim.attribute(name)
        && found != 0
        && found as i64 != expected
    {
        let message = format!("`{name}` has {found} elements, but {reason} need {expected}");
        context.report_array(&RULE, array, message);
    }
}

fn tetrahedra<'s>(context: &Context<'s>, prim: Prim<'s>) {
    for name in [token!("tetVertexIndices"), token!("surfaceFaceVertexIndices")] {
        context.check_indices(&RULE, prim, name, token!("points"));
    }
}

/// The arrays that place the instances are left to `invalid-geometry`, since `render` refuses them.
fn instances<'s>(context: &Context<'s>, prim: Prim<'s>) {
    if Array::named(prim, token!("protoIndices")).is_none() {
        return context.check_length(&RULE, prim, token!("positions"), token!("protoIndices"));
    }
    for name in [token!("velocities"), token!("accelerations"), token!("angularVelocities")] {
        context.check_length(&RULE, prim, name, token!("protoIndices"));
    }
}

fn particles<'s>(context: &Context<'s>, prim: Prim<'s>) {
    let has_floats = length(prim, token!("positions"), Time::EARLIEST) > 0;
    let positions = if has_floats { token!("positions") } else { token!("positionsh") };
    for name in ["orientations", "orientationsh", "scales", "scalesh", "opacities", "opacitiesh"] {
        context.check_length(&RULE, prim, Token::new(name), positions);
    }
    let at = PrimAt { prim, time: Time::EARLIEST };
    let degree = at.number(token!("radiance:sphericalHarmonicsDegree")) as i64;
    let needed = degree.saturating_add(1).saturating_pow(2).saturating_mul(length(prim, positions, at.time) as i64);
    for name in ["radiance:sphericalHarmonicsCoefficients", "radiance:sphericalHarmonicsCoefficientsh"] {
        check_count(context, prim, Token::new(name), needed, "the positions and the degree");
    }
}
