//! Scene paths, and which kinds each place in the grammar takes.

use usdlook_diagnostic::Span;
use usdlook_sdf::path_expression::PathExpression;
use usdlook_sdf::{MAX_DEPTH, Path, PathError, Token, is_identifier, is_property_name};

use crate::fault::{Fault, Scan, excerpt};
use crate::parser::Parser;

fn invalid(text: &str, span: Span, cause: impl std::fmt::Display) -> Fault {
    Fault::new(span, format!("`<{}>` is not a valid path here: {}", excerpt(text), excerpt(&cause.to_string())))
}

/// Splits `/A.r[/B].x` into `/A.r` and `[/B].x`, and `/A.x.expression` into `/A.x` and `.expression`.
fn split_tail(text: &str) -> (&str, &str) {
    let head = text.split('[').next().unwrap_or(text);
    let last_name = head.rsplit(['/', '}']).next().unwrap_or(head);
    let second_dot = last_name.match_indices('.').nth(1).filter(|_| last_name != "..");
    text.split_at(second_dot.map_or(head.len(), |(at, _)| head.len() - last_name.len() + at))
}

fn parse_head(anchor: Path, text: &str) -> Result<Path, PathError> {
    let beyond_ups = text.trim_start_matches("../");
    if matches!(beyond_ups, "" | ".") && !text.is_empty()
        || beyond_ups.starts_with(['{', '/']) && !text.starts_with('/')
    {
        return Err(PathError::BadName(text.into()));
    }
    // `../.x` may lead to the root, which has no properties but takes the path.
    match beyond_ups.strip_prefix('.').filter(|name| is_property_name(name)) {
        Some(name) if beyond_ups != text => {
            let owner = Path::parse_from(anchor, text[..text.len() - beyond_ups.len()].trim_end_matches('/'))?;
            Ok(owner.property(Token::new(name)))
        }
        _ => Path::parse_from(anchor, text),
    }
}

/// What a path that goes on after a property ends in.
#[derive(Clone, Copy, PartialEq)]
enum Tail {
    /// `.r[/B].x`
    Attribute,
    /// `.x.mapper[/B.y]`
    Mapper,
    Other,
}

/// What follows the `[path]` that `text` starts with.
fn after_target(text: &str, depth: usize) -> Option<&str> {
    let mut open = 0_usize;
    let close = text.strip_prefix('[')?.find(|c| {
        open += usize::from(c == '[');
        c == ']' && open.checked_sub(1).map(|fewer| open = fewer).is_none()
    })?;
    (depth < MAX_DEPTH && check(&text[1..=close], depth + 1).is_ok()).then(|| &text[close + 2..])
}

fn tail_of(text: &str, depth: usize) -> Option<Tail> {
    if let Some(mapper) = text.strip_prefix(".mapper") {
        return match after_target(mapper, depth)? {
            "" => Some(Tail::Mapper),
            argument => is_identifier(argument.strip_prefix('.')?).then_some(Tail::Other),
        };
    }
    if text == ".expression" {
        return Some(Tail::Other);
    }
    let after = after_target(text, depth)?;
    let Some(attribute) = after.strip_prefix('.') else { return after.is_empty().then_some(Tail::Other) };
    let (name, rest) = attribute.split_at(attribute.find(['.', '[']).unwrap_or(attribute.len()));
    match rest {
        _ if !is_property_name(name) || depth >= MAX_DEPTH => None,
        "" => Some(Tail::Attribute),
        _ if rest.starts_with('[') => after_target(rest, depth)?.is_empty().then_some(Tail::Other),
        _ => tail_of(rest, depth + 1).map(|_| Tail::Other),
    }
}

/// Checks a path without anchoring it, so that it may climb any number of `..`.
fn check(text: &str, depth: usize) -> Result<(), PathError> {
    let (head, tail) = split_tail(text);
    let mut start = head;
    while let Some(rest) = start.strip_prefix("../").filter(|rest| rest.starts_with("..")) {
        start = rest;
    }
    let somewhere = Path::root().child(Token::new("_")).child(Token::new("_"));
    let head = parse_head(somewhere, start)?;
    match tail.is_empty() || head.is_property() && tail_of(tail, depth).is_some() {
        true => Ok(()),
        false => Err(PathError::BadName(tail.into())),
    }
}

/// A path through a relationship target, `/A.r[/B].x`, is kept as a property with that whole name.
fn parse(anchor: Path, text: &str) -> Result<Path, PathError> {
    let (head, tail) = split_tail(text);
    let head = parse_head(anchor, head)?;
    match tail {
        "" => Ok(head),
        _ if head.is_property() && matches!(tail_of(tail, 0), Some(Tail::Attribute | Tail::Mapper)) => {
            Ok(head.prim_path().property(Token::new(&format!("{}{tail}", head.name()))))
        }
        _ => Err(PathError::BadName(tail.into())),
    }
}

/// Checks a path that stands where a value belongs, and so is never anchored.
pub(crate) fn check_syntax(text: &str, span: Span) -> Scan<()> {
    if text.is_empty() {
        return Ok(());
    }
    check(text, 0).map_err(|error| invalid(text, span, error))?;
    // The text format is stricter about the names of variant sets than paths are.
    for selection in text.split('{').skip(1) {
        let set = selection.split('=').next().unwrap_or_default().trim();
        if set.starts_with('-') || !is_identifier(&set.replace('-', "_")) {
            return Err(invalid(text, span, PathError::BadName(set.into())));
        }
    }
    Ok(())
}

pub(crate) fn check_expression(text: &str, span: Span) -> Scan<()> {
    let invalid = |error| Fault::new(span, format!("`{}` is not a valid path expression: {error}", excerpt(text)));
    text.parse::<PathExpression>().map(drop).map_err(invalid)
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
        let fits = parent.element_count() + 2 <= MAX_DEPTH;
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
        if connection && text.ends_with(']') {
            return Err(invalid(text, span, "a connection cannot lead to a mapper"));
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

    /// Takes a prim path that climbs above the root, which a relocate reads as the empty path.
    pub(crate) fn eat_path_above_root(&mut self) -> bool {
        let mut ahead = self.scanner.clone();
        let names_prim = |text: &str| !text.replace("..", "").contains(['.', '{']);
        let found = ahead.path().is_ok_and(|text| text.starts_with("..") && names_prim(text) && check(text, 0).is_ok());
        if found {
            self.scanner = ahead;
        }
        found
    }

    pub(crate) fn prim_path(&mut self, spec: Path) -> Scan<Path> {
        let start = self.scanner.at;
        self.optional_prim_path(Some(spec))?.ok_or_else(|| invalid("", self.scanner.since(start), PathError::Empty))
    }
}
