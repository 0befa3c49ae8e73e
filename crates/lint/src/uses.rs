//! What a layer names, read from its own specs without composing it.

use rustc_hash::FxHashSet;
use usdlook_diagnostic::Span;
use usdlook_sdf::{Arcs, ListOpKind, Path, Scalar, Text, Token, Value, field, token};
use usdlook_stage::Layer;

/// An asset path that leads to another layer.
#[derive(Clone, Copy)]
pub struct LayerUse {
    pub asset: Token,
    /// The prim that is used: the root for all of the layer, `None` for its default prim.
    pub prim: Option<Path>,
    /// False for an arc on a prim that is switched off, whose stage judges nothing of the layer.
    pub is_live: bool,
    pub(crate) is_clip: bool,
    /// The spec that authors the arc.
    pub(crate) spec: Path,
    pub(crate) span: Span,
}

/// The sublayers, references, payloads and value clips of a layer, in every variant.
pub fn layer_uses(layer: &Layer) -> Vec<LayerUse> {
    let whole =
        |asset, spec, span| LayerUse { asset, prim: Some(Path::root()), is_live: true, is_clip: false, spec, span };
    let mut uses: Vec<_> =
        layer.data.sublayers().iter().map(|sublayer| whole(sublayer.asset, Path::root(), sublayer.span)).collect();
    for (_, spec) in layer.data.prims() {
        let arcs = spec.arcs.iter().flat_map(|arcs| arcs.references.items.iter().chain(&arcs.payloads.items));
        let external = arcs.filter(|item| {
            !item.value.asset.is_empty() && !matches!(item.kind, ListOpKind::Delete | ListOpKind::Reorder)
        });
        uses.extend(external.map(|item| LayerUse {
            asset: item.value.asset,
            prim: item.value.prim,
            is_live: spec.active != Some(false),
            is_clip: false,
            spec: spec.path,
            span: item.span,
        }));
        if let Some(clips) = field(&spec.metadata, token!("clips")) {
            let entries =
                clips.value.dictionary().into_iter().flatten().filter_map(|(_, set)| set.dictionary()).flatten();
            let assets =
                entries.filter_map(|(_, value)| value.typed()).filter(|value| value.ty.scalar == Scalar::Asset);
            uses.extend(
                assets
                    .flat_map(|value| value.tokens())
                    .map(|asset| LayerUse { is_clip: true, ..whole(asset, spec.path, clips.span) }),
            );
        }
    }
    uses
}

/// What a spec's inherits, specializes and internal references point at.
pub(crate) fn internal_targets(arcs: &Arcs) -> impl Iterator<Item = Path> {
    let references = arcs.references.items.iter().chain(&arcs.payloads.items).map(|item| &item.value);
    let classes = arcs.inherits.items.iter().chain(&arcs.specializes.items).map(|item| item.value);
    references.filter(|reference| reference.asset.is_empty()).filter_map(|reference| reference.prim).chain(classes)
}

/// The paths in a layer's `asset` attributes: its shaders and textures.
pub fn named_assets(layer: &Layer) -> FxHashSet<Text> {
    let attributes = layer.data.prims().flat_map(|(id, _)| layer.data.properties(id));
    let mut paths = FxHashSet::default();
    for spec in attributes.filter(|spec| spec.ty.is_some_and(|ty| ty.scalar == Scalar::Asset)) {
        let samples =
            spec.animation.iter().flat_map(|animation| animation.samples.iter().flatten()).map(|sample| sample.1);
        for literal in spec.default.into_iter().chain(samples) {
            if let Ok(Value::Typed(value)) = layer.data.value(literal) {
                paths.extend(value.texts().iter().cloned());
            }
        }
    }
    paths
}

/// The parts of a layer that other checked layers use. What those parts lack is judged in the stages that use them.
#[derive(Clone, Debug, Default)]
pub struct Fragment(FxHashSet<Path>);

impl Fragment {
    pub fn add(&mut self, used: Path) {
        self.0.insert(used);
    }

    pub(crate) fn covers(&self, path: Path) -> bool {
        !self.0.is_empty() && path.ancestors().any(|path| self.0.contains(&path))
    }

    pub(crate) fn is_used(&self) -> bool {
        !self.0.is_empty()
    }
}
