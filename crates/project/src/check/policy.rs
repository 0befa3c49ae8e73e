//! Which findings count, and at what level: the command line, the settings, and comments in the files.

use std::collections::BTreeMap;

use ignore::gitignore::Gitignore;
use usdlook_diagnostic::{Location, Severity};
use usdlook_lint::{Profile, RULES, Rule, is_ignored};
use usdlook_stage::Asset;

use super::options::CheckOptions;
use super::patterns::{is_match, patterns};
use crate::config::{Override, RuleLevel};
use crate::rules::check_rule_or_group;
use crate::{Config, Error};

pub(super) struct Policy<'a> {
    options: &'a CheckOptions,
    config: &'a Config,
    overrides: Vec<(Gitignore, &'a Override)>,
}

/// What a table of levels says of a rule.
#[derive(Clone, Copy)]
struct Setting {
    level: RuleLevel,
    /// It is given for the rule itself, not for its group. Only that turns on a rule that the profile lacks.
    names_rule: bool,
}

impl Setting {
    fn of(rule: &Rule, levels: &BTreeMap<String, RuleLevel>) -> Option<Self> {
        match levels.get(rule.name) {
            Some(&level) => Some(Self { level, names_rule: true }),
            None => levels.get(rule.group.name()).map(|&level| Self { level, names_rule: false }),
        }
    }
}

/// Whether the rule runs under the profile, where `setting` holds.
fn is_on(rule: &Rule, profile: Profile, setting: Option<Setting>) -> bool {
    match setting {
        Some(Setting { level: RuleLevel::Off, .. }) => false,
        Some(Setting { names_rule: true, .. }) => true,
        _ => rule.profile <= profile,
    }
}

fn has(names: &[String], name: &str) -> bool {
    names.iter().any(|listed| listed == name)
}

impl<'a> Policy<'a> {
    pub(super) fn new(config: &'a Config, options: &'a CheckOptions) -> Result<Self, Error> {
        for name in options.select.iter().chain(&options.ignore) {
            check_rule_or_group(name).map_err(Error::Usage)?;
        }
        let overrides = config.overrides.iter().map(|entry| Ok((patterns(config, &entry.paths)?, entry)));
        Ok(Self { options, config, overrides: overrides.collect::<Result<_, Error>>()? })
    }

    /// The overrides for a file, the one that wins first.
    fn overrides_for(&self, asset: &Asset) -> impl Iterator<Item = &'a Override> {
        let entries = self.overrides.iter().rev();
        entries.filter(|(paths, _)| asset.file().is_some_and(|file| is_match(paths, file))).map(|&(_, entry)| entry)
    }

    /// The profile under which a root layer or a shader is checked.
    pub(super) fn profile(&self, asset: &Asset) -> Profile {
        let by_path = self.overrides_for(asset).find_map(|entry| entry.profile);
        let general = self.config.check.profile.or(self.config.profile);
        self.options.profile.or(by_path).or(general).unwrap_or_default().of_rules()
    }

    /// Whether `--select` names the rule, or names its group and the profile has it.
    fn is_selected(&self, rule: &Rule, profile: Profile) -> bool {
        let select = &self.options.select;
        has(select, rule.name) || has(select, rule.group.name()) && rule.profile <= profile
    }

    /// The rules that may have a finding in some file.
    pub(super) fn rules(&self, profile: Profile) -> Vec<&'static Rule> {
        RULES.iter().copied().filter(|rule| self.runs(rule, profile)).collect()
    }

    fn runs(&self, rule: &Rule, profile: Profile) -> bool {
        let CheckOptions { select, ignore, .. } = self.options;
        if has(ignore, rule.name) || has(ignore, rule.group.name()) && !has(select, rule.name) {
            return false;
        }
        let general = Setting::of(rule, &self.config.rules);
        let mut by_path = self.overrides.iter().filter_map(|(_, entry)| Setting::of(rule, &entry.rules));
        let is_on_somewhere =
            is_on(rule, profile, general) || by_path.any(|setting| is_on(rule, profile, Some(setting)));
        self.is_selected(rule, profile) || is_on_somewhere && (select.is_empty() || has(select, rule.group.name()))
    }

    /// `None` for a finding that is switched off where it is. `unset` holds unless the settings give a level.
    pub(super) fn level(&self, rule: &Rule, profile: Profile, unset: Severity, at: &Location) -> Option<Severity> {
        let asset = Asset::from_path(at.file.path());
        let by_path = self.overrides_for(&asset).find_map(|entry| Setting::of(rule, &entry.rules));
        let setting = by_path.or(Setting::of(rule, &self.config.rules));
        let is_off_by_path = by_path.is_some_and(|setting| setting.level == RuleLevel::Off);
        // Naming a rule on the command line turns it on again.
        let counts = is_on(rule, profile, setting) || self.is_selected(rule, profile) && !is_off_by_path;
        if !counts || is_ignored(rule, at) {
            return None;
        }
        Some(match setting.map(|setting| setting.level) {
            None | Some(RuleLevel::Off) => unset,
            Some(RuleLevel::Info) => Severity::Info,
            Some(RuleLevel::Warning) => Severity::Warning,
            Some(RuleLevel::Error) => Severity::Error,
        })
    }
}
