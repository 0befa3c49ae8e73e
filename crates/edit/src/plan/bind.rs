//! Binds a material to a prim.

use std::collections::BTreeSet;

use usdlook_material::{
    Binding, BindingName, Bindings, Purpose, can_be_bound, is_material, is_shader, is_stronger_than_descendants,
};
use usdlook_sdf::{Path, Token, is_identifier, token};
use usdlook_stage::Prim;

use super::destination::Site;
use super::{Plan, Planner, Strength, quoted_list};
use crate::refusal::Result;
use crate::verify::hidden_by;
use crate::{Refusal, RefusalKind, UsdOp};

pub(super) fn binding_name(purpose: Token) -> Token {
    if purpose.is_empty() { token!("material:binding") } else { Token::new(&format!("material:binding:{purpose}")) }
}

impl<'s> Planner<'s> {
    pub(super) fn bind(&self, prim: Prim<'s>, material: Path, purpose: Token) -> Result<Plan> {
        let target = self.scene.prim(material).map_err(|refusal| self.list_materials(refusal))?;
        if !is_material(target) {
            let around = target.ancestors().find(|&ancestor| is_material(ancestor)).map(Prim::path);
            return Err(RefusalKind::BadValue.because(format!("`{material}` is not a Material")).suggest(around));
        }
        self.binding_plan(prim, material, purpose)
    }

    /// The Material at `material` need not be there yet.
    pub(super) fn binding_plan(&self, prim: Prim<'s>, material: Path, purpose: Token) -> Result<Plan> {
        if is_material(prim) || is_shader(prim) {
            let message = format!("`{}` is a {}, which takes no material", prim.path(), prim.type_name());
            return Err(RefusalKind::BadValue.because(message).help("name the geometry first, then the Material"));
        }
        if !purpose.is_empty() && !is_identifier(&purpose) || purpose == "collection" {
            return Err(RefusalKind::BadValue.because(format!("`{purpose}` is not a purpose")));
        }
        let mut plan = Plan::new(prim.path().property(binding_name(purpose)));
        plan.material = Some(material);
        self.add_binding(prim, material, purpose, &mut plan)?;
        if !purpose.is_empty() || !prim.is_instance() || self.options.strength == Some(Strength::Weaker) {
            return Ok(plan);
        }
        // A binding for one purpose beats any for all purposes, however strong.
        for inner in [Purpose::PREVIEW, Purpose::FULL].map(|inner| Token::new(inner.0)) {
            let own = bound_directly(prim, inner);
            let is_set_apart = own.is_some() && own != bound_directly(prim, purpose);
            if !is_set_apart && has_binding_below(prim, inner) {
                plan.notes.push(format!("it is bound for `{inner}` too, as the instance has such bindings inside"));
                self.add_binding(prim, material, inner, &mut plan)?;
            }
        }
        Ok(plan)
    }

    /// Adds the ops of one binding relationship, with its strength.
    fn add_binding(&self, prim: Prim<'s>, material: Path, purpose: Token, plan: &mut Plan) -> Result<()> {
        let site = self.binding_site(prim, material, purpose)?;
        for op in binding_ops(&site, prim, material, purpose)? {
            if !plan.ops.contains(&op) {
                plan.ops.push(op);
            }
        }
        let name = binding_name(purpose);
        let is_stronger = prim.relationship(name).is_some_and(is_stronger_than_descendants);
        let mut strength = self.options.strength;
        // Nothing inside an instance can be overridden, so this is the only way to give it another material.
        if strength.is_none() && !is_stronger && prim.is_instance() && has_binding_below(prim, purpose) {
            strength = Some(Strength::Stronger);
            plan.notes.push(format!("`{name}` is stronger than those inside the instance, which would win otherwise"));
        }
        let value = match strength {
            Some(Strength::Stronger) if !is_stronger => "strongerThanDescendants",
            Some(Strength::Weaker) if is_stronger => "weakerThanDescendants",
            _ => return Ok(()),
        };
        let (layer, path) = (site.name.clone(), site.property(name));
        plan.ops.push(UsdOp::SetMetadata { layer, path, key: token!("bindMaterialAs"), value: Some(value.into()) });
        Ok(())
    }

    fn list_materials(&self, refusal: Refusal) -> Refusal {
        const MAX_LISTED: usize = 8;
        if refusal.help.is_some() {
            return refusal;
        }
        let materials = self.scene.stage().traverse().filter(|&prim| is_material(prim) && prim.is_concrete());
        let names: Vec<String> = materials.take(MAX_LISTED).map(|material| format!("`{}`", material.path())).collect();
        refusal.help(match names.len() {
            0 => "the scene has no Material; `usdlook new` makes one".into(),
            MAX_LISTED => format!("its first Materials are {}", names.join(", ")),
            _ => format!("its Materials are {}", names.join(", ")),
        })
    }

    /// In place, unless the spec that binds now cannot reach the material.
    pub(super) fn binding_site(&self, prim: Prim<'s>, material: Path, purpose: Token) -> Result<Site<'s>> {
        let site = self.own_site(prim, prim.relationship(binding_name(purpose)).map(|binding| binding.strongest))?;
        if site.target(material).is_ok() { Ok(site) } else { self.site(prim, None) }
    }
}

/// The material that the prim's own direct binding for exactly this purpose names.
fn bound_directly(prim: Prim, purpose: Token) -> Option<Path> {
    Some(Binding::read(prim.relationship(binding_name(purpose))?)?.material.path)
}

/// Whether a prim below this one has a binding that counts for the purpose.
fn has_binding_below(prim: Prim, purpose: Token) -> bool {
    let is_for_purpose = |name| BindingName::parse(name).is_some_and(|name| purpose == name.purpose.0);
    let mut bindings = prim.descendants().skip(1).flat_map(|inner| inner.properties_where(is_for_purpose));
    bindings.any(|relationship| Binding::read(relationship).is_some())
}

pub(super) fn binding_ops(site: &Site, prim: Prim, material: Path, purpose: Token) -> Result<Vec<UsdOp>> {
    let (layer, schema) = (site.name.clone(), token!("MaterialBindingAPI"));
    let apply =
        (!prim.has_api(schema)).then(|| UsdOp::ApplyApiSchema { layer: layer.clone(), path: site.prim, schema });
    let bind = UsdOp::SetRelationship {
        layer,
        path: site.property(binding_name(purpose)),
        targets: vec![site.target(material)?],
    };
    Ok(apply.into_iter().chain([bind]).collect())
}

/// Refuses a binding that another one beats. Warns where it leaves something as it was.
pub(super) fn confirm(prim: Prim, material: Path, purpose: Token) -> Result<Vec<String>> {
    let rival = |prim: Prim, purpose| {
        let winner = Bindings::at(prim).resolve(prim, purpose)?.binding;
        (winner.material.path != material).then(|| (winner.relationship.path(), winner.relationship.location()))
    };
    if let Some((path, location)) = rival(prim, Purpose(purpose.as_str())) {
        return Err(hidden_by(&format!("the binding `{path}` is stronger"), location));
    }
    let (mut warnings, mut won) = (Vec::new(), vec![Purpose(purpose.as_str())]);
    if purpose.is_empty() {
        for other in [Purpose::PREVIEW, Purpose::FULL] {
            match rival(prim, other) {
                Some((path, _)) => warnings.push(format!("`{path}` still wins for its purpose")),
                None => won.push(other),
            }
        }
    }
    if prim.relationship(binding_name(purpose)).is_some_and(is_stronger_than_descendants) {
        let rivals = rivals_below(prim, material, &won);
        if !rivals.is_empty() {
            let rivals = quoted_list(rivals);
            warnings.push(format!("some prims below `{}` keep another material, through {rivals}", prim.path()));
        }
        return Ok(warnings);
    }
    let gprims = || prim.descendants().filter(|inner| inner.is_gprim());
    let is_lost = |purpose: &Purpose| gprims().all(|inner| rival(inner, *purpose).is_some());
    if gprims().next().is_some()
        && let Some(lost) = won.into_iter().find(is_lost)
    {
        let when = if purpose == lost.0 { String::new() } else { format!(" for `{}`", lost.0) };
        warnings.push(format!("every gprim below `{}` has a binding of its own, which wins{when}", prim.path()));
    }
    Ok(warnings)
}

/// The bindings that give something at or below `prim` another material for one of the purposes.
fn rivals_below(prim: Prim, material: Path, purposes: &[Purpose]) -> BTreeSet<Path> {
    let mut rivals = BTreeSet::new();
    let mut pending = vec![(prim, Bindings::at(prim))];
    while let Some((inner, bindings)) = pending.pop() {
        for &purpose in purposes {
            if can_be_bound(inner)
                && let Some(bound) = bindings.resolve(inner, purpose)
                && bound.binding.material.path != material
            {
                rivals.insert(bound.binding.relationship.path());
            }
        }
        pending
            .extend(inner.children().filter(|child| child.is_concrete()).map(|child| (child, bindings.enter(child))));
    }
    rivals
}
