use usdlook_asset::is_allowed_in_package;

use crate::packages::about_entries;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "package-file-type",
    group: Group::Packages,
    profile: Profile::Publish,
    severity: Severity::Error,
    summary: "A `.usdz` that holds a kind of file that the format does not allow",
    explanation: "\
A package holds layers (`usd`, `usda`, `usdc`, `usdz`), images (`png`, `jpg`, `jpeg`, `exr`, `avif`) and audio (`m4a`,
`mp3`, `wav`), with their extensions in lower case. A viewer need not read anything else, and may refuse the package.",
    fix: None,
    checks: &[Check::Stage(check)],
};

fn check(context: &Context) {
    for (name, package) in context.packages() {
        let foreign: Vec<&str> = package.entries().filter(|entry| !is_allowed_in_package(entry)).collect();
        if !foreign.is_empty() {
            context.report(about_entries(&RULE, &name, &foreign, "of no file type that a package may hold"));
        }
    }
}
