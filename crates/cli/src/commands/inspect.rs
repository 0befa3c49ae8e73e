use std::io::Write;
use std::path::PathBuf;

use usdlook_project::composition::composition_findings;
use usdlook_project::inspection::Inspection;
use usdlook_project::selections::find_prim;
use usdlook_stage::Time;

use super::options::parse_time;
use super::{GlobalOptions, Outcome};
use crate::output::{Format, inspection};
use crate::{Error, Level, output, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    scene: PathBuf,
    /// A gprim, a group of them, a Material or a Shader
    #[arg(default_value = "/")]
    prim: String,
    /// Give values at this time code [default: before all animation]
    #[arg(long, value_name = "T", value_parser = parse_time, allow_negative_numbers = true)]
    time: Option<f64>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(crate) fn run(args: Args, options: &GlobalOptions) -> Result<Outcome, Error> {
    let (project, stage) = options.open(&args.scene)?;
    let findings = composition_findings(&stage);
    output::show_findings(&findings);
    let inspection =
        Inspection::of(find_prim(&stage, &args.prim)?, project.library(), args.time.map_or(Time::EARLIEST, Time::At));
    let mut out = terminal::stdout();
    match args.format {
        Format::Text => inspection::write(&mut out, &inspection)?,
        Format::Json => terminal::write_json(&mut out, &inspection)?,
    }
    out.flush()?;
    Ok(Outcome::failure_if(findings.iter().any(|finding| finding.severity == Level::Error)))
}
