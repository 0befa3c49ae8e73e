//! How the image of a UsdUVTexture is read.

use usdlook_material::Node;
use usdlook_stage::Time;
use usdlook_texture::{ColorSpace, Header};

use crate::assets::Whereabouts;
use crate::context::Context;

impl Context<'_> {
    /// The header of the file, or of the first tile, that a UsdUVTexture reads.
    pub(crate) fn header_of(&self, texture: &Node) -> Option<Header> {
        let file = texture.holder("file")?;
        let (owner, path) = (file.resolve(Time::EARLIEST)?.opinion.owner, file.text(Time::EARLIEST)?);
        let whereabouts =
            self.whereabouts(owner.layer, &owner.variables().expand(&path).unwrap_or(path.as_str().into()));
        let Whereabouts::Found(files) = &*whereabouts else { return None };
        self.library().image_header(files.first()?).ok()
    }

    /// Whether the colour channels of a UsdUVTexture are known to be decoded as sRGB.
    pub(crate) fn decodes_srgb(&self, texture: &Node) -> bool {
        // A colour space that is misspelt has a finding of its own.
        if texture.input("sourceColorSpace").is_some_and(|input| input.value(Time::EARLIEST).is_err()) {
            return false;
        }
        let asked = texture.color_space(Time::EARLIEST);
        match self.header_of(texture) {
            Some(header) => header.is_srgb(asked),
            None => asked == ColorSpace::Srgb,
        }
    }
}
