use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "block-overflow",
    group: Group::Shaders,
    profile: Profile::Default,
    severity: Severity::Warning,
    summary: "Fields past the 512 bytes of the material block",
    explanation: "\
A field that does not lie wholly within the block reads zero, whatever is authored. Each `vec3<f32>` is aligned to
16 bytes, so putting a scalar after each one often wins the room back.",
    fix: None,
    checks: &[Check::Shader(ProblemKind::BlockOverflow)],
};
