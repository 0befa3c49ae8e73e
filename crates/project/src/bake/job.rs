//! Bakes one Material in all its versions.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_diagnostic::Severity;
use usdlook_edit::{BakeUse, BakeVersion, BakedLook, InInstance, MaterialBake, Refusal, RefusalKind};
use usdlook_geom::op_attributes;
use usdlook_material::{BakeState, BakedSurface, Bindings, Dependence, Input, Network, Purpose};
use usdlook_render::{BakeCause, BakeError, Patch, Patches};
use usdlook_sdf::{Path, Token, token};
use usdlook_stage::{Prim, Property, Selection, Time};

use super::looks::{bake_uses, sort_into_looks};
use super::uses::Use;
use super::versions::Version;
use super::{Baker, unbakeable};
use crate::Error;

/// A Material with the prims that have it.
#[derive(Clone)]
pub(super) struct Member {
    pub material: Path,
    pub selections: Vec<Selection>,
    pub versions: Vec<Version>,
    pub uses: Vec<Use>,
}

/// The Materials that get one bake: a single one, or the same one in several instances.
pub(super) struct Job {
    pub members: Vec<Member>,
    pub in_instance: InInstance,
}

/// The places of the uses of a job, by the selections that they are drawn under.
type Situations = BTreeMap<Vec<Selection>, Vec<usize>>;

/// What one version of a job came to.
pub(super) struct Outcome {
    surfaces: Vec<Arc<BakedSurface>>,
    /// For each use of the job, its surface and its digest for that; `None` where this version does not have the use.
    pub of_use: Vec<Option<(usize, String)>>,
    /// The digest of the square that was baked on for lack of a prim.
    of_square: Option<String>,
}

impl Member {
    /// Those that bring it onto the stage, then those of a use, then the choices of a version. The later ones count.
    fn selections_for(&self, of_use: &[Selection], version: usize) -> Vec<Selection> {
        [&self.selections, of_use, &self.versions[version].choices].concat()
    }
}

impl Job {
    pub(super) fn uses(&self) -> impl Iterator<Item = (&Member, &Use)> {
        self.members.iter().flat_map(|member| member.uses.iter().map(move |each| (member, each)))
    }

    /// For progress, which counts two for each use in each version.
    pub(super) fn steps(&self) -> usize {
        2 * self.uses().count().max(1) * self.members[0].versions.len()
    }
}

impl Baker<'_> {
    /// Whether `check` would find nothing stale in any version.
    pub(super) fn is_fresh(&self, member: &Member) -> bool {
        let mut grouped = BTreeMap::from([(&[][..], Vec::new())]);
        for each in &member.uses {
            grouped.entry(&each.selections[..]).or_default().push(each.part);
        }
        for version in 0..member.versions.len() {
            for (selections, parts) in &grouped {
                let stage = self.stage.with_selections(&member.selections_for(selections, version));
                let Some(material) = stage.prim(member.material) else { continue };
                let Some(state) = BakeState::of(&self.network(material)) else { return false };
                let has_it = |&part: &Prim| Bindings::at(part).material(part, Purpose::PREVIEW) == Some(material);
                let mut parts = parts.iter().filter_map(|&part| stage.prim(part)).filter(has_it);
                if !state.is_of_source || !self.has_usable_maps(material) || !parts.all(|part| state.is_fresh_on(part))
                {
                    return false;
                }
            }
        }
        true
    }

    fn network<'s>(&'s self, material: Prim<'s>) -> Network<'s> {
        Network::in_context(material, self.library, self.extract.context)
    }

    /// The uses that it gives have `place` as their Material.
    pub(super) fn run(&mut self, job: &Job, place: usize) -> Result<(MaterialBake, Vec<BakeUse>), Error> {
        let first = &job.members[0];
        let (mut outcomes, mut warnings) = (Vec::new(), Vec::new());
        for version in 0..first.versions.len() {
            outcomes.push(self.bake_version(job, version, &mut warnings)?);
        }
        let (looks, look_of_use) = sort_into_looks(&outcomes);
        let mut versions = Vec::new();
        for (index, (version, outcome)) in first.versions.iter().zip(&outcomes).enumerate() {
            // A look that no prim has in this version takes any surface.
            let baked = |look: &Vec<Option<usize>>| BakedLook {
                surface: outcome.surfaces[look[index].unwrap_or(0)].clone(),
                prim_digests: Vec::from_iter(outcome.of_square.clone()),
            };
            let mut baked: Vec<BakedLook> = looks.iter().map(baked).collect();
            for (found, look) in outcome.of_use.iter().zip(&look_of_use) {
                if let (Some((_, digest)), &Some(look)) = (found, look) {
                    baked[look].prim_digests.push(digest.clone());
                }
            }
            for look in &mut baked {
                look.prim_digests.sort();
                look.prim_digests.dedup();
            }
            let Version { choices, source_digest } = version.clone();
            let selections = [&first.selections[..], &choices].concat();
            versions.push(BakeVersion { selections, choices, source_digest, looks: baked });
        }
        warnings.sort();
        warnings.dedup();
        let bake = MaterialBake { material: first.material, in_instance: job.in_instance, versions, warnings };
        Ok((bake, bake_uses(job, &look_of_use, place)))
    }

    fn bake_version(&mut self, job: &Job, version: usize, warnings: &mut Vec<String>) -> Result<Outcome, Error> {
        let (first, uses) = (&job.members[0], job.uses().collect::<Vec<_>>());
        let mut situations = Situations::new();
        for (index, (member, each)) in uses.iter().enumerate() {
            situations.entry(member.selections_for(&each.selections, version)).or_default().push(index);
        }
        let (mut patches, use_of_patch) = self.patches(job, &situations, warnings)?;
        let own_stage = self.stage.with_selections(&first.selections_for(&[], version));
        let material = own_stage.prim(first.material).ok_or_else(|| Error::input("the Material is gone"))?;
        warnings.extend(animation_warning(values_read(&self.network(material))));
        let is_unused = patches.is_empty();
        if is_unused {
            let found = Patches::of_square(material, self.library, &self.extract);
            patches.extend(checked(found, job, &FxHashSet::default(), warnings)?.into_iter().map(|(.., patch)| patch));
        }
        let use_of = |patch: usize| use_of_patch.get(patch).map(|&index| uses[index].1);
        let baked = self.bake_patches(&patches, job.steps() / first.versions.len());
        let baked = baked.map_err(|error| self.explain(first.material, use_of(error.patch), error))?;

        let mut surface_of_use = vec![None; uses.len()];
        for (&index, &surface) in use_of_patch.iter().zip(&baked.surface_of) {
            if *surface_of_use[index].get_or_insert(surface) != surface {
                let cause = "the instances of a PointInstancer look different, and cannot have Materials of their own";
                return Err(self.refusal_on(first.material, Some(uses[index].1), cause).into());
            }
        }
        // A prim of which nothing is drawn, such as an unused prototype, is as well off with one surface as with another.
        let mut counts = vec![0_usize; baked.surfaces.len()];
        baked.surface_of.iter().for_each(|&surface| counts[surface] += 1);
        let commonest = (0..counts.len()).rev().max_by_key(|&surface| counts[surface]).unwrap_or(0);
        let mut of_use = vec![None; uses.len()];
        for (selections, indices) in &situations {
            let (stage, mut reads) = (self.stage.with_selections(selections), None);
            for &index in indices {
                let Some(part) = stage.prim(uses[index].1.part) else { continue };
                let bound = Bindings::at(part).material(part, Purpose::PREVIEW);
                let Some(material) = bound.filter(|bound| bound.path() == uses[index].0.material) else { continue };
                let Ok(reads) = reads.get_or_insert_with(|| self.network(material).prim_reads()) else { continue };
                let surface = surface_of_use[index].unwrap_or(commonest);
                let dependence = baked.surfaces[surface].dependence;
                of_use[index] = Some((surface, reads.digest(part, dependence)));
                warnings.extend(animation_warning(geometry_read(part, dependence)));
            }
        }
        // Like the square, the root has no primvars.
        let reads = if is_unused { self.network(material).prim_reads().ok() } else { None };
        let of_square = reads.map(|reads| reads.digest(own_stage.pseudo_root(), baked.surfaces[0].dependence));
        Ok(Outcome { surfaces: baked.surfaces.into_iter().map(Arc::new).collect(), of_use, of_square })
    }

    /// What is drawn of the uses, with the place of the use that each patch belongs to. Those of one instance form a
    /// bundle.
    fn patches(
        &self,
        job: &Job,
        situations: &Situations,
        warnings: &mut Vec<String>,
    ) -> Result<(Vec<Patch>, Vec<usize>), Error> {
        let uses: Vec<_> = job.uses().collect();
        let (mut patches, mut use_of_patch, mut bundles) = (Vec::new(), Vec::new(), FxHashMap::default());
        for (selections, indices) in situations {
            let stage = self.stage.with_selections(selections);
            let gprims = indices.iter().map(|&index| uses[index].1.gprim).collect();
            let found = Patches::of_gprims(&stage, &gprims, self.instancers, self.library, &self.extract);
            let mut of_part: FxHashMap<(Path, Path), Vec<Patch>> = FxHashMap::default();
            for (part, material, patch) in checked(found, job, &gprims, warnings)? {
                of_part.entry((part, material)).or_default().push(patch);
            }
            for &index in indices {
                let ((member, each), count) = (uses[index], bundles.len());
                let bundle = *bundles.entry((each.instance.unwrap_or(each.part), selections)).or_insert(count);
                for mut patch in of_part.get(&(each.part, member.material)).into_iter().flatten().cloned() {
                    patch.bundle = Some(bundle);
                    patches.push(patch);
                    use_of_patch.push(index);
                }
            }
        }
        Ok((patches, use_of_patch))
    }

    /// Whether the maps of the Material's bake are there, and are not tiles where those are unwanted.
    fn has_usable_maps(&self, material: Prim) -> bool {
        let baked = Network::in_context(material, self.library, Some(Token::default()));
        let nodes = baked.drawn_nodes().unwrap_or_default();
        nodes.iter().all(|&id| match baked[id].sampling(self.library, Time::EARLIEST) {
            Ok(Some(sampling)) => sampling.tiles.is_none() || !self.request.options.without_udim,
            Ok(None) => true,
            Err(_) => false,
        })
    }

    fn explain(&self, material: Path, on: Option<&Use>, error: BakeError) -> Error {
        let help = match &error.cause {
            BakeCause::NoUvs => Some("only a Mesh with a `texCoord2f` primvar such as `st` can have textures"),
            BakeCause::OverlappingUvs => Some("give each face a place of its own in the UV layout"),
            BakeCause::TooManyLooks | BakeCause::Look(_) => None,
            BakeCause::Device(usdlook_render::RenderError::LoopLimit { .. }) => None,
            BakeCause::Device(error) => return Error::Gpu(error.to_string()),
        };
        let refusal = self.refusal_on(material, on, &error.cause.to_string());
        Refusal { help: help.map(Into::into), ..refusal }.into()
    }

    fn refusal_on(&self, material: Path, on: Option<&Use>, cause: &str) -> Refusal {
        let place = on.map(|each| format!(" on `{}`", each.part)).unwrap_or_default();
        let refusal = RefusalKind::Unbakeable.because(format!("`{material}` cannot be baked{place}: {cause}"));
        let stage = self.stage.with_selections(on.map_or(&[], |each| &each.selections));
        Refusal { location: stage.prim(on.map_or(material, |each| each.part)).map(|prim| prim.location()), ..refusal }
    }
}

/// The attributes that hold the values of the surface.
fn values_read<'s>(network: &Network<'s>) -> Vec<Property<'s>> {
    let nodes = network.drawn_nodes().unwrap_or_default();
    nodes.iter().flat_map(|&id| &network[id].inputs).filter_map(Input::holder).collect()
}

/// The attributes of a gprim or a subset that move it or bend it, as far as a bake depends on that.
fn geometry_read(part: Prim<'_>, dependence: Dependence) -> Vec<Property<'_>> {
    let mut attributes = Vec::new();
    for prim in part.ancestors() {
        if dependence >= Dependence::Shape {
            attributes.extend(prim.attribute(token!("points")));
        }
        if dependence >= Dependence::Placement {
            attributes.extend(op_attributes(prim));
        }
    }
    attributes
}

fn animation_warning<'s>(attributes: impl IntoIterator<Item = Property<'s>>) -> Option<String> {
    let is_animated = |own: &Property| own.resolve(Time::EARLIEST).is_some_and(|found| found.is_animated());
    Some(format!(
        "`{}` is animated, and the bake holds one moment of it",
        attributes.into_iter().find(is_animated)?.path()
    ))
}

/// The patches, unless a Material of the job or one of its `gprims` cannot be drawn.
fn checked(
    found: Patches,
    job: &Job,
    gprims: &FxHashSet<Path>,
    warnings: &mut Vec<String>,
) -> Result<Vec<(Path, Path, Patch)>, Error> {
    for fault in found.faults {
        let is_own = |path| gprims.contains(&path) || job.members.iter().any(|member| member.material == path);
        match fault.severity {
            _ if !fault.prim.is_some_and(is_own) => {}
            Severity::Error => return Err(unbakeable(job.members[0].material, &fault.diagnostic).into()),
            Severity::Warning => warnings.push(fault.diagnostic.message),
            Severity::Info => {}
        }
    }
    Ok(found.each)
}
