//! The names that 1.39 has changed or removed.

use super::swizzle::channel_count;

/// The definitions that have only changed their name.
pub(super) const RENAMED_NODE_DEFS: [(&str, &str); 1] = [("ND_normalmap", "ND_normalmap_float")];

/// The inputs that have only changed their name: the category, the old name and the new.
pub(super) const RENAMED_INPUTS: [(&str, &str, &str); 2] = [("atan2", "in1", "iny"), ("atan2", "in2", "inx")];

/// Each category that is gone, and what takes its place.
const REMOVED_CATEGORIES: [(&str, &str); 10] = [
    ("swizzle", "use `extract`, `convert`, or a `separate` and a `combine` node"),
    ("thin_film_bsdf", "set `thinfilm_thickness` and `thinfilm_ior` on the BSDF below it"),
    ("thin_surface", "use a `surface` with `thin_walled`"),
    ("disney_brdf_2012", "use `disney_principled`"),
    ("disney_bsdf_2015", "use `disney_principled`"),
    ("ambientocclusion", "bake it to a texture"),
    ("arrayappend", "write the whole array as a value"),
    ("curveadjust", "use `ramp`, `range` or `remap`"),
    ("material", "use a `surfacematerial` whose `surfaceshader` input names a shader node"),
    ("parameter", "use an `input`"),
];

/// What to use for a category that is gone.
pub(crate) fn successor_of_category(category: &str) -> Option<&'static str> {
    REMOVED_CATEGORIES.iter().find(|(removed, _)| *removed == category).map(|&(_, successor)| successor)
}

/// The types that `ND_swizzle_FROM_TO` takes and gives.
pub(super) fn swizzle_types(id: &str) -> Option<(&str, &str)> {
    let (from, to) = id.strip_prefix("ND_swizzle_")?.split_once('_')?;
    (channel_count(from)? + channel_count(to)? > 2).then_some((from, to))
}

/// What to use for one of the 64 definitions of 1.38 that 1.39 lacks. `None` for any other id, also for the variants
/// that vendors have added to those, such as RealityKit's for `half`.
pub fn successor_of_id(id: &str) -> Option<String> {
    if let Some((_, new)) = RENAMED_NODE_DEFS.iter().find(|(old, _)| *old == id) {
        return Some(format!("use `{new}`"));
    }
    let name = id.strip_prefix("ND_")?;
    let is_appended = |types: &str| {
        let Some((first, array)) = types.split_once('_') else { return false };
        let Some(element) = array.strip_suffix("array") else { return false };
        (first == element || first == array)
            && (channel_count(element).is_some() || matches!(element, "integer" | "string"))
    };
    let category = match name {
        "geompropvalue_string" => return Some("use `ND_geompropvalueuniform_string`".into()),
        "thin_film_bsdf" | "thin_surface" => name,
        "disney_brdf_2012_surface" | "disney_bsdf_2015_surface" => name.trim_end_matches("_surface"),
        "ambientocclusion_float" => "ambientocclusion",
        _ if swizzle_types(id).is_some() => "swizzle",
        _ if name.strip_prefix("curveadjust_").and_then(channel_count).is_some() => "curveadjust",
        _ if name.strip_prefix("arrayappend_").is_some_and(is_appended) => "arrayappend",
        _ => return None,
    };
    successor_of_category(category).map(str::to_owned)
}

/// What an input of 1.38 is called now, if it has only changed its name.
pub fn renamed_input(category: &str, old_name: &str) -> Option<&'static str> {
    RENAMED_INPUTS.iter().find(|entry| (entry.0, entry.1) == (category, old_name)).map(|entry| entry.2)
}

pub(crate) fn input_name_in_1_38<'n>(category: &str, name: &'n str) -> &'n str {
    RENAMED_INPUTS.iter().find(|entry| (entry.0, entry.2) == (category, name)).map_or(name, |entry| entry.1)
}
