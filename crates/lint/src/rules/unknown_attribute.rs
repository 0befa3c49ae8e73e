use usdlook_diagnostic::is_one_slip;
use usdlook_sdf::{PropertySpec, ValueType};

use crate::walk::is_shading;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "unknown-attribute",
    group: Group::Schemas,
    profile: Profile::Default,
    severity: Severity::Warning,
    summary: "A property that is one slip away from one of the prim's schemas",
    explanation: "\
A prim may have any property, so USD takes `double raduis = 2` without a word, and the sphere keeps its radius. A
property is reported if it has the shape of the one that it resembles, and the prim does not author that one. Mark a
property of your own `custom`; then only other letter case or swapped letters count as a slip.

A light's `intensity`, `color` and the like have started with `inputs:` since USD 21.02, and do nothing without it.",
    fix: Some("Mends the letter case, or adds `inputs:` on a light. It is unsafe, since the value then takes effect."),
    checks: &[Check::Undeclared(check)],
};

fn check<'s>(context: &Context<'s>, used: &PropertyUse<'s>) {
    let (prim, spec) = (used.prim, used.opinion.spec);
    let name = spec.name;
    // The ports of a network have rules of their own.
    if is_shading(prim) {
        return;
    }
    let unprefixed = as_light_input(used).filter(|&input| fits(used, input));
    let mut meant = unprefixed;
    for &known in used.definition.names_as_long_as(&name).iter().flatten() {
        if is_one_slip(&known, &name) && is_slip(spec, &known) && fits(used, known) {
            meant = Some(meant.map_or(known, |other| other.min(known)));
        }
    }
    let Some(meant) = meant else { return };
    let says_something = spec.default.is_some() || spec.animation.is_some() || spec.targets.is_authored();
    if !says_something || prim.property(meant).is_some() || !context.stands_alone(prim) {
        return;
    }
    let finding = RULE.at_name(prim, used.opinion, format!("no schema of this prim has `{name}`"));
    let is_certain = unprefixed == Some(meant) || meant.eq_ignore_ascii_case(&name);
    let fix = is_certain.then(|| fixes::rename(used.opinion, &meant));
    context.report(finding.label("has no effect").suggest(Some(meant)).fix(fix));
}

/// Whether a name that is one edit away from `known` was meant to be that.
fn is_slip(spec: &PropertySpec, known: &str) -> bool {
    let sorted = |name: &str| {
        let mut letters = name.to_ascii_lowercase().into_bytes();
        letters.sort_unstable();
        letters
    };
    if spec.custom {
        return sorted(&spec.name) == sorted(known);
    }
    // A number tells a second one from the first.
    !spec.name.ends_with(|letter: char| letter.is_ascii_digit())
}

fn as_light_input(used: &PropertyUse) -> Option<Token> {
    let name = used.opinion.spec.name;
    if !used.definition.has(token!("LightAPI")) || used.opinion.spec.custom || name.starts_with("inputs:") {
        return None;
    }
    Some(Token::new(&format!("inputs:{name}")))
}

/// Whether the property has the kind and the shape of the one that is declared as `meant`.
fn fits(used: &PropertyUse, meant: Token) -> bool {
    let shape = |ty: ValueType| (ty.shape, ty.array, ty.scalar.is_real());
    let declared = used.definition.property(meant).map(|declared| declared.attribute().map(|attribute| attribute.ty));
    declared.is_some_and(|declared| declared.map(shape) == used.opinion.spec.ty.map(shape))
}
