use usdlook_stage::LayerFormat;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "missing-metadata",
    group: Group::Metadata,
    profile: Profile::Publish,
    severity: Severity::Error,
    summary: "A root layer without `upAxis`, `metersPerUnit` or `defaultPrim`",
    explanation: "\
Without `upAxis` and `metersPerUnit` a tool must guess how the asset stands and how large it is; USD takes `Y` and
centimetres. Without `defaultPrim` a reference must name a prim. Only the root layer's metadata counts, so a layer that
the checked layers use only as a sublayer or a value clip needs none.

```usda
#usda 1.0
(
    defaultPrim = \"Chair\"
    metersPerUnit = 1
    upAxis = \"Y\"
)
```",
    fix: Some("Names the default prim, where the stage defines only one root prim."),
    checks: &[Check::Stage(check)],
};

fn check(context: &Context) {
    let layer = context.stage.root_layer();
    // What a damaged layer was meant to say is unknown, and MaterialX has no place for metadata.
    let is_usd = matches!(layer.format, Some(LayerFormat::Usda | LayerFormat::Usdc));
    if !is_usd || !layer.errors.is_empty() || context.root.fragment.is_only_a_part() {
        return;
    }
    for name in [token!("upAxis"), token!("metersPerUnit"), token!("defaultPrim")] {
        if layer.text_field(name).is_some_and(|text| !text.is_empty()) || layer.number_field(name).is_some() {
            continue;
        }
        let finding = RULE.at_layer_field(layer, name, format!("the stage has no `{name}`"));
        context.report(match name.as_str() {
            "upAxis" => finding.help("write `upAxis = \"Y\"` or `\"Z\"` in the parentheses after the header"),
            "metersPerUnit" => finding.help("write `metersPerUnit = 1` for metres, or `0.01` for centimetres"),
            _ => finding.fix(name_default_prim(context)),
        });
    }
}

fn name_default_prim(context: &Context) -> Option<Fix> {
    let mut defined = context.stage.pseudo_root().children().filter(|prim| prim.is_concrete());
    let (Some(only), None) = (defined.next(), defined.next()) else { return None };
    let op = UsdOp::SetMetadata {
        layer: fixes::layer_name(context.stage.root_layer()),
        path: Path::root(),
        key: token!("defaultPrim"),
        value: Some(only.name().as_str().into()),
    };
    Some(Fix::safe(format!("make `{}` the default prim", only.name()), vec![op]))
}
