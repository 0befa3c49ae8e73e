//! The packages that a stage has layers in.

use std::collections::BTreeSet;
use std::sync::Arc;

use usdlook_asset::PackageIndex;
use usdlook_diagnostic::{Diagnostic, Location, SourceFile};
use usdlook_stage::Asset;

use crate::context::Context;
use crate::{Finding, Rule};

impl Context<'_> {
    /// Each once, nested ones too. A package whose first layer USD cannot read is left to `syntax-error`.
    pub(crate) fn packages(&self) -> Vec<(Asset, Arc<PackageIndex>)> {
        let mut names = BTreeSet::new();
        for layer in self.stage.unsorted_layers() {
            let mut holder = &layer.anchor;
            while let Asset::Packaged { package, .. } = holder {
                names.insert(package.as_ref().clone());
                holder = package;
            }
        }
        let resolver = self.stage.resolver();
        let mut packages = Vec::new();
        for name in names {
            if let Ok(package) = resolver.index(&name)
                && package.data(package.first_entry()).is_ok()
            {
                packages.push((name, package));
            }
        }
        packages
    }
}

/// A finding that says of some entries of a package that they `are` something.
pub(crate) fn about_entries(rule: &'static Rule, package: &Asset, entries: &[&str], are: &str) -> Finding {
    let message = match entries {
        [only] => format!("`{only}` is {are}"),
        [first, second] => format!("`{first}` and `{second}` are {are}"),
        [first, others @ ..] => format!("`{first}` and {} more entries are {are}", others.len()),
        [] => format!("entries are {are}"),
    };
    at_package(rule, package, message).once_in_file_for(are)
}

pub(crate) fn at_package(rule: &'static Rule, package: &Asset, message: String) -> Finding {
    rule.finding(Diagnostic::new(Location::whole(&SourceFile::binary(package.to_path())), message))
}
