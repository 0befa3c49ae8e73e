//! The prims and variant choices that a user names, looked up on a stage.

use std::borrow::Borrow;

use usdlook_sdf::{Path, Token};
use usdlook_stage::{Prim, Selection, Stage};

use crate::{Error, FileName};

/// The prim that a user names, or an error that says how far the path led.
pub fn find_prim<'s>(stage: &'s Stage, text: &str) -> Result<Prim<'s>, Error> {
    let trimmed = if text == "/" { text } else { text.trim_end_matches('/') };
    let path = Path::parse_from(Path::root(), trimmed)
        .map_err(|error| Error::Usage(format!("`{text}` is not a prim path: {error}")))?;
    if let Some(prim) = stage.prim(path) {
        return Ok(prim);
    }
    let hint = match usdlook_edit::respelled_path(stage, path) {
        Some(meant) => format!("; did you mean `{meant}`?"),
        None => String::new(),
    };
    Err(Error::Usage(format!("{} has no prim `{path}`{hint}", FileName::new(stage.root_layer().asset.to_path()))))
}

/// Fails unless each of the `required` selections means something in one of the stages.
///
/// The others among `selections` are from `usdlook.toml`, which speaks of scenes that may not be here. They only give
/// the warnings that are returned, and only where their prim is.
pub fn verify_selections(
    required: &[Selection],
    selections: impl IntoIterator<Item = Selection>,
    mut stages: impl Iterator<Item = impl Borrow<Stage>>,
) -> Result<Vec<String>, Error> {
    let optional = selections.into_iter().filter(|selection| !required.contains(selection));
    let mut unmet: Vec<(Selection, Option<Error>)> =
        required.iter().copied().chain(optional).map(|selection| (selection, None)).collect();
    while !unmet.is_empty()
        && let Some(stage) = stages.next()
    {
        unmet.retain_mut(|(selection, first_cause)| {
            if !required.contains(selection) && stage.borrow().prim(selection.prim).is_none() {
                return true;
            }
            let Err(cause) = verify_selection(stage.borrow(), *selection) else { return false };
            first_cause.get_or_insert(cause);
            true
        });
    }
    let mut warnings = Vec::new();
    for (selection, cause) in unmet {
        let Some(cause) = cause else { continue };
        if required.contains(&selection) {
            return Err(cause);
        }
        warnings.push(format!("the settings select `{selection}`, but {cause}"));
    }
    Ok(warnings)
}

/// Fails unless the stage has the prim, the set and the choice.
fn verify_selection(stage: &Stage, Selection { prim, set, choice }: Selection) -> Result<(), Error> {
    let sets = find_prim(stage, &prim.to_string())?.variant_sets();
    let Some(found) = sets.iter().find(|other| other.name == set) else {
        let names: Vec<Token> = sets.iter().map(|other| other.name).collect();
        return Err(Error::Usage(format!("`{prim}` has no variant set `{set}`; it has {}", listed(&names))));
    };
    if choice.is_empty() || found.choices().contains(&choice) {
        return Ok(());
    }
    Err(Error::Usage(format!("`{set}` has no choice `{choice}`; it has {}", listed(&found.choices()))))
}

fn listed(names: &[Token]) -> String {
    if names.is_empty() {
        return "none".to_owned();
    }
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
