use usdlook_diagnostic::is_one_slip;
use usdlook_sdf::ValueType;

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
    checks: &[Check::Property(|declared| meant_name(declared).is_some(), check)],
};

/// The property of a schema that one which no schema has was meant to be.
fn meant_name(declared: &Declared) -> Option<Token> {
    let (name, definition) = (declared.name, declared.definition);
    if declared.in_schema.is_some() {
        return None;
    }
    let mut meant = as_light_input(declared).filter(|&input| fits(declared, input));
    for &known in definition.names_as_long_as(&name).iter().flatten() {
        if is_one_slip(&known, &name) && is_slip(declared, &known) && fits(declared, known) {
            meant = Some(meant.map_or(known, |other| other.min(known)));
        }
    }
    meant
}

fn check<'s>(context: &Context<'s>, used: &PropertyUse<'s>) {
    let (prim, spec, name) = (used.prim, used.opinion.spec, used.declared.name);
    // The ports of a network have rules of their own.
    if is_shading(prim) {
        return;
    }
    let Some(meant) = meant_name(&used.declared) else { return };
    let says_something = spec.default.is_some() || spec.animation.is_some() || spec.targets.is_authored();
    if !says_something || prim.property(meant).is_some() || !context.stands_alone(prim) {
        return;
    }
    let finding = RULE.at_name(prim, used.opinion, format!("no schema of this prim has `{name}`"));
    let is_certain = as_light_input(&used.declared) == Some(meant) || meant.eq_ignore_ascii_case(&name);
    let fix = is_certain.then(|| fixes::rename(used.opinion, &meant));
    context.report(finding.label("has no effect").suggest(Some(meant)).fix(fix));
}

/// Whether a name that is one edit away from `known` was meant to be that.
fn is_slip(declared: &Declared, known: &str) -> bool {
    let sorted = |name: &str| {
        let mut letters = name.to_ascii_lowercase().into_bytes();
        letters.sort_unstable();
        letters
    };
    if declared.custom {
        return sorted(&declared.name) == sorted(known);
    }
    // A number tells a second one from the first.
    !declared.name.ends_with(|letter: char| letter.is_ascii_digit())
}

fn as_light_input(declared: &Declared) -> Option<Token> {
    let name = declared.name;
    if !declared.definition.has(token!("LightAPI")) || declared.custom || name.starts_with("inputs:") {
        return None;
    }
    Some(Token::new(&format!("inputs:{name}")))
}

/// Whether the property has the kind and the shape of the one that is declared as `meant`.
fn fits(declared: &Declared, meant: Token) -> bool {
    let shape = |ty: ValueType| (ty.shape, ty.array, ty.scalar.is_real());
    let known = declared.definition.property(meant).map(|known| known.attribute().map(|attribute| attribute.ty));
    known.is_some_and(|known| known.map(shape) == declared.ty.map(shape))
}
