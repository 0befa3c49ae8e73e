//! What the rules on physics share.

use usdlook_geom::{PrimAt, Stretch};
use usdlook_sdf::{Token, token};
use usdlook_stage::{Prim, Time};

use crate::context::Context;
use crate::{Finding, Rule};

/// A prim as a simulation starts with it.
pub(crate) fn at_start(prim: Prim<'_>) -> PrimAt<'_> {
    PrimAt { prim, time: Time::EARLIEST }
}

/// A switch that is on unless it is authored otherwise, such as `physics:rigidBodyEnabled`.
pub(crate) fn is_enabled(prim: Prim, switch: Token) -> bool {
    at_start(prim).flag(switch) != Some(false)
}

pub(crate) fn is_kinematic(body: Prim) -> bool {
    at_start(body).flag(token!("physics:kinematicEnabled")) == Some(true)
}

impl<'s> Context<'s> {
    /// The nearest enabled rigid body at or above the prim, which the prim moves with.
    pub(crate) fn body_of(&self, prim: Prim<'s>) -> Option<Prim<'s>> {
        prim.ancestors().find(|&above| {
            self.has_api(above, token!("PhysicsRigidBodyAPI")) && is_enabled(above, token!("physics:rigidBodyEnabled"))
        })
    }
}

/// A finding at the op that stretches the prim unevenly.
pub(crate) fn at_stretch(rule: &'static Rule, prim: Prim, message: String) -> Finding {
    let Some(op) = Stretch::cause(at_start(prim)) else { return rule.at_prim(prim, message) };
    let finding = Finding { path: Some(prim.path()), ..rule.at_value(op, message) };
    if op.prim == prim { finding } else { finding.related(prim.location(), format!("it stretches `{}`", prim.name())) }
}
