//! What git records of each path, in the index or in a commit, and whether the work tree has the same.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::PathBuf;

use super::{Repository, records, split_record};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    File,
    Link,
    Submodule,
}

/// How the work tree stands to an entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Checkout {
    /// It has this content, which is quicker to read there, and may be nowhere else in a partial clone.
    Same,
    /// It has something else, or may have.
    Differs,
    /// A sparse checkout leaves the path out.
    LeftOut,
}

pub(super) struct Entry {
    pub(super) kind: Kind,
    /// The id of the blob, or of a submodule's commit.
    pub(super) object: String,
    pub(super) checkout: Checkout,
}

/// By absolute path.
pub(super) type Entries = BTreeMap<PathBuf, Entry>;

impl Kind {
    fn of_mode(mode: &str) -> Self {
        match mode {
            "120000" => Self::Link,
            "160000" => Self::Submodule,
            _ => Self::File,
        }
    }
}

impl Repository {
    pub(super) fn index(&self) -> io::Result<Entries> {
        let modified: HashSet<PathBuf> =
            self.paths(&["diff-files", "--name-only", "--ignore-submodules", "-z"])?.into_iter().collect();
        let mut entries = Entries::new();
        for (words, name) in records(&self.run(&["ls-files", "--stage", "-v", "-z"])?).filter_map(split_record) {
            let [tag, mode, object, _stage] = words[..] else { continue };
            let path = self.top.join(name);
            // Any tag but `H` marks a file that git does not compare with the work tree.
            let checkout = match tag {
                "H" if !modified.contains(&path) => Checkout::Same,
                "S" | "s" if path.symlink_metadata().is_err() => Checkout::LeftOut,
                _ => Checkout::Differs,
            };
            entries.insert(path, Entry { kind: Kind::of_mode(mode), object: object.into(), checkout });
        }
        Ok(entries)
    }

    /// The index as a commit would record it, without what `git add -N` only announces.
    pub(super) fn staged(&self) -> io::Result<Entries> {
        let mut entries = self.index()?;
        for announced in self.paths(&["diff-files", "--name-only", "--diff-filter=A", "-z"])? {
            entries.remove(&announced);
        }
        Ok(entries)
    }

    /// `tree` is the id of a tree or a commit.
    pub(super) fn entries_of(&self, tree: &str) -> io::Result<Entries> {
        let index = self.index()?;
        let mut entries = Entries::new();
        for (words, name) in records(&self.run(&["ls-tree", "-r", "-z", "--full-tree", tree])?).filter_map(split_record)
        {
            let [mode, _type, object] = words[..] else { continue };
            let (path, kind) = (self.top.join(name), Kind::of_mode(mode));
            let checkout = match index.get(&path) {
                Some(staged) if staged.object == object && staged.kind == kind => staged.checkout,
                _ => Checkout::Differs,
            };
            entries.insert(path, Entry { kind, object: object.into(), checkout });
        }
        Ok(entries)
    }
}
