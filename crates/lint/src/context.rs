//! What a rule may ask of the stage beyond its subject, and where it reports.

use std::path::PathBuf;
use std::sync::OnceLock;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_diagnostic::{Diagnostic, Severity};
use usdlook_geom::{Aabb, Array, PolygonSource, is_drawn};
use usdlook_material::{Bindings, Library, is_material};
use usdlook_sdf::{Path, Specifier, Token};
use usdlook_stage::{Prim, Selection, SharedMap, Stage, internal_targets};

use crate::damage::{Damage, has_damaged_metadata};
use crate::dependents::Dependents;
use crate::finding::FindingKey;
use crate::fragment::{Fragment, material_around};
use crate::libraries::UsedLibraries;
use crate::materials::Materials;
use crate::repeats::Repeats;
use crate::spec_set::SpecSet;
use crate::suggestions::Candidates;
use crate::{Finding, Linter, Profile, documents};

/// What holds for one root layer under every selection.
pub(crate) struct Root<'s> {
    pub(crate) linter: &'s Linter,
    pub(crate) fragment: Fragment<'s>,
    /// Whether what the used parts of a fragment lack is left to their users.
    pub(crate) trusts_users: bool,
    pub(crate) repeats: &'s Repeats,
    /// See [`Linter::check_stage`].
    pub(crate) place: Option<usize>,
    pub(crate) libraries: &'s UsedLibraries,
    pub(crate) default_prim: Option<Path>,
    /// Filled when a rule first asks, since that takes the disk.
    pub(crate) project_folders: &'s OnceLock<Vec<PathBuf>>,
}

impl Root<'_> {
    pub(crate) fn project_folders(&self) -> &[PathBuf] {
        self.project_folders.get_or_init(|| self.linter.project_folders(self.fragment.layer))
    }
}

pub(crate) struct Context<'s> {
    pub(crate) root: &'s Root<'s>,
    pub(crate) stage: &'s Stage,
    /// The prims that are being checked, unless all are.
    scope: Option<&'s [Path]>,
    pub(crate) materials: Materials<'s>,
    pub(crate) with_variants: Mutex<Vec<Prim<'s>>>,
    findings: Mutex<FxHashMap<FindingKey, Finding>>,
    dependents: OnceLock<Dependents>,
    materials_by_name: OnceLock<FxHashMap<Token, Path>>,
    arc_targets: OnceLock<FxHashSet<Path>>,
    damage: OnceLock<Damage>,
    pub(crate) candidates: Candidates,
    /// The polygons that several meshes may share, and that have been found sound.
    pub(crate) sound_polygons: SharedMap<PolygonSource<'s>, ()>,
    /// Likewise, the specs that are all there is to such a mesh.
    pub(crate) sound_meshes: SpecSet<'s>,
    /// Likewise, the skeletons that have been posed.
    pub(crate) skeletons: usdlook_geom::Skeletons<'s>,
    /// Likewise, the arrays whose numbers are all finite.
    pub(crate) finite_arrays: SharedMap<Array<'s>, ()>,
    /// Likewise, the boxes around points.
    pub(crate) bounds: SharedMap<Array<'s>, Option<Aabb>>,
}

impl<'s> Context<'s> {
    pub(crate) fn new(root: &'s Root<'s>, stage: &'s Stage, scope: Option<&'s [Path]>) -> Self {
        Self {
            root,
            stage,
            scope,
            materials: Materials::default(),
            with_variants: Mutex::default(),
            findings: Mutex::default(),
            dependents: OnceLock::new(),
            materials_by_name: OnceLock::new(),
            arc_targets: OnceLock::new(),
            damage: OnceLock::new(),
            candidates: Candidates::default(),
            sound_polygons: SharedMap::default(),
            sound_meshes: SpecSet::default(),
            skeletons: Default::default(),
            finite_arrays: SharedMap::default(),
            bounds: SharedMap::default(),
        }
    }

    pub(crate) fn library(&self) -> &'s Library {
        &self.root.linter.library
    }

    /// Whether the stage is checked under the `publish` profile, or a later one.
    pub(crate) fn is_publishing(&self) -> bool {
        self.root.linter.profile() >= Profile::Publish
    }

    /// The severity of a fault that leaves the picture as it is, but that OpenUSD's validators call an error.
    pub(crate) fn error_if_publishing(&self) -> Severity {
        if self.is_publishing() { Severity::Error } else { Severity::Warning }
    }

    /// Of the prims that reach one cause, the gravest and then the first by path speaks for all, whichever thread gets there.
    pub(crate) fn report(&self, finding: Finding) {
        let key = finding.key();
        let rank = |finding: &Finding| {
            let Diagnostic { message, notes, related, .. } = &finding.diagnostic;
            let related = related.first().map(|related| related.message.clone());
            (finding.severity != Severity::Error, finding.path, message.clone(), notes.clone(), related)
        };
        let mut findings = self.findings.lock();
        if findings.get(&key).is_none_or(|known| rank(&finding) < rank(known)) {
            findings.insert(key, finding);
        }
    }

    pub(crate) fn has_reported(&self, finding: &Finding) -> bool {
        self.findings.lock().contains_key(&finding.key())
    }

    /// The findings as they were reported, without what [`Self::take_findings`] adds.
    pub(crate) fn drain_findings(&self) -> Vec<Finding> {
        self.findings.lock().drain().map(|(_, finding)| finding).collect()
    }

    /// `whole` knows the users of the materials that are out of scope here.
    pub(crate) fn take_findings(&self, variants: &[Selection], whole: Option<&Dependents>) -> Vec<Finding> {
        let complete = |finding: Finding| {
            let variants = if finding.path.is_some() { variants.to_vec() } else { Vec::new() };
            match self.binding_note(&finding, whole) {
                Some(note) => Finding { variants, ..finding.note(note) },
                None => Finding { variants, ..finding },
            }
        };
        self.drain_findings().into_iter().map(complete).collect()
    }

    fn binding_note(&self, finding: &Finding, whole: Option<&Dependents>) -> Option<String> {
        let material = material_around(self.stage, finding.path?)?;
        let mut users = [self.dependents()].into_iter().chain(whole).map(|known| known.users_of(material.path()));
        let users = users.find(|users| !users.is_empty())?;
        let first = users[0];
        Some(match users.len() - 1 {
            _ if !self.root.repeats.is_empty() => format!("bound to {first}, and perhaps to more prims"),
            0 => format!("bound to {first}"),
            1 => format!("bound to {first} and 1 more prim"),
            more => format!("bound to {first} and {more} more prims"),
        })
    }

    /// The first Material of this name among the prims that are being checked.
    pub(crate) fn material_named(&self, name: Token) -> Option<Path> {
        let by_name = self.materials_by_name.get_or_init(|| {
            let prims: Vec<Prim> = match self.scope {
                Some(paths) => paths.iter().filter_map(|&path| self.stage.prim(path)).collect(),
                None => self
                    .root
                    .repeats
                    .walk(self.stage.pseudo_root(), Bindings::default())
                    .map(|(prim, _)| prim)
                    .collect(),
            };
            prims.into_iter().rev().filter(|&prim| is_material(prim)).map(|prim| (prim.name(), prim.path())).collect()
        });
        by_name.get(&name).copied()
    }

    pub(crate) fn dependents(&self) -> &Dependents {
        self.dependents.get_or_init(|| Dependents::gather(self.root, self.stage, self.scope))
    }

    pub(crate) fn into_dependents(self) -> Dependents {
        self.dependents.into_inner().unwrap_or_else(|| Dependents::gather(self.root, self.stage, self.scope))
    }

    /// Whether something that the prim lacks might come from a stage that uses this layer, from a failed arc, or from
    /// metadata that could not be read.
    pub(crate) fn may_be_supplied(&self, prim: Prim) -> bool {
        self.is_left_to_users(prim)
            || prim.ancestors().any(|prim| !prim.errors().is_empty())
            || prim.opinions().any(|opinion| has_damaged_metadata(opinion) || documents::is_incomplete(opinion))
    }

    /// Whether what the prim lacks is judged in the stages of the layers that use it.
    pub(crate) fn is_left_to_users(&self, prim: Prim) -> bool {
        self.root.trusts_users && self.root.fragment.covers(prim.path())
    }

    /// Whether the prim is drawn or is a part of what is, or belongs to a material that waits in a class which nothing
    /// here builds on.
    pub(crate) fn stands_alone(&self, prim: Prim) -> bool {
        if is_drawn(prim) {
            return true;
        }
        if !prim.is_active() {
            return false;
        }
        let mut defined = prim.ancestors().take_while(|above| above.specifier() == Specifier::Def);
        prim.is_abstract() && defined.any(is_material) && !self.is_arc_target(prim)
            || prim.ancestors().any(|above| self.dependents().is_drawn_from_elsewhere(above.path()))
    }

    /// Whether all that will ever be said of the prim is here, so that what it lacks is a fault.
    pub(crate) fn is_whole(&self, prim: Prim) -> bool {
        self.stands_alone(prim) && !self.may_be_supplied(prim)
    }

    /// Whether the prim at `path` may be absent only because of a fault that has its own finding.
    pub(crate) fn absence_is_explained(&self, path: Path) -> bool {
        let Some(nearest) = path.ancestors().find_map(|path| self.stage.prim(path)) else { return false };
        let mut opinions = nearest.opinions().chain(self.stage.pseudo_root().opinions());
        nearest.ancestors().any(|prim| !prim.errors().is_empty())
            || opinions.any(|opinion| opinion.stack_is_incomplete())
    }

    /// Whether a syntax error has cost the prim at `path` its place.
    pub(crate) fn is_lost_to_syntax(&self, path: Path) -> bool {
        let damage = self.damage.get_or_init(|| Damage::of(self.stage));
        path.ancestors()
            .take_while(|&path| self.stage.prim(path).is_none())
            .any(|lost| damage.may_have_lost(lost.name()))
    }

    /// Whether the prim is at or below the target of an internal reference, an inherit or a specialize.
    pub(crate) fn is_arc_target(&self, prim: Prim) -> bool {
        let targets = self.arc_targets.get_or_init(|| {
            let layers = self.stage.layers();
            let arcs = layers.iter().flat_map(|layer| layer.data.prims()).filter_map(|(_, spec)| spec.arcs.as_deref());
            arcs.flat_map(internal_targets).collect()
        });
        let named = |path: Path| path.without_variants().ancestors().any(|path| targets.contains(&path));
        named(prim.path()) || prim.opinions().any(|opinion| named(opinion.spec.path))
    }
}
