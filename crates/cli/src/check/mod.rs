//! Checks files and folders.

mod baseline;
mod dependents;
mod discover;
mod fix;
mod graph;
mod policy;
mod projects;
mod shard;
mod staged;
mod walk;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use usdlook_diagnostic::Severity;
use usdlook_lint::Linter;
use usdlook_stage::{Asset, LayerCache};

pub(crate) use baseline::Baseline;
pub(crate) use discover::Inputs;
pub(crate) use fix::Fixes;
use policy::Policy;
pub(crate) use policy::known_rule;
pub(crate) use projects::{Scope, find_projects};
pub(crate) use shard::Shard;
pub(crate) use staged::staged_projects;

use crate::config::VariantMode;
use crate::project::not_opened;
use crate::report::relative_name;
use crate::{Error, Finding, Project, Report};

/// Bytes of layers that stay in memory while no stage uses them.
const CACHED_BYTES: usize = 2 << 30;

/// What a check is to do beyond what the project's settings say.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// Run only these rules; all of them if it is empty.
    pub select: Vec<String>,
    pub ignore: Vec<String>,
    /// Whether to check every choice of every variant set. `None` leaves it to the settings.
    pub all_variants: Option<bool>,
}

/// One pass over a project's inputs.
pub(crate) struct Check<'a> {
    pub(crate) project: &'a Project,
    pub(crate) inputs: &'a Inputs,
    pub(crate) options: &'a CheckOptions,
    pub(crate) shard: Option<Shard>,
    /// Told how many files are done, and of how many.
    pub(crate) progress: &'a (dyn Fn(usize, usize) + Sync),
}

impl Project {
    /// Checks layers, shaders, and the folders that hold them.
    pub fn check(&self, paths: &[impl AsRef<Path>], options: &CheckOptions) -> Result<Report, Error> {
        let inputs = Inputs::find(paths, &self.config)?;
        if inputs.is_empty() {
            return Err(Error::Usage(format!("no USD or shader file was found{}", inputs.skipped_links_note())));
        }
        let check = Check { project: self, inputs: &inputs, options, shard: None, progress: &|_, _| {} };
        let mut report = check.run(&self.cache)?;
        if let Some(file) = &self.config.check.baseline {
            report = Baseline::read(self.files(), file)?.filter(report);
        }
        Ok(report)
    }
}

impl Check<'_> {
    /// `cache` is the project's, or one that holds fixed layers in place of their files.
    pub(crate) fn run(&self, cache: &Arc<LayerCache>) -> Result<Report, Error> {
        let config = &self.project.config;
        let policy = Policy::new(config, self.options)?;
        let options = usdlook_lint::Options {
            rules: policy.rules(),
            selections: self.project.stage_options().selections,
            all_variants: self.options.all_variants.unwrap_or(config.check.variants != Some(VariantMode::Selected)),
        };
        let linter = Linter::new(cache.clone(), self.project.library.clone(), options);
        let fragments = graph::fragments(cache, self.inputs);
        let root = config.root();
        let in_shard = |asset: &&Asset| self.shard.is_none_or(|shard| shard.holds(asset, &root));
        let files: Vec<&Asset> = self.inputs.layers.iter().chain(&self.inputs.shaders).filter(in_shard).collect();
        let done = AtomicUsize::new(0);
        let check_file = |&asset: &&Asset| -> Result<Vec<Finding>, Error> {
            let found = match self.inputs.shaders.contains(asset) {
                true => linter.check_shader(asset),
                false => linter
                    .check_stage(asset, &fragments.get(asset).cloned().unwrap_or_default())
                    .map_err(|error| not_opened(&asset.to_path(), error.into()))?,
            };
            cache.trim(CACHED_BYTES);
            (self.progress)(done.fetch_add(1, Ordering::Relaxed) + 1, files.len());
            let stage = relative_name(&asset.to_path());
            let reported = |found: usdlook_lint::Finding| {
                let level = policy.level(found.rule, found.severity, &found.diagnostic.location)?;
                let strict = config.check.strict && level == Severity::Warning;
                Some(Finding { strict, ..Finding::from_lint(&found, level, &stage, self.inputs) })
            };
            Ok(found.into_iter().filter_map(reported).collect())
        };
        let findings: Vec<Vec<Finding>> = files.par_iter().map(check_file).collect::<Result<_, _>>()?;
        Ok(Report::new(findings.into_iter().flatten().chain(self.skipped_paths(&policy)).collect(), files.len()))
    }

    /// Every shard reports these, and a merge keeps each once.
    fn skipped_paths(&self, policy: &Policy) -> Vec<Finding> {
        let rules = policy.rules();
        let mut findings = Vec::new();
        for (path, skip) in &self.inputs.skipped {
            let (rule, diagnostic) = skip.explain(path);
            if rules.iter().any(|selected| selected.name == rule.name)
                && let Some(level) = policy.level(rule, rule.severity, &diagnostic.location)
            {
                let strict = self.project.config.check.strict && level == Severity::Warning;
                findings.push(Finding { strict, ..Finding::new(rule.name, level, &diagnostic) });
            }
        }
        findings
    }
}
