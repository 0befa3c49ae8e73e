use usdlook_diagnostic::Diagnostic;
use usdlook_material::NodeKind;
use usdlook_stage::{CompositionError, CompositionErrorKind};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "unchecked-shader",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Info,
    summary: "A kind of shader or layer that usdlook cannot check",
    explanation: "\
The inputs of OSL and other renderers' nodes, of MaterialX nodes whose definition is not at hand, and of MDL shaders whose
module is not on the disk, are not checked. Layers that need a file format plugin are not read. Their bindings, connections and files are still checked. A WESL shader
that imports a package which is not configured has its parameters checked but not its body; name the package's
folder under `[shaders.packages]` in `usdlook.toml`.

Each kind is reported once, so that a clean check never stands for more than it did.",
    fix: None,
    checks: &[Check::Node(node), Check::Input(input), Check::Arc(layer), Check::Shader(ProblemKind::UncheckedShader)],
};

fn node<'s>(context: &Context<'s>, node: &Node<'s>) {
    if node.definition.is_some() {
        return;
    }
    let library = context.library();
    let (attribute, kind) = match node.implementation {
        Implementation::Id(_, id) if library.registry().meant_by(id).is_some() => return,
        Implementation::Id(_, id) if usdlook_mtlx::successor_of_id(&id).is_some() => return,
        Implementation::Id(attribute, id) if id.starts_with("ND_") => {
            let message = format!("`{id}` is not a standard MaterialX node, so its inputs are not checked");
            let finding = RULE.at_property(attribute, message).label("nor are those of any other such node");
            let help = "name the documents that define such nodes under `[materialx]` in usdlook.toml";
            return context.report(finding.help(help).once_for("MaterialX nodes"));
        }
        Implementation::Id(attribute, id) if id.starts_with("Pxr") => (attribute, "RenderMan nodes".to_owned()),
        Implementation::Id(attribute, id) => match id.split_once(':') {
            Some((family, _)) => (attribute, format!("`{family}:` nodes")),
            None => (attribute, format!("`{id}` nodes")),
        },
        Implementation::Source(attribute, "mdl") if library.mdl_definition(attribute).is_err() => return,
        Implementation::Source(attribute, "mdl") => (attribute, "MDL shaders from libraries".to_owned()),
        Implementation::Source(attribute, "mtlx") => (attribute, "MaterialX nodes".to_owned()),
        Implementation::Source(attribute, _) => (attribute, format!("shaders given by `{}`", attribute.name())),
        _ => return,
    };
    context.report(RULE.at_property(attribute, format!("the inputs of {kind} are not checked")).once_for(kind));
}

fn input<'s>(context: &Context<'s>, input: &NodeInput<'_, 's>) {
    let definition = input.definition;
    if input.parameter.is_none()
        && matches!(definition.kind, NodeKind::Mdl(Some(_)))
        && definition.may_take_elsewhere(input.name())
    {
        let message = format!("`{}` is not an input of `{}` that usdlook knows", input.name(), definition.name);
        let finding = RULE.at_property(input.attribute, message).label("neither checked nor drawn");
        context.report(finding.once_for(format!("{}.{}", definition.name, input.name())));
    }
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
