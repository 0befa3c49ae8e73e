//! The rules of `usdlook check`.
//!
//! One walk over a stage works out each subject once (a binding, a node, an input, a connection, a bound surface) and
//! shows it to the rules that look at its kind. Rules only read.

mod assets;
mod context;
mod damage;
mod definitions;
mod dependents;
mod documents;
mod finding;
mod fixes;
mod fragment;
mod group;
mod ignore_comment;
mod lengths;
mod libraries;
mod linter;
mod lookups;
mod materials;
mod needs;
mod outlines;
mod packages;
mod physics;
pub mod quick_look;
mod read_ahead;
mod repeats;
mod reporters;
mod rule;
mod rules;
mod shaders;
mod spec_set;
mod subjects;
mod suggestions;
mod surface;
mod targets;
mod textures;
mod upgrade;
mod variants;
mod walk;

pub use finding::{Cause, Finding, Fix};
pub use group::{Group, Profile};
pub use ignore_comment::is_ignored;
pub use linter::{Linter, Options};
pub use rule::Rule;
pub use rules::unreadable_path::RULE as UNREADABLE_PATH;
pub use rules::unsearched_folder::RULE as UNSEARCHED_FOLDER;
pub use rules::{RULES, rule};
pub use shaders::shader_severity;
