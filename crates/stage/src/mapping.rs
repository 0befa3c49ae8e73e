//! How paths and times of one site read at another.

use std::sync::Arc;

use smallvec::SmallVec;
use usdlook_sdf::{LayerOffset, Path};

/// A source prefix and its target. Without a target, nothing below the source maps.
type Pair = (Path, Option<Path>);

/// A one-to-one partial function between namespaces. The default is the identity.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Mapping(Option<Arc<Table>>);

#[derive(Debug)]
struct Table {
    pairs: SmallVec<[Pair; 1]>,
    offset: LayerOffset,
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.offset == other.offset
            && self.pairs.len() == other.pairs.len()
            && self.pairs.iter().all(|pair| other.pairs.contains(pair))
    }
}

fn root_pair() -> Pair {
    (Path::root(), Some(Path::root()))
}

/// Maps by the longest matching prefix, unless the result would map back to something else.
fn translate(pairs: impl Iterator<Item = (Option<Path>, Option<Path>)> + Clone, path: Path) -> Option<Path> {
    let matching = pairs.clone().filter_map(|(from, to)| Some((from.filter(|&from| path.starts_with(from))?, to)));
    let (from, to) = matching.max_by_key(|(from, _)| from.element_count())?;
    let (to, mapped) = (to?, path.replace_prefix(from, to?)?);
    let claimed = |other: Path| other.element_count() > to.element_count() && mapped.starts_with(other);
    (!pairs.filter_map(|pair| pair.1).any(claimed)).then_some(mapped)
}

impl Mapping {
    pub(crate) fn new(pairs: impl IntoIterator<Item = Pair>, offset: LayerOffset) -> Self {
        let mut kept: SmallVec<[Pair; 1]> = SmallVec::new();
        for pair in pairs {
            if !kept.iter().any(|other| other.0 == pair.0) {
                kept.push(pair);
            }
        }
        // A pair that the others imply is dropped. One that leads somewhere, and is alone, cannot be.
        let mut index = usize::from(matches!(kept[..], [(_, Some(_))]));
        while index < kept.len() {
            let (source, target) = kept[index];
            let others = kept.iter().filter(|pair| pair.0 != source).map(|pair| (Some(pair.0), pair.1));
            if translate(others, source) == target {
                kept.remove(index);
            } else {
                index += 1;
            }
        }
        let identity = kept.as_slice() == [root_pair()] && offset == LayerOffset::IDENTITY;
        Self((!identity).then(|| Arc::new(Table { pairs: kept, offset })))
    }

    fn pairs(&self) -> impl Iterator<Item = Pair> + Clone {
        let own = self.0.iter().flat_map(|table| table.pairs.iter().copied());
        own.chain(self.0.is_none().then(root_pair))
    }

    pub(crate) fn is_identity(&self) -> bool {
        self.0.is_none()
    }

    /// How many paths it lists as leading nowhere.
    pub(crate) fn refusals(&self) -> usize {
        self.pairs().filter(|pair| pair.1.is_none()).count()
    }

    pub(crate) fn offset(&self) -> LayerOffset {
        self.0.as_ref().map_or(LayerOffset::IDENTITY, |table| table.offset)
    }

    #[inline]
    pub(crate) fn forward(&self, path: Path) -> Option<Path> {
        match self.0.as_ref().map(|table| table.pairs.as_slice()) {
            None => Some(path),
            Some(&[(source, target)]) => path.replace_prefix(source, target?),
            Some(pairs) => translate(pairs.iter().map(|pair| (Some(pair.0), pair.1)), path),
        }
    }

    /// Whether [`Self::forward`] gives a path, mostly without making that path.
    pub(crate) fn carries(&self, path: Path) -> bool {
        match self.0.as_ref().map(|table| table.pairs.as_slice()) {
            Some(&[(source, Some(_))]) => path.starts_with(source),
            _ => self.forward(path).is_some(),
        }
    }

    pub(crate) fn backward(&self, path: Path) -> Option<Path> {
        let Some(table) = &self.0 else { return Some(path) };
        translate(table.pairs.iter().map(|pair| (pair.1, Some(pair.0))), path)
    }

    /// `inner` first, then this.
    pub(crate) fn after(&self, inner: &Self) -> Self {
        match (&self.0, &inner.0) {
            (None, _) => inner.clone(),
            (_, None) => self.clone(),
            _ => {
                let pushed = inner.pairs().map(|(source, target)| (source, target.and_then(|path| self.forward(path))));
                let pulled = self.pairs().filter_map(|(source, target)| Some((inner.backward(source)?, target)));
                Self::new(pushed.chain(pulled), self.offset().after(inner.offset()))
            }
        }
    }

    /// Like [`Self::after`], but what `inner` refuses because it would not map back stays refused.
    pub(crate) fn strictly_after(&self, inner: &Self) -> Self {
        let composed = self.after(inner);
        if self.0.is_none() {
            return composed;
        }
        let refused = inner.pairs().filter_map(|pair| pair.1).filter(|&path| !inner.carries(path));
        let mut let_through = refused.filter(|&path| composed.carries(path)).peekable();
        if let_through.peek().is_none() {
            return composed.clone();
        }
        Self::new(composed.pairs().chain(let_through.map(|path| (path, None))), composed.offset())
    }

    pub(crate) fn inverse(&self) -> Self {
        let offset = LayerOffset { offset: self.offset().unapply(0.0), scale: 1.0 / self.offset().scale };
        Self::new(self.pairs().filter_map(|(source, target)| Some((target?, Some(source)))), offset)
    }

    /// Also lets every path that no pair covers through unchanged.
    pub(crate) fn with_root_identity(&self) -> Self {
        if self.pairs().any(|pair| pair == root_pair()) {
            return self.clone();
        }
        Self::new(std::iter::once(root_pair()).chain(self.pairs()), self.offset())
    }
}
