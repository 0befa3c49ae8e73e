//! Gives another file to a texture node that an input has already.

use usdlook_asset::UDIM_MARK;
use usdlook_material::{Network, Node, Supply, is_material};
use usdlook_mtlx::Type;
use usdlook_sdf::token;
use usdlook_stage::{Property, Time};

use super::image::{CHANNELS, Image, file_name};
use super::nodes::{EXTRACT, INVERT, NORMAL_MAP, REMAP, SPREAD, wrap_modes};
use super::wiring::Wiring;
use crate::plan::Plan;
use crate::plan::map_names::{Encoding, LINEAR, SRGB, linear_space_named};
use crate::refusal::Result;
use crate::{Literal, UsdOp};

/// A texture node, and what happens to its texels on their way to an input.
struct Route<'n, 's> {
    texture: &'n Node<'s>,
    channel: Option<usize>,
    /// Whether one number fills every channel of the input.
    is_spread: bool,
    /// Whether the number, or the green of a normal, is turned round.
    is_flipped: bool,
}

impl<'n, 's> Route<'n, 's> {
    /// The route that ends in `output`, if it has only such nodes as an image is given, and each has one reader.
    fn to(output: Property<'s>, network: &'n Network<'s>) -> Option<Self> {
        let mut node = network.node_at(output.prim.path())?;
        let mut channel = CHANNELS.iter().position(|&name| output.name().strip_prefix("outputs:") == Some(name));
        let (mut is_spread, mut is_flipped) = (false, false);
        // The count ends a loop.
        for _ in network.nodes() {
            if reader_count(node, network) > 1 {
                return None;
            }
            if node.is_texture() || texel_type(node).is_some() {
                is_flipped ^= green(node, "scale").is_some_and(|scale| scale < 0.0);
                return Some(Self { texture: node, channel, is_spread, is_flipped });
            }
            match node.definition?.name.as_str() {
                NORMAL_MAP => {}
                INVERT => is_flipped = !is_flipped,
                REMAP => is_flipped ^= green(node, "outlow")? > green(node, "outhigh")?,
                id if id.starts_with(SPREAD) => is_spread = true,
                id if id.starts_with(EXTRACT) => {
                    let index = *node.value("index", Time::EARLIEST)?.ints().first()?;
                    channel = Some(usize::try_from(index).ok()?);
                }
                _ => return None,
            }
            node = &network[node.upstream("in")?.node];
        }
        None
    }

    /// Whether it reads a file as `image` is to be read.
    fn suits(&self, image: &Image) -> bool {
        if self.is_flipped != matches!(image.encoding, Encoding::DirectX | Encoding::Inverted) {
            return false;
        }
        match image.channel {
            Some(_) => self.channel == image.channel,
            None if image.is_color => self.channel.is_none() && !self.is_spread,
            None => matches!(self.channel, None | Some(0)),
        }
    }
}

fn reader_count(node: &Node, network: &Network) -> usize {
    let inputs = network.nodes().iter().flat_map(|reader| &reader.inputs);
    inputs
        .filter(|input| matches!(input.supply, Supply::Output(own) if own.attribute.prim.path() == node.prim.path()))
        .count()
}

fn texel_type(node: &Node) -> Option<Type> {
    node.materialx()?.texel_type()
}

/// The second component of a parameter's value.
fn green(node: &Node, parameter: &str) -> Option<f32> {
    node.value(parameter, Time::EARLIEST)?.floats().get(1).copied()
}

impl<'s> Wiring<'s> {
    /// The plan that gives `image` to the texture node behind `output`. `None` unless that reads its file in the same
    /// way, for one input alone.
    pub(super) fn swap_file(&mut self, output: Property<'s>, image: &Image) -> Result<Option<Plan>> {
        let root = self.container.ancestors().find(|&above| is_material(above)).unwrap_or(self.container);
        let network = Network::with_unused_nodes(root, self.planner.scene.library());
        let Some(route) = Route::to(output, &network) else { return Ok(None) };
        if !route.suits(image) {
            return Ok(None);
        }
        let texture = route.texture;
        let mut plan = self.planner.set(texture.prim, "file", &image.path)?;
        if let Some(space) = self.new_color_space(texture, image)
            && let Some(UsdOp::SetAttribute { layer, path, .. }) = plan.ops.first().cloned()
        {
            plan.ops.push(UsdOp::SetMetadata { layer, path, key: token!("colorSpace"), value: Some(space.into()) });
        }
        if texture.is_texture() {
            for (name, value) in self.new_settings(texture, image) {
                plan.ops.extend(self.planner.set(texture.prim, name, &value.into())?.ops);
            }
        }
        plan.warnings.append(&mut self.plan.warnings);
        Ok(Some(plan))
    }

    /// The `colorSpace` that the node's file needs for `image`, if it has another. One that a person has chosen stays,
    /// unless the new name states its own.
    fn new_color_space(&self, texture: &Node, image: &Image) -> Option<&'static str> {
        let wanted = self.named_color_space(image);
        let file = texture.prim.attribute(token!("inputs:file"))?;
        let declared = file.text_metadata(token!("colorSpace")).map(|declared| declared.as_str());
        let old_stated = linear_space_named(file_name(&texture.text("file", Time::EARLIEST)));
        let follows_file = declared.is_some_and(|own| own == SRGB || own == LINEAR || Some(own) == old_stated);
        let is_stated = image.stated_space.is_some() && texel_type(texture).is_some_and(Type::is_color);
        (declared != Some(wanted) && (follows_file || is_stated)).then_some(wanted)
    }

    /// The inputs of a UsdUVTexture that must change along with its file.
    fn new_settings(&mut self, texture: &Node, image: &Image) -> Vec<(&'static str, &'static str)> {
        let mut settings = Vec::new();
        let (present, wanted) = (texture.text("sourceColorSpace", Time::EARLIEST), self.source_color_space(image));
        if present != wanted && (present != "auto" || wanted == "raw") {
            settings.push(("sourceColorSpace", wanted));
        }
        // Tiles have had no use for wrap modes.
        if let Literal::Text(file) = &image.path
            && texture.text("file", Time::EARLIEST).contains(UDIM_MARK)
        {
            settings.extend(wrap_modes(file).iter().filter(|(name, _)| texture.input(name).is_none()));
        }
        settings
    }
}
