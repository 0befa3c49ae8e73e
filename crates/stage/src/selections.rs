//! Variant selections made from outside the layers, stronger than all of them.

use std::fmt;
use std::str::FromStr;

use rustc_hash::FxHashMap;
use usdlook_sdf::{Element, Path, Token};

/// Written `/Prim{set=choice}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Selection {
    pub prim: Path,
    pub set: Token,
    pub choice: Token,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a variant selection; write it as `/Prim{{set=choice}}`")]
pub struct SelectionError(String);

impl FromStr for Selection {
    type Err = SelectionError;

    fn from_str(text: &str) -> Result<Self, SelectionError> {
        match text.trim().parse::<Path>().map(|path| (path.element(), path.without_variants())) {
            Ok((Element::Variant { set, choice }, prim)) if text.matches('{').count() == 1 => {
                Ok(Self { prim, set, choice })
            }
            _ => Err(SelectionError(text.to_owned())),
        }
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.prim.variant(self.set, self.choice).fmt(f)
    }
}

/// The choice for each prim and set.
#[derive(Clone, Debug, Default)]
pub struct Selections(FxHashMap<Path, FxHashMap<Token, Token>>);

impl Selections {
    pub fn insert(&mut self, selection: Selection) {
        self.0.entry(selection.prim).or_default().insert(selection.set, selection.choice);
    }

    pub fn get(&self, prim: Path, set: Token) -> Option<Token> {
        self.0.get(&prim)?.get(&set).copied()
    }

    /// Each set with its choice, in no fixed order.
    pub(crate) fn on_prim(&self, prim: Path) -> impl Iterator<Item = (Token, Token)> {
        self.0.get(&prim).into_iter().flatten().map(|(&set, &choice)| (set, choice))
    }

    /// In order of prim and set.
    pub fn to_vec(&self) -> Vec<Selection> {
        let mut all = Vec::new();
        for &prim in self.0.keys() {
            all.extend(self.on_prim(prim).map(|(set, choice)| Selection { prim, set, choice }));
        }
        all.sort();
        all
    }
}

impl FromIterator<Selection> for Selections {
    fn from_iter<I: IntoIterator<Item = Selection>>(selections: I) -> Self {
        let mut all = Self::default();
        for selection in selections {
            all.insert(selection);
        }
        all
    }
}
