use usdlook_diagnostic::Diagnostic;
use usdlook_material::inputs;
use usdlook_stage::{Asset, is_expression};

use super::prelude::*;
use crate::quick_look::{reads_texture, runs_node, shows_prim_type};

pub(crate) static RULE: Rule = Rule {
    name: "quick-look",
    group: Group::Packages,
    profile: Profile::Arkit,
    severity: Severity::Error,
    summary: "Something that Apple's Quick Look does not show",
    explanation: "\
These are the limits that `usdchecker --arkit` lists:

- `upAxis` is `Y`, and every layer is a `.usd`, `.usda`, `.usdc` or `.usdz`.
- A prim is typeless, or a Scope, Xform, Camera, Mesh, Sphere, Cube, Cylinder, Cone, Capsule, Points, GeomSubset, Material,
  Shader, SkelRoot, Skeleton, SkelAnimation, BlendShape, SpatialAudio or PhysicsScene, or has one of Apple's own types.
- A Shader is named by `info:id`, and is a node of the UsdPreviewSurface family or of MaterialX. An input has one
  connection at most.
- A texture is a PNG, a JPEG or an EXR.",
    fix: None,
    checks: &[Check::Stage(up_axis), Check::Layer(layers), Check::Prim(prim_type), Check::Node(shader), Check::Asset(texture)],
};

fn extension(path: &str) -> String {
    Asset::from_path(path.as_ref()).extension()
}

fn up_axis(context: &Context) {
    let layer = context.stage.root_layer();
    if layer.text_field(token!("upAxis")) == Some(token!("Z")) && !context.root.fragment.is_only_a_part() {
        context.report(RULE.at_layer_field(layer, token!("upAxis"), "Quick Look needs `upAxis = \"Y\"`"));
    }
}

fn layers(context: &Context, layer: &Layer) {
    for used in layer.uses().iter().filter(|used| !is_expression(&used.asset) && !used.asset.is_empty()) {
        if !matches!(extension(&used.asset).as_str(), "usd" | "usda" | "usdc" | "usdz") {
            let message = format!("Quick Look does not read `{}` as a layer", used.asset);
            let finding = RULE.finding(Diagnostic::new(layer.location(used.span), message));
            context.report(Finding { spec: Some(used.spec), ..finding });
        }
    }
}

fn prim_type<'s>(context: &Context<'s>, prim: Prim<'s>) {
    let name = prim.type_name();
    if !shows_prim_type(&name) && prim.is_concrete() {
        context.report(RULE.at_prim(prim, format!("Quick Look does not show a `{name}`")));
    }
}

fn shader<'s>(context: &Context<'s>, node: &Node<'s>) {
    if !context.stands_alone(node.prim) {
        return;
    }
    match node.implementation {
        Implementation::Id(_, id) if runs_node(&id) => {}
        Implementation::Id(attribute, id) => {
            context.report(RULE.at_value(attribute, format!("Quick Look has no `{id}` node")));
        }
        // These have a finding under every profile.
        Implementation::Missing | Implementation::Disowned(_) => {}
        _ => context.report(RULE.at_prim(node.prim, "Quick Look runs only shaders that are named by `info:id`")),
    }
    for input in inputs(node.prim).filter(|input| input.targets().len() > 1) {
        context.report(RULE.at_property(input, format!("`{}` has several connections", input.name())));
    }
}

fn texture(context: &Context, used: &AssetUse) {
    let is_image = used.attribute.name().starts_with("inputs:");
    if is_image && !reads_texture(&extension(&used.path)) {
        let finding = used.finding(&RULE, format!("Quick Look does not read `{}` as a texture", used.path));
        context.report(finding.help("convert it to PNG, JPEG or EXR").once_in_file_for(&used.path));
    }
}
