//! The files that a scene needs in any of its variants, and the textures that no scene needs.

pub(crate) mod graph;
pub(crate) mod need;
mod unused;

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;
use usdlook_stage::Asset;
use usdlook_texture::has_image_extension;

use self::graph::{Edge, Fault, Graph, Link, Mention, Node};
use self::need::Need;
pub use self::unused::UnusedTextures;
use crate::{Error, FileName, Project, WorkingDirectory};

/// The files that a scene needs.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Dependencies {
    pub version: u32,
    /// The root layer, then the others by name.
    pub files: Vec<Dependency>,
}

/// One file that a scene needs.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Dependency {
    /// Relative to the working directory. A path that leads to no place on the disk is as it is authored.
    pub file: String,
    pub kind: FileKind,
    pub status: FileStatus,
    /// Why the file is `unusable`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The first place in each file that names it.
    pub used_by: Vec<FileUse>,
}

/// What a scene uses a file as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FileKind {
    Layer,
    /// A value clip or a manifest.
    Clip,
    /// An image, or a tile of a UDIM set.
    Texture,
    /// A WESL file, a module that one imports, or a `wesl.toml`.
    Shader,
    /// A MaterialX document.
    Document,
    /// An MDL module.
    Mdl,
    Other,
}

/// Whether a file is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FileStatus {
    Found,
    Missing,
    /// It cannot be read or compiled, so it may need files that are not listed; or its path leads nowhere.
    Unusable,
    /// It comes with usdlook, USD or a renderer, as `OmniPBR.mdl` does.
    Installed,
}

/// A place that names a file.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FileUse {
    pub file: FileName,
    /// From 1. Null in a binary layer, and for the import of a shader.
    pub line: Option<u32>,
    /// The prim or property, as the layer itself names it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spec: Option<String>,
}

impl Dependencies {
    /// Whether no file is missing or unusable.
    pub fn is_complete(&self) -> bool {
        self.files.iter().all(|file| matches!(file.status, FileStatus::Found | FileStatus::Installed))
    }
}

impl Project {
    /// Lists the files that `scene` needs in any of its variants. It fails only if the scene itself cannot be read.
    pub fn dependencies(&self, scene: impl AsRef<Path>) -> Result<Dependencies, Error> {
        let graph = Graph::of_scene(self, scene.as_ref())?;
        let mut list = List { graph: &graph, folder: WorkingDirectory::current(), files: BTreeMap::new() };
        let root = list.add(&graph.nodes[0], None).map(|root| root.file.clone());
        let mut seen = FxHashSet::default();
        for edge in graph.nodes.iter().flat_map(|node| &node.edges) {
            let Some(mention) = &edge.mention else { continue };
            if !seen.insert((edge.to, mention.location.file.path())) {
                continue;
            }
            for node in list.files_of(&graph.nodes[edge.to]) {
                if let Some(dependency) = list.add(node, Some(edge)) {
                    dependency.used_by.push(mention.into());
                }
            }
        }
        let mut files: Vec<Dependency> = list.files.into_values().collect();
        files.sort_by_key(|file| Some(&file.file) != root.as_ref());
        for file in &mut files {
            file.used_by.sort_by(|a, b| a.file.absolute().cmp(b.file.absolute()));
            file.used_by.dedup_by(|a, b| a.file == b.file);
        }
        Ok(Dependencies { version: 1, files })
    }
}

impl From<&Mention> for FileUse {
    fn from(mention: &Mention) -> Self {
        Self {
            file: FileName::new(mention.location.file.path()),
            line: mention.location.start().map(|start| start.line),
            spec: mention.spec.map(|spec| spec.to_string()),
        }
    }
}

struct List<'g> {
    graph: &'g Graph<'g>,
    folder: WorkingDirectory,
    files: BTreeMap<String, Dependency>,
}

impl<'g> List<'g> {
    /// A set of tiles or clips stands for its members, if it has any.
    fn files_of(&self, node: &'g Node) -> Vec<&'g Node> {
        match node.need {
            Need::Tiles(_) | Need::Clips(..) if node.fault.is_none() => {
                node.edges.iter().map(|edge| &self.graph.nodes[edge.to]).collect()
            }
            _ => vec![node],
        }
    }

    /// `None` for text in a layer that compiles, which is no file.
    fn add(&mut self, node: &Node, edge: Option<&Edge>) -> Option<&mut Dependency> {
        let file = match (&node.need, node.need.asset()) {
            (_, Some(asset)) => self.folder.name(&asset.to_path()),
            (Need::Installed(path) | Need::Nowhere(path, _), _) => path.to_string(),
            _ if node.fault.is_some() => edge?.mention.as_ref()?.spec?.to_string(),
            _ => return None,
        };
        let (status, reason) = match (&node.fault, &node.need) {
            (Some(Fault::Missing), _) => (FileStatus::Missing, None),
            (Some(Fault::Unusable(why, _)), _) => (FileStatus::Unusable, Some(why.clone())),
            (None, Need::Installed(_) | Need::Shader(Asset::BuiltIn(_))) => (FileStatus::Installed, None),
            (None, _) => (FileStatus::Found, None),
        };
        let kind = kind_of(&node.need, &file, edge.map(|edge| edge.link));
        let new = Dependency { file: file.clone(), kind, status, reason: None, used_by: Vec::new() };
        let dependency = self.files.entry(file).or_insert(new);
        // A file may be fine as one thing and not as another.
        if reason.is_some() {
            (dependency.status, dependency.reason) = (status, reason);
        }
        Some(dependency)
    }
}

fn kind_of(need: &Need, file: &str, link: Option<Link>) -> FileKind {
    use usdlook_stage::PathRole::{Clip, ClipTemplate, Reference, SubLayer};
    let named = Asset::File(file.into());
    let asset = need.asset().unwrap_or(&named);
    match (need, link, asset.extension().as_str()) {
        (_, _, usdlook_mtlx::EXTENSION) => FileKind::Document,
        (_, _, "mdl") => FileKind::Mdl,
        (_, Some(Link::Authored(Clip | ClipTemplate)), _) => FileKind::Clip,
        (Need::Layer(..), ..) | (_, Some(Link::Authored(SubLayer | Reference)), _) => FileKind::Layer,
        (Need::Shader(_) | Need::Code(..), ..) | (_, Some(Link::Import), _) => FileKind::Shader,
        _ if has_image_extension(asset) => FileKind::Texture,
        _ => FileKind::Other,
    }
}
