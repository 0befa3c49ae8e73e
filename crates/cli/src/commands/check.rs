use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};
use usdlook_stage::{Asset, Disk, Files, RejectedLayers, Stage, StageOptions};

use super::{GlobalOptions, Outcome};
use crate::check::{Baseline, Check, Fixes, Inputs, Scope, Shard, find_projects, staged_projects};
use crate::config::VariantMode;
use crate::report::Format;
use crate::{CheckOptions, Error, Project, Report, terminal};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("fixing").args(["fix", "diff"]).multiple(true))]
pub(crate) struct Args {
    /// Layers, shaders and folders [default: .]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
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
    /// Run only these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    select: Vec<String>,
    /// Leave out these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Which variants to check [default: all]
    #[arg(long, value_enum)]
    variants: Option<VariantMode>,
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
    #[arg(long)]
    staged: bool,
}

pub(crate) fn run(mut args: Args, global: &GlobalOptions) -> Result<Outcome, Error> {
    let projects = if args.staged {
        staged_projects(&args.paths, global.settings())?
    } else {
        if args.paths.is_empty() {
            args.paths.push(".".into());
        }
        let scope = if args.dependents { Scope::Dependents } else { Scope::Named };
        find_projects(&args.paths, scope, global.settings())?
    };
    check_variants(&projects, global)?;
    let strict = args.strict;
    let (reports, fixes) = check_projects(&args, &projects)?;
    let mut by_baseline: BTreeMap<Option<PathBuf>, Vec<Report>> = BTreeMap::new();
    for ((project, _), report) in projects.iter().zip(reports) {
        let baseline = args.baseline.clone().or_else(|| project.config.check.baseline.clone());
        by_baseline.entry(baseline).or_default().push(report);
    }
    // Freeing every layer would only delay the exit.
    let projects = projects.leak();
    let files = projects.first().map_or(&Disk as &dyn Files, |(project, _)| project.files());
    if args.update_baseline && by_baseline.keys().all(Option::is_none) {
        return Err(Error::Usage("name the file with `--baseline FILE`, or in usdlook.toml".into()));
    }
    let new = by_baseline
        .into_iter()
        .map(|(baseline, reports)| leave_out_known(&args, files, baseline, Report::merge(reports)));
    let mut report = Report::merge(new.collect::<Result<Vec<_>, _>>()?);
    report.shard = args.shard;
    if args.diff {
        let mut out = terminal::stdout();
        terminal::write_diff(&mut out, &fixes.diff()).and_then(|()| out.flush())?;
        terminal::note(format_args!("Would fix {}, leaving {}.", fixes.applied, report.diagnostics.len()));
        return Ok(Outcome::failure_if(fixes.applied > 0 || report.fails(strict)));
    }
    fixes.write()?;
    report.summary.fixed = fixes.applied;
    args.format.print(&report, strict)?;
    Ok(Outcome::failure_if(report.fails(strict)))
}

fn leave_out_known(args: &Args, files: &dyn Files, baseline: Option<PathBuf>, report: Report) -> Result<Report, Error> {
    let Some(file) = baseline else { return Ok(report) };
    if !args.update_baseline {
        return Ok(Baseline::read(files, &file)?.filter(report));
    }
    Baseline::write(&file, &report, &args.paths)?;
    let findings = crate::report::text::counted(report.diagnostics.len(), "finding");
    terminal::note(format_args!("Recorded {findings} in {}.", file.display()));
    Ok(report.retain(|_| false))
}

fn check_variants(projects: &[(Project, Inputs)], global: &GlobalOptions) -> Result<(), Error> {
    let open = |project: &Project, layer: &Asset| {
        Stage::open_lazy(
            &project.cache,
            layer,
            StageOptions { rejected: RejectedLayers::Salvage, ..project.stage_options() },
        )
        .ok()
    };
    let selections: BTreeSet<_> =
        projects.iter().flat_map(|(project, _)| project.stage_options().selections.to_vec()).collect();
    let stages =
        projects.iter().flat_map(|(project, inputs)| inputs.layers.iter().filter_map(|layer| open(project, layer)));
    global.check_variants_in(selections, stages)
}

fn check_projects(args: &Args, projects: &[(Project, Inputs)]) -> Result<(Vec<Report>, Fixes), Error> {
    let all_variants = args.variants.map(|mode| mode == VariantMode::All);
    let options = CheckOptions { select: args.select.clone(), ignore: args.ignore.clone(), all_variants };
    // It draws only on a terminal.
    let bar = ProgressBar::no_length().with_style(
        ProgressStyle::with_template("Checking {bar:30} {pos}/{len}").unwrap_or(ProgressStyle::default_bar()),
    );
    let progress = |done: usize, total: usize| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    };
    let mut fixes = Fixes::default();
    let reports = projects.iter().map(|(project, inputs)| {
        let check = Check { project, inputs, options: &options, shard: args.shard, progress: &progress };
        if args.fix || args.diff { fixes.converge(&check, args.unsafe_fixes) } else { check.run(&project.cache) }
    });
    let reports: Result<Vec<Report>, Error> = reports.collect();
    bar.finish_and_clear();
    Ok((reports?, fixes))
}
