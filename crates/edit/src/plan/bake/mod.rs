//! Writes baked surfaces beside those that they were made from.
//!
//! The first look of a Material goes into the Material itself. Each further one goes into a new Material that
//! specializes it, so that the original surface and its variants are still in one place.

mod nodes;
mod prepare;
mod rebind;

use std::sync::Arc;

use usdlook_material::{
    BakeStamp, BakeState, BakedSurface, Network, NodeKind, context_surface, surface, surface_output,
};
use usdlook_sdf::{Path, Token};
use usdlook_stage::{Asset, ChoiceScope, Prim, Selection, Stage};

use self::nodes::{Images, Nodes, free_stem};
use super::destination::Site;
use super::site_ops::TOKEN;
use super::{Action, Destination, Edit, EditOptions, Memo, Outcome, Planner, listed, quoted_list};
use crate::refusal::Result;
use crate::{RefusalKind, Scene, UsdOp};

/// All that a bake has worked out.
#[derive(Default)]
pub struct Bake {
    pub materials: Vec<MaterialBake>,
    pub uses: Vec<BakeUse>,
}

pub struct MaterialBake {
    pub material: Path,
    pub in_instance: InInstance,
    /// One for each combination of the variant choices that change its surface. All have equally many looks.
    pub versions: Vec<BakeVersion>,
    pub warnings: Vec<String>,
}

/// What is done about a Material that lies inside an instance, where no override counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InInstance {
    /// As the edit's destination has it.
    Unchanged,
    /// The layer that defines it is edited.
    EditSource,
    /// The instance becomes an ordinary prim.
    Open,
}

pub struct BakeVersion {
    /// They bring the Material onto the stage as this version has it.
    pub selections: Vec<Selection>,
    /// Those of `selections` that tell it from the other versions.
    pub choices: Vec<Selection>,
    pub source_digest: String,
    pub looks: Vec<BakedLook>,
}

pub struct BakedLook {
    pub surface: Arc<BakedSurface>,
    /// The digests of the prims that it was baked on.
    pub prim_digests: Vec<String>,
}

/// A gprim or a subset that has a baked Material under some selections.
pub struct BakeUse {
    pub selections: Vec<Selection>,
    pub part: Path,
    /// Where another Material would be bound: on the part, or on the instance that holds it.
    pub bound_at: Path,
    /// Its place in [`Bake::materials`], and that of its look.
    pub material: usize,
    pub look: usize,
}

impl MaterialBake {
    fn options(&self, options: &EditOptions) -> EditOptions {
        let destination = match (self.in_instance, &options.destination) {
            (InInstance::EditSource, _) => Destination::Source,
            (InInstance::Open, Destination::Source) => Destination::Scene,
            (_, destination) => destination.clone(),
        };
        EditOptions { destination, ..EditOptions::default() }
    }
}

impl<'s> Planner<'s> {
    /// The spec of `prim` that lies inside exactly the planner's choices, whichever others are selected.
    fn site_in_choices(&self, prim: Prim<'s>) -> Result<Site<'s>> {
        let site = self.site(prim, None)?;
        if site.layer.document.is_some() || !matches!(site.layer.anchor, Asset::File(_)) {
            let message = format!("`{}` can take no baked surface: its textures need a folder", site.name.display());
            return Err(RefusalKind::Conflict.because(message).help("pass `--overlay FILE`, or use `pack --bake`"));
        }
        Ok(if self.choices.is_empty() { site.at(site.prim.without_variants()) } else { site })
    }
}

/// The selections as they hold for a Material at `own` that specializes the one at `original`.
fn for_material(selections: &[Selection], original: Path, own: Path) -> Vec<Selection> {
    let moved = |&made: &Selection| if made.prim == original { Selection { prim: own, ..made } } else { made };
    selections.iter().map(moved).collect()
}

impl Scene {
    /// Writes a bake as one edit, and proves that each prim has the surface that was baked on it.
    pub fn write_bake(&self, bake: &Bake, options: &EditOptions) -> Result<Edit> {
        let mut edit = Edit::of(self.clone());
        if bake.materials.is_empty() {
            return Ok(edit);
        }
        if let Destination::Overlay(file) = &options.destination {
            (edit.scene, edit.ops) = self.overlaid(file)?;
        }
        let start = edit.scene.clone();
        edit.then(edit.scene.open_instances(bake, options)?);
        let (prepared, paths) = edit.scene.prepare_materials(bake, options)?;
        edit.then(prepared);

        let (mut ops, mut images) = (Vec::new(), Images::default());
        for (material, paths) in bake.materials.iter().zip(&paths) {
            for (look, &path) in paths.iter().enumerate() {
                ops.extend(edit.scene.look_ops(material, look, path, &material.options(options), &mut images)?);
            }
        }
        let ops = [images.into_ops(), edit.scene.set_listings(&ops), ops].concat();
        edit.then(Edit { scene: edit.scene.with_readable_ops(&ops)?, ops, outcomes: Vec::new() });
        edit.then(edit.scene.rebind(bake, &paths, options)?);

        start.check_removals(&edit.scene, &edit.ops, Path::root())?;
        let mut outcomes = Vec::new();
        for (material, paths) in bake.materials.iter().zip(&paths) {
            for (look, &path) in paths.iter().enumerate() {
                outcomes.push(start.confirm_look(&edit.scene, material, look, path)?);
            }
        }
        edit.outcomes.splice(..0, outcomes);
        edit.scene.confirm_uses(bake)?;
        self.finish(edit, true, options)
    }

    /// The nodes and the connections of one look of a Material, in all its versions. The look goes to `path`.
    fn look_ops(
        &self,
        bake: &MaterialBake,
        look: usize,
        path: Path,
        options: &EditOptions,
        images: &mut Images,
    ) -> Result<Vec<UsdOp>> {
        let mut scenes = Vec::new();
        for version in &bake.versions {
            let own = for_material(&version.selections, bake.material, path);
            scenes.push(self.with_selections(&[&version.selections[..], &own].concat())?);
        }
        let materials: Vec<Prim> = scenes.iter().map(|scene| scene.prim(path)).collect::<Result<_>>()?;
        let (stem, memo) = (free_stem(&materials), Memo::default());
        let (mut ops, mut connections) = (Vec::new(), Vec::new());
        for ((version, scene), material) in bake.versions.iter().zip(&scenes).zip(materials) {
            let choices = for_material(&version.choices, bake.material, path);
            let planner = Planner { scene, options, choices: &choices, memo: &memo };
            let site = planner.site_in_choices(material)?;
            let mut nodes = Nodes { site, material, stem: &stem, label: bake.material.name(), images, ops: &mut ops };
            let output = nodes.add_surface(&version.looks[look], &version.source_digest, scene.library())?;
            for op in planner.connection_ops(material, output, look == 0)? {
                if !connections.contains(&op) {
                    connections.push(op);
                }
            }
        }
        Ok([ops, connections].concat())
    }

    /// Checks one look on the `edited` scene, and tells what has changed from this one.
    fn confirm_look(&self, edited: &Scene, bake: &MaterialBake, look: usize, path: Path) -> Result<Outcome> {
        let stages = |scene: &Scene| -> Vec<Stage> {
            bake.versions.iter().map(|version| scene.stage().with_selections(&version.selections)).collect()
        };
        let drawn = |stage: &Stage| Network::new(stage.prim(path)?, edited.library()).source_digest().ok();
        let has_bake = |stage: &Stage| {
            let state = stage.prim(path).and_then(|material| BakeState::of(&Network::new(material, edited.library())));
            state.is_some_and(|state| state.is_of_source)
        };
        let hidden = |selections: &[Selection]| {
            let message = format!("the baked surface of `{path}` would not show as it is meant{}", under(selections));
            RefusalKind::NoEffect
                .because(message)
                .help("bake into the layer that has the strongest say, with `--layer`")
        };
        let after = stages(edited);
        for (version, stage) in bake.versions.iter().zip(&after) {
            if !has_bake(stage) || drawn(stage).as_ref() != Some(&version.source_digest) {
                return Err(hidden(&version.selections));
            }
        }
        // A choice that had nothing to bake must keep the surface that it has.
        let before = stages(self);
        let is_baked = |digest: &str| bake.versions.iter().any(|version| version.source_digest == digest);
        if look == 0 {
            for other in before[0].alternatives(ChoiceScope::Prim(path)) {
                let now = after[0].with_selections(&other.selections);
                if drawn(&other.stage).is_some_and(|was| drawn(&now).is_none_or(|is| is != was && !is_baked(&is))) {
                    return Err(hidden(&other.selections));
                }
            }
        }

        Ok(outcome(bake, look, before[0].prim(path), after[0].prim(path)))
    }
}

/// Tells of one look, whose Material is given as it was and as it is.
fn outcome(bake: &MaterialBake, look: usize, before: Option<Prim>, after: Option<Prim>) -> Outcome {
    let baked = after.and_then(BakeStamp::of_material).map(|stamp| stamp.shader);
    let mut outcome = Outcome::of_prim(Action::Added, None, if look == 0 { baked } else { after });
    let surfaces = || bake.versions.iter().map(|version| &version.looks[look].surface);
    let mut maps: Vec<&str> = surfaces().flat_map(|surface| surface.maps()).map(|(name, _)| name).collect();
    maps.sort_unstable();
    maps.dedup();
    let mut note =
        if maps.is_empty() { "baked to values".into() } else { format!("baked to maps for {}", quoted_list(maps)) };
    if bake.versions.len() > 1 {
        note += &format!(", in {} variants", bake.versions.len());
    }
    outcome.notes.push(note);
    if let Some(material) = before
        && let Some(earlier) = context_surface(material, Token::default()).map(|terminal| terminal.shader)
        && surface(material).is_some_and(|source| source.shader != earlier)
        && BakeStamp::on(earlier).is_none()
    {
        outcome.notes.push(format!("other tools drew `{}` until now", earlier.name()));
    }
    if look == 0 {
        outcome.warnings.clone_from(&bake.warnings);
    }
    outcome
}

impl<'s> Planner<'s> {
    /// Gives the universal surface output to `baked`. If the original surface is there, that moves to the output of its
    /// own render context, which a Material that specializes it inherits.
    fn connection_ops(&self, material: Prim<'s>, baked: Path, is_original: bool) -> Result<Vec<UsdOp>> {
        let universal = surface_output("");
        let present = material.attribute(universal).filter(|output| !output.targets().is_empty());
        // A connection outside a choice is stronger than any inside it, so it is replaced where it is.
        let mut choices = self.choices.to_vec();
        if let Some(present) = present {
            let holding = present.strongest.owner.selections();
            choices.retain(|choice| holding.contains(choice) || !is_original);
        }
        let site = Planner { choices: &choices, ..*self }.site_in_choices(material)?;
        let mut ops = Vec::new();
        if let Some(source) = surface(material).filter(|source| is_original && source.output.name() == universal)
            && let Some(target) = source.output.targets().first()
        {
            let context = match self.scene.library().definition(source.shader).map(|definition| &definition.kind) {
                Some(NodeKind::Wesl { .. }) => "wesl",
                Some(NodeKind::Mdl(_)) => "mdl",
                _ => "mtlx",
            };
            ops.push(site.connect(surface_output(context), TOKEN, target.path)?);
        }
        ops.push(site.connect(universal, TOKEN, baked)?);
        Ok(ops)
    }
}

/// The end of a message about what holds under these selections.
fn under(selections: &[Selection]) -> String {
    if selections.is_empty() { String::new() } else { format!(" under {}", listed(selections)) }
}
