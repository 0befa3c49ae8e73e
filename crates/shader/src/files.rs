//! Reads the text of shaders and manifests.

use std::path::Path;

use usdlook_asset::{Asset, ReadError, Resolver};

#[derive(Debug, thiserror::Error)]
pub(crate) enum TextError {
    #[error("cannot read the file: {0}")]
    Read(#[from] ReadError),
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
        matches!(self, Self::Read(ReadError::Missing))
    }
}

/// Refuses a file that is not evidently a shader, so that no finding can quote it.
pub(crate) fn read_shader(resolver: &Resolver, path: &Path) -> Result<String, TextError> {
    let text = read_text(resolver, path)?;
    let has_shader_name = ["wesl", "wgsl"].contains(&real_extension(resolver, path).as_str());
    if crate::recognize::is_evidently_shader(&text, has_shader_name) {
        Ok(text)
    } else if text.contains('\0') {
        Err(TextError::Encoding)
    } else {
        Err(TextError::NotAShader)
    }
}

/// The extension of the file that `path` leads to, through any links.
pub(crate) fn real_extension(resolver: &Resolver, path: &Path) -> String {
    let real = resolver.files().real_path(path).unwrap_or_else(|_| path.to_owned());
    Asset::from_path(&real).extension()
}

pub(crate) fn read_text(resolver: &Resolver, path: &Path) -> Result<String, TextError> {
    if let Some(text) = crate::builtin::text(path) {
        return Ok(text.into());
    }
    let bytes = resolver.read_start(&Asset::from_path(path), crate::limits::FILE_BYTES as u64 + 1)?;
    if bytes.len() > crate::limits::FILE_BYTES {
        return Err(TextError::TooLarge);
    }
    let text = String::from_utf8(bytes).map_err(|_| TextError::Encoding)?;
    match text.as_bytes().starts_with(usdlook_diagnostic::LFS_POINTER) {
        true => Err(TextError::LfsPointer),
        false => Ok(text),
    }
}
