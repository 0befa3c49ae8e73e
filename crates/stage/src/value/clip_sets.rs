//! Composes the `clips` metadata of a prim into clip sets.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_sdf::{Dictionary, LayerOffset, Path, Token, TypedValue, Value, field, token};

use crate::compose::Site;
use crate::limits::TEMPLATE_CLIPS;
use crate::{Asset, Opinion, Prim};

pub(crate) struct ClipSet {
    /// Where the asset paths are authored: the set speaks there and below, just after that layer.
    pub(super) site: Site,
    pub(super) layer: u32,
    /// From that layer's time to the stage's.
    pub(super) offset: LayerOffset,
    pub(super) prim_in_clips: Path,
    pub(super) manifest: Option<Asset>,
    /// From when each clip is active, in order.
    pub(super) clips: Vec<(f64, Option<Asset>)>,
    /// Stage time and clip time, in order.
    pub(super) times: Vec<(f64, f64)>,
    pub(super) interpolate_missing: bool,
}

/// The entries of one set's dictionary, strongest first.
#[derive(Default)]
struct Entries<'s>(Vec<(&'s Dictionary, Opinion<'s>)>);

impl<'s> Entries<'s> {
    fn get(&self, key: &str) -> Option<(&'s TypedValue, Opinion<'s>)> {
        self.0.iter().find_map(|&(entries, opinion)| Some((entries.get(&Token::new(key))?.typed()?, opinion)))
    }

    /// The strongest spec that names the clips.
    fn anchor(&self) -> Option<Opinion<'s>> {
        let keys = [token!("assetPaths"), token!("templateAssetPath")];
        self.0.iter().find(|(entries, _)| keys.iter().any(|key| entries.contains_key(key))).map(|entry| entry.1)
    }

    fn number(&self, key: &str) -> Option<f64> {
        self.get(key)?.0.as_double()
    }

    /// Pairs whose first part is a time: of their own layer if that overrides the anchor in its stack, else of the anchor's.
    fn timed(&self, key: &str, anchor: Opinion) -> Vec<(f64, f64)> {
        let Some((value, own)) = self.get(key) else { return Vec::new() };
        let clock = if own.node == anchor.node && own.place.layer < anchor.place.layer { own } else { anchor };
        retimed(value.doubles().chunks_exact(2).map(|pair| (pair[0], pair[1])), clock.offset())
    }
}

fn sets_in(opinion: Opinion<'_>) -> Option<&Dictionary> {
    field(&opinion.spec.metadata, token!("clips"))?.value.dictionary()
}

/// The sets that count among the specs of one site, strongest first. `clipSets` has no say across arcs.
fn listed_names(site: &[Opinion]) -> Vec<Token> {
    let mut names: Vec<Token> = Vec::new();
    for &opinion in site.iter().rev() {
        let known: FxHashSet<Token> = names.iter().copied().collect();
        names.extend(sets_in(opinion).into_iter().flat_map(Dictionary::keys).filter(|name| !known.contains(name)));
        if let Some(Value::ListOp(op)) = field(&opinion.spec.metadata, token!("clipSets")).map(|field| &field.value) {
            op.apply(&mut names, |item| item.value.as_token(), |&name| name);
        }
    }
    names
}

fn retimed(pairs: impl Iterator<Item = (f64, f64)>, offset: LayerOffset) -> Vec<(f64, f64)> {
    let mut pairs: Vec<_> = pairs.map(|(time, other)| (offset.apply(time), other)).collect();
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    pairs
}

impl ClipSet {
    /// The sets authored on `prim` itself. Of those that one layer anchors, the strongest comes first.
    pub(super) fn of(prim: Prim<'_>) -> &[ClipSet] {
        prim.data.rare.get_or_init(Box::default).clips.get_or_init(|| Box::new(Self::gather(prim)))
    }

    fn gather(prim: Prim) -> Vec<ClipSet> {
        let opinions: Vec<Opinion> = prim.opinions().collect();
        let mut sets: BTreeMap<Token, Entries> = BTreeMap::new();
        let mut ranks = FxHashMap::default();
        for site in opinions.chunk_by(|a, b| a.node == b.node) {
            for (rank, name) in listed_names(site).into_iter().enumerate() {
                ranks.insert((site[0].node, name), rank);
                let entries = site.iter().filter_map(|&spec| Some((sets_in(spec)?.get(&name)?.dictionary()?, spec)));
                sets.entry(name).or_default().0.extend(entries);
            }
        }
        let mut ranked: Vec<_> = sets
            .iter()
            .filter_map(|(&name, entries)| {
                let anchor = entries.anchor()?;
                Some((ranks.get(&(anchor.node, name)), Self::compose(prim, entries, anchor)?))
            })
            .collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, set)| set).collect()
    }

    fn compose(prim: Prim, entries: &Entries, anchor: Opinion) -> Option<Self> {
        // The paths of clips take no variable expressions.
        let locate = |path: &str| match path {
            "" => None,
            _ => prim.stage().resolver().resolve(&anchor.layer.anchor, path).ok(),
        };
        let (clips, mut times) = match entries.get("assetPaths") {
            Some((paths, _)) => {
                let clip = |(time, index): (f64, f64)| {
                    if index < 0.0 {
                        return None;
                    }
                    Some((time, locate(paths.texts().get(index as usize)?)))
                };
                (
                    entries.timed("active", anchor).into_iter().map(clip).collect::<Option<_>>()?,
                    entries.timed("times", anchor),
                )
            }
            None => from_template(entries, anchor.offset(), |path| {
                locate(path).filter(|asset| prim.stage().resolver().exists(asset))
            })?,
        };
        if clips.windows(2).any(|two| two[0].0 == two[1].0) || times.windows(3).any(|three| three[0].0 == three[2].0) {
            return None;
        }
        // Nothing leads up to a jump at the very start.
        if matches!(times[..], [first, second, ..] if first.0 == second.0) {
            times.remove(0);
        }
        Some(Self {
            offset: anchor.offset(),
            site: anchor.graph[anchor.node].site,
            layer: anchor.place.layer,
            prim_in_clips: entries.get("primPath")?.0.as_text()?.parse().ok().filter(|path: &Path| path.is_prim())?,
            manifest: entries.get("manifestAssetPath").and_then(|(path, _)| locate(&path.as_text()?)),
            interpolate_missing: entries.get("interpolateMissingClipValues").and_then(|(flag, _)| flag.as_bool())
                == Some(true),
            clips: Some(clips).filter(|clips: &Vec<_>| !clips.is_empty())?,
            times,
        })
    }
}

type Schedule = (Vec<(f64, Option<Asset>)>, Vec<(f64, f64)>);

/// Template times are counted in these parts of a time code, so that a stride of 0.1 does not drift.
const TICKS: f64 = 10_000.0;

/// What comes before the number, its digits before and after the point, and what follows.
/// Each run of `#` must be a whole part of the file's name, between dots.
fn split_template(template: &str) -> Option<(&str, usize, usize, &str)> {
    let name = template.rfind('/').map_or(0, |slash| slash + 1);
    let (before, rest) = template.split_at(name + template[name..].find('#')?);
    let (number, after) = rest.split_at(rest.rfind('#')? + 1);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let stands_alone = (before.len() == name || before.ends_with('.')) && after.starts_with('.');
    let is_number = whole.chars().chain(fraction.chars()).all(|c| c == '#');
    (stands_alone && is_number).then_some((before, whole.len(), fraction.len(), after))
}

/// Whether `name` is the file name of a clip that `template` stands for at some time.
pub fn matches_clip_template(template: &str, name: &str) -> bool {
    let Some((before, _, fraction, after)) = split_template(template) else { return false };
    let before = before.rsplit('/').next().unwrap_or_default();
    let Some(number) = name.strip_prefix(before).and_then(|rest| rest.strip_suffix(after)) else { return false };
    let parts: Vec<&str> = number.strip_prefix('-').unwrap_or(number).split('.').collect();
    parts.len() == if fraction > 0 { 2 } else { 1 }
        && parts.iter().all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit()))
}

/// One clip for each file that exists among `name.###.usd` or `name.###.##.usd`.
fn from_template(entries: &Entries, offset: LayerOffset, existing: impl Fn(&str) -> Option<Asset>) -> Option<Schedule> {
    let template = entries.get("templateAssetPath")?.0.as_text()?;
    let (start, end, stride) =
        (entries.number("templateStartTime")?, entries.number("templateEndTime")?, entries.number("templateStride")?);
    let lead = entries.number("templateActiveOffset");
    let (before, whole, fraction, after) = split_template(&template)?;
    let count = ((end - start) / stride + 1e-9).floor();
    if !(stride > 0.0 && (0.0..TEMPLATE_CLIPS as f64).contains(&count)) || lead.is_some_and(|lead| lead.abs() > stride)
    {
        return None;
    }
    let mut clips = Vec::new();
    let mut times: Vec<f64> = lead.iter().flat_map(|lead| [start - lead.abs(), end + lead.abs()]).collect();
    for ticks in (0..=count as usize).map(|step| start * TICKS + step as f64 * (stride * TICKS)) {
        let time = ticks / TICKS;
        let mut number = format!("{:01$}", time as i64, whole.min(64));
        if fraction > 0 {
            number += format!("{time:.0$}", fraction.min(64)).trim_start_matches(|c| c != '.');
        }
        if let Some(asset) = existing(&format!("{before}{number}{after}")) {
            clips.push((offset.apply((ticks + lead.unwrap_or(0.0) * TICKS) / TICKS), Some(asset)));
            times.push(time);
        }
    }
    Some((clips, retimed(times.into_iter().map(|time| (time, time)), offset)))
}
