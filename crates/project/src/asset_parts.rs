//! Tells the layers that are assets or scenes from those that are only a part of one.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use usdlook_material::BindingName;
use usdlook_sdf::{Path, PrimId};
use usdlook_stage::{Asset, Layer, reach};

use crate::Project;

/// What a use of a layer makes of it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// A sublayer, a clip, an include, the payload of the user's default prim, or bare geometry that it dresses.
    Part,
    /// The user's default prim references it. An asset does so to derive from another, and a payload to gather its
    /// geometry and its materials.
    Base,
    /// It is placed somewhere in the user.
    Placed,
}

/// Those of the `layers` that the others use only as parts of themselves. Each is read by its project.
pub(crate) fn parts_among(layers: &[(&Project, &Asset)]) -> HashSet<Asset> {
    let uses: Vec<Vec<(Asset, Role)>> = layers.par_iter().map(|(project, layer)| uses_of(project, layer)).collect();
    let (mut edges, mut bases) = (HashMap::<&Asset, Vec<&Asset>>::new(), HashMap::<&Asset, Vec<&Asset>>::new());
    let (mut used, mut whole) = (HashSet::new(), HashSet::new());
    for (&(_, user), uses) in layers.iter().zip(&uses) {
        for (layer, role) in uses {
            used.insert(layer);
            edges.entry(user).or_default().push(layer);
            match role {
                Role::Part => {}
                Role::Base => bases.entry(user).or_default().push(layer),
                Role::Placed => _ = whole.insert(layer),
            }
        }
    }
    whole.extend(layers.iter().map(|&(_, layer)| layer).filter(|layer| !used.contains(layer)));
    whole.extend(reach(whole.iter().copied(), &bases));
    // Layers that only use one another, in a ring, are not reached and so are no parts.
    reach(whole.iter().copied(), &edges).difference(&whole).map(|&layer| layer.clone()).collect()
}

fn uses_of(project: &Project, user: &Asset) -> Vec<(Asset, Role)> {
    let Ok(layer) = project.cache.load(user) else { return Vec::new() };
    let (locate, default_prim) = (layer.locator(project.resolver()), layer.default_prim());
    let (mut uses, mut bare) = (Vec::new(), HashMap::new());
    for used in layer.uses() {
        let Some(asset) = locate(&used.asset).filter(|asset| asset != user) else { continue };
        let role = if used.is_clip || used.prim.is_some_and(|prim| prim.is_root()) {
            Role::Part
        } else if Some(used.spec.without_variants()) != default_prim {
            let is_dressed_here = binds_below(&layer, used.spec)
                && *bare.entry(asset.clone()).or_insert_with(|| is_bare_geometry(project, &asset));
            if is_dressed_here { Role::Part } else { Role::Placed }
        } else if used.is_payload {
            Role::Part
        } else {
            Role::Base
        };
        uses.push((asset, role));
    }
    project.cache.trim();
    uses
}

/// Whether the layer binds materials to the insides of the prim at `spec`.
fn binds_below(layer: &Layer, spec: Path) -> bool {
    let mut pending: Vec<PrimId> =
        layer.data.prim_at(spec).map(|id| layer.data.prim(id).children.to_vec()).unwrap_or_default();
    while let Some(id) = pending.pop() {
        let inner = layer.data.prim(id);
        if inner.properties.iter().any(|property| BindingName::parse(property.name).is_some()) {
            return true;
        }
        pending.extend(&inner.children);
    }
    false
}

/// Whether the layer has no material, and uses no other that could bring one.
fn is_bare_geometry(project: &Project, asset: &Asset) -> bool {
    let Ok(layer) = project.cache.load(asset) else { return false };
    layer.uses().is_empty() && layer.data.prims().all(|(_, spec)| spec.type_name != "Material")
}
