//! Before, after and difference pictures.

use super::variants::with_selections;
use super::{Change, Diff, Pictures, Side, Subject};
use crate::Error;
use crate::render::{self, Options, Picture, PictureFormat, Renderer, Shot};

const SIZE: [u32; 2] = [320; 2];
/// The page is meant to be read and mailed.
pub(crate) const MOST_SECTIONS: usize = 60;
const DIFFERENCE_GAIN: u8 = 4;

/// The pictures of the first sections of the diff.
pub(crate) fn draw(diff: &Diff, sides: [&Side; 2]) -> Result<Vec<Pictures>, Error> {
    // One for each side, as a renderer keeps textures by their paths, which both sides may share.
    let mut renderers = [Renderer::new()?, Renderer::new()?];
    let sections = diff.sections().take(MOST_SECTIONS).map(|section| {
        let [before, after] = [0, 1].map(|index| picture(&mut renderers[index], sides[index], &section[0], index));
        let (before, after) = (before?, after?);
        let difference =
            before.as_ref().zip(after.as_ref()).map(|(before, after)| before.difference(after, DIFFERENCE_GAIN));
        let [before, after, difference] =
            [before, after, difference].map(|picture| picture.as_ref().map(Picture::encode).transpose());
        Ok([before?, after?, difference?])
    });
    sections.collect()
}

/// `None` where the side lacks the subject, or hides it.
fn picture(renderer: &mut Renderer, side: &Side, change: &Change, index: usize) -> Result<Option<Picture>, Error> {
    let Some((subject, stage)) = change.subjects[index].zip(side.stage.as_ref()) else { return Ok(None) };
    let chosen = with_selections(stage, &change.variants);
    let stage = chosen.as_ref().unwrap_or(stage);
    let options = Options {
        subject: match subject {
            Subject::Material(path) => render::Subject::Material(path.to_string()),
            Subject::Prim(path) => render::Subject::Prim(path.to_string()),
        },
        ..Options::default()
    };
    let Ok(mut shot) = Shot::of_stage(&side.project, stage, &options) else { return Ok(None) };
    if let Subject::Material(path) = subject {
        shot.extraction.set_instance_data(path, change.instance_data);
    }
    renderer.show(&side.project, shot)?;
    renderer.picture(SIZE, PictureFormat::Png).map(Some)
}
