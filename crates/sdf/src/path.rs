use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::Token;
use crate::trie::{Link, find_or_add};

/// One step of a [`Path`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Element {
    Root,
    Property(Token),
    Prim(Token),
    Variant { set: Token, choice: Token },
}

/// An interned absolute path to a prim, variant or property. Readers anchor relative paths as they read them.
#[derive(Clone, Copy)]
pub struct Path(&'static Node);

/// With so many, a node fills one cache line.
const FORKS: usize = 3;

/// The children of a node form a trie of their own, so finding one touches only memory that was allocated beside it.
pub(crate) struct Node {
    parent: Option<Path>,
    kind: Kind,
    /// The name or the variant set, and the choice.
    names: [Option<Token>; 2],
    elements: u32,
    prim_depth: u16,
    has_variant: bool,
    first_child: Link<Node>,
    siblings: [Link<Node>; FORKS],
}

/// An [`Element`] without its names, which packs tighter.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Root,
    Property,
    Prim,
    Variant,
}

impl Element {
    #[inline]
    fn packed(self) -> (Kind, [Option<Token>; 2]) {
        match self {
            Self::Root => (Kind::Root, [None, None]),
            Self::Property(name) => (Kind::Property, [Some(name), None]),
            Self::Prim(name) => (Kind::Prim, [Some(name), None]),
            Self::Variant { set, choice } => (Kind::Variant, [Some(set), Some(choice)]),
        }
    }
}

static ROOT: Node = Node::root();

impl Node {
    const fn root() -> Self {
        let (first_child, siblings) = (Link::new(), [const { Link::new() }; FORKS]);
        Self {
            parent: None,
            kind: Kind::Root,
            names: [None; 2],
            elements: 0,
            prim_depth: 0,
            has_variant: false,
            first_child,
            siblings,
        }
    }

    #[inline(never)]
    fn below(parent: Path, element: Element) -> &'static Self {
        crate::interned::count(size_of::<Self>());
        let (kind, names) = element.packed();
        Box::leak(Box::new(Self {
            parent: Some(parent),
            kind,
            names,
            elements: parent.0.elements + 1,
            prim_depth: parent.0.prim_depth.saturating_add(matches!(element, Element::Prim(_)).into()),
            has_variant: parent.0.has_variant || matches!(element, Element::Variant { .. }),
            ..Self::root()
        }))
    }
}

impl Path {
    #[inline]
    pub fn root() -> Path {
        Path(&ROOT)
    }

    #[inline(always)]
    pub fn append(self, element: Element) -> Path {
        // A prim with many siblings mostly has a name of its own, which leads to its path without a search among them.
        if let Element::Prim(name) = element {
            let first = name.first_path().get_or_init(|| Node::below(self, element));
            if first.parent == Some(self) {
                return Path(first);
            }
        }
        let route = FxBuildHasher.hash_one(element) as usize;
        let has_element = |node: &Node| (node.kind, node.names) == element.packed();
        Path(find_or_add(&self.0.first_child, route, |node| &node.siblings, has_element, || Node::below(self, element)))
    }

    #[inline]
    pub fn child(self, name: Token) -> Path {
        self.append(Element::Prim(name))
    }

    #[inline]
    pub fn property(self, name: Token) -> Path {
        self.append(Element::Property(name))
    }

    pub fn variant(self, set: Token, choice: Token) -> Path {
        self.append(Element::Variant { set, choice })
    }

    /// The path without its last element, which may be a variant selection.
    #[inline]
    pub fn parent(self) -> Option<Path> {
        self.0.parent
    }

    #[inline]
    pub fn element(self) -> Element {
        match (self.0.kind, self.0.names) {
            (Kind::Prim, [Some(name), _]) => Element::Prim(name),
            (Kind::Property, [Some(name), _]) => Element::Property(name),
            (Kind::Variant, [Some(set), Some(choice)]) => Element::Variant { set, choice },
            _ => Element::Root,
        }
    }

    /// The name of the prim or property; empty for the root.
    #[inline]
    pub fn name(self) -> Token {
        match (self.element(), self.0.parent) {
            (Element::Prim(name) | Element::Property(name), _) => name,
            (_, Some(parent)) => parent.name(),
            (_, None) => Token::default(),
        }
    }

    #[inline]
    pub fn is_root(self) -> bool {
        self.0.parent.is_none()
    }

    #[inline]
    pub fn is_prim(self) -> bool {
        self.0.kind == Kind::Prim
    }

    #[inline]
    pub fn is_property(self) -> bool {
        self.0.kind == Kind::Property
    }

    #[inline]
    pub fn has_variant(self) -> bool {
        self.0.has_variant
    }

    /// How many elements follow the root.
    #[inline]
    pub fn element_count(self) -> usize {
        self.0.elements as usize
    }

    /// How many prim names the path holds.
    #[inline]
    pub fn prim_depth(self) -> usize {
        self.0.prim_depth.into()
    }

    /// The owner of a property; any other path as it is.
    #[inline]
    pub fn prim_path(self) -> Path {
        self.0.parent.filter(|_| self.is_property()).unwrap_or(self)
    }

    /// This path, then each parent up to the root.
    pub fn ancestors(self) -> impl Iterator<Item = Path> {
        std::iter::successors(Some(self), |path| path.parent())
    }

    #[inline]
    pub fn starts_with(self, prefix: Path) -> bool {
        let extra = self.0.elements.checked_sub(prefix.0.elements);
        extra.and_then(|extra| self.ancestors().nth(extra as usize)) == Some(prefix)
    }

    /// The last `count` elements, first to last.
    fn tail(self, count: usize) -> SmallVec<[Element; 8]> {
        let mut elements: SmallVec<_> = self.ancestors().take(count).map(Path::element).collect();
        elements.reverse();
        elements
    }

    /// The elements after the root, first to last.
    pub fn elements(self) -> impl Iterator<Item = Element> {
        self.tail(self.element_count()).into_iter()
    }

    /// `None` unless the path starts with `old`.
    pub fn replace_prefix(self, old: Path, new: Path) -> Option<Path> {
        fn moved(path: Path, old: Path, new: Path) -> Option<Path> {
            if path.0.elements <= old.0.elements {
                return (path == old).then_some(new);
            }
            Some(moved(path.parent()?, old, new)?.append(path.element()))
        }
        if old == new { self.starts_with(old).then_some(self) } else { moved(self, old, new) }
    }

    #[inline]
    pub fn without_variants(self) -> Path {
        if !self.has_variant() {
            return self;
        }
        let clean = self.ancestors().find(|path| !path.has_variant()).unwrap_or(Path::root());
        let tail = self.tail(self.element_count() - clean.element_count());
        tail.into_iter().filter(|element| !matches!(element, Element::Variant { .. })).fold(clean, Path::append)
    }
}

impl PartialEq for Path {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Path {}

impl Hash for Path {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl Ord for Path {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other { Ordering::Equal } else { self.elements().cmp(other.elements()) }
    }
}

impl PartialOrd for Path {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("/")?;
        let mut after_prim = false;
        for element in self.elements() {
            match element {
                Element::Root => {}
                Element::Prim(name) => write!(f, "{}{name}", if after_prim { "/" } else { "" })?,
                Element::Property(name) => write!(f, ".{name}")?,
                Element::Variant { set, choice } => write!(f, "{{{set}={choice}}}")?,
            }
            after_prim = matches!(element, Element::Prim(_));
        }
        Ok(())
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{self}>")
    }
}

#[cfg(test)]
mod tests {
    use super::Path;

    fn path(text: &str) -> Path {
        text.parse().unwrap()
    }

    #[test]
    fn threads_that_race_get_one_path_for_each_place_of_a_name() {
        let texts: Vec<String> = (0..3000).map(|n| format!("/Group{}/Shared{}", n % 3, n / 3)).collect();
        let intern = || texts.iter().map(|text| path(text)).collect::<Vec<_>>();
        let [first, second] = std::thread::scope(|scope| [scope.spawn(intern), scope.spawn(intern)].map(|t| t.join()));
        let first = first.unwrap();
        assert!(first == second.unwrap());
        assert!(first.iter().map(Path::to_string).eq(texts));
    }

    #[test]
    fn prefixes_and_variants() {
        let inner = path("/A{look=red}B/C.x");
        assert_eq!(inner.to_string(), "/A{look=red}B/C.x");
        assert_eq!(inner.without_variants(), path("/A/B/C.x"));
        assert_eq!(inner.replace_prefix(path("/A{look=red}"), path("/Z")), Some(path("/Z/B/C.x")));
        assert_eq!(inner.replace_prefix(path("/A/B"), path("/Z")), None);
        assert_eq!((inner.prim_depth(), inner.element_count()), (3, 5));
    }
}
