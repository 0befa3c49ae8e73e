//! Writes a value of any form, and those that hold other values.

use usdlook_sdf::{Dictionary, LayerOffset, ListOp, Reference, Scalar, TypedValue, Value};

use super::{Encoder, NEXT, push_count};
use crate::rep::{INLINED, Rep, kind};
use crate::{Error, Result};

impl Encoder {
    pub(crate) fn value(&mut self, value: &Value) -> Result<Rep> {
        match value {
            Value::Block => Ok(Rep::new(kind::BLOCK, INLINED, 0)),
            Value::AnimationBlock => Ok(Rep::new(kind::ANIMATION_BLOCK, INLINED, 0)),
            Value::Typed(value) => self.typed(value),
            Value::ArrayEdit(edit) => self.array_edit(edit),
            Value::Dictionary(entries) if entries.is_empty() => Ok(Rep::new(kind::DICTIONARY, INLINED, 0)),
            Value::Dictionary(entries) => {
                let mut bytes = Vec::new();
                self.push_dictionary(&mut bytes, entries)?;
                Ok(self.append(kind::DICTIONARY, 0, &bytes))
            }
            Value::ListOp(list) => {
                self.typed_list_op(list.items.first().map_or(Scalar::Opaque, |item| item.value.ty.scalar), list)
            }
            Value::Unregistered(text) => {
                let text = self.value(&Value::text(Scalar::String, text.as_str()))?;
                Ok(self.unregistered(text))
            }
        }
    }

    /// Marks a value as that of a field which no schema has registered.
    fn unregistered(&mut self, value: Rep) -> Rep {
        let mut bytes = Vec::new();
        push_nested(&mut bytes, value);
        self.append(kind::UNREGISTERED, 0, &bytes)
    }

    /// `opaque` stands for items of no known type, which are held as their text.
    pub(crate) fn typed_list_op(&mut self, scalar: Scalar, list: &ListOp<TypedValue>) -> Result<Rep> {
        let kind = match scalar {
            Scalar::Token => kind::TOKEN_LIST_OP,
            Scalar::String => kind::STRING_LIST_OP,
            Scalar::Int => kind::INT_LIST_OP,
            Scalar::Int64 => kind::INT64_LIST_OP,
            Scalar::UInt => kind::UINT_LIST_OP,
            Scalar::UInt64 => kind::UINT64_LIST_OP,
            Scalar::Opaque => {
                let list = self.list_op_with(kind::UNREGISTERED_LIST_OP, list, |encoder, item, out| {
                    let text = Value::text(Scalar::String, item.as_text().unwrap_or_default());
                    encoder.value(&text).map(|text| push_nested(out, text))
                })?;
                return Ok(self.unregistered(list));
            }
            _ => return Err(Error::CannotWrite("a binary layer cannot hold a list op of this type".into())),
        };
        self.list_op_with(kind, list, |encoder, item, out| {
            encoder.push_components(out, item);
            Ok(())
        })
    }

    pub(super) fn push_dictionary(&mut self, out: &mut Vec<u8>, entries: &Dictionary) -> Result<()> {
        push_count(out, entries.len());
        for (&key, value) in entries {
            out.extend(self.string(key).to_le_bytes());
            push_nested(out, self.value(value)?);
        }
        Ok(())
    }

    /// `kind` is that of a list of references or of payloads, which have no custom data.
    pub(crate) fn references(&mut self, kind: u8, list: &ListOp<Reference>) -> Result<Rep> {
        self.list_op_with(kind, list, |encoder, reference, out| {
            out.extend(encoder.string(reference.asset.clone()).to_le_bytes());
            out.extend(encoder.optional_path(reference.prim).to_le_bytes());
            push_layer_offset(out, reference.offset);
            if kind == kind::REFERENCE_LIST_OP {
                encoder.push_dictionary(out, &reference.custom_data)?;
            }
            Ok(())
        })
    }

    pub(crate) fn layer_offsets(&mut self, offsets: impl ExactSizeIterator<Item = LayerOffset>) -> Rep {
        let mut bytes = Vec::new();
        push_count(&mut bytes, offsets.len());
        for offset in offsets {
            push_layer_offset(&mut bytes, offset);
        }
        self.append(kind::LAYER_OFFSET_VECTOR, 0, &bytes)
    }
}

fn push_layer_offset(out: &mut Vec<u8>, offset: LayerOffset) {
    out.extend(offset.offset.to_le_bytes());
    out.extend(offset.scale.to_le_bytes());
}

/// A value inside another. Its own bytes lie elsewhere, so the offset leads straight to its [`Rep`].
fn push_nested(out: &mut Vec<u8>, value: Rep) {
    out.extend(NEXT);
    out.extend(value.0.to_le_bytes());
}
