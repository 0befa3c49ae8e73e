//! Edits to the metadata of a prim or variant.

use usdlook_sdf::{ListOpKind, Token, is_identifier};
use usdlook_usda::outline::{self, Entry};
use usdlook_usda::quote;

use super::layout::Spec;
use crate::RefusalKind;
use crate::refusal::Result;

impl Spec<'_> {
    fn metadata(&self) -> Vec<Entry> {
        self.outline().metadata.map(|parentheses| outline::entries(self.text, parentheses)).unwrap_or_default()
    }

    fn metadata_named(&self, key: &str) -> Vec<Entry> {
        self.metadata().into_iter().filter(|entry| entry.key == key).collect()
    }

    fn add_metadata(&mut self, statement: &str) {
        let outline = self.outline();
        let (header_end, parentheses) = (outline.header_end, outline.metadata);
        let parentheses = parentheses.unwrap_or_else(|| {
            self.text.insert_str(header_end, " ()");
            header_end + 1..header_end + 3
        });
        self.insert_last(parentheses, self.metadata().pop().map(|last| last.range), statement);
    }

    /// Adds a name to the list that `key` edits, such as `apiSchemas`, unless it is there.
    pub(super) fn add_name(&mut self, key: &str, name: Token) {
        let mut lists = self.metadata_named(key);
        // A change between explicit and edited lists discards the statements before it.
        let explicit = lists.last().is_some_and(|last| last.op == ListOpKind::Explicit);
        let discarded = lists.iter().rposition(|list| (list.op == ListOpKind::Explicit) != explicit);
        lists.drain(..discarded.map_or(0, |index| index + 1));
        let adding = [ListOpKind::Explicit, ListOpKind::Prepend, ListOpKind::Append, ListOpKind::Add];
        let lists: Vec<&Entry> = adding.iter().filter_map(|&op| lists.iter().rfind(|list| list.op == op)).collect();
        let items_of = |list: &Entry| match self.text.as_bytes().get(list.value.start) {
            Some(b'[') => outline::items(self.text, list.value.clone()),
            Some(b'"' | b'\'') => vec![list.value.clone()],
            _ => Vec::new(),
        };
        if lists.iter().flat_map(|list| items_of(list)).any(|item| name == self.text[item].trim_matches(['"', '\''])) {
            return;
        }
        let name = quote(&name);
        let Some(first) = lists.first() else { return self.add_metadata(&format!("prepend {key} = [{name}]")) };
        let (list, items) = (first.value.clone(), items_of(first));
        if !self.text[list.clone()].starts_with('[') {
            // `None`, or one name without brackets.
            let names: Vec<&str> = items.into_iter().map(|item| &self.text[item]).chain([name.as_str()]).collect();
            let bracketed = format!("[{}]", names.join(", "));
            self.text.replace_range(list, &bracketed);
        } else if items.is_empty() {
            self.text.insert_str(list.start + 1, &name);
        } else {
            self.insert_item(list, &items, items.len(), &name);
        }
    }

    /// The last selection for `set`, with the `variants` that holds it and how many that holds.
    fn selection(&self, set: Token) -> Option<(Entry, Entry, usize)> {
        self.metadata_named("variants").into_iter().rev().find_map(|variants| {
            let selections = outline::entries(self.text, variants.value.clone());
            Some((selections.iter().rfind(|selection| selection.key == set)?.clone(), variants, selections.len()))
        })
    }

    pub(super) fn select_variant(&mut self, set: Token, choice: Token) {
        if let Some((selection, ..)) = self.selection(set) {
            return self.text.replace_range(selection.value, &quote(&choice));
        }
        let statement =
            format!("string {} = {}", if is_identifier(&set) { set.to_string() } else { quote(&set) }, quote(&choice));
        match self.metadata_named("variants").pop() {
            Some(variants) => {
                let last = outline::entries(self.text, variants.value.clone()).pop();
                self.insert_last(variants.value, last.map(|last| last.range), &statement);
            }
            None => self.add_metadata(&format!("variants = {{\n\t{statement}\n}}")),
        }
    }

    pub(super) fn remove_selection(&mut self, set: Token) -> Result<()> {
        self.selection(set)
            .ok_or_else(|| RefusalKind::NotFound.because(format!("the layer selects nothing for `{set}`")))?;
        while let Some((selection, variants, count)) = self.selection(set) {
            self.remove(if count == 1 { variants.range } else { selection.range }, b';');
        }
        let outline = self.outline();
        let is_empty = |parentheses: &std::ops::Range<usize>| {
            self.text[parentheses.clone()].trim_matches(['(', ')']).trim().is_empty()
        };
        if let Some(parentheses) = outline.metadata.filter(is_empty) {
            self.text.replace_range(self.text[..parentheses.start].trim_end_matches(' ').len()..parentheses.end, "");
        }
        Ok(())
    }
}
