//! How far each gprim is refined, within the budgets of triangles.

use crate::Complexity;

/// The finest level, that of [`Complexity::VeryHigh`].
const MAX_LEVEL: u8 = 3;

/// By default a mesh is refined only up to so many triangles. One that is denser has its shape already.
pub(crate) const MESH_BUDGET: u64 = 100_000;
/// The same for Points and BasisCurves, whose roundness does not come from their number.
const ROUNDING_BUDGET: u64 = 1_000_000;
/// The triangles that refinement adds to a picture by default, each instance counted.
const DEFAULT_BUDGET: u64 = 2_000_000;
/// In a thumbnail it adds one for so many pixels.
const PIXELS_FOR_TRIANGLE: u64 = 2;
/// The triangles that it adds to the distinct meshes of a scene at a complexity that was asked for.
const MAX_ADDED: u64 = 8_000_000;
/// The triangles of all the Points and BasisCurves of a scene, at their coarsest.
pub const MAX_WIDTH_TRIANGLES: u64 = 16_000_000;

/// The triangles of a gprim at each level of refinement.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    triangles: [u64; MAX_LEVEL as usize + 1],
    /// The most triangles that [`Complexity::Auto`] refines it to.
    default_budget: u64,
    /// Whether even its coarsest triangles are made up, and so take far more room than its file.
    has_widths: bool,
}

/// How one gprim is built.
#[derive(Clone, Copy)]
pub struct Detail {
    /// How often it is refined.
    pub(crate) level: u8,
    /// Whether the normals of a control mesh are refined like a primvar, as Storm does it. They show no crease then.
    pub(crate) keeps_control_normals: bool,
}

/// The detail of each gprim of a scene.
pub struct Levels {
    pub each: Vec<Detail>,
    /// The gprims that are coarser than they would be by themselves.
    pub lowered: Vec<usize>,
    /// The triangles that refinement may add to the scene.
    pub budget: u64,
}

impl Cost {
    pub(crate) fn new(default_budget: u64, triangles_at: impl Fn(u8) -> u64) -> Self {
        Self { triangles: std::array::from_fn(|level| triangles_at(level as u8)), default_budget, has_widths: false }
    }

    pub(crate) fn of_widths(triangles_at: impl Fn(u8) -> u64) -> Self {
        Self { has_widths: true, ..Self::new(ROUNDING_BUDGET, triangles_at) }
    }

    fn coarsest(self) -> u64 {
        self.triangles[0]
    }

    fn wanted_level(self, complexity: Complexity) -> u8 {
        match complexity {
            Complexity::Auto => {
                let fits = |level: &u8| self.triangles[usize::from(*level)] <= self.default_budget;
                (1..=MAX_LEVEL).rfind(fits).unwrap_or(0)
            }
            Complexity::Low => 0,
            Complexity::Medium => 1,
            Complexity::High => 2,
            Complexity::VeryHigh => MAX_LEVEL,
        }
    }

    fn added(self, level: u8, copies: u64) -> u64 {
        self.triangles[usize::from(level)].saturating_sub(self.coarsest()).saturating_mul(copies)
    }
}

/// The Points and BasisCurves for which the scene has no room, by their indices. The largest give way first.
pub fn too_large(costs: &[Cost]) -> Vec<usize> {
    let mut with_widths: Vec<usize> = (0..costs.len()).filter(|&index| costs[index].has_widths).collect();
    with_widths.sort_by_key(|&index| costs[index].coarsest());
    let (mut total, mut left_out) = (0, Vec::new());
    for index in with_widths {
        total += costs[index].coarsest();
        if total > MAX_WIDTH_TRIANGLES {
            left_out.push(index);
        }
    }
    left_out
}

impl Levels {
    /// `gprims` are the distinct meshes of a scene, with the number of their instances. Where they exceed the budget
    /// together, those that add the most triangles give way first.
    pub fn choose(complexity: Complexity, gprims: &[(Cost, usize)]) -> Self {
        Self::within(if complexity == Complexity::Auto { DEFAULT_BUDGET } else { MAX_ADDED }, complexity, gprims)
    }

    /// As [`Self::choose`], for a square picture that is so small that finer triangles would not show. So no gprim
    /// counts as lowered for its sake.
    pub fn for_thumbnail(side: u32, complexity: Complexity, gprims: &[(Cost, usize)]) -> Self {
        let budget = u64::from(side).pow(2) / PIXELS_FOR_TRIANGLE;
        if complexity != Complexity::Auto || budget >= DEFAULT_BUDGET {
            return Self::choose(complexity, gprims);
        }
        Self { lowered: Vec::new(), ..Self::within(budget, complexity, gprims) }
    }

    fn within(budget: u64, complexity: Complexity, gprims: &[(Cost, usize)]) -> Self {
        let mut allowance = budget;
        loop {
            let mut levels = Self { each: Vec::with_capacity(gprims.len()), lowered: Vec::new(), budget };
            let mut total = 0;
            for (index, &(cost, instances)) in gprims.iter().enumerate() {
                let copies = if complexity == Complexity::Auto { instances as u64 } else { 1 };
                let wanted = cost.wanted_level(complexity);
                let level = (1..=wanted).rfind(|&level| cost.added(level, copies) <= allowance).unwrap_or(0);
                total += cost.added(level, copies);
                levels.each.push(Detail { level, keeps_control_normals: complexity != Complexity::Auto });
                if level < wanted {
                    levels.lowered.push(index);
                }
            }
            if total <= budget {
                return levels;
            }
            allowance /= 2;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quads(count: u64) -> Cost {
        Cost::new(MESH_BUDGET, |level| (2 * count) << (2 * level))
    }

    fn chosen(complexity: Complexity, gprims: &[(Cost, usize)]) -> (Vec<u8>, Vec<usize>) {
        let levels = Levels::choose(complexity, gprims);
        (levels.each.iter().map(|detail| detail.level).collect(), levels.lowered)
    }

    #[test]
    fn by_default_a_denser_mesh_is_refined_less() {
        let levels = chosen(Complexity::Auto, &[6, 3_000, 12_500, 12_501].map(|count| (quads(count), 1)));
        assert_eq!(levels, (vec![3, 2, 1, 0], vec![]));
    }

    #[test]
    fn a_thumbnail_rounds_a_cage_but_leaves_a_dense_mesh() {
        let scene = [(quads(6), 1), (quads(12_000), 1)];
        let level = |side, complexity| {
            Levels::for_thumbnail(side, complexity, &scene).each.iter().map(|each| each.level).collect::<Vec<_>>()
        };
        assert_eq!(level(256, Complexity::Auto), [3, 0]);
        assert_eq!(level(1024, Complexity::Auto), [3, 1]);
        assert_eq!(level(256, Complexity::High), [2, 2]);
    }

    #[test]
    fn a_crowd_of_instances_gives_way_before_the_one_hero() {
        let scene = [(quads(500), 1), (quads(6), 50_000), (quads(6), 1_000_000)];
        let levels = chosen(Complexity::Auto, &scene);
        assert_eq!(levels, (vec![3, 1, 0], vec![1, 2]));
        assert_eq!(chosen(Complexity::High, &scene).0, [2, 2, 2]);
    }

    #[test]
    fn the_largest_point_clouds_give_way_and_no_mesh_does() {
        let cloud = |triangles| Cost::of_widths(move |_| triangles);
        assert_eq!(too_large(&[cloud(9_000_000), quads(20_000_000), cloud(8_000_000), cloud(8)]), [0]);
    }

    #[test]
    fn no_complexity_passes_the_limit() {
        let levels = chosen(Complexity::VeryHigh, &[(quads(40_000), 1); 5]);
        assert_eq!(levels, (vec![2; 5], vec![0, 1, 2, 3, 4]));
    }
}
