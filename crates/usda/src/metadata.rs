use smallvec::smallvec;
use thin_vec::ThinVec;
use usdlook_diagnostic::Span;
use usdlook_sdf::{
    Components, Field, ListOp, ListOpKind, PrimId, Scalar, Token, TypedValue, Value, ValueType, add_field, token,
};

use crate::arcs::{Items, repeated};
use crate::fault::{Fault, Scan};
use crate::fields::{FieldType, Owner, field_type, is_display_unit};
use crate::keywords::{self, is_keyword};
use crate::parser::Parser;
use crate::scanner::Scanner;

/// Sets a field, replacing one of the same name.
pub(crate) fn set_field(fields: &mut ThinVec<Field>, field: Field) {
    match fields.iter_mut().find(|other| other.name == field.name) {
        Some(other) => *other = field,
        None => add_field(fields, field),
    }
}

/// Fields are found by scanning, so their number is bounded.
const MAX_FIELDS: usize = 4096;

impl Parser<'_> {
    /// Reads the parentheses of a layer, a prim or a property of `prim` into `fields`. A bad item costs only itself.
    pub(crate) fn metadata(&mut self, owner: Owner, prim: PrimId, fields: &mut ThinVec<Field>) -> Span {
        let open = self.scanner.at;
        self.scanner.at += 1;
        loop {
            let last_end = self.scanner.at;
            self.scanner.blank();
            if self.scanner.eat(b')') || self.stopped {
                break;
            }
            let start = self.scanner.at;
            let item = self.metadata_item(owner, prim, fields).and_then(|()| self.end_metadata_item(start));
            let Err(fault) = item else { continue };
            if Scanner::new(self.scanner.text, start).is_past_metadata() {
                self.report(Fault::new(Span::new(open, open + 1), "this `(` is never closed"));
                self.scanner.at = last_end;
                break;
            }
            self.recover(start, fault, b')');
        }
        self.scanner.since(open)
    }

    fn end_metadata_item(&mut self, start: usize) -> Scan<()> {
        self.scanner.pad();
        if self.scanner.at_line_break() || self.scanner.peek() == b')' || self.scanner.eat(b';') {
            return Ok(());
        }
        if self.scanner.at_metadata_item() {
            self.missing_break_in_metadata(start, self.scanner.at);
            return Ok(());
        }
        let fault = self.scanner.expected("a line break, `;` or `)`");
        if !self.scanner.eat(b',') {
            return Err(fault);
        }
        self.report(fault.help("metadata is separated by line breaks or `;`, not by commas"));
        Ok(())
    }

    fn metadata_item(&mut self, owner: Owner, prim: PrimId, fields: &mut ThinVec<Field>) -> Scan<()> {
        let start = self.scanner.at;
        if fields.len() >= MAX_FIELDS {
            let message = format!("a spec cannot have more than {MAX_FIELDS} metadata fields");
            return Err(Fault::new(self.scanner.token(), message).fatal());
        }
        if self.scanner.at_string() {
            let value = Value::text(Scalar::String, self.scanner.string()?);
            set_field(fields, Field { name: token!("comment"), value, span: self.scanner.since(start) });
            return Ok(());
        }
        let mut key_start = start;
        let mut key = self.scanner.word();
        let op = keywords::list_op(key).unwrap_or(ListOpKind::Explicit);
        if op != ListOpKind::Explicit {
            self.scanner.spaces("the name of a list")?;
            key_start = self.scanner.at;
            key = self.scanner.word();
        }
        if key.is_empty() {
            return Err(self.scanner.expected("metadata such as `name = value`, or `)`"));
        }
        let key_span = self.scanner.since(key_start);
        self.scanner.expect_padded(b'=')?;
        if self.composition_item(owner, prim, op, key)? {
            return Ok(());
        }
        let value_start = self.scanner.at;
        let name = if key == "doc" { token!("documentation") } else { Token::new(key) };
        let ty = field_type(owner, &name);
        let value = match ty {
            _ if is_keyword(key) && op != ListOpKind::Explicit => {
                return Err(Fault::new(key_span, format!("`{key}` is not a list, so it takes no `{}`", op.keyword())));
            }
            _ if is_keyword(key) && ty != FieldType::Dictionary => self.keyword_value(owner, key, key_span)?,
            FieldType::Structural => return Err(Fault::new(key_span, format!("`{key}` cannot be set as metadata"))),
            _ if op != ListOpKind::Explicit && self.scanner.peek() != b'[' && self.scanner.peek_word() != "None" => {
                return Err(self.scanner.expected("a list in `[ ]` or `None`"));
            }
            FieldType::ListOp(scalar) => Value::ListOp(self.list_field(fields, name, op, scalar)?),
            FieldType::Unregistered if op != ListOpKind::Explicit => self.unregistered_list(fields, name, op)?,
            _ if self.scanner.peek() == b'{' => {
                let mut crowded = Vec::new();
                let entries = self.scanner.crowded_dictionary(&mut crowded)?;
                crowded.into_iter().for_each(|(start, next)| self.missing_break_in_metadata(start, next));
                Value::Dictionary(entries)
            }
            FieldType::Dictionary => {
                return Err(self.scanner.expected(&format!("a dictionary in `{{ }}` for `{key}`")));
            }
            FieldType::Unregistered if self.scanner.eat_word("None") => Value::Unregistered("None".into()),
            FieldType::Unregistered => self.scanner.unregistered_value()?,
            FieldType::Typed(ty) => Value::Typed(self.scanner.typed_value(ty)?),
        };
        let span = self.scanner.since(value_start);
        let typed = value.typed();
        match (owner, key) {
            (Owner::Prim, "active") => self.builder.prim_mut(prim).active = typed.and_then(TypedValue::as_bool),
            (Owner::Prim, "instanceable") => {
                self.builder.prim_mut(prim).instanceable = typed.and_then(TypedValue::as_bool);
            }
            (Owner::Prim, "typeName") => {
                self.builder.prim_mut(prim).type_name = typed.and_then(TypedValue::as_token).unwrap_or_default();
            }
            (Owner::Layer, "framesPerSecond")
                if typed.and_then(TypedValue::as_double).is_none_or(|rate| rate <= 0.0) =>
            {
                return Err(Fault::new(span, "`framesPerSecond` must be above zero"));
            }
            _ => set_field(fields, Field { name, value, span }),
        }
        Ok(())
    }

    /// The value of a field whose name is a keyword, and which has a grammar of its own.
    fn keyword_value(&mut self, owner: Owner, key: &str, key_span: Span) -> Scan<Value> {
        let word = self.scanner.peek_word();
        let valid = match (owner, key) {
            (_, "doc") => return Ok(Value::text(Scalar::String, self.scanner.string()?)),
            (Owner::Prim, "kind") => return Ok(Value::text(Scalar::Token, self.quoted_token()?)),
            (Owner::Prim, "prefixSubstitutions" | "suffixSubstitutions") => {
                return self.scanner.string_dictionary().map(Value::Dictionary);
            }
            (Owner::Prim | Owner::Attribute | Owner::Relationship, "permission") => {
                matches!(word, "public" | "private")
            }
            (Owner::Prim | Owner::Attribute | Owner::Relationship, "symmetryFunction") => !is_keyword(word),
            (Owner::Attribute, "displayUnit") => is_display_unit(word),
            _ => {
                let fault = Fault::new(key_span, format!("`{key}` is not allowed in this metadata"));
                return Err(match key {
                    "subLayers" | "relocates" => fault.help("it belongs in the parentheses after the `#usda` header"),
                    "customData" => fault.help("a layer's own is called `customLayerData`"),
                    _ => fault,
                });
            }
        };
        if !valid {
            return Err(self.scanner.expected(&format!("an unquoted word that is valid for `{key}`")));
        }
        Ok(Value::text(Scalar::Token, self.scanner.word()))
    }

    /// The items of list-edited metadata. Only an explicit list can be written `[]`.
    pub(crate) fn field_items<T>(
        &mut self,
        op: ListOpKind,
        mut item: impl FnMut(&mut Self) -> Scan<T>,
    ) -> Scan<Items<T>> {
        let mut items = Items::new();
        if self.scanner.eat_word("None") || op == ListOpKind::Explicit && self.scanner.eat_empty_list() {
            return Ok(items);
        }
        let open = self.scanner.at;
        if self.scanner.peek() != b'[' {
            return Err(self.scanner.expected("a list in `[ ]` or `None`"));
        }
        if !self.scanner.first_item(b'[', b']')? {
            return Err(Fault::new(self.scanner.since(open), "this list cannot be empty").help("write `None`"));
        }
        loop {
            let start = self.scanner.at;
            items.push((item(self)?, self.scanner.since(start)));
            if !self.scanner.next_item(b']')? {
                return Ok(items);
            }
        }
    }

    fn list_field(
        &mut self,
        fields: &[Field],
        name: Token,
        op: ListOpKind,
        scalar: Scalar,
    ) -> Scan<ListOp<TypedValue>> {
        let items = self.field_items(op, |parser| parser.scanner.typed_value(ValueType::single(scalar)))?;
        let mut list = earlier_list(fields, name);
        // Pixar drops a list that repeats an item, without rejecting the layer.
        if repeated(&items, |item| (item.as_text(), item.as_int())).is_none() {
            list.set(op, items);
        }
        Ok(list)
    }

    /// Items of no known type are kept as their text, in values of type `opaque`.
    fn unregistered_list(&mut self, fields: &[Field], name: Token, op: ListOpKind) -> Scan<Value> {
        let items = self.field_items(op, |parser| {
            let start = parser.scanner.at;
            parser.scanner.untyped_item(true)?;
            let text = parser.scanner.text[start..parser.scanner.at].into();
            Ok(TypedValue { ty: ValueType::single(Scalar::Opaque), components: Components::Text(smallvec![text]) })
        })?;
        let mut list = earlier_list(fields, name);
        list.set(op, items);
        Ok(Value::ListOp(list))
    }
}

fn earlier_list(fields: &[Field], name: Token) -> ListOp<TypedValue> {
    match usdlook_sdf::field(fields, name) {
        Some(Field { value: Value::ListOp(list), .. }) => list.clone(),
        _ => ListOp::default(),
    }
}
