//! What a layer names, read from its own specs without composing it.

use rustc_hash::FxHashSet;
use usdlook_diagnostic::Span;
use usdlook_sdf::{Arcs, Field, ListOpKind, Path, Scalar, Text, Token, Value, field, token};

use crate::{Asset, Layer, Resolver, Variables};

/// An asset path that leads to another layer.
#[derive(Clone)]
pub struct LayerUse {
    pub asset: Text,
    /// The prim that is used: the root for all of the layer, `None` for its default prim.
    pub prim: Option<Path>,
    /// False where the stage holds none of the layer's specs: for an arc on a prim that is switched off, and for an
    /// include, whose elements become the including document's own.
    pub is_live: bool,
    pub is_clip: bool,
    pub is_payload: bool,
    /// The spec that authors the arc.
    pub spec: Path,
    pub span: Span,
}

/// An asset path, and where its layer has it.
pub struct AuthoredPath {
    pub asset: Text,
    pub spec: Path,
    pub span: Span,
}

/// What a layer names a file as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PathRole {
    SubLayer,
    /// A reference or a payload.
    Reference,
    /// A value clip or a manifest.
    Clip,
    /// The pattern for the names of value clips.
    ClipTemplate,
    /// The value of the attribute that has this name.
    Attribute(Token),
    /// In the metadata of a layer or a prim.
    Metadata,
    /// In `assetInfo`, or in the metadata of a property or a reference. Nothing fails if the file is absent.
    Annotation,
    /// The identifier in `assetInfo`, a name that need lead nowhere from here.
    Identifier,
}

impl PathRole {
    /// The role of the asset paths in a metadata field of a layer or a prim.
    pub(crate) fn in_field(name: Token) -> Self {
        match name.as_str() {
            "clips" => Self::Clip,
            "assetInfo" => Self::Annotation,
            _ => Self::Metadata,
        }
    }

    /// The role of those in an entry of a dictionary that has this role.
    pub(crate) fn in_entry(self, key: Token) -> Self {
        if self == Self::Annotation && key == "identifier" { Self::Identifier } else { self }
    }
}

impl From<&LayerUse> for AuthoredPath {
    fn from(used: &LayerUse) -> Self {
        Self { asset: used.asset.clone(), spec: used.spec, span: used.span }
    }
}

impl LayerUse {
    fn of_whole_layer(asset: &Text, spec: Path, span: Span) -> Self {
        Self {
            asset: asset.clone(),
            prim: Some(Path::root()),
            is_live: true,
            is_clip: false,
            is_payload: false,
            spec,
            span,
        }
    }
}

impl Layer {
    /// The sublayers, references, payloads and value clips, in every variant; and what a document includes.
    pub fn uses(&self) -> &[LayerUse] {
        self.uses.get_or_init(|| self.find_uses())
    }

    fn find_uses(&self) -> Vec<LayerUse> {
        let mut uses = Vec::with_capacity(self.data.prims().filter(|(_, spec)| spec.arcs.is_some()).count());
        for sublayer in self.data.sublayers() {
            uses.push(LayerUse::of_whole_layer(&sublayer.asset, Path::root(), sublayer.span));
        }
        for include in self.document.iter().flat_map(|document| &document.includes).filter(|found| found.is_direct) {
            let whole = LayerUse::of_whole_layer(&include.href.as_str().into(), Path::root(), include.span);
            uses.push(LayerUse { is_live: false, ..whole });
        }
        for (_, spec) in self.data.prims() {
            for (list, is_payload) in
                spec.arcs.iter().flat_map(|arcs| [(&arcs.references, false), (&arcs.payloads, true)])
            {
                for item in &list.items {
                    if item.value.asset.is_empty() || matches!(item.kind, ListOpKind::Delete | ListOpKind::Reorder) {
                        continue;
                    }
                    let whole = LayerUse::of_whole_layer(&item.value.asset, spec.path, item.span);
                    let is_live = spec.active != Some(false);
                    uses.push(LayerUse { prim: item.value.prim, is_live, is_payload, ..whole });
                }
            }
            if let Some(clips) = field(&spec.metadata, token!("clips")) {
                for asset in clip_assets(clips) {
                    uses.push(LayerUse { is_clip: true, ..LayerUse::of_whole_layer(asset, spec.path, clips.span) });
                }
            }
        }
        uses
    }

    /// The paths in the `asset` attributes, such as shaders and textures, and in metadata.
    pub fn named_assets(&self) -> FxHashSet<Text> {
        self.asset_paths().into_iter().map(|path| path.asset).collect()
    }

    /// The same with their places, in every variant.
    pub fn asset_paths(&self) -> Vec<AuthoredPath> {
        let mut paths = Vec::new();
        for (id, prim) in self.data.prims() {
            // Clips are among the uses, and the identifier in `assetInfo` is a name that need lead nowhere from here.
            for field in prim.metadata.iter().filter(|field| field.name != "clips" && field.name != "assetInfo") {
                push_paths(&mut paths, &field.value, prim.path, field.span);
            }
            for spec in
                self.data.properties(id).iter().filter(|spec| spec.ty.is_some_and(|ty| ty.scalar == Scalar::Asset))
            {
                let samples = spec.animation.iter().flat_map(|animation| animation.samples.iter().flatten());
                for literal in spec.default.into_iter().chain(samples.map(|sample| sample.1)) {
                    if let Ok(value) = self.data.value(literal) {
                        push_paths(&mut paths, &value, prim.path.property(spec.name), literal.span());
                    }
                }
            }
        }
        paths
    }

    /// All of [`Self::uses`] and [`Self::asset_paths`] but a document's includes, and the paths that no stage
    /// reads a file from. A copy of the layer is complete with these files.
    pub fn all_paths(&self) -> Vec<(PathRole, AuthoredPath)> {
        let mut all = Vec::new();
        for used in self.uses() {
            let role = match (used.is_clip, used.spec.is_root()) {
                (true, _) => PathRole::Clip,
                (false, false) => PathRole::Reference,
                (false, true) if used.is_live => PathRole::SubLayer,
                (false, true) => continue,
            };
            all.push((role, used.into()));
        }
        for path in self.asset_paths() {
            let role = if path.spec.is_property() { PathRole::Attribute(path.spec.name()) } else { PathRole::Metadata };
            all.push((role, path));
        }
        let mut add = |role: PathRole, value: &Value, spec: Path, span: Span| {
            let mut paths = Vec::new();
            push_paths(&mut paths, value, spec, span);
            all.extend(paths.into_iter().map(|path| (role, path)));
        };
        for (id, prim) in self.data.prims() {
            if let Some(info) = field(&prim.metadata, token!("assetInfo")) {
                for (&key, value) in info.value.dictionary().into_iter().flatten() {
                    add(PathRole::Annotation.in_entry(key), value, prim.path, info.span);
                }
            }
            if let Some(clips) = field(&prim.metadata, token!("clips")) {
                for template in clip_templates(clips) {
                    add(PathRole::ClipTemplate, &Value::text(Scalar::Asset, template), prim.path, clips.span);
                }
            }
            for item in prim.arcs.iter().flat_map(|arcs| &arcs.references.items) {
                for value in item.value.custom_data.values() {
                    add(PathRole::Annotation, value, prim.path, item.span);
                }
            }
            for property in self.data.properties(id) {
                for field in &property.metadata {
                    add(PathRole::Annotation, &field.value, prim.path.property(property.name), field.span);
                }
            }
        }
        all
    }

    /// Where a path that is authored here leads when this layer is the root. `None` if it depends on a variable of
    /// another layer, or on a scheme that is not mapped.
    pub fn locator<'a>(&'a self, resolver: &'a Resolver) -> impl Fn(&str) -> Option<Asset> + 'a {
        let variables = Variables::default().over(self);
        move |path| resolver.resolve(&self.anchor, &variables.expand(path).ok()?).ok()
    }
}

fn push_paths(paths: &mut Vec<AuthoredPath>, value: &Value, spec: Path, span: Span) {
    match value {
        Value::Typed(value) if value.ty.scalar == Scalar::Asset => {
            paths.extend(value.texts().iter().map(|asset| AuthoredPath { asset: asset.clone(), spec, span }));
        }
        Value::ArrayEdit(edit) => push_paths(paths, &Value::Typed(edit.literals.clone()), spec, span),
        Value::Dictionary(entries) => entries.values().for_each(|value| push_paths(paths, value, spec, span)),
        _ => {}
    }
}

fn clip_assets(clips: &Field) -> impl Iterator<Item = &Text> {
    let entries = clips.value.dictionary().into_iter().flatten().filter_map(|(_, set)| set.dictionary()).flatten();
    let values = entries.filter_map(|(_, value)| value.typed());
    values.filter(|value| value.ty.scalar == Scalar::Asset).flat_map(|value| value.texts())
}

fn clip_templates(clips: &Field) -> impl Iterator<Item = Text> {
    let sets = clips.value.dictionary().into_iter().flatten().filter_map(|(_, set)| set.dictionary());
    sets.filter_map(|set| set.get(&token!("templateAssetPath"))?.typed()?.as_text())
}

/// What a spec's inherits, specializes and internal references point at.
pub fn internal_targets(arcs: &Arcs) -> impl Iterator<Item = Path> {
    let references = arcs.references.items.iter().chain(&arcs.payloads.items).map(|item| &item.value);
    let classes = arcs.inherits.items.iter().chain(&arcs.specializes.items).map(|item| item.value);
    references.filter(|reference| reference.asset.is_empty()).filter_map(|reference| reference.prim).chain(classes)
}
