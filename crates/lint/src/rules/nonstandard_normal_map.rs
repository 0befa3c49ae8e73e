use usdlook_texture::Samples;

use crate::lookups::plain_numbers;
use crate::rules::normal_map::keeps_flat;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "nonstandard-normal-map",
    group: Group::Materials,
    profile: Profile::Publish,
    severity: Severity::Warning,
    summary: "A normal map that works here, but is not set up as the specification says",
    explanation: "\
OpenUSD's validator wants an 8-bit normal map of a UsdPreviewSurface to have a file, `sourceColorSpace = \"raw\"`, a scale of
`(2, 2, 2, 1)` and a bias of `(-1, -1, -1, 0)`. Tools that convert the material read no other values, so a map that is
weakened or has its green flipped by another scale looks different there; that is a warning. No file, or a colour space
that is left to the image, is an error. What is wrong in every renderer is a `normal-map` finding.",
    fix: Some("Sets `sourceColorSpace` to `raw`, where the image is read so anyway."),
    checks: &[Check::Input(check)],
};

fn check<'s>(context: &Context<'s>, input: &NodeInput<'_, 's>) {
    let Some((texture, _)) = input.texture() else { return };
    if input.definition.name != "UsdPreviewSurface" || input.name() != "normal" || !context.is_whole(texture.prim) {
        return;
    }
    let file = texture.holder("file").and_then(|file| file.text(Time::EARLIEST));
    if file.is_none_or(|file| file.is_empty()) {
        return context
            .report(RULE.at_prim(texture.prim, "this normal map has no file").with_severity(Severity::Error));
    }
    if !matches!(context.header_of(texture).map(|header| header.samples), Some(Samples::Integer(_))) {
        return;
    }
    let at = |name, message: &str| match texture.holder(name) {
        Some(holder) => RULE.at_value(holder, message),
        None => RULE.at_prim(texture.prim, message),
    };
    let space = texture.holder("sourceColorSpace").and_then(|space| space.text(Time::EARLIEST));
    if space.is_none_or(|space| space.as_str() == "auto") && !context.decodes_srgb(texture) {
        let finding = at("sourceColorSpace", "this normal map does not say that it is `raw`");
        let fix = fixes::set_inputs(&finding, texture, &[("sourceColorSpace", "\"raw\"")]);
        context.report(finding.with_severity(Severity::Error).fix(fix.map(|fix| Fix { safe: true, ..fix })));
    }
    let [Some(scale), Some(bias)] = ["scale", "bias"].map(|name| plain_numbers(texture, name, Time::EARLIEST)) else {
        return;
    };
    if !keeps_flat(&scale, &bias) {
        return;
    }
    if scale[..3] != [2.0; 3] {
        context.report(at("scale", "the scale of this normal map is not `(2, 2, 2, 1)`"));
    } else if bias[..3] != [-1.0; 3] {
        context
            .report(at("bias", "the bias of this normal map is not `(-1, -1, -1, 0)`").with_severity(Severity::Error));
    }
}
