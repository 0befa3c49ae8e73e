//! Opens the two sides of a diff, from files or from git, and compares them.

use std::path::Path;
use std::sync::Arc;

use usdlook_stage::{Asset, Disk, Files, Resolver};

use super::change::{DIFF_VERSION, Diff, Pictures};
use super::compare::Comparer;
use super::gather::Gathered;
use super::snapshot::{Side, Snapshot};
use super::variants;
use crate::composition::composition_findings;
use crate::config::{Settings, VariantMode};
use crate::git::{Repository, Tree};
use crate::selections::verify_selections;
use crate::{Config, Error, FileName, Finding, Level, Project};

/// What a scene is compared with.
#[derive(Clone, Copy)]
pub enum OldScene<'a> {
    File(&'a Path),
    /// The same scene at this git revision.
    Revision(&'a str),
}

/// What the user should know about how a side was read.
pub enum Remark {
    Note(String),
    Warning(String),
    /// Why a side cannot be read.
    Findings(Vec<Finding>),
}

pub struct DiffRequest<'a> {
    pub old: OldScene<'a>,
    pub new: &'a Path,
    pub settings: &'a Settings,
    pub variants: VariantMode,
    pub remark: &'a dyn Fn(Remark),
}

/// For a diff against a revision, the files of the old side and of the new.
type Trees = [Option<Arc<Tree>>; 2];

/// A diff, with the two scenes still open.
pub struct Compared {
    pub diff: Diff,
    sides: [Side; 2],
}

impl DiffRequest<'_> {
    pub fn run(&self) -> Result<Compared, Error> {
        let mut trees = Trees::default();
        if let OldScene::Revision(revision) = self.old {
            trees =
                open_trees(self.new, revision).map_err(|error| Error::Usage(format!("`--git {revision}`: {error}")))?;
        }
        let compared = self.open_sides(&trees).map(|sides| (self.compare(&sides), sides));
        // This comes first, as it may be why a side could not be read.
        if let OldScene::Revision(revision) = self.old {
            require_content(&trees, revision)?;
        }
        let (diff, sides) = compared?;
        Ok(Compared { diff, sides })
    }

    fn compare(&self, [old, new]: &[Side; 2]) -> Diff {
        let comparer = Comparer::new([old, new]);
        let (before, after) = rayon::join(
            || Snapshot::of(old.stage.as_ref(), usdlook_sdf::Path::root()),
            || Snapshot::of(new.stage.as_ref(), usdlook_sdf::Path::root()),
        );
        let (selected, mut gathered) = (comparer.compare([&before, &after]), Gathered::default());
        for found in &selected.found {
            gathered.add(found, &[]);
        }
        if self.variants == VariantMode::All {
            for untried in
                variants::compare_unselected(&comparer, [old, new], [&before, &after], &selected, &mut gathered)
            {
                (self.remark)(Remark::Warning(format!("{}: {untried}", untried.prim)));
            }
        }
        let (old, new, prims) = (old.name.clone(), new.name.clone(), gathered.prims());
        Diff { version: DIFF_VERSION, old, new, changes: gathered.changes, prims }
    }

    fn open_sides(&self, trees: &Trees) -> Result<[Side; 2], Error> {
        let [old_files, new_files] = trees.clone().map(|tree| match tree {
            Some(tree) => tree as Arc<dyn Files>,
            None => Arc::new(Disk),
        });
        let config = self.settings.config_for(&Disk, self.new)?;
        let new = self.open(self.new.display().to_string(), self.new, new_files, config, false)?;
        if let Some(stage) = &new.stage {
            let selections = stage.selections().to_vec();
            for warning in verify_selections(&self.settings.variants, selections, std::iter::once(stage))? {
                (self.remark)(Remark::Warning(warning));
            }
        }
        let old = match self.old {
            OldScene::Revision(revision) => {
                let config = self.settings.earlier_config(&*old_files, self.new, &new.project.config);
                self.open(format!("{} at {revision}", new.name), self.new, old_files, config, true)?
            }
            OldScene::File(file) => {
                self.open(file.display().to_string(), file, old_files, self.settings.config_for(&Disk, file)?, false)?
            }
        };
        Ok([old, new])
    }

    /// With `may_be_absent`, a scene that does not exist counts as empty.
    fn open(
        &self,
        name: String,
        scene: &Path,
        files: Arc<dyn Files>,
        config: Config,
        may_be_absent: bool,
    ) -> Result<Side, Error> {
        let project = Project::over(config, files);
        if may_be_absent && !project.resolver().exists(&Asset::from_path(scene)) {
            (self.remark)(Remark::Note(format!("there is no {name}, so all is new")));
            return Ok(Side { name, project, stage: None });
        }
        let stage = match project.open(scene) {
            // Exit code 1 says that something changed, so a scene that cannot be read must give another.
            Err(Error::Input { message, findings }) => {
                (self.remark)(Remark::Findings(findings));
                return Err(Error::Usage(if may_be_absent { format!("{message}, in {name}") } else { message }));
            }
            opened => opened?,
        };
        if let Some(first) = composition_findings(&stage).into_iter().find(|finding| finding.severity == Level::Error) {
            let first = first.named_from(&crate::WorkingDirectory::current());
            let warning = format!("parts of {name} are left out: {}: {}", first.place(), first.message);
            (self.remark)(Remark::Warning(warning));
        }
        Ok(Side { name, project, stage: Some(stage) })
    }
}

impl Compared {
    /// What the files of each side were read through.
    pub fn resolvers(&self) -> [&Resolver; 2] {
        self.sides.each_ref().map(|side| side.project.resolver())
    }

    /// The rows of pictures for each of the first sections, and why some are missing.
    pub fn pictures(&self) -> (Vec<Vec<Pictures>>, Option<String>) {
        if self.diff.changes.is_empty() {
            return (Vec::new(), None);
        }
        #[cfg(feature = "render")]
        let cause = match super::pictures::draw(&self.diff, self.sides.each_ref()) {
            Ok(drawn) => return drawn,
            Err(error) => error,
        };
        #[cfg(not(feature = "render"))]
        let cause = "this build lacks the feature `render`.";
        (Vec::new(), Some(format!("There are no pictures: {cause}")))
    }
}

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
        FileName::new(path)
    )))
}
