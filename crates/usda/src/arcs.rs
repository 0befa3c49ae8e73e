//! The metadata that composition reads, and the list syntax that it shares with targets.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use usdlook_diagnostic::Span;
use usdlook_sdf::{
    Dictionary, LayerOffset, ListOpKind, Path, PrimId, Reference, Relocate, Scalar, SubLayer, Text, Token, ValueType,
    VariantSelection, is_variant_name,
};

use crate::fault::{Fault, Scan, excerpt};
use crate::fields::Owner;
use crate::parser::Parser;

pub(crate) type Items<T> = SmallVec<[(T, Span); 1]>;

/// The first item whose key an earlier one has, and that earlier one.
pub(crate) fn repeated<T, K: Eq + Hash>(items: &[(T, Span)], key: impl Fn(&T) -> K) -> Option<(Span, Span)> {
    if items.len() < 2 {
        return None;
    }
    let mut seen = FxHashMap::default();
    items.iter().find_map(|(item, span)| seen.insert(key(item), *span).map(|first| (*span, first)))
}

fn distinct<T, K: Eq + Hash>(items: Items<T>, key: impl Fn(&T) -> K) -> Scan<Items<T>> {
    match repeated(&items, key) {
        Some((again, first)) => Err(Fault::new(again, "this item is in the list twice").related(first, "first here")),
        None => Ok(items),
    }
}

pub(crate) fn check_variant_name(name: &str, span: Span) -> Scan<()> {
    match is_variant_name(name) {
        true => Ok(()),
        false => {
            Err(Fault::new(span, format!("`{}` is not a valid name for a variant or a variant set", excerpt(name)))
                .help("use letters, digits, `_`, `-` and `|`"))
        }
    }
}

impl Parser<'_> {
    /// Reads the value of `key` if the field is one that specs have a member for.
    pub(crate) fn composition_item(&mut self, owner: Owner, prim: PrimId, op: ListOpKind, key: &str) -> Scan<bool> {
        match (owner, key, op) {
            (Owner::Prim, "apiSchemas", _) => {
                let items = self.field_items(op, Self::quoted_token)?;
                // Pixar drops a list that repeats an item, without rejecting the layer.
                if repeated(&items, |name| *name).is_none() {
                    self.builder.prim_mut(prim).api_schemas.set(op, items);
                }
            }
            (Owner::Prim, "references" | "payload", _) => {
                let is_reference = key == "references";
                let items = distinct(self.edited_items(op, |parser| parser.reference(is_reference))?, |item| {
                    let data = (!item.custom_data.is_empty()).then(|| format!("{:?}", item.custom_data));
                    (item.asset.clone(), item.prim, item.offset.offset.to_bits(), item.offset.scale.to_bits(), data)
                })?;
                let arcs = self.builder.prim_mut(prim).arcs_mut();
                if is_reference { &mut arcs.references } else { &mut arcs.payloads }.set(op, items);
            }
            (Owner::Prim, "inherits" | "specializes", _) => {
                let spec = self.builder.prim(prim).path;
                let items = self.path_items(op, |parser| parser.prim_path(spec))?;
                let arcs = self.builder.prim_mut(prim).arcs_mut();
                if key == "inherits" { &mut arcs.inherits } else { &mut arcs.specializes }.set(op, items);
            }
            (Owner::Prim, "variantSets", _) => {
                let items = distinct(self.names()?, |name| *name)?;
                items.iter().try_for_each(|(name, span)| check_variant_name(name, *span))?;
                self.builder.prim_mut(prim).arcs_mut().variant_set_names.set(op, items);
            }
            (Owner::Prim, "variants", ListOpKind::Explicit) => self.variant_selections(prim)?,
            (Owner::Layer, "subLayers", ListOpKind::Explicit) => self.sublayers()?,
            (Owner::Layer, "relocates", ListOpKind::Explicit) => self.relocates()?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// One item, or any number in brackets.
    fn items<T>(&mut self, mut item: impl FnMut(&mut Self) -> Scan<T>) -> Scan<Items<T>> {
        let mut items = Items::new();
        let bracketed = self.scanner.peek() == b'[';
        let mut more = !bracketed || self.scanner.first_item(b'[', b']')?;
        while more {
            let start = self.scanner.at;
            items.push((item(self)?, self.scanner.since(start)));
            more = bracketed && self.scanner.next_item(b']')?;
        }
        Ok(items)
    }

    fn edited_items<T>(&mut self, op: ListOpKind, item: impl FnMut(&mut Self) -> Scan<T>) -> Scan<Items<T>> {
        let start = self.scanner.at;
        let items = if self.scanner.eat_word("None") { Items::new() } else { self.items(item)? };
        if items.is_empty() && op != ListOpKind::Explicit {
            return Err(Fault::new(self.scanner.since(start), format!("`{}` needs at least one item", op.keyword())));
        }
        Ok(items)
    }

    pub(crate) fn path_items(
        &mut self,
        op: ListOpKind,
        item: impl FnMut(&mut Self) -> Scan<Path>,
    ) -> Scan<Items<Path>> {
        distinct(self.edited_items(op, item)?, |path| *path)
    }

    /// One quoted name, or at least one in brackets.
    pub(crate) fn names(&mut self) -> Scan<Items<Token>> {
        let start = self.scanner.at;
        let names = self.items(Self::quoted_token)?;
        if names.is_empty() {
            Err(Fault::new(self.scanner.since(start), "this list cannot be empty"))
        } else {
            Ok(names)
        }
    }

    pub(crate) fn quoted_token(&mut self) -> Scan<Token> {
        let text = self.scanner.string()?;
        Ok(Token::new(&text))
    }

    fn reference(&mut self, takes_custom_data: bool) -> Scan<Reference> {
        let start = self.scanner.at;
        let mut asset = Text::default();
        if self.scanner.peek() != b'<' {
            // Many prims in a row name one asset, and then share its text.
            let path = self.scanner.asset()?;
            self.last_asset.take_if(|last| last.as_str() != path);
            asset = self.last_asset.get_or_insert_with(|| path.into()).clone();
            if asset.is_empty() {
                return Err(Fault::new(self.scanner.since(start), "the asset path is empty")
                    .help("leave out `@@` to refer to a prim of this layer"));
            }
        }
        let prim = if self.scanner.pad_to(b'<') { self.optional_prim_path(None)? } else { None };
        let (offset, custom_data) = self.arc_parameters(takes_custom_data)?;
        Ok(Reference { asset, prim, offset, custom_data })
    }

    /// `(offset = 1; scale = 2)`, if it is there.
    fn arc_parameters(&mut self, takes_custom_data: bool) -> Scan<(LayerOffset, Dictionary)> {
        let (mut offset, mut custom_data) = (LayerOffset::IDENTITY, Dictionary::new());
        let scanner = &mut self.scanner;
        let mut more = scanner.pad_to(b'(') && scanner.first_item(b'(', b')')?;
        while more {
            let key = scanner.peek_word();
            if !matches!((key, takes_custom_data), ("offset" | "scale", _) | ("customData", true)) {
                return Err(scanner.expected("`offset` or `scale`"));
            }
            scanner.word();
            scanner.expect_padded(b'=')?;
            match key {
                "offset" => offset.offset = scanner.real()?,
                "scale" => offset.scale = scanner.real()?,
                _ => custom_data = scanner.dictionary()?,
            }
            more = scanner.next_statement(b')')?;
        }
        Ok((offset, custom_data))
    }

    fn variant_selections(&mut self, prim: PrimId) -> Scan<()> {
        let mut selections = Vec::new();
        let mut more = self.scanner.first_item(b'{', b'}')?;
        while more {
            let head = self.scanner.entry_head()?;
            if head.ty != Some(ValueType::single(Scalar::String)) {
                return Err(Fault::new(head.type_span, "a variant selection must have the type `string`"));
            }
            let start = self.scanner.at;
            let (choice, span) = (self.quoted_token()?, self.scanner.since(start));
            if !(choice.len() > 2 && choice.starts_with('`') && choice.ends_with('`')) {
                check_variant_name(&choice, span)?;
            }
            selections.push(VariantSelection { set: head.key, choice, span });
            more = self.scanner.next_statement(b'}')?;
        }
        let all = &mut self.builder.prim_mut(prim).arcs_mut().variant_selections;
        all.extend(selections);
        if all.len() > 1 {
            let last: FxHashMap<Token, Span> = all.iter().map(|selection| (selection.set, selection.span)).collect();
            all.retain(|selection| last[&selection.set] == selection.span);
        }
        Ok(())
    }

    fn sublayers(&mut self) -> Scan<()> {
        let mut sublayers = Vec::new();
        let mut more = self.scanner.first_item(b'[', b']')?;
        while more {
            let start = self.scanner.at;
            let (asset, span) = (Text::from(self.scanner.asset()?), self.scanner.since(start));
            sublayers.push(SubLayer { asset, span, offset: self.arc_parameters(false)?.0 });
            more = self.scanner.next_item(b']')?;
        }
        self.builder.sublayers = sublayers;
        Ok(())
    }

    fn relocates(&mut self) -> Scan<()> {
        let mut relocates = Vec::new();
        let mut more = self.scanner.first_item(b'{', b'}')?;
        while more {
            let start = self.scanner.at;
            let source = if self.eat_path_above_root() { None } else { Some(self.prim_path(Path::root())?) };
            self.scanner.expect_padded(b':')?;
            let target = if self.eat_path_above_root() { None } else { self.optional_prim_path(Some(Path::root()))? };
            relocates.extend(source.map(|source| Relocate { source, target, span: self.scanner.since(start) }));
            more = self.scanner.next_item(b'}')?;
        }
        self.builder.prim_mut(PrimId::ROOT).arcs_mut().relocates = relocates.into();
        Ok(())
    }
}
