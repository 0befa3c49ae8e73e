//! What an authored path makes a scene need.

use std::path::PathBuf;

use usdlook_material::WeslAttribute;
use usdlook_sdf::Text;
use usdlook_stage::{
    Asset, LAYER_EXTENSIONS, Layer, LoadError, PathRole, ResolveError, UDIM_MARK, Variables, is_installed_schema,
    is_searched, matches_clip_template,
};

use crate::Project;

/// Something that a scene needs. It need not be there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Need {
    /// What holds a layer's bytes, with the variables of its layer stack, which decide where its expressions lead.
    Layer(Asset, Variables),
    /// A file that names no others.
    File(Asset),
    /// A path with `<UDIM>`.
    Tiles(Asset),
    /// The template for the names of value clips.
    Clips(Asset, Variables),
    /// A WESL file, which may be built in.
    Shader(Asset),
    /// WESL text in a layer, and the file that it counts as.
    Code(PathBuf, Text),
    /// An MDL module.
    Module(Asset),
    /// A MaterialX document whose node definitions are used, not its materials.
    Definitions(Asset),
    /// A path that is left to the installation of USD or of a renderer, such as `OmniPBR.mdl`.
    Installed(Text),
    /// A path that leads nowhere, and why.
    Nowhere(Text, String),
}

impl Need {
    pub(crate) fn asset(&self) -> Option<&Asset> {
        match self {
            Self::Layer(asset, _) | Self::Clips(asset, _) => Some(asset),
            Self::File(asset) | Self::Tiles(asset) | Self::Shader(asset) => Some(asset),
            Self::Module(asset) | Self::Definitions(asset) => Some(asset),
            Self::Code(..) | Self::Installed(_) | Self::Nowhere(..) => None,
        }
    }

    /// A texture or the like, which may be a set of tiles.
    pub(super) fn file(asset: Asset) -> Self {
        if asset.to_string().contains(UDIM_MARK) { Self::Tiles(asset) } else { Self::File(asset) }
    }
}

/// Follows paths as the stage of one root layer does.
#[derive(Clone)]
pub(crate) struct Locator<'p> {
    pub project: &'p Project,
    pub root: Asset,
}

impl Locator<'_> {
    /// What `path` stands for in `layer`. `None` if that is nothing, or an annotation's file that is absent.
    pub(crate) fn locate(&self, layer: &Layer, variables: &Variables, role: PathRole, path: &Text) -> Option<Need> {
        let is_optional = role == PathRole::Annotation;
        let nowhere = |why: String| (!is_optional).then(|| Need::Nowhere(path.clone(), why));
        let expanded = match role {
            PathRole::Identifier => return None,
            PathRole::Clip | PathRole::ClipTemplate => path.as_str().into(),
            _ => match variables.expand(path) {
                Ok(expanded) => expanded,
                Err(error) => return nowhere(format!("the expression cannot be evaluated: {error}")),
            },
        };
        if expanded.is_empty() {
            return None;
        }
        let attribute = if let PathRole::Attribute(name) = role { Some(name) } else { None };
        let names_definitions = attribute.is_some_and(|name| name == "info:mtlx:sourceAsset");
        if names_definitions && layer.document.is_some() {
            // The reader has written this path, and not from where the document lies.
            return Some(Need::Definitions(Asset::from_path(path.as_str().as_ref())));
        }
        let resolver = self.project.resolver();
        let asset = match resolver.resolve_on_stage(&self.root, &layer.anchor, &expanded) {
            Ok(asset) => asset,
            Err(error @ ResolveError::UnmappedScheme(_)) => return nowhere(error.to_string()),
        };
        if attribute.and_then(WeslAttribute::of).is_some() {
            return Some(Need::Shader(asset));
        }
        if role == PathRole::ClipTemplate {
            return Some(Need::Clips(self.find_clips(asset, &expanded), variables.clone()));
        }
        if !resolver.has_file_or_tile(&asset) {
            let is_for_renderer = attribute.is_some_and(|name| name.starts_with("info:")) && is_searched(&expanded);
            if is_for_renderer || role == PathRole::SubLayer && is_installed_schema(&expanded) {
                return Some(Need::Installed(expanded.into()));
            }
            if is_optional {
                return None;
            }
        }
        let is_arc = matches!(role, PathRole::SubLayer | PathRole::Reference | PathRole::Clip);
        Some(match asset.extension().as_str() {
            usdlook_mtlx::EXTENSION if names_definitions => Need::Definitions(asset),
            "mdl" => Need::Module(asset),
            _ if is_arc => self.layer(asset, variables, role == PathRole::Reference),
            extension if LAYER_EXTENSIONS.contains(&extension) => self.layer(asset, &Variables::default(), true),
            _ => Need::file(asset),
        })
    }

    /// A layer that `starts_stack` brings variables of its own.
    pub(crate) fn layer(&self, asset: Asset, variables: &Variables, starts_stack: bool) -> Need {
        let anchor = self.project.resolver().layer_in(&asset).unwrap_or(asset);
        match self.project.cache.load(&anchor) {
            Ok(layer) if starts_stack => Need::Layer(anchor, variables.over(&layer)),
            // A plugin may read it.
            Err(LoadError::ForeignFormat(_)) => Need::File(anchor),
            _ => Need::Layer(anchor, variables.clone()),
        }
    }

    /// The clips that exist for a template, by name.
    pub(super) fn clips_of(&self, template: &Asset) -> Vec<Asset> {
        let pattern = match template {
            Asset::Packaged { entry, .. } => entry.clone(),
            _ => crate::paths::with_slashes(&template.to_path()),
        };
        let mut names = self.project.resolver().names_beside(template);
        names.retain(|name| matches_clip_template(&pattern, name));
        names.sort();
        names.dedup();
        names.iter().map(|name| template.sibling(name)).collect()
    }

    /// No file has a template's own name, so the resolver cannot tell in which of the search paths its clips lie.
    fn find_clips(&self, beside_layer: Asset, path: &str) -> Asset {
        let mut candidates = vec![beside_layer];
        if is_searched(path) {
            candidates.push(self.root.sibling(path));
            let folders = self.project.config.search_paths.iter();
            candidates.extend(folders.map(|folder| Asset::from_path(&folder.join(path))));
        }
        let found = candidates.iter().position(|template| !self.clips_of(template).is_empty());
        candidates.swap_remove(found.unwrap_or(0))
    }
}
