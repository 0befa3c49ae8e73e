use usdlook_diagnostic::Diagnostic;
use usdlook_stage::{CompositionError, CompositionErrorKind};

use super::unknown_shader::misspelt_standard;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "unchecked-shader",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Info,
    summary: "A kind of shader or layer that usdlook cannot check",
    explanation: "\
The inputs of MaterialX, MDL, OSL and other renderers' nodes are not checked against their definitions, and layers
that need a file format plugin are not read. Their bindings, connections and files are still checked. A WESL shader
that imports a package which is not configured has its parameters checked but not its body; name the package's
folder under `[shaders.packages]` in `usdlook.toml`.

Each kind is reported once, so that a clean check never stands for more than it did.",
    fix: None,
    checks: &[Check::Node(node), Check::Arc(layer), Check::Shader(ProblemKind::UncheckedShader)],
};

fn node<'s>(context: &Context<'s>, node: &Node<'s>) {
    let (attribute, kind) = match node.implementation {
        Implementation::Id(_, id) if node.definition.is_some() || misspelt_standard(context, &id).is_some() => return,
        Implementation::Id(attribute, id) if id.starts_with("ND_") => (attribute, "MaterialX nodes".to_owned()),
        Implementation::Id(attribute, id) if id.starts_with("Pxr") => (attribute, "RenderMan nodes".to_owned()),
        Implementation::Id(attribute, id) => match id.split_once(':') {
            Some((family, _)) => (attribute, format!("`{family}:` nodes")),
            None => (attribute, format!("`{id}` nodes")),
        },
        Implementation::Source(attribute, "mdl") => (attribute, "MDL shaders".to_owned()),
        Implementation::Source(attribute, "mtlx") => (attribute, "MaterialX nodes".to_owned()),
        Implementation::Source(attribute, _) => (attribute, format!("shaders given by `{}`", attribute.name())),
        _ => return,
    };
    context.report(RULE.at_property(attribute, format!("the inputs of {kind} are not checked")).once_for(kind));
}

fn layer(context: &Context, error: &CompositionError, prim: Option<Prim>) {
    if let CompositionErrorKind::ForeignFormat(format) = &error.kind {
        let diagnostic = Diagnostic::new(
            error.diagnostic.location.clone(),
            format!("`.{format}` layers need a plugin, and are not checked"),
        );
        context
            .report(Finding { path: prim.map(Prim::path), ..RULE.finding(diagnostic) }.once_for(format!(".{format}")));
    }
}
