//! Decides what a package holds, and under which names. Nothing is written yet.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_asset::is_allowed_in_package;
use usdlook_diagnostic::{Diagnostic, Severity};
use usdlook_lint::quick_look;
use usdlook_sdf::{PrimId, Text};
use usdlook_stage::{Asset, normalize};
use usdlook_texture::{converted_extension, has_image_extension};

use super::content::Content;
use super::disk_paths::DiskPaths;
use super::names::{Clash, Names, is_portable, source_path};
use super::rivals::Rivals;
use super::shaders::Shaders;
use crate::deps::graph::{Edge, Graph, Link, NodeId};
use crate::deps::need::Need;
use crate::{Error, FileName, Finding};

/// Which images the output may hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Images {
    Any,
    /// Those that the USDZ specification allows. Any other that cannot be converted without loss stays.
    Usdz,
    QuickLook,
}

pub(super) struct Plan<'p> {
    pub graph: Graph<'p>,
    /// The root layer first.
    pub entries: Vec<(String, Content)>,
    /// The name by which layers find each node, which for a set of tiles or clips is a pattern.
    pub targets: FxHashMap<NodeId, String>,
    pub shaders: Shaders,
    pub rivals: Rivals,
    /// The stamps of bakes that lose the half of their digest which covers the bytes of images.
    pub halved_stamps: FxHashSet<Text>,
    pub disk_paths: DiskPaths,
    pub warnings: BTreeSet<String>,
}

struct Planner<'g> {
    graph: &'g Graph<'g>,
    images: Images,
    /// For each node, the one whose copy serves for it.
    copies: Vec<NodeId>,
    names: Names,
    targets: FxHashMap<NodeId, String>,
    warnings: BTreeSet<String>,
}

impl<'p> Plan<'p> {
    /// `graph` must have no faults.
    pub(super) fn new(graph: Graph<'p>, images: Images) -> Result<Self, Error> {
        let names = Names::new(source_path(&graph.locator.root).parent().map(PathBuf::from).unwrap_or_default());
        let (targets, warnings) = Default::default();
        let mut planner = Planner { graph: &graph, images, copies: copies(&graph), names, targets, warnings };
        planner.place(0)?;
        for edge in graph.nodes.iter().filter(|node| node.layer.is_some()).flat_map(|node| &node.edges) {
            match (edge.link, &edge.mention) {
                (Link::Authored(_), _) => planner.place(edge.to)?,
                (Link::Library, Some(mention)) => {
                    planner
                        .warnings
                        .insert(format!("the node `{}` needs the studio's MaterialX library", mention.path));
                }
                _ => {}
            }
        }
        let Planner { names, targets, mut warnings, .. } = planner;
        let shaders = Shaders::link(&graph, &mut warnings)?;
        // Quick Look's layer is composed already, and runs no WESL.
        let rivals = if images == Images::QuickLook { Rivals::default() } else { Rivals::settle(&graph)? };
        let (disk_paths, halved_stamps) = (disk_paths(&graph), FxHashSet::default());
        Ok(Self { graph, entries: names.entries, targets, shaders, rivals, halved_stamps, disk_paths, warnings })
    }
}

fn disk_paths(graph: &Graph) -> DiskPaths {
    let mut paths = DiskPaths::default();
    for node in &graph.nodes {
        if let Some(file) = node.need.asset().and_then(Asset::file) {
            paths.add_source(file);
        }
        let Some(layer) = &node.layer else { continue };
        for &root in &layer.data.prim(PrimId::ROOT).children {
            paths.add_root_prim(layer.data.prim(root).path.name().as_str());
        }
        for property in layer.data.prims().flat_map(|(id, _)| layer.data.properties(id)) {
            paths.add_property(property.name.as_str());
        }
    }
    paths
}

/// A layer needs a copy for each set of variables only if it has an expression, or leads to a layer that has.
fn copies(graph: &Graph) -> Vec<NodeId> {
    let mut users = vec![Vec::new(); graph.nodes.len()];
    for (id, node) in graph.nodes.iter().enumerate() {
        for edge in &node.edges {
            users[edge.to].push(id);
        }
    }
    let mut pending: Vec<NodeId> = (0..graph.nodes.len()).filter(|&id| graph.nodes[id].has_expression).collect();
    let mut varies: FxHashSet<NodeId> = pending.iter().copied().collect();
    while let Some(id) = pending.pop() {
        pending.extend(users[id].iter().filter(|&&user| varies.insert(user)));
    }
    let mut first: FxHashMap<&Asset, NodeId> = FxHashMap::default();
    let copies = graph.nodes.iter().enumerate().map(|(id, node)| match &node.need {
        Need::Layer(asset, _) if !varies.contains(&id) => *first.entry(asset).or_insert(id),
        _ => id,
    });
    copies.collect()
}

/// The path of `asset` with this extension, or else with its own in lower case, as validators want it.
fn renamed(asset: &Asset, extension: Option<&str>) -> PathBuf {
    let (path, own) = (source_path(asset), asset.extension());
    match extension {
        Some(extension) => path.with_extension(extension),
        None if is_allowed_in_package(&format!(".{own}")) => path.with_extension(own),
        None => path,
    }
}

impl Planner<'_> {
    fn place(&mut self, id: NodeId) -> Result<(), Error> {
        if self.targets.contains_key(&id) {
            return Ok(());
        }
        let graph = self.graph;
        let members =
            || graph.nodes[id].edges.iter().filter_map(|edge| Some((edge.to, graph.nodes[edge.to].need.asset()?)));
        let (anchor, files) = match &graph.nodes[id].need {
            Need::Layer(asset, _) => {
                let path = renamed(asset, (asset.extension() == usdlook_mtlx::EXTENSION).then_some("usdc"));
                (path.clone(), vec![(path, Content::Layer(self.copies[id]))])
            }
            Need::Clips(template, _) => {
                let clip = |(clip, asset): (NodeId, &Asset)| match graph.nodes[clip].layer {
                    Some(_) => (renamed(asset, None), Content::Layer(self.copies[clip])),
                    None => (renamed(asset, None), Content::Copy(asset.clone())),
                };
                (renamed(template, None), members().map(clip).collect())
            }
            Need::File(asset) => self.images(asset, &[asset])?,
            Need::Tiles(pattern) => self.images(pattern, &members().map(|(_, tile)| tile).collect::<Vec<_>>())?,
            Need::Module(asset) | Need::Definitions(asset) => (source_path(asset), self.with_all_it_names(id)?),
            Need::Installed(path) => {
                self.warnings.insert(format!("`{path}` is left to the application that opens the package"));
                return Ok(());
            }
            Need::Shader(_) | Need::Code(..) | Need::Nowhere(..) => return Ok(()),
        };
        let place = self.names.place(&anchor, &files).map_err(|Clash(file)| {
            Error::input(format!("{} must keep its name, and another file has nearly the same", FileName::new(file)))
        })?;
        self.targets.insert(id, place.name(&anchor));
        Ok(())
    }

    /// The path that `named` gets, and those of the `files` that it stands for, which must share their extension.
    fn images(&mut self, named: &Asset, files: &[&Asset]) -> Result<(PathBuf, Vec<(PathBuf, Content)>), Error> {
        let extension = match self.conversion(named, files) {
            Ok(extension) => extension,
            Err(why) if self.images == Images::QuickLook => {
                return Err(Error::input(format!("{} cannot be converted for Quick Look: it {why}", shown(named))));
            }
            Err(why) => {
                self.warnings.insert(format!("{} is not converted: it {why}", shown(named)));
                None
            }
        };
        let content = if extension.is_some() { Content::Converted } else { Content::Copy };
        let files = files.iter().map(|&file| (renamed(file, extension), content(file.clone())));
        Ok((renamed(named, extension), files.collect()))
    }

    /// The extension that images are converted to, if they need to be; or why they cannot be.
    fn conversion(&mut self, named: &Asset, files: &[&Asset]) -> Result<Option<&'static str>, String> {
        let is_read = match self.images {
            Images::Any => true,
            Images::Usdz => is_allowed_in_package(&format!(".{}", named.extension())),
            Images::QuickLook => quick_look::reads_texture(&named.extension()),
        };
        if is_read || !has_image_extension(named) {
            return Ok(None);
        }
        let mut extension = None;
        for file in files {
            let header = self.graph.locator.project.library.image_header(file).map_err(|error| error.to_string())?;
            if header.wrap.is_some() && self.images == Images::Usdz {
                return Err("holds wrap modes, which would be lost".into());
            }
            if header.wrap.is_some() {
                self.warnings.insert(format!("{} loses its wrap modes; author `wrapS` and `wrapT`", shown(named)));
            }
            if extension.replace(converted_extension(&header)).is_some_and(|other| Some(other) != extension) {
                return Err("has tiles of integers and tiles of floats".into());
            }
        }
        Ok(extension)
    }

    /// A module or a document is copied as the text that it is, so what it names must keep its path from there.
    fn with_all_it_names(&self, start: NodeId) -> Result<Vec<(PathBuf, Content)>, Error> {
        let (mut files, mut pending, mut seen) = (Vec::new(), vec![(start, true)], FxHashSet::from_iter([start]));
        while let Some((id, is_text)) = pending.pop() {
            let node = &self.graph.nodes[id];
            if let Some(asset) = node.need.asset()
                && !matches!(node.need, Need::Tiles(_))
            {
                let content = if is_text { Content::Text } else { Content::Copy };
                files.push((source_path(asset), content(asset.clone())));
            }
            for edge in &node.edges {
                self.require_relative(edge)?;
                if seen.insert(edge.to) {
                    let is_module = matches!(self.graph.nodes[edge.to].need, Need::Module(_));
                    pending.push((edge.to, is_module || edge.link == Link::Import));
                }
            }
        }
        Ok(files)
    }

    fn require_relative(&self, edge: &Edge) -> Result<(), Error> {
        let (Some(mention), Some(target)) = (&edge.mention, self.graph.nodes[edge.to].need.asset()) else {
            return Ok(());
        };
        let user = source_path(&Asset::from_path(mention.location.file.path()));
        let beside = normalize(&user.with_file_name("").join(mention.path.as_str()));
        if !mention.path.starts_with('/') && is_portable(&mention.path) && beside == source_path(target) {
            return Ok(());
        }
        let diagnostic =
            Diagnostic::new(mention.location.clone(), format!("`{}` would not be found in a package", mention.path))
                .note("this file goes into the package as the text that it is")
                .help("write a path that is relative to this file, with forward slashes");
        let finding = Finding::new("unportable-path", Severity::Error, &diagnostic);
        Err(Error::with_findings("nothing was packed".into(), vec![finding]))
    }
}

pub(super) fn shown(asset: &Asset) -> FileName {
    FileName::new(asset.to_path())
}
