use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use usdlook_stage::{Asset, Disk, Files};

use super::{GlobalOptions, Outcome};
use crate::config::VariantMode;
use crate::diff::git::Revision;
use crate::diff::{self, Diff, Pictures, Side};
use crate::project::{composition_findings, write_output};
use crate::{Error, Level, Project, terminal};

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
    variants: VariantMode,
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

/// With `may_be_absent`, a scene that does not exist counts as empty.
fn open(
    name: String,
    scene: &Path,
    files: Arc<dyn Files>,
    may_be_absent: bool,
    options: &GlobalOptions,
) -> Result<Side, Error> {
    let project = Project::over(options.config_from(options.config_file(scene).as_deref())?, files);
    if may_be_absent && !project.cache.resolver().exists(&Asset::from_path(scene)) {
        terminal::note(format_args!("note: there is no {name}, so all is new"));
        return Ok(Side { name, project, stage: None });
    }
    // Exit code 1 says that something changed, so a scene that cannot be read must give another.
    let stage = project.open(scene).map_err(|error| match error {
        Error::Input { message, findings } => {
            terminal::show_findings(&findings);
            Error::Usage(if may_be_absent { format!("{message}, in {name}") } else { message })
        }
        other => other,
    })?;
    if let Some(first) = composition_findings(&stage).iter().find(|finding| finding.severity == Level::Error) {
        terminal::note(format_args!("warning: parts of {name} are left out: {}: {}", first.place(), first.message));
    }
    Ok(Side { name, project, stage: Some(stage) })
}

pub(crate) fn run(args: Args, options: &GlobalOptions) -> Result<Outcome, Error> {
    let disk: Arc<dyn Files> = Arc::new(Disk);
    let (name, scene) = (args.old.display().to_string(), args.new.as_ref().unwrap_or(&args.old));
    let new = open(scene.display().to_string(), scene, disk.clone(), false, options)?;
    new.stage.iter().try_for_each(|stage| options.check_variants(stage))?;
    let old = match &args.git {
        Some(revision) => {
            let files = Revision::open(Asset::from_path(scene).file().unwrap_or(scene), revision)?;
            open(format!("{name} at {revision}"), scene, Arc::new(files), true, options)?
        }
        None => open(name, &args.old, disk, false, options)?,
    };
    let diff = diff::compare(&old, &new, args.variants);
    let extension = args.output.as_ref().and_then(|file| file.extension()?.to_str());
    let named = extension.and_then(|extension| clap::ValueEnum::from_str(extension, true).ok());
    let mut text = Vec::new();
    match args.format.or(named).unwrap_or(Format::Text) {
        Format::Text => diff::text::write(&mut text, &diff)?,
        Format::Json => terminal::write_json(&mut text, &diff)?,
        Format::Markdown => diff::markdown::write(&mut text, &diff)?,
        Format::Html => {
            let (pictures, remark) =
                if diff.changes.is_empty() { Default::default() } else { pictures(&diff, [&old, &new]) };
            remark.iter().for_each(|remark| terminal::note(format_args!("warning: {remark}")));
            diff::html::write(&mut text, &diff, &pictures, remark.as_deref())?;
        }
    }
    match &args.output {
        Some(file) => write_output(file, &text, &[&old, &new].map(|side| &**side.project.cache.resolver()))?,
        None => {
            let mut out = terminal::stdout();
            out.write_all(&text).and_then(|()| out.flush())?;
        }
    }
    Ok(Outcome::failure_if(!diff.changes.is_empty()))
}

/// The pictures, and why some are missing.
#[cfg(feature = "render")]
fn pictures(diff: &Diff, sides: [&Side; 2]) -> (Vec<Vec<Pictures>>, Option<String>) {
    diff::pictures::draw(diff, sides)
        .unwrap_or_else(|error| (Vec::new(), Some(format!("There are no pictures: {error}"))))
}

#[cfg(not(feature = "render"))]
fn pictures(_: &Diff, _: [&Side; 2]) -> (Vec<Vec<Pictures>>, Option<String>) {
    (Vec::new(), Some("There are no pictures: this build lacks the feature `render`.".into()))
}
