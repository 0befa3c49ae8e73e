use std::str::FromStr;

use crate::{Element, MAX_DEPTH, Path, Token};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PathError {
    #[error("the path is empty")]
    Empty,
    #[error("the path must start with `/`")]
    Relative,
    #[error("`{0}` is not a valid name")]
    BadName(String),
    #[error("a variant selection is written `{{set=choice}}` after a prim")]
    BadVariant,
    #[error("`..` leads above the root")]
    AboveRoot,
    #[error("the path has more than {MAX_DEPTH} elements")]
    TooDeep,
}

pub fn is_identifier(text: &str) -> bool {
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return text.bytes().next().is_some_and(|first| !first.is_ascii_digit());
    }
    let mut chars = text.chars();
    chars.next().is_some_and(|c| c == '_' || unicode_ident::is_xid_start(c))
        && chars.all(unicode_ident::is_xid_continue)
}

pub fn is_property_name(text: &str) -> bool {
    if !text.is_ascii() {
        return text.split(':').all(is_identifier);
    }
    let mut starts_part = true;
    for byte in text.bytes() {
        match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => starts_part = false,
            b'0'..=b'9' if !starts_part => {}
            b':' if !starts_part => starts_part = true,
            _ => return false,
        }
    }
    !starts_part
}

pub fn is_variant_name(text: &str) -> bool {
    text.strip_prefix('.').unwrap_or(text).chars().all(|c| unicode_ident::is_xid_continue(c) || matches!(c, '|' | '-'))
}

impl Path {
    /// Reads an absolute path, or one relative to the prim `anchor`.
    pub fn parse_from(anchor: Path, text: &str) -> Result<Path, PathError> {
        if text.is_empty() {
            return Err(PathError::Empty);
        }
        let (mut path, mut rest) = text.strip_prefix('/').map_or((anchor, text), |rest| (Path::root(), rest));
        if text == "." {
            return Ok(path);
        }
        while !text.starts_with('/') && (rest == ".." || rest.starts_with("../")) {
            path = path.parent().ok_or(PathError::AboveRoot)?;
            rest = rest.get(3..).unwrap_or_default();
        }
        let name = |text: &str, valid: fn(&str) -> bool| match valid(text) {
            true => Ok(Token::new(text)),
            false => Err(PathError::BadName(text.into())),
        };
        while !rest.is_empty() {
            if path.element_count() >= MAX_DEPTH {
                return Err(PathError::TooDeep);
            }
            if let Some(property) = rest.strip_prefix('.').filter(|_| !path.is_root()) {
                return Ok(path.property(name(property, is_property_name)?));
            }
            if let Some(selection) = rest.strip_prefix('{').filter(|_| !path.is_root()) {
                let (selection, after) = selection.split_once('}').ok_or(PathError::BadVariant)?;
                let (set, choice) = selection.split_once('=').ok_or(PathError::BadVariant)?;
                let (set, choice) = (name(set.trim(), is_variant_name)?, name(choice.trim(), is_variant_name)?);
                (path, rest) = (path.append(Element::Variant { set, choice }), after);
                continue;
            }
            let end = rest.find(['/', '.', '{']).unwrap_or(rest.len());
            path = path.child(name(&rest[..end], is_identifier)?);
            rest = &rest[end..];
            if let Some(after) = rest.strip_prefix('/') {
                if after.is_empty() || after.starts_with(['.', '{']) {
                    return Err(PathError::BadName(after.into()));
                }
                rest = after;
            }
        }
        Ok(path)
    }
}

impl FromStr for Path {
    type Err = PathError;

    fn from_str(text: &str) -> Result<Path, PathError> {
        if !text.is_empty() && !text.starts_with('/') {
            return Err(PathError::Relative);
        }
        Path::parse_from(Path::root(), text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_property_name_is_identifiers_between_colons() {
        for name in ["a", "_1", "inputs:a1:B", "größe:x", "", ":", "a:", ":a", "a::b", "1a", "a:1", "a-b", "é:"] {
            assert_eq!(is_property_name(name), name.split(':').all(is_identifier), "{name}");
        }
    }

    #[test]
    fn anchors_relative_paths_and_refuses_bad_ones() {
        let anchor: Path = "/A/B".parse().unwrap();
        let read = |text| Path::parse_from(anchor, text).map(|path| path.to_string());
        assert_eq!(read("../C.inputs:x").unwrap(), "/A/C.inputs:x");
        assert_eq!(read(".x").unwrap(), "/A/B.x");
        assert_eq!(read("/Größe").unwrap(), "/Größe");
        assert_eq!(read("../../.."), Err(PathError::AboveRoot));
        for bad in ["/A/", "/A//B", "/1", "/A.x.y", "/.x", "/A{b}"] {
            assert!(read(bad).is_err(), "{bad}");
        }
    }
}
