//! Turns `.wgsl` with Bevy's `#` directives into WESL in which every byte keeps its offset.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::MATERIAL_GROUP;
use crate::tokens::{self, blank, is_word_character};

#[derive(Debug, Default)]
pub(crate) struct Translation {
    pub code: String,
    /// WESL import statements, with the directive that each came from.
    pub imports: Vec<(String, Range<usize>)>,
    /// Package names made up for `#import "path"`, with that path.
    pub quoted_imports: Vec<(String, String)>,
    /// Each `#{NAME}` that only the host application can fill in.
    pub unknown_values: Vec<Range<usize>>,
}

pub(crate) type DirectiveError = (String, Range<usize>);

struct Branch {
    active: bool,
    taken: bool,
    opened: Range<usize>,
}

struct Translator<'a> {
    definitions: BTreeMap<&'a str, String>,
    branches: Vec<Branch>,
    result: Translation,
}

/// The module path that the file offers itself under.
pub(crate) fn import_path(text: &str) -> Option<&str> {
    let declared =
        text.lines().find_map(|line| line.trim_start_matches('\u{feff}').trim().strip_prefix("#define_import_path"));
    declared?.split_whitespace().next()
}

pub(crate) fn translate(text: &str, features: &BTreeMap<String, bool>) -> Result<Translation, DirectiveError> {
    let mut bare = text.as_bytes().to_vec();
    tokens::scan(text).filter(|token| token.is_comment()).for_each(|token| blank(&mut bare, token.range(), ""));
    let bare = String::from_utf8_lossy(&bare);

    let enabled = features.iter().filter(|(_, on)| **on).map(|(name, _)| (name.as_str(), "true".into()));
    let definitions = enabled.chain([("MATERIAL_BIND_GROUP", MATERIAL_GROUP.to_string())]).collect();
    let mut translator = Translator { definitions, branches: Vec::new(), result: Translation::default() };
    let mut code = text.as_bytes().to_vec();
    let mut start = 0;
    while start < bare.len() {
        let end = line_end(&bare, start);
        let line = bare[start..end].trim();
        if let Some(directive) = line.strip_prefix('#').filter(|rest| !rest.starts_with('{')) {
            let first = end - bare[start..end].trim_start().len();
            let range = first..first + line.len();
            translator.directive(directive, range.clone()).map_err(|message| (message, range))?;
            blank(&mut code, first..first + line.len(), "");
        } else if translator.is_active() {
            translator.substitute(&bare[start..end], start, &mut code);
        } else {
            blank(&mut code, start..end, "");
        }
        start = end;
    }
    if let Some(branch) = translator.branches.pop() {
        return Err(("this condition has no `#endif`".into(), branch.opened));
    }
    Ok(Translation { code: String::from_utf8_lossy(&code).into_owned(), ..translator.result })
}

/// The end of the line at `start`. An `#import` runs on until its braces close.
fn line_end(text: &str, start: usize) -> usize {
    let is_import = text[start..].trim_start_matches([' ', '\t']).starts_with("#import");
    let mut depth = 0;
    let ends = |(_, byte): &(usize, u8)| {
        depth += i32::from(*byte == b'{') - i32::from(*byte == b'}');
        *byte == b'\n' && (!is_import || depth <= 0)
    };
    text[start..].bytes().enumerate().find(ends).map_or(text.len(), |(at, _)| start + at + 1)
}

fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let (word, rest) = text.split_at(text.find(|c| !is_word_character(c)).unwrap_or(text.len()));
    (word, rest.trim())
}

impl<'a> Translator<'a> {
    fn is_active(&self) -> bool {
        self.branches.last().is_none_or(|branch| branch.active)
    }

    fn directive(&mut self, directive: &'a str, range: Range<usize>) -> Result<(), String> {
        match split_word(directive) {
            ("ifdef" | "ifndef" | "if", _) => {
                let reached = self.is_active();
                let active = reached && self.condition(directive)?;
                self.branches.push(Branch { active, taken: active || !reached, opened: range });
            }
            ("else", condition) => {
                let holds = condition.is_empty() || self.condition(condition)?;
                let branch = self.branches.last_mut().ok_or("`#else` without `#ifdef`")?;
                branch.active = holds && !branch.taken;
                branch.taken |= holds;
            }
            ("endif", _) => _ = self.branches.pop().ok_or("`#endif` without `#ifdef`")?,
            _ if !self.is_active() => {}
            ("define_import_path", _) => {}
            ("define", definition) => {
                let (name, value) = split_word(definition);
                self.definitions.insert(name, if value.is_empty() { "true" } else { value }.into());
            }
            ("import", items) => self.import(items, range),
            (word, _) => return Err(format!("unknown directive `#{word}`")),
        }
        Ok(())
    }

    fn condition(&self, condition: &str) -> Result<bool, String> {
        let (keyword, rest) = split_word(condition);
        let (name, comparison) = split_word(rest);
        let number = |text: &str| match text.trim() {
            "true" => Some(1),
            "false" => Some(0),
            digits => digits.parse::<i64>().ok(),
        };
        let (operator, operand) = comparison.split_at(comparison.find(|c| !"=!<>".contains(c)).unwrap_or(0));
        let left = self.definitions.get(name).and_then(|value| number(value)).unwrap_or(0);
        Ok(match (keyword, operator, number(operand)) {
            ("ifdef", ..) => self.definitions.contains_key(name),
            ("ifndef", ..) => !self.definitions.contains_key(name),
            ("if", "==", Some(right)) => left == right,
            ("if", "!=", Some(right)) => left != right,
            ("if", "<", Some(right)) => left < right,
            ("if", "<=", Some(right)) => left <= right,
            ("if", ">", Some(right)) => left > right,
            ("if", ">=", Some(right)) => left >= right,
            _ => return Err("expected `ifdef NAME`, `ifndef NAME` or a comparison such as `if NAME == 1`".into()),
        })
    }

    fn import(&mut self, items: &str, range: Range<usize>) {
        let mut items = items.trim_end_matches(';').to_owned();
        if let Some((path, rest)) = items.strip_prefix('"').and_then(|quoted| quoted.split_once('"')) {
            let package = match split_word(rest) {
                ("as", alias) => alias.to_owned(),
                _ => format!("file_{}", path.replace(|c: char| !c.is_ascii_alphanumeric(), "_")),
            };
            self.result.quoted_imports.push((package.clone(), path.into()));
            items = if rest.starts_with("::") { format!("{package}{rest}") } else { package };
        }
        self.result.imports.push((format!("import {{ {items} }};"), range));
    }

    /// Fills in `#{NAME}` and `#NAME` on one line.
    fn substitute(&mut self, line: &str, start: usize, code: &mut [u8]) {
        for (at, _) in line.match_indices('#') {
            let rest = &line[at + 1..];
            let inner = rest.strip_prefix('{').unwrap_or(rest);
            let name = &inner[..inner.find(|c| !is_word_character(c)).unwrap_or(inner.len())];
            let braced = rest.starts_with('{');
            if name.is_empty() || (braced && !inner[name.len()..].starts_with('}')) {
                continue;
            }
            let range = start + at..start + at + 1 + name.len() + 2 * usize::from(braced);
            let value = self.definitions.get(name).filter(|value| value.len() <= range.len());
            // Aligned right, so that the suffix in `#{COUNT}u` stays attached.
            blank(code, range.clone(), &format!("{:>1$}", value.map_or("1", String::as_str), range.len().min(256)));
            if value.is_none() {
                self.result.unknown_values.push(range);
            }
        }
    }
}
