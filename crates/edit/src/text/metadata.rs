//! Edits to the header and the metadata of a layer, a prim or a variant.

use std::ops::Range;

use usdlook_sdf::{ListOpKind, Path, Scalar, Token, Value, ValueType, is_identifier};
use usdlook_usda::outline::{self, Entry};
use usdlook_usda::{parse_literal, quote, quote_asset};

use super::layout::Spec;
use crate::op::has_references;
use crate::refusal::Result;
use crate::{Refusal, RefusalKind};

impl Spec<'_> {
    pub(super) fn metadata(&self) -> Vec<Entry> {
        self.outline().metadata.map(|parentheses| outline::entries(self.text, parentheses)).unwrap_or_default()
    }

    fn metadata_named(&self, key: &str) -> Vec<Entry> {
        self.metadata().into_iter().filter(|entry| entry.key == key).collect()
    }

    fn add_metadata(&mut self, statement: &str) {
        let outline = self.outline();
        let (header_end, parentheses) = (outline.header_end, outline.metadata);
        let parentheses = parentheses.unwrap_or_else(|| {
            // A layer's header is a comment, so its parentheses start a line.
            let (at, gap) = match self.is_layer {
                true => (self.text.find(['\r', '\n']).unwrap_or(self.text.len()), self.style.line_end),
                false => (header_end, " "),
            };
            self.text.insert_str(at, &format!("{gap}()"));
            at + gap.len()..at + gap.len() + 2
        });
        self.insert_last(parentheses, self.metadata().pop().map(|last| last.range), statement);
    }

    /// Without a value, removes the field.
    pub(super) fn set_field(&mut self, key: Token, value: Option<&str>) -> Result<()> {
        match (self.outline().metadata, value) {
            (Some(parentheses), _) => self.set_entry(parentheses, key, value),
            (None, Some(value)) => {
                self.add_metadata(&format!("{key} = {value}"));
                Ok(())
            }
            (None, None) => Err(no_such_field(key)),
        }
    }

    /// Sets or removes a field between `parentheses`, which go if nothing is left in them.
    pub(super) fn set_entry(&mut self, mut parentheses: Range<usize>, key: Token, value: Option<&str>) -> Result<()> {
        let entries = outline::entries(self.text, parentheses.clone());
        let last = entries.last().map(|last| last.range.clone());
        let named: Vec<Entry> = entries.into_iter().filter(|entry| entry.key == key).collect();
        match (named.last(), value) {
            (Some(old), Some(value)) => self.text.replace_range(old.value.clone(), value),
            (None, Some(value)) => self.insert_last(parentheses, last, &format!("{key} = {value}")),
            (None, None) => return Err(no_such_field(key)),
            (Some(_), None) => {
                let after = self.text.len() - parentheses.end;
                for entry in named.into_iter().rev() {
                    self.remove(entry.range, b';');
                }
                parentheses.end = self.text.len() - after;
                self.drop_if_empty(parentheses);
            }
        }
        Ok(())
    }

    fn drop_if_empty(&mut self, parentheses: Range<usize>) {
        if !self.text[parentheses.clone()].trim_matches(['(', ')']).trim().is_empty() {
            return;
        }
        if self.is_layer {
            self.remove(parentheses, b';');
        } else {
            self.text.replace_range(self.text[..parentheses.start].trim_end_matches(' ').len()..parentheses.end, "");
        }
    }

    /// Replaces the word between the specifier and the name, or adds one.
    pub(super) fn set_type_name(&mut self, type_name: Token) {
        let specifier_end = self.text.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or_default();
        let name_start = self.text.find(['"', '\'']).unwrap_or(specifier_end);
        let between = &self.text[specifier_end..name_start];
        let (start, old) = (name_start - between.trim_start().len(), between.trim().len());
        if old == 0 {
            self.text.insert_str(specifier_end, &format!(" {type_name}"));
        } else {
            self.text.replace_range(start..start + old, &type_name);
        }
    }

    /// The values of the fields that name other layers.
    pub(super) fn arcs(&self) -> Vec<Range<usize>> {
        let names_layers = |entry: &Entry| matches!(&*entry.key, "subLayers" | "references" | "payload" | "clips");
        self.metadata().into_iter().filter(names_layers).map(|entry| entry.value).collect()
    }

    /// `places` are in the order of the text.
    pub(super) fn replace_asset_path(&mut self, places: Vec<Range<usize>>, from: &str, to: &str) -> Result<()> {
        let wanted = Value::text(Scalar::Asset, from);
        let (mut replaced, mut done) = (String::new(), 0);
        for path in places.into_iter().flat_map(|place| outline::asset_paths(self.text, place)) {
            if parse_literal(&self.text[path.clone()], ValueType::single(Scalar::Asset)).is_ok_and(|old| old == wanted)
            {
                replaced.extend([&self.text[done..path.start], &quote_asset(to)]);
                done = path.end;
            }
        }
        if done == 0 {
            return Err(RefusalKind::NotFound.because("the layer has no such asset path"));
        }
        self.text.replace_range(..done, &replaced);
        Ok(())
    }

    pub(super) fn add_specializes(&mut self, prim: Path) -> Result<()> {
        if !self.metadata_named("specializes").is_empty() {
            return Err(crate::op::has_specializes());
        }
        self.add_metadata(&format!("prepend specializes = <{prim}>"));
        Ok(())
    }

    pub(super) fn add_reference(&mut self, asset: &str, prim: Path) -> Result<()> {
        if !self.metadata_named("references").is_empty() {
            return Err(has_references());
        }
        let asset = if asset.is_empty() { String::new() } else { quote_asset(asset) };
        self.add_metadata(&format!("prepend references = {asset}<{prim}>"));
        Ok(())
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
        if let Some(parentheses) = self.outline().metadata {
            self.drop_if_empty(parentheses);
        }
        Ok(())
    }
}

pub(super) fn no_such_field(key: Token) -> Refusal {
    RefusalKind::NotFound.because(format!("the layer has no `{key}` there"))
}
