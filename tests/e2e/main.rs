//! End-to-end tests: the binary, on files.
#![allow(clippy::unwrap_used)]

mod cat;
mod check;
mod diff;
mod edit;
mod generated;
mod hostile;
mod props;
mod reach;
mod reflect;
mod rules;
mod run;
mod sandbox;
mod scenes;
mod writing;
