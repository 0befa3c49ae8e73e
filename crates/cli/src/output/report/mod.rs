//! Prints a report in the format that is asked for.

mod github;
mod junit;
mod repository;
mod sarif;
mod statistics;
pub(super) mod text;

use std::io::Write;

use crate::{Error, Report, terminal};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    /// One line for each finding
    Concise,
    Json,
    /// SARIF 2.1.0
    Sarif,
    /// GitHub Actions annotations
    Github,
    /// JUnit XML
    Junit,
    /// What `--statistics` prints.
    #[value(skip)]
    Statistics,
}

impl Format {
    pub(crate) fn print(self, report: &Report, strict: bool) -> Result<(), Error> {
        let mut out: Box<dyn Write> =
            if self == Self::Text { Box::new(terminal::styled_stdout()) } else { Box::new(terminal::stdout()) };
        let written = match self {
            Self::Text => text::write_findings(&mut out, &report.diagnostics)
                .and_then(|()| statistics::write_if_many(&mut out, &report.diagnostics))
                .and_then(|()| text::write_summary(&mut out, &report.summary)),
            Self::Concise => text::write_concise(&mut out, &report.diagnostics)
                .and_then(|()| text::write_summary(&mut out, &report.summary)),
            Self::Statistics => statistics::write(&mut out, &report.diagnostics),
            Self::Json => terminal::write_json(&mut out, report),
            Self::Sarif => terminal::write_json(&mut out, &sarif::log(report)),
            Self::Github => github::write(&mut out, report),
            Self::Junit => junit::write(&mut out, report, strict),
        };
        if self == Self::Sarif
            && let Some(omission) = sarif::omission(report)
        {
            terminal::note(format_args!("warning: {omission}"));
        }
        match written.and_then(|()| out.flush()) {
            // A reader that has seen enough must not turn a failed check into a passed one.
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
            written => Ok(written?),
        }
    }
}
