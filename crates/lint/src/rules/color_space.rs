use usdlook_diagnostic::Diagnostic;
use usdlook_material::ColorSpaceName;
use usdlook_mtlx::Type;
use usdlook_texture::{ColorSpace, NamedSpace};

use crate::textures::{encoded_space, image_behind};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "color-space",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Warning,
    summary: "A data map decoded as sRGB, or an unknown colour space",
    explanation: "\
Roughness, metallic, occlusion and the like are stored linearly. Decoding them as sRGB turns 0.5 into 0.21. Unless
`sourceColorSpace` says otherwise, an 8- or 16-bit image with three or four channels is decoded so. A PNG whose `gAMA`
chunk says 1 is not, and one whose chunk says 1/2.2 is, even if it is grey. Alpha and floating-point images never are.
`colorSpace` metadata on `inputs:file` changes nothing, since Storm ignores it.

A MaterialX node goes by that metadata alone, or by `colorspace` in a document, and only for a `color3` or a `color4`.
A name that neither MaterialX nor USD defines, such as `srgb_tx`, means something only to a renderer that has the right
OpenColorIO configuration. An sRGB image that feeds a colour and names no colour space draws a note: Storm reads it as
linear, which washes it out, while other renderers guess.",
    fix: Some("Sets `sourceColorSpace` to `raw`. It is unsafe, since the picture changes."),
    checks: &[Check::Input(check), Check::Input(name), Check::Input(materialx_image)],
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

fn name<'s>(context: &Context<'s>, input: &NodeInput<'_, 's>) {
    let (Some(holder), Some(ty)) = (input.holder(), input.parameter.and_then(|parameter| parameter.materialx_type()))
    else {
        return;
    };
    let texels = if ty == Type::Filename { input.node.materialx().and_then(|node| node.texel_type()) } else { None };
    if !texels.unwrap_or(ty).is_color() {
        return;
    }
    let Some(named) = ColorSpaceName::of(holder) else { return };
    if NamedSpace::standard_names().any(|standard| named.name == standard) {
        return;
    }
    let message = format!("`{}` is not a colour space of MaterialX or USD", named.name);
    let finding =
        Finding { path: Some(holder.prim.path()), ..RULE.finding(Diagnostic::new(named.location.clone(), message)) };
    let meant = named.space().map(NamedSpace::name).or_else(|| nearest(&named.name, NamedSpace::standard_names()));
    context.report(finding.label("renderers that lack it convert nothing").suggest(meant));
}

/// Whether an input of a MaterialX shader or closure is a quantity that maps store linearly.
fn takes_data(name: &str) -> bool {
    let name = name.to_lowercase();
    ["rough", "metal", "occlusion", "opacity", "ior", "displacement"].iter().any(|word| name.contains(word))
}

fn materialx_image<'s>(context: &Context<'s>, input: &NodeInput<'_, 's>) {
    let is_shading =
        input.definition.only_output().and_then(|port| port.materialx_type).is_some_and(|ty| !ty.has_value());
    if !is_shading {
        return;
    }
    let (Some(image), Some(ty)) = (image_behind(input), input.parameter.and_then(|own| own.materialx_type())) else {
        return;
    };
    let Some(file) = image.holder("file") else { return };
    let note = format!("it feeds `{}`", input.attribute.name());
    if ty == Type::Float
        && takes_data(input.name())
        && let Some(named) = encoded_space(image)
    {
        let finding = RULE.at_value(file, format!("this texture holds data, but is decoded as `{}`", named.name));
        context.report(finding.note(note).help("read the data through an image node of the type `float` or `vector3`"));
    } else if ty.is_color()
        && input.name().to_lowercase().ends_with("color")
        && image.materialx().and_then(|node| node.texel_type()).is_some_and(Type::is_color)
        && ColorSpaceName::of(file).is_none()
        && context.header_of(image).is_some_and(|header| header.is_srgb(ColorSpace::Auto))
    {
        let finding = RULE.at_value(file, "this colour texture names no colour space, so it is read as linear");
        context
            .report(finding.with_severity(Severity::Info).note(note).help("give it the colour space `srgb_texture`"));
    }
}
