//! Where the triangles of a mesh go on the images of a bake.

use std::collections::{BTreeMap, BTreeSet};

use glam::{IVec2, Vec2};
use usdlook_texture::{udim_cell, udim_number};

use crate::Mesh;

/// The number of the one image of a layout that has no tiles.
pub(crate) const FIRST_TILE: u32 = 1001;

/// Texture coordinates may overshoot a tile by this, as rounded ones do.
const MARGIN: f32 = 0.005;

/// Of a triangle that spans more repeats than this along an axis, the first stand for all.
const MAX_REPEATS: i32 = 16;

/// Faces that cross the edges of tiles were not laid out for them. On more tiles than this they get one image.
const MAX_CROSSED_TILES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Layout {
    /// An image for each UDIM tile that has faces. If that is only the first, it is an ordinary image.
    Tiles,
    /// All unit squares lie on one image.
    Repeating,
    /// One image spans this box of texture coordinates.
    Fitted { min: Vec2, size: Vec2 },
    /// Each triangle has a cell of its own. It serves to look at a mesh without texture coordinates.
    Cells,
}

/// The triangles of a mesh that lie on one image.
pub(crate) struct Placed {
    /// Each with its corners on the image, which spans 0 to 1 with y upwards. One that lies there in several places
    /// comes so many times in a row.
    pub triangles: Vec<(u32, [Vec2; 3])>,
    /// How far texture coordinates run across the image; zero if they have no part in the layout.
    pub uv_span: Vec2,
    /// Whether a triangle that covers no texel is widened until it does.
    pub shows_slivers: bool,
}

fn uvs(mesh: &Mesh) -> impl Iterator<Item = [Vec2; 3]> {
    let uv = |index: u32| Some(Vec2::from(mesh.vertices()[index as usize].uv)).filter(|uv| uv.is_finite());
    mesh.triangles().iter().map(move |triangle| triangle.map(|index| uv(index).unwrap_or_default()))
}

/// The first and the last unit square that a triangle reaches into.
fn squares([a, b, c]: [Vec2; 3]) -> [IVec2; 2] {
    let (min, max) = (a.min(b).min(c), a.max(b).max(c));
    let last = (max - MARGIN).floor().max(Vec2::ZERO.min((min + MARGIN).floor()));
    [(min + MARGIN).floor().min(last).as_ivec2(), last.as_ivec2()]
}

fn tile_of(square: IVec2) -> Option<u32> {
    udim_number([u32::try_from(square.x).ok()?, u32::try_from(square.y).ok()?])
}

impl Layout {
    /// Those that suit the mesh, best first. Whether one does depends on the material too, but the last always does.
    pub(crate) fn candidates(mesh: &Mesh, allows_tiles: bool) -> Vec<Self> {
        let (mut min, mut max) = (Vec2::INFINITY, Vec2::NEG_INFINITY);
        let (mut crosses, mut are_on_tiles, mut tiles) = (false, true, BTreeSet::new());
        for corners in uvs(mesh) {
            (min, max) = corners.iter().fold((min, max), |(min, max), &uv| (min.min(uv), max.max(uv)));
            let [first, last] = squares(corners);
            crosses |= first != last;
            are_on_tiles &= tile_of(first).is_some() && tile_of(last).is_some();
            if are_on_tiles {
                tiles.extend(each_square(first, last).filter_map(tile_of));
            }
        }
        if are_on_tiles && !crosses && (allows_tiles || tiles.iter().all(|&tile| tile == FIRST_TILE)) {
            return vec![Self::Tiles];
        }
        let size = (max - min).max(Vec2::splat(1e-3));
        if allows_tiles && are_on_tiles && tiles.len() <= MAX_CROSSED_TILES && size.max_element() >= 1.5 {
            return vec![Self::Repeating, Self::Tiles];
        }
        vec![Self::Repeating, Self::Fitted { min, size }]
    }

    /// The triangles of each image, by its UDIM number.
    pub(crate) fn place(self, mesh: &Mesh) -> BTreeMap<u32, Placed> {
        let mut images: BTreeMap<u32, Placed> = BTreeMap::new();
        let columns = cell_columns(mesh);
        let uv_span = match self {
            Self::Tiles | Self::Repeating => Vec2::ONE,
            Self::Fitted { size, .. } => size,
            Self::Cells => Vec2::ZERO,
        };
        for (triangle, corners) in (0..).zip(uvs(mesh)) {
            let mut add = |tile, corners| {
                images
                    .entry(tile)
                    .or_insert(Placed { triangles: Vec::new(), uv_span, shows_slivers: true })
                    .triangles
                    .push((triangle, corners));
            };
            let [first, last] = squares(corners);
            match self {
                Self::Tiles => {
                    for tile in each_square(first, last).filter_map(tile_of) {
                        add(tile, corners.map(|uv| uv - Vec2::from(udim_cell(tile).map(|cell| cell as f32))));
                    }
                }
                Self::Repeating => {
                    for square in each_square(first, last.min(first.saturating_add(IVec2::splat(MAX_REPEATS - 1)))) {
                        add(FIRST_TILE, corners.map(|uv| uv - square.as_vec2()));
                    }
                }
                Self::Fitted { min, size } => add(FIRST_TILE, corners.map(|uv| (uv - min) / size)),
                Self::Cells => {
                    let cell = Vec2::new((triangle % columns) as f32, (triangle / columns) as f32);
                    add(FIRST_TILE, [Vec2::ZERO, Vec2::X, Vec2::Y].map(|corner| (cell + corner) / columns as f32));
                }
            }
        }
        images
    }
}

/// How many cells a side [`Layout::Cells`] has.
pub(crate) fn cell_columns(mesh: &Mesh) -> u32 {
    (mesh.triangles().len() as f64).sqrt().ceil().max(1.0) as u32
}

fn each_square(first: IVec2, last: IVec2) -> impl Iterator<Item = IVec2> {
    (first.y..=last.y).flat_map(move |row| (first.x..=last.x).map(move |column| IVec2::new(column, row)))
}
