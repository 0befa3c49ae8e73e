use usdlook_texture::Samples;

use crate::lookups::plain_numbers;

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

A constant normal of `(0, 0, 0)` has no direction, and shades black in some renderers. The neutral one is `(0, 0,
1)`.",
    fix: Some(
        "Authors the scale, bias and colour space, or the neutral normal. It is unsafe, since the picture changes.",
    ),
    checks: &[Check::Input(texture), Check::Value(constant)],
};

fn is_normal(input: &NodeInput) -> bool {
    !input.definition.is_wesl() && input.name() == "normal"
}

/// Whether the texel (0.5, 0.5, 1) still points along z.
fn keeps_flat(scale: &[f64], bias: &[f64]) -> bool {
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

fn constant<'s>(context: &Context<'s>, value: &InputValue<'_, 's>) {
    if is_normal(value.input) && value.authored.value.floats().iter().all(|&component| component == 0.0) {
        let op = value.authored.replacement([0.0, 0.0, 1.0].into_iter().collect());
        let fix = op.map(|op| Fix::changing_the_picture("write `(0, 0, 1)`", vec![op]));
        context.report(value.finding(&RULE, "a normal of zero length has no direction".into()).fix(fix));
    }
}
