use usdlook_stage::Collection;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "invalid-collection-binding",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A collection binding that is not one collection and one Material",
    explanation: "\
A `material:binding:collection:NAME` relationship has exactly two targets: a collection, on a prim that applies
`CollectionAPI` under that name, and a Material. USD ignores any other.

```usda
rel material:binding:collection:bolts = [</Cart.collection:bolts>, </Cart/Looks/Steel>]
```",
    fix: None,
    checks: &[Check::Binding(check)],
};

fn check<'s>(context: &Context<'s>, used: &BindingUse<'s>) {
    let (property, prim) = (used.property, used.property.prim);
    let lacks_name = property.name() == token!("material:binding:collection");
    if !used.name.by_collection && !lacks_name || property.kind() != PropertyKind::Relationship {
        return;
    }
    match used.binding.and_then(|binding| binding.collection) {
        _ if lacks_name => context.report(
            RULE.at_property(property, "a collection binding needs a name: `material:binding:collection:NAME`"),
        ),
        Some(collection) if Collection::exists(context.stage, collection.path) => {
            if let Some(call) = Collection::invalid_call(context.stage, collection.path) {
                let message =
                    format!("USD cannot evaluate `{call}` in the expression of `{}`", as_authored(collection));
                context.report(RULE.at_target(prim, collection, message).label("binds nothing"));
            }
        }
        _ if !context.is_whole(prim) => {}
        Some(collection) if context.absence_is_explained(collection.path) => {}
        Some(collection) => {
            let finding =
                RULE.at_target(prim, collection, format!("`{}` is not a collection", as_authored(collection)));
            let applied = context.stage.prim(collection.path.prim_path()).map(Prim::api_schemas).unwrap_or_default();
            let names = applied.iter().filter_map(|api| api.as_str().strip_prefix("CollectionAPI:"));
            context.report(match collection.path.name().strip_prefix("collection:") {
                Some(name) => finding
                    .help(format!("its prim must apply `CollectionAPI:{name}`"))
                    .suggest(nearest(name, names).map(|name| format!("collection:{name}"))),
                None => finding.help("a collection's path is written `/Prim.collection:NAME`"),
            });
        }
        None if property.targets().is_empty() || !property.dropped_targets().is_empty() => {}
        None => {
            let message = format!("`{}` must target one collection and one Material", property.name());
            context.report(RULE.at_property(property, message).label("binds nothing"));
        }
    }
}
