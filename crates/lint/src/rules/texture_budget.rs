use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "texture-budget",
    group: Group::Shaders,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "More than 16 sampled textures in a stage",
    explanation: "\
WebGPU guarantees 16 sampled textures in a shader stage, and the renderer's own count towards them. A shader with
more fails to build on some devices. Pack single-channel maps into the channels of one texture.",
    fix: None,
    checks: &[Check::Shader(ProblemKind::TextureBudget)],
};
