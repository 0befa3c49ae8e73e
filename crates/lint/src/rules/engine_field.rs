use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "engine-field",
    group: Group::Shaders,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A known engine field with the wrong type",
    explanation: "\
The runtime writes each engine field that it knows with one type: `sun_dir` as a `vec3<f32>`, `time` as an `f32`,
and so on. A field of that name and another type would never be filled. `docs/shaders.md` lists them.",
    fix: None,
    checks: &[Check::Shader(ProblemKind::EngineField)],
};
