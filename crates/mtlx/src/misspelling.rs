//! Tells a misspelt id or category from that of a vendor's or a studio's node.

use crate::standard_node_names;

/// No standard id is longer.
const LONGEST_ID: usize = 80;

/// What RealityKit, Houdini and Maya have in the ids of the nodes that they add to MaterialX.
const VENDOR_MARKS: [&str; 8] =
    ["realitykit", "nd_mtl_", "half", "matrix22", "nd_hmtlx", "nd_adsk_", "mayand_", "ldknd_"];

/// Whether `given` differs from `known` only in letter case and by one slip of the hand, or two in a long name.
pub fn is_slip(given: &str, known: &str) -> bool {
    let allowed = if known.len() >= 24 { 2 } else { 1 };
    given.len().abs_diff(known.len()) <= allowed
        && strsim::osa_distance(&given.to_lowercase(), &known.to_lowercase()) <= allowed
}

/// The standard MaterialX node that an unknown id was meant to be.
pub fn meant_standard_node(id: &str) -> Option<&'static str> {
    let lower = id.to_lowercase();
    if id.len() >= LONGEST_ID || VENDOR_MARKS.iter().any(|mark| lower.contains(mark)) {
        return None;
    }
    // The types as USD spells them.
    let respelt = lower.replace("_float2", "_vector2").replace("_float3", "_vector3").replace("_float4", "_vector4");
    let slips = standard_node_names().filter(|known| is_slip(&respelt, known));
    if let Some(meant) = slips.min_by_key(|known| strsim::osa_distance(&respelt, &known.to_lowercase())) {
        return if is_namesake(&respelt, meant) { None } else { Some(meant) };
    }
    // A category without its type, or without the prefix.
    let prefixed = if lower.starts_with("nd_") { lower.clone() } else { format!("nd_{lower}") };
    standard_node_names().find(|known| {
        let known = known.to_lowercase();
        let lacks_type = known.strip_prefix(&lower).is_some_and(|rest| rest.rfind('_') == Some(0));
        known == prefixed || lacks_type && lower.len() > "nd_".len()
    })
}

/// The one of the `known` categories that an unknown one was meant to be.
pub(crate) fn meant_category(category: &str, known: impl Iterator<Item = &'static str>) -> Option<&'static str> {
    let meant = known.filter(|known| is_slip(category, known)).min_by_key(|&known| (known != category, known))?;
    let as_id = |category: &str| format!("nd_{}", category.to_lowercase());
    if meant == category || is_namesake(&as_id(category), &as_id(meant)) { None } else { Some(meant) }
}

/// Whether `given` names a function that is only spelt much like a standard one, as `sinh` is like `sin`.
fn is_namesake(given: &str, known: &str) -> bool {
    const FUNCTIONS: [&str; 11] =
        ["sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "atan", "exp2", "nor", "nand", "rsqrt"];
    let category = |id: &str| id.split('_').nth(1).unwrap_or_default().to_lowercase();
    let stem = |id: &str| id.to_lowercase().replace(|letter: char| letter.is_ascii_digit(), "#");
    // `noise4d` is another node than `noise3d`, and a studio may add the `vector2` of a node that has a `vector3`.
    let differs_in_a_number = given != known.to_lowercase() && stem(given) == stem(known);
    differs_in_a_number || category(given) != category(known) && FUNCTIONS.contains(&category(given).as_str())
}

#[cfg(test)]
mod tests {
    use super::{meant_category, meant_standard_node};
    use crate::library::standard_categories;

    #[test]
    fn categories_are_judged_as_ids_are() {
        for (given, meant) in [("mixx", Some("mix")), ("Image", Some("image")), ("sinh", None), ("noise4d", None)] {
            assert_eq!(meant_category(given, standard_categories()), meant, "{given}");
        }
    }

    #[test]
    fn finds_what_a_slip_was_meant_to_be() {
        for (given, meant) in [
            ("ND_mixx_float", "ND_mix_float"),
            ("ND_image_colour3", "ND_image_color3"),
            ("ND_image_color3f", "ND_image_color3"),
            ("ND_image_float3", "ND_image_vector3"),
            ("nd_Add_float", "ND_add_float"),
            ("ND_open_pbr_surface", "ND_open_pbr_surface_surfaceshader"),
            ("open_pbr_surface_surfaceshader", "ND_open_pbr_surface_surfaceshader"),
            ("ND_standard_surfce_surfaceshadr", "ND_standard_surface_surfaceshader"),
        ] {
            assert_eq!(meant_standard_node(given), Some(meant), "{given}");
        }
    }

    #[test]
    fn leaves_the_nodes_of_vendors_and_studios_alone() {
        for given in [
            "ND_add_half",
            "ND_constant_matrix22",
            "ND_normal_map_decode",
            "ND_updirection_vector3",
            "ND_MTL_cosh_float",
            "ND_sinh_float",
            "ND_noise4d_float",
            "ND_transformmatrix_vector2",
            "ND_housedots_float",
            "MayaND_mix_float",
            "kma_ramp_color",
            "image",
        ] {
            assert_eq!(meant_standard_node(given), None, "{given}");
        }
    }
}
