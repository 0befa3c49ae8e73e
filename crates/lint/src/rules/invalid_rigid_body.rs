use usdlook_geom::Stretch;

use crate::physics::{at_start, at_stretch, is_enabled, is_kinematic};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "invalid-rigid-body",
    group: Group::Physics,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A rigid body that cannot be simulated",
    explanation: "\
A simulation moves a body by writing its transform. So the prim is Xformable, which a Scope and a typeless prim are not,
and is not inside an instance, unless it is kinematic or switched off. Its scale, with that of its ancestors, runs along
its own axes: an uneven scale above a rotation shears it.",
    fix: None,
    checks: &[Check::Schema("PhysicsRigidBodyAPI", check)],
};

fn check<'s>(context: &Context<'s>, body: Prim<'s>) {
    let api = token!("PhysicsRigidBodyAPI");
    let is_dynamic = is_enabled(body, token!("physics:rigidBodyEnabled")) && !is_kinematic(body);
    let finding = if !body.is_a(token!("Xformable")) && !body.has_plugin_type() {
        let what = if body.type_name().is_empty() {
            "a prim without a type".to_owned()
        } else {
            format!("a `{}`", body.type_name())
        };
        RULE.at_api(body, api, format!("{what} cannot be a rigid body")).help("make it an Xform")
    } else if let Some(instance) = body.ancestors().skip(1).filter(|above| above.is_instance()).last()
        && is_dynamic
    {
        let opinion = instance.opinions().find(|opinion| opinion.spec.instanceable.is_some());
        let message = format!("this instance holds the rigid body `{}`, which cannot move by itself", body.name());
        let finding = opinion
            .map_or_else(|| RULE.at_prim(instance, &message), |opinion| RULE.at_spec(instance, opinion, &message));
        Finding { path: Some(body.path()), alone_at_place: true, ..finding }
            .related(body.location(), "the body")
            .help("apply the schema to the instance itself, or set `instanceable = false`")
    } else if Stretch::in_world(at_start(body)) == Stretch::Sheared {
        at_stretch(&RULE, body, "this shears a rigid body".into()).help("scale the shapes below the body instead")
    } else {
        return;
    };
    if context.is_whole(body) {
        context.report(finding);
    }
}
