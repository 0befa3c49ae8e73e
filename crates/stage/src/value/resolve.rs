//! Walks an attribute's opinions, strongest first, to the one that gives its value.

use usdlook_diagnostic::{Location, Span};
use usdlook_sdf::{DecodeError, Scalar, Text, Token, TypedValue, Value, ValueForm, ValueRef};

use super::clips::Clipped;
use super::interpolate::{Step, blend, retimed, samples_until};
use super::{ClipSet, array_edit, spline};
use crate::{Asset, Opinion, Property, PropertyOpinion, ResolveError};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Time {
    /// Only default values count.
    #[default]
    Default,
    At(f64),
}

impl Time {
    /// Before all animation: the first sample if there are any, else the default.
    pub const EARLIEST: Self = Self::At(f64::MIN);
}

impl From<Option<f64>> for Time {
    fn from(time: Option<f64>) -> Self {
        time.map_or(Self::Default, Self::At)
    }
}

#[derive(Clone, Copy)]
pub enum ValueSource<'s> {
    Default(ValueRef),
    /// In the layer's time.
    Samples(&'s [(f64, ValueRef)]),
    Spline(&'s usdlook_sdf::Spline),
    Clips,
}

/// The opinion that wins. It may be a block.
#[derive(Clone, Copy)]
pub struct Resolved<'s> {
    /// For value clips, the strongest spec, since the values are in no layer of the stage.
    pub opinion: PropertyOpinion<'s>,
    pub source: ValueSource<'s>,
    clips: Option<Clipped<'s>>,
}

impl Resolved<'_> {
    pub fn is_block(&self) -> bool {
        matches!(self.source, ValueSource::Default(value) if value.form == ValueForm::Block)
    }

    pub fn is_animated(&self) -> bool {
        !matches!(self.source, ValueSource::Default(_))
    }

    /// What holds at `time`. At a jump in the time mapping of clips, `arriving` takes what leads up to it.
    pub(super) fn step(&self, time: Time, arriving: bool) -> Result<Step, DecodeError> {
        let (data, offset) = (&self.opinion.owner.layer.data, self.opinion.owner.offset());
        let time = if let Time::At(time) = time { time } else { 0.0 };
        let step = match (self.source, self.clips) {
            (ValueSource::Default(value), _) => Step::constant(data.value(value)?),
            (ValueSource::Samples(samples), _) => Step::among(data, samples, offset, time)?,
            (ValueSource::Spline(curve), _) => {
                Step::constant(spline::value(curve, self.opinion.spec.ty, offset.unapply(time)))
            }
            (ValueSource::Clips, Some(clipped)) => return clipped.step(time, arriving),
            (ValueSource::Clips, None) => Step::constant(Value::Block),
        };
        Ok(Step { value: retimed(step.value, offset), ..step })
    }

    /// The literal of a default; else the property's name.
    pub fn span(&self) -> Span {
        match self.source {
            ValueSource::Default(value) => value.span(),
            _ => self.opinion.spec.name_span,
        }
    }

    pub fn location(&self) -> Location {
        self.opinion.at(self.span())
    }
}

impl<'s> Property<'s> {
    /// `None` when no opinion has a value.
    #[inline]
    pub fn resolve(self, time: Time) -> Option<Resolved<'s>> {
        match self.plain_default() {
            Some(literal) => {
                Some(Resolved { opinion: self.strongest, source: ValueSource::Default(literal), clips: None })
            }
            None => self.first_source(time),
        }
    }

    #[inline(never)]
    fn first_source(self, time: Time) -> Option<Resolved<'s>> {
        let spec = self.strongest.spec;
        let says_nothing = spec.default.is_none() && spec.animation.is_none() && !self.prim.data.has_clips;
        // An output, or an input that is only connected.
        if says_nothing && self.prim.data.opinions.len() == 1 { None } else { self.sources(time).next() }
    }

    /// The strongest opinion's default, if nothing can take its place at any time. Most values are such, and need no
    /// search.
    #[inline]
    pub(crate) fn plain_default(self) -> Option<ValueRef> {
        let spec = self.strongest.spec;
        let literal = spec.default?;
        let is_plain =
            matches!(literal.form, ValueForm::Typed(_)) && spec.animation.is_none() && !self.prim.data.has_clips;
        is_plain.then_some(literal)
    }

    /// Whether an opinion gives a value at any time.
    #[inline]
    pub fn has_value(self) -> bool {
        self.resolve(Time::EARLIEST).is_some_and(|resolved| !resolved.is_block())
    }

    /// Every opinion that could give the value, strongest first.
    pub fn sources(self, time: Time) -> impl Iterator<Item = Resolved<'s>> {
        let mut animated = time != Time::Default;
        let mut clips = if animated { self.clip_sources() } else { Vec::new() }.into_iter().peekable();
        let mut opinions = self.opinions().peekable();
        std::iter::from_fn(move || {
            loop {
                // Clips come just after the layer that names them.
                let next = opinions.peek().map(|next| (next.owner.node, next.owner.place.layer));
                if let Some((_, clips)) =
                    clips.next_if(|(place, _)| next.is_none_or(|next| *place < next)).filter(|_| animated)
                {
                    return Some(clips);
                }
                let opinion = opinions.next()?;
                let animation = opinion.spec.animation.as_deref().filter(|_| animated);
                let samples =
                    animation.and_then(|animation| animation.samples.as_deref()).filter(|samples| !samples.is_empty());
                let spline = animation.and_then(|animation| animation.spline.as_ref());
                let source = match (samples, spline, opinion.spec.default) {
                    (Some(samples), ..) => ValueSource::Samples(samples),
                    (_, Some(spline), _) => ValueSource::Spline(spline),
                    (.., Some(default)) if default.form != ValueForm::AnimationBlock => ValueSource::Default(default),
                    (.., default) => {
                        animated &= default.is_none();
                        continue;
                    }
                };
                return Some(Resolved { opinion, source, clips: None });
            }
        })
    }

    fn clip_sources(self) -> Vec<((crate::compose::NodeId, u32), Resolved<'s>)> {
        let graph = self.prim.graph();
        let mut found = Vec::new();
        for id in graph.ids().filter(|&id| graph[id].has_clips && !graph[id].is_inert()) {
            // In OpenUSD the clips of an instance do not reach the prims inside it.
            let owners = self.prim.ancestors().take_while(|&owner| owner == self.prim || !owner.is_instance());
            let mut sets: Vec<_> = owners.flat_map(ClipSet::of).collect();
            sets.sort_by_key(|set| set.layer);
            for set in sets {
                if let Some(clipped) = set.attribute(self.prim.stage(), graph[id].site, self.name()) {
                    let resolved =
                        Resolved { opinion: self.strongest, source: ValueSource::Clips, clips: Some(clipped) };
                    found.push(((id, set.layer), resolved));
                }
            }
        }
        found
    }

    /// The stage times of the samples, if value clips give the value.
    pub fn clip_times(self) -> Vec<f64> {
        let clips = self.resolve(Time::EARLIEST).and_then(|resolved| resolved.clips);
        clips.map(Clipped::times).unwrap_or_default()
    }

    /// How many elements the value has. Arrays are not decoded for this, unless they are edited or come from clips.
    #[inline]
    pub fn len(self, time: Time) -> Option<usize> {
        self.plain_default().map(|literal| literal.len as usize).or_else(|| self.resolved_len(time))
    }

    fn resolved_len(self, time: Time) -> Option<usize> {
        let resolved = self.resolve(time)?;
        let literal = match (resolved.source, time) {
            (ValueSource::Default(literal), _) => Some(literal),
            (ValueSource::Samples(samples), Time::At(time)) => {
                let time = resolved.opinion.owner.offset().unapply(time);
                Some(samples[samples_until(samples, time).saturating_sub(1)].1)
            }
            _ => None,
        };
        match literal {
            Some(ValueRef { form: ValueForm::Typed(_), len, .. }) => Some(len as usize),
            _ => self.value(time).map(|value| value.len()),
        }
    }

    /// The stage times at which the value is sampled; for one that is not, a time that gives it.
    pub fn sample_times(self) -> Vec<Time> {
        match self.resolve(Time::EARLIEST).map(|resolved| (resolved.source, resolved.opinion.owner.offset())) {
            Some((ValueSource::Samples(samples), offset)) => {
                samples.iter().map(|sample| Time::At(offset.apply(sample.0))).collect()
            }
            Some((ValueSource::Clips, _)) => self.clip_times().into_iter().map(Time::At).collect(),
            _ => vec![Time::EARLIEST],
        }
    }

    /// The authored value; `None` if there is none, it is blocked, or it cannot be decoded. Schemas give no fallback.
    pub fn value(self, time: Time) -> Option<TypedValue> {
        self.try_value(time).ok().flatten()
    }

    pub fn try_value(self, time: Time) -> Result<Option<TypedValue>, DecodeError> {
        // A path expression may refer to weaker ones, and a layer offset changes a time.
        if let Some(literal @ ValueRef { form: ValueForm::Typed(ty), .. }) = self.plain_default()
            && ty.scalar != Scalar::PathExpression
            && !ty.scalar.is_time()
            && let Value::Typed(value) = self.strongest.owner.layer.data.value(literal)?
        {
            return Ok(Some(value));
        }
        let lower = self.composed_step(time, false)?;
        let value = match time {
            Time::At(time) if let Some(share) = lower.share(time) => {
                blend(lower.value, &self.composed_step(Time::At(lower.to), true)?.value, share)
            }
            _ => lower.value,
        };
        Ok(if let Value::Typed(value) = value { Some(value) } else { None })
    }

    /// Whether the value that leads up to `time` is another than the value at it, as at a jump in the times of clips.
    pub(crate) fn jumps_at(self, time: f64) -> Result<bool, DecodeError> {
        Ok(self.composed_step(Time::At(time), true)?.value != self.composed_step(Time::At(time), false)?.value)
    }

    /// Array edits apply to the samples that hold at `time`; only their results are interpolated.
    fn composed_step(self, time: Time, arriving: bool) -> Result<Step, DecodeError> {
        let mut sources = self.sources(time);
        let mut composed = Step::constant(Value::Block);
        let mut edits = Vec::new();
        let mut editor = None;
        let base = loop {
            let Some(resolved) = sources.next() else { break None };
            // A layer gives either its own value or that of its clips.
            if resolved.clips.zip(editor).is_some_and(|(clips, editor)| clips.is_anchored_beside(editor)) {
                continue;
            }
            editor = Some(resolved.opinion.owner);
            let step = resolved.step(time, arriving)?;
            (composed.from, composed.to) = (composed.from.max(step.from), composed.to.min(step.to));
            match step.value {
                Value::ArrayEdit(edit) => edits.push(edit),
                Value::Typed(value) if value.ty.scalar != Scalar::PathExpression => break Some(value),
                Value::Typed(value) if value.ty.array => break Some(resolved.expressions_on_stage(&value)?),
                Value::Typed(_) => {
                    let text = self.expression(time)?.map(|expression| expression.to_string());
                    return Ok(Step::constant(
                        text.map_or(Value::Block, |text| Value::text(Scalar::PathExpression, text)),
                    ));
                }
                // Edits start from nothing over a block, but are not interpolated towards one.
                _ if time == Time::Default || arriving && resolved.is_animated() => return Ok(composed),
                _ => break None,
            }
        };
        let edited = edits.iter().rev().try_fold(base, |base, edit| array_edit::apply(edit, base).map(Some))?;
        Ok(Step { value: edited.map_or(Value::Block, Value::Typed), ..composed })
    }

    /// The value of a `token`, `string` or `asset` attribute.
    pub fn text(self, time: Time) -> Option<Text> {
        self.value(time)?.as_text()
    }

    /// Like [`Self::text`], for a value that is a name and may be interned.
    pub fn token(self, time: Time) -> Option<Token> {
        self.value(time)?.as_token()
    }

    /// Where the value of an `asset` attribute leads; `None` for no value and for an empty path.
    pub fn asset(self, time: Time) -> Option<Result<Asset, ResolveError>> {
        self.resolve(time)?.opinion.owner.resolve_asset(self.prim.stage(), &self.text(time)?)
    }
}

impl Opinion<'_> {
    /// Where an asset path authored in this spec leads; `None` for an empty one.
    pub fn resolve_asset(self, stage: &crate::Stage, path: &str) -> Option<Result<Asset, ResolveError>> {
        let path = self.variables().expand(path).unwrap_or(path.into());
        (!path.is_empty()).then(|| stage.resolve(&self.layer.anchor, &path))
    }
}
