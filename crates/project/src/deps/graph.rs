//! All that a scene needs in any variant, and what names each of those files.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_diagnostic::{Diagnostic, LFS_POINTER, Location, Severity};
use usdlook_material::{WeslAttribute, mdl_uses, read_mdl, source_code_path};
use usdlook_mtlx::{NodeDefs, PortSource};
use usdlook_sdf::{Path, Scalar, Text, TypedValue};
use usdlook_shader::{ProblemKind, Shader};
use usdlook_stage::{Asset, Layer, LoadError, OpenError, PathRole, ReadError, Variables, is_expression};

use super::need::{Locator, Need};
use crate::composition::not_opened;
use crate::{Error, Finding, Project};

/// Under how many sets of expression variables one layer is followed. Their number can double with each layer.
const MAX_CONTEXTS: usize = 4096;

/// A node, by its place in [`Graph::nodes`].
pub(crate) type NodeId = usize;

/// The root layer comes first, and each other node after the first that names it.
pub(crate) struct Graph<'p> {
    pub locator: Locator<'p>,
    pub nodes: Vec<Node>,
    ids: FxHashMap<Need, NodeId>,
}

pub(crate) struct Node {
    pub need: Need,
    pub fault: Option<Fault>,
    pub layer: Option<Arc<Layer>>,
    pub shader: Option<Arc<Shader>>,
    pub has_expression: bool,
    pub edges: Vec<Edge>,
}

pub(crate) enum Fault {
    Missing,
    /// The file is there but cannot be used, for this reason and perhaps at this place in it.
    Unusable(String, Option<Location>),
}

/// One way in which a node names another.
pub(crate) struct Edge {
    pub to: NodeId,
    pub link: Link,
    /// `None` for the members of a set of tiles or clips.
    pub mention: Option<Mention>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Link {
    /// An asset path of a layer, or WESL text in one.
    Authored(PathRole),
    /// A tile, a clip, or what an MDL module or a node definition names.
    Member,
    /// A module of a shader or an include of a document, which becomes a part of what names it.
    Import,
    /// The document in the studio's library that defines a node.
    Library,
}

/// A path, and the first place where a file has it.
pub(crate) struct Mention {
    pub path: Text,
    pub location: Location,
    pub spec: Option<Path>,
}

/// An edge whose end has no node yet.
type Lead = (Need, Link, Option<Mention>);

impl<'p> Graph<'p> {
    pub(crate) fn of_scene(project: &'p Project, scene: &std::path::Path) -> Result<Self, Error> {
        let asset = Asset::from_path(scene);
        let root = project.cache.load(&project.resolver().layer_in(&asset).unwrap_or(asset));
        let root = root.map_err(|error| not_opened(scene, OpenError::Load(error)))?;
        if !root.errors.is_empty() {
            return Err(not_opened(scene, OpenError::Rejected(root)));
        }
        Self::of_layer(project, root)
    }

    /// `root` need be no file's.
    pub(crate) fn of_layer(project: &'p Project, root: Arc<Layer>) -> Result<Self, Error> {
        let locator = Locator { project, root: root.anchor.clone() };
        let mut graph = Self { locator, nodes: Vec::new(), ids: FxHashMap::default() };
        graph.add(Need::Layer(root.anchor.clone(), Variables::default().over(&root)));
        graph.nodes[0].layer = Some(root);
        let mut contexts: FxHashMap<Asset, usize> = FxHashMap::default();
        let mut next = 0;
        while let Some(node) = graph.nodes.get_mut(next) {
            if let Need::Layer(asset, _) = &node.need {
                let count = contexts.entry(asset.clone()).or_default();
                *count += 1;
                if *count > MAX_CONTEXTS {
                    let limit = format!("more than {MAX_CONTEXTS} sets of expression variables, the limit");
                    return Err(Error::input(format!("{asset} is used under {limit}")));
                }
            }
            let leads = node.open(&graph.locator).unwrap_or_else(|fault| {
                node.fault = Some(fault);
                Vec::new()
            });
            for (need, link, mention) in leads {
                let to = graph.add(need);
                graph.nodes[next].edges.push(Edge { to, link, mention });
            }
            next += 1;
        }
        Ok(graph)
    }

    fn add(&mut self, need: Need) -> NodeId {
        *self.ids.entry(need).or_insert_with_key(|need| {
            let need = need.clone();
            self.nodes.push(Node {
                need,
                fault: None,
                layer: None,
                shader: None,
                has_expression: false,
                edges: vec![],
            });
            self.nodes.len() - 1
        })
    }

    pub(crate) fn find(&self, need: &Need) -> Option<NodeId> {
        self.ids.get(need).copied()
    }

    /// A finding for each file that names something missing or unusable, among the needs that are `wanted`.
    pub(crate) fn faults(&self, wanted: impl Fn(&Need) -> bool) -> Vec<Finding> {
        self.faults_at(self.nodes.iter().flat_map(|node| &node.edges), wanted)
    }

    /// The same for the value clips that these layers name.
    pub(crate) fn clip_faults(&self, layers: &[Arc<Layer>]) -> Vec<Finding> {
        let anchors: FxHashSet<&Asset> = layers.iter().map(|layer| &layer.anchor).collect();
        let users = self.nodes.iter().filter(|node| node.need.asset().is_some_and(|asset| anchors.contains(asset)));
        let is_clip = |edge: &&Edge| matches!(edge.link, Link::Authored(PathRole::Clip | PathRole::ClipTemplate));
        self.faults_at(users.flat_map(|node| &node.edges).filter(is_clip), |_| true)
    }

    fn faults_at<'a>(&self, edges: impl Iterator<Item = &'a Edge>, wanted: impl Fn(&Need) -> bool) -> Vec<Finding> {
        let (mut findings, mut seen) = (Vec::new(), FxHashSet::default());
        for edge in edges {
            let named = &self.nodes[edge.to];
            let Some(mention) = &edge.mention else { continue };
            let members = named.edges.iter().filter(|edge| edge.mention.is_none()).map(|edge| &self.nodes[edge.to]);
            for node in std::iter::once(named).chain(members) {
                if let Some(fault) = &node.fault
                    && wanted(&node.need)
                    && seen.insert((mention.location.file.path(), &mention.path, node.need.asset()))
                {
                    findings.push(mention.finding(&node.need, fault));
                }
            }
        }
        findings
    }
}

impl Mention {
    fn finding(&self, need: &Need, fault: &Fault) -> Finding {
        let path = if let Need::Code(..) = need { "this shader".to_owned() } else { format!("`{}`", self.path) };
        let at = |message: String| Diagnostic::new(self.location.clone(), message);
        let diagnostic = match (fault, need) {
            (Fault::Missing, Need::Tiles(_)) => at(format!("no tile of {path} exists")),
            (Fault::Missing, Need::Clips(..)) => at(format!("no clip of {path} exists")),
            (Fault::Missing, _) => at(format!("{path} does not exist")),
            (Fault::Unusable(why, None), _) => at(format!("{path} cannot be used: {why}")),
            (Fault::Unusable(why, Some(place)), _) => at(format!("{path} cannot be used")).related(place.clone(), why),
        };
        let mut finding = Finding::new("missing-asset", Severity::Error, &diagnostic);
        finding.spec = self.spec.map(|spec| spec.to_string());
        finding
    }
}

impl From<ReadError> for Fault {
    fn from(error: ReadError) -> Self {
        if error == ReadError::Missing { Self::Missing } else { Self::Unusable(error.to_string(), None) }
    }
}

impl From<&Diagnostic> for Fault {
    fn from(diagnostic: &Diagnostic) -> Self {
        let location = &diagnostic.location;
        Self::Unusable(diagnostic.message.clone(), location.span.map(|_| location.clone()))
    }
}

impl Node {
    /// Reads what the node stands for, and gives what that names.
    fn open(&mut self, locator: &Locator) -> Result<Vec<Lead>, Fault> {
        let (project, resolver) = (locator.project, locator.project.resolver());
        match self.need.clone() {
            Need::Layer(asset, variables) => {
                let layer = self.load(project, &asset)?;
                let mut leads = self.paths_of(locator, &layer, &variables);
                leads.extend(shaders_of(project, &layer));
                leads.extend(includes_of(&layer));
                Ok(leads)
            }
            Need::File(asset) if resolver.read_start(&asset, LFS_POINTER.len() as u64)? == LFS_POINTER => {
                Err(ReadError::LfsPointer.into())
            }
            Need::File(_) | Need::Installed(_) => Ok(Vec::new()),
            Need::Tiles(pattern) => {
                members(resolver.udim_tiles(&pattern).into_iter().flatten().map(|(_, tile)| Need::File(tile)))
            }
            Need::Clips(template, variables) => {
                members(locator.clips_of(&template).into_iter().map(|clip| locator.layer(clip, &variables, false)))
            }
            Need::Shader(asset) if !project.library.exists(&asset) => Err(Fault::Missing),
            Need::Shader(asset) => Ok(self.imports_of(project.library.shaders().load(asset.to_path()))),
            Need::Code(path, text) => Ok(self.imports_of(project.library.shaders().load_text(path, &text))),
            Need::Module(asset) => uses_of_module(project, &asset),
            Need::Definitions(asset) => {
                let layer = self.load(project, &asset)?;
                self.layer = None;
                let textures = layer.node_defs().map(|node_defs| textures_of(project, node_defs));
                Ok(includes_of(&layer).chain(textures.unwrap_or_default()).collect())
            }
            Need::Nowhere(_, why) => Err(Fault::Unusable(why, None)),
        }
    }

    /// A layer with errors is a fault, and still names what could be read of it.
    fn load(&mut self, project: &Project, asset: &Asset) -> Result<Arc<Layer>, Fault> {
        let layer = match self.layer.clone().map_or_else(|| project.cache.load(asset), Ok) {
            Ok(layer) => layer,
            Err(LoadError::Missing) => return Err(Fault::Missing),
            Err(error) => return Err(Fault::Unusable(error.to_string(), None)),
        };
        self.fault = layer.errors.first().map(|error| (&error.diagnostic).into());
        Ok(self.layer.insert(layer).clone())
    }

    fn paths_of(&mut self, locator: &Locator, layer: &Layer, variables: &Variables) -> Vec<Lead> {
        let (mut paths, mut seen) = (layer.all_paths(), FxHashSet::default());
        paths.retain(|(role, path)| !path.asset.is_empty() && seen.insert((*role, path.asset.clone())));
        self.has_expression = paths.iter().any(|(_, path)| is_expression(&path.asset));
        let leads = paths.into_par_iter().filter_map(|(role, path)| {
            let need = locator.locate(layer, variables, role, &path.asset)?;
            let location = match layer.source.is_binary() {
                true => Location::whole(&layer.source),
                false => layer.location(path.span),
            };
            Some((need, Link::Authored(role), Some(Mention { path: path.asset, location, spec: Some(path.spec) })))
        });
        leads.collect()
    }

    fn imports_of(&mut self, shader: Arc<Shader>) -> Vec<Lead> {
        let mut leads = Vec::new();
        for file in shader.dependencies.iter().filter(|&file| file != shader.path()) {
            let path = file.file_name().unwrap_or_default().to_string_lossy().into();
            let mention = Mention { path, location: shader.location.clone(), spec: None };
            leads.push((Need::File(Asset::from_path(file)), Link::Import, Some(mention)));
        }
        // Text that needs no file can stay as it is, even if only another application can compile it.
        let is_complete = matches!(self.need, Need::Code(..)) && leads.is_empty();
        if shader.program.is_none()
            && let Some(problem) = shader.blocker()
            && (problem.kind == ProblemKind::ShaderError || !is_complete)
        {
            self.fault = Some((&problem.diagnostic).into());
        }
        self.shader = Some(shader);
        leads
    }
}

fn members(needs: impl Iterator<Item = Need>) -> Result<Vec<Lead>, Fault> {
    let leads: Vec<Lead> = needs.map(|need| (need, Link::Member, None)).collect();
    if leads.is_empty() { Err(Fault::Missing) } else { Ok(leads) }
}

fn includes_of(layer: &Layer) -> impl Iterator<Item = Lead> {
    layer.document.iter().flat_map(|document| &document.includes).map(|include| {
        let mention =
            Mention { path: include.href.as_str().into(), location: layer.location(include.span), spec: None };
        (Need::File(include.asset.clone()), Link::Import, Some(mention))
    })
}

/// The WESL text that a layer holds, and the studio's definitions of the nodes that it has.
fn shaders_of(project: &Project, layer: &Layer) -> Vec<Lead> {
    let (studio, mut leads) = (project.cache.studio_library(), Vec::new());
    for (id, prim) in layer.data.prims() {
        for property in layer.data.properties(id) {
            let is_code = WeslAttribute::of(property.name) == Some(WeslAttribute::Code);
            if !is_code && (property.name != "info:id" || studio.paths().is_empty()) {
                continue;
            }
            let value = property.default.and_then(|literal| layer.data.value(literal).ok());
            let Some(text) = value.and_then(|value| value.typed()?.as_text()).filter(|text| !text.is_empty()) else {
                continue;
            };
            let (need, link) = if is_code {
                let path = source_code_path(&layer.anchor, property.name);
                (Need::Code(path, text.clone()), Link::Authored(PathRole::Attribute(property.name)))
            } else if let Some(place) = studio.node_defs().get(&text).and_then(|node_def| node_def.location.as_ref())
                && usdlook_mtlx::standard_node_def(&text).is_none()
                && layer.node_defs().is_none_or(|own| own.get(&text).is_none())
            {
                (Need::Definitions(Asset::from_path(place.file.path())), Link::Library)
            } else {
                continue;
            };
            let path = if is_code { property.name.into() } else { text };
            let (location, spec) = (layer.location(property.name_span), Some(prim.path.property(property.name)));
            leads.push((need, link, Some(Mention { path, location, spec })));
        }
    }
    leads
}

fn uses_of_module(project: &Project, module: &Asset) -> Result<Vec<Lead>, Fault> {
    let source = read_mdl(project.resolver(), module)?;
    if source.text().as_bytes().starts_with(LFS_POINTER) {
        return Err(ReadError::LfsPointer.into());
    }
    let mut leads = Vec::new();
    for used in mdl_uses(source.text()) {
        let asset = module.sibling(&used.path);
        let need = match used.is_module {
            // The standard modules are imported so too.
            true if used.is_searched && !project.resolver().exists(&asset) => continue,
            true => Need::Module(asset),
            false => Need::file(asset),
        };
        let mention = Mention { path: used.path.into(), location: Location::new(&source, used.span), spec: None };
        leads.push((need, Link::Member, Some(mention)));
    }
    Ok(leads)
}

/// The files that node definitions name as defaults, and in the graphs that implement them.
fn textures_of(project: &Project, node_defs: &NodeDefs) -> Vec<Lead> {
    let mut values: Vec<(&TypedValue, &Location)> = Vec::new();
    for node_def in node_defs.iter() {
        values.extend(node_def.inputs.iter().filter_map(|port| port.default.as_ref().zip(port.location.as_ref())));
        for port in node_def.graph.iter().flat_map(|graph| &graph.nodes).flat_map(|node| &node.inputs) {
            if let PortSource::Value { value, .. } = &port.source {
                values.push((value, &port.location));
            }
        }
    }
    let mut leads = Vec::new();
    for (value, location) in values.into_iter().filter(|(value, _)| value.ty.scalar == Scalar::Asset) {
        let Some(path) = value.as_text().filter(|path| !path.is_empty()) else { continue };
        let need = match project.resolver().resolve(&Asset::from_path(location.file.path()), &path) {
            Ok(asset) => Need::file(asset),
            Err(error) => Need::Nowhere(path.clone(), error.to_string()),
        };
        leads.push((need, Link::Member, Some(Mention { path, location: location.clone(), spec: None })));
    }
    leads
}
