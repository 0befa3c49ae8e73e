use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "color-space",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Warning,
    summary: "A data map decoded as sRGB",
    explanation: "\
Roughness, metallic, occlusion and the like are stored linearly. Decoding them as sRGB turns 0.5 into 0.21. Unless
`sourceColorSpace` says otherwise, an 8- or 16-bit image with three or four channels is decoded so. A PNG whose `gAMA`
chunk says 1 is not, and one whose chunk says 1/2.2 is, even if it is grey. Alpha and floating-point images never are.
`colorSpace` metadata on `inputs:file` changes nothing, since Storm ignores it.",
    fix: Some("Sets `sourceColorSpace` to `raw`. It is unsafe, since the picture changes."),
    checks: &[Check::Input(check)],
};

const DATA_INPUTS: &[&str] =
    &["roughness", "metallic", "occlusion", "displacement", "clearcoat", "clearcoatRoughness", "opacity", "ior"];

fn check<'s>(context: &Context<'s>, input: &NodeInput<'_, 's>) {
    let Some((texture, "r" | "g" | "b")) = input.texture() else { return };
    if !DATA_INPUTS.contains(&input.name()) || !context.decodes_srgb(texture) {
        return;
    }
    let message = "this texture holds data, but is decoded as sRGB";
    let finding = match texture.holder("sourceColorSpace") {
        Some(space) => RULE.at_value(space, message),
        None if context.is_whole(texture.prim) => RULE.at_prim(texture.prim, message),
        None => return,
    };
    let finding = finding.note(format!("it feeds `{}`", input.attribute.name()));
    let reads_texture =
        |colour| input.node.upstream(colour).is_some_and(|output| output.attribute.prim == texture.prim);
    if ["diffuseColor", "emissiveColor", "specularColor"].into_iter().any(reads_texture) {
        let help = "read the data through a second UsdUVTexture with `sourceColorSpace = \"raw\"`";
        return context.report(finding.help(help));
    }
    context.report(match fixes::set_inputs(&finding, texture, &[("sourceColorSpace", "\"raw\"")]) {
        Some(fix) => finding.fix(Some(fix)),
        None => finding.help("set `inputs:sourceColorSpace` to `\"raw\"`"),
    });
}
