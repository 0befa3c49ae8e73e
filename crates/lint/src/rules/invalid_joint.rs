use crate::physics::is_enabled;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "invalid-joint",
    group: Group::Physics,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A joint to a prim that is absent or has no transform, or that holds no rigid body",
    explanation: "\
`physics:body0` and `physics:body1` each name one Xformable prim, or none for the world. At least one of the two is an
enabled rigid body, or lies below one. A simulation drops any other joint, and what it was to hold falls apart.",
    fix: None,
    checks: &[Check::Schema("PhysicsJoint", check)],
};

fn check<'s>(context: &Context<'s>, joint: Prim<'s>) {
    // Where a side is faulty or cannot be seen, nothing more is said of the joint.
    let mut may_hold_body = false;
    for name in [token!("physics:body0"), token!("physics:body1")] {
        let Some(property) = joint.property(name) else { continue };
        let targets = property.targets();
        may_hold_body |= property.kind() != PropertyKind::Relationship
            || property.is_damaged()
            || !property.dropped_targets().is_empty();
        if let Some(&second) = targets.get(1) {
            context.report(RULE.at_target(joint, second, format!("`{name}` has more than one target")));
            may_hold_body = true;
        }
        if let Some(&target) = targets.first() {
            let prim = context.target_of_type(&RULE, property, target, (token!("Xformable"), "Xformable"));
            may_hold_body |= prim.is_none_or(|prim| may_be_in_body(context, prim));
        }
    }
    let counts = is_enabled(joint, token!("physics:jointEnabled")) || context.is_publishing();
    if !may_hold_body && counts && context.is_whole(joint) {
        let finding = RULE.at_prim(joint, "neither side of this joint is an enabled rigid body");
        context.report(finding.help("point `physics:body0` or `physics:body1` at a prim with `PhysicsRigidBodyAPI`"));
    }
}

fn may_be_in_body<'s>(context: &Context<'s>, prim: Prim<'s>) -> bool {
    context.body_of(prim).is_some()
        || context.may_be_supplied(prim)
        || prim.ancestors().any(|above| context.definition_of(above).has_unknown_type)
}
