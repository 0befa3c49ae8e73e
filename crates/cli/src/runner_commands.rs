//! Keeps users' text from being a command to a CI runner, which reads all that a job prints.
//!
//! GitHub Actions obeys a line that starts with `::`, after any blanks, and `##[` anywhere in a line. Azure Pipelines
//! and TeamCity obey `##vso[` and `##teamcity[`.

use std::borrow::Cow;

/// Puts a backslash into each command: `\::error` and `##\[error]`.
pub(crate) fn defuse(text: &str) -> Cow<'_, str> {
    defuse_with(text, |character| format!("\\{character}"))
}

/// Replaces one character of each command, `:` or `[`, with what `escape` gives for it.
pub(crate) fn defuse_with(text: &str, escape: impl Fn(char) -> String) -> Cow<'_, str> {
    if !text.contains("::") && !text.contains("##") {
        return text.into();
    }
    let mut defused = String::with_capacity(text.len());
    let mut at_line_start = true;
    for (at, character) in text.char_indices() {
        let makes_command = match character {
            ':' => at_line_start && text[at..].starts_with("::"),
            '[' => text[..at].trim_end_matches(|c: char| c.is_ascii_alphabetic()).ends_with("##"),
            _ => false,
        };
        if makes_command {
            defused.push_str(&escape(character));
        } else {
            defused.push(character);
        }
        let is_blank = character.is_whitespace() || character == '\u{feff}';
        at_line_start = matches!(character, '\n' | '\r') || at_line_start && is_blank;
    }
    defused.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_commands_change() {
        assert_eq!(defuse("::a::b\n \u{a0}::c\r::d"), "\\::a::b\n \u{a0}\\::c\r\\::d");
        assert_eq!(defuse("x ###[a] ##vso[b]"), "x ###\\[a] ##vso\\[b]");
        let harmless = "import a::b;\n## Title [link]\n: a[0] #[x]";
        assert_eq!(defuse(harmless), harmless);
    }
}
