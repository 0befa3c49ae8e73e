//! `SetObjectProperty`: a value for an input.

use usdlook_material::{ParameterKind, Source, TypeFit, ValueFault, interface_chain, port_driver, value_sources};
use usdlook_sdf::{Scalar, Token, Value, ValueType};
use usdlook_stage::{Asset, Prim, Property, PropertyOpinion, Time, ValueSource};

use super::destination::Site;
use super::input::Input;
use super::site_ops::ASSET;
use super::textures::{TypedImage, takes_numbers};
use super::{Plan, Planner};
use crate::refusal::Result;
use crate::{Literal, RefusalKind, UsdOp};

/// An attribute that is to get a value.
#[derive(Clone, Copy)]
pub(super) struct Slot<'s> {
    pub owner: Prim<'s>,
    pub name: Token,
    pub ty: ValueType,
    pub uniform: bool,
}

pub(super) fn literal_of(value: &Value) -> Literal {
    value.typed().map_or(Literal::Block, Literal::from)
}

impl<'s> Planner<'s> {
    /// The attribute whose value the input takes, where that is an interface input.
    pub(super) fn interface_of(&self, input: &Input<'s>) -> Result<Option<Property<'s>>> {
        if self.options.disconnect {
            return Ok(None);
        }
        let Some(own) = input.authored else { return Ok(None) };
        match value_sources(own).first() {
            Some(Source::Output(output)) => Err(RefusalKind::Connected
                .because(format!("`{}` is driven by `{}`, so a value would not show", input.name, output.path()))
                .at(own.targets().first().map_or(own.location(), |target| target.location()))
                .help(format!("pass `--disconnect` to cut the connection, or edit `{}`", output.prim.path()))),
            Some(&Source::Value(holder)) if holder != own => Ok(Some(holder)),
            _ => Ok(interface_chain(own).last().filter(|&end| end != own)),
        }
    }

    pub(super) fn set(&self, prim: Prim<'s>, name: &str, typed: &Literal) -> Result<Plan> {
        let input = self.input(prim, name, true)?;
        self.refuse_engine_field(&input)?;
        if let Some(image) = TypedImage::parse(typed)
            && let Some(parameter) = input.parameters.first().filter(|parameter| takes_numbers(parameter))
        {
            return self.set_texture(prim, &input, parameter, image);
        }
        let mut fields = input.parameters.iter().filter(|parameter| matches!(parameter.kind, ParameterKind::Field(_)));
        if let Some(driver) = fields.find_map(|field| port_driver(prim, &field.name, Time::EARLIEST)) {
            let message =
                format!("on `{}`, `{name}` is driven by `{}`, so a value would not show", prim.path(), driver.path());
            let refusal = RefusalKind::Connected.because(message).at(driver.location());
            return Err(refusal.help("name the Material to set it for the other prims"));
        }
        let interface = self.interface_of(&input)?;
        let holder = interface.or(input.authored);
        let ty = holder.map_or(input.parameters.first().map(|parameter| parameter.ty), Property::ty);
        let ty = ty.ok_or_else(|| {
            RefusalKind::Conflict.because(format!("`{}` has a type that USD does not know", input.name))
        })?;
        let (owner, name) = holder.map_or((input.owner, input.name), |holder| (holder.prim, holder.name()));
        let slot = Slot { owner, name, ty, uniform: false };
        let mut plan = Plan::new(owner.path().property(name));
        for parameter in &input.parameters {
            let message = format!("`{name}` is authored as `{ty}`, but the shader takes {}", parameter.expected());
            match (parameter.fit(ty), holder) {
                (TypeFit::Fits | TypeFit::Legacy, _) | (_, None) => {}
                // Renderers read a value of another role all the same.
                (TypeFit::OtherRole, _) if plan.warnings.contains(&message) => {}
                (TypeFit::OtherRole, _) => plan.warnings.push(message),
                (TypeFit::Convertible | TypeFit::Wrong, Some(holder)) => {
                    let refusal = RefusalKind::Conflict.because(message).at(holder.location());
                    return Err(refusal.help("correct the type, or `unset` the input first"));
                }
            }
        }
        if let Some(interface) = interface {
            plan.notes.push(format!(
                "`{}` takes its value from the interface input `{}`, so that is what changed",
                input.name,
                interface.path()
            ));
        }
        if input.parameters.is_empty() {
            plan.warnings.push(format!("no known shader reads `{}`, so only its type was checked", input.name));
        }
        let site = self.site(owner, self.deciding_opinion(slot))?;
        plan.notes.extend(self.wider_reach(owner, &site));
        let value =
            self.read_value(&site, ty, typed, &mut plan).map_err(|refusal| refusal.about(format_args!("`{name}`")))?;
        for parameter in &input.parameters {
            let Some(fault) = value.typed().and_then(|value| parameter.fault(value)) else { continue };
            let message = format!("`{}`: {} {fault}", parameter.name, usdlook_usda::format_value(&value));
            match fault {
                ValueFault::OutOfRange(_) => plan.warnings.push(message),
                ValueFault::InvalidToken { given, allowed } => {
                    return Err(RefusalKind::BadValue
                        .because(message)
                        .suggest(usdlook_diagnostic::nearest(&given, allowed)));
                }
                _ => return Err(RefusalKind::BadValue.because(message)),
            }
        }
        self.write_value(&site, slot, &value, &mut plan)?;
        if let Some(connected) = holder.filter(|holder| self.options.disconnect && !holder.targets().is_empty()) {
            // First, so that the value is the last op on the attribute, and is the one that is checked.
            plan.ops.insert(0, disconnect(&site, connected, ty));
            super::document::hoist_to_material(&site, owner, &mut plan);
        }
        Ok(plan)
    }

    fn read_value(&self, site: &Site, ty: ValueType, typed: &Literal, plan: &mut Plan) -> Result<Value> {
        if ty != ASSET {
            return Ok(super::document::rounded(site, typed.to_typed_in_value(ty)?));
        }
        let (value, found) = self.asset_value(site, typed)?;
        let path = value.typed().and_then(|value| value.as_text()).filter(|path| found.is_none() && !path.is_empty());
        plan.warnings
            .extend(path.map(|path| format!("there is no file at `{path}`, as seen from `{}`", site.name.display())));
        if let (Asset::Packaged { .. }, Some(file @ Asset::File(_))) = (&site.layer.anchor, found) {
            plan.warnings.push(format!(
                "`{}` is outside the package, and will not travel with it",
                self.scene.layer_name(&file).display()
            ));
        }
        Ok(value)
    }

    /// How the layer of `site` writes a file that a person has named. What is amiss with it goes into the plan's
    /// warnings.
    pub(super) fn read_asset_path(&self, site: &Site, typed: &Literal, plan: &mut Plan) -> Result<String> {
        let value = self.read_value(site, ASSET, typed, plan)?;
        Ok(value.typed().and_then(|value| value.as_text()).unwrap_or_default().to_string())
    }

    /// The opinion that gives the value now, or that connects the attribute if it is to be cut loose.
    pub(super) fn deciding_opinion(&self, slot: Slot<'s>) -> Option<PropertyOpinion<'s>> {
        let attribute = slot.owner.attribute(slot.name)?;
        let valued = attribute.resolve(Time::EARLIEST).map(|resolved| resolved.opinion);
        let mut deciding = attribute.opinions().filter(|opinion| {
            valued.is_some_and(|valued| valued.is(*opinion))
                || self.options.disconnect && opinion.spec.targets.is_authored()
        });
        deciding.next().or(Some(attribute.strongest))
    }

    /// Adds the ops that give the attribute a default, or a sample at the time of the options.
    pub(super) fn write_value(&self, site: &Site<'s>, slot: Slot<'s>, value: &Value, plan: &mut Plan) -> Result<()> {
        let Slot { owner, name, ty, uniform } = slot;
        let (layer, path, value) = (site.name.clone(), site.property(name), literal_of(value));
        let attribute = owner.attribute(name);
        let animation =
            attribute.and_then(|attribute| attribute.resolve(Time::EARLIEST)).filter(|found| found.is_animated());
        let Some(time) = self.options.time else {
            if let Some(animation) = animation {
                let refusal =
                    RefusalKind::Animated.because(format!("`{name}` is animated, so a plain value would not show"));
                return Err(refusal.at(animation.location()).help("pass `--time T` to set one sample"));
            }
            let uniform = attribute.map_or(uniform, |attribute| attribute.strongest.spec.uniform);
            plan.ops.push(UsdOp::SetAttribute { layer, path, ty, value, uniform });
            return Ok(());
        };
        let sample = |time: f64, value| UsdOp::SetTimeSample {
            layer: layer.clone(),
            path,
            ty,
            time: site.offset().unapply(time),
            value,
        };
        match animation.map(|animation| (animation, animation.source)) {
            None if attribute.is_some_and(|attribute| attribute.strongest.spec.uniform) || uniform => {
                return Err(
                    RefusalKind::Conflict.because(format!("`{name}` is uniform, so it cannot have time samples"))
                );
            }
            None => plan.notes.push("this is the only sample, so it holds at every time".into()),
            Some((animation, ValueSource::Samples(_))) if site.holds(animation.opinion) => {}
            // Samples do not merge across layers, so one alone would hide all the others.
            Some((animation, ValueSource::Samples(samples))) => {
                let source = animation.opinion.owner;
                for &(time, value) in samples {
                    let value =
                        source.layer.data.value(value).map_err(|error| RefusalKind::Unreadable.because(error))?;
                    plan.ops.push(sample(source.offset().apply(time), self.carried_over(value, source, site)?));
                }
                let from = self.scene.layer_name(&source.layer.asset);
                plan.notes.push(format!(
                    "the {} samples of `{}` were copied, as an override hides them",
                    samples.len(),
                    from.display()
                ));
            }
            Some((animation, _)) => {
                let message =
                    format!("`{name}` is animated by a spline or by value clips, which a time sample would hide");
                return Err(RefusalKind::Animated.because(message).at(animation.location()));
            }
        }
        plan.ops.push(sample(time, value));
        Ok(())
    }

    /// A value of the layer of `source`, as the layer of `site` must write it to mean the same.
    pub(super) fn carried_over(&self, value: Value, source: usdlook_stage::Opinion, site: &Site) -> Result<Literal> {
        let path = value.typed().filter(|value| value.ty.scalar == Scalar::Asset).and_then(|value| value.as_text());
        let path = path.filter(|path| usdlook_stage::split_scheme(path).is_none());
        match (&value, path.and_then(|path| source.resolve_asset(self.scene.stage(), &path)?.ok())) {
            (_, Some(asset)) => Ok(Literal::Text(super::assets::relative_asset_path(&site.layer.anchor, &asset))),
            (Value::Typed(_) | Value::Block, _) => Ok(literal_of(&value)),
            _ => Err(RefusalKind::Animated
                .because("its samples cannot be copied into an override")
                .help("use `--layer source`")),
        }
    }
}

/// Removes the connection where only `site` makes it, and otherwise overrides it.
fn disconnect(site: &Site, input: Property, ty: ValueType) -> UsdOp {
    let elsewhere = input.opinions().any(|opinion| opinion.spec.targets.is_authored() && !site.holds(opinion));
    UsdOp::SetConnection {
        layer: site.name.clone(),
        path: site.property(input.name()),
        ty,
        sources: elsewhere.then(Vec::new),
    }
}
