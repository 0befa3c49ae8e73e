//! The segments of BasisCurves.

use usdlook_sdf::token;

use crate::PrimAt;

/// How many segments each curve has; `None` for one whose number of points does not suit the basis and the wrap.
pub fn segment_counts(curves: PrimAt) -> Vec<Option<usize>> {
    let Some(counts) = curves.authored(token!("curveVertexCounts")) else { return Vec::new() };
    let is_linear = curves.token(token!("type")) == "linear";
    let (is_bezier, wrap) = (curves.token(token!("basis")) == "bezier", curves.token(token!("wrap")));
    let step = if is_bezier && !is_linear { 3 } else { 1 };
    // The points that the first segment needs beyond those by which each segment advances.
    let lead = match wrap.as_str() {
        "periodic" => 0,
        "pinned" => 1,
        _ if is_linear || is_bezier => 1,
        _ => 3,
    };
    let segments = |&points: &i64| {
        let advanced = usize::try_from(points).ok()?.checked_sub(lead)?;
        (advanced > 0 && advanced.is_multiple_of(step)).then_some(advanced / step)
    };
    counts.ints().iter().map(segments).collect()
}

/// How many values `varying` data has: one at each end of each segment. `None` if that cannot be told.
pub(crate) fn varying_count(curves: PrimAt) -> Option<usize> {
    let ends = match curves.token(token!("wrap")).as_str() {
        "periodic" => 0,
        "nonperiodic" => 1,
        // OpenUSD's schema and its renderers count these differently.
        _ => return None,
    };
    segment_counts(curves).into_iter().try_fold(0_usize, |sum, segments| sum.checked_add(segments? + ends))
}
