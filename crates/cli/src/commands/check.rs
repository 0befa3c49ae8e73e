use std::io::Write;
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use usdlook_project::check::{CheckRequest, Checked, Fixing};
use usdlook_project::{WorkingDirectory, counted};

use super::options::Variants;
use super::{GlobalOptions, Outcome};
use crate::output::report::Format;
use crate::progress::with_progress;
use crate::{CheckOptions, Error, Profile, Scope, Shard, terminal};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("fixing").args(["fix", "diff"]).multiple(true))]
pub(crate) struct Args {
    /// Layers, shaders and folders [default: .]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Print only how many findings each rule has
    #[arg(long, conflicts_with_all = ["format", "diff"])]
    statistics: bool,
    /// How much to ask of every file [default: as the settings say]
    #[arg(long, value_enum)]
    profile: Option<ProfileName>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Apply the safe fixes, and report what is left
    #[arg(long)]
    fix: bool,
    /// Print the fixes as a unified diff, and change nothing
    #[arg(long, conflicts_with = "format")]
    diff: bool,
    /// Include the fixes that change what renders
    #[arg(long, requires = "fixing")]
    unsafe_fixes: bool,
    /// Run only these rules or groups
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    select: Vec<String>,
    /// Leave out these rules or groups
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Which variants to check [default: all]
    #[arg(long, value_enum)]
    variants: Option<Variants>,
    /// Leave out the findings that FILE records
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Record today's findings in the baseline
    #[arg(long, conflicts_with_all = ["shard", "dependents", "staged", "diff", "select", "ignore"])]
    update_baseline: bool,
    /// Check only part I of N; `usdlook merge` joins the JSON reports
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Take PATHS as changed files, and also check all in the project that uses them
    #[arg(long)]
    dependents: bool,
    /// Check what the changes in git's index affect, as a commit would hold it; PATHS count as changed too
    #[arg(long, conflicts_with = "fix")]
    staged: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ProfileName {
    /// What is a fault in any layer
    Default,
    /// What an asset needs before others use it, and all that OpenUSD's validators ask
    Publish,
    /// What Apple's Quick Look needs
    Arkit,
}

impl From<ProfileName> for Profile {
    fn from(name: ProfileName) -> Self {
        match name {
            ProfileName::Default => Self::Default,
            ProfileName::Publish => Self::Publish,
            ProfileName::Arkit => Self::Arkit,
        }
    }
}

impl Args {
    fn options(&self) -> CheckOptions {
        let mut options = CheckOptions::default();
        options.profile = self.profile.map(Profile::from);
        options.select = self.select.clone();
        options.ignore = self.ignore.clone();
        options.all_variants = self.variants.map(|variants| variants == Variants::All);
        options.baseline = self.baseline.clone();
        options.shard = self.shard;
        if self.staged {
            options.scope = Scope::Staged;
        } else if self.dependents {
            options.scope = Scope::Dependents;
        }
        options
    }

    fn fixing(&self) -> Fixing {
        match (self.fix || self.diff, self.unsafe_fixes) {
            (false, _) => Fixing::None,
            (true, false) => Fixing::Safe,
            (true, true) => Fixing::All,
        }
    }
}

pub(crate) fn run(args: Args, global: &GlobalOptions) -> Result<Outcome, Error> {
    let folder = WorkingDirectory::current();
    // Freeing every layer would only delay the exit.
    let checked = ManuallyDrop::new(check_with_progress_bar(&args, global, &folder)?);
    let Checked { report, fixes, warnings, recorded, .. } = &*checked;
    terminal::warn(warnings);
    for (file, count) in recorded {
        terminal::note(format_args!("Recorded {} in {}.", counted(*count, "finding"), file.display()));
    }
    if args.diff {
        let mut out = terminal::stdout();
        terminal::write_diff(&mut out, &fixes.diff(&folder)).and_then(|()| out.flush())?;
        terminal::note(format_args!("Would fix {}, leaving {}.", fixes.applied, report.diagnostics.len()));
        return Ok(Outcome::failure_if(fixes.applied > 0 || report.fails(args.strict)));
    }
    fixes.write()?;
    let format = if args.statistics { Format::Statistics } else { args.format };
    format.print(report, args.strict)?;
    Ok(Outcome::failure_if(report.fails(args.strict)))
}

fn check_with_progress_bar(args: &Args, global: &GlobalOptions, folder: &WorkingDirectory) -> Result<Checked, Error> {
    with_progress("Checking", |progress| {
        let request = CheckRequest {
            paths: &args.paths,
            folder,
            options: &args.options(),
            fixing: args.fixing(),
            update_baseline: args.update_baseline,
            progress,
        };
        request.run(&global.settings())
    })
}
