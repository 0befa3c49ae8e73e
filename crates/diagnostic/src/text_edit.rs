use crate::Span;

/// Replaces a span with text. An empty span inserts; empty text deletes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TextEdit {
    pub span: Span,
    pub text: String,
}

impl TextEdit {
    pub fn replace(span: Span, text: impl Into<String>) -> Self {
        Self { span, text: text.into() }
    }

    pub fn insert(at: u32, text: impl Into<String>) -> Self {
        Self::replace(Span { start: at, end: at }, text)
    }

    pub fn delete(span: Span) -> Self {
        Self::replace(span, "")
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the edit of bytes {}..{} overlaps another or lies outside the text", .0.start, .0.end)]
pub struct TextEditError(pub Span);

/// Applies edits whose spans all refer to `text`. Insertions at one place keep their order.
pub fn apply_edits(text: &str, edits: &[TextEdit]) -> Result<String, TextEditError> {
    let mut ordered: Vec<&TextEdit> = edits.iter().collect();
    ordered.sort_by_key(|edit| edit.span);
    let mut result = String::with_capacity(text.len() + edits.iter().map(|edit| edit.text.len()).sum::<usize>());
    let mut done = 0;
    for edit in ordered {
        let range = edit.span.range();
        let kept = text.get(range.clone()).and(text.get(done..range.start)).ok_or(TextEditError(edit.span))?;
        result.push_str(kept);
        result.push_str(&edit.text);
        done = range.end;
    }
    result.push_str(&text[done..]);
    Ok(result)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn applies_in_any_order_and_refuses_overlap() {
        let edits = [TextEdit::replace(Span::new(4, 5), "22"), TextEdit::insert(0, "int ")];
        assert_eq!(apply_edits("x = 1", &edits).unwrap(), "int x = 22");
        let overlapping = [TextEdit::delete(Span::new(0, 3)), TextEdit::delete(Span::new(2, 4))];
        assert_eq!(apply_edits("x = 1", &overlapping), Err(TextEditError(Span::new(2, 4))));
    }
}
