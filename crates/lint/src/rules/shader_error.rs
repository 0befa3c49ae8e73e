use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "shader-error",
    severity: Severity::Error,
    summary: "WESL that does not parse, link or validate",
    explanation: "\
The shader is linked with its imports and validated as wgpu would, dead code included, and the error is given at its
line in the file that holds it. A material whose shader has an error renders in the error pattern. Its inputs are
still checked if the files parse and its `Material` struct can be read.",
    fix: None,
    checks: &[Check::Shader(ProblemKind::ShaderError)],
};
