//! The commands that make, wire and rearrange materials. They are written and reported as those of `edit` are.

use std::path::PathBuf;

use usdlook_edit::EditOptions;
use usdlook_project::editing::Operation;

use super::edit::{RequestOptions, literals, parse_assignment, request};
use super::{GlobalOptions, Outcome};
use crate::{Error, NewOptions};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Take away the material bindings of a prim
    Unbind(UnbindArgs),
    /// Add a Material, or a node inside one
    New(NewArgs),
    /// Connect inputs to the outputs of nodes
    Connect(ConnectArgs),
    /// Turn inputs of a node into interface inputs of its Material
    Publish(PublishArgs),
    /// Move or rename a prim, with all that points at it
    Move(TransferArgs),
    /// Copy a prim, with its connections, collections and comments
    Copy(TransferArgs),
    /// Remove prims, and the bindings and connections that lead to them
    Remove(RemoveArgs),
}

#[derive(clap::Args)]
pub(crate) struct NewArgs {
    /// It is made if it does not exist
    scene: PathBuf,
    /// The path of the Material; inside a Material, that of the node
    path: String,
    /// First values, as `set` takes them
    #[arg(value_name = "NAME=VALUE", value_parser = parse_assignment)]
    assignments: Vec<(String, String)>,
    /// A node's id, a MaterialX category, or a `.wesl`, `.mdl` or `.mtlx` file [default: UsdPreviewSurface]
    #[arg(long, value_name = "ID|FILE")]
    shader: Option<String>,
    /// Wire the images of this folder by their names; `DIR/oak_*` takes only some
    #[arg(long, value_name = "DIR")]
    maps: Vec<PathBuf>,
    /// Treat normal maps whose names do not say which kind they are as DirectX, whose green points down
    #[arg(long)]
    directx: bool,
    /// Bind the Material to this prim, or to all that match a pattern
    #[arg(long, value_name = "PRIM")]
    bind: Vec<String>,
    #[command(flatten)]
    common: RequestOptions,
}

#[derive(clap::Args)]
pub(crate) struct ConnectArgs {
    scene: PathBuf,
    /// A gprim, a subset, a Material or a Shader, or a pattern
    prim: String,
    /// Such as `roughness=Noise` or `opacity=Texture.a`; a node is a path, or a name inside the Material
    #[arg(required = true, value_name = "INPUT=NODE[.OUTPUT]", value_parser = parse_assignment)]
    sources: Vec<(String, String)>,
    #[command(flatten)]
    common: RequestOptions,
}

#[derive(clap::Args)]
pub(crate) struct PublishArgs {
    scene: PathBuf,
    /// A gprim, a subset, a Material or a Shader, or a pattern
    prim: String,
    /// An input, and what it is called on the Material
    #[arg(required = true, value_name = "INPUT[=NAME]")]
    inputs: Vec<String>,
    #[command(flatten)]
    common: RequestOptions,
}

#[derive(clap::Args)]
pub(crate) struct TransferArgs {
    scene: PathBuf,
    /// A prim, or a pattern
    from: String,
    /// The new path; after a pattern, or with a `/` at its end, the new parent
    to: String,
    #[command(flatten)]
    common: RequestOptions,
}

#[derive(clap::Args)]
pub(crate) struct RemoveArgs {
    scene: PathBuf,
    /// A prim, or a pattern
    #[arg(required = true, value_name = "PRIM")]
    prims: Vec<String>,
    #[command(flatten)]
    common: RequestOptions,
}

#[derive(clap::Args)]
pub(crate) struct UnbindArgs {
    scene: PathBuf,
    /// A gprim, a subset, a prim above them, or a pattern
    prim: String,
    /// Only the binding for this purpose, such as `preview`, `full` or `all`
    #[arg(long)]
    purpose: Option<String>,
    #[command(flatten)]
    common: RequestOptions,
}

fn with_interface_name(text: String) -> (String, Option<String>) {
    match text.split_once('=') {
        Some((input, name)) => (input.into(), Some(name.into())),
        None => (text, None),
    }
}

pub(crate) fn run(command: Command, options: &GlobalOptions) -> Result<Outcome, Error> {
    let mut edit = EditOptions::default();
    let (scene, operation, common) = match command {
        Command::Unbind(UnbindArgs { scene, prim, purpose, common }) => {
            (scene, Operation::Unbind { prims: prim, purpose }, common)
        }
        Command::New(NewArgs { scene, path, assignments, shader, maps, directx, bind, common }) => {
            edit.directx = directx;
            let recipe = NewOptions { shader, maps, bind, values: literals(assignments) };
            (scene, Operation::New { path, recipe }, common)
        }
        Command::Connect(ConnectArgs { scene, prim, sources, common }) => {
            (scene, Operation::Connect { prims: prim, sources }, common)
        }
        Command::Publish(PublishArgs { scene, prim, inputs, common }) => {
            let inputs = inputs.into_iter().map(with_interface_name).collect();
            (scene, Operation::Publish { prims: prim, inputs }, common)
        }
        Command::Move(TransferArgs { scene, from, to, common }) => (scene, Operation::Move { prims: from, to }, common),
        Command::Copy(TransferArgs { scene, from, to, common }) => (scene, Operation::Copy { prims: from, to }, common),
        Command::Remove(RemoveArgs { scene, prims, common }) => (scene, Operation::Remove { prims }, common),
    };
    request(&scene, operation, edit, common, options)
}
