//! Reads an attribute's value from a clip set.

use std::sync::Arc;

use usdlook_sdf::{DecodeError, Path, PropertySpec, Token, Value, ValueRef};

use super::ClipSet;
use super::interpolate::{blend, sample_at};
use crate::compose::Site;
use crate::{Asset, Layer, Stage};

fn open(stage: &Stage, asset: &Option<Asset>) -> Option<Arc<Layer>> {
    stage.cache().load(asset.as_ref()?).ok().filter(|layer| layer.errors.is_empty())
}

fn spec(layer: &Layer, path: Path) -> Option<&PropertySpec> {
    layer.data.property(layer.data.prim_at(path.prim_path())?, path.name())
}

fn samples(layer: &Layer, path: Path) -> &[(f64, ValueRef)] {
    spec(layer, path).and_then(|spec| spec.animation.as_ref()?.samples.as_deref()).unwrap_or_default()
}

impl ClipSet {
    /// The attribute's path in the clips, if this set speaks for it at `site`.
    pub(super) fn path_in_clips(&self, stage: &Stage, site: Site, name: Token) -> Option<Path> {
        let prim =
            site.path.replace_prefix(self.site.path, self.prim_in_clips).filter(|_| site.stack == self.site.stack)?;
        let path = prim.without_variants().property(name);
        let declared = match &self.manifest {
            Some(_) => open(stage, &self.manifest)
                .is_some_and(|manifest| spec(&manifest, path).is_some_and(|spec| !spec.uniform)),
            None => (0..self.clips.len()).any(|clip| self.has_samples(stage, clip, path)),
        };
        declared.then_some(path)
    }

    fn has_samples(&self, stage: &Stage, clip: usize, path: Path) -> bool {
        open(stage, &self.clips[clip].1).is_some_and(|layer| !samples(&layer, path).is_empty())
    }

    fn active_at(&self, time: f64) -> usize {
        self.clips.partition_point(|clip| clip.0 <= time).saturating_sub(1)
    }

    /// Holds before the first pair and after the last. At a jump, `from_before` takes the time that leads up to it.
    fn clip_time(&self, time: f64, from_before: bool) -> f64 {
        let after = self.times.partition_point(|pair| if from_before { pair.0 < time } else { pair.0 <= time });
        match (after.checked_sub(1).map(|before| self.times[before]), self.times.get(after)) {
            (Some(from), Some(to)) => from.1 + (to.1 - from.1) * (time - from.0) / (to.0 - from.0),
            (Some(edge), None) | (None, Some(&edge)) => edge.1,
            (None, None) => time,
        }
    }

    /// The stage times at which a clip has a sample while it is active, unordered.
    fn sample_times(&self, stage: &Stage, clip: usize, path: Path) -> Vec<f64> {
        let layer = open(stage, &self.clips[clip].1);
        let own = layer.iter().flat_map(|layer| samples(layer, path)).map(|sample| sample.0);
        let mut times: Vec<f64> = self.times.iter().map(|pair| pair.0).chain([self.clips[clip].0]).collect();
        for time in own {
            let crossing = self.times.windows(2).filter_map(|pair| {
                let share = (time - pair[0].1) / (pair[1].1 - pair[0].1);
                (0.0..=1.0).contains(&share).then(|| pair[0].0 + share * (pair[1].0 - pair[0].0))
            });
            times.extend(crossing.chain(self.times.is_empty().then_some(time)));
        }
        times.retain(|&time| self.active_at(time) == clip);
        times
    }

    pub(super) fn all_sample_times(&self, stage: &Stage, path: Path) -> Vec<f64> {
        let mut times: Vec<f64> = (0..self.clips.len()).flat_map(|clip| self.sample_times(stage, clip, path)).collect();
        times.sort_by(f64::total_cmp);
        times.dedup();
        times
    }

    pub(super) fn value(&self, stage: &Stage, path: Path, time: f64) -> Result<Value, DecodeError> {
        let counts = |&clip: &usize| !self.interpolate_missing || self.has_samples(stage, clip, path);
        let times = |clip| self.sample_times(stage, clip, path).into_iter();
        let active = self.active_at(time);
        let lower =
            (0..=active).rev().filter(counts).find_map(|clip| times(clip).filter(|&at| at <= time).reduce(f64::max));
        let upper = (active..self.clips.len())
            .filter(counts)
            .find_map(|clip| times(clip).filter(|&at| at > time).reduce(f64::min));
        match (lower, upper) {
            (Some(lower), Some(upper)) if time > lower => {
                let (from, to) = (self.sample(stage, path, lower, false)?, self.sample(stage, path, upper, true)?);
                Ok(blend(from, &to, (time - lower) / (upper - lower)))
            }
            _ => self.sample(stage, path, lower.or(upper).unwrap_or(time), false),
        }
    }

    /// A clip without samples gives the manifest's default, or no value.
    fn sample(&self, stage: &Stage, path: Path, time: f64, from_before: bool) -> Result<Value, DecodeError> {
        let jumps = from_before && self.times.iter().filter(|pair| pair.0 == time).count() > 1;
        let clip = self.active_at(if jumps { time.next_down() } else { time });
        if let Some(layer) = open(stage, &self.clips[clip].1).filter(|layer| !samples(layer, path).is_empty()) {
            return sample_at(&layer.data, samples(&layer, path), self.clip_time(time, jumps));
        }
        let manifest = open(stage, &self.manifest);
        let default = manifest.as_ref().and_then(|manifest| Some(manifest.data.value(spec(manifest, path)?.default?)));
        default.unwrap_or(Ok(Value::Block))
    }
}
