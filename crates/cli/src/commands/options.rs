//! The options that every command takes.

use std::borrow::Borrow;
use std::path::{Path, PathBuf};

use usdlook_stage::{Disk, Selection, Selections, Stage};

use crate::config::{Settings, check_scheme};
use crate::project::check_selection;
use crate::{Config, Error, Project, terminal};

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub(crate) struct GlobalOptions {
    /// Resolve `SCHEME://…` asset paths in DIR
    #[arg(long, global = true, value_name = "SCHEME=DIR", value_parser = parse_map)]
    map: Vec<(String, PathBuf)>,
    /// Select a variant, over what the layers say; an edit is written inside it
    #[arg(long, global = true, value_name = "/Prim{set=choice}")]
    pub(crate) variant: Vec<Selection>,
    /// Use this file, not the `usdlook.toml` nearest above the input
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
}

fn parse_map(text: &str) -> Result<(String, PathBuf), String> {
    let (scheme, folder) = text.split_once('=').ok_or("write it as SCHEME=DIR, such as `studio=assets`")?;
    let scheme = scheme.trim_end_matches("://");
    check_scheme(scheme)?;
    if Path::new(folder).is_dir() {
        Ok((scheme.to_owned(), folder.into()))
    } else {
        Err(format!("`{folder}` is not a folder"))
    }
}

/// A number of time codes.
pub(crate) fn parse_time(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|time: &f64| time.is_finite())
        .ok_or_else(|| "expected a number, such as `12` or `0.5`".into())
}

impl GlobalOptions {
    /// The choices that `--variant` names for an edit to go into. `{set=}` names none, and a later flag wins.
    pub(crate) fn choices(&self) -> Vec<Selection> {
        let mut choices = self.variant.iter().copied().collect::<Selections>().to_vec();
        choices.retain(|selection| !selection.choice.is_empty());
        choices
    }

    /// The `usdlook.toml` that holds for `input`.
    pub(crate) fn config_file(&self, input: &Path) -> Option<PathBuf> {
        self.settings().file_for(&Disk, input)
    }

    pub(crate) fn settings(&self) -> Settings<'_> {
        Settings { file: self.config.as_deref(), map: &self.map, variants: &self.variant }
    }

    /// The settings of that file under these options.
    pub(crate) fn config_from(&self, file: Option<&Path>) -> Result<Config, Error> {
        self.settings().config(&Disk, file)
    }

    pub(crate) fn project(&self, input: &Path) -> Result<Project, Error> {
        self.config_from(self.config_file(input).as_deref()).map(Project::new)
    }

    /// Opens `scene` with every prim composed, and fails on a `--variant` that it does not have.
    pub(crate) fn open(&self, scene: &Path) -> Result<(Project, Stage), Error> {
        let project = self.project(scene)?;
        let stage = project.open(scene)?;
        self.check_variants(&stage)?;
        Ok((project, stage))
    }

    pub(crate) fn check_variants(&self, stage: &Stage) -> Result<(), Error> {
        self.check_variants_in(stage.selections().to_vec(), std::iter::once(stage))
    }

    /// A `--variant` must mean something in one of the stages. The other `selections` are from `usdlook.toml`, which
    /// speaks of scenes that may not be here, so they only draw a warning, and only where their prim is.
    pub(crate) fn check_variants_in(
        &self,
        selections: impl IntoIterator<Item = Selection>,
        mut stages: impl Iterator<Item = impl Borrow<Stage>>,
    ) -> Result<(), Error> {
        let is_flag = |selection: &Selection| self.variant.contains(selection);
        let settings = selections.into_iter().filter(|selection| !is_flag(selection));
        let mut unmet: Vec<_> =
            self.variant.iter().copied().chain(settings).map(|selection| (selection, None)).collect();
        while !unmet.is_empty()
            && let Some(stage) = stages.next()
        {
            unmet.retain_mut(|(selection, first_cause)| {
                if !is_flag(selection) && stage.borrow().prim(selection.prim).is_none() {
                    return true;
                }
                let Err(cause) = check_selection(stage.borrow(), *selection) else { return false };
                first_cause.get_or_insert(cause);
                true
            });
        }
        for (selection, cause) in unmet {
            match cause {
                Some(cause) if is_flag(&selection) => return Err(cause),
                Some(cause) => terminal::note(format_args!("warning: the settings select `{selection}`, but {cause}")),
                None => {}
            }
        }
        Ok(())
    }
}
