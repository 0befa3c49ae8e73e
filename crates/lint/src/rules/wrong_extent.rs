use usdlook_geom::{Aabb, Array, PrimAt, bounding_attributes, bounds, telling_times};
use usdlook_sdf::{Components, TypedValue, Value, ValueType};
use usdlook_usda::format_value;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "wrong-extent",
    group: Group::Geometry,
    profile: Profile::Default,
    severity: Severity::Warning,
    summary: "An `extent` that is not the box of its geometry",
    explanation: "\
Renderers cull by the extent and cameras frame it, so geometry that sticks out vanishes at the edge of the picture. It is
usually left over from before the points or the radius changed. An extent is reported if it is not two corners in order,
if the geometry sticks out by more than a hundredth of its size, or if a side is further away than half that size.

An extent may be larger than the points of a skinned or animated mesh, or of a prim with widths. A prim need not have
one. Only those of gprims are checked, not those of instancers, lights or skeletons.",
    fix: Some("Writes the box, where the extent and what it bounds are in one spec and are not animated."),
    checks: &[Check::Having("Gprim", &["extent"], check)],
};

/// How far the geometry may stick out, as a share of its diagonal. Exporters round.
const TOLERANCE: f32 = 0.01;
/// How much room may be left on each side, likewise. Displacement needs some.
const MAX_PADDING: f32 = 0.5;

fn check<'s>(context: &Context<'s>, prim: Prim<'s>) {
    let Some(extent) = Array::named(prim, token!("extent")) else { return };
    let sources: Vec<Array> =
        bounding_attributes(prim).into_iter().filter_map(|name| Array::named(prim, name)).collect();
    // A value of another type is not read by all, and has a finding of its own.
    let is_mistyped = |array: &Array| {
        let declared = prim.schema_attribute(array.attribute.name());
        declared.is_some_and(|declared| {
            array.attribute.ty().map(ValueType::without_role) != Some(declared.ty.without_role())
        })
    };
    if sources.iter().chain([&extent]).any(is_mistyped) {
        return;
    }
    let is_still = !extent.is_animated() && !sources.iter().any(|source| source.is_animated());
    let has_widths = prim.is_a(token!("Points")) || prim.is_a(token!("Curves"));
    let is_skinned = context.has_api(prim, token!("SkelBindingAPI"));
    // Such an extent follows the pose, and the points are at rest.
    if is_skinned && extent.is_animated() {
        return;
    }
    let should_be_tight = is_still && !has_widths && !is_skinned;
    for time in telling_times(sources.iter().copied().map(Some)) {
        let (Some(authored), Some(real)) = (extent.attribute.value(time), bounds_of(context, prim, &sources, time))
        else {
            continue;
        };
        let Some(message) = fault(&authored.floats(), real, should_be_tight) else { continue };
        let Some(finding) = context.array_finding(&RULE, extent.attribute, message.to_owned()) else { return };
        let corners = TypedValue {
            ty: authored.ty,
            components: Components::Float(
                [real.min, real.max].map(|corner| corner.as_vec3().to_array()).concat().into(),
            ),
        };
        let finding = finding.note(format!("the geometry spans {}", format_value(&Value::Typed(corners.clone()))));
        let fix = if should_be_tight { rewrite(extent.attribute, &sources, &corners) } else { None };
        return context.report(finding.fix(fix));
    }
}

fn bounds_of<'s>(context: &Context<'s>, prim: Prim<'s>, sources: &[Array<'s>], time: Time) -> Option<Aabb> {
    // Only through an arc can many prims have the same points.
    let may_be_shared =
        prim.is_a(token!("PointBased")) && prim.opinions().any(|opinion| opinion.arcs().next().is_some());
    match sources {
        &[points] if may_be_shared && !points.is_animated() => {
            let known = context.bounds.get(&points).map(|known| *known);
            known.unwrap_or_else(|| {
                let found = bounds(PrimAt { prim, time });
                context.bounds.insert(points, found);
                found
            })
        }
        _ => bounds(PrimAt { prim, time }),
    }
}

fn fault(authored: &[f32], real: Aabb, should_be_tight: bool) -> Option<&'static str> {
    let &[min, max] = authored.as_chunks::<3>().0 else { return Some("`extent` is not two corners") };
    let (real_min, real_max) = (real.min.as_vec3(), real.max.as_vec3());
    let size = real_min.distance(real_max);
    // Far from the origin, a `float` is coarser than the tolerance.
    let rounding = real_min.abs().max(real_max.abs()).max_element() * 1e-5 + 1e-6;
    for axis in 0..3 {
        if min[axis].is_nan() || max[axis].is_nan() || min[axis] > max[axis] {
            return Some("the corners of `extent` are not the least and then the greatest");
        }
        let room = [real_min[axis] - min[axis], max[axis] - real_max[axis]];
        if room.iter().any(|&room| -room > size * TOLERANCE + rounding) {
            return Some("the geometry sticks out of its `extent`");
        }
        if should_be_tight && room.iter().any(|&room| room > size * MAX_PADDING + rounding) {
            return Some("`extent` is far larger than the geometry");
        }
    }
    None
}

/// An extent that lies apart from what it bounds may be right for another prim or variant that shares it.
fn rewrite(extent: Property, sources: &[Array], corners: &TypedValue) -> Option<Fix> {
    let owner_of = |attribute: Property<'_>| Some(attribute.resolve(Time::EARLIEST)?.opinion.owner.spec_id());
    let owner = extent.resolve(Time::EARLIEST)?.opinion.owner;
    if sources.iter().any(|source| owner_of(source.attribute) != Some(owner.spec_id())) {
        return None;
    }
    // Without a size of its own, a shape may get one from the layers that use it.
    if sources.is_empty() {
        return None;
    }
    let op = fixes::set_attribute(owner, extent.name(), corners.ty, corners.into(), false);
    Some(Fix::safe("write the box of the geometry", vec![op]))
}
