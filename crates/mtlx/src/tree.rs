//! The elements of a document and of the files that it includes, which upgrades change in place.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use usdlook_diagnostic::{Diagnostic, Location, SourceFile, Span};

/// Owns the text that a [`Tree`] borrows.
#[derive(Default)]
pub(crate) struct Arena {
    files: boxcar::Vec<Arc<SourceFile>>,
    strings: boxcar::Vec<String>,
}

/// The files of a document. Their texts are numbered end to end, so that one span says which file it is in.
#[derive(Clone, Default)]
pub(crate) struct Sources {
    /// With the offset at which each starts.
    files: Vec<(u32, Arc<SourceFile>)>,
}

impl Sources {
    pub(crate) fn end(&self) -> usize {
        self.files.last().map_or(0, |(start, file)| *start as usize + file.text().len() + 1)
    }

    pub(crate) fn location(&self, span: Span) -> Location {
        let (start, file) = &self.files[self.files.partition_point(|(start, _)| *start <= span.start) - 1];
        Location::new(file, Span { start: span.start - start, end: span.end - start })
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        self.files.iter().map(|(_, file)| file)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ElementId(u32);

#[derive(Clone, Copy)]
pub(crate) struct Attribute<'a> {
    pub key: &'a str,
    pub value: &'a str,
    /// What lies between the quotes.
    pub span: Span,
}

/// Where an element is written. One that an upgrade adds has the spans of the element that it is made for.
#[derive(Clone, Copy, Default)]
pub(crate) struct Syntax {
    /// The start tag.
    pub tag: Span,
    pub category: Span,
    /// What lies between the quotes of `name`; without one, the category.
    pub name: Span,
    /// Just past the end tag.
    pub end: u32,
}

#[derive(Default)]
pub(crate) struct Element<'a> {
    pub category: &'a str,
    name: &'a str,
    /// All but `name`.
    pub attributes: Vec<Attribute<'a>>,
    pub syntax: Syntax,
    parent: Option<ElementId>,
    first_child: Option<ElementId>,
    last_child: Option<ElementId>,
    previous: Option<ElementId>,
    next: Option<ElementId>,
}

impl<'a> Element<'a> {
    pub(crate) fn name(&self) -> &'a str {
        self.name
    }

    pub(crate) fn parent(&self) -> Option<ElementId> {
        self.parent
    }

    pub(crate) fn attribute(&self, key: &str) -> Option<&Attribute<'a>> {
        self.attributes.iter().find(|attribute| attribute.key == key)
    }

    /// `None` for an empty attribute too, which to MaterialX is nearly always the same as none.
    pub(crate) fn get(&self, key: &str) -> Option<&'a str> {
        self.attribute(key).map(|attribute| attribute.value).filter(|value| !value.is_empty())
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// Empty where there is none.
    pub(crate) fn type_name(&self) -> &'a str {
        self.get("type").unwrap_or_default()
    }

    /// From `<` to the quote that ends the name.
    pub(crate) fn header(&self) -> Span {
        let Syntax { tag, category, name, .. } = self.syntax;
        Span { start: tag.start, end: if name == category { name.end } else { name.end + 1 } }
    }

    /// The text of an attribute, or the element's name if it has no such attribute.
    pub(crate) fn span_of(&self, key: &str) -> Span {
        self.attribute(key).map_or(self.syntax.name, |attribute| attribute.span)
    }

    pub(crate) fn set(&mut self, key: &'a str, value: &'a str) {
        match self.attributes.iter_mut().find(|attribute| attribute.key == key) {
            Some(attribute) => attribute.value = value,
            None => self.attributes.push(Attribute { key, value, span: self.syntax.name }),
        }
    }

    /// Sets an attribute to one that is written elsewhere, or under another key.
    pub(crate) fn set_from(&mut self, key: &'a str, other: Attribute<'a>) {
        self.remove(key);
        self.attributes.push(Attribute { key, ..other });
    }

    pub(crate) fn remove(&mut self, key: &str) -> Option<Attribute<'a>> {
        let place = self.attributes.iter().position(|attribute| attribute.key == key)?;
        Some(self.attributes.remove(place))
    }

    pub(crate) fn rename_attribute(&mut self, old: &str, new: &'a str) {
        if let Some(attribute) = self.remove(old) {
            self.set_from(new, attribute);
        }
    }
}

pub(crate) struct Tree<'a> {
    arena: &'a Arena,
    pub sources: Sources,
    elements: Vec<Element<'a>>,
    by_name: FxHashMap<(ElementId, &'a str), ElementId>,
    /// Where the search for a free name goes on.
    last_free_names: FxHashMap<(ElementId, &'a str), &'a str>,
}

impl<'a> Index<ElementId> for Tree<'a> {
    type Output = Element<'a>;

    fn index(&self, id: ElementId) -> &Element<'a> {
        &self.elements[id.0 as usize]
    }
}

impl IndexMut<ElementId> for Tree<'_> {
    fn index_mut(&mut self, id: ElementId) -> &mut Self::Output {
        &mut self.elements[id.0 as usize]
    }
}

impl<'a> Tree<'a> {
    pub(crate) fn new(arena: &'a Arena) -> Self {
        let (sources, elements, by_name, last_free_names) = Default::default();
        Self { arena, sources, elements, by_name, last_free_names }
    }

    pub(crate) fn len(&self) -> usize {
        self.elements.len()
    }

    /// Gives the file's text, and the offset at which its spans start.
    pub(crate) fn add_file(&mut self, file: Arc<SourceFile>) -> (&'a str, usize) {
        let start = self.sources.end();
        self.sources.files.push((start as u32, file.clone()));
        (self.arena.files[self.arena.files.push(file)].text(), start)
    }

    pub(crate) fn keep(&self, text: String) -> &'a str {
        &self.arena.strings[self.arena.strings.push(text)]
    }

    pub(crate) fn diagnostic(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.sources.location(span), message)
    }

    /// An element that has no parent yet.
    pub(crate) fn create(&mut self, category: &'a str, name: &'a str, syntax: Syntax) -> ElementId {
        self.elements.push(Element { category, name, syntax, ..Element::default() });
        ElementId(self.elements.len() as u32 - 1)
    }

    /// Makes `id` the last child of `parent`. Fails with the child that has its name.
    pub(crate) fn append(&mut self, parent: ElementId, id: ElementId) -> Result<(), ElementId> {
        let holder = *self.by_name.entry((parent, self.elements[id.0 as usize].name)).or_insert(id);
        if holder != id {
            return Err(holder);
        }
        self.link(parent, id, None);
        Ok(())
    }

    fn link(&mut self, parent: ElementId, id: ElementId, next: Option<ElementId>) {
        let previous = match next {
            Some(next) => self[next].previous.replace(id),
            None => self[parent].last_child.replace(id),
        };
        match previous {
            Some(previous) => self[previous].next = Some(id),
            None => self[parent].first_child = Some(id),
        }
        (self[id].parent, self[id].previous, self[id].next) = (Some(parent), previous, next);
    }

    fn unlink(&mut self, id: ElementId) -> Option<ElementId> {
        let (parent, previous, next) = (self[id].parent.take()?, self[id].previous, self[id].next);
        match previous {
            Some(previous) => self[previous].next = next,
            None => self[parent].first_child = next,
        }
        match next {
            Some(next) => self[next].previous = previous,
            None => self[parent].last_child = previous,
        }
        Some(parent)
    }

    pub(crate) fn remove(&mut self, id: ElementId) {
        if let Some(parent) = self.unlink(id) {
            self.by_name.remove(&(parent, self[id].name));
        }
    }

    pub(crate) fn remove_child(&mut self, parent: ElementId, name: &str) -> Option<ElementId> {
        let child = self.child(parent, name)?;
        self.remove(child);
        Some(child)
    }

    /// Does nothing unless both have one parent.
    pub(crate) fn move_before(&mut self, id: ElementId, sibling: ElementId) {
        if id != sibling
            && self[id].parent == self[sibling].parent
            && let Some(parent) = self.unlink(id)
        {
            self.link(parent, id, Some(sibling));
        }
    }

    /// Does nothing if a sibling has the name.
    pub(crate) fn rename(&mut self, id: ElementId, name: &'a str) {
        if let Some(parent) = self[id].parent {
            if self.child(parent, name).is_some() {
                return;
            }
            self.by_name.remove(&(parent, self[id].name));
            self.by_name.insert((parent, name), id);
        }
        self[id].name = name;
    }

    /// The name that MaterialX gives a new child: `wanted`, or else `wanted2`, `wanted3` and so on.
    pub(crate) fn free_name(&mut self, parent: ElementId, wanted: &'a str) -> &'a str {
        let mut name = self.last_free_names.get(&(parent, wanted)).copied().unwrap_or(wanted);
        while self.child(parent, name).is_some() {
            let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
            name = self.keep(match name[stem.len()..].parse::<u32>() {
                Ok(number) => format!("{stem}{}", u64::from(number) + 1),
                Err(_) => format!("{name}2"),
            });
        }
        self.last_free_names.insert((parent, wanted), name);
        name
    }

    pub(crate) fn child(&self, parent: ElementId, name: &str) -> Option<ElementId> {
        let by_name: &FxHashMap<(ElementId, &str), ElementId> = &self.by_name;
        by_name.get(&(parent, name)).copied()
    }

    pub(crate) fn child_of(&self, parent: ElementId, category: &str, name: &str) -> Option<ElementId> {
        self.child(parent, name).filter(|&child| self[child].category == category)
    }

    pub(crate) fn children(&self, parent: ElementId) -> impl Iterator<Item = ElementId> + Clone + use<'_, 'a> {
        std::iter::successors(self[parent].first_child, |&child| self[child].next)
    }

    pub(crate) fn children_of(
        &self,
        parent: ElementId,
        category: &'static str,
    ) -> impl Iterator<Item = ElementId> + Clone + use<'_, 'a> {
        self.children(parent).filter(move |&child| self[child].category == category)
    }

    /// The element, then each parent.
    pub(crate) fn ancestors(&self, id: ElementId) -> impl Iterator<Item = ElementId> + use<'_, 'a> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    /// All elements below `root`, in the order of the text.
    pub(crate) fn descendants(&self, root: ElementId) -> Vec<ElementId> {
        let after = |&id: &ElementId| {
            let below_root = self.ancestors(id).take_while(|&above| above != root);
            self[id].first_child.or_else(|| below_root.filter_map(|above| self[above].next).next())
        };
        std::iter::successors(self[root].first_child, after).collect()
    }
}
