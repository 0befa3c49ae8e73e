use std::path::PathBuf;

use usdlook_edit::EditOptions;
use usdlook_project::bake::{BakeOptions, BakeRequest};

use super::edit::{RequestOptions, edit_with};
use super::options::parse_time;
use super::{GlobalOptions, Outcome};
use crate::Error;
use crate::progress::with_progress;

#[derive(clap::Args)]
pub(crate) struct Args {
    scene: PathBuf,
    /// The path of a Material [default: all whose bake is missing or stale]
    #[arg(value_name = "MATERIAL")]
    materials: Vec<String>,
    /// The side of each map [default: that of the material's largest texture, from 1024 to 4096]
    #[arg(long, value_name = "TEXELS")]
    size: Option<u32>,
    /// The time code to bake [default: the start of the stage]
    #[arg(long, value_name = "T", value_parser = parse_time, allow_negative_numbers = true)]
    time: Option<f64>,
    /// Bake the surfaces of this render context, such as `mtlx`, where a Material has a UsdPreviewSurface too
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// Give a mesh that is laid out on several UDIM tiles one image for all
    #[arg(long)]
    no_udim: bool,
    #[command(flatten)]
    common: RequestOptions,
}

pub(crate) fn run(args: Args, global: &GlobalOptions) -> Result<Outcome, Error> {
    let mut options = BakeOptions::default();
    (options.materials, options.size, options.time) = (args.materials, args.size, args.time);
    (options.context, options.without_udim) = (args.context, args.no_udim);
    let project = global.project(&args.scene)?;
    edit_with(&args.scene, false, EditOptions::default(), args.common, global, |scene, edit| {
        with_progress("Baking", |progress| {
            BakeRequest { options: &options, edit, may_edit_sources: false, progress }.run(&project, scene)
        })
    })
}
