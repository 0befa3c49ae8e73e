use usdlook_diagnostic::Span;
use usdlook_sdf::{Dictionary, Scalar, Token, Value, ValueType};

use crate::fault::{Fault, Scan, excerpt};
use crate::scanner::Scanner;

/// What comes before the value of a dictionary entry. A nested dictionary has no type.
pub(crate) struct EntryHead {
    pub key: Token,
    pub ty: Option<ValueType>,
    pub type_span: Span,
}

impl Scanner<'_> {
    pub(crate) fn dictionary(&mut self) -> Scan<Dictionary> {
        let mut crowded = Vec::new();
        let entries = self.crowded_dictionary(&mut crowded)?;
        match crowded.first() {
            Some(&(_, next)) => Err(Scanner::new(self.text, next).expected("a line break or `;`")),
            None => Ok(entries),
        }
    }

    /// Reads on where two entries lack a separator, and notes where each of the two starts.
    pub(crate) fn crowded_dictionary(&mut self, crowded: &mut Vec<(usize, usize)>) -> Scan<Dictionary> {
        let mut entries = Dictionary::new();
        let mut more = self.first_item(b'{', b'}')?;
        while more {
            let start = self.at;
            let head = self.entry_head()?;
            match head.ty {
                Some(ty) => self.typed_entry(&mut entries, head.key, ty)?,
                None => {
                    let inner = self.nested(|scanner| scanner.crowded_dictionary(crowded))?;
                    entries.insert(head.key, Value::Dictionary(inner));
                }
            }
            more = self.next_entry(start, crowded)?;
        }
        Ok(entries)
    }

    fn next_entry(&mut self, start: usize, crowded: &mut Vec<(usize, usize)>) -> Scan<bool> {
        self.pad();
        if self.peek().is_ascii_alphabetic() && self.clone().entry_head().is_ok() {
            crowded.push((start, self.at));
            return Ok(true);
        }
        self.next_statement(b'}')
    }

    fn typed_entry(&mut self, entries: &mut Dictionary, key: Token, ty: ValueType) -> Scan<()> {
        let value = if self.peek() == b'<' { self.unregistered_value()? } else { Value::Typed(self.typed_value(ty)?) };
        entries.insert(key, value);
        Ok(())
    }

    pub(crate) fn unregistered_value(&mut self) -> Scan<Value> {
        let start = self.at;
        self.untyped_value()?;
        Ok(Value::Unregistered(self.text[start..self.at].into()))
    }

    pub(crate) fn entry_head(&mut self) -> Scan<EntryHead> {
        let start = self.at;
        let element = self.word();
        if element.is_empty() {
            return Err(self.expected("a dictionary entry such as `string name = \"value\"`"));
        }
        let ty = match element {
            "dictionary" => None,
            _ => {
                let name = [element, if self.eat_array_suffix()? { "[]" } else { "" }].concat();
                let unknown = || Fault::new(self.since(start), format!("`{}` is not a USD type", excerpt(&name)));
                Some(ValueType::from_name(&name).ok_or_else(unknown)?)
            }
        };
        let type_span = self.since(start);
        self.spaces("the entry's name")?;
        let key = match self.word() {
            "" if self.at_string() => Token::new(&self.string()?),
            "" => return Err(self.expected("the entry's name")),
            _ if self.peek() == b':' => return Err(self.expected("`=`").help("quote a name that holds a `:`")),
            word => Token::new(word),
        };
        self.expect_padded(b'=')?;
        Ok(EntryHead { key, ty, type_span })
    }

    /// The `[]` of an array type.
    #[inline]
    pub(crate) fn eat_array_suffix(&mut self) -> Scan<bool> {
        if !self.eat_padded(b'[') {
            return Ok(false);
        }
        self.expect(b']').map(|()| true)
    }

    /// `{"key": "value", ...}`.
    pub(crate) fn string_dictionary(&mut self) -> Scan<Dictionary> {
        let mut entries = Dictionary::new();
        let mut more = self.first_item(b'{', b'}')?;
        while more {
            let key = Token::new(&self.string()?);
            self.expect_padded(b':')?;
            entries.insert(key, Value::text(Scalar::String, self.string()?));
            more = self.next_item(b'}')?;
        }
        Ok(entries)
    }
}
