//! The prims that the relationships of a schema point at.

use usdlook_sdf::Token;
use usdlook_stage::{Prim, Property, Target};

use crate::Rule;
use crate::context::Context;
use crate::finding::as_authored;

/// The relationships whose targets are checked. A variant that changes such a target concerns the prim that names it.
pub(crate) fn is_checked_relationship(name: Token) -> bool {
    matches!(
        name.as_str(),
        "physics:body0" | "physics:body1" | "skel:skeleton" | "skel:animationSource" | "skel:blendShapeTargets"
    )
}

impl<'s> Context<'s> {
    /// The prim that `target` names, if it is known to be a `schema`. One that is absent or is something else is
    /// reported, unless another layer may make up for that. `noun` says what it should be.
    pub(crate) fn target_of_type(
        &self,
        rule: &'static Rule,
        relationship: Property<'s>,
        target: Target<'s>,
        (schema, noun): (Token, &str),
    ) -> Option<Prim<'s>> {
        let found = self.stage.prim(target.path);
        let problem = match found {
            Some(prim) if !prim.is_active() => "is not active".to_owned(),
            Some(prim) if prim.is_a(schema) => return Some(prim),
            Some(prim) if prim.has_plugin_type() => return None,
            Some(prim) if prim.has_known_type() => format!("is a `{}`, not {noun}", prim.type_name()),
            Some(prim) if self.may_be_supplied(prim) => return None,
            Some(prim) if prim.is_defined() => format!("has no type, so it is not {noun}"),
            _ if self.is_lost_to_syntax(target.path) || self.absence_is_explained(target.path) => return None,
            _ if target.path.is_property() => "is a property, not a prim".to_owned(),
            _ => "does not exist".to_owned(),
        };
        if self.is_whole(relationship.prim) {
            let message = format!("`{}` points at `{}`, which {problem}", relationship.name(), as_authored(target));
            let meant = if found.is_none() { self.nearest_prim(target.path, |_| true) } else { None };
            let meant = meant.and_then(|meant| target.opinion.owner.to_layer(meant));
            self.report(rule.at_target(relationship.prim, target, message).suggest(meant));
        }
        None
    }
}
