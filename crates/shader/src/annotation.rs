//! The grammar of one `//!@` line.

use std::ops::Range;

use usdlook_diagnostic::nearest;

use crate::{Bounds, ParamValue, TextureKind};

pub(crate) const MARKER: &str = "//!@";

const KEYWORDS: [&str; 6] = ["ui", "default", "engine", "interface", "capability", "texture"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Annotation<'a> {
    pub keyword: &'a str,
    /// The field, texture or id that the line is about.
    pub subject: &'a str,
    pub subject_range: Range<usize>,
    pub meaning: Result<Meaning, Malformed>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Meaning {
    Ui(Control, Option<String>),
    Default(Vec<f64>),
    Engine,
    Interface,
    Capability,
    Texture(TextureKind, Option<String>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Control {
    Slider(Bounds),
    Integer(Bounds),
    Color,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Malformed {
    pub message: String,
    pub help: Option<String>,
}

fn split_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

/// Reads a comment that starts with [`MARKER`].
pub(crate) fn parse(comment: &str) -> Annotation<'_> {
    let line = comment.strip_prefix(MARKER).unwrap_or(comment);
    let words_end = line.find('"').into_iter().chain(line.find("//")).min().unwrap_or(line.len());
    let (keyword, rest) = split_word(line[..words_end].trim_start());
    let start = comment.len() - line.len() + words_end - rest.len();
    let (subject, arguments) = split_word(rest);
    let meaning = if KEYWORDS.contains(&keyword) {
        let meaning =
            label(&line[words_end..]).and_then(|label| meaning(keyword, subject, arguments.trim_end(), label));
        meaning.map_err(|message| Malformed { message, help: Some(format!("write {}", usage(keyword))) })
    } else {
        let help = match nearest(keyword, KEYWORDS) {
            Some(near) => format!("did you mean `{MARKER}{near}`?"),
            None => format!("the annotations are {}", KEYWORDS.join(", ")),
        };
        Err(Malformed { message: format!("unknown annotation `{MARKER}{keyword}`"), help: Some(help) })
    };
    Annotation { keyword, subject, subject_range: start..start + subject.len(), meaning }
}

fn usage(keyword: &str) -> &'static str {
    match keyword {
        "ui" => r#"`//!@ui NAME MIN MAX "Label"`, `//!@ui NAME int MIN MAX "Label"` or `//!@ui NAME color "Label"`"#,
        "default" => "`//!@default NAME VALUE`, with a number for each component",
        "engine" => "`//!@engine NAME`",
        "interface" => "`//!@interface ID`",
        "capability" => "`//!@capability ID`",
        _ => r#"`//!@texture NAME color|data|normal "Label"`"#,
    }
}

/// Reads what follows the words: a quoted label, a comment, both or neither.
fn label(tail: &str) -> Result<Option<String>, String> {
    let Some(quoted) = tail.strip_prefix('"') else { return Ok(None) };
    let (label, rest) = quoted.split_once('"').ok_or("the label has no closing quote")?;
    match rest.trim() {
        rest if rest.is_empty() || rest.starts_with("//") => Ok(Some(label.into())),
        rest => Err(format!("unexpected `{rest}` after the label")),
    }
}

fn meaning(keyword: &str, subject: &str, arguments: &str, label: Option<String>) -> Result<Meaning, String> {
    let numbers = |text| ParamValue::parse_numbers(text).map_err(|error| error.to_string());
    let bounds = |text| match numbers(text)?[..] {
        [min, max] if min <= max => Ok(Bounds { min, max }),
        [min, max] => Err(format!("the minimum {min} is above the maximum {max}")),
        _ => Err("expected a minimum and a maximum".to_owned()),
    };
    match (keyword, split_word(arguments)) {
        _ if subject.is_empty() => Err(format!("`{MARKER}{keyword}` needs a name")),
        ("ui", ("color", "")) => Ok(Meaning::Ui(Control::Color, label)),
        ("ui", ("int", rest)) => Ok(Meaning::Ui(Control::Integer(bounds(rest)?), label)),
        ("ui", _) => Ok(Meaning::Ui(Control::Slider(bounds(arguments)?), label)),
        ("texture", ("", _)) => Ok(Meaning::Texture(TextureKind::default(), label)),
        ("texture", _) => match TextureKind::ALL.into_iter().find(|kind| kind.name() == arguments) {
            Some(kind) => Ok(Meaning::Texture(kind, label)),
            None => Err(format!("unknown kind of texture `{arguments}`")),
        },
        _ if label.is_some() => Err(format!("`{MARKER}{keyword}` takes nothing in quotes")),
        ("default", _) => Ok(Meaning::Default(numbers(arguments)?)),
        _ if !arguments.is_empty() => Err(format!("unexpected `{arguments}` after `{subject}`")),
        ("engine", _) => Ok(Meaning::Engine),
        ("interface", _) => Ok(Meaning::Interface),
        _ => Ok(Meaning::Capability),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn words_are_split_by_any_space_and_a_comment_may_follow() {
        let annotation = parse("//!@ui\tscale  0,\u{a0}8 \"Rate (m//s)\" // why");
        assert_eq!(annotation.subject_range, 7..12);
        let slider = Control::Slider(Bounds { min: 0.0, max: 8.0 });
        assert_eq!(annotation.meaning, Ok(Meaning::Ui(slider, Some("Rate (m//s)".into()))));
        assert_eq!(parse("//!@default tint 1, 2 3// \"c\"").meaning, Ok(Meaning::Default(vec![1.0, 2.0, 3.0])));
    }

    proptest! {
        #[test]
        fn the_subject_lies_where_it_is_said_to(
            line in r#"(ui|default|engine|texture|interface|capability|int|color|data|nan|[-0-9.e,"/ \t]|\PC){0,24}"#
        ) {
            let comment = format!("{MARKER}{line}");
            let annotation = parse(&comment);
            prop_assert_eq!(&comment[annotation.subject_range], annotation.subject);
        }
    }
}
