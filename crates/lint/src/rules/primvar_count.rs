use usdlook_geom::{
    Array, INTERPOLATIONS, Interpolation, Misfit, PrimAt, Primvar, PrimvarSource, authored_normals, element_count,
    telling_times, uv_sets,
};
use usdlook_sdf::ValueType;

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

A primvar that the bound material reads must fit exactly. Normals, widths, the display colour and opacity, instance data
and the texture coordinates under a WESL shader must have enough elements. Any other misfit on a prim that has points
is a warning: elements to spare, or a primvar that nothing reads now. A `constant` one that nothing reads may
be an array of any length.

A primvar without `interpolation` is `constant`, which is the usual cause.",
    fix: None,
    checks: &[Check::Surface(read_by_material), Check::Surface(read_by_wesl), Check::Property(is_primvar, own)],
};

/// How exactly a primvar must fit.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Exact,
    /// It may be empty, and if it is `constant` it may be longer.
    Valid,
    /// It may be empty or have elements to spare.
    Drawable,
}

fn read_by_material<'s>(context: &Context<'s>, surface: &Surface<'_, 's>) {
    if surface.has_plain_primvars {
        return;
    }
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
}

fn read_by_wesl<'s>(context: &Context<'s>, surface: &Surface<'_, 's>) {
    if surface.needs.wesl.is_none() {
        return;
    }
    for primvar in uv_sets(surface.gprim).into_iter().flatten() {
        if let Some(finding) = fault(context, surface.gprim, primvar, Fit::Drawable) {
            context.report(finding);
        }
    }
}

fn is_primvar(declared: &Declared) -> bool {
    match declared.name.strip_prefix("primvars:") {
        // Joint influences have a rule of their own.
        Some(name) => !name.ends_with(":indices") && !name.starts_with("skel:joint"),
        None => matches!(declared.name.as_str(), "normals" | "widths") && declared.definition.has(token!("PointBased")),
    }
}

/// An inherited primvar is judged on the prim that has it.
fn own<'s>(context: &Context<'s>, used: &PropertyUse<'s>) {
    let (prim, Some(attribute)) = (used.prim, used.attribute()) else { return };
    let is_point_based = prim.is_a(token!("PointBased"));
    // A studio's type may derive from one of OpenUSD's, but is not drawn as that.
    if !is_point_based && !attribute.name().starts_with("primvars:") {
        return;
    }
    let (primvar, is_drawn) = (Primvar { attribute }, is_read_by_renderers(prim, attribute));
    if !is_drawn && !is_point_based {
        return;
    }
    let Some(finding) = fault(context, prim, primvar, Fit::Valid) else { return };
    // A value of another shape than its schema's has a finding of its own.
    let shape = |ty: ValueType| (ty.shape, ty.array);
    let declared = prim.schema_attribute(attribute.name()).map(|declared| shape(declared.ty));
    if context.stands_alone(prim) && (declared.is_none() || declared == attribute.ty().map(shape)) {
        let is_dropped = is_drawn && fault(context, prim, primvar, Fit::Drawable).is_some();
        context.report(if is_dropped { finding } else { finding.with_severity(Severity::Warning) });
    }
}

fn is_read_by_renderers(prim: Prim, attribute: Property) -> bool {
    match attribute.name().as_str() {
        "normals" | "primvars:normals" => authored_normals(prim).is_some_and(|used| used.attribute == attribute),
        // Storm gives all points the one width that there is.
        "widths" | "primvars:widths" => attribute.len(Time::EARLIEST) != Some(1),
        "primvars:displayColor" | "primvars:displayOpacity" | "primvars:instanceData" => true,
        _ => false,
    }
}

fn fault<'s>(context: &Context<'s>, prim: Prim<'s>, primvar: Primvar<'s>, fit: Fit) -> Option<Finding> {
    if primvar.fits_plainly(prim) {
        return None;
    }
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
        Interpolation::Vertex | Interpolation::Varying => Some(token!("points")),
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
    let needed = |interpolation: &str| match element_count(PrimAt { prim, time }, interpolation) {
        None if prim.is_a(token!("PointBased")) => None,
        // Any other prim takes the first element of whatever it has.
        count => count.or(Some(1)),
    };
    let authored = primvar.interpolation_token();
    let misfit = source.misfit(needed(&authored)?, time)?;
    let may_be_longer = match fit {
        Fit::Exact => false,
        Fit::Valid => source.interpolation == Interpolation::Constant || !prim.is_a(token!("PointBased")),
        Fit::Drawable => true,
    };
    if may_be_longer && misfit.is_drawable() || fit != Fit::Exact && source.values.attribute.len(time) == Some(0) {
        return None;
    }
    let counted = source.counted();
    let Misfit::Count { found, expected } = misfit else {
        return Some(RULE.at_property(counted, format!("`{}` {misfit}", counted.name())));
    };
    let message = format!("`{}` has {found} elements, but `{authored}` needs {expected}", counted.name());
    let finding = RULE.at_property(counted, message);
    let fits =
        |&&(other, _): &&(&str, Interpolation)| needed(other).is_some_and(|count| source.misfit(count, time).is_none());
    Some(match INTERPOLATIONS.iter().find(fits) {
        Some((fitting, _)) => finding.help(format!("they fit `interpolation = \"{fitting}\"`")),
        None => finding,
    })
}
