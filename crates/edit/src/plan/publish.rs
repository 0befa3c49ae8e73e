//! Hands the value of a node's input to an interface input of its Material, in every variant.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use usdlook_material::{Source, is_container, value_sources};
use usdlook_sdf::{Path, Token, TypedValue, Value, is_property_name};
use usdlook_stage::{ChoiceScope, Property, Selection, Stage, Time};

use super::destination::Site;
use super::set::literal_of;
use super::variants::{in_every_choice, under};
use super::{Edit, EditOptions, Memo, Outcome, Plan, Planner, Request, joined};
use crate::refusal::Result;
use crate::verify::Effects;
use crate::{RefusalKind, Scene, UsdOp};

impl Scene {
    pub(super) fn publish(&self, requests: &[Request], options: &EditOptions) -> Result<Edit> {
        if !options.variants.is_empty() {
            let refusal = RefusalKind::BadCommand.because("an input is published in every variant");
            return Err(refusal.help("leave out `--variant`"));
        }
        let planner = Planner { scene: self, options, choices: &[], memo: &Memo::default() };
        let (mut plans, mut planned) = (Vec::new(), FxHashSet::default());
        for request in requests {
            let Request::Publish { prim, name, interface } = request else { continue };
            let plan = planner.publish(*prim, name, interface.as_deref())?;
            if planned.insert(plan.property) {
                plans.push((*prim, plan));
            }
        }
        let mut ops = joined(plans.iter().map(|(_, plan)| plan));
        // A layer is read anew after each run of moves, so they go first, in one.
        ops.sort_by_key(|op| op.transfer().is_none());
        let scene = self.with_readable_ops(&ops)?;
        self.check_same_values(&scene, &ops)?;
        let (mut effects, mut outcomes) = (Effects::on(&scene), Vec::new());
        for (prim, plan) in plans {
            effects.check(&plan.ops, Some(plan.property.prim_path()))?;
            let outcome = Outcome::of_property(prim, plan.property, [self, &scene], Time::EARLIEST);
            outcomes.push(Outcome { notes: plan.notes, warnings: plan.warnings, ..outcome });
        }
        Ok(Edit { scene, ops, outcomes })
    }

    /// Refuses unless each input that `ops` connect gets what it got before, under every choice. That includes the
    /// inputs of the Materials that are built from the edited one, whose own values the connection would hide.
    fn check_same_values(&self, edited: &Scene, ops: &[UsdOp]) -> Result<()> {
        let connections = ops.iter().filter(|op| matches!(op, UsdOp::SetConnection { .. }));
        let specs: FxHashSet<Path> = connections.filter_map(UsdOp::path).collect();
        let mut inputs = BTreeSet::new();
        in_every_choice(edited.stage(), |prims, _| {
            for input in prims.iter().flat_map(|prim| prim.properties_in("inputs:")) {
                if input.opinions().any(|opinion| specs.contains(&opinion.path())) {
                    inputs.insert(input.path());
                }
            }
            Ok(())
        })?;
        for input in inputs {
            self.check_same_value(self.stage(), edited.stage(), input, &[])?;
            for other in self.stage().alternatives(ChoiceScope::Prim(input.prim_path())) {
                let after = edited.stage().with_selections(&other.selections);
                self.check_same_value(&other.stage, &after, input, &other.selections)?;
            }
        }
        Ok(())
    }

    fn check_same_value(&self, before: &Stage, after: &Stage, input: Path, selections: &[Selection]) -> Result<()> {
        if before.prim(input.prim_path()).is_none() || self.supply(before, input) == self.supply(after, input) {
            return Ok(());
        }
        let refusal = RefusalKind::Conflict.because(format!("publishing would change `{input}`{}", under(selections)));
        Err(refusal.help("it has a value from another prim or layer; publish it there, with `--layer source`"))
    }

    fn supply(&self, stage: &Stage, input: Path) -> Option<Supply> {
        match stage.property(input).and_then(|input| value_sources(input).first().copied()) {
            Some(Source::Output(output)) => Some(Supply::Output(output.path())),
            Some(Source::Value(holder)) if is_animated(holder) => comparable_value(holder).map(Supply::Animation),
            Some(Source::Value(holder)) => comparable_value(holder).map(Supply::Value),
            None => {
                let definition = self.library().definition(stage.prim(input.prim_path())?)?;
                definition.parameter(input.name().trim_start_matches("inputs:"))?.default.clone().map(Supply::Value)
            }
        }
    }
}

/// What an input gets, in a form that two stages can be compared by.
#[derive(PartialEq)]
enum Supply {
    Output(Path),
    Value(TypedValue),
    /// With its first value.
    Animation(TypedValue),
}

fn is_animated(attribute: Property) -> bool {
    attribute.resolve(Time::EARLIEST).is_some_and(|resolved| resolved.is_animated())
}

/// The value, with an asset path as where it leads.
fn comparable_value(attribute: Property) -> Option<TypedValue> {
    let value = attribute.value(Time::EARLIEST)?;
    match attribute.asset(Time::EARLIEST) {
        Some(Ok(asset)) => Value::text(value.ty.scalar, asset.to_string()).typed().cloned(),
        _ => Some(value),
    }
}

impl<'s> Planner<'s> {
    fn publish(&self, prim: Path, name: &str, interface: Option<&str>) -> Result<Plan> {
        let input = self.input(self.scene.prim(prim)?, name, true)?;
        self.refuse_engine_field(&input)?;
        let path = input.owner.path().property(input.name);
        let Some(container) = input.owner.parent().filter(|&parent| is_container(parent)) else {
            let message = format!("`{path}` is not the input of a node inside a Material");
            return Err(RefusalKind::Conflict.because(message).help("it may be published already"));
        };
        if let Some(target) = input.authored.and_then(|authored| authored.targets().first().copied()) {
            let refusal = RefusalKind::Connected.because(format!("`{path}` is connected to `{}`", target.path));
            return Err(refusal.at(target.location()));
        }
        let interface = match interface.map(|name| name.trim_start_matches("inputs:")) {
            Some(name) if is_property_name(name) => Token::new(&format!("inputs:{name}")),
            Some(name) => {
                return Err(RefusalKind::BadValue.because(format!("`{name}` is not a valid name for an input")));
            }
            None => input.name,
        };
        let parameter = input.parameters.first();
        let ty = input.authored.map_or(parameter.map(|parameter| parameter.ty), Property::ty);
        let ty =
            ty.ok_or_else(|| RefusalKind::Conflict.because(format!("`{path}` has a type that USD does not know")))?;
        if let Some(taken) = container.property(interface) {
            let refusal = RefusalKind::Conflict.because(format!("`{}` exists already", taken.path()));
            let help = format!("name another, as in `{name}=OTHER`; or share it: `connect` with `{name}=.{interface}`");
            return Err(refusal.at(taken.location()).help(help));
        }

        // The connection must hold for every choice, so it goes where the node is defined or into an override.
        let site = self.site_outside_choices(input.owner)?;
        let outer =
            site.at(site.prim.ancestors().find(|path| path.is_prim()).and_then(Path::parent).unwrap_or(site.prim));
        let mut plan = Plan::new(path);
        let moves = self.moves_to_interface(&site, path, interface);
        let is_declared = moves.iter().any(|op| op.path() == Some(site.property(input.name)));
        if !is_declared {
            let outside = input.authored.and_then(|authored| authored.resolve(Time::EARLIEST));
            let outside = outside.filter(|found| !moves.iter().any(|op| op.path() == Some(found.opinion.path())));
            let value = match (outside, input.authored.and_then(|authored| authored.value(Time::Default))) {
                (Some(found), Some(value)) => {
                    Some(self.carried_over(Value::Typed(value), found.opinion.owner, &outer)?)
                }
                // A value here would hide those of the choices.
                _ if !moves.is_empty() => None,
                _ => parameter.and_then(|own| own.usable_default()).map(|own| literal_of(&Value::Typed(own.clone()))),
            };
            plan.ops.push(value.map_or_else(|| outer.declare(interface, ty), |value| outer.set(interface, ty, value)));
        }
        plan.ops.extend(moves);
        plan.ops.push(site.connect(input.name, ty, container.path().property(interface))?);
        Ok(plan)
    }

    /// The ops that move each spec which the layer of `site` has of the input, in any choice, up to the container.
    fn moves_to_interface(&self, site: &Site, input: Path, interface: Token) -> Vec<UsdOp> {
        let mut specs = BTreeSet::new();
        let mut gather = |stage: &Stage| {
            for opinion in stage.property(input).into_iter().flat_map(Property::opinions) {
                if site.is_beside(opinion.owner) {
                    specs.insert(opinion.path());
                }
            }
        };
        gather(self.scene.stage());
        for other in self.scene.stage().alternatives(ChoiceScope::Prim(input.prim_path())) {
            gather(&other.stage);
        }
        let mut moves = Vec::new();
        // What a variant of the node itself says cannot be said of its parent. The proof refuses that.
        for spec in specs.into_iter().filter(|spec| spec.prim_path().is_prim()) {
            if let Some(container) = spec.prim_path().parent() {
                moves.push(UsdOp::MoveSpec { layer: site.name.clone(), path: spec, to: container.property(interface) });
            }
        }
        moves
    }

    /// The site of `prim` that counts wherever the prim exists.
    fn site_outside_choices(&self, prim: usdlook_stage::Prim<'s>) -> Result<Site<'s>> {
        let site = self.site(prim, None)?;
        let is_defined_outside = prim
            .opinions()
            .any(|opinion| opinion.spec.specifier != usdlook_sdf::Specifier::Over && opinion.selections().is_empty());
        Ok(if is_defined_outside { site.at(site.prim.without_variants()) } else { site })
    }
}
