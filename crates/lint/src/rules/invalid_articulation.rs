use crate::physics::is_enabled;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "invalid-articulation",
    group: Group::Physics,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "An articulation root inside another, or on a body that is switched off",
    explanation: "\
`PhysicsArticulationRootAPI` makes all the joints below it one articulation, so a second root there is not supported.
Nor is a root on a rigid body with `physics:rigidBodyEnabled = false`. To fix a robot to the ground, put the root on a
fixed joint to the world, or above it.",
    fix: None,
    checks: &[Check::Schema("PhysicsArticulationRootAPI", check)],
};

fn check<'s>(context: &Context<'s>, root: Prim<'s>) {
    let api = token!("PhysicsArticulationRootAPI");
    if !context.stands_alone(root) {
        return;
    }
    if let Some(outer) = root.ancestors().skip(1).find(|&above| context.has_api(above, api)) {
        let finding = RULE.at_api(root, api, "this articulation root is inside another");
        context.report(finding.related(outer.location(), "the outer one").help("keep only one of the two"));
    }
    if context.has_api(root, token!("PhysicsRigidBodyAPI")) && !is_enabled(root, token!("physics:rigidBodyEnabled")) {
        context.report(RULE.at_api(root, api, "an articulation root cannot be on a rigid body that is switched off"));
    }
}
