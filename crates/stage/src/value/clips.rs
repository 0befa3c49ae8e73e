//! Reads an attribute's value from a clip set.

use std::sync::Arc;

use usdlook_sdf::{DecodeError, LayerOffset, Path, PropertySpec, Spline, Token, Value, ValueRef};

use super::interpolate::{Step, blend, retimed, sample_at};
use super::{ClipSet, spline};
use crate::compose::Site;
use crate::{Asset, Layer, Opinion, Stage};

/// An attribute that a clip set speaks for.
#[derive(Clone, Copy)]
pub(super) struct Clipped<'s> {
    set: &'s ClipSet,
    stage: &'s Stage,
    /// In the clips.
    path: Path,
    /// Only splines count, else only time samples.
    splines: bool,
}

fn samples(spec: &PropertySpec) -> Option<&[(f64, ValueRef)]> {
    spec.animation.as_ref()?.samples.as_deref().filter(|samples| !samples.is_empty())
}

fn curve(spec: &PropertySpec) -> Option<&Spline> {
    spec.animation.as_ref()?.spline.as_ref()
}

impl ClipSet {
    /// The attribute `name` at `site`, if this set speaks for it.
    pub(super) fn attribute<'s>(&'s self, stage: &'s Stage, site: Site, name: Token) -> Option<Clipped<'s>> {
        let prim =
            site.path.replace_prefix(self.site.path, self.prim_in_clips).filter(|_| site.stack == self.site.stack)?;
        let of_kind = |splines| Clipped { set: self, stage, path: prim.without_variants().property(name), splines };
        match &self.manifest {
            Some(_) => of_kind(false)
                .read(&self.manifest, |_, spec| (!spec.uniform).then(|| curve(spec).is_some()))
                .map(of_kind),
            None => [false, true]
                .map(of_kind)
                .into_iter()
                .find(|clipped| (0..self.clips.len()).any(|clip| clipped.is_animated_in(clip))),
        }
    }

    fn active_at(&self, time: f64) -> usize {
        self.clips.partition_point(|clip| clip.0 <= time).saturating_sub(1)
    }

    fn jumps_at(&self, time: f64) -> bool {
        self.times.get(self.times.partition_point(|pair| pair.0 < time) + 1).is_some_and(|pair| pair.0 == time)
    }

    /// Holds before the first pair and after the last. At a jump, `arriving` takes the time that leads up to it.
    fn clip_time(&self, time: f64, arriving: bool) -> f64 {
        let after = self.times.partition_point(|pair| if arriving { pair.0 < time } else { pair.0 <= time });
        match (after.checked_sub(1).map(|before| self.times[before]), self.times.get(after)) {
            (Some(from), Some(to)) => from.1 + (to.1 - from.1) * (time - from.0) / (to.0 - from.0),
            (Some(edge), None) | (None, Some(&edge)) => edge.1,
            (None, None) => self.offset.unapply(time),
        }
    }

    /// Carries time codes and durations read at `time` to the stage, by the part of the mapping that leads there.
    fn on_stage(&self, value: Value, time: f64, arriving: bool) -> Value {
        let Some(last) = self.times.len().checked_sub(1) else { return retimed(value, self.offset) };
        let past_jump = !arriving && self.jumps_at(time);
        let end = (self.times.partition_point(|pair| pair.0 < time) + 2 * usize::from(past_jump)).max(1).min(last);
        let (from, to) = (self.times[end.saturating_sub(1)], self.times[end]);
        if from.1 == to.1 {
            let is_duration = value.typed().is_some_and(|value| value.ty.scalar == usdlook_sdf::Scalar::Duration);
            return if is_duration { value } else { retimed(value, LayerOffset { offset: from.0, scale: 0.0 }) };
        }
        let scale = (to.0 - from.0) / (to.1 - from.1);
        retimed(value, LayerOffset { offset: from.0 - scale * from.1, scale })
    }
}

impl Clipped<'_> {
    pub(super) fn is_anchored_beside(self, opinion: Opinion) -> bool {
        opinion.graph[opinion.node].site.stack == self.set.site.stack && opinion.place.layer == self.set.layer
    }

    fn read<T>(self, asset: &Option<Asset>, read: impl FnOnce(&Layer, &PropertySpec) -> Option<T>) -> Option<T> {
        let layer: Arc<Layer> =
            self.stage.cache().load(asset.as_ref()?).ok().filter(|layer| layer.errors.is_empty())?;
        read(&layer, layer.data.property(layer.data.prim_at(self.path.prim_path())?, self.path.name())?)
    }

    /// A block in the manifest, at the time when a clip becomes active, says that the clip need not be opened.
    fn is_marked_empty(self, clip: usize) -> bool {
        let marked = |spec: &PropertySpec| {
            let start = self.set.clips[clip].0;
            let sample = samples(spec)?.iter().find(|sample| sample.0 == start)?;
            Some(sample.1.form == usdlook_sdf::ValueForm::Block)
        };
        self.read(&self.set.manifest, |_, spec| marked(spec)) == Some(true)
    }

    fn is_animated_in(self, clip: usize) -> bool {
        let animated = |spec: &PropertySpec| if self.splines { curve(spec).is_some() } else { samples(spec).is_some() };
        self.read(&self.set.clips[clip].1, |_, spec| Some(animated(spec))) == Some(true)
    }

    /// False for a clip whose stretch is bridged from its neighbours.
    fn counts(self, clip: usize) -> bool {
        !self.set.interpolate_missing
            || self.read(&self.set.manifest, |_, spec| spec.default).is_some()
            || !self.is_marked_empty(clip) && self.is_animated_in(clip)
    }

    /// The stage times at which a clip has a sample or a knot while it is active, unordered.
    fn times_in(self, clip: usize) -> Vec<f64> {
        let set = self.set;
        let own = self.read(&set.clips[clip].1, |_, spec| match self.splines {
            true => Some(curve(spec)?.knots.iter().map(|knot| knot.time).collect::<Vec<_>>()),
            false => Some(samples(spec)?.iter().map(|sample| sample.0).collect()),
        });
        let mut times: Vec<f64> = set.times.iter().map(|pair| pair.0).chain([set.clips[clip].0]).collect();
        for time in own.into_iter().flatten() {
            let crossing = set.times.windows(2).filter_map(|pair| {
                let share = (time - pair[0].1) / (pair[1].1 - pair[0].1);
                (0.0..=1.0).contains(&share).then(|| pair[0].0 + share * (pair[1].0 - pair[0].0))
            });
            times.extend(crossing.chain(set.times.is_empty().then(|| set.offset.apply(time))));
        }
        times.retain(|&time| set.active_at(time) == clip);
        times
    }

    pub(super) fn times(self) -> Vec<f64> {
        let mut times: Vec<f64> = (0..self.set.clips.len()).flat_map(|clip| self.times_in(clip)).collect();
        times.sort_by(f64::total_cmp);
        times.dedup();
        times
    }

    pub(super) fn step(self, time: f64, arriving: bool) -> Result<Step, DecodeError> {
        let active = self.set.active_at(time);
        let mut earlier = (0..=active).rev().filter(|&clip| self.counts(clip));
        let mut later = (active..self.set.clips.len()).filter(|&clip| self.counts(clip));
        if self.splines {
            return self.spline_value(time, earlier.next(), later.next()).map(Step::constant);
        }
        let from = earlier.find_map(|clip| self.times_in(clip).into_iter().filter(|&at| at <= time).reduce(f64::max));
        let to = later.find_map(|clip| self.times_in(clip).into_iter().filter(|&at| at > time).reduce(f64::min));
        let at = from.or(to).unwrap_or(time);
        let arriving = arriving && at == time && self.set.jumps_at(at);
        let value = self.value_in(self.set.active_at(if arriving { at.next_down() } else { at }), at, arriving)?;
        Ok(Step { value, from: from.unwrap_or(f64::NEG_INFINITY), to: to.unwrap_or(f64::INFINITY) })
    }

    /// Across clips that do not count, a line from where the `earlier` clip ends to where the `later` one starts.
    fn spline_value(self, time: f64, earlier: Option<usize>, later: Option<usize>) -> Result<Value, DecodeError> {
        let start = |clip: usize| self.set.clips[clip].0;
        match (earlier, later) {
            (Some(earlier), Some(later)) if earlier == later => self.value_in(later, time, false),
            (Some(earlier), Some(later)) => {
                let (from, to) = (start(earlier + 1), start(later));
                let ends = (self.value_in(earlier, from, true)?, self.value_in(later, to, false)?);
                Ok(blend(ends.0, &ends.1, (time - from) / (to - from)))
            }
            (Some(earlier), None) => self.value_in(earlier, start(earlier + 1), true),
            (None, Some(later)) => self.value_in(later, start(later), false),
            (None, None) => Ok(Value::Block),
        }
    }

    /// A clip that does not animate the attribute gives the manifest's default, or no value.
    fn value_in(self, clip: usize, time: f64, arriving: bool) -> Result<Value, DecodeError> {
        let clip_time = self.set.clip_time(time, arriving);
        let own = self.read(&self.set.clips[clip].1, |layer, spec| match self.splines {
            true => Some(Ok(spline::value(curve(spec)?, spec.ty, clip_time))),
            false => Some(sample_at(&layer.data, samples(spec)?, clip_time)),
        });
        if let Some(own) = own {
            return Ok(self.set.on_stage(own?, time, arriving));
        }
        let default = self.read(&self.set.manifest, |layer, spec| Some(layer.data.value(spec.default?)));
        let offset = if self.set.times.is_empty() { self.set.offset } else { LayerOffset::IDENTITY };
        Ok(retimed(default.unwrap_or(Ok(Value::Block))?, offset))
    }
}
