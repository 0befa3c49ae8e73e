//! Removes what one layer says of an input.

use usdlook_sdf::{Path, PrimId, Specifier, Token};
use usdlook_stage::{Prim, Property, Time};

use super::destination::Site;
use super::instance_data::INSTANCE_DATA;
use super::{Plan, Planner};
use crate::refusal::Result;
use crate::{RefusalKind, UsdOp};

impl<'s> Planner<'s> {
    pub(super) fn unset(&self, prim: Prim<'s>, name: &str) -> Result<Plan> {
        let (attribute, is_interface) = if name == "instanceData" {
            (prim.attribute(Token::new(INSTANCE_DATA)), false)
        } else {
            let input = self.input(prim, name, false)?;
            let interface = self.interface_of(&input)?;
            (interface.or(input.authored), interface.is_some() || usdlook_material::is_container(input.owner))
        };
        let attribute = attribute.ok_or_else(|| RefusalKind::NotFound.because(format!("`{name}` is not authored")))?;
        let resolved = if self.options.disconnect { None } else { attribute.resolve(Time::EARLIEST) };
        let winner = resolved.map_or(attribute.strongest, |resolved| resolved.opinion);
        let site = self.site(attribute.prim, Some(winner))?;
        if !site.holds(winner) && site.prim.has_variant() && std::sync::Arc::ptr_eq(site.layer, winner.owner.layer) {
            return Err(RefusalKind::NoEffect
                .because(format!(
                    "`{}` is authored on `{}`, not on `{}`",
                    attribute.name(),
                    winner.owner.spec.path,
                    site.prim
                ))
                .at(winner.location())
                .help(format!("remove it there without `--variant`, or hide it with `set` and `{name}=None`")));
        }
        if !site.holds(winner) {
            let holder = self.scene.layer_name(&winner.owner.layer.asset);
            return Err(RefusalKind::NoEffect
                .because(format!(
                    "`{}` is authored in `{}`, not in `{}`",
                    attribute.name(),
                    holder.display(),
                    site.name.display()
                ))
                .at(winner.location())
                .help(format!("remove it there with `--layer source`, or hide it with `set` and `{name}=None`")));
        }
        let mut plan = Plan::new(attribute.path());
        let (layer, path) = (site.name.clone(), winner.path());
        let stays_declared = is_interface && attribute.opinions().count() == 1;
        match (self.options.time, attribute.ty()) {
            (Some(time), _) => {
                plan.ops.push(UsdOp::RemoveTimeSample { layer, path, time: site.offset().unapply(time) })
            }
            // Connections lead to it, so only its values go.
            (None, Some(ty)) if stays_declared => {
                let samples = winner.spec.animation.iter().flat_map(|animation| animation.samples.iter().flatten());
                plan.ops.extend(samples.map(|&(time, _)| UsdOp::RemoveTimeSample { layer: layer.clone(), path, time }));
                plan.ops.push(UsdOp::DeclareAttribute { layer, path, ty });
            }
            _ => plan.ops.push(match emptied(&site, attribute) {
                Some(path) => UsdOp::RemovePrim { layer, path },
                None => UsdOp::RemoveAttribute { layer, path },
            }),
        }
        if is_interface {
            plan.notes.push(format!("`{}` is an interface input, which other inputs may read too", attribute.path()));
        }
        Ok(plan)
    }
}

/// The outermost `over` that would hold nothing without the attribute, not even a comment.
fn emptied(site: &Site, attribute: Property) -> Option<Path> {
    let (data, source) = (&site.layer.data, &site.layer.source);
    let is_bare = |id: PrimId, properties: usize| {
        let spec = data.prim(id);
        let has_metadata = spec.active.is_some()
            || spec.instanceable.is_some()
            || spec.api_schemas.is_authored()
            || spec.arcs.is_some()
            || !spec.metadata.is_empty();
        let text = source.slice(spec.syntax.header.to(spec.syntax.body));
        spec.path.is_prim()
            && (spec.specifier, spec.type_name.is_empty(), has_metadata) == (Specifier::Over, true, false)
            && (data.properties(id).len(), spec.children.len()) == (properties, 1 - properties)
            && !["#", "//", "/*"].iter().any(|mark| text.contains(mark))
    };
    let line =
        site.prim.ancestors().zip(attribute.prim.ancestors()).zip(std::iter::once(1).chain(std::iter::repeat(0)));
    let removable = line.take_while(|&((path, prim), properties)| {
        prim.opinions().count() > 1 && data.prim_at(path).is_some_and(|id| is_bare(id, properties))
    });
    removable.last().map(|((path, _), _)| path)
}
