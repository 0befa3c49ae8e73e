use std::io::Write;
use std::path::{Path, PathBuf};

use usdlook_project::composition::not_opened;
use usdlook_project::output::write_output;
use usdlook_stage::{Asset, FormatError, Layer, LayerFormat, OpenError, ReadError};

use super::{GlobalOptions, Outcome};
use crate::{Error, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A layer, a package, or an entry of one as `asset.usdz[geo.usdc]`
    file: PathBuf,
    /// Write a .usda as text, or a .usdc or .usd as binary. Asset paths stay as they are authored
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

pub(crate) fn run(Args { file, output }: Args, options: &GlobalOptions) -> Result<Outcome, Error> {
    let wanted = output.as_deref().map_or(Ok(LayerFormat::Usda), format_for)?;
    let project = options.project(&file)?;
    let (resolver, asset) = (project.resolver(), Asset::from_path(&file));
    let failed = |error: &dyn std::fmt::Display| Error::input(format!("{}: {error}", file.display()));
    let unreadable = |error: ReadError| match error {
        ReadError::Missing => not_opened(&file, OpenError::Load(usdlook_stage::LoadError::Missing)),
        _ => failed(&error),
    };
    let anchor = resolver.layer_in(&asset).map_err(unreadable)?;
    let mut bytes = resolver.read(&anchor).map_err(unreadable)?;
    let is_verbatim = match LayerFormat::of(&anchor, &bytes) {
        // Text is not parsed, so that one with errors comes out whole too.
        Ok(LayerFormat::Usda) => wanted == LayerFormat::Usda,
        Err(FormatError::NotALayer) if output.is_some() => {
            return Err(Error::Usage(format!("{} is not a USD layer", file.display())));
        }
        format => format == Err(FormatError::NotALayer),
    };
    if !is_verbatim {
        let layer = Layer::from_bytes(project.cache(), asset.clone(), anchor, bytes);
        if !layer.errors.is_empty() {
            return Err(not_opened(&file, OpenError::Rejected(layer.into())));
        }
        bytes = match wanted {
            LayerFormat::Usdc => usdlook_usdc::write_layer(&layer.data).map_err(|error| failed(&error))?,
            _ => usdlook_usda::write_layer(&layer.data).map_err(|error| failed(&error))?.into_bytes(),
        };
    }
    match output {
        Some(output) => write_output(&output, &bytes, &[resolver])?,
        None => {
            let mut out = terminal::stdout();
            out.write_all(&bytes).and_then(|()| out.flush())?;
        }
    }
    Ok(Outcome::Success)
}

/// A new `.usd` is binary, as it is in OpenUSD.
fn format_for(output: &Path) -> Result<LayerFormat, Error> {
    match Asset::File(output.to_owned()).extension().as_str() {
        "usda" => Ok(LayerFormat::Usda),
        "usdc" | "usd" => Ok(LayerFormat::Usdc),
        "usdz" => Err(Error::Usage("`cat` writes one layer; `usdlook pack` makes a package".into())),
        _ => Err(Error::Usage(format!("{} is not named `.usda`, `.usdc` or `.usd`", output.display()))),
    }
}
