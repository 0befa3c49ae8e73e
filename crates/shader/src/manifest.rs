//! `wesl.toml`: where a package's modules are, and which packages it may import.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use usdlook_asset::Resolver;
use usdlook_diagnostic::{Diagnostic, Location, SourceFile};

use crate::files::{read_text, real_extension};

pub const MANIFEST_FILE: &str = "wesl.toml";

/// The parts of the file that say where modules are. `root` stands at the top or in a `[package]` table.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Manifest {
    root: Option<PathBuf>,
    package: Option<Box<Manifest>>,
    dependencies: Option<toml::Value>,
}

impl Manifest {
    /// `None` if there is no such file.
    pub(crate) fn read(resolver: &Resolver, path: &Path) -> Result<Option<Self>, Box<Diagnostic>> {
        let text = match read_text(resolver, path) {
            Ok(text) => text,
            Err(error) if error.is_absence() => return Ok(None),
            Err(error) => {
                let location = Location::whole(&SourceFile::binary(path));
                return Err(Diagnostic::new(location, error.to_string()).into());
            }
        };
        let error = match toml::from_str(&text) {
            Ok(manifest) => return Ok(Some(manifest)),
            Err(error) => error,
        };
        let diagnostic = if real_extension(resolver, path) == "toml" && is_evidently_manifest(&text) {
            let location = Location { file: SourceFile::new(path, text), span: error.span().map(Into::into) };
            Diagnostic::new(location, format!("invalid `{MANIFEST_FILE}`: {}", error.message()))
        } else {
            let message = format!("this is not a `{MANIFEST_FILE}`: it has no `edition`, `root` or `[dependencies]`");
            Diagnostic::new(Location::whole(&SourceFile::binary(path)), message)
        };
        Err(diagnostic.into())
    }

    /// The folder or file that `package::` names, from the manifest's folder.
    pub(crate) fn root(&self) -> &Path {
        let in_table = self.package.as_ref().and_then(|package| package.root.as_deref());
        self.root.as_deref().or(in_table).unwrap_or(Path::new("shaders"))
    }

    /// The name and relative folder of each dependency that is given by `path`.
    pub(crate) fn path_dependencies(&self) -> Vec<(&str, &Path)> {
        let Some(toml::Value::Table(dependencies)) = &self.dependencies else { return Vec::new() };
        let mut found = Vec::new();
        for (name, dependency) in dependencies {
            if let Some(path) = dependency.get("path").and_then(toml::Value::as_str) {
                found.push((name.as_str(), Path::new(path)));
            }
        }
        found
    }
}

/// The file may be a link to a private one, which a finding must not quote.
fn is_evidently_manifest(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').lines().any(|line| {
        let key = line.split('=').next().unwrap_or_default().trim();
        matches!(key, "edition" | "root" | "[package]" | "[dependencies]")
    })
}
