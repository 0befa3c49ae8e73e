//! How the image of a texture node is read.

use usdlook_material::{ColorSpaceName, Node, Supply};
use usdlook_stage::Time;
use usdlook_texture::{ColorSpace, Header};

use crate::assets::Whereabouts;
use crate::context::Context;
use crate::subjects::NodeInput;

/// The MaterialX nodes that only take a value apart or give it another type, and so may stand after any image.
const REPACKING: [&str; 6] = ["dot", "convert", "extract", "separate2", "separate3", "separate4"];

/// The MaterialX image node whose colour channels reach an input unchanged.
pub(crate) fn image_behind<'n, 's>(input: &NodeInput<'n, 's>) -> Option<&'n Node<'s>> {
    let Supply::Output(mut output) = input.supply else { return None };
    // The count ends a loop.
    for _ in input.network.nodes() {
        let source = &input.network[output.node];
        let materialx = source.materialx()?;
        let is_alpha = matches!(output.name(), "a" | "outa" | "outw")
            || materialx.category() == "extract" && source.value("index", Time::EARLIEST)?.as_int() == Some(3);
        if is_alpha {
            return None;
        }
        if !REPACKING.contains(&materialx.category()) {
            return materialx.texel_type().map(|_| source);
        }
        output = source.upstream("in")?;
    }
    None
}

/// The colour space of a MaterialX image node, if that takes its texels through a curve. Only colours have one.
pub(crate) fn encoded_space(image: &Node) -> Option<ColorSpaceName> {
    if !image.materialx()?.texel_type()?.is_color() {
        return None;
    }
    let named = ColorSpaceName::of(image.holder("file")?)?;
    named.space()?.is_encoded().then_some(named)
}

impl Context<'_> {
    /// The header of the file, or of the first tile, that a texture node reads.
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
