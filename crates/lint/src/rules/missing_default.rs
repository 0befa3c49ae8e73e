use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "missing-default",
    group: Group::Shaders,
    profile: Profile::Default,
    severity: Severity::Warning,
    summary: "An authorable field without `//!@default`",
    explanation: "\
Such a field is zero in every material that does not author it, which for a colour or a scale is rarely meant. Write
`//!@default NAME 0` if it is.",
    fix: None,
    checks: &[Check::Shader(ProblemKind::MissingDefault)],
};
