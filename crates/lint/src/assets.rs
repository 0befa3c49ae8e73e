//! Looks for the files that attributes name.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use usdlook_diagnostic::{Names, Span};
use usdlook_sdf::{Scalar, Text};
use usdlook_stage::{
    Asset, AuthoredPath, Layer, LayerUse, Property, PropertyOpinion, ResolveError, Stage, UDIM_MARK, is_expression,
    is_searched, split_scheme,
};

use crate::context::Context;
use crate::subjects::{Slot, authored_values};
use crate::{Finding, Rule};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AssetRole {
    Texture,
    /// The image of a DomeLight.
    Environment,
    Shader,
    /// Its renderer has search paths of its own.
    ForeignShader,
    /// The input of an interface, a light or a node that we have no definition of.
    Other,
}

pub(crate) enum Whereabouts {
    /// The file, or its UDIM tiles.
    Found(Vec<Asset>),
    /// It is there under this spelling, with other slashes or letter case.
    Respelt(String),
    Missing(Asset),
    Unmapped(String),
}

/// One asset path that an attribute takes as its value.
pub(crate) struct AssetUse<'s> {
    pub(crate) attribute: Property<'s>,
    pub(crate) opinion: PropertyOpinion<'s>,
    pub(crate) span: Span,
    /// Whether `opinion` spells the path just so: not as an expression, and not in a value clip.
    pub(crate) is_literal: bool,
    /// With its variables filled in.
    pub(crate) path: Text,
    pub(crate) role: AssetRole,
    pub(crate) whereabouts: Arc<Whereabouts>,
}

impl AssetUse<'_> {
    pub(crate) fn finding(&self, rule: &'static Rule, message: String) -> Finding {
        rule.at_span(self.attribute.prim, self.opinion, self.span, message)
    }
}

/// The paths of a layer's references, payloads, attributes and metadata that may lead nowhere.
#[derive(Default)]
pub(crate) struct DoubtfulPaths {
    /// These lead nowhere on any stage.
    pub(crate) missing: Vec<AuthoredPath>,
    /// These depend on where the root layer is.
    pub(crate) searched: Vec<AuthoredPath>,
    /// Whether a stage has reported the missing ones.
    pub(crate) are_reported: AtomicBool,
}

/// Whether a path that `layer` has leads to one place, whatever the root layer is. One that is not found beside its
/// layer may be searched for beside that.
pub(crate) fn is_same_on_every_stage(stage: &Stage, layer: &Layer, path: &str) -> bool {
    !is_searched(path) || stage.resolver().has_file_or_tile(&layer.anchor.sibling(path))
}

impl<'s> Context<'s> {
    pub(crate) fn check_assets(&self, attribute: Property<'s>, role: AssetRole) {
        if attribute.ty().is_none_or(|ty| ty.scalar != Scalar::Asset) {
            return;
        }
        for authored in authored_values(attribute) {
            let (opinion, span) = (authored.opinion, authored.span);
            for text in authored.value.texts() {
                let path = opinion.owner.variables().expand(text).map_or_else(|_| text.clone(), Text::from);
                // The stages that use a fragment may set its variables.
                if path.is_empty() || is_expression(text) && self.root.fragment.is_used() {
                    continue;
                }
                let used = AssetUse {
                    attribute,
                    opinion,
                    span,
                    is_literal: authored.slot != Slot::Elsewhere && !is_expression(text),
                    role,
                    whereabouts: self.whereabouts(opinion.owner.layer, &path),
                    path,
                };
                self.root.linter.checks.asset.iter().for_each(|check| check(self, &used));
            }
        }
    }

    pub(crate) fn whereabouts(&self, layer: &Layer, path: &str) -> Arc<Whereabouts> {
        let key = (layer.folder, Text::from(path), is_searched(path).then(|| self.stage.root_layer().folder));
        if let Some(known) = self.root.linter.whereabouts.get(&key) {
            return known.clone();
        }
        let whereabouts = Arc::new(self.search(&layer.anchor, path));
        self.root.linter.whereabouts.insert(key, whereabouts.clone());
        whereabouts
    }

    /// The paths by which a layer uses others, but for expressions, each with where it leads.
    pub(crate) fn for_each_use(&self, layer: &Layer, mut visit: impl FnMut(&LayerUse, &Whereabouts)) {
        // A set places one asset many times in a row.
        for alike in layer.uses().chunk_by(|a, b| a.asset == b.asset) {
            let path = &alike[0].asset;
            if !is_expression(path) && !path.is_empty() {
                let whereabouts = self.whereabouts(layer, path);
                alike.iter().for_each(|used| visit(used, &whereabouts));
            }
        }
    }

    /// They are kept, so that the stages which share a large layer do not each go through all of it.
    pub(crate) fn doubtful_paths(&self, layer: &Layer) -> Arc<DoubtfulPaths> {
        let kept = &self.root.linter.doubtful_paths;
        if let Some(known) = kept.get(&layer.id) {
            return known.clone();
        }
        let arcs = layer.uses().iter().filter(|used| !used.is_clip && !used.spec.is_root());
        let mut doubtful = DoubtfulPaths::default();
        for authored in arcs.map(AuthoredPath::from).chain(layer.asset_paths()) {
            let path = &authored.asset;
            let is_for_renderer = authored.spec.name().starts_with("info:") && is_searched(path);
            if path.is_empty() || is_expression(path) || is_for_renderer {
                continue;
            }
            if !is_same_on_every_stage(self.stage, layer, path) {
                doubtful.searched.push(authored);
            } else if matches!(*self.whereabouts(layer, path), Whereabouts::Missing(_)) {
                doubtful.missing.push(authored);
            }
        }
        kept.entry(layer.id).or_insert(doubtful.into()).clone()
    }

    /// The names in the folder that holds `asset`.
    pub(crate) fn names_beside(&self, asset: &Asset) -> Arc<Names<String>> {
        let list = || Arc::new(Names::new(self.stage.resolver().names_beside(asset)));
        self.root.linter.folders.entry(asset.sibling(".")).or_insert_with(list).clone()
    }

    pub(crate) fn search(&self, anchor: &Asset, path: &str) -> Whereabouts {
        let resolver = self.stage.resolver();
        let files = |asset: &Asset| match resolver.udim_tiles(asset) {
            Some(tiles) => tiles.into_iter().map(|(_, tile)| tile).collect(),
            None if self.library().exists(asset) => vec![asset.clone()],
            None => Vec::new(),
        };
        let asset = match self.stage.resolve(anchor, path) {
            Ok(asset) => asset,
            Err(ResolveError::UnmappedScheme(scheme)) => return Whereabouts::Unmapped(scheme),
        };
        let found = files(&asset);
        // Elsewhere a file opens under a wrong spelling too, so finding it proves nothing.
        if cfg!(target_os = "linux") && !found.is_empty() {
            return Whereabouts::Found(found);
        }
        let spelling = spelling_on_disk(self, anchor, path);
        match self.stage.resolve(anchor, &spelling) {
            Ok(respelt) if spelling != path && !files(&respelt).is_empty() => Whereabouts::Respelt(spelling),
            _ if found.is_empty() => Whereabouts::Missing(asset),
            _ => Whereabouts::Found(found),
        }
    }
}

/// The path with forward slashes, and each name in the case that its folder has it.
fn spelling_on_disk(context: &Context, anchor: &Asset, path: &str) -> String {
    // A doubled backslash is one that some tool has escaped.
    let path = path.replace("\\\\", "/").replace('\\', "/");
    let names = split_scheme(&path).map_or(path.as_str(), |(_, rest)| rest);
    let mut spelling = path[..path.len() - names.len()].to_owned();
    for (place, name) in names.split('/').enumerate() {
        if place > 0 && !(name.is_empty() && spelling.ends_with('/')) {
            spelling.push('/');
        }
        let mut listed = None;
        if !matches!(name, "" | "." | "..")
            && let Ok(asset) = context.stage.resolve(anchor, &format!("{spelling}{name}"))
        {
            listed = listed_spelling(name, &context.names_beside(&asset));
        }
        spelling.push_str(listed.as_deref().unwrap_or(name));
    }
    spelling
}

fn listed_spelling(name: &str, listed: &Names<String>) -> Option<String> {
    let first_tile = name.find(UDIM_MARK);
    let generic = |other: &String| match first_tile.and_then(|at| Some((other.get(..at)?, other.get(at + 4..)?))) {
        Some((before, after)) => format!("{before}{}{after}", UDIM_MARK),
        None => other.clone(),
    };
    let lower = name.to_lowercase();
    listed
        .around(&name.replace(UDIM_MARK, "1001"))
        .map(generic)
        .filter(|other| other.to_lowercase() == lower)
        .min_by_key(|other| (other != name, other.clone()))
}
