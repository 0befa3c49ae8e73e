//! Tells a misspelt id of UsdPreviewSurface's nodes from the id of a renderer's own node.

use crate::Definition;

/// Comparing takes time, and an id that is longer is no slip.
const LONGEST_ID: usize = 80;

/// The one of UsdPreviewSurface's nodes that an unknown id was meant to be.
pub(crate) fn meant_preview_node<'d>(id: &str, nodes: &'d [Definition]) -> Option<&'d str> {
    let lower = id.to_lowercase();
    if id.len() >= LONGEST_ID || lower.starts_with("nd_") {
        return None;
    }
    // A reader is named for the shape of what it reads, not for its role.
    let shaped = lower.replace("color3f", "float3").replace("color4f", "float4").replace("texcoord2f", "float2");
    let shaped = if shaped == "usdprimvarreader" { format!("{shaped}_float2") } else { shaped };
    let distance = |node: &&Definition| strsim::osa_distance(&shaped, &node.name.to_lowercase());
    let nearest = nodes.iter().min_by_key(distance)?;
    let claims_to_be =
        ["usdpreview", "usduv", "usdprimvar", "usdtransform"].iter().any(|start| lower.starts_with(start));
    (claims_to_be || distance(&nearest) <= 3 && !id.starts_with("Pxr")).then_some(nearest.name.as_str())
}
