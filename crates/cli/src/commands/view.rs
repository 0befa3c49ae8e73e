use std::path::PathBuf;

use usdlook_inspector::{WatchedScene, open_window};

use super::{GlobalOptions, Outcome};
use crate::Error;

#[derive(clap::Args)]
pub(crate) struct Args {
    scene: PathBuf,
}

pub(crate) fn run(args: Args, options: &GlobalOptions) -> Result<Outcome, Error> {
    let scene = WatchedScene::open(&args.scene, &options.settings())?;
    options.check_variants(scene.stage())?;
    open_window(scene).map_err(|error| Error::Gpu(format!("cannot open a window: {error}")))?;
    Ok(Outcome::Success)
}
