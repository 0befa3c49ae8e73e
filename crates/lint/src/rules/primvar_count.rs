use usdlook_material::Primvar;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "primvar-count",
    severity: Severity::Error,
    summary: "A primvar that does not fit its interpolation or indices",
    explanation: "\
A `constant` primvar has one element, a `uniform` one has one for each face, `vertex` and `varying` one for each
point, and `faceVarying` one for each corner; `elementSize` multiplies these. With `:indices`, it is the indices
that are counted, and each must name a value. Renderers drop a primvar that does not fit. Only primvars that the
bound material reads are checked.

A primvar without `interpolation` is `constant`, which is the usual cause.",
    fix: None,
    checks: &[Check::Surface(check)],
};

const INTERPOLATIONS: [&str; 5] = ["constant", "uniform", "vertex", "varying", "faceVarying"];

fn check<'s>(context: &Context<'s>, surface: &Surface<'_, 's>) {
    let mesh = surface.gprim;
    for read in surface.needs.reads.iter().filter(|_| mesh.is_a(token!("Mesh"))) {
        let Some(primvar) = Primvar::find(mesh, read.attribute_name) else { continue };
        let indices = primvar.indices();
        let counting = counted_by(&primvar.interpolation()).and_then(|name| mesh.attribute(name));
        let involved = || [Some(primvar.attribute), indices, counting].into_iter().flatten();
        let animated =
            involved().filter(|attribute| attribute.resolve(Time::EARLIEST).is_some_and(|it| it.is_animated()));
        let mut times = [Time::EARLIEST].into_iter().chain(animated.flat_map(Property::sample_times));
        let finding = times.find_map(|time| fault(mesh, primvar, indices, time));
        let is_excused =
            || context.may_be_supplied(mesh) || involved().any(Property::is_damaged) || surface.is_covered();
        if let Some(finding) = finding.filter(|_| !is_excused()) {
            context.report(finding.related(read.varname.location(), "read by the material"));
        }
    }
}

/// The attribute of a mesh whose length a primvar must have.
fn counted_by(interpolation: &str) -> Option<Token> {
    match interpolation {
        "constant" => None,
        "uniform" => Some(token!("faceVertexCounts")),
        "faceVarying" => Some(token!("faceVertexIndices")),
        _ => Some(token!("points")),
    }
}

fn elements(mesh: Prim, interpolation: &str, time: Time) -> Option<usize> {
    counted_by(interpolation).map_or(Some(1), |name| mesh.attribute(name)?.len(time))
}

fn fault(mesh: Prim, primvar: Primvar, indices: Option<Property>, time: Time) -> Option<Finding> {
    let (values, interpolation) = (primvar.attribute, primvar.interpolation());
    let at_interpolation = |message| match values.metadata(token!("interpolation")) {
        Some((field, opinion)) => RULE.at_span(values.prim, opinion, field.span, message),
        None => RULE.at_property(values, message),
    };
    if !INTERPOLATIONS.contains(&interpolation.as_str()) {
        return Some(
            at_interpolation(format!("`{interpolation}` is not an interpolation"))
                .suggest(nearest(&interpolation, INTERPOLATIONS)),
        );
    }
    let size = usize::try_from(primvar.element_size()).ok().filter(|&size| size > 0).unwrap_or(1);
    let (held, counted) = (values.len(time)?, indices.unwrap_or(values));
    let listed = indices.and_then(|indices| indices.value(time));
    if let Some(index) =
        listed.iter().flat_map(|listed| listed.ints()).find(|&&index| !(0..(held / size) as i64).contains(&index))
    {
        return Some(RULE.at_property(
            counted,
            format!("`{}` has the index {index}, but there are {} values", counted.name(), held / size),
        ));
    }
    let needed = |interpolation| {
        Some(elements(mesh, interpolation, time)?.saturating_mul(if listed.is_some() { 1 } else { size }))
    };
    let (count, expected) = (listed.as_ref().map_or(held, |listed| listed.len()), needed(&interpolation)?);
    if count == expected {
        return None;
    }
    let finding = RULE.at_property(
        counted,
        format!("`{}` has {count} elements, but `{interpolation}` needs {expected}", counted.name()),
    );
    Some(match INTERPOLATIONS.into_iter().find(|other| needed(other) == Some(count)) {
        Some(fitting) => finding.help(format!("they fit `interpolation = \"{fitting}\"`")),
        None => finding,
    })
}
