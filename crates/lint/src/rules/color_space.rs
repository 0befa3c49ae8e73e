use usdlook_material::{Parameter, Source};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "color-space",
    severity: Severity::Warning,
    summary: "A data map decoded as sRGB",
    explanation: "\
Roughness, metallic, occlusion and the like are stored linearly. Decoding them as sRGB turns 0.5 into 0.21. Unless
`sourceColorSpace` says otherwise, an 8-bit image with three or four channels is decoded so. The alpha channel never
is.",
    fix: Some("Sets `sourceColorSpace` to `raw`. It is unsafe, since the picture changes."),
    checks: &[Check::Input(check)],
};

const DATA_INPUTS: &[&str] =
    &["roughness", "metallic", "occlusion", "displacement", "clearcoat", "clearcoatRoughness", "opacity", "ior"];

fn check<'s>(context: &Context<'s>, input: &Input<'_, 's>) {
    let (Some(Parameter::Standard(_)), Some(&Source::Output(output))) = (input.parameter, input.sources.first()) else {
        return;
    };
    if !DATA_INPUTS.contains(&input.name) || !matches!(output.name().as_str(), "outputs:r" | "outputs:g" | "outputs:b")
    {
        return;
    }
    let Some(texture) = Standard::of(output.prim).filter(|node| node.is_texture()) else { return };
    let space = texture.holder(token!("inputs:sourceColorSpace"));
    if texture.decodes_srgb(context) != Some(true) || space.is_none() && !context.is_whole(texture.prim) {
        return;
    }
    let message = "this texture holds data, but is decoded as sRGB";
    let finding = space.map_or_else(|| RULE.at_prim(texture.prim, message), |space| RULE.at_value(space, message));
    let finding = finding.note(format!("it feeds `{}`", input.attribute.name()));
    let surface = Standard::of(input.attribute.prim);
    let colours = [token!("inputs:diffuseColor"), token!("inputs:emissiveColor"), token!("inputs:specularColor")];
    let is_colour_too = colours.into_iter().any(|colour| {
        surface.and_then(|surface| surface.upstream(colour)).is_some_and(|other| other.prim == texture.prim)
    });
    let fix = fixes::set_inputs(&finding, texture, &[("sourceColorSpace", "\"raw\"")]).filter(|_| !is_colour_too);
    context.report(match fix {
        Some(_) => finding.fix(fix),
        None if is_colour_too => {
            finding.help("read the data through a second UsdUVTexture with `sourceColorSpace = \"raw\"`")
        }
        None => finding.help("set `inputs:sourceColorSpace` to `\"raw\"`"),
    });
}
