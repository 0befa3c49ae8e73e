use std::io::Write;
use std::path::PathBuf;

use usdlook_project::diff::{DiffRequest, OldScene, Remark};
use usdlook_project::output::write_output;

use super::options::Variants;
use super::{GlobalOptions, Outcome};
use crate::output::{self, show_findings};
use crate::{Error, terminal};

#[derive(clap::Args)]
#[command(
    override_usage = "usdlook diff [OPTIONS] <A> <B>\n       usdlook diff [OPTIONS] --git <REV> <SCENE>",
    after_help = "Exit codes: 0 no change, 1 some, 2 could not compare."
)]
pub(crate) struct Args {
    /// The old scene; with `--git`, the scene
    #[arg(value_name = "A")]
    old: PathBuf,
    /// The new scene
    #[arg(value_name = "B", required_unless_present = "git", conflicts_with = "git")]
    new: Option<PathBuf>,
    /// Compare the scene with itself at this git revision
    #[arg(long, value_name = "REV")]
    git: Option<String>,
    /// Which variants to compare
    #[arg(long, value_enum, default_value = "all")]
    variants: Variants,
    /// [default: by the name of `--output`, else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// A table for a pull request
    #[value(alias = "md")]
    Markdown,
    /// One page, with pictures
    Html,
}

fn show_remark(remark: Remark) {
    match remark {
        Remark::Note(note) => terminal::note(format_args!("note: {note}")),
        Remark::Warning(warning) => terminal::warn(&[warning]),
        Remark::Findings(findings) => show_findings(&findings),
    }
}

pub(crate) fn run(args: Args, options: &GlobalOptions) -> Result<Outcome, Error> {
    let request = DiffRequest {
        old: args.git.as_deref().map_or(OldScene::File(&args.old), OldScene::Revision),
        new: args.new.as_ref().unwrap_or(&args.old),
        settings: &options.settings(),
        variants: args.variants.into(),
        remark: &show_remark,
    };
    let compared = request.run()?;
    let diff = &compared.diff;
    let extension = args.output.as_ref().and_then(|file| file.extension()?.to_str());
    let named = extension.and_then(|extension| clap::ValueEnum::from_str(extension, true).ok());
    let mut text = Vec::new();
    match args.format.or(named).unwrap_or(Format::Text) {
        Format::Text => output::diff::text::write(&mut text, diff)?,
        Format::Json => terminal::write_json(&mut text, diff)?,
        Format::Markdown => output::diff::markdown::write(&mut text, diff)?,
        Format::Html => {
            let (pictures, remark) = compared.pictures();
            terminal::warn(remark.as_slice());
            output::diff::html::write(&mut text, diff, &pictures, remark.as_deref())?;
        }
    }
    match &args.output {
        Some(file) => write_output(file, &text, &compared.resolvers())?,
        None => {
            let mut out = terminal::stdout();
            out.write_all(&text).and_then(|()| out.flush())?;
        }
    }
    Ok(Outcome::failure_if(!diff.changes.is_empty()))
}
