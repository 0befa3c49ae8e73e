//! Which findings count, and at what level: the command line, the settings, and comments in the files.

use std::collections::BTreeMap;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use usdlook_diagnostic::{Location, Severity, nearest};
use usdlook_lint::{RULES, Rule};
use usdlook_stage::Asset;

use super::CheckOptions;
use crate::config::RuleLevel;
use crate::{Config, Error};

type Levels = BTreeMap<String, RuleLevel>;

pub(super) struct Policy<'a> {
    options: &'a CheckOptions,
    levels: &'a Levels,
    overrides: Vec<(Gitignore, &'a Levels)>,
}

pub(crate) fn known_rule(name: &str) -> Result<&'static Rule, String> {
    usdlook_lint::rule(name).ok_or_else(|| match nearest(name, RULES.iter().map(|rule| rule.name)) {
        Some(meant) => format!("there is no rule `{name}`; did you mean `{meant}`?"),
        None => format!("there is no rule `{name}`; `usdlook rule` lists them"),
    })
}

pub(super) fn patterns(config: &Config, lines: &[String]) -> Result<Gitignore, Error> {
    let mut builder = GitignoreBuilder::new(config.root());
    let added = lines.iter().try_for_each(|line| builder.add_line(None, line.trim_start_matches("./")).map(drop));
    added.and_then(|()| builder.build()).map_err(|error| config.error(error.to_string()))
}

pub(super) fn is_match(patterns: &Gitignore, path: &std::path::Path) -> bool {
    !patterns.is_empty()
        && path.starts_with(patterns.path())
        && patterns.matched_path_or_any_parents(path, path.is_dir()).is_ignore()
}

impl<'a> Policy<'a> {
    pub(super) fn new(config: &'a Config, options: &'a CheckOptions) -> Result<Self, Error> {
        options
            .select
            .iter()
            .chain(&options.ignore)
            .try_for_each(|name| known_rule(name).map(drop))
            .map_err(Error::Usage)?;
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
        let by_path = self.overrides.iter().rev().find_map(|(paths, levels)| {
            levels.get(rule.name).filter(|_| asset.file().is_some_and(|file| is_match(paths, file)))
        });
        // Naming a rule on the command line turns it on again.
        let general = self.levels.get(rule.name).filter(|&&level| level != RuleLevel::Off || !self.is_selected(rule));
        let level = match by_path.or(general) {
            None => unset,
            Some(RuleLevel::Off) => return None,
            Some(RuleLevel::Info) => Severity::Info,
            Some(RuleLevel::Warning) => Severity::Warning,
            Some(RuleLevel::Error) => Severity::Error,
        };
        (!is_suppressed(rule, location)).then_some(level)
    }
}

/// `# usdlook: ignore[rule, …]`, at the end of the line or alone on the line above. Shaders write `//` for `#`.
fn is_suppressed(rule: &Rule, location: &Location) -> bool {
    let Some(span) = location.span else { return false };
    let (file, line) = (&location.file, location.file.line_span(span.start));
    let names_rule = |text: &str, must_be_alone: bool| {
        text.match_indices("usdlook:").any(|(at, marker)| {
            let before = text[..at].trim_end();
            let code = before.strip_suffix('#').or(before.strip_suffix("//"));
            let names =
                text[at + marker.len()..].trim_start().strip_prefix("ignore[").and_then(|rest| rest.split_once(']'));
            code.is_some_and(|code| if must_be_alone { code.trim().is_empty() } else { !ends_inside_string(code) })
                && names.is_some_and(|(names, _)| names.split(',').any(|name| name.trim() == rule.name))
        })
    };
    names_rule(file.slice(line), false)
        || line.start > 0 && names_rule(file.slice(file.line_span(line.start - 1)), true)
}

fn ends_inside_string(code: &str) -> bool {
    let mut open = None;
    let mut letters = code.chars();
    while let Some(letter) = letters.next() {
        match (open, letter) {
            (None, '#') => return false,
            (None, '"' | '\'' | '@') if letter != '@' || letters.as_str().contains('@') => open = Some(letter),
            (Some('"' | '\''), '\\') => _ = letters.next(),
            (Some(quote), _) if quote == letter => open = None,
            _ => {}
        }
    }
    matches!(open, Some('"' | '\''))
}
