//! The tree of sites behind one prim.

use smallvec::{SmallVec, smallvec};
use usdlook_sdf::{Element, Path, Token, token};

use crate::few::Few;
use crate::layer_stack::{LayerStack, SpecRef, Specs, StackId, Stacks};
use crate::mapping::Mapping;
use crate::root_mapping::RootMapping;

/// Strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ArcKind {
    Root,
    Inherit,
    Variant,
    Relocate,
    Reference,
    Payload,
    Specialize,
}

impl ArcKind {
    pub(super) fn is_class(self) -> bool {
        matches!(self, Self::Inherit | Self::Specialize)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Root => "local",
            Self::Inherit => "inherit",
            Self::Variant => "variant",
            Self::Relocate => "relocate",
            Self::Reference => "reference",
            Self::Payload => "payload",
            Self::Specialize => "specialize",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct NodeId(pub(crate) u32);

impl NodeId {
    pub(crate) const ROOT: Self = Self(0);
    /// The root is nobody's child or sibling, so in those links it stands for none.
    fn linked(self) -> Option<Self> {
        (self != Self::ROOT).then_some(self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// Without padding, a node is 16 bytes smaller.
#[repr(Rust, packed(4))]
pub(crate) struct Site {
    pub(crate) stack: StackId,
    pub(crate) path: Path,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) site: Site,
    pub(crate) specs: Specs,
    pub(crate) arc: ArcKind,
    pub(super) to_parent: Mapping,
    pub(crate) to_root: RootMapping,
    /// The root is its own parent.
    pub(crate) parent: NodeId,
    /// The parent if the arc is authored there; else the node that this one is implied by or stands in for.
    pub(crate) origin: NodeId,
    pub(super) first_child: NodeId,
    pub(super) last_child: NodeId,
    pub(super) next_sibling: NodeId,
    /// The arc's place in its authored list.
    pub(super) order: u16,
    /// How deep in the parent's namespace the arc is authored.
    pub(super) authored_depth: u16,
    /// From this many path elements down, the site gives no opinions; 0 if it always does.
    pub(super) inert_from: u16,
    /// The arc belongs to an ancestor of the prim.
    pub(crate) ancestral: bool,
    /// The site or one of its ancestors has value clips, which speak for prims that have no spec there.
    pub(crate) has_clips: bool,
    /// Nothing here or below counts, and the node goes when the graph is finished.
    pub(super) culled: bool,
    /// Nothing here or below spoke for some ancestor of the prim. Classes can still be implied below it, and USD
    /// then takes their opinions but does not list their children.
    pub(super) lapsed: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct ChildName {
    pub(crate) name: Token,
    /// A guess at its place among the children of a spec. A right one spares looking its path up.
    pub(crate) place: usize,
}

impl From<Token> for ChildName {
    fn from(name: Token) -> Self {
        Self { name, place: 0 }
    }
}

fn has_clips(stack: &LayerStack, specs: &Specs) -> bool {
    specs.iter().any(|&spec| stack.spec(spec).metadata.iter().any(|field| field.name == token!("clips")))
}

impl Node {
    pub(super) fn root(site: Site, stacks: &Stacks) -> Self {
        let specs = stacks[site.stack].specs_at(site.path);
        Self {
            site,
            has_clips: has_clips(&stacks[site.stack], &specs),
            specs,
            arc: ArcKind::Root,
            to_parent: Mapping::default(),
            to_root: RootMapping::default(),
            parent: NodeId::ROOT,
            origin: NodeId::ROOT,
            first_child: NodeId::ROOT,
            last_child: NodeId::ROOT,
            next_sibling: NodeId::ROOT,
            order: 0,
            authored_depth: 0,
            inert_from: 0,
            ancestral: false,
            culled: false,
            lapsed: false,
        }
    }

    fn site_of_child(&self, child: ChildName, stack: &LayerStack) -> (Path, Specs) {
        if let &[only] = &self.specs[..]
            && let Some(&id) = stack.spec(only).children.get(child.place)
            && let path = stack.spec(SpecRef { id, ..only }).path
            && path.name() == child.name
        {
            return (path, Few::One(SpecRef { id, ..only }));
        }
        let path = self.site.path.child(child.name);
        (path, if self.specs.is_empty() { Specs::default() } else { stack.specs_at(path) })
    }

    pub(crate) fn is_inert(&self) -> bool {
        self.inert_from != 0 || self.culled
    }

    pub(super) fn make_inert(&mut self) {
        if self.inert_from == 0 {
            self.inert_from = self.site.path.element_count().max(1) as u16;
        }
    }

    /// Whether the site still gave opinions at `path`, an ancestor of its own.
    pub(super) fn speaks_at(&self, path: Path) -> bool {
        self.inert_from == 0 || usize::from(self.inert_from) > path.element_count()
    }

    pub(crate) fn contributes(&self) -> bool {
        !self.specs.is_empty() && !self.is_inert()
    }
}

/// Once finished, the nodes are in order of strength.
#[derive(Clone, Debug)]
pub(crate) struct Graph {
    pub(crate) nodes: Vec<Node>,
}

impl std::ops::Index<NodeId> for Graph {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }
}

impl std::ops::IndexMut<NodeId> for Graph {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.0 as usize]
    }
}

impl Graph {
    pub(super) fn new(site: Site, stacks: &Stacks) -> Self {
        Self { nodes: vec![Node::root(site, stacks)] }
    }

    pub(crate) fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    pub(crate) fn has_relocates(&self, stacks: &Stacks) -> bool {
        self.nodes.iter().any(|node| !stacks[node.site.stack].relocates.is_empty())
    }

    /// The specs of the nodes that speak, in the order of the nodes.
    pub(crate) fn opinions(&self) -> Few<(NodeId, SpecRef)> {
        let mut opinions = Few::default();
        for (id, node) in self.ids().zip(&self.nodes) {
            if !node.is_inert() {
                for &spec in node.specs.iter() {
                    opinions.push((id, spec));
                }
            }
        }
        opinions
    }

    pub(super) fn parent(&self, id: NodeId) -> Option<NodeId> {
        id.linked().map(|id| self[id].parent)
    }

    /// The node, then each parent up to the root.
    pub(crate) fn chain(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| self.parent(id))
    }

    pub(super) fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self[id].first_child.linked(), |&child| self[child].next_sibling.linked())
    }

    /// The node and all below it, strongest first.
    pub(super) fn subtree(&self, top: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(top), move |&id| {
            self[id].first_child.linked().or_else(|| self.after_subtree(id, top))
        })
    }

    /// The strongest node below `top` that is weaker than all of the subtree of `id`.
    pub(super) fn after_subtree(&self, id: NodeId, top: NodeId) -> Option<NodeId> {
        self.chain(id).take_while(|&id| id != top).find_map(|id| self[id].next_sibling.linked())
    }

    /// How many names down the prim is from where the arc was authored.
    pub(crate) fn depth_below_arc(&self, id: NodeId) -> usize {
        let depth = |parent: NodeId| self[parent].site.path.prim_depth().saturating_sub(self[id].authored_depth.into());
        self.parent(id).map_or(0, depth)
    }

    /// The path that the arc points at.
    pub(crate) fn arc_target(&self, id: NodeId) -> Path {
        let path = self[id].site.path;
        let depth = path.prim_depth().saturating_sub(self.depth_below_arc(id));
        path.ancestors().find(|ancestor| ancestor.prim_depth() <= depth).unwrap_or(path)
    }

    /// The set and choice of a variant node.
    pub(crate) fn selection(&self, id: NodeId) -> Option<(Token, Token)> {
        match (self[id].arc == ArcKind::Variant).then(|| self.arc_target(id).element())? {
            Element::Variant { set, choice } => Some((set, choice)),
            _ => None,
        }
    }

    /// Specializes are weaker than everything, so each is composed under the root, for a placeholder where it was
    /// authored. This tells such a node.
    pub(super) fn is_hoisted(&self, id: NodeId) -> bool {
        let node = &self[id];
        node.arc == ArcKind::Specialize && node.parent == NodeId::ROOT && node.site == self[node.origin].site
    }

    /// The node that is composed for the placeholder `id`; any other node as it is.
    pub(super) fn hoisted(&self, id: NodeId) -> NodeId {
        if self[id].arc != ArcKind::Specialize {
            return id;
        }
        self.children(NodeId::ROOT).find(|&child| self[child].origin == id && self.is_hoisted(child)).unwrap_or(id)
    }

    /// The placeholder of a hoisted node; any other node as it is.
    pub(super) fn placeholder(&self, id: NodeId) -> NodeId {
        if self.is_hoisted(id) { self[id].origin } else { id }
    }

    /// Adds `graph` under the parent that its root names.
    pub(super) fn graft(&mut self, graph: Graph) -> NodeId {
        let top = NodeId(self.nodes.len() as u32);
        // Most prims have one arc, and a stage may have millions.
        if self.nodes.len() == 1 {
            self.nodes.reserve_exact(graph.nodes.len());
        }
        for (index, mut node) in graph.nodes.into_iter().enumerate() {
            if index > 0 {
                node.parent.0 += top.0;
                node.origin.0 += top.0;
            }
            for link in [&mut node.first_child, &mut node.last_child, &mut node.next_sibling] {
                link.0 += link.linked().map_or(0, |_| top.0);
            }
            // Parents precede their children.
            node.to_root = self[node.parent].to_root.after(&node.to_parent);
            self.nodes.push(node);
        }
        let parent = self[top].parent;
        let stays_before = |sibling: &NodeId| self.compare_siblings(top, *sibling).is_ge();
        let last = self[parent].last_child.linked();
        // The order of specializes is not transitive, so it matters that the first sibling is asked first.
        let first = self[parent].first_child.linked().filter(stays_before);
        let before =
            first.and(last).filter(stays_before).or_else(|| self.children(parent).take_while(stays_before).last());
        self.link(top, before);
        top
    }

    fn link(&mut self, id: NodeId, before: Option<NodeId>) {
        let parent = self[id].parent;
        let link = match before {
            Some(before) => &mut self[before].next_sibling,
            None => &mut self[parent].first_child,
        };
        self[id].next_sibling = std::mem::replace(link, id);
        if self[id].next_sibling == NodeId::ROOT {
            self[parent].last_child = id;
        }
    }

    pub(super) fn cull_subtree(&mut self, top: NodeId) {
        for id in self.subtree(top).collect::<Vec<_>>() {
            self[id].make_inert();
            self[id].culled = true;
        }
    }

    /// Whether an arc of the prim itself, not of an ancestor, leads to the node. Only these speak inside an instance.
    pub(crate) fn is_direct(&self, id: NodeId) -> bool {
        let mut id = self.placeholder(id);
        while id != NodeId::ROOT && self[id].ancestral {
            id = self.placeholder(self[id].parent);
        }
        id != NodeId::ROOT
    }

    /// The same graph one name down.
    pub(super) fn descend(&self, child: ChildName, instance: bool, stacks: &Stacks) -> Self {
        let below = |(id, node): (NodeId, &Node)| {
            let stack = &stacks[node.site.stack];
            let (path, specs) = node.site_of_child(child, stack);
            let site = Site { path, ..node.site };
            let mut child = Node {
                has_clips: node.has_clips || has_clips(stack, &specs),
                specs,
                to_parent: node.to_parent.clone(),
                to_root: node.to_root.clone(),
                ancestral: id != NodeId::ROOT,
                ..*node
            };
            if instance && (node.specs.is_empty() || !self.is_direct(id)) {
                child.make_inert();
            }
            Node { site, ..child }
        };
        Self { nodes: self.ids().zip(&self.nodes).map(below).collect() }
    }

    /// Drops what can never speak again, and puts the rest in order of strength.
    pub(super) fn finish(&mut self) {
        if self.ids().all(|id| self.matters(id)) && self.subtree(NodeId::ROOT).eq(self.ids()) {
            return;
        }
        let mut needed: SmallVec<[bool; 16]> = smallvec![false; self.nodes.len()];
        let mut pending: SmallVec<[NodeId; 16]> = self.ids().filter(|&id| self.matters(id)).collect();
        let mut live = needed.clone();
        for &id in &pending {
            let mut next = Some(id);
            while let Some(id) = next.filter(|id| !std::mem::replace(&mut live[id.0 as usize], true)) {
                next = self.parent(id);
            }
        }
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut needed[id.0 as usize], true) {
                pending.extend([self[id].parent, self[id].origin]);
            }
        }
        let order: SmallVec<[NodeId; 16]> = self.subtree(NodeId::ROOT).filter(|id| needed[id.0 as usize]).collect();
        for id in self.ids() {
            self[id].lapsed |= !live[id.0 as usize];
            self[id].culled = !live[id.0 as usize] && self[self.hoisted(id)].is_inert();
        }
        if order.iter().copied().eq(self.ids()) {
            return;
        }
        let mut renamed: SmallVec<[NodeId; 16]> = smallvec![NodeId::ROOT; self.nodes.len()];
        for (new, old) in self.ids().zip(&order) {
            renamed[old.0 as usize] = new;
        }
        let old = std::mem::replace(&mut self.nodes, Vec::with_capacity(order.len()));
        for (id, from) in (0..).map(NodeId).zip(order) {
            let mut node = old[from.0 as usize].clone();
            (node.parent, node.origin) = (renamed[node.parent.0 as usize], renamed[node.origin.0 as usize]);
            (node.first_child, node.last_child, node.next_sibling) = (NodeId::ROOT, NodeId::ROOT, NodeId::ROOT);
            self.nodes.push(node);
            if let Some(parent) = self.parent(id) {
                self.link(id, self[parent].last_child.linked());
            }
        }
    }

    fn matters(&self, id: NodeId) -> bool {
        let node = &self[id];
        let local_class = || {
            node.arc == ArcKind::Inherit
                && node.site.stack == self[NodeId::ROOT].site.stack
                && self.arc_target(self.authored_origin(id).0).prim_depth() > 1
        };
        id == NodeId::ROOT
            || !node.culled && (node.contributes() || node.has_clips || self.depth_below_arc(id) == 0 || local_class())
    }
}
