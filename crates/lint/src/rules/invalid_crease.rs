use usdlook_geom::CreaseSource;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "invalid-crease",
    group: Group::Geometry,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "Creases, corners or holes that do not fit their mesh",
    explanation: "\
`creaseLengths` adds up to the `creaseIndices`, and each crease has two points or more. `creaseSharpnesses` has one
value for each crease, or one for each of their edges. `cornerSharpnesses` has one for each of the `cornerIndices`. All
these indices name points, and `holeIndices` names faces. The subdivided surface has another shape otherwise.",
    fix: None,
    checks: &[Check::Having("Mesh", &["hole", "corner", "crease"], check)],
};

fn check<'s>(context: &Context<'s>, mesh: Prim<'s>) {
    context.check_indices(&RULE, mesh, token!("holeIndices"), token!("faceVertexCounts"));
    context.check_indices(&RULE, mesh, token!("cornerIndices"), token!("points"));
    context.check_indices(&RULE, mesh, token!("creaseIndices"), token!("points"));
    let creases = CreaseSource::of(mesh);
    context.report_geometry(&RULE, creases.check_corners());
    context.report_geometry(&RULE, creases.check_edges());
}
