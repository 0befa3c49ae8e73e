//! Replaces single paths in lists of targets, connections and arcs.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_sdf::{ListOpKind, Path};
use usdlook_usda::outline;

use super::layout::Spec;
use super::properties::Found;
use crate::refusal::Result;
use crate::{RefusalKind, Replacement};

type NewTargets<'a> = FxHashMap<Path, &'a [Path]>;

/// Where `written`, a path between angle brackets in the spec at `spec`, leads.
pub(super) fn path_at(spec: Path, written: &str) -> Option<Path> {
    let anchor = spec.ancestors().find(|path| path.is_prim()).unwrap_or(Path::root());
    let text = written.strip_prefix('<')?.strip_suffix('>')?;
    Path::parse_from(anchor, text).ok().map(Path::without_variants)
}

fn lists_targets(statement: &Found) -> bool {
    statement.part == if statement.type_name == "rel" { "" } else { "connect" }
}

impl Spec<'_> {
    /// `path` is that of this spec, or of one of its properties.
    pub(super) fn replace_targets(&mut self, path: Path, targets: &[Replacement]) -> Result<()> {
        let new: NewTargets = targets.iter().map(|target| (target.from, &target.to[..])).collect();
        let mut is_changed = false;
        if path.is_property() {
            for statement in self.existing_statements(path.name())?.into_iter().rev().filter(lists_targets) {
                is_changed |= statement.value.is_some_and(|list| self.replace_in_list(path, list, &new));
            }
            // USD takes an empty list only as an explicit one.
            let is_empty = |list: &Range<usize>| outline::scene_paths(self.text, list.clone()).is_empty();
            let mut emptied = self.statements_of(path.name());
            emptied.retain(|found| found.op != ListOpKind::Explicit && found.value.as_ref().is_some_and(is_empty));
            self.drop_statements(path.name(), |found| emptied.iter().any(|empty| empty.range == found.range));
        } else {
            let arcs = ["inherits", "specializes", "references", "payload"];
            for entry in self.metadata().into_iter().rev().filter(|entry| arcs.contains(&entry.key.as_str())) {
                for item in outline::scene_paths(self.text, entry.value).into_iter().rev() {
                    if let Some([to]) = path_at(path, &self.text[item.clone()]).and_then(|old| new.get(&old)) {
                        self.text.replace_range(item, &format!("<{to}>"));
                        is_changed = true;
                    }
                }
            }
        }
        if is_changed { Ok(()) } else { Err(RefusalKind::NotFound.because("the layer has no such target")) }
    }

    /// Tells whether the list had a path to replace. It gets no path twice.
    fn replace_in_list(&mut self, property: Path, list: Range<usize>, new: &NewTargets) -> bool {
        let items = outline::scene_paths(self.text, list.clone());
        let old: Vec<Option<Path>> = items.iter().map(|item| path_at(property, &self.text[item.clone()])).collect();
        let mut listed: FxHashSet<Path> = old.iter().flatten().copied().filter(|old| !new.contains_key(old)).collect();
        let mut changes = Vec::new();
        for (index, old) in old.iter().enumerate() {
            let Some(paths) = old.and_then(|old| new.get(&old)) else { continue };
            let fresh = paths.iter().filter(|&&path| listed.insert(path));
            changes.push((index, fresh.map(|path| format!("<{path}>")).collect::<Vec<_>>()));
        }
        let is_changed = !changes.is_empty();
        let has_brackets = self.text[list.clone()].starts_with('[');
        for (index, paths) in changes.into_iter().rev() {
            let item = items[index].clone();
            if !has_brackets && paths.len() != 1 {
                self.text.replace_range(item, &format!("[{}]", paths.join(", ")));
            } else if let Some((first, added)) = paths.split_first() {
                // Each goes right after the old item, and below the comment on its line.
                for path in added.iter().rev() {
                    self.insert_item(list.clone(), &items[..=index], index + 1, path);
                }
                self.text.replace_range(item, first);
            } else {
                self.remove_item(item, index.checked_sub(1).map(|before| items[before].end));
            }
        }
        is_changed
    }

    /// The last item of a list on one line takes the comma before it along, and one on a line of its own its comment.
    fn remove_item(&mut self, item: Range<usize>, previous_end: Option<usize>) {
        if self.starts_line(item.start)
            && let Some(line_end) = outline::clear_line_end(self.text, item.end, b',')
        {
            let comma_end = outline::separator_end(self.text, item.end, b',').unwrap_or(item.end);
            self.text.replace_range(comma_end.min(line_end)..line_end, "");
        }
        match previous_end {
            Some(end) if self.text[item.end..].starts_with(']') && self.text[end..item.start].trim() == "," => {
                self.text.replace_range(end..item.end, "");
            }
            _ => _ = self.remove(item, b','),
        }
    }
}
