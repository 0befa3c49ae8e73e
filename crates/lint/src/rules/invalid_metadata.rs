use usdlook_diagnostic::is_one_slip;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "invalid-metadata",
    group: Group::Metadata,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "Stage metadata or a `kind` with a value that cannot be meant",
    explanation: "\
`upAxis` is `Y` or `Z`. `metersPerUnit`, `kilogramsPerUnit` and `timeCodesPerSecond` are finite and above zero.
`defaultPrim` names a prim of the stage, or every reference to the layer fails.

An `endTimeCode` before the `startTimeCode` is a warning. So is a `kind` that is one slip away from a standard one, which
takes the prim out of the model hierarchy; other kinds may be a studio's.",
    fix: None,
    checks: &[Check::Layer(units), Check::Stage(default_prim), Check::Prim(kind)],
};

const KINDS: [&str; 5] = ["model", "group", "assembly", "component", "subcomponent"];

fn units(context: &Context, layer: &Layer) {
    if let Some(axis) = layer.text_field(token!("upAxis"))
        && !matches!(axis.as_str(), "Y" | "Z")
    {
        let message = format!("`upAxis` is `{axis}`, but must be `Y` or `Z`");
        context.report(RULE.at_layer_field(layer, token!("upAxis"), message));
    }
    for name in [token!("metersPerUnit"), token!("kilogramsPerUnit"), token!("timeCodesPerSecond")] {
        if layer.number_field(name).is_some_and(|number| !(number.is_finite() && number > 0.0)) {
            context.report(RULE.at_layer_field(layer, name, format!("`{name}` must be a number above zero")));
        }
    }
    let (start, end) = (layer.number_field(token!("startTimeCode")), layer.number_field(token!("endTimeCode")));
    if start.zip(end).is_some_and(|(start, end)| end < start) {
        let finding = RULE.at_layer_field(layer, token!("endTimeCode"), "`endTimeCode` is before `startTimeCode`");
        context.report(finding.with_severity(Severity::Warning));
    }
}

fn default_prim(context: &Context) {
    let layer = context.stage.root_layer();
    let Some(name) = layer.text_field(token!("defaultPrim")).filter(|name| !name.is_empty()) else { return };
    if context.stage.default_prim().is_some() || context.root.fragment.is_only_a_part() {
        return;
    }
    let path = layer.default_prim();
    if path.is_some_and(|path| context.is_lost_to_syntax(path) || context.absence_is_explained(path)) {
        return;
    }
    let finding =
        RULE.at_layer_field(layer, token!("defaultPrim"), format!("the default prim `{name}` does not exist"));
    let meant = path.and_then(|path| context.nearest_prim(path, |_| true));
    context.report(finding.label("a reference to this layer finds nothing").suggest(meant.map(Path::name)));
}

fn kind<'s>(context: &Context<'s>, prim: Prim<'s>) {
    let Some((field, opinion)) = prim.metadata(token!("kind")) else { return };
    let Some(kind) = field.value.typed().and_then(|value| value.as_text()) else { return };
    if !KINDS.contains(&kind.as_str())
        && let Some(meant) = KINDS.into_iter().find(|known| is_one_slip(known, &kind))
    {
        let finding = RULE.in_spec(prim, opinion, field.span, format!("`{kind}` is not a standard kind"));
        context.report(finding.with_severity(Severity::Warning).suggest(Some(meant)));
    }
}
