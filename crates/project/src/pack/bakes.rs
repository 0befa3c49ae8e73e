//! Keeps stale bakes out of a package, and fresh ones fresh in it.

use std::path::Path;

use rustc_hash::FxHashSet;
use usdlook_lint::RULES;
use usdlook_material::{BakeStamp, BakeState, Network, is_material};
use usdlook_sdf::Text;

use super::PackProfile;
use super::choices::visit_prims;
use crate::deps::graph::Graph;
use crate::{CheckOptions, Error, Project};

const RULE: &str = "stale-bake";

/// Whether any layer holds the stamp of a bake.
pub(super) fn has_bakes(graph: &Graph) -> bool {
    let mut layers = graph.nodes.iter().filter_map(|node| node.layer.as_ref());
    layers.any(|layer| layer.data.prims().any(|(id, _)| layer.data.property(id, BakeStamp::source_name()).is_some()))
}

/// Fails with what `check` reports as stale in the variants that the profile packs.
pub(super) fn require_fresh(project: &Project, scene: &Path, profile: PackProfile) -> Result<(), Error> {
    // Selecting the rule would turn it on where the settings have turned it off.
    let ignore = RULES.iter().filter(|rule| rule.name != RULE).map(|rule| rule.name.to_owned()).collect();
    let all_variants = Some(profile == PackProfile::Default);
    let findings =
        project.check(&[scene], &CheckOptions { ignore, all_variants, ..CheckOptions::default() })?.diagnostics;
    if findings.is_empty() {
        return Ok(());
    }
    let message = "nothing was packed, since a bake is stale; pack with `--bake`, or run `usdlook bake` first".into();
    Err(Error::Input { message, findings })
}

/// The stamps whose source is as it was baked, images included. The settings may have let others pass.
pub(super) fn fresh_stamps(project: &Project, scene: &Path) -> Result<FxHashSet<Text>, Error> {
    let mut fresh = FxHashSet::default();
    visit_prims(project, scene, &mut |prim| {
        if is_material(prim)
            && let Some(stamp) = BakeStamp::of_material(prim)
            && BakeState::of(&Network::new(prim, &project.library)).is_some_and(|state| state.is_of_source)
        {
            fresh.extend(stamp.source_digest());
        }
    })?;
    Ok(fresh)
}
