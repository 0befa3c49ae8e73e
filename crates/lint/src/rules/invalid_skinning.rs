use usdlook_geom::{Primvar, telling_times};

use crate::lengths::{index_outside, integers, length};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "invalid-skinning",
    group: Group::Skeletons,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "Joint influences or skeleton bindings that do not fit",
    explanation: "\
`primvars:skel:jointIndices` and `primvars:skel:jointWeights` come together, with the same `elementSize` and the same
interpolation, `vertex` or `constant`. They have `elementSize` values for each point, or in all, and each index names a
joint: one of `skel:joints`, or else of the skeleton.

`skel:skeleton` names a Skeleton, `skel:animationSource` a SkelAnimation, and `skel:blendShapeTargets` one BlendShape for
each of `skel:blendShapes`, whose offsets fit the points. USD does not skin the mesh otherwise.",
    fix: None,
    checks: &[Check::Schema("SkelBindingAPI", targets), Check::Schema("SkelBindingAPI", blend_shapes), Check::Schema("SkelBindingAPI", influences)],
};

fn targets<'s>(context: &Context<'s>, prim: Prim<'s>) {
    for (name, wanted) in [
        (token!("skel:skeleton"), (token!("Skeleton"), "a Skeleton")),
        (token!("skel:animationSource"), (token!("SkelAnimation"), "a SkelAnimation")),
    ] {
        let Some(relationship) = prim.relationship(name) else { continue };
        for target in relationship.forwarded_targets() {
            context.target_of_type(&RULE, relationship, target, wanted);
        }
    }
}

fn blend_shapes<'s>(context: &Context<'s>, prim: Prim<'s>) {
    let Some(relationship) = prim.relationship(token!("skel:blendShapeTargets")) else { return };
    let (targets, names) = (relationship.targets(), length(prim, token!("skel:blendShapes"), Time::EARLIEST));
    if targets.len() != names && relationship.dropped_targets().is_empty() {
        let message =
            format!("`{}` has {} targets, but `skel:blendShapes` has {names}", relationship.name(), targets.len());
        context.report_array(&RULE, relationship, message);
    }
    let points = length(prim, token!("points"), Time::EARLIEST);
    for target in targets {
        let wanted = (token!("BlendShape"), "a BlendShape");
        let Some(shape) = context.target_of_type(&RULE, relationship, target, wanted) else { continue };
        if points > 0
            && let Some((name, message)) = shape_fault(shape, points)
            && let Some(array) = shape.attribute(name)
        {
            context.report_array(&RULE, array, message);
        }
    }
}

/// The attribute of a blend shape that does not fit a mesh of so many points, and why.
fn shape_fault(shape: Prim, points: usize) -> Option<(Token, String)> {
    let indices = integers(shape, token!("pointIndices"), Time::EARLIEST);
    if let Some(index) = index_outside(&indices, points) {
        return Some((
            token!("pointIndices"),
            format!("`pointIndices` has the index {index}, but the mesh has {points} points"),
        ));
    }
    let offsets = length(shape, token!("offsets"), Time::EARLIEST);
    if indices.is_empty() && offsets != 0 && offsets != points {
        return Some((
            token!("offsets"),
            format!("`offsets` has {offsets} elements, but the mesh has {points} points"),
        ));
    }
    None
}

fn influences<'s>(context: &Context<'s>, prim: Prim<'s>) {
    let names = [token!("primvars:skel:jointIndices"), token!("primvars:skel:jointWeights")];
    let (array, message) = match names.map(|name| Primvar::find(prim, name)) {
        [Some(indices), Some(weights)] => {
            let Some(fault) = influence_fault(prim, indices, weights) else { return };
            fault
        }
        // The other may be on the gprims below.
        [Some(only), None] | [None, Some(only)] if prim.is_gprim() => {
            let absent = if only.attribute.name() == names[0] { names[1] } else { names[0] };
            (only.attribute, format!("`{}` needs `{absent}`", only.attribute.name()))
        }
        _ => return,
    };
    if context.is_whole(prim) {
        context.report_array(&RULE, array, message);
    }
}

fn influence_fault<'s>(prim: Prim<'s>, indices: Primvar<'s>, weights: Primvar<'s>) -> Option<(Property<'s>, String)> {
    let (index_source, weight_source) = (indices.source()?, weights.source()?);
    let interpolation = indices.interpolation_token();
    if !matches!(interpolation.as_str(), "vertex" | "constant") {
        return Some((
            indices.attribute,
            format!("joint influences are `vertex` or `constant`, not `{interpolation}`"),
        ));
    }
    if weights.interpolation_token() != interpolation || weight_source.element_size != index_source.element_size {
        let message = "the joint weights differ from the joint indices in `interpolation` or `elementSize`";
        return Some((weights.attribute, message.to_owned()));
    }
    let joints = joint_count(prim);
    for time in telling_times([Some(index_source.values), Some(weight_source.values)]) {
        let elements = if interpolation == "constant" { 1 } else { length(prim, token!("points"), time) };
        for source in [index_source, weight_source] {
            if elements > 0
                && let Some(misfit) = source.misfit(elements, time)
            {
                return Some((source.counted(), format!("`{}` {misfit}", source.counted().name())));
            }
        }
        if let Some(joints) = joints
            && let Some(index) = index_outside(indices.attribute.value(time)?.ints(), joints)
        {
            return Some((indices.attribute, format!("the joint index {index} is not one of the {joints} joints")));
        }
    }
    None
}

/// How many joints the indices of a prim can name. Both the list and the skeleton are inherited.
fn joint_count(prim: Prim) -> Option<usize> {
    if let Some(count) = prim.ancestors().find_map(|above| above.attribute(token!("skel:joints"))?.len(Time::EARLIEST))
    {
        return Some(count);
    }
    let bindings = prim.ancestors().filter_map(|above| above.relationship(token!("skel:skeleton")));
    let target = bindings.flat_map(Property::forwarded_targets).next()?;
    prim.stage().prim(target.path)?.attribute(token!("joints"))?.len(Time::EARLIEST)
}
