use usdlook_diagnostic::is_one_slip;
use usdlook_material::is_shader;
use usdlook_schema::Attribute;
use usdlook_sdf::Text;

use crate::is_ignored;
use crate::subjects::own_values;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "attribute-token",
    group: Group::Schemas,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A token that its schema does not allow",
    explanation: "\
USD does not check tokens, and each reader makes something else of one that it does not know: `visibility = \"hidden\"`
hides nothing. Every time sample is checked, and letter case counts.

A plugin may allow more tokens than OpenUSD does. So on a prim with an API schema that is not known, only a token that is
one slip away from an allowed one is reported. The same goes for `productType` and `materialBindingPurposes`, to which
renderers add their own.",
    fix: Some("Mends the letter case. It is unsafe, since the value then takes effect."),
    checks: &[Check::Property(|declared| with_allowed_tokens(declared).is_some(), check)],
};

const OPEN_TO_RENDERERS: [&str; 2] = ["productType", "materialBindingPurposes"];

/// The attribute of the schema, if that lists its tokens and the spec has its type.
fn with_allowed_tokens<'s>(declared: &Declared<'s>) -> Option<&'s Attribute> {
    let attribute = declared.in_schema?.attribute()?;
    (!attribute.allowed_tokens.is_empty() && declared.ty == Some(attribute.ty)).then_some(attribute)
}

fn check<'s>(context: &Context<'s>, used: &PropertyUse<'s>) {
    let Some(attribute) = with_allowed_tokens(&used.declared) else { return };
    let allowed = &attribute.allowed_tokens;
    let is_allowed = |text: &Text| {
        allowed.iter().any(|token| *token == text.as_str())
            || attribute.fallback.as_ref().is_some_and(|fallback| fallback.texts().contains(text))
    };
    for value in own_values(used.opinion) {
        let Some(text) = value.value.texts().iter().find(|text| !is_allowed(text)) else { continue };
        let slip = allowed.iter().copied().find(|token| is_one_slip(token, text));
        let may_have_plugin = !used.declared.definition.unknown_apis.is_empty()
            || OPEN_TO_RENDERERS.contains(&used.opinion.spec.name.as_str())
            || context.may_be_supplied(used.prim);
        if slip.is_none() && may_have_plugin || has_other_rule(context, used) {
            return;
        }
        let listed: Vec<_> = allowed.iter().map(|token| format!("`{token}`")).collect();
        let message = format!("`{text}` is not a value of `{}`", used.opinion.spec.name);
        let mut finding = RULE.at_span(used.prim, used.opinion, value.span, message);
        if is_ignored(&RULE, &finding.diagnostic.location) {
            continue;
        }
        if let Some(meant) = allowed.iter().find(|token| token.eq_ignore_ascii_case(text) && !attribute.ty.array) {
            let op = value.replacement(meant.as_str().into());
            finding = finding.fix(op.map(|op| Fix::changing_the_picture(format!("write `{meant}`"), vec![op])));
        }
        let meant = slip.or_else(|| nearest(text, allowed.iter().copied()));
        // The first wrong sample speaks for the others.
        return context.report(finding.note(format!("it takes {}", listed.join(", "))).suggest(meant));
    }
}

/// Whether `invalid-token` judges the attribute, as a part of a material.
fn has_other_rule(context: &Context, used: &PropertyUse) -> bool {
    let name = used.opinion.spec.name;
    name == token!("info:implementationSource") && is_shader(used.prim)
        || name.ends_with(":expansionRule") && !context.dependents().binding_to(used.prim.path()).is_empty()
}
