use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "non-finite",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "NaN, infinity, or a value too large for `f32`",
    explanation: "\
One such number turns every pixel that it reaches black or white, and spreads through bloom and denoising. A
`double` beyond about 3.4e38 becomes infinity on the GPU.",
    fix: None,
    checks: &[Check::Value(check)],
};

fn check<'s>(context: &Context<'s>, value: &InputValue<'_, 's>) {
    if let Some(fault @ ValueFault::NonFinite) = &value.fault {
        context.report(value.finding(&RULE, format!("the value of `{}` {fault}", value.parameter.name)));
    }
}
