//! Comments that leave a finding out.

use usdlook_diagnostic::Location;

use crate::Rule;

/// Whether `# usdlook: ignore[rule, …]` stands at the end of the line or alone on the line above. Shaders write `//`
/// for `#`, and MaterialX documents `<!--`.
pub fn is_ignored(rule: &Rule, location: &Location) -> bool {
    let Some(span) = location.span else { return false };
    let (file, line) = (&location.file, location.file.line_span(span.start));
    let names_rule = |text: &str, must_be_alone: bool| {
        text.match_indices("usdlook:").any(|(at, marker)| {
            let before = text[..at].trim_end();
            let code = before.strip_suffix('#').or(before.strip_suffix("//")).or(before.strip_suffix("<!--"));
            let names =
                text[at + marker.len()..].trim_start().strip_prefix("ignore[").and_then(|rest| rest.split_once(']'));
            code.is_some_and(|code| if must_be_alone { code.trim().is_empty() } else { !ends_inside_string(code) })
                && names.is_some_and(|(names, _)| names.split(',').any(|name| rule.goes_by(name.trim())))
        })
    };
    names_rule(file.slice(line), false)
        || line.start > 0 && names_rule(file.slice(file.line_span(line.start - 1)), true)
}

fn ends_inside_string(code: &str) -> bool {
    let mut open = None;
    let mut letters = code.chars();
    while let Some(letter) = letters.next() {
        match (open, letter) {
            (None, '#') => return false,
            (None, '"' | '\'' | '@') if letter != '@' || letters.as_str().contains('@') => open = Some(letter),
            (Some('"' | '\''), '\\') => _ = letters.next(),
            (Some(quote), _) if quote == letter => open = None,
            _ => {}
        }
    }
    matches!(open, Some('"' | '\''))
}
