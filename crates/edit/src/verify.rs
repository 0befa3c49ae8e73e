//! Refuses ops that would be written and yet change nothing on the stage.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use usdlook_material::{Source, value_sources};
use usdlook_sdf::{Path, ValueType};
use usdlook_stage::{Layer, Opinion, Prim, Property, Time};

use crate::draft::rejected;
use crate::refusal::Result;
use crate::{Literal, Refusal, RefusalKind, Scene, UsdOp};

/// The prims that each spec of a layer has a part in.
type Users<'s> = FxHashMap<(*const Layer, Path), Vec<(Prim<'s>, Opinion<'s>)>>;

pub(crate) fn hidden_by(what: &str, location: usdlook_diagnostic::Location) -> Refusal {
    RefusalKind::NoEffect.because(format!("the edit would have no effect: {what}")).at(location)
}

pub(crate) fn inside_instance(prim: Prim) -> Refusal {
    let instance = prim.ancestors().filter(|ancestor| ancestor.is_instance()).last().unwrap_or(prim).path();
    RefusalKind::Instance
        .because(format!("`{}` is inside the instance `{instance}`, where an override is ignored", prim.path()))
        .help(format!(
            "edit all instances with `--layer source`; or vary this one with `instanceData[LANE]=…` on `{instance}`, \
         bind it another material, or give it `instanceable = false`"
        ))
}

/// Checks ops on the scene that they have led to.
pub(crate) struct Effects<'s> {
    scene: &'s Scene,
    users: Option<Users<'s>>,
}

impl<'s> Effects<'s> {
    pub(crate) fn on(scene: &'s Scene) -> Self {
        Self { scene, users: None }
    }

    /// Where a spec is part of several prims, it must show on `meant`; without one, on any of them.
    pub(crate) fn check(&mut self, ops: &[UsdOp], meant: Option<Path>) -> Result<()> {
        let mut layers: FxHashMap<&std::path::Path, Option<Arc<Layer>>> = FxHashMap::default();
        let mut later = rustc_hash::FxHashSet::default();
        for op in ops.iter().rev() {
            let Some(path) = op.path() else { continue };
            let Some(layer) = layers.entry(op.layer()).or_insert_with(|| self.scene.load_layer(op.layer()).ok()) else {
                continue;
            };
            // What a later op changes again need not show.
            if matches!(op, UsdOp::AddVariantSet { .. }) || later.insert((op.layer(), path, op.subject())) {
                self.scene.check_effect(op, layer, meant, &mut self.users).map_err(|refusal| refusal.about(path))?;
            }
        }
        Ok(())
    }
}

impl Scene {
    /// Applies ops, all or none. It is refused if an op sets something that a stronger opinion hides, or removes
    /// something that is still pointed at.
    pub fn apply(&self, ops: &[UsdOp]) -> Result<Self> {
        let edited = self.with_readable_ops(ops)?;
        Effects::on(&edited).check(ops, None)?;
        self.check_removals(&edited, ops, Path::root())?;
        Ok(edited)
    }

    /// Applies ops without asking whether they show, unless one is on a spec of a layer that USD rejects.
    pub(crate) fn with_readable_ops(&self, ops: &[UsdOp]) -> Result<Self> {
        let mut seen = rustc_hash::FxHashSet::default();
        for op in ops.iter().filter(|op| op.path().is_some()) {
            if seen.insert(op.layer())
                && let Some(refusal) = self.load_layer(op.layer()).ok().and_then(|layer| rejected(&layer))
            {
                return Err(refusal);
            }
        }
        self.with_ops(ops)
    }

    fn check_effect<'s>(
        &'s self,
        op: &UsdOp,
        layer: &Arc<Layer>,
        meant: Option<Path>,
        users: &mut Option<Users<'s>>,
    ) -> Result<()> {
        let Some(spec) = op.path().map(Path::prim_path).filter(|&spec| layer.data.prim_at(spec).is_some()) else {
            return Ok(());
        };
        let is_spec = |opinion: &Opinion| Arc::ptr_eq(opinion.layer, layer) && opinion.spec.path == spec;
        let local = self.stage().prim(spec.without_variants());
        let mut likely = meant.and_then(|meant| self.stage().prim(meant)).into_iter().chain(local);
        let candidates = match likely.find_map(|prim| Some((prim, prim.opinions().find(is_spec)?))) {
            Some(user) => vec![user],
            None => {
                users.get_or_insert_with(|| self.users()).get(&(Arc::as_ptr(layer), spec)).cloned().unwrap_or_default()
            }
        };
        let is_local = !spec.has_variant() && self.stage().layer_stack().any(|other| Arc::ptr_eq(other, layer));
        if candidates.is_empty() && is_local {
            let nearest = spec.ancestors().find_map(|path| self.stage().prim(path));
            return Err(match nearest.filter(|prim| prim.is_instance() || prim.is_instance_proxy()) {
                Some(prim) => inside_instance(local.unwrap_or(prim)),
                None => RefusalKind::NoEffect.because("the edit would have no effect: the prim is not on the stage"),
            });
        }
        // A spec that the scene does not use now, such as one in another variant, cannot be judged.
        let mut verdicts = candidates.into_iter().map(|(prim, opinion)| shows(op, prim, opinion));
        verdicts
            .next()
            .map_or(Ok(()), |first| first.or_else(|refusal| verdicts.find(Result::is_ok).unwrap_or(Err(refusal))))
    }

    fn users(&self) -> Users<'_> {
        let mut users = Users::default();
        for prim in self.stage().traverse() {
            for opinion in prim.opinions() {
                users.entry((Arc::as_ptr(opinion.layer), opinion.spec.path)).or_default().push((prim, opinion));
            }
        }
        users
    }
}

/// Whether the op, which made or changed the spec of `opinion`, decides what `prim` has.
fn shows(op: &UsdOp, prim: Prim, opinion: Opinion) -> Result<()> {
    let name = op.path().filter(|path| path.is_property()).map(Path::name);
    let property = name.filter(|&name| opinion.property(name).is_some()).and_then(|name| prim.property(name));
    match (op, property) {
        (UsdOp::SetAttribute { ty, value, .. }, Some(attribute)) => value_shows(attribute, opinion, None, *ty, value),
        (UsdOp::SetTimeSample { ty, time, value, .. }, Some(attribute)) => {
            value_shows(attribute, opinion, Some(*time), *ty, value)
        }
        (
            UsdOp::SetConnection { sources: Some(targets), .. } | UsdOp::SetRelationship { targets, .. },
            Some(property),
        ) => {
            let composed: Vec<Option<Path>> = property.targets().iter().map(|target| Some(target.path)).collect();
            match composed == targets.iter().map(|&target| opinion.to_stage(target)).collect::<Vec<_>>() {
                true => Ok(()),
                false => {
                    Err(hidden_by("the targets are overridden, or lie outside what is referenced", property.location()))
                }
            }
        }
        (UsdOp::SetVariantSelection { set, choice: Some(choice), .. }, _) if !choice.is_empty() => {
            match prim.variant_sets().into_iter().find(|found| found.name == *set) {
                Some(found) if !found.choices().contains(choice) => Err(RefusalKind::NotFound
                    .because(format!("`{set}` has no variant `{choice}`"))
                    .suggest(usdlook_diagnostic::nearest(choice, found.choices()))),
                Some(found) if found.selected != Some(*choice) => {
                    Err(hidden_by("a stronger selection wins", prim.opinions().next().unwrap_or(opinion).location()))
                }
                Some(_) => Ok(()),
                None => Err(RefusalKind::NotFound.because(format!("the prim has no variant set `{set}`"))),
            }
        }
        (UsdOp::AddVariantSet { set, .. }, _) if opinion.choices(*set).next().is_some() => {
            let mut holders =
                prim.variant_sets().into_iter().filter(|found| found.name == *set).flat_map(|found| found.holders);
            if holders.any(|holder| holder.spec_id() == opinion.spec_id()) {
                return Ok(());
            }
            let strongest = prim.opinions().next().unwrap_or(opinion);
            Err(hidden_by("a stronger layer replaces or deletes the variant set", strongest.location()))
        }
        (UsdOp::RetypeAttribute { ty, .. }, Some(attribute)) => check_type(attribute, opinion, *ty),
        (UsdOp::RetypePrim { type_name, .. }, _) if prim.type_name() != *type_name => {
            Err(hidden_by("a stronger opinion gives the prim its type", prim.location()))
        }
        (UsdOp::SetMetadata { key, value: Some(_), .. }, _) => {
            let winner = match property {
                Some(property) => property.metadata(*key).map(|(_, winner)| winner.owner),
                None => prim.metadata(*key).map(|(_, winner)| winner),
            };
            match winner {
                Some(winner) if winner.spec_id() != opinion.spec_id() => {
                    Err(hidden_by("a stronger opinion wins", winner.location()))
                }
                _ => Ok(()),
            }
        }
        (UsdOp::ApplyApiSchema { schema, .. }, _) if !prim.has_api(*schema) => Err(hidden_by(
            "a stronger layer replaces or deletes the schema",
            prim.opinions().next().unwrap_or(opinion).location(),
        )),
        _ => Ok(()),
    }
}

fn check_type(attribute: Property, opinion: Opinion, ty: ValueType) -> Result<()> {
    // An override of another type would turn a weaker layer's attribute into something else.
    let others = || attribute.opinions().filter(|other| other.owner.spec_id() != opinion.spec_id());
    if let Some(other) = others().next()
        && others().all(|other| other.spec.ty.map(ValueType::without_role) != Some(ty.without_role()))
    {
        let message = format!("other layers declare it as `{}`, not `{ty}`", other.spec.type_name);
        return Err(RefusalKind::Conflict.because(message).at(other.location()));
    }
    Ok(())
}

/// `time` is the layer's.
fn value_shows(attribute: Property, opinion: Opinion, time: Option<f64>, ty: ValueType, value: &Literal) -> Result<()> {
    let wanted = value.to_value(ty)?;
    check_type(attribute, opinion, ty)?;
    let at = Time::from(time.map(|time| opinion.offset().apply(time)));
    let winner = attribute.resolve(at).map(|resolved| resolved.opinion);
    let Some(own) = opinion.property(attribute.name()).filter(|own| winner.is_some_and(|winner| winner.is(*own)))
    else {
        return Err(hidden_by("a stronger opinion wins", winner.unwrap_or(attribute.strongest).location()));
    };
    let samples = own.spec.animation.iter().flat_map(|animation| animation.samples.iter().flatten());
    let stored =
        time.map_or(own.spec.default, |time| samples.clone().find(|sample| sample.0 == time).map(|sample| sample.1));
    let stored = stored.and_then(|stored| opinion.layer.data.value(stored).ok());
    if stored.as_ref().map(usdlook_usda::format_value) != Some(usdlook_usda::format_value(&wanted)) {
        return Err(RefusalKind::Unreadable.because("the value does not read back as it was given"));
    }
    let is_input = attribute.name().starts_with("inputs:") && wanted.typed().is_some();
    match value_sources(attribute).first() {
        Some(source) if is_input && *source != Source::Value(attribute) => {
            Err(hidden_by(&format!("the input is connected to `{}`", source.attribute().path()), attribute.location()))
        }
        _ => Ok(()),
    }
}
