use usdlook_geom::is_smoothed;

use crate::lengths::length;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "ignored-normals",
    group: Group::Geometry,
    profile: Profile::Publish,
    severity: Severity::Warning,
    summary: "Normals on a mesh that is subdivided",
    explanation: "\
A mesh is a Catmull-Clark surface unless it says otherwise, and such a surface has normals of its own. Some viewers use
the authored ones anyway, so the asset looks different in each. Write `uniform token subdivisionScheme = \"none\"` for a
polygon mesh, or remove the normals.",
    fix: Some("Authors `none`, where the mesh names no scheme. It is unsafe, since the picture changes."),
    checks: &[Check::Having("Mesh", &["normals", "primvars:normals"], check)],
};

fn check<'s>(context: &Context<'s>, mesh: Prim<'s>) {
    let names = [token!("primvars:normals"), token!("normals")];
    let Some(normals) = names.into_iter().find(|&name| length(mesh, name, Time::EARLIEST) > 0) else { return };
    let Some(normals) = mesh.attribute(normals) else { return };
    if !is_smoothed(mesh) || !context.is_whole(mesh) {
        return;
    }
    let finding = RULE.at_property(normals, format!("`{}` is ignored, because the mesh is subdivided", normals.name()));
    let fix = fixes::add_token(mesh, normals.strongest.owner, token!("subdivisionScheme"), "none");
    context.report(match fix {
        Some(fix) => finding.fix(Some(Fix { safe: false, ..fix })),
        None => finding.help("remove the normals, or set `subdivisionScheme` to `none`"),
    });
}
