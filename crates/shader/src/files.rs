use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Where shaders and textures come from: the disk, a package, a git revision.
pub trait FileReader: Send + Sync {
    /// The file's bytes. The caller refuses more than `limit`, so a reader may stop one byte past it.
    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>>;

    /// The files in a folder, in any order. Used to find the modules that declare a `#define_import_path`.
    fn files_in(&self, _folder: &Path) -> Vec<PathBuf> {
        Vec::new()
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl FileReader for Disk {
    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn files_in(&self, folder: &Path) -> Vec<PathBuf> {
        let entries = std::fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
        entries.map(|entry| folder.join(entry.file_name())).collect()
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum TextError {
    #[error("cannot read the file: {0}")]
    Io(#[from] io::Error),
    #[error("the file is larger than the limit of {} KiB for a shader", crate::limits::FILE_BYTES >> 10)]
    TooLarge,
    #[error("the file is not UTF-8 text; save it as UTF-8")]
    Encoding,
    #[error("the file is a Git LFS pointer; run `git lfs pull`")]
    LfsPointer,
    #[error("the file is not a shader: it does not start with a WESL declaration, and has no entry point or binding")]
    NotAShader,
}

impl TextError {
    /// Whether there is no file at all, as opposed to one that cannot be used.
    pub(crate) fn is_absence(&self) -> bool {
        matches!(self, Self::Io(error) if error.kind() != io::ErrorKind::PermissionDenied)
    }
}

/// Refuses a file that is not evidently a shader, so that no finding can quote it.
pub(crate) fn read_shader(reader: &dyn FileReader, path: &Path) -> Result<String, TextError> {
    let text = read_text(reader, path)?;
    if crate::recognize::is_evidently_shader(&text) {
        Ok(text)
    } else if text.contains('\0') {
        Err(TextError::Encoding)
    } else {
        Err(TextError::NotAShader)
    }
}

pub(crate) fn read_text(reader: &dyn FileReader, path: &Path) -> Result<String, TextError> {
    if let Some(text) = crate::builtin::text(path) {
        return Ok(text.into());
    }
    let bytes = reader.read(path, crate::limits::FILE_BYTES as u64)?;
    if bytes.len() > crate::limits::FILE_BYTES {
        return Err(TextError::TooLarge);
    }
    let text = String::from_utf8(bytes).map_err(|_| TextError::Encoding)?;
    match text.as_bytes().starts_with(usdlook_diagnostic::LFS_POINTER) {
        true => Err(TextError::LfsPointer),
        false => Ok(text),
    }
}
