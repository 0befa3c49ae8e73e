//! Applies `//!@` annotations to a reflected schema.

use std::collections::hash_map::Entry;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_diagnostic::{Diagnostic, Location, nearest};

use crate::annotation::{self, Annotation, Control, MARKER, Meaning};
use crate::modules::ModuleFile;
use crate::tokens::{self, Kind, Token};
use crate::{Field, FieldType, Presentation, Problem, ProblemKind, Schema};

/// `struct Material` as a file spells it, before any condition is applied.
pub(crate) struct WrittenStruct<'a> {
    pub name: Range<usize>,
    pub body: Range<usize>,
    pub tokens: Vec<Token<'a>>,
}

impl<'a> WrittenStruct<'a> {
    pub(crate) fn find(text: &'a str) -> Option<Self> {
        let all: Vec<Token> = tokens::code(text).collect();
        let start = all.windows(2).position(|pair| pair[0].text == "struct" && pair[1].text == "Material")?;
        let tokens: Vec<Token> = all[start + 2..].iter().take_while(|token| token.text != "}").copied().collect();
        let end = all.get(start + 2 + tokens.len()).map_or(text.len(), |brace| brace.start);
        Some(Self { name: all[start + 1].range(), body: all[start + 1].start..end, tokens })
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = &Token<'a>> {
        let declares = |three: &&[Token]| three[0].kind == Kind::Word && three[1].text == ":" && three[2].text != ":";
        self.tokens.windows(3).filter(declares).map(|three| &three[0])
    }
}

pub(crate) fn comments(file: &ModuleFile) -> impl Iterator<Item = Token<'_>> {
    tokens::scan(&file.translation.code)
        .filter(|token| token.kind == Kind::LineComment && token.text.starts_with(MARKER))
}

/// Annotates the schema, if there is one, and gives the fields for which a default was written, well or badly.
pub(crate) fn annotate<'a>(
    mut schema: Option<&mut Schema>,
    files: &[&'a ModuleFile],
    problems: &mut Vec<Problem>,
) -> FxHashSet<&'a str> {
    let mut declared = FxHashSet::default();
    for file in files {
        declared.extend(WrittenStruct::find(file.source.text()).iter().flat_map(|s| s.members().map(|m| m.text)));
        let words: Vec<&str> = tokens::code(file.source.text()).map(|token| token.text).collect();
        declared.extend(words.windows(2).filter(|pair| pair[0] == "var").map(|pair| pair[1]));
    }
    let mut first_said: FxHashMap<(&str, &str), (Meaning, &str, Location)> = FxHashMap::default();
    let mut defaulted = FxHashSet::default();
    for file in files {
        let body = WrittenStruct::find(file.source.text()).map(|written| written.body).unwrap_or_default();
        for comment in comments(file) {
            let annotation = annotation::parse(comment.text);
            let Annotation { keyword, subject, .. } = annotation;
            let line = file.at(comment.start..comment.start + comment.text.trim_end().len());
            let mut report = |diagnostic| problems.push(ProblemKind::BadAnnotation.at(diagnostic));
            if keyword == "default" || annotation.meaning.is_err() {
                defaulted.insert(subject);
            }
            let meaning = match annotation.meaning {
                _ if body.contains(&comment.start) => {
                    report(
                        Diagnostic::new(line, "an annotation inside `Material` has no effect")
                            .help("move it above the struct"),
                    );
                    continue;
                }
                Ok(meaning) => meaning,
                Err(malformed) => {
                    report(Diagnostic { help: malformed.help, ..Diagnostic::new(line, malformed.message) });
                    continue;
                }
            };
            match first_said.entry((keyword, if meaning == Meaning::Interface { "" } else { subject })) {
                Entry::Vacant(slot) => drop(slot.insert((meaning.clone(), subject, line.clone()))),
                Entry::Occupied(earlier) => {
                    let (said, about, place) = earlier.get();
                    if (said, *about) != (&meaning, subject) {
                        let message = format!("`{MARKER}{keyword} {subject}` contradicts an earlier line");
                        report(Diagnostic::new(line, message).related(place.clone(), "this one counts"));
                    }
                    continue;
                }
            }
            let Some(schema) = schema.as_deref_mut() else { continue };
            let range = annotation.subject_range;
            let name = file.at(comment.start + range.start..comment.start + range.end);
            let is_active = schema.field(subject).is_some() || schema.texture(subject).is_some();
            match apply(schema, subject, meaning, &name) {
                Ok(()) => {}
                // A feature has switched the declaration off.
                Err(Fault::Unknown(..)) if declared.contains(subject) && !is_active => {}
                Err(Fault::Unknown(what, suggestion)) => {
                    report(Diagnostic::new(name, format!("the shader has no {what} `{subject}`")).suggest(suggestion));
                }
                Err(Fault::Misfit(message)) => report(Diagnostic::new(line, message)),
            }
        }
    }
    for field in schema.iter().flat_map(|schema| &schema.fields).filter(|field| !field.engine) {
        let written = first_said.get(&("default", field.name.as_str()));
        problems.extend(written.and_then(|(_, _, line)| default_out_of_range(field, line)));
    }
    defaulted
}

fn default_out_of_range(field: &Field, line: &Location) -> Option<Problem> {
    let (default, range) = field.default.zip(field.range).filter(|(default, range)| !range.contains(default))?;
    let message =
        format!("the default {default} is outside {}..{}, the range of `{}`", range.min, range.max, field.name);
    Some(ProblemKind::DefaultOutOfRange.at(Diagnostic::new(line.clone(), message)))
}

enum Fault {
    /// What was sought, and the nearest name.
    Unknown(&'static str, Option<String>),
    Misfit(String),
}

fn apply(schema: &mut Schema, subject: &str, meaning: Meaning, name: &Location) -> Result<(), Fault> {
    match meaning {
        Meaning::Interface => schema.interface = Some((subject.into(), name.clone())),
        Meaning::Capability => schema.capabilities.push(subject.into()),
        Meaning::Engine => field(schema, subject)?.engine = true,
        Meaning::Ui(control, label) => present(field(schema, subject)?, control, label).map_err(Fault::Misfit)?,
        Meaning::Default(numbers) => {
            let field = field(schema, subject)?;
            let misfit = |error| Fault::Misfit(format!("bad default for `{subject}`: {error}"));
            field.default = Some(field.ty.value(&numbers).map_err(misfit)?);
        }
        Meaning::Texture(kind, label) => {
            let index = schema.textures.iter().position(|texture| texture.name == subject).ok_or_else(|| {
                Fault::Unknown(
                    "texture",
                    nearest(subject, schema.textures.iter().map(|texture| &texture.name)).cloned(),
                )
            })?;
            (schema.textures[index].kind, schema.textures[index].label) = (kind, label);
        }
    }
    Ok(())
}

fn field<'a>(schema: &'a mut Schema, name: &str) -> Result<&'a mut Field, Fault> {
    match schema.fields.iter().position(|field| field.name == name) {
        Some(index) => Ok(&mut schema.fields[index]),
        None => Err(Fault::Unknown("parameter", nearest(name, schema.fields.iter().map(|field| &field.name)).cloned())),
    }
}

fn present(field: &mut Field, control: Control, label: Option<String>) -> Result<(), String> {
    let (presentation, range, fits, needs) = match control {
        Control::Slider(bounds) => {
            (Presentation::Slider, Some(bounds), field.ty == FieldType::F32, "a slider needs `f32`")
        }
        Control::Integer(bounds) => {
            (Presentation::Integer, Some(bounds), field.ty.is_integer(), "`int` needs `i32` or `u32`")
        }
        Control::Color => {
            (Presentation::Color, None, field.ty.components() >= 3, "`color` needs `vec3<f32>` or `vec4<f32>`")
        }
    };
    if !fits {
        return Err(format!("{needs}, but `{}` is `{}`", field.name, field.ty));
    }
    for bound in range.iter().flat_map(|range| [range.min, range.max]) {
        field.ty.value(&[bound]).map_err(|error| format!("bad bound for `{}`: {error}", field.name))?;
    }
    (field.presentation, field.range, field.label) = (presentation, range, label);
    Ok(())
}
