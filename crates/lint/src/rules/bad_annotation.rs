use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "bad-annotation",
    group: Group::Shaders,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A `//!@` line that is malformed or contradicts the shader",
    explanation: "\
An annotation with an unknown word or field, the wrong number or type of values, a minimum above its maximum, or one
that conflicts with an earlier line is ignored, so the parameter lacks its range or default. `docs/shaders.md` lists
the annotations.",
    fix: None,
    checks: &[Check::Shader(ProblemKind::BadAnnotation)],
};
