//! End-to-end tests: the binary, on files.
#![allow(clippy::unwrap_used)]

mod cat;
mod sandbox;
