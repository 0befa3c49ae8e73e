//! A diff in words.

pub(crate) mod html;
pub(crate) mod markdown;
pub(crate) mod text;
