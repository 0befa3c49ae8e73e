use std::path::PathBuf;

use super::Outcome;
use crate::check::Shard;
use crate::report::{Format, REPORT_VERSION};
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
        match serde_json::from_str::<Report>(&text) {
            Ok(report) if report.version <= REPORT_VERSION => Ok(report),
            Ok(_) => Err(Error::Usage(format!("{} needs a newer usdlook", file.display()))),
            Err(error) => {
                let cause = crate::json::describe_error(&error, &text, "diagnostics");
                Err(Error::Usage(format!("{} is not a JSON report of `usdlook check`: {cause}", file.display())))
            }
        }
    };
    let reports: Vec<Report> = args.reports.iter().map(read).collect::<Result<_, _>>()?;
    Shard::check_complete(reports.iter().filter_map(|report| report.shard).collect()).map_err(Error::Usage)?;
    let report = Report::merge(reports);
    args.format.print(&report, args.strict)?;
    Ok(Outcome::failure_if(report.fails(args.strict)))
}
