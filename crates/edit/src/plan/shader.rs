//! `shader=PATH`: makes a prim's surface a WESL shader, adding what is missing on the way to it.

use usdlook_material::{
    Bindings, Implementation, Node, Purpose, implementation, is_material, is_shader, is_source_code, surface,
};
use usdlook_sdf::{Path, Token, token};
use usdlook_stage::{Prim, Time};

use super::bind::binding_ops;
use super::destination::Site;
use super::input::{material_of, surface_of};
use super::set::literal_of;
use super::site_ops::{ASSET, TOKEN, free_name};
use super::{Plan, Planner};
use crate::refusal::Result;
use crate::{Literal, RefusalKind};

impl<'s> Planner<'s> {
    pub(super) fn assign_shader(&self, prim: Prim<'s>, typed: &Literal) -> Result<Plan> {
        if self.options.time.is_some() {
            return Err(RefusalKind::Conflict.because("a shader cannot change with time"));
        }
        let is_wesl = |shader: &Prim| matches!(implementation(*shader), Implementation::Wesl(_));
        if let Some(shader) = surface_of(prim).ok().filter(|shader| is_shader(prim) || is_wesl(shader)) {
            // A shader that is held as text is converted, like one of any other kind.
            let source = match implementation(shader) {
                Implementation::Wesl(source) if !is_source_code(source.fragment) => Some(source.fragment),
                _ => None,
            };
            let site =
                self.site(shader, source.and_then(|source| source.resolve(Time::Default)).map(|found| found.opinion))?;
            let name = source.map_or(token!("info:wesl:sourceAsset"), |source| source.name());
            return self.name_source(&site, shader.path().property(name), source.is_none(), typed);
        }
        let is_unbound = !is_material(prim) && Bindings::at(prim).resolve(prim, Purpose::PREVIEW).is_none();
        match material_of(prim) {
            Ok(material) => self.add_surface(&self.site(material, None)?, material.path(), Some(material), typed),
            Err(_) if is_unbound => self.add_material(prim, typed),
            Err(refusal) => Err(refusal),
        }
    }

    pub(super) fn name_source(&self, site: &Site, attribute: Path, converts: bool, typed: &Literal) -> Result<Plan> {
        let (value, asset) = self.asset_value(site, typed)?;
        let shown = usdlook_usda::format_value(&value);
        let asset = asset.ok_or_else(|| RefusalKind::NotFound.because(format!("there is no shader at {shown}")))?;
        let shader = self.scene.library().shaders().load(asset.to_path());
        if shader.schema.is_none() || shader.stages.is_some_and(|stages| !stages.fragment) {
            let blocker = shader.blocker().map(|problem| &problem.diagnostic);
            let cause = blocker.map_or("it has no fragment stage", |blocker| &blocker.message);
            let refusal = RefusalKind::BadValue.because(format!("{shown} cannot be a surface: {cause}"));
            return Err(crate::Refusal { location: blocker.map(|blocker| blocker.location.clone()), ..refusal });
        }
        let mut plan = Plan::new(attribute);
        if converts {
            plan.ops.push(site.set_uniform(token!("info:implementationSource"), TOKEN, "sourceAsset".into()));
        }
        plan.ops.push(site.set_uniform(attribute.name(), ASSET, literal_of(&value)));
        Ok(plan)
    }

    /// Adds a Shader to the Material at `site`. A surface that is there stays, for other tools.
    fn add_surface(&self, site: &Site, path: Path, material: Option<Prim>, typed: &Literal) -> Result<Plan> {
        let kept = material.and_then(surface);
        let wanted = if kept.is_some() { "WeslSurface" } else { "Surface" };
        let name = free_name(wanted, |name| self.scene.is_taken(path.child(name)));
        let (shader, output) = (site.child(name), token!("outputs:surface"));
        let mut plan =
            self.name_source(&shader, path.child(name).property(token!("info:wesl:sourceAsset")), true, typed)?;
        let terminal = if kept.is_some() { token!("outputs:wesl:surface") } else { output };
        let connect = site.connect(terminal, TOKEN, path.child(name).property(output))?;
        plan.ops.splice(..0, [connect, shader.define(token!("Shader"))]);
        plan.ops.push(shader.declare(output, TOKEN));
        plan.notes.extend(kept.map(|kept| format!("`{}` stays as the surface for other tools", kept.shader.path())));
        Ok(plan)
    }

    /// Adds a Material below the root prim, so that it travels with the asset, and binds it.
    fn add_material(&self, prim: Prim<'s>, typed: &Literal) -> Result<Plan> {
        let root = prim.ancestors().last().unwrap_or(prim);
        if prim.is_instance_proxy() || root.is_instance() {
            return Err(crate::verify::inside_instance(prim).help("bind a Material that exists with `usdlook bind`"));
        }
        let path = self.scene.path_for_material(Some(prim), &prim.name());
        let mut ops = Vec::new();
        let site = self.new_site(path, &mut ops)?;
        ops.push(site.define(token!("Material")));
        let mut plan = self.add_surface(&site, path, None, typed)?;
        plan.ops.splice(..0, ops);
        plan.ops.extend(binding_ops(&self.binding_site(prim, path, Token::default())?, prim, path, Token::default())?);
        plan.notes.push(format!("`{}` had no material, so `{path}` was made and bound to it", prim.path()));
        Ok(plan)
    }

    /// Warns of the inputs that the new shader does not take.
    pub(super) fn confirm_shader(&self, prim: Prim<'s>) -> Result<Vec<String>> {
        let node = Node::of(surface_of(prim)?, self.scene.library());
        let Some(definition) = node.definition.filter(|definition| definition.is_wesl()) else {
            let message = format!("the edit would have no effect: `{}` stays the surface", node.prim.path());
            return Err(RefusalKind::NoEffect.because(message));
        };
        let stray = node.inputs.iter().filter(|input| input.parameter.is_none()).map(|input| input.attribute.name());
        Ok(stray
            .map(|name| format!("`{}` has no parameter for `{name}`; `unset` removes it", definition.name))
            .collect())
    }
}
