use usdlook_material::{Definition, is_container, is_source_code};
use usdlook_sdf::{Scalar, ValueType};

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
```",
    fix: None,
    checks: &[Check::Node(check), Check::Connection(not_a_shader)],
};

/// The standard node that an unknown id was meant to be. `None` for the ids of other renderers.
pub(super) fn misspelt_standard<'s>(context: &Context<'s>, id: &str) -> Option<&'s str> {
    const LONGEST_ID: usize = 64;
    if id.len() >= LONGEST_ID {
        return None;
    }
    // A reader is named for the shape of what it reads, not for its role.
    let shaped =
        id.to_lowercase().replace("color3f", "float3").replace("color4f", "float4").replace("texcoord2f", "float2");
    let shaped = if shaped == "usdprimvarreader" { format!("{shaped}_float2") } else { shaped };
    let distance = |node: &&Definition| strsim::osa_distance(&shaped, &node.name.to_lowercase());
    let nearest = context.library().registry().named().iter().min_by_key(distance)?;
    let claims_to_be =
        ["usdpreview", "usduv", "usdprimvar", "usdtransform"].iter().any(|start| id.to_lowercase().starts_with(start));
    (claims_to_be || distance(&nearest) <= 3 && !id.starts_with("Pxr")).then_some(nearest.name.as_str())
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
            let Some(meant) = misspelt_standard(context, &id) else { return };
            RULE.at_value(attribute, format!("`{id}` is not a standard node")).suggest(Some(meant))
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
