use usdlook_material::Breakage;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "undrawable-shader",
    severity: Severity::Warning,
    summary: "A material that usdlook cannot draw, though another renderer may",
    explanation: "\
`render` shows it as a magenta chequer. Its only surface is for another render context, a WESL shader feeds a
UsdPreviewSurface, the surface is a node that gives none, or the network is past a limit: 500 nodes, and 13 different
textures.",
    fix: None,
    checks: &[Check::Surface(network)],
};

fn network<'s>(context: &Context<'s>, surface: &Surface<'_, 's>) {
    let (material, Some(broken)) = (surface.material, &surface.needs.broken) else { return };
    let has_no_rule_of_its_own = match broken.kind {
        Breakage::MisplacedNode | Breakage::Limit => true,
        Breakage::NoSurface => surface.needs.has_terminal && !surface.needs.has_unknown_node,
        Breakage::UnknownNode | Breakage::Connection | Breakage::MissingFile => false,
    };
    if has_no_rule_of_its_own && !context.may_be_supplied(material) {
        context.report(Finding { path: Some(material.path()), ..RULE.finding((*broken.diagnostic).clone()) });
    }
}
