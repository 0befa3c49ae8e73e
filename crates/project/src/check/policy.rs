//! Which findings count, and at what level: the command line, the settings, and comments in the files.

use std::collections::BTreeMap;

use ignore::gitignore::Gitignore;
use usdlook_diagnostic::{Location, Severity};
use usdlook_lint::{RULES, Rule, is_ignored};
use usdlook_stage::Asset;

use super::options::CheckOptions;
use super::patterns::{is_match, patterns};
use crate::config::RuleLevel;
use crate::{Config, Error, known_rule};

type Levels = BTreeMap<String, RuleLevel>;

pub(super) struct Policy<'a> {
    options: &'a CheckOptions,
    levels: &'a Levels,
    overrides: Vec<(Gitignore, &'a Levels)>,
}

impl<'a> Policy<'a> {
    pub(super) fn new(config: &'a Config, options: &'a CheckOptions) -> Result<Self, Error> {
        for name in options.select.iter().chain(&options.ignore) {
            known_rule(name).map_err(Error::Usage)?;
        }
        let overrides = config.overrides.iter().map(|entry| Ok((patterns(config, &entry.paths)?, &entry.rules)));
        Ok(Self { options, levels: &config.rules, overrides: overrides.collect::<Result<_, Error>>()? })
    }

    fn is_selected(&self, rule: &Rule) -> bool {
        self.options.select.iter().any(|name| name == rule.name)
    }

    /// The rules that may have a finding in some file.
    pub(super) fn rules(&self) -> Vec<&'static Rule> {
        let wanted = |rule: &&Rule| {
            let raised = self
                .overrides
                .iter()
                .any(|(_, levels)| levels.get(rule.name).is_some_and(|&level| level != RuleLevel::Off));
            let on = self.levels.get(rule.name) != Some(&RuleLevel::Off) || raised;
            (self.is_selected(rule) || self.options.select.is_empty() && on)
                && !self.options.ignore.iter().any(|name| name == rule.name)
        };
        RULES.iter().copied().filter(wanted).collect()
    }

    /// `None` for a finding that is switched off where it is. `unset` holds unless the settings give a level.
    pub(super) fn level(&self, rule: &Rule, unset: Severity, location: &Location) -> Option<Severity> {
        let asset = Asset::from_path(location.file.path());
        let mut by_path = None;
        for (paths, levels) in &self.overrides {
            if levels.contains_key(rule.name) && asset.file().is_some_and(|file| is_match(paths, file)) {
                by_path = levels.get(rule.name);
            }
        }
        // Naming a rule on the command line turns it on again.
        let general = self.levels.get(rule.name).filter(|&&level| level != RuleLevel::Off || !self.is_selected(rule));
        let level = match by_path.or(general) {
            None => unset,
            Some(RuleLevel::Off) => return None,
            Some(RuleLevel::Info) => Severity::Info,
            Some(RuleLevel::Warning) => Severity::Warning,
            Some(RuleLevel::Error) => Severity::Error,
        };
        (!is_ignored(rule, location)).then_some(level)
    }
}
