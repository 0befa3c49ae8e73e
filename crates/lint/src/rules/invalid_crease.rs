use usdlook_geom::{Array, telling_times};

use crate::lengths::{integers, length};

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
    checks: &[Check::Schema("Mesh", check)],
};

fn check<'s>(context: &Context<'s>, mesh: Prim<'s>) {
    context.check_indices(&RULE, mesh, token!("holeIndices"), token!("faceVertexCounts"));
    if mesh.attribute(token!("cornerIndices")).is_some() {
        context.check_indices(&RULE, mesh, token!("cornerIndices"), token!("points"));
        context.check_length(&RULE, mesh, token!("cornerIndices"), token!("cornerSharpnesses"));
    }
    let Some(indices) = Array::named(mesh, token!("creaseIndices")) else { return };
    context.check_indices(&RULE, mesh, token!("creaseIndices"), token!("points"));
    let [lengths, sharpnesses] =
        [token!("creaseLengths"), token!("creaseSharpnesses")].map(|name| Array::named(mesh, name));
    let mut times = telling_times([Some(indices), lengths, sharpnesses]).into_iter();
    if let Some((name, message)) = times.find_map(|time| crease_fault(mesh, time)) {
        context.report_array(&RULE, mesh.attribute(name).unwrap_or(indices.attribute), message);
    }
}

/// The attribute to change, and what is wrong with it.
fn crease_fault(mesh: Prim, time: Time) -> Option<(Token, String)> {
    let (lengths_name, sharpnesses_name) = (token!("creaseLengths"), token!("creaseSharpnesses"));
    let lengths = integers(mesh, lengths_name, time);
    if let Some(short) = lengths.iter().find(|&&length| length < 2) {
        return Some((lengths_name, format!("`creaseLengths` holds {short}, but a crease has two points or more")));
    }
    let points = lengths.iter().fold(0_usize, |sum, &length| sum.saturating_add(length as usize));
    let indices = length(mesh, token!("creaseIndices"), time);
    if points != indices {
        return Some((lengths_name, format!("`creaseLengths` adds up to {points}, but `creaseIndices` has {indices}")));
    }
    let (found, creases, edges) = (length(mesh, sharpnesses_name, time), lengths.len(), points - lengths.len());
    if found != creases && found != edges {
        let message = format!("`creaseSharpnesses` has {found} elements, for {creases} creases of {edges} edges");
        return Some((sharpnesses_name, message));
    }
    None
}
