//! The `.gitignore` patterns of the settings.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::{Config, Error, WorkingDirectory};

pub(super) fn patterns(config: &Config, lines: &[String]) -> Result<Gitignore, Error> {
    // Settings that were not read from a file have no folder of their own.
    let root = config.root().map_or_else(|| WorkingDirectory::current().path().to_owned(), Path::to_owned);
    let invalid = |error: ignore::Error| config.error(error.to_string());
    let mut builder = GitignoreBuilder::new(root);
    for line in lines {
        builder.add_line(None, line.trim_start_matches("./")).map_err(invalid)?;
    }
    builder.build().map_err(invalid)
}

pub(super) fn is_match(patterns: &Gitignore, path: &Path) -> bool {
    !patterns.is_empty()
        && path.starts_with(patterns.path())
        && patterns.matched_path_or_any_parents(path, path.is_dir()).is_ignore()
}
