use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "out-of-range",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Warning,
    summary: "A value outside its parameter's bounds",
    explanation: "\
The bounds are those written in a shader's `//!@ui` line, or those of the standard input: 0 to 1 for roughness,
metallic, opacity and the like, and for diffuse and specular colours. A value outside them is often in another unit,
such as percent or 0 to 255. For a MaterialX input they are its `uimin` and `uimax`, or its list of choices, and for an
MDL one its `hard_range`. The default slider range of a field without `//!@ui` is no bound. A shader's
`//!@default` is held to the same bounds.",
    fix: None,
    checks: &[Check::Value(check), Check::Shader(ProblemKind::DefaultOutOfRange)],
};

fn check<'s>(context: &Context<'s>, value: &InputValue<'_, 's>) {
    if let Some(fault @ ValueFault::OutOfRange(_)) = &value.fault {
        let finding =
            value.finding(&RULE, format!("{} {fault}, the range of `{}`", value.shown(), value.parameter.name));
        context.report(finding.related(value.parameter.location.clone(), "declared in the shader"));
    }
}
