//! Gives each node that samples images a slot for each of its files.

use usdlook_mtlx::Type;
use usdlook_texture::{ColorSpace, NamedSpace, Texture, Wrap};

use super::wiring::{Builder, Inputs, Operand, Term};
use crate::graph::texture_slot;

const ADDRESS_MODES: [(&str, Wrap); 4] =
    [("periodic", Wrap::Repeat), ("mirror", Wrap::Mirror), ("clamp", Wrap::Clamp), ("constant", Wrap::Black)];

impl Builder {
    /// `space` is the colour space that the file is said to be in.
    pub(super) fn file(&self, texture: Option<Texture>, space: Option<NamedSpace>) -> Operand {
        let Some(texture) = texture else { return self.zero(Type::Filename) };
        let mut files = self.files.borrow_mut();
        files.push((texture, space));
        self.add_term(Type::Filename, Term::File(files.len() - 1))
    }

    fn texture(&self, mut texture: Texture) -> Operand {
        let tiles = texture.source.grid();
        if tiles.is_some() {
            texture.wrap = [Wrap::Black; 2];
        }
        let slot = texture_slot(&mut self.textures.borrow_mut(), texture);
        self.add_term(Type::Filename, Term::Texture { slot, tiles })
    }

    fn address_mode(&self, wrap: Wrap) -> Operand {
        self.text(ADDRESS_MODES.iter().find(|&&(_, own)| own == wrap).map_or("periodic", |(name, _)| name))
    }

    /// The texels of a texture whose colour space and wrap modes are settled. [`Wrap::Black`] gives zero.
    pub(super) fn sample(&self, texture: Texture, ty: Type, uv: Operand) -> Operand {
        let [u, v] = texture.wrap.map(|wrap| self.address_mode(wrap));
        let file = self.texture(texture);
        self.node("image", ty, &[("file", file), ("texcoord", uv), ("uaddressmode", u), ("vaddressmode", v)])
    }

    /// Readies the inputs of a standard node whose images have texels of this type.
    pub(super) fn bind_images(&self, inputs: &mut Inputs, texel: Type) {
        let mut wrap = [Wrap::Repeat; 2];
        for (axis, name) in [(0, "uaddressmode"), (1, "vaddressmode"), (0, "wrapS"), (1, "wrapT")] {
            inputs.replace(name, |mode| {
                let mode = self.known_text(mode);
                let mode = if mode == "black" { "constant" } else { &mode };
                wrap[axis] = ADDRESS_MODES.iter().find(|(name, _)| *name == mode).map_or(Wrap::Repeat, |&(_, own)| own);
                self.address_mode(wrap[axis])
            });
        }
        let mut is_unfiltered = false;
        inputs.replace("filtertype", |filter| {
            is_unfiltered = self.known_text(filter) == "closest";
            self.text("linear")
        });
        // What lies outside an image is a part of the code.
        for name in ["default", "fallback"] {
            inputs.replace(name, |default| match self.known_numbers(default) {
                Some(numbers) => self.literal(default.ty, &numbers),
                None => self.zero(default.ty),
            });
        }
        for (_, operand) in &mut inputs.0 {
            let Term::File(index) = self.term(*operand) else { continue };
            let (texture, space) = self.files.borrow()[index].clone();
            // Only colours are ever converted.
            let color_space = match space {
                Some(space) if texel.is_color() => space.color_space(),
                _ => ColorSpace::Raw,
            };
            *operand = self.texture(Texture { color_space: Some(color_space), wrap, is_unfiltered, ..texture });
        }
    }
}
