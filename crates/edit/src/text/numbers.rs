//! Changes the numbers of a literal that someone has laid out, and keeps its comments and its other numbers.

use std::ops::Range;

/// The brackets and numbers of a literal. `None` if it holds anything else but comments and commas.
fn parts(literal: &str) -> Option<Vec<Range<usize>>> {
    let (mut parts, mut at) = (Vec::new(), 0);
    while let Some(&byte) = literal.as_bytes().get(at) {
        let rest = &literal[at..];
        let length = match byte {
            b',' | b' ' | b'\t' | b'\r' | b'\n' => 1,
            b'/' if rest.starts_with("/*") => rest.find("*/")? + 2,
            b'#' | b'/' => rest.find('\n')?,
            _ => {
                let is_bracket = b"()[]".contains(&byte);
                let ends_number = |c: char| !c.is_ascii_digit() && !"+-.eE".contains(c);
                let length = if is_bracket { 1 } else { rest.find(ends_number).filter(|&length| length > 0)? };
                parts.push(at..at + length);
                length
            }
        };
        at += length;
    }
    Some(parts)
}

/// `old` with the numbers of `new`, where `new` has the same shape or is an array with more elements.
fn renumbered(old: &str, new: &str) -> Option<String> {
    let (old_parts, new_parts) = (parts(old)?, parts(new)?);
    let (_, kept) = old_parts.split_last().filter(|(_, kept)| kept.len() > 1 && kept.len() < new_parts.len())?;
    let (mut text, mut copied) = (String::new(), 0);
    for (was, is) in kept.iter().zip(&new_parts) {
        let (before, after) = (&old[was.clone()], &new[is.clone()]);
        text.push_str(&old[copied..was.start]);
        text.push_str(match (before.parse::<f64>(), after.parse::<f64>()) {
            (Ok(a), Ok(b)) if a != b => after,
            (Ok(_), Ok(_)) => before,
            _ => Some(before).filter(|&bracket| bracket == after)?,
        });
        copied = was.end;
    }
    text.push_str(&new[new_parts[kept.len() - 1].end..new_parts.last()?.start]);
    Some(text + &old[copied..])
}

/// What replaces the literal `old` to give it the value of `new`. A tuple on one line is simply written anew.
pub(super) fn replacement(old: &str, new: &str) -> String {
    let is_laid_out = old.starts_with('[') || old.contains(['\n', '/']);
    is_laid_out.then(|| renumbered(old, new)).flatten().unwrap_or_else(|| new.to_owned())
}

#[cfg(test)]
mod tests {
    use super::replacement;

    #[test]
    fn only_the_numbers_that_differ_change() {
        let old = "[\n  (0.10, 0), # rust 1\n  (1.0, /* 2 */ 2), // snow\n]";
        assert_eq!(replacement(old, "[(0.1, 0), (1, -3)]"), old.replace("*/ 2", "*/ -3"));
        assert_eq!(replacement(old, "[(0.1, 0), (1, 2), (5, 6)]"), old.replace("2),", "2), (5, 6),"));
        for new in ["[(1, 2)]", "[]", "None", "[(1, inf), (1, 2)]"] {
            assert_eq!(replacement(old, new), new);
        }
        assert_eq!(replacement("[\"é\"]", "[\"b\"]"), "[\"b\"]");
    }
}
