mod drawing;

use std::io::Write;

use usdlook_lint::{Group, RULES, Rule};

use self::drawing::{DRAWING_FINDINGS, DrawingFinding};
use usdlook_project::known_rule;

use super::Outcome;
use crate::{Error, Level, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A rule, or a group to list; without one, all rules are listed
    name: Option<String>,
    /// Print the whole reference, as Markdown
    #[arg(long, conflicts_with = "name")]
    all: bool,
}

const INTRODUCTION: &str = "\
# Rules

`usdlook rule NAME` prints one of these sections, and `usdlook rule --all` this page. [Checking](checking.md) tells how
to change a rule's level or leave out a finding. The last sections explain what only `render`, `view` and `run` report.
";

fn level(rule: &Rule) -> &'static str {
    Level::from(rule.severity).name()
}

fn section(rule: &Rule) -> String {
    let fix = rule.fix.map(|fix| format!("\n**Fix:** {fix}\n")).unwrap_or_default();
    let Rule { name, summary, explanation, .. } = rule;
    let (level, group, profile) = (level(rule), rule.group.name(), rule.profile.name());
    format!("## {name}\n\n{summary}. Level: {level}. Group: `{group}`. Profile: `{profile}`.\n\n{explanation}\n{fix}")
}

/// The rules by their groups.
fn listed() -> Vec<&'static Rule> {
    let mut rules = RULES.to_vec();
    rules.sort_by_key(|rule| rule.group);
    rules
}

fn line(rule: &Rule) -> String {
    let (group, profile) = (rule.group.name(), rule.profile.name());
    format!("{:<30} {:<8} {group:<12} {profile:<8} {}\n", rule.name, level(rule), rule.summary)
}

fn drawing_section(finding: &DrawingFinding) -> String {
    let DrawingFinding { name, summary, explanation } = finding;
    format!("## {name}\n\n{summary}. Reported when a scene is drawn, not by `check`.\n\n{explanation}\n")
}

fn reference() -> String {
    let row = |rule: &&Rule| {
        format!(
            "| [`{0}`](#{0}) | {1} | {2} | {3} | {4} | {5} |\n",
            rule.name,
            rule.group.name(),
            rule.profile.name(),
            level(rule),
            if rule.fix.is_some() { "yes" } else { "" },
            rule.summary
        )
    };
    let sections = listed().into_iter().map(section).chain(DRAWING_FINDINGS.iter().map(drawing_section));
    let sections: String = sections.map(|section| format!("\n{section}")).collect();
    format!(
        "{INTRODUCTION}\n| Rule | Group | Profile | Level | Fix | Finds |\n|---|---|---|---|---|---|\n{}{sections}",
        listed().iter().map(row).collect::<String>()
    )
}

pub(crate) fn run(args: Args) -> Result<Outcome, Error> {
    let text = match args.name {
        Some(name) if Group::named(&name).is_some() => {
            RULES.iter().copied().filter(|rule| rule.goes_by(&name)).map(line).collect()
        }
        Some(name) => match DRAWING_FINDINGS.iter().find(|finding| finding.name == name) {
            Some(finding) => drawing_section(finding),
            None => section(known_rule(&name).map_err(Error::Usage)?),
        },
        None if args.all => reference(),
        None => listed().into_iter().map(line).collect(),
    };
    let mut out = terminal::stdout();
    out.write_all(text.as_bytes()).and_then(|()| out.flush())?;
    Ok(Outcome::Success)
}
