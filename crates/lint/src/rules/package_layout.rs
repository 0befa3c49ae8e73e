use usdlook_asset::LayoutFault;
use usdlook_stage::Asset;

use crate::packages::{about_entries, at_package};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "package-layout",
    group: Group::Packages,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A `.usdz` with compressed or unaligned entries, or in the ZIP64 format",
    explanation: "\
USD reads the entries of a package in place. So each is stored without compression or encryption, and its data starts
at a multiple of 64 bytes. USD finds no entry after one that is in the ZIP64 format or was zipped as a stream. An
ordinary zip tool breaks these rules; `usdzip` keeps them.

Every package that the stage has a layer in is checked. One whose first entry is not a layer that USD can read is a
`syntax-error`.",
    fix: Some("Aligns the entries, if none is compressed."),
    checks: &[Check::Stage(check)],
};

const REPACK: &str = "pack it again with `usdzip`";

fn check(context: &Context) {
    for (name, package) in context.packages() {
        let faults = package.layout_faults();
        for fault in &faults {
            context.report(match fault {
                LayoutFault::EndsEarly { after, cause } => {
                    at_package(&RULE, &name, format!("USD finds no entry after `{after}`: {cause}"))
                }
                LayoutFault::NotStored(entries) => {
                    about_entries(&RULE, &name, entries, "compressed or encrypted").help(REPACK)
                }
                LayoutFault::Unaligned(entries) => {
                    let finding = about_entries(&RULE, &name, entries, "not aligned to 64 bytes");
                    if let (Asset::File(file), 1) = (&name, faults.len()) {
                        let op = UsdOp::AlignPackage { layer: file.clone() };
                        finding.fix(Some(Fix::safe("align the entries", vec![op])))
                    } else {
                        finding.help(REPACK)
                    }
                }
            });
        }
    }
}
