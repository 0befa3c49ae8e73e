#![allow(clippy::unwrap_used)]

mod packages;
mod writes;
