use std::io::Write;
use std::path::PathBuf;

use usdlook_project::composition::not_opened;
use usdlook_stage::{Asset, FormatError, Layer, LayerFormat, OpenError, ReadError};

use super::{GlobalOptions, Outcome};
use crate::{Error, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A layer, a package, or an entry of one as `asset.usdz[geo.usdc]`
    file: PathBuf,
}

pub(crate) fn run(Args { file }: Args, options: &GlobalOptions) -> Result<Outcome, Error> {
    let project = options.project(&file)?;
    let (resolver, asset) = (project.resolver(), Asset::from_path(&file));
    let unreadable = |error: ReadError| match error {
        ReadError::Missing => not_opened(&file, OpenError::Load(usdlook_stage::LoadError::Missing)),
        _ => Error::input(format!("{}: {error}", file.display())),
    };
    let anchor = resolver.layer_in(&asset).map_err(unreadable)?;
    let mut bytes = resolver.read(&anchor).map_err(unreadable)?;
    // Text is not parsed, so that one with errors comes out whole too.
    if !matches!(LayerFormat::of(&anchor, &bytes), Ok(LayerFormat::Usda) | Err(FormatError::NotALayer)) {
        let layer = Layer::from_bytes(project.cache(), asset.clone(), anchor, bytes);
        if !layer.errors.is_empty() {
            return Err(not_opened(&file, OpenError::Rejected(layer.into())));
        }
        let text = usdlook_usda::write_layer(&layer.data)
            .map_err(|error| Error::input(format!("{}: {error}", file.display())))?;
        bytes = text.into_bytes();
    }
    let mut out = terminal::stdout();
    out.write_all(&bytes).and_then(|()| out.flush())?;
    Ok(Outcome::Success)
}
