//! Checks, edits and renders the materials of USD scenes.

mod check;
mod commands;
mod config;
mod diff;
mod editing;
mod error;
mod git;
mod inspection;
mod json;
mod project;
#[cfg(feature = "render")]
pub mod render;
mod report;
mod runner_commands;
mod scripting;
mod terminal;

pub use check::CheckOptions;
#[doc(hidden)]
pub use commands::run_command_line;
pub use config::Config;
pub use editing::{Change, Edited, Editor, Ops, Refusal, SetOptions, Value};
pub use error::Error;
pub use project::Project;
pub use report::{Finding, Fix, FixEdit, Level, Related, Report, Summary};
