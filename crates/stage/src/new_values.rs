//! The attribute values of a layer that is put together in memory.

use std::sync::Arc;

use usdlook_sdf::{DecodeError, Value, ValueDecoder, ValueForm, ValueRef};

use crate::Layer;

/// Values of other layers are only pointed at, so a large array is decoded when the new layer is written.
#[derive(Default)]
pub struct NewValues(Vec<Held>);

enum Held {
    Own(Value),
    Borrowed(Arc<Layer>, ValueRef),
}

impl NewValues {
    pub fn add(&mut self, value: Value) -> ValueRef {
        let (form, len) = match &value {
            Value::Block => (ValueForm::Block, 1),
            Value::AnimationBlock => (ValueForm::AnimationBlock, 1),
            Value::Typed(typed) => (ValueForm::Typed(typed.ty), typed.len() as u32),
            Value::ArrayEdit(edit) => (ValueForm::ArrayEdit(edit.literals.ty), 1),
            Value::Dictionary(_) | Value::ListOp(_) | Value::Unregistered(_) => (ValueForm::Unregistered, 1),
        };
        self.0.push(Held::Own(value));
        ValueRef { form, is_finite: false, len, handle: self.0.len() as u64 - 1 }
    }

    pub(crate) fn borrow(&mut self, layer: &Arc<Layer>, value: ValueRef) -> ValueRef {
        self.0.push(Held::Borrowed(layer.clone(), value));
        ValueRef { handle: self.0.len() as u64 - 1, ..value }
    }
}

impl ValueDecoder for NewValues {
    fn decode(&self, value: ValueRef) -> Result<Value, DecodeError> {
        match self.0.get(value.handle as usize) {
            Some(Held::Own(value)) => Ok(value.clone()),
            Some(Held::Borrowed(layer, value)) => layer.data.value(*value),
            None => Err(DecodeError("the value belongs to another layer".into())),
        }
    }
}
