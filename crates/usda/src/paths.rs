//! Scene paths, and which kinds each place in the grammar takes.

use usdlook_diagnostic::Span;
use usdlook_sdf::{Path, PathError, Token, is_identifier, is_property_name};

use crate::fault::{Fault, Scan, excerpt};
use crate::parser::Parser;

fn invalid(text: &str, span: Span, cause: impl std::fmt::Display) -> Fault {
    Fault::new(span, format!("`<{}>` is not a valid path here: {}", excerpt(text), excerpt(&cause.to_string())))
}

fn parse(anchor: Path, text: &str) -> Result<Path, PathError> {
    if text == "." || text.ends_with("../") {
        return Err(PathError::BadName(text.into()));
    }
    // A path through a relationship target, `/A.r[/B].x`, is kept as a property with that whole name.
    let Some((owner, inner)) = text.split_once('[') else { return Path::parse_from(anchor, text) };
    let bad = || PathError::BadName(text.into());
    let (target, after) = inner.rsplit_once(']').ok_or_else(bad)?;
    let (owner, mapper) = owner.strip_suffix(".mapper").map_or((owner, ""), |owner| (owner, ".mapper"));
    let owner = Path::parse_from(anchor, owner)?;
    Path::parse_from(anchor, target)?;
    let ends_well = after.strip_prefix('.').map_or(after.is_empty() && !mapper.is_empty(), is_property_name);
    if !owner.is_property() || !ends_well {
        return Err(bad());
    }
    Ok(owner.prim_path().property(Token::new(&format!("{}{mapper}[{inner}", owner.name()))))
}

/// Checks a path that stands where a value belongs, and so is never anchored.
pub(crate) fn check_syntax(text: &str, span: Span) -> Scan<()> {
    match parse(Path::root().child(Token::new("_")), text) {
        Ok(_) | Err(PathError::AboveRoot) => Ok(()),
        Err(_) if text.is_empty() => Ok(()),
        Err(error) => Err(invalid(text, span, error)),
    }
}

/// The prim that relative paths in the spec at `path` start from.
fn anchor_of(path: Path) -> Path {
    path.ancestors().find(|path| path.is_prim()).unwrap_or(Path::root())
}

impl<'a> Parser<'a> {
    fn resolve(&mut self, spec: Path, text: &'a str, span: Span) -> Scan<Path> {
        let failed = |error| invalid(text, span, error);
        if !text.starts_with('/') {
            return parse(anchor_of(spec), text).map_err(failed);
        }
        self.extend_last_parent(text).map_or_else(|| parse(Path::root(), text), Ok).map_err(failed)
    }

    /// Builds a plain path on its parent, which its neighbours share.
    fn extend_last_parent(&mut self, text: &'a str) -> Option<Path> {
        let slash = text.bytes().rposition(|byte| byte == b'/')?;
        let (parent_text, last) = (&text[..slash], &text[slash + 1..]);
        if self.last_parent.0 != parent_text {
            let parent = parent_text.parse().ok().filter(|parent: &Path| parent.is_prim())?;
            self.last_parent = (parent_text, parent);
        }
        let parent = self.last_parent.1;
        let dot = last.bytes().position(|byte| byte == b'.');
        let (prim, property) = dot.map_or((last, None), |dot| (&last[..dot], Some(&last[dot + 1..])));
        let fits = parent.element_count() + 2 <= usdlook_sdf::MAX_DEPTH;
        (fits && is_identifier(prim) && property.is_none_or(is_property_name)).then(|| {
            let prim = parent.child(Token::new(prim));
            property.map_or(prim, |property| prim.property(Token::new(property)))
        })
    }

    /// A connection or a relationship target, authored in the spec at `spec`.
    pub(crate) fn target_path(&mut self, spec: Path, connection: bool) -> Scan<Path> {
        let start = self.scanner.at;
        let text = self.scanner.path()?;
        let span = self.scanner.since(start);
        let path = self.resolve(spec, text, span)?;
        if path.is_root() {
            return Err(invalid(text, span, "it must name a prim or a property"));
        }
        if !path.has_variant() {
            return Ok(path);
        }
        match connection && !text.contains('{') {
            true => Ok(path.without_variants()),
            false if text.contains('{') => Err(invalid(text, span, "it cannot hold a variant selection")),
            false => Err(invalid(text, span, "it leads into a variant").help("write it as an absolute path")),
        }
    }

    /// The prim of an arc or a relocate; `None` for `<>`. Without a `spec` to start from, it must be absolute.
    pub(crate) fn optional_prim_path(&mut self, spec: Option<Path>) -> Scan<Option<Path>> {
        let start = self.scanner.at;
        let text = self.scanner.path()?;
        let span = self.scanner.since(start);
        if text.is_empty() {
            return Ok(None);
        }
        if spec.is_none() && !text.starts_with('/') {
            return Err(invalid(text, span, PathError::Relative));
        }
        match self.resolve(spec.unwrap_or(Path::root()), text, span)? {
            path if path.has_variant() => Err(invalid(text, span, "it cannot lead into a variant")),
            path if !path.is_prim() => Err(invalid(text, span, "it must name a prim")),
            path => Ok(Some(path)),
        }
    }

    pub(crate) fn prim_path(&mut self, spec: Path) -> Scan<Path> {
        let start = self.scanner.at;
        self.optional_prim_path(Some(spec))?.ok_or_else(|| invalid("", self.scanner.since(start), PathError::Empty))
    }
}
