//! Who owns a file, and who may read and write it.

use std::fs::File;
use std::io;
use std::path::Path;

/// A new file that no other user can open.
pub(super) fn create_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create_new(true).open(path)
}

/// Gives `to` the owner, group, mode, ACL and extended attributes of `from`. It fails if any cannot be given.
#[cfg(unix)]
pub(super) fn copy_attributes(from: &Path, to: &Path) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, chown};

    // There an ACL is no extended attribute, but a copy onto an existing file carries it.
    if cfg!(target_os = "macos") {
        std::fs::copy(from, to)?;
    }
    let (wanted, present) = (from.metadata()?, to.metadata()?);
    if (wanted.uid(), wanted.gid()) != (present.uid(), present.gid()) {
        chown(to, Some(wanted.uid()), Some(wanted.gid()))?;
    }
    let names = attribute_names(from)?;
    // A new file inherits the default ACL of its folder, which the old one may not have.
    for name in attribute_names(to)? {
        if !names.contains(&name) {
            xattr::remove(to, name)?;
        }
    }
    for name in names {
        if let Some(value) = xattr::get(from, &name)?
            && xattr::get(to, &name)?.as_ref() != Some(&value)
        {
            xattr::set(to, name, &value)?;
        }
    }
    if to.metadata()?.mode() != wanted.mode() {
        std::fs::set_permissions(to, wanted.permissions())?;
    }
    Ok(())
}

#[cfg(unix)]
fn attribute_names(file: &Path) -> io::Result<Vec<std::ffi::OsString>> {
    match xattr::list(file) {
        Ok(names) => Ok(names.collect()),
        Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}

/// The standard library cannot copy a security descriptor, so on Windows a file keeps its own by being overwritten.
#[cfg(not(unix))]
pub(super) fn copy_attributes(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
