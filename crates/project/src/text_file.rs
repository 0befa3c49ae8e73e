use std::path::Path;

use usdlook_stage::Files;

/// For settings and baselines, which may be links to a device that never ends.
const MAX_TEXT_BYTES: u64 = 256 << 20;

/// A text file of the project, such as its settings, in any encoding that [`usdlook_asset::decode_text`] knows.
pub(crate) fn read_text(files: &dyn Files, file: &Path) -> std::io::Result<String> {
    let bytes = files.read(&usdlook_stage::absolute(file), MAX_TEXT_BYTES + 1)?;
    if bytes.len() as u64 > MAX_TEXT_BYTES {
        return Err(std::io::Error::other(format!(
            "the file is larger than the limit of {} MiB",
            MAX_TEXT_BYTES >> 20
        )));
    }
    let text = std::io::read_to_string(usdlook_asset::decode_text(&bytes[..]))?;
    if text.contains('\0') {
        return Err(std::io::Error::other(
            "the file is not text, or is UTF-16 without a byte-order mark; save it as UTF-8",
        ));
    }
    Ok(text)
}
