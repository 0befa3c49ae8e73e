//! End-to-end tests: the binary, on files.
#![allow(clippy::unwrap_used)]

mod cat;
mod diff;
mod edit;
mod props;
mod reflect;
mod run;
mod sandbox;
