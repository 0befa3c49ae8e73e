//! One composed property as one spec.

use usdlook_diagnostic::Span;
use usdlook_sdf::{
    Animation, DecodeError, ListOpKind, PropertyKind, PropertySpec, Scalar, Spline, Value, ValueForm, ValueRef, token,
};

use super::metadata;
use crate::{NewValues, Property, Resolved, Time, ValueSource};

/// How long before a jump the value that leads up to it is sampled, in time codes.
const JUMP_LEAD: f64 = 1e-6;
/// The most samples that stand for one spline, besides those at its knots.
const MAX_SPLINE_SAMPLES: f64 = 100_000.0;

impl Property<'_> {
    /// One spec that says all that the property's opinions come to. Its values are put into `values`.
    pub fn flattened(self, values: &mut NewValues) -> Result<PropertySpec, DecodeError> {
        flatten(self, values).map_err(|error| DecodeError(format!("{}: {error}", self.path())))
    }
}

fn flatten(property: Property, values: &mut NewValues) -> Result<PropertySpec, DecodeError> {
    let opinions = || property.opinions().filter(|opinion| opinion.spec.kind == property.kind());
    let mut flat = PropertySpec::new(property.strongest.spec.head);
    flat.custom = opinions().any(|opinion| opinion.spec.custom);
    flat.uniform = opinions().any(|opinion| opinion.spec.uniform);
    let fields = opinions().map(|opinion| (opinion.owner, &opinion.spec.metadata[..]));
    flat.metadata = metadata::composed(property.prim.stage(), fields).into();
    if opinions().any(|opinion| opinion.spec.targets.is_authored()) {
        let targets = property.targets().into_iter().map(|target| (target.path, Span::default()));
        flat.targets.set(ListOpKind::Explicit, targets);
    }
    if flat.kind == PropertyKind::Relationship {
        return Ok(flat);
    }

    let mut evaluator = Evaluator { property, values };
    if let Some(resolved) = property.resolve(Time::Default) {
        flat.default = Some(match resolved.source {
            ValueSource::Default(literal) if is_final(literal) => evaluator.borrow(resolved, literal),
            _ => evaluator.evaluate(Time::Default)?,
        });
    }
    let samples = evaluator.samples()?;
    if !samples.is_empty() {
        flat.animation = Some(Box::new(Animation { samples: Some(samples), ..Animation::default() }));
    }
    Ok(flat)
}

/// Whether a literal means the same in any layer, whatever weaker opinions say.
fn is_final(literal: ValueRef) -> bool {
    match literal.form {
        ValueForm::Typed(ty) => {
            !matches!(ty.scalar, Scalar::Asset | Scalar::TimeCode | Scalar::Duration | Scalar::PathExpression)
        }
        ValueForm::Block | ValueForm::Unregistered => true,
        ValueForm::AnimationBlock | ValueForm::ArrayEdit(_) => false,
    }
}

struct Evaluator<'a, 's> {
    property: Property<'s>,
    values: &'a mut NewValues,
}

impl Evaluator<'_, '_> {
    fn borrow(&mut self, resolved: Resolved, literal: ValueRef) -> ValueRef {
        self.values.borrow(resolved.opinion.owner.layer, literal)
    }

    fn evaluate(&mut self, time: Time) -> Result<ValueRef, DecodeError> {
        let (Some(resolved), Some(typed)) = (self.property.resolve(time), self.property.try_value(time)?) else {
            return Ok(self.values.add(Value::Block));
        };
        let mut value = Value::Typed(typed);
        metadata::anchor_in(self.property.prim.stage(), resolved.opinion.owner, &mut value);
        Ok(self.values.add(value))
    }

    fn samples(&mut self) -> Result<Vec<(f64, ValueRef)>, DecodeError> {
        let mut times = Vec::new();
        for (rank, resolved) in self.property.sources(Time::EARLIEST).enumerate() {
            let offset = resolved.opinion.owner.offset();
            let is_edit = |literal: ValueRef| matches!(literal.form, ValueForm::ArrayEdit(_));
            let needs_weaker = match resolved.source {
                ValueSource::Default(literal) => is_edit(literal),
                ValueSource::Samples(samples)
                    if rank == 0 && offset.scale > 0.0 && samples.iter().all(|sample| is_final(sample.1)) =>
                {
                    let copy = |&(time, literal)| (offset.apply(time), self.borrow(resolved, literal));
                    return Ok(samples.iter().map(copy).collect());
                }
                ValueSource::Samples(samples) => {
                    times.extend(samples.iter().map(|sample| offset.apply(sample.0)));
                    samples.iter().any(|sample| is_edit(sample.1))
                }
                ValueSource::Spline(spline) => {
                    times.extend(self.spline_times(spline, resolved));
                    false
                }
                ValueSource::Clips => {
                    for time in self.property.clip_times() {
                        times.extend(self.property.jumps_at(time)?.then_some(time - JUMP_LEAD));
                        times.push(time);
                    }
                    false
                }
            };
            if !needs_weaker {
                break;
            }
        }
        times.sort_by(f64::total_cmp);
        times.dedup();
        times.into_iter().map(|time| Ok((time, self.evaluate(Time::At(time))?))).collect()
    }

    /// Each knot, what leads up to it, and each time code from the first to the last of the knots and of the stage.
    fn spline_times(&self, spline: &Spline, resolved: Resolved) -> Vec<f64> {
        let knots = spline.knots.iter().map(|knot| resolved.opinion.owner.offset().apply(knot.time));
        let mut times: Vec<f64> = knots.flat_map(|time| [time - JUMP_LEAD, time]).collect();
        let root = self.property.prim.stage().root_layer();
        let ends = [token!("startTimeCode"), token!("endTimeCode")].map(|name| root.number_field(name));
        let all = || times.iter().copied().chain(ends.into_iter().flatten());
        if let (Some(start), Some(end)) = (all().reduce(f64::min), all().reduce(f64::max)) {
            let stride = ((end - start) / MAX_SPLINE_SAMPLES).ceil().max(1.0);
            let steps = (0..=MAX_SPLINE_SAMPLES as u32).map(|step| start.ceil() + f64::from(step) * stride);
            times.extend(steps.take_while(|&time| time <= end));
        }
        times
    }
}
