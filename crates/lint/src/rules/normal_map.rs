use usdlook_texture::Samples;

use crate::lookups::plain_numbers;
use crate::textures::{encoded_space, image_behind};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "normal-map",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A normal map that is not remapped or not raw, or a zero normal",
    explanation: "\
An 8- or 16-bit image holds 0 to 1 and a normal runs from -1 to 1, so its UsdUVTexture needs a scale and bias, and must
not be decoded as sRGB. Any scale and bias that keep a flat texel pointing straight out are accepted, so a weakened map
and a flipped green channel are fine. Floating-point images are not judged.

```usda
float4 inputs:scale = (2, 2, 2, 1)
float4 inputs:bias = (-1, -1, -1, 0)
token inputs:sourceColorSpace = \"raw\"
```

In MaterialX a surface takes its normal in world space, so the image has to go through a `normalmap` node, and must
not be a colour with a curve such as `srgb_texture`.

A constant normal of `(0, 0, 0)` has no direction, and shades black in some renderers. The neutral one is `(0, 0,
1)`.",
    fix: Some(
        "Authors the scale, bias and colour space, or the neutral normal. It is unsafe, since the picture changes.",
    ),
    checks: &[Check::Input(texture), Check::Input(materialx), Check::Value(constant)],
};

/// Whether the input is a normal in tangent space.
fn is_normal(input: &NodeInput) -> bool {
    input.name() == "normal"
        && matches!(input.definition.name.as_str(), "UsdPreviewSurface" | "ND_UsdPreviewSurface_surfaceshader")
}

/// Whether the texel (0.5, 0.5, 1) still points along z.
pub(super) fn keeps_flat(scale: &[f64], bias: &[f64]) -> bool {
    let flat = |axis: usize| [0.5, 0.5, 1.0][axis] * scale[axis] + bias[axis];
    flat(2) > 0.0 && flat(0).hypot(flat(1)) <= 0.02 * flat(2)
}

fn texture<'s>(context: &Context<'s>, input: &NodeInput<'_, 's>) {
    let Some((texture, _)) = input.texture() else { return };
    if !is_normal(input) || !context.is_whole(texture.prim) {
        return;
    }
    let Some(Samples::Integer(bits)) = context.header_of(texture).map(|header| header.samples) else { return };
    let [scale, bias] = ["scale", "bias"].map(|name| plain_numbers(texture, name, Time::EARLIEST));
    let remap = scale.zip(bias);
    let unmapped = remap.as_ref().is_some_and(|(scale, bias)| !keeps_flat(scale, bias));
    // An axis that is flipped on purpose stays so.
    let [x, y] = [0, 1].map(|axis| if remap.as_ref().is_some_and(|(scale, _)| scale[axis] < 0.0) { -1 } else { 1 });
    let (scale, bias) = (format!("({}, {}, 2, 1)", 2 * x, 2 * y), format!("({}, {}, -1, 0)", -x, -y));
    let remapping = [("scale", scale.as_str()), ("bias", bias.as_str()), ("sourceColorSpace", "\"raw\"")];
    let (problem, values) = match (unmapped, context.decodes_srgb(texture)) {
        (true, true) => ("is not remapped to -1..1, and is decoded as sRGB", &remapping[..]),
        (true, false) => ("is not remapped to -1..1", &remapping[..2]),
        (false, true) => ("is decoded as sRGB", &remapping[2..]),
        (false, false) => return,
    };
    let message = format!("this {bits}-bit normal map {problem}");
    let authored = values.iter().find_map(|(name, _)| texture.holder(name));
    let finding = authored
        .map_or_else(|| RULE.at_prim(texture.prim, &message), |holder| RULE.at_value(holder, &message))
        .label("tilts every normal");
    let fix = fixes::set_inputs(&finding, texture, values);
    context.report(if fix.is_some() { finding.fix(fix) } else { finding.help(fixes::describe_inputs(values)) });
}

fn materialx<'s>(context: &Context<'s>, input: &NodeInput<'_, 's>) {
    let is_decoded_here =
        input.name() == "in" && input.node.materialx().is_some_and(|node| node.category() == "normalmap");
    let is_in_world = input.parameter.is_some_and(|parameter| parameter.default_geomprop == Some(token!("Nworld")));
    if !is_decoded_here && !is_in_world && !is_normal(input) {
        return;
    }
    let Some(image) = image_behind(input).filter(|image| context.is_whole(image.prim)) else { return };
    let Some(Samples::Integer(bits)) = context.header_of(image).map(|header| header.samples) else { return };
    if let (Some(named), Some(file)) = (encoded_space(image), image.holder("file")) {
        let finding = RULE.at_value(file, format!("this {bits}-bit normal map is decoded as `{}`", named.name));
        context.report(finding.label("tilts every normal").help("read it through an image node of the type `vector3`"));
    }
    let is_remapped = match image.materialx().map(|node| node.category()) {
        Some("gltf_normalmap" | "hextilednormalmap" | "gltf_anisotropy_image") => true,
        Some("UsdUVTexture") if !is_in_world => {
            let [scale, bias] = ["scale", "bias"].map(|name| plain_numbers(image, name, Time::EARLIEST));
            scale.zip(bias).is_none_or(|(scale, bias)| keeps_flat(&scale, &bias))
        }
        _ => is_decoded_here,
    };
    if let (false, Some(&target)) = (is_remapped, input.connections.first()) {
        let message =
            format!("`{}` reads a {bits}-bit normal map that is not remapped to -1..1", input.attribute.name());
        let help =
            if is_in_world { "put an `ND_normalmap_float` between them" } else { "scale it by 2, and subtract 1" };
        context.report(RULE.at_target(input.attribute.prim, target, message).label("tilts every normal").help(help));
    }
}

fn constant<'s>(context: &Context<'s>, value: &InputValue<'_, 's>) {
    if is_normal(value.input) && value.authored.value.floats().iter().all(|&component| component == 0.0) {
        let op = value.authored.replacement([0.0, 0.0, 1.0].into_iter().collect());
        let fix = op.map(|op| Fix::changing_the_picture("write `(0, 0, 1)`", vec![op]));
        context.report(value.finding(&RULE, "a normal of zero length has no direction".into()).fix(fix));
    }
}
