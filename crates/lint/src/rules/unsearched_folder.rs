use super::prelude::*;

pub static RULE: Rule = Rule {
    name: "unsearched-folder",
    group: Group::Files,
    profile: Profile::Default,
    severity: Severity::Info,
    summary: "A part of a folder that the search for layers and shaders leaves out",
    explanation: "\
A link to a folder is not followed, since it can lead anywhere on the disk. The files in it are checked only as far as
other layers use them. Name the link on the command line to search it, or under `exclude` in `usdlook.toml` to leave
it out in silence. A link to a folder that is searched anyway is not reported.

The rule also reports a work tree in which git cannot be run. There, tracked files that `.gitignore` matches are left
out with the untracked ones.",
    fix: None,
    // The search of a folder reports it.
    checks: &[],
};
