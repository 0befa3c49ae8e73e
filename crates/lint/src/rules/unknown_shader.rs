use usdlook_material::{StandardNode, standard_nodes};

use super::invalid_token::IMPLEMENTATION_SOURCES;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "unknown-shader",
    severity: Severity::Error,
    summary: "A Shader with no usable implementation",
    explanation: "\
A Shader names its implementation with `info:id`, or with a source attribute when `info:implementationSource` is
`sourceAsset` or `sourceCode`. If that attribute is missing, is not the one that `info:implementationSource` points
at, or misspells a standard id, renderers find no shader and drop the material.

```usda
uniform token info:implementationSource = \"sourceAsset\"
uniform asset info:wesl:sourceAsset = @./dust.wesl@
```",
    fix: None,
    checks: &[Check::Node(check)],
};

/// The standard node that an unknown id was meant to be. `None` for the ids of other renderers.
pub(super) fn misspelt_standard(id: &str) -> Option<&'static str> {
    let distance = |node: &&StandardNode| strsim::osa_distance(&id.to_lowercase(), &node.id.to_lowercase());
    let nearest = standard_nodes().iter().filter(|_| id.len() < 64).min_by_key(distance)?;
    let claims_to_be =
        ["usdpreview", "usduv", "usdprimvar", "usdtransform"].iter().any(|start| id.to_lowercase().starts_with(start));
    (claims_to_be || distance(&nearest) <= 3 && !id.starts_with("Pxr")).then_some(nearest.id.as_str())
}

fn check<'s>(context: &Context<'s>, node: &Node<'s>) {
    let lacks = || {
        context.is_whole(node.prim)
            && !node.properties.iter().any(|property| property.name().starts_with("info:") && property.is_damaged())
    };
    let finding = match node.implementation {
        Implementation::Id(attribute, id) => {
            let Some(meant) = misspelt_standard(&id) else { return };
            RULE.at_value(attribute, format!("`{id}` is not a standard node")).suggest(Some(meant))
        }
        Implementation::Disowned(attribute) if lacks() => {
            let kind =
                node.prim.attribute(token!("info:implementationSource")).and_then(|kind| kind.text(Time::Default));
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
