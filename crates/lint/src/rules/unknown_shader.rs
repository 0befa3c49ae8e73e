use usdlook_material::{MdlFault, is_container, is_source_code};
use usdlook_sdf::{Scalar, ValueType};

use crate::upgrade;
use crate::walk::is_shading;

use super::invalid_token::IMPLEMENTATION_SOURCES;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "unknown-shader",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A Shader with no usable implementation",
    explanation: "\
A Shader names its implementation with `info:id`, or with a source attribute when `info:implementationSource` is
`sourceAsset` or `sourceCode`. If that attribute is missing, is not the one that `info:implementationSource` points
at, has the wrong type or misspells a standard id, renderers find no shader and drop the material. Nor do they find one in a prim
whose type is not `Shader`.

```usda
uniform token info:implementationSource = \"sourceAsset\"
uniform asset info:wesl:sourceAsset = @./dust.wesl@
```

An id that MaterialX does not have is an error only if 1.39 removed it, or if it is one slip away from a standard one;
the nodes of vendors and studios draw a note. An MDL shader needs a `subIdentifier` that its module exports.",
    fix: Some("Upgrades the `swizzle` and `normalmap` nodes of MaterialX 1.38, as MaterialX does in a document."),
    checks: &[Check::Node(check), Check::Node(mdl), Check::Connection(not_a_shader)],
};

fn mdl<'s>(context: &Context<'s>, node: &Node<'s>) {
    let Implementation::Source(source, "mdl") = node.implementation else { return };
    let finding = match context.library().mdl_definition(source) {
        Ok(_) => return,
        Err(MdlFault::MisspeltModule(meant)) => {
            let path = source.text(Time::Default).unwrap_or_default();
            RULE.at_value(source, format!("`{path}` is not a module of Omniverse")).suggest(Some(meant.file_name()))
        }
        Err(MdlFault::NoSubIdentifier) if !context.is_whole(node.prim) => return,
        Err(MdlFault::NoSubIdentifier) => RULE
            .at_property(source, "this Shader names an MDL module, but no material in it")
            .help("author `uniform token info:mdl:sourceAsset:subIdentifier`"),
        Err(MdlFault::NotExported { attribute, name, meant }) => {
            let path = source.text(Time::Default).unwrap_or_default();
            RULE.at_value(attribute, format!("`{path}` exports no `{name}`")).suggest(meant)
        }
    };
    context.report(finding);
}

fn not_a_shader<'s>(context: &Context<'s>, connection: &Connection<'s>) {
    let Some(prim) = connection.source.map(|source| source.prim).filter(|&prim| !is_shading(prim)) else { return };
    let is_plugin =
        !prim.has_known_type() && !prim.type_name().is_empty() && nearest(&prim.type_name(), ["Shader"]).is_none();
    if !is_plugin && !is_container(prim) && context.is_whole(prim) && !prim.properties_in("info:").is_empty() {
        let finding = RULE.at_prim(prim, format!("`{}` is wired as a node, but is no `Shader`", prim.name()));
        context
            .report(finding.label("renderers find no shader").help(format!("write `def Shader \"{}\"`", prim.name())));
    }
}

fn check<'s>(context: &Context<'s>, node: &Node<'s>) {
    let lacks = || {
        context.is_whole(node.prim) && !node.prim.properties_in("info:").iter().any(|property| property.is_damaged())
    };
    let finding = match node.implementation {
        Implementation::Id(attribute, _) if attribute.ty() != Some(ValueType::single(Scalar::Token)) => {
            let opinion = attribute.strongest;
            let message = format!("`info:id` is `{}`, so renderers read no id from it", attribute.type_name());
            RULE.at_span(node.prim, opinion, opinion.spec.type_span, message).help("make it a `token`")
        }
        Implementation::Id(attribute, id) if node.definition.is_none() => {
            if let Some(successor) = usdlook_mtlx::successor_of_id(&id) {
                let finding =
                    RULE.at_value(attribute, format!("`{id}` is a node of MaterialX 1.38, which 1.39 has removed"));
                finding.label("USD upgrades only `.mtlx` documents").help(successor).fix(upgrade::node(node.prim))
            } else {
                let Some(meant) = context.library().registry().meant_by(id) else { return };
                RULE.at_value(attribute, format!("`{id}` is not a standard node")).suggest(Some(meant))
            }
        }
        Implementation::Wesl(source) if is_source_code(source.fragment) => {
            let (attribute, opinion) = (source.fragment, source.fragment.strongest);
            if attribute.ty() == Some(ValueType::single(Scalar::String)) {
                return;
            }
            let message = format!("`{}` is `{}`, so it holds no code", attribute.name(), attribute.type_name());
            RULE.at_span(node.prim, opinion, opinion.spec.type_span, message).help("make it a `string`")
        }
        Implementation::Wesl(source) if source.fragment.ty() != Some(ValueType::single(Scalar::Asset)) => {
            let (attribute, opinion) = (source.fragment, source.fragment.strongest);
            let message = format!("`{}` is `{}`, so it names no file", attribute.name(), attribute.type_name());
            RULE.at_span(node.prim, opinion, opinion.spec.type_span, message).help("make it an `asset`, written `@…@`")
        }
        Implementation::Disowned(attribute) if lacks() => {
            let kind =
                node.prim.attribute(token!("info:implementationSource")).and_then(|kind| kind.token(Time::Default));
            if kind.is_some_and(|kind| !IMPLEMENTATION_SOURCES.contains(&kind.as_str())) {
                return;
            }
            let needed = attribute.name().as_str().rsplit(':').next().unwrap_or_default();
            let message = format!(
                "`{}` is ignored, because `info:implementationSource` is `{}`",
                attribute.name(),
                kind.unwrap_or(token!("id"))
            );
            RULE.at_property(attribute, message)
                .help(format!("author `uniform token info:implementationSource = \"{needed}\"`"))
        }
        Implementation::Missing if lacks() => RULE
            .at_prim(node.prim, "this Shader names no implementation")
            .help("author `info:id`, or `info:wesl:sourceAsset`"),
        _ => return,
    };
    context.report(finding);
}
