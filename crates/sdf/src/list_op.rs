use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use thin_vec::ThinVec;
use usdlook_diagnostic::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ListOpKind {
    Explicit,
    Delete,
    Add,
    Prepend,
    Append,
    Reorder,
}

impl ListOpKind {
    /// In the order in which they apply.
    pub const ALL: [Self; 6] = [Self::Explicit, Self::Delete, Self::Add, Self::Prepend, Self::Append, Self::Reorder];

    /// Empty for [`Self::Explicit`].
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Explicit => "",
            Self::Delete => "delete",
            Self::Add => "add",
            Self::Prepend => "prepend",
            Self::Append => "append",
            Self::Reorder => "reorder",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ListItem<T> {
    pub kind: ListOpKind,
    pub value: T,
    pub span: Span,
}

/// One layer's edits to a list. An explicit op holds only explicit items, any other holds none.
#[derive(Clone, Debug, PartialEq)]
pub struct ListOp<T> {
    pub explicit: bool,
    pub items: ThinVec<ListItem<T>>,
}

impl<T> Default for ListOp<T> {
    fn default() -> Self {
        Self { explicit: false, items: ThinVec::new() }
    }
}

impl<T> ListOp<T> {
    /// False for an op that leaves every list as it is.
    pub fn is_authored(&self) -> bool {
        self.explicit || !self.items.is_empty()
    }

    pub fn of_kind(&self, kind: ListOpKind) -> impl Iterator<Item = &ListItem<T>> {
        self.items.iter().filter(move |item| item.kind == kind)
    }

    /// Replaces the items of one kind. Changing between explicit and not drops all others.
    pub fn set(&mut self, kind: ListOpKind, items: impl IntoIterator<Item = (T, Span)>) {
        let explicit = kind == ListOpKind::Explicit;
        let keeps_others = self.explicit == explicit;
        self.explicit = explicit;
        let items = items.into_iter();
        if self.items.is_empty() {
            self.items = ThinVec::with_capacity(items.size_hint().0);
        } else {
            self.items.retain(|item| keeps_others && item.kind != kind);
            self.items.reserve_exact(items.size_hint().0);
        }
        for (value, span) in items {
            self.items.push(ListItem { kind, value, span });
        }
    }

    /// Edits `list`, the result of all weaker opinions. `translate` gives an item's entry, or drops the item;
    /// entries with equal `key`s are the same entry.
    pub fn apply<'a, E, K: Eq + Hash>(
        &'a self,
        list: &mut Vec<E>,
        mut translate: impl FnMut(&'a ListItem<T>) -> Option<E>,
        key: impl Fn(&E) -> K,
    ) {
        if self.explicit {
            list.clear();
        }
        use ListOpKind::{Add, Append, Delete, Explicit, Prepend, Reorder};
        match &self.items[..] {
            [] => return,
            [only] if list.is_empty() && !matches!(only.kind, Delete | Reorder) => return list.extend(translate(only)),
            _ => {}
        }
        for kind in ListOpKind::ALL {
            let mut entries: Vec<E> = self.of_kind(kind).filter_map(&mut translate).collect();
            if entries.is_empty() {
                continue;
            }
            let mut keys = FxHashSet::default();
            match kind {
                Explicit | Add => keys.extend(list.iter().map(&key)),
                // The last of repeated appends is the one that stays.
                Append => entries.reverse(),
                _ => {}
            }
            entries.retain(|entry| keys.insert(key(entry)));
            if matches!(kind, Delete | Prepend | Append) {
                list.retain(|entry| !keys.contains(&key(entry)));
            }
            match kind {
                Delete => {}
                Explicit | Add => list.append(&mut entries),
                Append => list.extend(entries.into_iter().rev()),
                Prepend => drop(list.splice(..0, entries)),
                Reorder => reorder(list, entries.iter().map(&key), &key),
            }
        }
    }
}

/// Puts the entries that `order` names in that order. Every other entry moves with the named one before it.
pub fn reorder<E, K: Eq + Hash>(list: &mut Vec<E>, order: impl IntoIterator<Item = K>, key: impl Fn(&E) -> K) {
    let mut ranks = FxHashMap::default();
    for (rank, name) in order.into_iter().enumerate() {
        ranks.entry(name).or_insert(rank + 1);
    }
    let mut rank = 0;
    let mut ranked: Vec<(usize, E)> = Vec::with_capacity(list.len());
    for entry in list.drain(..) {
        rank = ranks.get(&key(&entry)).copied().unwrap_or(rank);
        ranked.push((rank, entry));
    }
    ranked.sort_by_key(|entry| entry.0);
    list.extend(ranked.into_iter().map(|entry| entry.1));
}

#[cfg(test)]
mod tests {
    use super::ListOpKind::*;
    use super::*;

    fn edited(weaker: &str, edits: &[(ListOpKind, &str)]) -> String {
        let mut op = ListOp::default();
        for (kind, items) in edits {
            op.set(*kind, items.chars().map(|item| (item, Span::default())));
        }
        let mut list: Vec<char> = weaker.chars().collect();
        op.apply(&mut list, |item| Some(item.value), |&entry| entry);
        list.into_iter().collect()
    }

    #[test]
    fn edits_apply_in_a_fixed_order() {
        assert_eq!(edited("abc", &[(Append, "a"), (Prepend, "cd"), (Delete, "b")]), "cda");
        assert_eq!(edited("abc", &[(Add, "ad")]), "abcd");
        assert_eq!(edited("abcde", &[(Reorder, "db")]), "adebc");
        assert_eq!(edited("abc", &[(Prepend, "x"), (Explicit, "")]), "");
    }
}
