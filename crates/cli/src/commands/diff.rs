use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use usdlook_stage::{Asset, Disk, Files};

use super::{GlobalOptions, Outcome};
use crate::config::VariantMode;
use crate::diff::{self, Diff, Pictures, Side};
use crate::git::{Repository, Tree};
use crate::project::{composition_findings, write_output};
use crate::report::relative_name;
use crate::{Config, Error, Level, Project, terminal};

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
fn open(name: String, scene: &Path, files: Arc<dyn Files>, config: Config, may_be_absent: bool) -> Result<Side, Error> {
    let project = Project::over(config, files);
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

/// With `--git`, the files of the old side and of the new.
type Trees = [Option<Arc<Tree>>; 2];

fn open_trees(scene: &Path, revision: &str) -> std::io::Result<Trees> {
    let repository = Repository::around(Asset::from_path(scene).file().unwrap_or(scene))?;
    Ok([Tree::revision(&repository, revision)?, Tree::working(&repository)?].map(|tree| Some(Arc::new(tree))))
}

/// Content that only one side lacks would show as a change.
fn require_content(trees: &Trees, revision: &str) -> Result<(), Error> {
    let [Some(old), Some(new)] = trees else { return Ok(()) };
    let (old, new) = (old.unavailable(), new.unavailable());
    let Some(path) = old.keys().chain(new.keys()).find(|&path| old.get(path) != new.get(path)) else { return Ok(()) };
    Err(Error::Usage(format!(
        "this clone lacks a version of {}, and nothing is fetched; get it with `git diff --stat {revision}` in a \
         partial clone, `git lfs fetch origin {revision}` for Git LFS, or `git fetch` in a submodule",
        relative_name(path)
    )))
}

fn compare(args: &Args, trees: &Trees, options: &GlobalOptions) -> Result<(Diff, [Side; 2]), Error> {
    let [old_files, new_files] = trees.clone().map(|tree| match tree {
        Some(tree) => tree as Arc<dyn Files>,
        None => Arc::new(Disk),
    });
    let (name, scene) = (args.old.display().to_string(), args.new.as_ref().unwrap_or(&args.old));
    let config_of = |scene| options.config_from(options.config_file(scene).as_deref());
    let new = open(scene.display().to_string(), scene, new_files, config_of(scene)?, false)?;
    new.stage.iter().try_for_each(|stage| options.check_variants(stage))?;
    let old = match &args.git {
        Some(revision) => {
            let config = options.settings().earlier_config(&*old_files, scene, &new.project.config);
            open(format!("{name} at {revision}"), scene, old_files, config, true)?
        }
        None => open(name, &args.old, old_files, config_of(&args.old)?, false)?,
    };
    Ok((diff::compare(&old, &new, args.variants), [old, new]))
}

pub(crate) fn run(args: Args, options: &GlobalOptions) -> Result<Outcome, Error> {
    let mut trees = Trees::default();
    if let Some(revision) = &args.git {
        trees =
            open_trees(&args.old, revision).map_err(|error| Error::Usage(format!("`--git {revision}`: {error}")))?;
    }
    let compared = compare(&args, &trees, options);
    // This comes first, as it may be why a side could not be read.
    if let Some(revision) = &args.git {
        require_content(&trees, revision)?;
    }
    let (diff, [old, new]) = compared?;
    let extension = args.output.as_ref().and_then(|file| file.extension()?.to_str());
    let named = extension.and_then(|extension| clap::ValueEnum::from_str(extension, true).ok());
    let mut text = Vec::new();
    match args.format.or(named).unwrap_or(Format::Text) {
        Format::Text => diff::text::write(&mut text, &diff)?,
        Format::Json => terminal::write_json(&mut text, &diff)?,
        Format::Markdown => diff::markdown::write(&mut text, &diff)?,
        Format::Html => {
            let (pictures, remark) =
                if diff.changes.is_empty() { Default::default() } else { pictures(&diff, [&old, &new], trees) };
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
fn pictures(diff: &Diff, sides: [&Side; 2], trees: Trees) -> (Vec<Vec<Pictures>>, Option<String>) {
    diff::pictures::draw(diff, sides, trees)
        .unwrap_or_else(|error| (Vec::new(), Some(format!("There are no pictures: {error}"))))
}

#[cfg(not(feature = "render"))]
fn pictures(_: &Diff, _: [&Side; 2], _: Trees) -> (Vec<Vec<Pictures>>, Option<String>) {
    (Vec::new(), Some("There are no pictures: this build lacks the feature `render`.".into()))
}
