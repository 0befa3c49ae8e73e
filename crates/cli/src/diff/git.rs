//! The files of a git revision, under the paths that they have in the working tree.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};
use usdlook_diagnostic::LFS_POINTER;
use usdlook_stage::{Disk, Files, normalize};

use crate::Error;

const MOST_LINKS: usize = 40;

enum Entry {
    File { object: String, size: u64 },
    Link { object: String },
    Submodule { commit: String, opened: OnceLock<Option<Arc<Revision>>> },
}

pub(crate) struct Revision {
    /// Of the working tree, without symbolic links.
    top: PathBuf,
    /// By absolute path.
    entries: BTreeMap<PathBuf, Entry>,
}

/// Where a path of the working tree leads in the revision.
enum Found<'r> {
    File {
        object: &'r str,
        size: u64,
        path: PathBuf,
    },
    In(&'r Revision, PathBuf),
    /// Outside the repository or ignored by it, so it has no older state.
    OnDisk(PathBuf),
    Missing(PathBuf),
}

fn git(folder: &Path, arguments: &[&OsStr]) -> io::Result<Vec<u8>> {
    let mut command = Command::new("git");
    // A partial clone would otherwise fetch what it lacks.
    command.arg("-C").arg(folder).args(arguments).env("GIT_NO_LAZY_FETCH", "1").stdin(Stdio::null());
    // In a hook these name the hook's repository, and would make `folder` its top.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    let output =
        command.output().map_err(|error| io::Error::new(error.kind(), format!("git cannot be run: {error}")))?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(io::Error::other(
            String::from_utf8_lossy(&output.stderr).trim().trim_start_matches("fatal: ").to_owned(),
        )),
    }
}

fn git_text(folder: &Path, arguments: &[&str]) -> io::Result<String> {
    let arguments: Vec<&OsStr> = arguments.iter().map(OsStr::new).collect();
    Ok(String::from_utf8_lossy(&git(folder, &arguments)?).trim_end_matches('\n').to_owned())
}

impl Revision {
    /// The revision called `name` of the repository that holds `file`.
    pub(crate) fn open(file: &Path, name: &str) -> Result<Self, Error> {
        let folder = file.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(file);
        let failed = |error| Error::Usage(format!("`--git {name}`: {error}"));
        let top =
            git_text(folder, &["rev-parse", "--show-toplevel"]).and_then(std::fs::canonicalize).map_err(failed)?;
        let tree =
            git_text(&top, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{tree}}")]);
        let tree = tree.map_err(|_| failed(io::Error::other("the repository has no such revision")))?;
        Self::of_tree(top, &tree).map_err(failed)
    }

    fn of_tree(top: PathBuf, tree: &str) -> io::Result<Self> {
        let listing = git_text(&top, &["ls-tree", "-r", "-l", "-z", "--full-tree", tree])?;
        let entries = listing.split('\0').filter_map(|line| {
            let (fields, name) = line.split_once('\t')?;
            let entry = match fields.split_whitespace().collect::<Vec<_>>()[..] {
                ["120000", _, object, _] => Entry::Link { object: object.into() },
                [_, "commit", commit, _] => Entry::Submodule { commit: commit.into(), opened: OnceLock::new() },
                [_, _, object, size] => Entry::File { object: object.into(), size: size.parse().unwrap_or_default() },
                _ => return None,
            };
            Some((top.join(name), entry))
        });
        Ok(Self { entries: entries.collect(), top })
    }

    fn blob(&self, object: &str) -> io::Result<Vec<u8>> {
        git(&self.top, &["cat-file", "blob", object].map(OsStr::new))
    }

    /// The path with the links on the way into the working tree resolved.
    fn entering(&self, path: &Path) -> Option<PathBuf> {
        if path.starts_with(&self.top) {
            return Some(path.into());
        }
        let mut above: Vec<&Path> = path.ancestors().collect();
        above.reverse();
        above.into_iter().find_map(|folder| {
            let real = folder.canonicalize().ok().filter(|real| real.starts_with(&self.top))?;
            Some(normalize(&real.join(path.strip_prefix(folder).ok()?)))
        })
    }

    fn find(&self, path: &Path) -> Found<'_> {
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let Some(inside) = self.entering(&path) else { return Found::OnDisk(path) };
            path = inside;
            match path.ancestors().find_map(|above| self.entries.get_key_value(above)) {
                Some((file, Entry::File { object, size })) if *file == path => {
                    return Found::File { object, size: *size, path };
                }
                Some((link, Entry::Link { object })) => {
                    let target = String::from_utf8_lossy(&self.blob(object).unwrap_or_default()).into_owned();
                    path = normalize(&link.with_file_name(target).join(path.strip_prefix(link).unwrap_or(&path)));
                }
                Some((top, Entry::Submodule { commit, opened })) => {
                    return match opened.get_or_init(|| Self::of_tree(top.clone(), commit).ok().map(Arc::new)) {
                        Some(submodule) => Found::In(submodule, path),
                        None => Found::Missing(path),
                    };
                }
                None if path.is_file() && self.ignores(&path) => return Found::OnDisk(path),
                _ => break,
            }
        }
        Found::Missing(path)
    }

    fn ignores(&self, path: &Path) -> bool {
        git(&self.top, &["check-ignore".as_ref(), "--quiet".as_ref(), path.as_os_str()]).is_ok()
    }

    /// The file that a Git LFS pointer stands for, from the local store or from the working tree.
    fn large_file(&self, pointer: &[u8], path: &Path) -> Option<Vec<u8>> {
        let digest = str::from_utf8(pointer).ok()?.lines().find_map(|line| line.strip_prefix("oid sha256:"))?;
        let digest =
            Some(digest).filter(|digest| digest.len() == 64 && digest.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
        let store = self.top.join(git_text(&self.top, &["rev-parse", "--git-common-dir"]).ok()?).join("lfs/objects");
        let stored = std::fs::read(store.join(&digest[..2]).join(&digest[2..4]).join(digest)).ok();
        stored.or_else(|| std::fs::read(path).ok().filter(|bytes| format!("{:x}", Sha256::digest(bytes)) == digest))
    }
}

impl Files for Revision {
    fn size(&self, path: &Path) -> Option<u64> {
        match self.find(path) {
            Found::File { size, .. } => Some(size),
            Found::In(submodule, path) => submodule.size(&path),
            Found::OnDisk(path) => Disk.size(&path),
            Found::Missing(_) => None,
        }
    }

    fn read(&self, path: &Path, most: u64) -> io::Result<Vec<u8>> {
        match self.find(path) {
            Found::File { object, path, .. } => {
                let blob = self.blob(object)?;
                let large = blob.starts_with(LFS_POINTER).then(|| self.large_file(&blob, &path)).flatten();
                let mut bytes = large.unwrap_or(blob);
                bytes.truncate(most.try_into().unwrap_or(usize::MAX));
                Ok(bytes)
            }
            Found::In(submodule, path) => submodule.read(&path, most),
            Found::OnDisk(path) => Disk.read(&path, most),
            Found::Missing(_) => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        match self.find(folder) {
            Found::In(submodule, folder) => submodule.list(&folder),
            Found::OnDisk(folder) => Disk.list(&folder),
            Found::File { .. } => Vec::new(),
            Found::Missing(folder) => {
                let below = self.entries.range(folder.clone()..).map_while(|(path, _)| path.strip_prefix(&folder).ok());
                let mut names: Vec<OsString> = below.filter_map(|path| path.iter().next()).map(Into::into).collect();
                names.dedup();
                names
            }
        }
    }
}
