//! How files are named to a user.

use std::borrow::Cow;
use std::fmt;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use usdlook_stage::{absolute, normalize};

/// The folder that a user's relative paths start from, and that files are named from.
#[derive(Clone, Debug)]
pub struct WorkingDirectory(PathBuf);

impl WorkingDirectory {
    pub fn new(folder: &Path) -> Self {
        Self(absolute(folder))
    }

    /// That of the process at this moment. If it has been deleted, files keep their absolute names.
    pub fn current() -> Self {
        Self(std::env::current_dir().unwrap_or_default())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The absolute path of what the user calls `path`.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        normalize(&self.0.join(path))
    }

    /// What the user calls `file`, with `/` between names.
    pub fn name(&self, file: &Path) -> String {
        if file.is_absolute()
            && let Some(relative) = pathdiff::diff_paths(file, &self.0)
        {
            return with_slashes(&relative);
        }
        with_slashes(file)
    }
}

pub(crate) fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// An absolute path that is printed, as text or as JSON, from the working directory of that moment.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileName(PathBuf);

impl FileName {
    pub fn new(file: impl Into<PathBuf>) -> Self {
        Self(file.into())
    }

    pub fn absolute(&self) -> &Path {
        &self.0
    }
}

impl fmt::Display for FileName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&WorkingDirectory::current().name(&self.0))
    }
}

impl serde::Serialize for FileName {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl schemars::JsonSchema for FileName {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}
