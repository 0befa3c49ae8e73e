//! Copies specs to other paths, and changes the paths that they hold.

use rustc_hash::FxHashSet;
use usdlook_sdf::{Element, ListItem, ListOp, ListOpKind, Path, Token, token};

use super::{Editor, LayerItem, child_fields, listing};
use crate::encode::Encoder;
use crate::fields::LISTS;
use crate::rep::kind;
use crate::tables::Spec;
use crate::{Error, Result};

/// Gives the paths that take the place of one; `None` for one that stays.
type Replace<'a> = &'a dyn Fn(Path) -> Option<Vec<Path>>;

/// `None` if no path is replaced. No list gets a path twice.
fn replaced(list: &ListOp<Path>, replace: Replace) -> Option<ListOp<Path>> {
    let replacements: Vec<_> = list.items.iter().map(|item| replace(item.value)).collect();
    if replacements.iter().all(Option::is_none) {
        return None;
    }
    let staying = list.items.iter().zip(&replacements).filter(|(_, replacement)| replacement.is_none());
    let mut listed: FxHashSet<_> = staying.map(|(item, _)| (item.kind, item.value)).collect();
    let mut items = Vec::new();
    for (item, replacement) in list.items.iter().zip(replacements) {
        match replacement {
            None => items.push(item.clone()),
            Some(paths) => {
                let new = paths.into_iter().filter(|&path| listed.insert((item.kind, path)));
                items.extend(new.map(|value| ListItem { value, ..item.clone() }));
            }
        }
    }
    Some(ListOp { explicit: list.explicit, items: items.into() })
}

impl Editor {
    /// The spec at `top` and all that are listed below it, parents first.
    pub(super) fn subtree(&self, top: Path) -> Result<Vec<Path>> {
        let (mut specs, mut seen, mut next) = (vec![top], FxHashSet::default(), 0);
        while let Some(&owner) = specs.get(next) {
            next += 1;
            for field in child_fields() {
                let names = match (self.children.get(&(owner, field)), self.field(owner, field)) {
                    (Some(changed), _) => changed.clone(),
                    (None, Some(stored)) => self.reader().names(stored)?,
                    (None, None) => continue,
                };
                for name in names {
                    let child = match (field.as_str(), owner.element(), owner.parent()) {
                        ("primChildren", ..) => owner.child(name),
                        ("properties", ..) => owner.property(name),
                        ("variantSetChildren", ..) => owner.variant(name, Token::default()),
                        (_, Element::Variant { set, .. }, Some(prim)) => prim.variant(set, name),
                        _ => continue,
                    };
                    if child != top && self.has_spec(child) && seen.insert(child) {
                        specs.push(child);
                    }
                }
            }
        }
        Ok(specs)
    }

    /// Copies a prim, a variant or a property, with all below it, to a free path. The copies share their values with
    /// the originals. Gives their paths.
    pub fn copy(&mut self, from: Path, to: Path) -> Result<Vec<Path>> {
        let refusal = || Error::CannotEdit(format!("`{from}` cannot be copied to `{to}`"));
        let (owner, field, name) = listing(to).ok_or_else(refusal)?;
        if !self.has_spec(from) || self.has_spec(to) {
            return Err(refusal());
        }
        self.unlist_removed();
        let mut copies = Vec::new();
        let originals = self.subtree(from)?;
        self.ensure_spec(owner)?;
        self.children_mut(owner, field)?.push(name);
        for original in originals {
            let copy = original.replace_prefix(from, to).ok_or_else(refusal)?;
            let spec = Spec { path: self.encoder.path(copy), ..self.encoder.file.specs[self.specs[&original]] };
            self.specs.insert(copy, self.encoder.file.specs.len());
            self.encoder.file.specs.push(spec);
            if let Some(samples) = self.samples.get(&original).cloned() {
                self.samples.insert(copy, samples);
            }
            for field in child_fields() {
                if let Some(names) = self.children.get(&(original, field)).cloned() {
                    self.children.insert((copy, field), names);
                }
            }
            copies.push(copy);
        }
        Ok(copies)
    }

    /// Removes `original`. Where its `copy` is a sibling, that takes its place in their order.
    pub fn take_place(&mut self, original: Path, copy: Path) -> Result<()> {
        if let (Some((owner, field, old)), Some((other, _, new))) = (listing(original), listing(copy))
            && owner == other
        {
            let names = self.children_mut(owner, field)?;
            if let [Some(old), Some(new)] = [old, new].map(|wanted| names.iter().position(|&name| name == wanted)) {
                names.swap(old, new);
            }
        }
        self.remove(original)
    }

    /// Replaces paths among the targets or connections of a property, or among the arcs of a prim that stay within
    /// the layer. Tells whether there was one.
    pub fn replace_targets(&mut self, spec: Path, replace: Replace) -> Result<bool> {
        let mut is_changed = false;
        for name in [token!("targetPaths"), token!("connectionPaths"), token!("inheritPaths"), token!("specializes")] {
            let Some(rep) = self.field(spec, name) else { continue };
            let reader = self.reader();
            let list =
                reader.list_op(rep, kind::PATH_LIST_OP, |cursor| reader.path(cursor).map(Path::without_variants))?;
            let Some(list) = replaced(&list, replace) else { continue };
            is_changed = true;
            if spec.is_property() {
                self.set_targets(spec, &list)?;
            } else {
                let value = self.encoder.list_op(kind::PATH_LIST_OP, &list, Encoder::path);
                self.set_field(spec, name, Some(value))?;
            }
        }
        for name in [token!("references"), token!("payload")] {
            is_changed |= self.replace_referenced_prims(spec, name, replace)?;
        }
        Ok(is_changed)
    }

    fn replace_referenced_prims(&mut self, spec: Path, field: Token, replace: Replace) -> Result<bool> {
        let Some(rep) = self.field(spec, field) else { return Ok(false) };
        let (mut bytes, items) = self.layer_items(rep)?;
        let mut is_changed = false;
        for LayerItem { place, asset, prim } in items {
            if asset.is_empty()
                && let Some(&[new]) = prim.and_then(replace).as_deref()
            {
                bytes[place + 4..place + 8].copy_from_slice(&self.encoder.path(new).to_le_bytes());
                is_changed = true;
            }
        }
        if is_changed {
            // Other specs may share the value, so this one gets a copy.
            let copy = self.encoder.append(rep.kind(), 0, &bytes);
            self.set_field(spec, field, Some(copy))?;
        }
        Ok(is_changed)
    }

    /// Has a prim specialize another. Tells whether it could, which it cannot if the prim specializes any.
    pub fn add_specializes(&mut self, spec: Path, prim: Path) -> Result<bool> {
        self.ensure_spec(spec)?;
        if self.field(spec, token!("specializes")).is_some() {
            return Ok(false);
        }
        let mut bytes = Vec::from_iter(LISTS.iter().filter(|list| list.0 == ListOpKind::Prepend).map(|list| list.1));
        bytes.extend(1_u64.to_le_bytes());
        bytes.extend(self.encoder.path(prim).to_le_bytes());
        let value = self.encoder.append(kind::PATH_LIST_OP, 0, &bytes);
        self.set_field(spec, token!("specializes"), Some(value)).map(|()| true)
    }

    /// Gives a prim one prepended reference. Tells whether it could, which it cannot if the prim has references.
    pub fn add_reference(&mut self, spec: Path, asset: &str, prim: Path) -> Result<bool> {
        self.ensure_spec(spec)?;
        if self.field(spec, token!("references")).is_some() {
            return Ok(false);
        }
        let (count, offset, scale, custom_entries) = (1_u64, 0_f64, 1_f64, 0_u64);
        let mut bytes = Vec::from_iter(LISTS.iter().filter(|list| list.0 == ListOpKind::Prepend).map(|list| list.1));
        bytes.extend(count.to_le_bytes());
        bytes.extend(self.encoder.string(asset).to_le_bytes());
        bytes.extend(self.encoder.path(prim).to_le_bytes());
        bytes.extend([offset.to_le_bytes(), scale.to_le_bytes(), custom_entries.to_le_bytes()].concat());
        let value = self.encoder.append(kind::REFERENCE_LIST_OP, 0, &bytes);
        self.set_field(spec, token!("references"), Some(value)).map(|()| true)
    }
}
