//! A list that takes two words, and no allocation unless it has several items.

use std::ops::Deref;

use thin_vec::{ThinVec, thin_vec};

/// Each prim and each of its sites has such a list of specs, nearly always with one or none.
#[derive(Clone, Debug)]
pub(crate) enum Few<T> {
    One(T),
    Any(ThinVec<T>),
}

impl<T> Default for Few<T> {
    #[inline]
    fn default() -> Self {
        Self::Any(ThinVec::new())
    }
}

impl<T: Copy> Few<T> {
    #[inline]
    pub(crate) fn push(&mut self, item: T) {
        match self {
            Self::One(first) => *self = Self::Any(thin_vec![*first, item]),
            Self::Any(items) if items.is_empty() => *self = Self::One(item),
            Self::Any(items) => items.push(item),
        }
    }
}

impl<T> Deref for Few<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::One(only) => std::slice::from_ref(only),
            Self::Any(items) => items,
        }
    }
}
