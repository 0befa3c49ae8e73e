use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "invalid-mass",
    group: Group::Physics,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A negative mass or density, or an inertia that cannot be",
    explanation: "\
`physics:mass` and `physics:density` are finite and not negative; zero leaves them to the simulation. The three moments of
`physics:diagonalInertia` are above zero, and `physics:principalAxes` is a unit quaternion. All zeros leaves those to the
simulation too.

OpenUSD wants both of these or neither. Simulators take one by itself, so that is a warning, or under `publish` an error.",
    fix: Some("Authors the body's own axes, where only the moments are given."),
    checks: &[Check::Schema("PhysicsMassAPI", amounts), Check::Schema("PhysicsMaterialAPI", amounts), Check::Schema("PhysicsMassAPI", inertia)],
};

/// How far the length of a unit quaternion may be from 1, for OpenUSD's validator.
const STRICT_TOLERANCE: f64 = 1e-5;
/// The same for a simulator, which takes one that was rounded to a few digits.
const TOLERANCE: f64 = 1e-2;

/// An attribute with its numbers. One of another type than its schema's has a finding of its own.
fn numbers(prim: Prim<'_>, name: Token) -> Option<(Property<'_>, Vec<f64>)> {
    let attribute = prim.attribute(name)?;
    let value = attribute.value(Time::EARLIEST)?;
    (value.ty.shape == prim.schema_attribute(name)?.ty.shape).then(|| (attribute, value.doubles().into_owned()))
}

fn amounts<'s>(context: &Context<'s>, prim: Prim<'s>) {
    for name in [token!("physics:mass"), token!("physics:density")] {
        if let Some((attribute, amount)) = numbers(prim, name)
            && amount.iter().any(|amount| !(amount.is_finite() && *amount >= 0.0))
        {
            context.report(RULE.at_value(attribute, format!("`{name}` must be a finite number that is not negative")));
        }
    }
}

fn inertia<'s>(context: &Context<'s>, prim: Prim<'s>) {
    let moments = numbers(prim, token!("physics:diagonalInertia"));
    let axes = numbers(prim, token!("physics:principalAxes"));
    let is_set = |(_, numbers): &&(Property, Vec<f64>)| numbers.iter().any(|&number| number != 0.0);
    if let Some((attribute, moments)) = moments.as_ref().filter(is_set)
        && moments.iter().any(|moment| !(moment.is_finite() && *moment > 0.0))
    {
        return context
            .report(RULE.at_value(*attribute, "each moment of `physics:diagonalInertia` must be above zero"));
    }
    if let Some((attribute, axes)) = axes.as_ref().filter(is_set) {
        let error = (axes.iter().map(|part| part * part).sum::<f64>().sqrt() - 1.0).abs();
        if error.is_nan() || error > if context.is_publishing() { STRICT_TOLERANCE } else { TOLERANCE } {
            return context.report(RULE.at_value(*attribute, "`physics:principalAxes` must be a unit quaternion"));
        }
    }
    let (alone, absent) = match (&moments, &axes) {
        (Some(moments), Some(axes)) if is_set(&moments) == is_set(&axes) => return,
        (Some(moments), axes) if is_set(&moments) || axes.is_none() => (moments, "physics:principalAxes"),
        (_, Some(axes)) => (axes, "physics:diagonalInertia"),
        _ => return,
    };
    // All zeros by itself says nothing, and only OpenUSD's validator minds.
    if (is_set(&alone) || context.is_publishing()) && context.is_whole(prim) {
        let finding = RULE.at_property(alone.0, format!("`{}` is given without `{absent}`", alone.0.name()));
        let fix = if is_set(&alone) && axes.is_none() { own_axes(alone.0) } else { None };
        context.report(finding.with_severity(context.error_if_publishing()).fix(fix));
    }
}

/// Moments by themselves are taken to be about the body's own axes.
fn own_axes(moments: Property) -> Option<Fix> {
    let name = token!("physics:principalAxes");
    if moments.prim.property(name).is_some() {
        return None;
    }
    let (ty, identity) = (moments.prim.schema_attribute(name)?.ty, [1.0, 0.0, 0.0, 0.0].into_iter().collect());
    // The weakest spec that gives moments is the one that all the prims built on it need fixed.
    let op = fixes::set_attribute(moments.opinions().next_back()?.owner, name, ty, identity, false);
    Some(Fix::safe("author the body's own axes, `(1, 0, 0, 0)`", vec![op]))
}
