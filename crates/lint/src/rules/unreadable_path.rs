use super::prelude::*;

pub static RULE: Rule = Rule {
    name: "unreadable-path",
    group: Group::Files,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A subfolder that cannot be read, or a link to a layer or shader that is not there",
    explanation: "\
What lies there is not checked, so the check cannot pass. The rest of the folder is checked as usual. Mend the
permissions or the link, or name the path under `exclude` in `usdlook.toml`.",
    fix: None,
    // The search of a folder reports it.
    checks: &[],
};
