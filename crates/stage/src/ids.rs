//! Identities that can be hashed and kept: of a layer, of a spec, and of an attribute's values.

use std::sync::atomic::{AtomicU64, Ordering};

use usdlook_sdf::{Path, PrimId, Token, ValueForm, ValueRef};

use crate::{Opinion, Property, Time, ValueSource};

/// One parse of one file. No two layers of a process have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayerId(u64);

/// A prim or variant spec, whichever prims it is an opinion of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SpecId(LayerId, PrimId);

/// Attributes of one stage that have the same id have the same value at every time code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueId {
    /// One literal of a layer, by the handle that decodes it.
    Literal(LayerId, u64),
    /// The animation of one property spec, under the bits of a layer offset.
    Animation(SpecId, Token, [u64; 2]),
    /// Put together from several opinions or from clips, for this attribute alone.
    Composed(Path),
}

impl LayerId {
    pub(crate) fn next() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self(COUNT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Opinion<'_> {
    pub fn spec_id(self) -> SpecId {
        SpecId(self.layer.id, self.id())
    }
}

impl Property<'_> {
    /// `None` for an attribute without a value. Nothing is decoded for this.
    #[inline]
    pub fn value_id(self) -> Option<ValueId> {
        match self.plain_default() {
            Some(literal @ ValueRef { form: ValueForm::Typed(ty), .. }) if !ty.scalar.is_time() => {
                Some(ValueId::Literal(self.strongest.owner.layer.id, literal.handle))
            }
            _ => self.resolved_value_id(),
        }
    }

    fn resolved_value_id(self) -> Option<ValueId> {
        let resolved = self.resolve(Time::EARLIEST).filter(|resolved| !resolved.is_block())?;
        let owner = resolved.opinion.owner;
        Some(match resolved.source {
            // A layer offset changes a time code.
            ValueSource::Default(literal) if matches!(literal.form, ValueForm::Typed(ty) if !ty.scalar.is_time()) => {
                ValueId::Literal(owner.layer.id, literal.handle)
            }
            // A sample may be an edit of a weaker opinion's array.
            ValueSource::Samples(_) | ValueSource::Spline(_) if self.opinions().nth(1).is_none() => {
                let offset = owner.offset();
                ValueId::Animation(owner.spec_id(), self.name(), [offset.offset.to_bits(), offset.scale.to_bits()])
            }
            _ => ValueId::Composed(self.path()),
        })
    }
}
