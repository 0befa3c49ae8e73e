//! The images in a folder that no scene uses.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;
use usdlook_stage::{Asset, Layer, UDIM_MARK, UseGraph, absolute};
use usdlook_texture::has_image_extension;

use super::graph::{Fault, Graph};
use super::need::Need;
use crate::check::Inputs;
use crate::git::work_tree;
use crate::{Error, FileName, Project, WorkingDirectory};

/// The images in a folder that nothing names.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct UnusedTextures {
    pub version: u32,
    pub unused: Vec<FileName>,
    /// How many images the folder holds.
    pub textures: usize,
    /// How many layers were read.
    pub layers: usize,
    /// What could not be followed, and so may name a texture that is listed.
    pub doubts: Vec<String>,
}

/// What the scenes name.
#[derive(Default)]
struct Used {
    layers: FxHashSet<Asset>,
    /// With no link left in their paths.
    files: FxHashSet<PathBuf>,
    /// Paths that lead to no file here, in lower case and with forward slashes. On Windows they might.
    misspelt: FxHashSet<String>,
    doubts: BTreeSet<String>,
}

impl Project {
    /// Lists the images in and below `folder` that none of `scenes` needs in any variant. A folder among `scenes` stands
    /// for its layers. Without any, all the layers of the project are read.
    pub fn unused_textures(&self, folder: impl AsRef<Path>, scenes: &[PathBuf]) -> Result<UnusedTextures, Error> {
        let working = WorkingDirectory::current();
        let images = images_in(folder.as_ref())?;
        let whole_project = [self.top_folder(&absolute(folder.as_ref()), &working)];
        let layers = Inputs::find(if scenes.is_empty() { &whole_project } else { scenes }, &working, self)?.layers;
        if layers.is_empty() {
            return Err(Error::Usage("no layer was found; name the scenes that use the folder".into()));
        }

        // A layer's paths lead where they do on the stages that use it, so those come first.
        let mut layers: Vec<&Asset> = layers.iter().collect();
        let uses = UseGraph::among(&self.cache, &layers);
        layers.sort_by_key(|layer| uses.is_used(layer));
        let mut used = Used::default();
        for asset in layers {
            if !used.layers.contains(asset)
                && let Ok(layer) = self.cache.load(asset)
            {
                used.add(self, &Graph::of_layer(self, layer)?, &working);
                self.cache.trim();
            }
        }
        let unused = images.iter().filter(|image| !used.has(self, image)).map(FileName::new).collect();
        let doubts = used.doubts.into_iter().collect();
        Ok(UnusedTextures { version: 1, unused, textures: images.len(), layers: used.layers.len(), doubts })
    }

    /// The folder of the settings, or else the work tree, or else the working directory if `folder` is in it.
    fn top_folder(&self, folder: &Path, working: &WorkingDirectory) -> PathBuf {
        let top = self.config.root().map(Path::to_owned).or_else(|| work_tree(folder));
        top.unwrap_or_else(|| match folder.starts_with(working.path()) {
            true => working.path().to_owned(),
            false => folder.to_owned(),
        })
    }
}

fn images_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    folder.read_dir().map_err(Error::file(folder))?;
    let mut images = Vec::new();
    for entry in ignore::WalkBuilder::new(absolute(folder)).standard_filters(false).hidden(true).build() {
        let path = entry.map_err(|error| Error::file(folder)(std::io::Error::other(error)))?.into_path();
        if has_image_extension(&Asset::File(path.clone())) && path.is_file() {
            images.push(path);
        }
    }
    images.sort();
    Ok(images)
}

fn loosely(path: &Path) -> String {
    let path = path.to_string_lossy().replace('\\', "/");
    usdlook_stage::normalize(path.as_ref()).to_string_lossy().to_lowercase()
}

impl Used {
    fn add(&mut self, project: &Project, graph: &Graph, working: &WorkingDirectory) {
        for node in &graph.nodes {
            self.add_file(project, &node.need);
            if let Some(layer) = &node.layer {
                self.layers.insert(layer.asset.clone());
                self.add_document(project, layer);
            }
            match (&node.need, &node.fault) {
                (Need::Nowhere(path, why), _) => _ = self.doubts.insert(format!("{path}: {why}")),
                (Need::Layer(asset, _) | Need::Module(asset) | Need::Definitions(asset), Some(fault)) => {
                    let why = if let Fault::Unusable(why, _) = fault { why } else { "no such file" };
                    self.doubts.insert(format!("{}: {why}", working.name(&asset.to_path())));
                }
                _ => {}
            }
        }
    }

    /// A document also keeps the textures of the graphs that no material has, which USD does not read.
    fn add_document(&mut self, project: &Project, layer: &Layer) {
        for (name, span) in layer.document.iter().flat_map(|document| &document.file_names) {
            // USD takes the name from the document, and MaterialX from the included file that has it.
            for anchor in [layer.anchor.clone(), Asset::from_path(layer.location(*span).file.path())] {
                if let Ok(asset) = project.resolver().resolve(&anchor, name) {
                    let tiles = project.resolver().udim_tiles(&asset).into_iter().flatten().map(|(_, tile)| tile);
                    tiles.chain([asset]).for_each(|file| self.add_file(project, &Need::File(file)));
                }
            }
        }
    }

    fn add_file(&mut self, project: &Project, need: &Need) {
        let (Need::File(Asset::File(path)) | Need::Tiles(Asset::File(path))) = need else { return };
        match project.files().real_path(path) {
            Ok(real) => _ = self.files.insert(real),
            Err(_) if matches!(need, Need::File(_)) => _ = self.misspelt.insert(loosely(path)),
            Err(_) => {
                let (pattern, mark) = (loosely(path), UDIM_MARK.to_lowercase());
                self.misspelt.extend(usdlook_asset::UDIM_TILES.map(|tile| pattern.replace(&mark, &tile.to_string())));
            }
        }
    }

    fn has(&self, project: &Project, image: &Path) -> bool {
        project.files().real_path(image).is_ok_and(|real| self.files.contains(&real))
            || self.misspelt.contains(&loosely(image))
    }
}
