use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "shader-error",
    group: Group::Shaders,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "WESL that does not parse, link or validate",
    explanation: "\
The shader is linked with its imports and validated as wgpu would, dead code included, and the error is given at its
line in the file that holds it. A material whose shader has an error renders in the error pattern. Its inputs are
still checked if the files parse and its `Material` struct can be read.

So is a name that is declared or imported twice, a `super::` above the package's root, and a package that is one slip
away from a known one. The code is also compiled with each flag of `@if` and `#ifdef` the other way, up to 64 of them.

The stages must fit the interface: the fragment stage returns `vec4f` at location 0 and reads only what its vertex
stage writes, and a vertex stage reads floats at the locations 0 to 5.",
    fix: None,
    checks: &[Check::Shader(ProblemKind::ShaderError), Check::Node(stages)],
};

fn stages<'s>(context: &Context<'s>, node: &Node<'s>) {
    context.report_pairing(&RULE, node);
}
