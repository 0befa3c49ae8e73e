//! Composes the `clips` metadata of a prim into clip sets.

use usdlook_sdf::{LayerOffset, Path, Token, TypedValue, Value, field, token};

use crate::compose::Site;
use crate::limits::TEMPLATE_CLIPS;
use crate::{Asset, Opinion, Prim};

pub(crate) struct ClipSet {
    /// Where the asset paths are authored: the set speaks there and below, just after that layer.
    pub(super) site: Site,
    pub(super) layer: u32,
    pub(super) prim_in_clips: Path,
    pub(super) manifest: Option<Asset>,
    /// From when each clip is active, in order.
    pub(super) clips: Vec<(f64, Option<Asset>)>,
    /// Stage time and clip time, in order.
    pub(super) times: Vec<(f64, f64)>,
    pub(super) interpolate_missing: bool,
}

/// The entries of one set's dictionary, strongest first.
struct Entries<'s>(Vec<(&'s usdlook_sdf::Dictionary, Opinion<'s>)>);

impl<'s> Entries<'s> {
    fn get(&self, key: &str) -> Option<(&'s TypedValue, Opinion<'s>)> {
        self.0.iter().find_map(|&(entries, opinion)| Some((entries.get(&Token::new(key))?.typed()?, opinion)))
    }

    fn number(&self, key: &str) -> Option<f64> {
        self.get(key)?.0.as_double()
    }

    /// Pairs whose first part is a time of their layer.
    fn timed(&self, key: &str) -> Vec<(f64, f64)> {
        let Some((value, opinion)) = self.get(key) else { return Vec::new() };
        retimed(value.doubles().chunks_exact(2).map(|pair| (pair[0], pair[1])), opinion.offset())
    }
}

fn retimed(pairs: impl Iterator<Item = (f64, f64)>, offset: LayerOffset) -> Vec<(f64, f64)> {
    let mut pairs: Vec<_> = pairs.map(|(time, other)| (offset.apply(time), other)).collect();
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    pairs
}

impl ClipSet {
    /// The sets authored on `prim` itself, strongest first.
    pub(super) fn of(prim: Prim<'_>) -> &[ClipSet] {
        prim.data.clips.get_or_init(|| {
            let sets_of = |opinion: Opinion<'_>| {
                field(&opinion.spec.metadata, token!("clips")).and_then(|clips| clips.value.dictionary()).cloned()
            };
            let mut names: Vec<Token> = Vec::new();
            for opinion in prim.opinions().rev() {
                let new: Vec<Token> = sets_of(opinion)
                    .into_iter()
                    .flat_map(|sets| sets.into_keys())
                    .filter(|name| !names.contains(name))
                    .collect();
                names.extend(new);
                if let Some(Value::ListOp(op)) =
                    field(&opinion.spec.metadata, token!("clipSets")).map(|field| &field.value)
                {
                    op.apply(&mut names, |item| item.value.as_text(), |&name| name);
                }
            }
            names.into_iter().filter_map(|name| Self::compose(prim, name)).collect()
        })
    }

    fn compose(prim: Prim, name: Token) -> Option<Self> {
        let entries = prim.opinions().filter_map(|opinion| {
            Some((
                field(&opinion.spec.metadata, token!("clips"))?.value.dictionary()?.get(&name)?.dictionary()?,
                opinion,
            ))
        });
        let entries = Entries(entries.collect());
        let names_assets = |entries: &usdlook_sdf::Dictionary| {
            entries.contains_key(&token!("assetPaths")) || entries.contains_key(&token!("templateAssetPath"))
        };
        let &(_, anchor) = entries.0.iter().find(|(entries, _)| names_assets(entries))?;
        let locate = |path: Token| anchor.resolve_asset(prim.stage(), path)?.ok();
        let (clips, times) = match entries.get("assetPaths") {
            Some((paths, _)) => {
                let clip = |(time, index): (f64, f64)| {
                    Some((time, locate(*paths.texts().get(index as usize).filter(|_| index >= 0.0)?)))
                };
                (entries.timed("active").into_iter().map(clip).collect::<Option<_>>()?, entries.timed("times"))
            }
            None => from_template(&entries, anchor.offset(), |path| {
                locate(path).filter(|asset| prim.stage().resolver().exists(asset))
            })?,
        };
        Some(Self {
            site: anchor.graph[anchor.node].site,
            layer: anchor.place.layer,
            prim_in_clips: entries.get("primPath")?.0.as_text()?.parse().ok().filter(|path: &Path| path.is_prim())?,
            manifest: entries.get("manifestAssetPath").and_then(|(path, _)| locate(path.as_text()?)),
            interpolate_missing: entries.get("interpolateMissingClipValues").and_then(|(flag, _)| flag.as_bool())
                == Some(true),
            clips: Some(clips).filter(|clips: &Vec<_>| !clips.is_empty())?,
            times,
        })
    }
}

type Schedule = (Vec<(f64, Option<Asset>)>, Vec<(f64, f64)>);

/// One clip for each file that exists among `name.###.usd` or `name.###.##.usd`.
fn from_template(
    entries: &Entries,
    offset: LayerOffset,
    existing: impl Fn(Token) -> Option<Asset>,
) -> Option<Schedule> {
    let template = entries.get("templateAssetPath")?.0.as_text()?;
    let (start, end, stride) =
        (entries.number("templateStartTime")?, entries.number("templateEndTime")?, entries.number("templateStride")?);
    let lead = entries.number("templateActiveOffset");
    let (first, last) = (template.find('#')?, template.rfind('#')?);
    let (whole, fraction) = template[first..=last].split_once('.').unwrap_or((&template[first..=last], ""));
    let count = ((end - start) / stride + 1e-9).floor();
    if !(stride > 0.0 && (0.0..TEMPLATE_CLIPS as f64).contains(&count)) || lead.is_some_and(|lead| lead.abs() > stride)
    {
        return None;
    }
    let mut clips = Vec::new();
    let mut times: Vec<f64> = lead.iter().flat_map(|lead| [start - lead.abs(), end + lead.abs()]).collect();
    for time in (0..=count as usize).map(|step| start + step as f64 * stride) {
        let mut number = format!("{:01$}", time as i64, whole.len().min(64));
        if !fraction.is_empty() {
            number += format!("{time:.0$}", fraction.len().min(64)).trim_start_matches(|c| c != '.');
        }
        if let Some(asset) = existing(Token::new(&format!("{}{number}{}", &template[..first], &template[last + 1..]))) {
            clips.push((offset.apply(time + lead.unwrap_or(0.0)), Some(asset)));
            times.push(time);
        }
    }
    Some((clips, retimed(times.into_iter().map(|time| (time, time)), offset)))
}
