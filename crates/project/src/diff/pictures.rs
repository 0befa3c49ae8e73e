//! Before, after and difference pictures.

use std::collections::HashSet;
use std::sync::Arc;

use usdlook_sdf::Path;
use usdlook_shader::Look;
use usdlook_stage::{Resolver, Stage};

use super::change::{Change, Diff, Pictures, Subject};
use super::confinement::ConfinedFiles;
use super::snapshot::Side;
use crate::Error;
use crate::render::{self, Options, Picture, PictureFormat, Renderer, Shot};

const SIZE: [u32; 2] = [320; 2];
/// The page is meant to be read and mailed.
const MAX_ROWS: usize = 60;
const DIFFERENCE_GAIN: u8 = 4;

/// The rows of pictures for each of the first sections of the diff, and a remark if something is left out.
pub(crate) fn draw(diff: &Diff, sides: [&Side; 2]) -> Result<(Vec<Vec<Pictures>>, Option<String>), Error> {
    // One for each side, as a renderer keeps textures by their paths, which both sides may share.
    let mut renderers = [Renderer::new()?, Renderer::new()?];
    let files = sides.map(|side| Arc::new(ConfinedFiles::new(side)));
    let resolvers = files.clone().map(|files| Arc::new(Resolver::new(files)));
    // Every section gets a row before any gets a second.
    let mut spare_rows = MAX_ROWS.saturating_sub(diff.sections().count());
    let (mut sections, mut are_all) = (Vec::new(), diff.sections().count() <= MAX_ROWS);
    for section in diff.sections().take(MAX_ROWS) {
        let change = &section[0];
        let chosen = sides.map(|side| {
            let stage = side.stage.as_ref()?;
            (!change.variants.is_empty()).then(|| stage.with_selections(&change.variants))
        });
        let shots = |material| {
            [0, 1].map(|index| {
                let subject =
                    change.subjects[index].map(|subject| Option::map_or(material, subject, Subject::Material))?;
                shot(sides[index], chosen[index].as_ref().or(sides[index].stage.as_ref())?, subject, change)
            })
        };
        let (mut rows, mut seen) = (Vec::new(), HashSet::new());
        let subjects = change.materials.iter().copied().map(Some).chain(change.materials.is_empty().then_some(None));
        for (material, shots) in subjects.map(|material| (material, shots(material))) {
            // Copies of one Material look alike.
            let looks = |shot: &Option<Shot>| {
                Vec::from_iter(shot.iter().flat_map(|shot| &shot.extraction.scene.looks).map(Look::key))
            };
            if !seen.insert(shots.each_ref().map(looks)) {
                continue;
            }
            if !rows.is_empty() && spare_rows == 0 {
                are_all = false;
                break;
            }
            spare_rows -= usize::from(!rows.is_empty());
            rows.push(row(&mut renderers, &resolvers, sides, shots, material)?);
        }
        sections.push(rows);
    }
    let mut remarks = Vec::new();
    if !are_all {
        remarks.push(format!("Only {MAX_ROWS} of the changed looks have pictures."));
    }
    if files.iter().any(|files| files.has_refused()) {
        remarks.push("Images from outside the work tree, the mapped folders and the search paths are left out.".into());
    }
    Ok((sections, (!remarks.is_empty()).then(|| remarks.join(" "))))
}

/// `None` where the side lacks the subject, or hides it.
fn shot(side: &Side, stage: &Stage, subject: Subject, change: &Change) -> Option<Shot> {
    let options = Options {
        subject: match subject {
            Subject::Material(path) => render::Subject::Material(path.to_string()),
            Subject::Prim(path) => render::Subject::Prim(path.to_string()),
        },
        ..Options::default()
    };
    let mut shot = Shot::of_stage(&side.project, stage, &options).ok()?;
    if let Subject::Material(path) = subject {
        shot.extraction.set_instance_data(path, change.instance_data);
    }
    Some(shot)
}

fn row(
    renderers: &mut [Renderer; 2],
    resolvers: &[Arc<Resolver>; 2],
    sides: [&Side; 2],
    [before, after]: [Option<Shot>; 2],
    material: Option<Path>,
) -> Result<Pictures, Error> {
    let mut draw = |index: usize, shot| {
        renderers[index].show_with(resolvers[index].clone(), &sides[index].project, shot)?;
        renderers[index].picture(SIZE, PictureFormat::Png)
    };
    let before = before.map(|shot| draw(0, shot)).transpose()?;
    let after = after.map(|shot| draw(1, shot)).transpose()?;
    let difference =
        before.as_ref().zip(after.as_ref()).map(|(before, after)| before.difference(after, DIFFERENCE_GAIN));
    let [before, after, difference] =
        [before, after, difference].map(|picture| picture.as_ref().map(Picture::encode).transpose());
    Ok(Pictures { material, files: [before?, after?, difference?] })
}
