use usdlook_geom::{
    Array, INTERPOLATIONS, Interpolation, Misfit, Primvar, PrimvarSource, authored_normals, telling_times, uv_sets,
};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "primvar-count",
    group: Group::Geometry,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A primvar that does not fit its interpolation or indices",
    explanation: "\
A `constant` primvar has one element, a `uniform` one has one for each face, `vertex` and `varying` one for each
point, and `faceVarying` one for each corner; `elementSize` multiplies these. With `:indices`, it is the indices
that are counted, and each must name a value. Renderers drop a primvar that does not fit.

A primvar that the bound material reads must fit exactly. Normals, the display colour and opacity, instance data and
the texture coordinates under a WESL shader are checked too, but may have elements to spare.

A primvar without `interpolation` is `constant`, which is the usual cause.",
    fix: None,
    checks: &[Check::Surface(read_by_material), Check::Prim(read_by_renderers)],
};

/// How exactly a primvar must fit.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Exact,
    /// It may be empty or have elements to spare.
    Drawable,
}

fn read_by_material<'s>(context: &Context<'s>, surface: &Surface<'_, 's>) {
    let gprim = surface.gprim;
    let fit = if gprim.is_a(token!("Mesh")) { Fit::Exact } else { Fit::Drawable };
    for read in &surface.needs.reads {
        let mut primvar = Primvar::find(gprim, read.attribute_name);
        if primvar.is_none() && read.reader.name == "normals" {
            primvar = Primvar::own(gprim, token!("normals"));
        }
        if let Some(primvar) = primvar
            && let Some(finding) = fault(context, gprim, primvar, fit)
            && !surface.is_covered()
        {
            context.report(finding.related(read.reader.location(), "read by the material"));
        }
    }
    if surface.needs.wesl.is_some() {
        for primvar in uv_sets(gprim).into_iter().flatten() {
            if let Some(finding) = fault(context, gprim, primvar, Fit::Drawable) {
                context.report(finding);
            }
        }
    }
}

/// An inherited primvar is judged on the prim that has it.
fn read_by_renderers<'s>(context: &Context<'s>, prim: Prim<'s>) {
    let names = [
        token!("normals"),
        token!("primvars:normals"),
        token!("primvars:displayColor"),
        token!("primvars:displayOpacity"),
        token!("primvars:instanceData"),
    ];
    for attribute in prim.properties_where(|name| names.contains(&name)) {
        let is_ignored = attribute.name().ends_with("normals")
            && authored_normals(prim).is_none_or(|used| used.attribute != attribute);
        if !is_ignored
            && let Some(finding) = fault(context, prim, Primvar { attribute }, Fit::Drawable)
            && context.stands_alone(prim)
        {
            context.report(finding);
        }
    }
}

fn fault<'s>(context: &Context<'s>, prim: Prim<'s>, primvar: Primvar<'s>, fit: Fit) -> Option<Finding> {
    let source = primvar.source()?;
    let counting = counted_by(source.interpolation).and_then(|name| Array::named(prim, name));
    let involved = [Some(source.values), source.indices, counting];
    let finding = match primvar.interpolation() {
        None => Some(unknown_interpolation(primvar)),
        Some(_) => telling_times(involved).into_iter().find_map(|time| misfit(prim, primvar, source, fit, time)),
    }?;
    let is_damaged = involved.iter().flatten().any(|array| array.attribute.is_damaged());
    (!is_damaged && !context.may_be_supplied(prim)).then_some(finding)
}

/// The attribute of a mesh whose length a primvar must have.
fn counted_by(interpolation: Interpolation) -> Option<Token> {
    match interpolation {
        Interpolation::Constant => None,
        Interpolation::Uniform => Some(token!("faceVertexCounts")),
        Interpolation::Vertex => Some(token!("points")),
        Interpolation::FaceVarying => Some(token!("faceVertexIndices")),
    }
}

fn unknown_interpolation(primvar: Primvar) -> Finding {
    let (attribute, authored) = (primvar.attribute, primvar.interpolation_token());
    let message = format!("`{authored}` is not an interpolation");
    let finding = match attribute.metadata(token!("interpolation")) {
        Some((field, opinion)) => RULE.at_span(attribute.prim, opinion, field.span, message),
        None => RULE.at_property(attribute, message),
    };
    finding.suggest(nearest(&authored, INTERPOLATIONS.map(|(name, _)| name)))
}

fn misfit(prim: Prim, primvar: Primvar, source: PrimvarSource, fit: Fit, time: Time) -> Option<Finding> {
    // Any other prim takes the first element of whatever it has.
    let needed = |interpolation| match counted_by(interpolation) {
        Some(name) if prim.is_a(token!("Mesh")) => prim.attribute(name)?.len(time),
        _ => Some(1),
    };
    let misfit = source.misfit(needed(source.interpolation)?, time)?;
    if fit == Fit::Drawable && (misfit.is_drawable() || source.values.attribute.len(time) == Some(0)) {
        return None;
    }
    let counted = source.counted();
    let Misfit::Count { found, expected } = misfit else {
        return Some(RULE.at_property(counted, format!("`{}` {misfit}", counted.name())));
    };
    let authored = primvar.interpolation_token();
    let message = format!("`{}` has {found} elements, but `{authored}` needs {expected}", counted.name());
    let finding = RULE.at_property(counted, message);
    let fits =
        |&&(_, other): &&(&str, Interpolation)| needed(other).is_some_and(|count| source.misfit(count, time).is_none());
    Some(match INTERPOLATIONS.iter().find(fits) {
        Some((fitting, _)) => finding.help(format!("they fit `interpolation = \"{fitting}\"`")),
        None => finding,
    })
}
