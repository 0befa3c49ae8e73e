use usdlook_diagnostic::Span;

use crate::fault::{Fault, Scan, excerpt};
use crate::scanner::Scanner;

const NEWEST_MINOR_VERSION: u8 = 4;

impl Scanner<'_> {
    /// Checks the first line. It is a comment to the rest of the grammar, so only a byte-order mark is skipped.
    pub(crate) fn header(&mut self) -> Scan<()> {
        if self.text.len() > crate::MAX_TEXT_BYTES {
            return Err(Fault::new(Span::default(), "a text layer cannot be larger than 4 GiB").fatal());
        }
        if self.text.starts_with('\u{feff}') {
            self.at = '\u{feff}'.len_utf8();
            return Err(Fault::new(self.since(0), "the file starts with a byte-order mark, which USD rejects")
                .help("save it as UTF-8 without a BOM"));
        }
        let line = &self.text[..self.line_end()];
        let fault = |message: &str| Fault::new(Span::new(0, line.floor_char_boundary(80)), message);
        if line.trim_end().contains('\r') {
            let fault = fault("the lines end with a carriage return alone, which USD does not read");
            return Err(fault.help("save the file with LF or CRLF line ends").fatal());
        }
        let Some(after) = line.strip_prefix("#usda ") else {
            let start = &self.text[..self.text.floor_char_boundary(1024)];
            return Err(if start.as_bytes().starts_with(usdlook_diagnostic::LFS_POINTER) {
                fault("this is a Git LFS pointer, not the layer itself").help("run `git lfs pull`").fatal()
            } else if start.trim().is_empty() {
                fault("the file is empty").help("the smallest layer is the line `#usda 1.0`")
            } else if start.contains('\0') {
                fault("the file is neither UTF-8 text nor a binary layer")
                    .help("if it is UTF-16, save it as UTF-8")
                    .fatal()
            } else if start.trim_start().starts_with('<') && !start.starts_with("<<<<<<<") {
                fault("this is HTML or XML, not a USD layer").fatal()
            } else if start.contains("#usda ") {
                fault("nothing may come before the header `#usda 1.0`")
            } else {
                fault("the file does not start with the header `#usda 1.0`")
            });
        };
        let version = after.trim_start_matches(' ').split([' ', '\t', '\r']).next().unwrap_or_default();
        let numbers: Option<Vec<u8>> = version.split('.').map(|part| part.parse().ok()).collect();
        match numbers.as_deref() {
            Some([1, minor] | [1, minor, _]) if *minor <= NEWEST_MINOR_VERSION => Ok(()),
            _ => Err(fault(&format!("`{}` is not a version of the text format", excerpt(version)))
                .help(format!("the versions are 1.0 to 1.{NEWEST_MINOR_VERSION}"))),
        }
    }
}
