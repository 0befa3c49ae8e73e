use std::io::Write;

use schemars::{Schema, schema_for};
use usdlook_project::scripting::command;

use super::Outcome;
use crate::{Error, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(value_enum)]
    format: Described,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Described {
    /// usdlook.toml
    Config,
    /// The output of `check --format json`
    Findings,
    /// The file of `check --baseline`
    Baseline,
    /// The output of `inspect --format json`
    Inspection,
    /// The output of `reflect --format json`
    Reflection,
    /// The same, for the id of a node
    Node,
    /// One line of `dump`
    Dump,
    /// The input of `apply`
    Ops,
    /// The output of an edit with `--format json`
    Edited,
    /// The same, when the edit is refused
    Refused,
    /// One line of input to `run`
    Command,
    /// One line of output from `run`
    Reply,
    /// The output of `diff --format json`
    Diff,
    /// The output of `deps --format json`
    Deps,
    /// The same, with `--unused`
    Unused,
    /// The output of `pack --format json`
    Packed,
}

impl Described {
    fn schema(self) -> Schema {
        match self {
            Self::Config => schema_for!(crate::Config),
            Self::Findings => schema_for!(crate::Report),
            Self::Baseline => schema_for!(usdlook_project::check::Baseline),
            Self::Inspection => schema_for!(usdlook_project::inspection::Inspection),
            Self::Reflection => schema_for!(usdlook_project::reflection::Reflection),
            Self::Node => schema_for!(usdlook_project::node_reflection::NodeReflection),
            Self::Dump => schema_for!(super::dump::DumpedPrim),
            Self::Ops => schema_for!(crate::Ops),
            Self::Edited => schema_for!(crate::Edited),
            Self::Refused => schema_for!(usdlook_project::editing::RefusedOutput),
            Self::Command => schema_for!(command::CommandLine),
            Self::Reply => schema_for!(command::Reply),
            Self::Diff => schema_for!(usdlook_project::diff::Diff),
            Self::Deps => schema_for!(crate::pack::Dependencies),
            Self::Unused => schema_for!(crate::pack::UnusedTextures),
            Self::Packed => schema_for!(crate::pack::Packed),
        }
    }
}

pub(crate) fn run(args: Args) -> Result<Outcome, Error> {
    let mut out = terminal::stdout();
    terminal::write_json(&mut out, &args.format.schema()).and_then(|()| out.flush())?;
    Ok(Outcome::Success)
}
