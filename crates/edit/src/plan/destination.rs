//! Which spec of which layer takes an edit.

use std::path::PathBuf;
use std::sync::Arc;

use usdlook_sdf::{LayerBuilder, LayerOffset, Path, PrimId, Specifier, SubLayer, Token};
use usdlook_stage::{ArcKind, Asset, Layer, Opinion, Prim, PropertyOpinion, Selection};

use super::assets::relative_asset_path;
use super::{Destination, Planner};
use crate::draft::rejected;
use crate::refusal::Result;
use crate::verify::inside_instance;
use crate::{Refusal, RefusalKind, Scene, UsdOp};

/// A prim spec that exists or is to be added.
#[derive(Clone)]
pub(super) struct Site<'s> {
    pub layer: &'s Arc<Layer>,
    /// The layer as an op names it.
    pub name: PathBuf,
    pub prim: Path,
    /// A spec of the same layer on the same arc, which maps paths and times.
    beside: Opinion<'s>,
}

impl Site<'_> {
    pub(super) fn property(&self, name: Token) -> Path {
        self.prim.property(name)
    }

    pub(super) fn holds(&self, opinion: PropertyOpinion) -> bool {
        Arc::ptr_eq(opinion.owner.layer, self.layer) && opinion.owner.spec.path == self.prim
    }

    /// From the layer's time to the stage's.
    pub(super) fn offset(&self) -> LayerOffset {
        self.beside.offset()
    }

    /// How the layer must write a path of the stage.
    pub(super) fn target(&self, path: Path) -> Result<Path> {
        self.beside.to_layer(path).map(Path::without_variants).ok_or_else(|| {
            let message = format!("`{}` cannot refer to `{path}`, which is outside it", self.name.display());
            RefusalKind::NoEffect.because(message).help("without `--layer`, the edit goes into the scene's own file")
        })
    }

    fn is_local(&self) -> bool {
        is_local(self.beside)
    }

    pub(super) fn child(&self, name: Token) -> Self {
        self.at(self.prim.child(name))
    }

    /// Another spec of the same layer on the same arc.
    pub(super) fn at(&self, prim: Path) -> Self {
        Self { prim, ..self.clone() }
    }

    /// Whether the opinion is of the same prim of the layer, whatever variants either is in.
    pub(super) fn is_beside(&self, opinion: Opinion) -> bool {
        opinion.layer.asset == self.layer.asset && opinion.spec.path.without_variants() == self.prim.without_variants()
    }
}

/// Whether only variants lie between the spec and the stage, so that it speaks of this one prim.
pub(super) fn is_local(opinion: Opinion) -> bool {
    opinion.arcs().all(|(arc, _)| arc == ArcKind::Variant)
}

impl<'s> Planner<'s> {
    fn site_of(&self, beside: Opinion<'s>, prim: Path) -> Site<'s> {
        Site { layer: beside.layer, name: self.scene.layer_name(&beside.layer.asset), prim, beside }
    }

    /// Like [`Self::site`], for what is to change on this prim alone and not on all that are built from one spec.
    pub(super) fn own_site(&self, prim: Prim<'s>, winner: Option<PropertyOpinion<'s>>) -> Result<Site<'s>> {
        let site = self.site(prim, winner)?;
        if site.is_local() || self.options.destination != Destination::Scene { Ok(site) } else { self.site(prim, None) }
    }

    /// Tells where an edit at `site` reaches further than the prim and the choices that were named.
    pub(super) fn wider_reach(&self, prim: Prim, site: &Site) -> Option<String> {
        let is_in_scene = self.options.destination == Destination::Scene;
        if is_in_scene && !site.is_local() {
            return Some(format!("`{}` is built from `{}`, so that is what changed", prim.path(), site.prim));
        }
        let selections = self.scene.stage().selections();
        let is_chosen =
            |above: Prim| above.variant_sets().iter().any(|set| selections.get(above.path(), set.name).is_some());
        (is_in_scene && !site.prim.has_variant() && prim.ancestors().any(is_chosen))
            .then(|| "the value is written outside the variants, where no other choice authors it".into())
    }

    /// Where to write about a property of `prim`, given the opinion that decides it now.
    pub(super) fn site(&self, prim: Prim<'s>, winner: Option<PropertyOpinion<'s>>) -> Result<Site<'s>> {
        let winner = winner.map(|winner| winner.owner);
        let stage = self.scene.stage();
        let choices = self.choices_around(prim);
        let destination = match &self.options.destination {
            // A document cannot hold an `over`.
            Destination::Scene if stage.root_layer().document.is_some() => &Destination::Source,
            other => other,
        };
        let asset = match destination {
            Destination::Scene | Destination::Overlay(_) if prim.is_instance_proxy() => {
                return Err(inside_instance(prim));
            }
            Destination::Scene | Destination::Overlay(_) => stage.root_layer().asset.clone(),
            Destination::Layer(file) => Asset::from_path(file),
            Destination::Source if !choices.is_empty() => {
                // Of the specs that the choices have, the one nearest to the prim.
                let opinions = winner.into_iter().chain(prim.ancestors().flat_map(Prim::opinions));
                let inside = opinions.min_by_key(|&opinion| choices_lacking(opinion, &choices).len());
                inside.ok_or_else(|| inside_instance(prim))?.layer.asset.clone()
            }
            Destination::Source => {
                let defining = prim.opinions().find(|opinion| opinion.spec.specifier != Specifier::Over);
                let source = winner.or(defining).or(prim.opinions().next());
                return source
                    .map(|source| self.site_of(source, source.spec.path))
                    .ok_or_else(|| inside_instance(prim));
            }
        };
        let in_layer = |opinion: &Opinion| opinion.layer.asset == asset || opinion.layer.anchor == asset;
        if let Some(winner) = winner.filter(|&winner| in_layer(&winner) && choices_lacking(winner, &choices).is_empty())
        {
            return Ok(self.site_of(winner, winner.spec.path));
        }
        if !choices.is_empty() {
            return self.site_inside(prim, &choices, in_layer).ok_or_else(|| self.no_part(&asset, prim));
        }
        let sublayer = if prim.is_instance_proxy() { None } else { stage.pseudo_root().opinions().find(in_layer) };
        let mut own = prim.opinions().filter(in_layer).filter(|&opinion| sublayer.is_none() || is_local(opinion));
        // A variant is weaker than every sublayer, so it is left for an `over` where one of those has the say.
        let outranked = |opinion: &Opinion| sublayer.is_some() && opinion.spec.path.has_variant() && winner.is_some();
        if let Some(own) = own.next().filter(|own| !outranked(own)) {
            return Ok(self.site_of(own, own.spec.path));
        }
        if let Some(sublayer) = sublayer {
            return Ok(self.site_of(sublayer, prim.path()));
        }
        let above = prim.ancestors().find_map(|ancestor| {
            let opinion = ancestor.opinions().find(in_layer)?;
            Some(self.site_of(opinion, prim.path().replace_prefix(ancestor.path(), opinion.spec.path)?))
        });
        above.ok_or_else(|| self.no_part(&asset, prim))
    }

    fn no_part(&self, layer: &Asset, prim: Prim) -> Refusal {
        let name = self.scene.layer_name(layer);
        let unread = self.scene.stage().cache().load(layer).ok().and_then(|layer| rejected(&layer));
        unread.unwrap_or(RefusalKind::NotFound.because(format!(
            "`{}` has no part in `{}`",
            name.display(),
            prim.path()
        )))
    }

    /// The planner's choices that hold `prim`, each after those that its set is nested in.
    fn choices_around(&self, prim: Prim) -> Vec<Selection> {
        let mut around = Vec::new();
        for &choice in self.choices {
            let Some(owner) = prim.ancestors().find(|above| above.path() == choice.prim) else { continue };
            let holders =
                owner.variant_sets().into_iter().filter(|set| set.name == choice.set).flat_map(|set| set.holders);
            let holder = holders.filter(|holder| holder.choices(choice.set).any(|held| held == choice.choice)).last();
            for selection in holder.map(Opinion::selections).unwrap_or_default().into_iter().chain([choice]) {
                if !around.contains(&selection) {
                    around.push(selection);
                }
            }
        }
        around
    }

    /// The spec of `prim` that lies inside exactly these choices. It is built on the nearest spec that the layer has.
    fn site_inside(
        &self,
        prim: Prim<'s>,
        choices: &[Selection],
        in_layer: impl Fn(&Opinion) -> bool,
    ) -> Option<Site<'s>> {
        let root = self.scene.stage().pseudo_root();
        let is_sublayer = root.opinions().any(|opinion| in_layer(&opinion)) && !prim.is_instance_proxy();
        for above in prim.ancestors().chain([root]) {
            let leads_there = |opinion: &Opinion| {
                in_layer(opinion)
                    && (!is_sublayer || is_local(*opinion))
                    && (!is_sublayer || opinion.selections().iter().all(|made| choices.contains(made)))
                    && choices_lacking(*opinion, choices).iter().all(|lacking| lacking.prim.starts_with(above.path()))
            };
            let nearest =
                above.opinions().filter(leads_there).min_by_key(|&opinion| choices_lacking(opinion, choices).len());
            let Some(nearest) = nearest else { continue };
            let lacking = choices_lacking(nearest, choices);
            let line: Vec<Path> = prim.path().ancestors().take_while(|path| path.starts_with(above.path())).collect();
            let mut path = nearest.spec.path;
            for &step in line.iter().rev() {
                if step != above.path() {
                    path = path.child(step.name());
                }
                for choice in lacking.iter().filter(|choice| choice.prim == step) {
                    path = path.variant(choice.set, choice.choice);
                }
            }
            return Some(self.site_of(nearest, path));
        }
        None
    }
}

/// Those of `choices` that the spec is not inside of.
fn choices_lacking(opinion: Opinion, choices: &[Selection]) -> Vec<Selection> {
    let made = opinion.selections();
    choices.iter().copied().filter(|choice| !made.contains(choice)).collect()
}

impl Scene {
    /// The scene as seen through the layer at `file`, with the op that makes that layer if it is new.
    pub(super) fn overlaid(&self, file: &std::path::Path) -> Result<(Self, Vec<UsdOp>)> {
        let (overlay, base) = (Asset::from_path(file), self.stage().root_layer());
        if self.stage().resolver().exists(&overlay) {
            let scene = self.rooted_at(overlay, self.draft().clone())?;
            if !scene.stage().layer_stack().skip(1).any(|layer| layer.asset == base.asset) {
                let message = format!("`{}` exists, and is not a layer above this scene", file.display());
                return Err(RefusalKind::Conflict.because(message).help("name a new file"));
            }
            return Ok((scene, Vec::new()));
        }
        // A stage takes its units, times and default prim from its root layer alone.
        let mut layer = LayerBuilder::default();
        let mut fields = base.data.prim(PrimId::ROOT).metadata.clone();
        fields.retain(|field| !matches!(field.name.as_str(), "documentation" | "comment" | "primOrder"));
        layer.prim_mut(PrimId::ROOT).metadata = fields;
        let asset = relative_asset_path(&overlay, &base.asset).into();
        layer.sublayers.push(SubLayer { asset, offset: LayerOffset::IDENTITY, span: Default::default() });
        let text = usdlook_usda::write_layer(&layer.finish_without_values());
        let text = text.map_err(|error| RefusalKind::Unreadable.because(error))?;
        let ops = vec![UsdOp::CreateLayer { layer: self.layer_name(&overlay), text }];
        Ok((self.rooted_at(overlay, self.draft().apply(self.folder(), &ops)?)?, ops))
    }
}
