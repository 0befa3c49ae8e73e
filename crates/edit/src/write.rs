//! Replaces files atomically, all or none, and only if nobody else has changed them.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tempfile::{Builder, TempPath};

use crate::refusal::Result;
use crate::{Refusal, RefusalKind};

/// `None` stands for no file.
#[derive(Clone, Copy)]
pub struct FileWrite<'a> {
    pub path: &'a Path,
    /// What the file held when it was read.
    pub before: Option<&'a [u8]>,
    pub after: Option<&'a [u8]>,
}

/// A file whose new content is on the disk beside it.
struct Staged<'a> {
    write: FileWrite<'a>,
    /// Where symbolic links lead, so that they stay links.
    target: PathBuf,
    new: Option<TempPath>,
    /// The old file under another name, so that putting it back needs no free space.
    old: Option<TempPath>,
}

fn failed(path: &Path, error: &io::Error) -> Refusal {
    let cause = error.to_string();
    // The temporary file that the library names in its errors means nothing to the user.
    let cause = cause.split(" at path ").next().unwrap_or_default();
    RefusalKind::Write.because(format!("`{}` cannot be written: {cause}", path.display()))
}

fn changed(path: &Path) -> Refusal {
    RefusalKind::Changed
        .because(format!("`{}` has changed since it was read", path.display()))
        .help("run the edit again")
}

/// Each file is always wholly old or wholly new. If any cannot be replaced, those already replaced are put back.
pub fn write_files(writes: &[FileWrite]) -> Result<()> {
    let writes = writes.iter().filter(|write| write.before != write.after);
    let staged = writes.map(|&write| {
        stage(write).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound if write.before.is_some() => changed(write.path),
            _ => failed(write.path, &error),
        })
    });
    let mut staged = staged.collect::<Result<Vec<_>>>()?;
    let mut targets = BTreeSet::new();
    if let Some(twice) = staged.iter().find(|file| !targets.insert(&file.target)) {
        return Err(RefusalKind::Conflict.because(format!("`{}` is edited under two names", twice.target.display())));
    }
    let folders = lock_folders(staged.iter().filter_map(|file| file.target.parent()).collect())?;
    let several = staged.len() > 1;
    for file in &mut staged {
        let present = match fs::read(&file.target) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            present => Some(present.map_err(|error| failed(file.write.path, &error))?),
        };
        if present.as_deref() != file.write.before {
            return Err(changed(file.write.path));
        }
        if several && present.is_some() {
            file.old = Some(keep_old(&file.target).map_err(|error| failed(file.write.path, &error))?);
        }
    }
    commit(staged)?;
    // Not every file system can sync a folder, and the files are in place either way.
    folders.iter().for_each(|folder| drop(folder.sync_all()));
    Ok(())
}

fn commit(mut staged: Vec<Staged>) -> Result<()> {
    for index in 0..staged.len() {
        let file = &mut staged[index];
        let replaced = match file.new.take() {
            Some(new) if file.write.before.is_none() => {
                new.persist_noclobber(&file.target).map_err(|failure| failure.error)
            }
            Some(new) => new.persist(&file.target).map_err(|failure| failure.error),
            None => fs::remove_file(&file.target),
        };
        let Err(error) = replaced else { continue };
        let mut refusal = failed(file.write.path, &error);
        for done in staged.drain(..index) {
            match done.old.map(|old| old.persist(&done.target)) {
                Some(Ok(())) => {}
                Some(Err(failure)) => {
                    let kept = failure.path.keep().unwrap_or_default();
                    refusal.message += &format!("; the old `{}` is now `{}`", done.target.display(), kept.display());
                }
                None => drop(fs::remove_file(&done.target)),
            }
        }
        return Err(refusal);
    }
    Ok(())
}

/// Makes other writers of this kind wait, where the system can lock a folder. A file's own lock would not do, as the
/// file is replaced. The order is fixed, so two writers cannot wait for each other.
fn lock_folders(folders: BTreeSet<&Path>) -> Result<Vec<File>> {
    const PATIENCE: Duration = Duration::from_secs(30);
    let start = Instant::now();
    let opened = folders.into_iter().filter_map(|path| Some((path, File::open(path).ok()?)));
    let locked = opened.map(|(path, folder)| {
        while let Err(TryLockError::WouldBlock) = folder.try_lock() {
            if start.elapsed() > PATIENCE {
                return Err(RefusalKind::Write.because(format!("another program keeps `{}` locked", path.display())));
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(folder)
    });
    locked.collect()
}

fn beside<T>(target: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<tempfile::NamedTempFile<T>> {
    Builder::new().prefix(".usdlook-").suffix(".tmp").make_in(target.parent().unwrap_or(target), make)
}

fn keep_old(target: &Path) -> io::Result<TempPath> {
    let link_or_copy = |name: &Path| match fs::hard_link(target, name) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => fs::copy(target, name).map(drop),
        linked => linked,
    };
    Ok(beside(target, link_or_copy)?.into_temp_path())
}

fn stage(write: FileWrite) -> io::Result<Staged> {
    let path = std::path::absolute(write.path)?;
    let (target, metadata) = match (write.before, path.parent().zip(path.file_name())) {
        (None, Some((folder, name))) => (folder.canonicalize()?.join(name), None),
        _ => (path.canonicalize()?, Some(path.metadata()?)),
    };
    if let Some(metadata) = &metadata {
        if metadata.permissions().readonly() {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
        }
        // Replacing a file needs no right to it, so ask whether writing it would be allowed.
        File::options().write(true).open(&target)?;
    }
    let mut staged = Staged { write, target, new: None, old: None };
    if let Some(bytes) = write.after {
        let mut new = beside(&staged.target, |name| File::create_new(name))?;
        if let Some(metadata) = metadata {
            keep_owner(new.as_file(), &metadata);
            new.as_file().set_permissions(metadata.permissions())?;
        }
        new.as_file_mut().write_all(bytes)?;
        new.as_file().sync_all()?;
        staged.new = Some(new.into_temp_path());
    }
    Ok(staged)
}

/// As far as this user may: the group usually, the owner rarely.
#[cfg(unix)]
fn keep_owner(file: &File, metadata: &fs::Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    let _ =
        fchown(file, Some(metadata.uid()), Some(metadata.gid())).or_else(|_| fchown(file, None, Some(metadata.gid())));
}

#[cfg(not(unix))]
fn keep_owner(_: &File, _: &fs::Metadata) {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_replacement_puts_back_the_files_before_it() {
        let folder = tempfile::tempdir().unwrap();
        let [a, new, b] = ["a", "new", "b"].map(|name| folder.path().join(name));
        [&a, &b].into_iter().for_each(|path| fs::write(path, "old").unwrap());
        let write = |path, before| stage(FileWrite { path, before, after: Some(b"new") }).unwrap();
        let mut staged = vec![write(&a, Some(b"old")), write(&new, None), write(&b, Some(b"old"))];
        staged[0].old = Some(keep_old(&a).unwrap());
        fs::remove_file(staged[2].new.as_ref().unwrap()).unwrap();
        assert_eq!(commit(staged).unwrap_err().kind, RefusalKind::Write);
        assert_eq!((fs::read(&a).unwrap(), fs::read(&b).unwrap()), (b"old".into(), b"old".into()));
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    }
}
