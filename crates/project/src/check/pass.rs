//! One pass of the rules over the inputs of one project.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use usdlook_diagnostic::{Diagnostic, Severity, SourceFile};
use usdlook_edit::{UsdOp, text_edits};
use usdlook_lint::{Cause, Linter, Profile, Rule};
use usdlook_stage::{Asset, LayerCache, UseGraph};

use super::inputs::Inputs;
use super::options::CheckOptions;
use super::policy::Policy;
use super::schemas::load_schemas;
use crate::composition::not_opened;
use crate::config::VariantMode;
use crate::folders::project_folders;
use crate::paths::with_slashes;
use crate::{Error, Finding, Fix, FixEdit, Project, Report, WorkingDirectory};

pub(crate) struct Pass<'a> {
    pub(crate) project: &'a Project,
    pub(crate) inputs: &'a Inputs,
    pub(crate) options: &'a CheckOptions,
    pub(crate) folder: &'a WorkingDirectory,
    /// Told how many files are done, and of how many.
    pub(crate) progress: &'a (dyn Fn(usize, usize) + Sync),
}

/// What all the files of a pass are checked with.
pub(crate) struct Checker<'a> {
    pass: &'a Pass<'a>,
    cache: &'a Arc<LayerCache>,
    policy: Policy<'a>,
    /// For each of [`Profile::ALL`].
    linters: [Linter; Profile::ALL.len()],
    uses: UseGraph,
}

impl Checker<'_> {
    /// All that is found from one of the inputs, with absolute paths.
    pub(crate) fn check_file(&self, asset: &Asset) -> Result<Vec<Finding>, Error> {
        self.check_at(asset, None)
    }

    /// `place` is that of [`Linter::check_stage`].
    fn check_at(&self, asset: &Asset, place: Option<usize>) -> Result<Vec<Finding>, Error> {
        let profile = self.policy.profile(asset);
        let linter = &self.linters[profile as usize];
        let found = if self.pass.inputs.shaders.contains(asset) {
            linter.check_shader(asset)
        } else {
            linter.check_stage(asset, &self.uses, place).map_err(|error| not_opened(&asset.to_path(), error.into()))?
        };
        Ok(found
            .iter()
            .filter_map(|found| self.pass.lint_finding(&self.policy, profile, self.cache, found, asset))
            .collect())
    }

    /// The parts of the searched folders that were not looked into. Every shard reports these, and a merge keeps each
    /// once.
    pub(crate) fn skipped_paths(&self) -> Vec<Finding> {
        let rules = self.policy.rules(Profile::Default);
        let mut findings = Vec::new();
        for (path, skip) in &self.pass.inputs.skipped {
            let (rule, diagnostic) = skip.explain(path);
            if rules.iter().any(|selected| selected.name == rule.name)
                && let Some(level) = self.policy.level(rule, Profile::Default, rule.severity, &diagnostic.location)
            {
                findings.push(self.pass.finding(rule, level, &diagnostic));
            }
        }
        findings
    }
}

impl Pass<'_> {
    /// `cache` is the project's, or one that holds fixed layers in place of their files.
    pub(super) fn run(&self, cache: &Arc<LayerCache>) -> Result<Report, Error> {
        // From outside the pool each step would be handed over to it, and two threads may then end up on one core.
        rayon::scope(|_| self.run_on_pool(cache))
    }

    fn run_on_pool(&self, cache: &Arc<LayerCache>) -> Result<Report, Error> {
        let checker = self.checker(cache)?;
        let mut files = self.files_in_shard();
        files.sort_by_cached_key(|asset| self.folder.name(&asset.to_path()));
        let done = AtomicUsize::new(0);
        let check_file = |(place, &asset): (usize, &&Asset)| -> Result<Vec<Finding>, Error> {
            let findings = checker.check_at(asset, Some(place))?;
            cache.trim();
            (self.progress)(done.fetch_add(1, Ordering::Relaxed) + 1, files.len());
            Ok(findings)
        };
        let by_file: Vec<Vec<Finding>> = files.par_iter().enumerate().map(check_file).collect::<Result<_, _>>()?;
        let findings = by_file.into_iter().flatten().chain(checker.skipped_paths()).collect();
        // What is known of thousands of files takes a while to free, and nothing waits for it.
        let Checker { linters, .. } = checker;
        rayon::spawn(|| drop(linters));
        // A report is in the order of the names that it shows.
        Ok(Report::new(Finding::all_named_from(findings, self.folder), files.len()))
    }

    pub(crate) fn checker<'a>(&'a self, cache: &'a Arc<LayerCache>) -> Result<Checker<'a>, Error> {
        let config = &self.project.config;
        let policy = Policy::new(config, self.options)?;
        let schemas = Arc::new(load_schemas(config, cache)?);
        let linters = Profile::ALL.map(|profile| {
            let (settings, searched) = (config.clone(), self.inputs.searched.clone());
            let options = usdlook_lint::Options {
                rules: policy.rules(profile),
                profile,
                schemas: schemas.clone(),
                project_folders: Box::new(move |scene| [project_folders(&settings, scene), searched.clone()].concat()),
                selections: self.project.stage_options().selections,
                all_variants: self.options.all_variants.unwrap_or(config.check.variants != Some(VariantMode::Selected)),
            };
            Linter::new(cache.clone(), self.project.library.clone(), options)
        });
        let layers: Vec<&Asset> = self.inputs.layers.iter().chain(&self.inputs.bystanders).collect();
        Ok(Checker { pass: self, cache, policy, linters, uses: UseGraph::among(cache, &layers) })
    }

    pub(crate) fn files_in_shard(&self) -> Vec<&Asset> {
        let mut files: Vec<&Asset> = self.inputs.layers.iter().chain(&self.inputs.shaders).collect();
        if let Some(shard) = self.options.shard {
            let root = self.project.config.root().unwrap_or(self.folder.path());
            files.retain(|asset| shard.holds(asset, root));
        }
        files
    }

    fn finding(&self, rule: &Rule, level: Severity, diagnostic: &Diagnostic) -> Finding {
        let mut finding = Finding::new(rule.name, level, diagnostic);
        finding.strict = self.project.config.check.strict && level == Severity::Warning;
        finding
    }

    /// `None` for a finding that is switched off. `stage` is the root layer that was being checked.
    fn lint_finding(
        &self,
        policy: &Policy,
        profile: Profile,
        cache: &LayerCache,
        found: &usdlook_lint::Finding,
        stage: &Asset,
    ) -> Option<Finding> {
        let level = policy.level(found.rule, profile, found.severity, &found.diagnostic.location)?;
        let mut finding = self.finding(found.rule, level, &found.diagnostic);
        if let Some(path) = found.path {
            finding.path = Some(path.to_string());
            finding.stage = Some(with_slashes(&stage.to_path()));
        }
        finding.spec = found.spec.map(|spec| spec.to_string());
        finding.variants = found.variants.iter().map(ToString::to_string).collect();
        finding.cause = found.cause.as_ref().map(|cause| match cause {
            Cause::Anywhere(cause) => cause.clone(),
            Cause::InFile(cause) => format!("{cause} in {}", finding.file),
        });
        finding.fix = found.fix.as_ref().and_then(|fix| self.fix(cache, fix, &found.diagnostic.location.file));
        Some(finding)
    }

    /// The fix as it is reported for a finding in `file`. `None` if it cannot be made, or is not this check's to make.
    fn fix(&self, cache: &LayerCache, fix: &usdlook_lint::Fix, file: &SourceFile) -> Option<Fix> {
        let mut of_layers = fix.ops.chunk_by(|a, b| a.layer() == b.layer());
        if !of_layers.all(|ops| self.inputs.may_fix(ops[0].layer())) {
            return None;
        }
        let mut edits = Vec::new();
        if let asset @ Asset::File(_) = Asset::from_path(file.path()) {
            let in_file: Vec<&UsdOp> = fix.ops.iter().filter(|op| op.layer() == file.path()).collect();
            edits = text_edits(&*cache.load(&asset).ok()?, &in_file).ok()?;
        }
        let edits = edits.iter().map(|edit| FixEdit::new(file, edit)).collect();
        Some(Fix { message: fix.message.clone(), safe: fix.safe, edits, ops: fix.ops.clone() })
    }
}
