use usdlook_geom::{
    Array, GeomError, GeomFault, Instancer, PolygonSource, PrimAt, WidthSource, authored_normals, check_scheme,
    check_transform,
};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "invalid-geometry",
    group: Group::Geometry,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A mesh, transform or instancer whose data contradicts itself",
    explanation: "\
Face counts do not add up to the indices, an index leads past the points, a point or a transform is not finite, a mesh
with the scheme `loop` has a face that is no triangle, the arrays of a
PointInstancer differ in length, or one of its prototypes is missing. Every time sample is checked, whether or not the
prim has a material. Export the prim again. Indices that no face uses are ignored in drawing, and are a warning. So are
normals and placements of instances that are not finite.

`render` shows such a mesh as a magenta chequer on its faces or its box, leaves anything else out, and exits with 1. It
also gives this finding for a scene that is past one of its limits.",
    fix: None,
    checks: &[
        Check::Prim(check),
        Check::Having("Mesh", &["normals", "primvars:normals"], normals),
        Check::Schema("PointInstancer", placements),
    ],
};

/// A smaller mesh is checked sooner than it is looked up.
const MAX_CORNERS_CHECKED_AGAIN: u64 = 32;

fn check<'s>(context: &Context<'s>, prim: Prim<'s>) {
    if let Err(error) = check_transform(prim) {
        report(context, *error);
    }
    let checked = if prim.is_a(token!("Mesh")) {
        check_mesh(context, prim)
    } else if prim.is_a(token!("PointInstancer")) {
        Instancer::new(prim).check()
    } else if let Some(source) = WidthSource::of(PrimAt { prim, time: Time::EARLIEST }) {
        source.check()
    } else {
        Ok(())
    };
    if let Err(error) = checked {
        report(context, *error);
    }
}

fn check_mesh<'s>(context: &Context<'s>, mesh: Prim<'s>) -> Result<(), Box<GeomError<'s>>> {
    let shared = mesh.only_spec_through_arc();
    if shared.is_some_and(|spec| context.sound_meshes.contains(spec)) {
        return Ok(());
    }
    let spare = spare_indices(context, mesh)?;
    if spare > 0
        && let Some(indices) = mesh.attribute(token!("faceVertexIndices"))
    {
        let message = format!("`faceVertexIndices` has {spare} more entries than `faceVertexCounts` adds up to");
        if let Some(finding) = context.array_finding(&RULE, indices, message) {
            context.report(finding.with_severity(Severity::Warning));
        }
    }
    check_scheme(mesh)?;
    if let Some(spec) = shared
        && spare == 0
    {
        context.sound_meshes.insert(spec);
    }
    Ok(())
}

/// How many indices no face uses, if the polygons are otherwise sound.
fn spare_indices<'s>(context: &Context<'s>, mesh: Prim<'s>) -> Result<usize, Box<GeomError<'s>>> {
    let Some(polygons) = PolygonSource::of(mesh) else { return Ok(0) };
    // Many meshes have the same arrays through an arc, or in a binary layer.
    let [_, corners] = polygons.size(Time::EARLIEST);
    let is_worth_keeping = corners > MAX_CORNERS_CHECKED_AGAIN || polygons.is_animated();
    if is_worth_keeping && context.sound_polygons.contains_key(&polygons) {
        return Ok(0);
    }
    let spare = polygons.check()?;
    if spare == 0 && is_worth_keeping {
        context.sound_polygons.insert(polygons, ());
    }
    Ok(spare)
}

fn normals<'s>(context: &Context<'s>, mesh: Prim<'s>) {
    if let Some(normals) = authored_normals(mesh).and_then(|primvar| Array::new(primvar.attribute)) {
        warn_unless_finite(context, normals);
    }
}

/// An instance whose transform is not finite is not drawn, and the others are.
fn placements<'s>(context: &Context<'s>, instancer: Prim<'s>) {
    for array in Instancer::new(instancer).placing_arrays() {
        warn_unless_finite(context, array);
    }
}

fn warn_unless_finite<'s>(context: &Context<'s>, array: Array<'s>) {
    if context.is_finite(array) {
        return;
    }
    let message = format!("`{}` holds a number that is not finite", array.attribute.name());
    if let Some(finding) = context.array_finding(&RULE, array.attribute, message) {
        context.report(finding.with_severity(Severity::Warning));
    }
}

fn report(context: &Context, GeomError { prim, property, fault }: GeomError) {
    if !context.stands_alone(prim) || prim.properties().iter().any(|property| property.is_damaged()) {
        return;
    }
    let is_excused = match fault {
        GeomFault::MissingPrototype(path) => {
            context.may_be_supplied(prim) || context.is_lost_to_syntax(path) || context.absence_is_explained(path)
        }
        // An array that is absent may come from elsewhere, but those that are here must agree.
        GeomFault::NoPositions
        | GeomFault::PrototypeIndex { count: 0, .. }
        | GeomFault::CornerCount { found: 0, .. } => context.may_be_supplied(prim),
        _ => prim.ancestors().any(|above| !above.errors().is_empty()),
    };
    if is_excused {
        return;
    }
    context.report(match property {
        Some(property) => match property.resolve(Time::EARLIEST) {
            Some(resolved) => RULE.at_name(prim, resolved.opinion, fault.to_string()),
            None => RULE.at_property(property, fault.to_string()),
        },
        None => RULE.at_prim(prim, fault.to_string()),
    });
}
