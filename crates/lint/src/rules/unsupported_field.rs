use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "unsupported-field",
    group: Group::Shaders,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A `Material` field of a type that cannot be authored, or a block at the wrong binding",
    explanation: "\
The fields of `Material` are `f32`, `i32`, `u32` and `f32` vectors, and the block is a uniform at `@group(2)
@binding(0)`. With any other field the shader has no schema, so none of its inputs is checked or packed. Write a
matrix as its columns and a flag as a `u32`.",
    fix: None,
    checks: &[Check::Shader(ProblemKind::UnsupportedField)],
};
