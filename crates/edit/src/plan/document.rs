//! What a plan must do differently where it writes to a MaterialX document.

use std::path::Path;

use usdlook_sdf::{Components, Value};
use usdlook_stage::{Prim, normalize};

use super::Plan;
use super::destination::Site;
use crate::UsdOp;
use crate::xml::hoisted_input;

/// A document holds its matrices in single precision.
pub(super) fn rounded(site: &Site, mut value: Value) -> Value {
    if site.layer.document.is_some()
        && let Value::Typed(typed) = &mut value
        && let Components::Double(numbers) = &mut typed.components
    {
        for number in numbers {
            *number = f64::from(*number as f32);
        }
    }
    value
}

/// Respells a relative path so that it starts with the longest `fileprefix` of the document that leads to it.
pub(super) fn with_file_prefix(site: &Site, path: String) -> String {
    let prefixes = site.layer.document.iter().flat_map(|document| &document.file_prefixes);
    let whole = normalize(Path::new(&path));
    let respelled = prefixes.filter(|prefix| prefix.ends_with('/')).filter_map(|prefix| {
        let rest = whole.strip_prefix(normalize(Path::new(prefix))).ok()?;
        Some((prefix.len(), format!("{prefix}{}", rest.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))))
    });
    respelled.max().map_or(path, |(_, respelled)| respelled)
}

/// An input of a material's shader that is cut loose reads the Material's again, so the value goes there.
pub(super) fn hoist_to_material(site: &Site, shader: Prim, plan: &mut Plan) {
    let name = plan.property.name();
    let (Some(_), Some(material)) = (&site.layer.document, shader.parent()) else { return };
    let Some(hoisted) = hoisted_input(site.layer, site.property(name)) else { return };
    for op in &mut plan.ops {
        match op {
            UsdOp::SetConnection { sources, .. } => *sources = Some(vec![hoisted]),
            UsdOp::SetAttribute { path, .. } => *path = hoisted,
            _ => {}
        }
    }
    plan.property = material.path().property(name);
}
