//! Before, after and difference pictures.

use super::{Diff, Pictures, Side, Subject};
use crate::Error;
use crate::render::{self, Options, Picture, PictureFormat, Renderer, Shot};

const SIZE: [u32; 2] = [320; 2];
/// The page is meant to be read and mailed.
pub(crate) const MOST_SECTIONS: usize = 60;
const DIFFERENCE_GAIN: u8 = 4;

/// The pictures of the first sections of the diff.
pub(crate) fn draw(diff: &Diff, sides: [&Side; 2]) -> Result<Vec<Pictures>, Error> {
    let subjects: Vec<_> = diff.sections().take(MOST_SECTIONS).map(|section| section[0].subjects).collect();
    // A renderer for each side, as one keeps textures by their paths, which both sides may share.
    let before = draw_side(&mut Renderer::new()?, sides[0], subjects.iter().map(|pair| pair[0]))?;
    let after = draw_side(&mut Renderer::new()?, sides[1], subjects.iter().map(|pair| pair[1]))?;
    let encoded = before.into_iter().zip(after).map(|(before, after)| {
        let difference =
            before.as_ref().zip(after.as_ref()).map(|(before, after)| before.difference(after, DIFFERENCE_GAIN));
        let [before, after, difference] =
            [before, after, difference].map(|picture| picture.as_ref().map(Picture::encode).transpose());
        Ok([before?, after?, difference?])
    });
    encoded.collect()
}

fn draw_side(
    renderer: &mut Renderer,
    side: &Side,
    subjects: impl Iterator<Item = Option<Subject>>,
) -> Result<Vec<Option<Picture>>, Error> {
    let pictures = subjects.map(|subject| {
        let shot = subject.zip(side.stage.as_ref()).and_then(|(subject, stage)| {
            let subject = match subject {
                Subject::Material(path) => render::Subject::Material(path.to_string()),
                Subject::Prim(path) => render::Subject::Prim(path.to_string()),
            };
            // A prim that is hidden has no picture.
            Shot::of_stage(&side.project, stage, &Options { subject, ..Options::default() }).ok()
        });
        shot.map(|shot| renderer.show(&side.project, shot).and_then(|_| renderer.picture(SIZE, PictureFormat::Png)))
            .transpose()
    });
    pictures.collect()
}
