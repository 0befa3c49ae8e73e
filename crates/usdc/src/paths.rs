//! The table of paths, stored as a tree in depth-first order.

use usdlook_asset::map_on_threads;
use usdlook_sdf::{Element, MAX_DEPTH, Path, Token};

use crate::compression::{indexes, push_indexes};
use crate::cursor::Cursor;
use crate::tables::threads_for_specs;
use crate::tokens::TokenTable;
use crate::{Error, Result, damaged};

/// What follows a node. A positive jump means a child, and a sibling that many nodes on.
const ONLY_SIBLING: i32 = 0;
const ONLY_CHILD: i32 = -1;
const NEITHER: i32 = -2;

const ELEMENTS_IN_JOB: usize = 4096;

/// A path that is interned only when it is asked for. Most are those of properties, which nothing points at.
#[derive(Clone, Copy)]
pub(crate) struct LazyPath {
    /// The whole path, unless there is a `property`.
    owner: Path,
    property: Option<Token>,
}

impl From<Path> for LazyPath {
    fn from(path: Path) -> Self {
        Self { owner: path.prim_path(), property: path.is_property().then(|| path.name()) }
    }
}

impl LazyPath {
    pub(crate) fn get(self) -> Path {
        self.property.map_or(self.owner, |name| self.owner.property(name))
    }

    /// The path of the prim, and the name of the property if it is one.
    pub(crate) fn split(self) -> (Path, Option<Token>) {
        (self.owner, self.property)
    }

    #[inline]
    fn append(self, text: Token, is_property: bool) -> Self {
        match self.property {
            Some(name) => Self { property: Some(through_target(name, text)), ..self },
            None if is_property => Self { property: Some(text), ..self },
            None => self.child(text),
        }
    }

    fn child(self, text: Token) -> Self {
        let element = match text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')?.split_once('=')) {
            Some((set, choice)) => Element::Variant { set: set.into(), choice: choice.into() },
            None => Element::Prim(text),
        };
        Self { owner: self.owner.append(element), property: None }
    }

    fn is_too_long(self) -> bool {
        let name = self.property.unwrap_or_else(|| self.owner.name());
        self.owner.element_count() + usize::from(self.property.is_some()) > MAX_DEPTH || name.len() > 1 << 16
    }
}

/// A path through a relationship target is kept as a property with that whole name, as it is in text.
#[cold]
fn through_target(property: Token, rest: Token) -> Token {
    let dot = if rest.starts_with(['[', '.']) { "" } else { "." };
    Token::new(&format!("{property}{dot}{rest}"))
}

#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub path: LazyPath,
    pub parent: Option<u32>,
    /// The token of the last element, negated for a property.
    pub element: i32,
}

/// By path index. The empty path has an index but no node.
pub(crate) struct PathTable(pub Vec<Option<Node>>);

impl PathTable {
    pub(crate) fn read(mut cursor: Cursor, tokens: &TokenTable) -> Result<Self> {
        let broken = || damaged("the tree of paths is inconsistent");
        let (length, count) = (cursor.u64()?, cursor.u64()?);
        let (slots, elements) = (indexes(&mut cursor, count)?, indexes(&mut cursor, count)?);
        let jumps = indexes(&mut cursor, count)?;
        if length > count + 1 {
            return Err(broken());
        }
        // A new name is slow to intern, and the paths are then put together on one thread.
        let threads = threads_for_specs(elements.len());
        if threads > 1 {
            map_on_threads(threads, elements.chunks(ELEMENTS_IN_JOB), |elements| {
                elements.iter().for_each(|&element| _ = tokens.find_name((element as i32).unsigned_abs()));
            });
        }
        let mut nodes: Vec<Option<Node>> = vec![None; length as usize];
        let mut parent: Option<(u32, LazyPath)> = None;
        // The parents of the siblings that come after a subtree.
        let mut waiting = Vec::new();
        for (position, ((slot, element), jump)) in slots.into_iter().zip(elements).zip(jumps).enumerate() {
            let (element, jump) = (element as i32, jump as i32);
            let path = match parent {
                None if position == 0 => Path::root().into(),
                None => return Err(broken()),
                Some((_, parent)) => {
                    parent.append(tokens.name(element.unsigned_abs()).map_err(|_| broken())?, element < 0)
                }
            };
            let node = nodes.get_mut(slot as usize).filter(|node| node.is_none()).ok_or_else(broken)?;
            *node = Some(Node { path, parent: parent.map(|parent| parent.0), element });
            if jump > 0
                && let Some(parent) = parent
            {
                waiting.push(parent);
            }
            parent = match jump {
                ONLY_SIBLING => parent,
                ONLY_CHILD | 1.. if path.is_too_long() => {
                    return Err(Error::Limit(format!("a path has more than {MAX_DEPTH} elements")));
                }
                ONLY_CHILD | 1.. => Some((slot, path)),
                _ => waiting.pop(),
            };
        }
        Ok(Self(nodes))
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// `None` for the empty path.
    #[inline]
    pub(crate) fn get(&self, index: u32) -> Result<Option<Path>> {
        Ok(self.node(index)?.map(|node| node.path.get()))
    }

    #[inline]
    pub(crate) fn node(&self, index: u32) -> Result<Option<Node>> {
        self.0.get(index as usize).copied().ok_or_else(|| damaged("a value names a path that does not exist"))
    }

    /// The index of the prim or variant that the path of a property is on.
    #[inline]
    pub(crate) fn owner_of(&self, property: Node) -> Result<u32> {
        let mut node = property;
        while let Some(index) = node.parent
            && let Some(parent) = self.node(index)?
        {
            if parent.path.property.is_none() {
                return Ok(index);
            }
            node = parent;
        }
        Err(damaged("a property has no prim"))
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        let mut children = vec![Vec::new(); self.len()];
        let mut pending: Vec<u32> = Vec::new();
        for (node, slot) in self.0.iter().zip(0..self.len() as u32).rev() {
            match node {
                Some(Node { parent: Some(parent), .. }) => children[*parent as usize].push(slot),
                Some(_) => pending.push(slot),
                None => {}
            }
        }
        let (mut slots, mut elements, mut jumps) = (Vec::new(), Vec::new(), Vec::new());
        let mut last_child: Vec<Option<usize>> = vec![None; self.len()];
        while let Some(slot) = pending.pop() {
            let Some(node) = self.0[slot as usize] else { continue };
            let position = slots.len();
            if let Some(previous) = node.parent.and_then(|parent| last_child[parent as usize].replace(position)) {
                jumps[previous] = if jumps[previous] == NEITHER { ONLY_SIBLING } else { (position - previous) as i32 };
            }
            slots.push(slot);
            elements.push(node.element as u32);
            jumps.push(if children[slot as usize].is_empty() { NEITHER } else { ONLY_CHILD });
            pending.append(&mut children[slot as usize]);
        }
        out.extend([self.len(), slots.len()].into_iter().flat_map(|count| (count as u64).to_le_bytes()));
        push_indexes(out, slots);
        push_indexes(out, elements);
        push_indexes(out, jumps.into_iter().map(|jump| jump as u32));
    }
}
