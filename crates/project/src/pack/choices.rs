//! Walks the composed prims of a scene, for what no single layer can tell.

use std::path::Path;

use usdlook_stage::{Prim, SearchPlan, Trial, VariantSearch};

use crate::{Error, Project};

/// How many selections may be needed to bring a prim onto the stage.
const MAX_NESTING: usize = 16;

/// Shows `visit` each prim as it is selected, and again under each variant choice that may change it.
pub(super) fn visit_prims(project: &Project, scene: &Path, visit: &mut dyn FnMut(Prim)) -> Result<(), Error> {
    let selected = project.open_lazy(scene)?;
    let mut search = VariantSearch::new(SearchPlan { on_every_prim: false, pairs: true, max_nesting: MAX_NESTING });
    let mut pending: Vec<Option<Trial>> = vec![None];
    while let Some(trial) = pending.pop() {
        let selections = trial.as_ref().map_or(&[][..], |trial| &trial.selections);
        let stage = selected.with_selections(selections);
        let top = trial.as_ref().and_then(|trial| stage.prim(trial.choice().prim)).unwrap_or(stage.pseudo_root());
        for prim in top.descendants() {
            visit(prim);
        }
        let open = search.open_sets(top.descendants(), trial.as_ref());
        pending.extend(search.trials(selections, open).into_iter().map(Some));
    }
    Ok(())
}
