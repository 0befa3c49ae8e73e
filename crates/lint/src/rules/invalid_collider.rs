use usdlook_geom::{Primvar, Stretch};

use crate::lengths::length;
use crate::physics::{at_start, at_stretch, is_kinematic};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "invalid-collider",
    group: Group::Physics,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A collider whose shape a simulation cannot have",
    explanation: "\
A Sphere, Capsule, Cylinder, Cone or Points collider is scaled evenly, by itself and by its ancestors; change its
`radius` and `height` instead. A Points collider has one width for each point. A Plane collider is endless, so it cannot be
part of a dynamic rigid body.",
    fix: None,
    checks: &[Check::Schema("PhysicsCollisionAPI", check)],
};

const ROUND_SHAPES: [&str; 7] = ["Sphere", "Capsule", "Capsule_1", "Cylinder", "Cylinder_1", "Cone", "Points"];

fn check<'s>(context: &Context<'s>, collider: Prim<'s>) {
    let (shape, api) = (collider.schema_type(), token!("PhysicsCollisionAPI"));
    let mut findings = Vec::new();
    if ROUND_SHAPES.contains(&shape.as_str()) && Stretch::in_world(at_start(collider)) != Stretch::Uniform {
        let finding = at_stretch(&RULE, collider, format!("this scales a {shape} collider unevenly"));
        findings.push(finding.label("it collides as another shape than it shows"));
    }
    if shape == "Plane" && context.body_of(collider).is_some_and(|body| !is_kinematic(body)) {
        findings.push(RULE.at_api(collider, api, "a Plane collider cannot be part of a dynamic rigid body"));
    }
    if shape == "Points" {
        let points = length(collider, token!("points"), Time::EARLIEST);
        let widths =
            Primvar::own(collider, token!("primvars:widths")).or_else(|| Primvar::own(collider, token!("widths")));
        let widths = widths.and_then(|widths| widths.source()?.counted().len(Time::EARLIEST)).unwrap_or(0);
        if points == 0 || widths != points {
            let message = format!("a Points collider needs a width for each point, but has {widths} for {points}");
            findings.push(RULE.at_api(collider, api, message));
        }
    }
    if !findings.is_empty() && context.is_whole(collider) {
        findings.into_iter().for_each(|finding| context.report(finding));
    }
}
