//! Where on its image a texture node is sampled, for the textures that are black in places.

use usdlook_geom::{Primvar, telling_times};
use usdlook_material::{Network, Node, NodeKind, Supply, primvar_attribute};
use usdlook_sdf::Token;
use usdlook_stage::{Property, Time, UDIM_MARK};
use usdlook_texture::udim_cell;

use crate::context::Context;
use crate::surface::Surface;

/// UV layouts overshoot by rounding, which shows as nothing.
pub(crate) const MARGIN: f64 = 0.01;

const MAX_TRANSFORMS: usize = 16;

/// An animated transform is tried at about this many of its samples, since each try costs the whole mesh.
const MAX_TRANSFORM_TIMES: usize = 64;

const TRANSFORM_INPUTS: [&str; 3] = ["scale", "rotation", "translation"];

/// A texture that is read at the values of a primvar.
pub(crate) struct Lookup<'s> {
    pub(crate) texture: Node<'s>,
    pub(crate) coverage: Coverage,
    /// The name of the primvar's attribute.
    primvar: Token,
    /// The UsdTransform2d nodes between the reader and the texture, last first.
    transforms: Vec<Node<'s>>,
}

/// Where a texture has texels.
#[derive(PartialEq)]
pub(crate) enum Coverage {
    /// On the axes that are marked it is black outside 0..1, only because its wrap is unset.
    Unwrapped([bool; 2]),
    /// The column and row of each UDIM tile that has a file.
    Tiles(Vec<[u32; 2]>),
}

/// The least and the greatest u and v.
pub(crate) type UvBounds = [[f64; 2]; 2];

/// An input's numbers, authored or by default; `None` if a node feeds it or what is authored is not usable.
pub(crate) fn plain_numbers(node: &Node, name: &str, time: Time) -> Option<Vec<f64>> {
    if let Some(input) = node.input(name) {
        let is_lost = input.sources.is_empty() && input.attribute.is_damaged();
        if is_lost || matches!(input.supply, Supply::Output(_)) || input.value(time).is_err() {
            return None;
        }
    }
    Some(node.value(name, time)?.doubles().into_owned())
}

impl<'s> Context<'s> {
    /// `None` for a texture that any coordinates suit, or whose coordinates cannot be told.
    pub(crate) fn lookup(&self, network: &Network<'s>, texture: &Node<'s>) -> Option<Lookup<'s>> {
        let coverage = self.coverage(texture)?;
        let mut transforms = Vec::new();
        let mut upstream = match texture.upstream("st").or(texture.upstream("texcoord")) {
            Some(output) => &network[output.node],
            // A MaterialX node then reads a primvar by itself.
            None => texture,
        };
        while matches!(upstream.kind(), Some(NodeKind::Transform2d)) && transforms.len() < MAX_TRANSFORMS {
            transforms.push(upstream.clone());
            upstream = &network[upstream.upstream("in")?.node];
        }
        let read = network.primvar_read(upstream)?;
        // Any other node that reads coordinates by default makes something else of them.
        let gives_them =
            read.varname.is_some() || upstream.materialx().is_some_and(|node| node.category() == "texcoord");
        if !gives_them && upstream.prim != texture.prim {
            return None;
        }
        let primvar = primvar_attribute(read.name);
        Some(Lookup { texture: texture.clone(), coverage, primvar, transforms })
    }

    fn coverage(&self, texture: &Node<'s>) -> Option<Coverage> {
        let file = texture.holder("file")?;
        // The other nodes of MaterialX move their coordinates.
        if texture.materialx().is_some_and(|node| !matches!(node.category(), "image" | "UsdUVTexture")) {
            return None;
        }
        if file.text(Time::EARLIEST)?.contains(UDIM_MARK) {
            let tiles = self.stage.resolver().udim_tiles(&file.asset(Time::EARLIEST)?.ok()?)?;
            if tiles.is_empty() {
                return None;
            }
            return Some(Coverage::Tiles(tiles.into_iter().map(|(number, _)| udim_cell(number)).collect()));
        }
        if !texture.is_texture() {
            return None;
        }
        let has_own_finding = |name| {
            texture
                .input(name)
                .is_some_and(|input| input.attribute.is_damaged() || input.value(Time::EARLIEST).is_err())
        };
        let [u, v] = texture.wrap(Time::EARLIEST);
        let axes = [u.is_none() && !has_own_finding("wrapS"), v.is_none() && !has_own_finding("wrapT")];
        if axes == [false; 2] || self.header_of(texture)?.wrap.is_some() {
            return None;
        }
        Some(Coverage::Unwrapped(axes))
    }
}

/// What a UsdTransform2d does at one time.
struct Transform {
    scale: [f64; 2],
    sin_cos: (f64, f64),
    translation: [f64; 2],
}

impl Transform {
    fn of(node: &Node, time: Time) -> Option<Self> {
        let [scale, rotation, translation] = TRANSFORM_INPUTS.map(|name| plain_numbers(node, name, time));
        Some(Self {
            scale: scale?.try_into().ok()?,
            sin_cos: rotation?.first()?.to_radians().sin_cos(),
            translation: translation?.try_into().ok()?,
        })
    }

    fn apply(&self, [u, v]: [f64; 2]) -> [f64; 2] {
        let (u, v, (sin, cos)) = (u * self.scale[0], v * self.scale[1], self.sin_cos);
        [u * cos - v * sin + self.translation[0], u * sin + v * cos + self.translation[1]]
    }
}

fn bounds(uvs: &[[f32; 2]], transforms: &[Transform]) -> UvBounds {
    let (mut least, mut greatest) = ([f64::INFINITY; 2], [f64::NEG_INFINITY; 2]);
    for uv in uvs {
        let uv = transforms.iter().rfold(uv.map(f64::from), |uv, transform| transform.apply(uv));
        for axis in 0..2 {
            least[axis] = least[axis].min(uv[axis]);
            greatest[axis] = greatest[axis].max(uv[axis]);
        }
    }
    [least, greatest]
}

impl Lookup<'_> {
    pub(crate) fn asks_the_same(&self, other: &Lookup) -> bool {
        self.transforms.is_empty()
            && other.transforms.is_empty()
            && (&self.coverage, self.primvar) == (&other.coverage, other.primvar)
    }

    fn transform_times(&self) -> Vec<Time> {
        let holders = self.transforms.iter().flat_map(|node| TRANSFORM_INPUTS.map(|name| node.holder(name)));
        let mut times: Vec<Time> = holders.flatten().flat_map(Property::sample_times).collect();
        times.retain(|&time| time != Time::EARLIEST);
        times.iter().rev().step_by(times.len() / MAX_TRANSFORM_TIMES + 1).copied().collect()
    }

    /// Calls `visit` with the coordinates that each face of the surface spans, at each time. Where only their extremes
    /// matter, the whole mesh may count as one face.
    pub(crate) fn for_each_face(&self, surface: &Surface, mut visit: impl FnMut(UvBounds)) {
        let Some(primvar) = Primvar::find(surface.gprim, self.primvar).and_then(Primvar::source) else { return };
        if primvar.values.attribute.ty().is_none_or(|ty| ty.shape.components() != 2) {
            return;
        }
        let faces = surface.faces();
        for time in telling_times([Some(primvar.values)]).into_iter().chain(self.transform_times()) {
            let transforms: Option<Vec<_>> = self.transforms.iter().map(|node| Transform::of(node, time)).collect();
            let Some(transforms) = transforms else { return };
            if faces.is_none() && matches!(self.coverage, Coverage::Unwrapped(_)) {
                if let Some(values) = primvar.values.attribute.value(time) {
                    visit(bounds(values.floats().as_chunks().0, &transforms));
                }
                continue;
            }
            primvar.for_each_face(surface.gprim, time, |face, uvs| {
                if faces.as_ref().is_none_or(|faces| faces.get(face) == Some(&true)) {
                    visit(bounds(uvs, &transforms));
                }
            });
        }
    }
}
