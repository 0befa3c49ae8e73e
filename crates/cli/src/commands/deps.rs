use std::io::{self, Write};
use std::path::{Path, PathBuf};

use usdlook_project::counted;

use super::{GlobalOptions, Outcome};
use crate::output::Format;
use crate::pack::{Dependencies, FileStatus, FileUse};
use crate::{Error, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// One scene; with --unused any number, or folders of them [default there: every layer of the project]
    #[arg(value_name = "SCENE", required_unless_present = "unused")]
    scenes: Vec<PathBuf>,
    /// List the images in and below FOLDER that the scenes do not use
    #[arg(long, value_name = "FOLDER")]
    unused: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(crate) fn run(args: Args, options: &GlobalOptions) -> Result<Outcome, Error> {
    if !options.variant.is_empty() {
        return Err(Error::Usage("`deps` looks at every variant, so it takes no `--variant`".into()));
    }
    let mut out = terminal::stdout();
    let is_complete = match (&args.unused, &args.scenes[..]) {
        (Some(folder), _) => unused(&mut out, folder, &args, options)?,
        (None, [scene]) => {
            let needed = options.project(scene)?.dependencies(scene)?;
            match args.format {
                Format::Text => write_text(&mut out, &needed)?,
                Format::Json => terminal::write_json(&mut out, &needed)?,
            }
            needed.is_complete()
        }
        (None, _) => return Err(Error::Usage("name one scene, or add `--unused FOLDER`".into())),
    };
    out.flush()?;
    Ok(Outcome::failure_if(!is_complete))
}

/// Tells whether every path of the scenes could be followed.
fn unused(out: &mut dyn Write, folder: &Path, args: &Args, options: &GlobalOptions) -> Result<bool, Error> {
    let project = options.project(args.scenes.first().map_or(folder, PathBuf::as_path))?;
    let found = project.unused_textures(folder, &args.scenes)?;
    if let Format::Json = args.format {
        terminal::write_json(out, &found)?;
        return Ok(found.doubts.is_empty());
    }
    for file in &found.unused {
        writeln!(out, "{}", terminal::printable(&file.to_string()))?;
    }
    out.flush()?;
    let doubts = found.doubts.iter().map(|doubt| format!("{doubt}; it may stand for a texture that is listed"));
    terminal::warn(&doubts.collect::<Vec<_>>());
    let (textures, layers) = (counted(found.textures, "texture"), counted(found.layers, "layer"));
    terminal::note(format_args!("{} of {textures} unused by {layers}", found.unused.len()));
    Ok(found.doubts.is_empty())
}

/// A file that is found has its line to itself, so that the list can be handed to another program.
fn write_text(out: &mut dyn Write, needed: &Dependencies) -> io::Result<()> {
    for file in &needed.files {
        let named_at = file.used_by.first().map(|used| format!(", named at {}", place(used))).unwrap_or_default();
        let mark = match (file.status, &file.reason) {
            (FileStatus::Found, _) => String::new(),
            (FileStatus::Installed, _) => " (installed with the application)".into(),
            (_, Some(reason)) => format!(" (unusable{named_at}: {reason})"),
            (_, None) => format!(" (missing{named_at})"),
        };
        writeln!(out, "{}", terminal::printable(&format!("{}{mark}", file.file)))?;
    }
    Ok(())
}

fn place(used: &FileUse) -> String {
    match (used.line, &used.spec) {
        (Some(line), _) => format!("{}:{line}", used.file),
        (None, Some(spec)) => format!("{}<{spec}>", used.file),
        (None, None) => used.file.to_string(),
    }
}
