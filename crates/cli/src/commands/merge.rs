use std::path::PathBuf;

use super::Outcome;
use crate::output::report::Format;
use crate::{Error, Report};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Reports of `check --shard I/N --format json`
    #[arg(required = true)]
    reports: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
}

pub(crate) fn run(args: Args) -> Result<Outcome, Error> {
    let read = |file: &PathBuf| {
        let text = usdlook_asset::read_text(file).map_err(Error::file(file))?;
        Report::from_json(&text).map_err(|cause| Error::Usage(format!("{} {cause}", file.display())))
    };
    let reports: Vec<Report> = args.reports.iter().map(read).collect::<Result<_, _>>()?;
    let report = Report::merge_shards(reports).map_err(Error::Usage)?;
    args.format.print(&report, args.strict)?;
    Ok(Outcome::failure_if(report.fails(args.strict)))
}
