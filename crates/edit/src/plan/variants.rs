//! Keeps an edit of one variant choice from changing the others.

use rustc_hash::FxHashSet;
use usdlook_material::{Bindings, Network, Purpose, can_be_bound, is_material, surface};
use usdlook_sdf::{Element, ListOpKind, Path, Token};
use usdlook_shader::to_snake_case;
use usdlook_stage::{Asset, ChoiceScope, Layer, Prim, Property, PropertyOpinion, Selection, Stage, Time};

use super::{Plan, Request, instance_data, is_fed};
use crate::refusal::Result;
use crate::{Refusal, RefusalKind, Scene, UsdOp};

/// What an edit does to the choices that are not selected.
pub(super) enum Reach {
    Harmless,
    /// It would spoil another choice, unless it is written inside this selected one.
    Confine(Selection),
}

/// A choice that the edit would spoil.
struct Spoiled {
    choice: Selection,
    how: String,
    location: usdlook_diagnostic::Location,
}

/// The choice of the same set that `stage` has selected.
fn selected_beside(stage: &Stage, other: Selection) -> Option<Selection> {
    let set = stage.prim(other.prim)?.variant_sets().into_iter().find(|set| set.name == other.set)?;
    Some(Selection { choice: set.selected?, ..other })
}

pub(super) fn listed(selections: &[Selection]) -> String {
    selections.iter().map(|selection| format!("`{selection}`")).collect::<Vec<_>>().join(" and ")
}

/// The end of a message about the stage under these selections; empty for none.
pub(super) fn under(selections: &[Selection]) -> String {
    if selections.is_empty() { String::new() } else { format!(" under {}", listed(selections)) }
}

/// Shows all prims of the stage, and then for each other choice those of which it says something, with its selections.
pub(crate) fn in_every_choice(stage: &Stage, mut visit: impl FnMut(&[Prim], &[Selection]) -> Result<()>) -> Result<()> {
    visit(&stage.traverse().collect::<Vec<_>>(), &[])?;
    for other in stage.alternatives(ChoiceScope::Subtree(Path::root())) {
        visit(&other.chosen_prims(Path::root()), &other.selections)?;
    }
    Ok(())
}

impl Scene {
    /// The scene under the choices that an edit is to go into, each of which must exist.
    pub(super) fn selecting(&self, choices: &[Selection]) -> Result<Self> {
        let scene = self.with_selections(choices)?;
        for choice in choices {
            let sets = scene.prim(choice.prim)?.variant_sets();
            if !sets.iter().any(|set| set.name == choice.set && set.choices().contains(&choice.choice)) {
                let refusal = RefusalKind::NotFound.because(format!("the scene has no variant `{choice}`"));
                return Err(refusal.help("`--create` makes it"));
            }
        }
        Ok(scene)
    }

    /// The ops that list the variant sets which `ops` write into. A set counts only where it is listed, so a layer that
    /// overrides a choice of a referenced asset must list the set again.
    pub(super) fn set_listings(&self, ops: &[UsdOp]) -> Vec<UsdOp> {
        let (mut listings, mut seen) = (Vec::new(), FxHashSet::default());
        for op in ops {
            let written = op.transfer().map(|transfer| transfer.to).or(op.path());
            for variant in written.into_iter().flat_map(Path::ancestors) {
                let (Element::Variant { set, .. }, Some(path)) = (variant.element(), variant.parent()) else {
                    continue;
                };
                if seen.insert((op.layer(), path, set)) && !self.lists_set(op.layer(), path, set) {
                    listings.push(UsdOp::AddVariantSet { layer: op.layer().to_owned(), path, set });
                }
            }
        }
        listings.reverse();
        listings
    }

    fn lists_set(&self, layer: &std::path::Path, owner: Path, set: Token) -> bool {
        let lists = |layer: &Layer| {
            let Some(arcs) = layer.data.prim_at(owner).and_then(|id| layer.data.prim(id).arcs.as_ref()) else {
                return false;
            };
            let mut names = arcs.variant_set_names.items.iter();
            // Listing a set that the layer already holds could wake opinions that are asleep.
            names.any(|name| name.value == set && !matches!(name.kind, ListOpKind::Delete | ListOpKind::Reorder))
                || arcs.variant_sets.iter().any(|held| held.name == set)
        };
        let (stage, asset) = (self.stage(), Asset::from_path(&self.folder().join(layer)));
        if stage.layer_stack().any(|own| own.asset == asset) {
            return stage.layer_stack().any(|own| lists(own));
        }
        stage.cache().load(&asset).is_ok_and(|layer| lists(&layer))
    }
}

/// One request, carried out, to be judged under the other choices.
pub(super) struct Proof<'a> {
    pub before: &'a Scene,
    pub after: &'a Scene,
    pub request: &'a Request,
    pub plan: &'a Plan,
    /// The choices that the user has named.
    pub named: &'a [Selection],
}

impl Proof<'_> {
    pub(super) fn reach(&self) -> Result<Reach> {
        self.check_in_force()?;
        self.check_shared_material()?;
        let changed = self.changed_properties();
        let mut prims: Vec<Path> = changed.iter().map(|property| property.prim_path()).collect();
        prims.sort();
        prims.dedup();
        for prim in prims {
            self.check_selections(self.before.stage(), self.after.stage(), prim)?;
            for other in self.before.stage().alternatives(ChoiceScope::Prim(prim)) {
                let after = self.after.stage().with_selections(&other.selections);
                self.check_selections(&other.stage, &after, prim)?;
                for &property in changed.iter().filter(|property| property.prim_path() == prim) {
                    if let Some(spoiled) = self.spoiled(&other.stage, &after, &other.selections, property) {
                        return self.confine(spoiled);
                    }
                }
            }
        }
        Ok(Reach::Harmless)
    }

    /// [`Scene::apply`] lets an op pass that is in a choice which the stage does not use.
    fn check_in_force(&self) -> Result<()> {
        let property = self.after.stage().property(self.plan.property);
        let is_in_force = property.is_some_and(|property| property.opinions().any(|opinion| self.is_written(opinion)));
        if is_in_force || self.plan.choices.is_empty() || self.request.only_removes() {
            return Ok(());
        }
        let message =
            format!("the edit would have no effect: the layer's own {} is not in use", listed(&self.plan.choices));
        Err(RefusalKind::NoEffect.because(message).help("list the set in the prim's `variantSets` in that layer"))
    }

    /// The properties of the stage that the ops write.
    fn changed_properties(&self) -> Vec<Path> {
        let main = self.plan.property;
        let mut changed = vec![main];
        // A new surface also changes its Material, and a new Material the binding of its prim.
        let prims = main.prim_path().ancestors().chain([self.request.prim()]);
        for prim in prims.filter_map(|path| self.after.stage().prim(path)) {
            for property in prim.properties() {
                if property.opinions().any(|opinion| self.is_written(opinion)) && !changed.contains(&property.path()) {
                    changed.push(property.path());
                }
            }
        }
        changed
    }

    fn is_written(&self, opinion: PropertyOpinion) -> bool {
        let path = Some(opinion.path());
        let mut ops = self.plan.ops.iter().filter(|op| op.path() == path);
        ops.any(|op| op.layer() == self.before.layer_name(&opinion.owner.layer.asset))
    }

    /// `before` and `after` are the stages under `others`.
    fn spoiled(&self, before: &Stage, after: &Stage, others: &[Selection], property: Path) -> Option<Spoiled> {
        let (old, new) = (before.prim(property.prim_path())?, after.prim(property.prim_path())?);
        let (old_deciders, new_deciders) = (deciders(old, property.name()), deciders(new, property.name()));
        let written = old_deciders.iter().chain(&new_deciders).find(|&&opinion| self.is_written(opinion))?;
        let rival_of_named = |other: &&Selection| {
            self.named.iter().any(|named| (named.prim, named.set) == (other.prim, other.set) && named != *other)
        };
        if let Some(&choice) = others.iter().find(rival_of_named) {
            let how = format!("`{choice}` takes `{}` from the same place", property.name());
            return Some(Spoiled { choice, how, location: written.location() });
        }
        if self.request.only_removes() {
            return None;
        }
        let mut overridden = masked_overrides(old, new, *written);
        overridden.extend(old_deciders.iter().filter(|&&old| !new_deciders.iter().any(|&new| is_same_spec(old, new))));
        let selected = self.before.stage().prim(old.path());
        let selected_deciders = selected.map(|prim| deciders(prim, property.name())).unwrap_or_default();
        for lost in overridden {
            let around = lost.owner.selections();
            // The other choice may author it, or only uncover what a third one authors.
            let is_uncovered = !around.is_empty() && !selected_deciders.iter().any(|&shown| shown.is(lost));
            let choice = match around.into_iter().find(|choice| others.contains(choice)) {
                Some(choice) => choice,
                None if is_uncovered && old_deciders.iter().any(|&shown| shown.is(lost)) => *others.first()?,
                None => continue,
            };
            let how = format!("`{choice}` has its own `{}`, which the edit would override", lost.spec.name);
            return Some(Spoiled { choice, how, location: lost.location() });
        }
        if let Some(material) = self.plan.material
            && !after.prim(material).is_some_and(is_material)
        {
            let choice = *others.first()?;
            return Some(Spoiled {
                choice,
                how: format!("`{choice}` has no `{material}`"),
                location: written.location(),
            });
        }
        None
    }

    fn confine(&self, Spoiled { choice, how, location }: Spoiled) -> Result<Reach> {
        let refusal = RefusalKind::Conflict.because(how).at(location);
        let Some(selected) = selected_beside(self.before.stage(), choice) else {
            let help = format!("no choice of `{}` is selected; name one, as in `--variant '{choice}'`", choice.set);
            return Err(refusal.help(help));
        };
        if self.plan.choices.contains(&selected) {
            return Err(refusal.help("without `--layer`, the edit becomes an override inside the one choice"));
        }
        Ok(Reach::Confine(selected))
    }

    /// Listing a set in a stronger place has it settled earlier, when the choice that selects for it may not be made.
    fn check_selections(&self, before: &Stage, after: &Stage, prim: Path) -> Result<()> {
        if !self.plan.ops.iter().any(|op| matches!(op, UsdOp::AddVariantSet { .. })) {
            return Ok(());
        }
        for old in before.prim(prim).into_iter().flat_map(Prim::ancestors) {
            let new_sets = after.prim(old.path()).map(Prim::variant_sets).unwrap_or_default();
            for set in old.variant_sets() {
                if new_sets.iter().any(|new| new.name == set.name && new.selected != set.selected) {
                    let message =
                        format!("an override here would change which `{}` `{}` selects", set.name, old.path());
                    return Err(RefusalKind::Conflict
                        .because(message)
                        .help("edit the choice itself, with `--layer source`"));
                }
            }
        }
        Ok(())
    }

    /// A choice that binds a material from elsewhere cannot hold an edit of it. That will do only if the other choices
    /// bind other materials.
    fn check_shared_material(&self) -> Result<()> {
        let edited = self.plan.property;
        for &named in self.named.iter().filter(|named| !edited.starts_with(named.prim)) {
            let sets = self.before.prim(named.prim)?.variant_sets();
            for choice in sets.iter().filter(|set| set.name == named.set).flat_map(|set| set.choices()) {
                let other = Selection { choice, ..named };
                // An op that removes a spec shows only before the edit.
                if other != named && [self.before, self.after].iter().any(|scene| self.is_used_under(scene, other)) {
                    return Err(shared_material(edited, named, other));
                }
            }
        }
        Ok(())
    }

    /// Whether a written spec has a part in a material that is bound at or below the owner of `choice`.
    fn is_used_under(&self, scene: &Scene, choice: Selection) -> bool {
        let stage = scene.stage().with_selection(choice);
        let mut seen = FxHashSet::default();
        for prim in stage.prim(choice.prim).into_iter().flat_map(Prim::descendants).filter(|&prim| can_be_bound(prim)) {
            let bindings = Bindings::at(prim);
            for purpose in [Purpose::PREVIEW, Purpose("full")] {
                let Some(material) = bindings.material(prim, purpose) else { continue };
                if !seen.insert(material.path()) {
                    continue;
                }
                let network = Network::new(material, scene.library());
                let parts = material.descendants().chain(network.nodes().iter().map(|node| node.prim));
                let mut opinions = parts.flat_map(Prim::properties).flat_map(Property::opinions);
                if opinions.any(|opinion| self.is_written(opinion)) {
                    return true;
                }
            }
        }
        false
    }
}

fn shared_material(edited: Path, named: Selection, other: Selection) -> Refusal {
    RefusalKind::Conflict
        .because(format!("`{}` lies outside `{named}`, and `{other}` uses it too", edited.prim_path()))
        .help("leave out `--variant` to change it for every choice, or `bind` another material inside this one")
}

/// Whether both are one spec, before and after an edit.
fn is_same_spec(a: PropertyOpinion, b: PropertyOpinion) -> bool {
    a.path() == b.path() && a.owner.layer.asset == b.owner.layer.asset
}

/// The opinions that `written` comes to outrank, and that only a choice of some other set has hidden so far. Choices
/// are tried one at a time, so these would show in a combination that is never composed.
fn masked_overrides<'s>(old: Prim<'s>, new: Prim, written: PropertyOpinion) -> Vec<PropertyOpinion<'s>> {
    let name = written.spec.name;
    let (Some(old), Some(new)) = (old.property(name), new.property(name)) else { return Vec::new() };
    let has_value = |opinion: PropertyOpinion| opinion.spec.default.is_some() || opinion.spec.animation.is_some();
    let competes = |other: &PropertyOpinion| {
        (has_value(written) && has_value(*other)) || (written.spec.targets.explicit && other.spec.targets.is_authored())
    };
    let weaker: Vec<_> = new.opinions().skip_while(|opinion| !opinion.is(written)).skip(1).collect();
    let rivals: Vec<_> = old.opinions().filter(competes).collect();
    let mut overridden = Vec::new();
    for (rank, &rival) in rivals.iter().enumerate() {
        let both = [rival.owner.selections(), written.owner.selections()].concat();
        let always_hides =
            |stronger: &PropertyOpinion| stronger.owner.selections().iter().all(|made| both.contains(made));
        if weaker.iter().any(|&below| is_same_spec(below, rival)) && !rivals[..rank].iter().any(always_hides) {
            overridden.push(rival);
        }
    }
    overridden
}

/// The opinions that decide, for `prim`, what its property `name` stands for. They may be of another property.
fn deciders(prim: Prim<'_>, name: Token) -> Vec<PropertyOpinion<'_>> {
    if let Some(purpose) = name.as_str().strip_prefix("material:binding") {
        let bound = Bindings::at(prim).resolve(prim, Purpose(purpose.trim_start_matches(':')));
        return bound.map(|bound| bound.binding.material.opinion).into_iter().collect();
    }
    let mut deciders = Vec::new();
    if name == instance_data::INSTANCE_DATA {
        deciders.extend(instance_data::source(prim).into_iter().flat_map(deciders_of));
    } else if name.starts_with("outputs:") && is_material(prim) {
        deciders.extend(surface(prim).into_iter().flat_map(|terminal| deciders_of(terminal.output)));
    } else if let Some(property) = prim.property(name) {
        deciders.extend(deciders_of(property));
    } else if name.starts_with("inputs:") {
        // The parameter may be authored in another spelling.
        let spellings = prim.properties_where(|other| to_snake_case(&other) == to_snake_case(&name));
        deciders.extend(spellings.into_iter().flat_map(deciders_of));
    }
    deciders
}

/// The opinions that give a property its connections, and its value unless they hide that.
fn deciders_of(property: Property<'_>) -> Vec<PropertyOpinion<'_>> {
    let mut deciders = Vec::new();
    if !is_fed(property) {
        deciders.extend(property.resolve(Time::EARLIEST).map(|resolved| resolved.opinion));
    }
    for opinion in property.opinions().filter(|opinion| opinion.spec.targets.is_authored()) {
        deciders.push(opinion);
        if opinion.spec.targets.explicit {
            break;
        }
    }
    deciders
}
