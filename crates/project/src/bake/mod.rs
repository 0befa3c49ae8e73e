//! Bakes WESL, MaterialX and MDL materials to UsdPreviewSurfaces that any tool can draw.

mod job;
mod looks;
mod packing;
mod uses;
mod versions;

use std::cell::Cell;

use rustc_hash::FxHashMap;
use usdlook_diagnostic::Diagnostic;
use usdlook_edit::{Bake, Destination, Edit, EditOptions, InInstance, Refusal, RefusalKind, Scene};
use usdlook_material::{Library, is_material};
use usdlook_render::{BakeError, BakeSettings, Baked, ExtractOptions, Gpu, MAX_BAKE_SIZE, Patch, Renderer};
use usdlook_sdf::{Path, Specifier};
use usdlook_stage::{ArcKind, Asset, Prim, Stage};

use self::job::{Job, Member};
pub use self::packing::BakedScene;
use self::uses::Survey;
use self::versions::{Version, VersionSearch};
use crate::editing::prim_path;
use crate::{Edited, Editor, Error, Project, SetOptions};

/// The side of a map, unless the material has a larger texture or another size is asked for.
const DEFAULT_SIZE: u32 = 1024;
const MAX_DEFAULT_SIZE: u32 = 4096;

/// What to bake, and how.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BakeOptions {
    /// The paths of Materials. Without any, all whose bake is missing or stale.
    pub materials: Vec<String>,
    /// The side of each map in texels. Without one, that of the material's largest texture, from 1024 to 4096.
    pub size: Option<u32>,
    /// In time codes. Without one, the stage's start.
    pub time: Option<f64>,
    /// The render context whose surface is baked where a Material has one, such as `mtlx`.
    pub context: Option<String>,
    /// Gives a mesh that is laid out on several UDIM tiles one image for all, as Quick Look needs.
    pub without_udim: bool,
}

/// A bake, with what only front ends need.
pub struct BakeRequest<'a> {
    pub options: &'a BakeOptions,
    pub edit: &'a EditOptions,
    /// Whether the layer that defines a Material inside an instance may be edited, whatever the destination is.
    pub may_edit_sources: bool,
    /// Takes how many of how many steps are done.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
}

struct Baker<'a> {
    project: &'a Project,
    stage: &'a Stage,
    library: &'a Library,
    instancers: &'a [Path],
    extract: ExtractOptions,
    request: &'a BakeRequest<'a>,
    /// Made when there is something to bake.
    renderer: Option<Renderer>,
    steps: (usize, usize),
}

fn unbakeable(material: Path, diagnostic: &Diagnostic) -> Refusal {
    let message = format!("`{material}` cannot be baked: {}", diagnostic.message);
    RefusalKind::Unbakeable.because(message).at(diagnostic.location.clone())
}

impl Editor {
    /// Gives Materials a UsdPreviewSurface that looks as their own surface does, with its maps in a folder `baked`.
    pub fn bake(&mut self, bake: &BakeOptions, options: &SetOptions) -> Result<Edited, Error> {
        let request = BakeRequest { options: bake, edit: &options.0, may_edit_sources: false, progress: &|_, _| {} };
        let applied = self.session.take(request.run(&self.project(), self.session.scene())?)?;
        Ok(Edited::new(self.session.scene(), applied))
    }
}

impl BakeRequest<'_> {
    /// `project` has the settings of `scene`.
    pub fn run(&self, project: &Project, scene: &Scene) -> Result<Edit, Error> {
        if self.options.size.is_some_and(|size| size == 0 || size > MAX_BAKE_SIZE) {
            return Err(Error::Usage(format!("the size of a map must be between 1 and {MAX_BAKE_SIZE}")));
        }
        let (stage, library) = (scene.stage(), scene.library());
        stage.populate().map_err(|limit| Error::input(limit.to_string()))?;
        let context = crate::render::render_context(self.options.context.as_deref());
        let Survey { materials, instancers, .. } = Survey::of(stage, library, context);
        let extract = ExtractOptions { time: self.options.time, context, ..ExtractOptions::default() };
        let mut baker = Baker {
            project,
            stage,
            library,
            instancers: &instancers,
            extract,
            request: self,
            renderer: None,
            steps: (0, 0),
        };

        let named = self.named_materials(scene, &materials)?;
        let mut members = Vec::new();
        for (material, found) in materials {
            let own_stage = stage.with_selections(&found.selections);
            if !named.is_empty() && !own_stage.prim(material).is_some_and(|prim| is_or_specializes(prim, &named)) {
                continue;
            }
            let versions = VersionSearch { material, library, context }.run(&own_stage)?;
            if versions.is_empty() && named.contains(&material) {
                let message = format!("`{material}` has no WESL, MaterialX or MDL surface that usdlook draws");
                let help =
                    "where one stands beside a UsdPreviewSurface, name its render context, as in `--context mtlx`";
                return Err(RefusalKind::Unbakeable.because(message).help(help).into());
            }
            if !versions.is_empty() {
                members.push(Member { material, selections: found.selections, versions, uses: found.uses });
            }
        }
        let mut jobs = self.jobs(stage, members);
        let BakeOptions { size, time, .. } = self.options;
        if named.is_empty() && size.is_none() && time.is_none() {
            jobs.retain(|job| !job.members.iter().all(|member| baker.is_fresh(member)));
        }
        let bake = baker.run_all(jobs)?;
        Ok(scene.write_bake(&bake, self.edit)?)
    }

    fn named_materials(&self, scene: &Scene, found: &[(Path, uses::Found)]) -> Result<Vec<Path>, Refusal> {
        let mut named = Vec::new();
        for text in &self.options.materials {
            let path = prim_path(text)?;
            if !found.iter().any(|(material, _)| *material == path) {
                let around = scene.prim(path)?.ancestors().find(|&above| is_material(above) && above.path() != path);
                let refusal = RefusalKind::BadValue.because(format!("`{path}` is not an active Material"));
                return Err(refusal.suggest(around.map(Prim::path)));
            }
            named.push(path);
        }
        Ok(named)
    }

    /// Materials inside instances that come from one spec, and have the same versions, are baked together there.
    fn jobs(&self, stage: &Stage, members: Vec<Member>) -> Vec<Job> {
        let (mut jobs, mut by_source) = (Vec::<Job>::new(), FxHashMap::default());
        let edits_sources = self.may_edit_sources || self.edit.destination == Destination::Source;
        for member in members {
            let own_stage = stage.with_selections(&member.selections);
            let inside = own_stage.prim(member.material).filter(|prim| prim.is_instance_proxy() && edits_sources);
            let Some(source) =
                inside.and_then(|prim| prim.opinions().find(|own| own.spec.specifier != Specifier::Over))
            else {
                jobs.push(Job { members: vec![member], in_instance: InInstance::Unchanged });
                continue;
            };
            if source.layer.document.is_some() || !matches!(source.layer.anchor, Asset::File(_)) {
                jobs.push(Job { members: vec![member], in_instance: InInstance::Open });
                continue;
            }
            let shape = |version: &Version| {
                (
                    version.choices.iter().map(|made| (made.set, made.choice)).collect::<Vec<_>>(),
                    version.source_digest.clone(),
                )
            };
            let mut member = member;
            member.versions.sort_by_cached_key(shape);
            let key = (source.spec_id(), member.versions.iter().map(shape).collect::<Vec<_>>());
            let place = *by_source.entry(key).or_insert(jobs.len());
            match jobs.get_mut(place) {
                Some(job) => job.members.push(member),
                None => jobs.push(Job { members: vec![member], in_instance: InInstance::EditSource }),
            }
        }
        jobs
    }
}

/// The Materials that an earlier bake made for some prims go with the one that they were made from.
fn is_or_specializes(material: Prim, named: &[Path]) -> bool {
    let mut arcs = material.opinions().flat_map(|opinion| opinion.arcs());
    named.contains(&material.path())
        || arcs.any(|(kind, target)| kind == ArcKind::Specialize && named.contains(&target))
}

impl Baker<'_> {
    fn run_all(&mut self, mut jobs: Vec<Job>) -> Result<Bake, Error> {
        self.steps = (0, jobs.iter().map(Job::steps).sum());
        jobs.reverse();
        let mut bake = Bake::default();
        while let Some(job) = jobs.pop() {
            let (material, uses) = self.run(&job, bake.materials.len())?;
            // One spec cannot look different in each instance, so each gets a bake of its own.
            if job.in_instance == InInstance::EditSource && material.versions[0].looks.len() > 1 {
                self.steps.1 += job.steps();
                let apart = |member| Job { members: vec![member], in_instance: InInstance::Open };
                jobs.extend(job.members.into_iter().rev().map(apart));
                continue;
            }
            bake.materials.push(material);
            bake.uses.extend(uses);
        }
        Ok(bake)
    }

    /// It counts for so many `steps` of the progress.
    fn bake_patches(&mut self, patches: &[Patch], steps: usize) -> Result<Baked, BakeError> {
        let size = self.request.options.size.unwrap_or_else(|| self.default_size(patches));
        let settings = BakeSettings { size, allows_tiles: !self.request.options.without_udim };
        let renderer = match &mut self.renderer {
            Some(renderer) => renderer,
            none => {
                let made = Gpu::new().and_then(|gpu| Renderer::new(gpu, self.library.shaders().resolver().clone()));
                none.insert(made.map_err(|error| BakeError { patch: 0, cause: error.into() })?)
            }
        };
        for (name, value) in &self.project.config.engine {
            renderer.set_engine_value(name, value.numbers());
        }
        let ((before, total), done, progress) = (self.steps, Cell::new(0), self.request.progress);
        self.steps.0 += steps;
        renderer.bake(patches, settings, &|| {
            done.set(done.get() + 1);
            progress(before + steps * done.get() / (2 * patches.len()), total);
        })
    }

    fn default_size(&self, patches: &[Patch]) -> u32 {
        let files = patches.iter().take(1).flat_map(Patch::texture_files);
        let headers = files.filter_map(|file| self.library.image_header(&Asset::from_path(file)).ok());
        let largest = headers.map(|header| header.width.max(header.height)).max().unwrap_or(0);
        largest.clamp(DEFAULT_SIZE, MAX_DEFAULT_SIZE).next_power_of_two()
    }
}
