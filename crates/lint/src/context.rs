//! What a rule may ask of the stage beyond its subject, and where it reports.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_diagnostic::{Span, nearest};
use usdlook_material::{Library, is_material};
use usdlook_sdf::{ListOp, Path, Token};
use usdlook_stage::{Prim, Selection, SharedMap, Stage};

use crate::dependents::Dependents;
use crate::materials::Materials;
use crate::{Finding, Fragment, Linter};

/// Suggestions are sought among this many names, so that a stage full of faults is still checked in linear time.
pub(crate) const MOST_CANDIDATES: usize = 2000;

/// What holds for one root layer under every selection.
pub(crate) struct Root<'s> {
    pub(crate) linter: &'s Linter,
    pub(crate) fragment: &'s Fragment,
    pub(crate) default_prim: Option<Path>,
}

type FindingKey = (&'static str, usize, Option<Span>, Option<Path>, String);

pub(crate) struct Context<'s> {
    pub(crate) root: &'s Root<'s>,
    pub(crate) stage: &'s Stage,
    /// The prims that are being checked, unless all are.
    scope: Option<&'s [Path]>,
    pub(crate) materials: Materials<'s>,
    pub(crate) with_variants: Mutex<Vec<Prim<'s>>>,
    findings: Mutex<FxHashMap<FindingKey, Finding>>,
    dependents: OnceLock<Dependents>,
    arc_targets: OnceLock<FxHashSet<Path>>,
    suggestions: SharedMap<Path, Option<Path>>,
}

impl<'s> Context<'s> {
    pub(crate) fn new(root: &'s Root<'s>, stage: &'s Stage, scope: Option<&'s [Path]>) -> Self {
        let (materials, with_variants, findings, dependents, arc_targets, suggestions) = Default::default();
        Self { root, stage, scope, materials, with_variants, findings, dependents, arc_targets, suggestions }
    }

    pub(crate) fn library(&self) -> &'s Library {
        &self.root.linter.library
    }

    /// Of the prims that reach one cause, the first by path speaks for all, whichever thread gets there.
    pub(crate) fn report(&self, finding: Finding) {
        let location = &finding.diagnostic.location;
        let key = (
            finding.rule.name,
            Arc::as_ptr(&location.file).addr(),
            location.span,
            finding.spec,
            finding.diagnostic.message.clone(),
        );
        let rank = |finding: &Finding| (finding.path, finding.diagnostic.notes.clone());
        let mut findings = self.findings.lock();
        if findings.get(&key).is_none_or(|known| rank(&finding) < rank(known)) {
            findings.insert(key, finding);
        }
    }

    pub(crate) fn take_findings(&self, variants: &[Selection]) -> Vec<Finding> {
        let findings = std::mem::take(&mut *self.findings.lock());
        let complete = |finding: Finding| {
            let variants = if finding.path.is_some() { variants.to_vec() } else { Vec::new() };
            match self.binding_note(&finding) {
                Some(note) => Finding { variants, ..finding.note(note) },
                None => Finding { variants, ..finding },
            }
        };
        findings.into_values().map(complete).collect()
    }

    fn binding_note(&self, finding: &Finding) -> Option<String> {
        let material = self.stage.prim(finding.path?.prim_path())?.ancestors().find(|&prim| is_material(prim))?;
        Some(match self.dependents().users_of(material.path()) {
            [] => return None,
            [only] => format!("bound to {only}"),
            [first, _] => format!("bound to {first} and 1 more prim"),
            [first, rest @ ..] => format!("bound to {first} and {} more prims", rest.len()),
        })
    }

    pub(crate) fn dependents(&self) -> &Dependents {
        self.dependents.get_or_init(|| Dependents::gather(self.stage, self.scope))
    }

    pub(crate) fn into_dependents(self) -> Dependents {
        self.dependents.into_inner().unwrap_or_else(|| Dependents::gather(self.stage, self.scope))
    }

    /// Whether something that the prim lacks might come from a stage that uses this layer, or from a failed arc.
    pub(crate) fn may_be_supplied(&self, prim: Prim) -> bool {
        self.root.fragment.covers(prim.path()) || prim.ancestors().any(|prim| !prim.errors().is_empty())
    }

    /// Whether all that will ever be said of the prim is here, so that what it lacks is a fault.
    pub(crate) fn is_whole(&self, prim: Prim) -> bool {
        prim.is_concrete() && !self.may_be_supplied(prim)
    }

    /// Whether the prim at `path` may be absent only because of a fault that has its own finding.
    pub(crate) fn absence_is_explained(&self, path: Path) -> bool {
        let Some(nearest) = path.ancestors().find_map(|path| self.stage.prim(path)) else { return false };
        let mut opinions = nearest.opinions().chain(self.stage.pseudo_root().opinions());
        nearest.ancestors().any(|prim| !prim.errors().is_empty())
            || opinions.any(|opinion| opinion.stack_is_incomplete())
    }

    /// Whether the prim is at or below the target of an internal reference, an inherit or a specialize.
    pub(crate) fn is_arc_target(&self, prim: Prim) -> bool {
        let targets = self.arc_targets.get_or_init(|| {
            let layers = self.stage.layers();
            let arcs = layers.iter().flat_map(|layer| layer.data.prims()).filter_map(|(_, spec)| spec.arcs.as_deref());
            let mut targets = FxHashSet::default();
            for arcs in arcs {
                let internal =
                    arcs.references.items.iter().chain(&arcs.payloads.items).filter(|item| item.value.asset.is_empty());
                targets.extend(internal.filter_map(|item| item.value.prim));
                targets.extend(
                    [&arcs.inherits, &arcs.specializes]
                        .into_iter()
                        .flat_map(|list: &ListOp<Path>| &list.items)
                        .map(|item| item.value),
                );
            }
            targets
        });
        let named = |path: Path| path.without_variants().ancestors().any(|path| targets.contains(&path));
        named(prim.path()) || prim.opinions().any(|opinion| named(opinion.spec.path))
    }

    /// The prim that `path` most likely misspells, among those that `wanted` accepts.
    pub(crate) fn nearest_prim(&self, path: Path, wanted: fn(Prim) -> bool) -> Option<Path> {
        let find = || {
            let mut line = path.ancestors().zip(path.ancestors().skip(1));
            let (lost, parent) = line.find_map(|(lost, parent)| Some((lost, self.stage.prim(parent)?)))?;
            let respelt = |name: Token| self.stage.prim(path.replace_prefix(lost, parent.path().child(name))?);
            let siblings = parent
                .children()
                .take(MOST_CANDIDATES)
                .filter(|child| child.is_defined() && child.path() != lost)
                .map(Prim::name);
            let mut candidates = siblings
                .filter(|&name| nearest(&lost.name(), [name]).is_some() && respelt(name).is_some_and(wanted))
                .peekable();
            candidates.peek()?;
            respelt(nearest(&lost.name(), candidates)?).map(Prim::path)
        };
        // Listing children may run other work on this thread, so no lock is held meanwhile.
        let known = self.suggestions.get(&path).map(|known| *known);
        let meant = known.unwrap_or_else(find);
        self.suggestions.insert(path, meant);
        meant.filter(|&meant| self.stage.prim(meant).is_some_and(wanted))
    }
}
