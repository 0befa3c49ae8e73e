#![allow(clippy::unwrap_used)]

mod packages;
mod reloading;
mod writes;
