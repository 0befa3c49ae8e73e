//! A material resolved once: its nodes, and the ways through them.

use std::ops::Index;

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_sdf::{Path, Token};
use usdlook_stage::{Prim, Property};

use crate::node::resolve_inputs;
use crate::{
    Input, Library, Node, NodeOutput, Source, Supply, implementation, is_material, is_shader, surface_in, value_sources,
};

/// A node's place in its [`Network`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(u32);

/// The nodes that a Material's outputs lead to, and any others that were asked for.
pub struct Network<'s> {
    /// The Material; or a NodeGraph or Shader that is looked at by itself.
    pub root: Prim<'s>,
    library: &'s Library,
    nodes: Vec<Node<'s>>,
    id_by_path: FxHashMap<Path, NodeId>,
    outputs: Vec<NetworkOutput<'s>>,
    surface: Option<NodeId>,
    /// The name of the output that leads to the surface, where a Material has one.
    pub(crate) surface_output: Option<Token>,
    /// So many nodes, from the first, are those that an output leads to.
    used: usize,
    /// Where the network ends at the border of its root, the nodes beyond that feed it. They have no inputs.
    shared: Option<FxHashSet<NodeId>>,
}

/// An output of the Material, of any render context.
#[derive(Clone)]
pub struct NetworkOutput<'s> {
    pub attribute: Property<'s>,
    pub supply: Supply<'s>,
}

/// The result of a walk against the flow of a network.
pub(crate) struct Upstream<'n, 's> {
    /// Each node after those that feed it.
    pub nodes: Vec<NodeId>,
    /// The first input that closes a loop.
    pub cycle: Option<&'n Input<'s>>,
}

impl<'s> Node<'s> {
    /// A Shader prim resolved by itself, for those who have no use for the nodes that feed it.
    pub fn of(shader: Prim<'s>, library: &'s Library) -> Self {
        let mut network = Network::empty(shader, library);
        let id = network.id_or_add(shader);
        network.resolve(id.0 as usize);
        network.nodes.swap_remove(id.0 as usize)
    }
}

impl<'s> Index<NodeId> for Network<'s> {
    type Output = Node<'s>;

    fn index(&self, id: NodeId) -> &Node<'s> {
        &self.nodes[id.0 as usize]
    }
}

impl<'s> Network<'s> {
    /// Resolves what the outputs of a Material lead to. A Shader stands for itself, as the surface, and a NodeGraph
    /// for the node at its first output.
    pub fn new(root: Prim<'s>, library: &'s Library) -> Self {
        Self::in_context(root, library, None)
    }

    /// Like [`Network::new`], with the surface that [`surface_in`] gives.
    pub fn in_context(root: Prim<'s>, library: &'s Library, context: Option<Token>) -> Self {
        Self::empty(root, library).resolved(context)
    }

    /// Like [`Network::new`], but it ends at the nodes outside `root`, which any number of Materials may share.
    pub fn up_to_shared(root: Prim<'s>, library: &'s Library) -> Self {
        Self { shared: Some(FxHashSet::default()), ..Self::empty(root, library) }.resolved(None)
    }

    /// What lies beyond the [shared nodes](Self::shared_among) of a network. `root` is any prim of their stage.
    pub fn beyond(root: Prim<'s>, shared: &[Path], library: &'s Library) -> Self {
        let mut network = Self::empty(root, library);
        for shader in shared.iter().filter_map(|&path| root.stage().prim(path)) {
            network.include(shader);
        }
        network
    }

    /// Whether the network [ends](Self::up_to_shared) at this node.
    pub fn is_shared(&self, id: NodeId) -> bool {
        self.shared.as_ref().is_some_and(|shared| shared.contains(&id))
    }

    /// The paths of those of the nodes at which the network ends, sorted.
    pub fn shared_among(&self, nodes: impl IntoIterator<Item = NodeId>) -> Vec<Path> {
        let shared = nodes.into_iter().filter(|&id| self.is_shared(id));
        let mut paths: Vec<Path> = shared.map(|id| self[id].prim.path()).collect();
        paths.sort();
        paths
    }

    /// Those of [`Self::nodes`].
    pub fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    fn resolved(self, context: Option<Token>) -> Self {
        let (root, mut network) = (self.root, self);
        if is_shader(root) {
            network.surface = Some(network.include(root));
        } else {
            if let Some(terminal) = surface_in(root, context) {
                network.surface = Some(network.include(terminal.shader));
                network.surface_output = Some(terminal.output.name());
            }
            network.resolve_outputs();
            if !is_material(root) {
                network.surface = network.first_output().map(|output| output.node);
            }
        }
        network.used = network.nodes.len();
        network
    }

    fn empty(root: Prim<'s>, library: &'s Library) -> Self {
        let id_by_path = FxHashMap::default();
        Self {
            root,
            library,
            nodes: Vec::with_capacity(4),
            id_by_path,
            outputs: Vec::new(),
            surface: None,
            surface_output: None,
            used: 0,
            shared: None,
        }
    }

    fn resolve_outputs(&mut self) {
        for attribute in self.root.properties_in("outputs:") {
            let supply = match value_sources(attribute).first() {
                Some(&Source::Value(holder)) => Supply::Value(holder),
                Some(&Source::Output(output)) => {
                    Supply::Output(NodeOutput { node: self.include(output.prim), attribute: output })
                }
                None => Supply::Default,
            };
            self.outputs.push(NetworkOutput { attribute, supply });
        }
    }

    /// Like [`Network::new`], followed by the Shaders below `root` that no output leads to.
    pub fn with_unused_nodes(root: Prim<'s>, library: &'s Library) -> Self {
        let mut network = Self::new(root, library);
        for prim in root.descendants() {
            if is_shader(prim) && prim.is_active() {
                network.include(prim);
            }
        }
        network
    }

    /// Resolves a node and all that feed it, unless that has been done.
    pub fn include(&mut self, shader: Prim<'s>) -> NodeId {
        let mut next = self.nodes.len();
        let id = self.id_or_add(shader);
        while next < self.nodes.len() {
            self.resolve(next);
            next += 1;
        }
        id
    }

    fn resolve(&mut self, index: usize) {
        let Node { prim, definition, .. } = self.nodes[index];
        if let Some(shared) = &mut self.shared
            && !prim.path().starts_with(self.root.path())
            // The nodes inside look through a `constant` or a `dot`.
            && self.nodes[index].materialx().is_none_or(|node| node.passed_input().is_none())
        {
            shared.insert(NodeId(index as u32));
            return;
        }
        self.nodes[index].inputs = resolve_inputs(prim, definition, |feeding| self.id_or_add(feeding));
    }

    /// A node that is added here has no inputs yet.
    fn id_or_add(&mut self, prim: Prim<'s>) -> NodeId {
        *self.id_by_path.entry(prim.path()).or_insert_with(|| {
            let implementation = implementation(prim);
            let definition = self.library.definition_of(implementation);
            self.nodes.push(Node { prim, implementation, definition, inputs: Vec::new() });
            NodeId(self.nodes.len() as u32 - 1)
        })
    }

    pub fn library(&self) -> &'s Library {
        self.library
    }

    /// The surface that usdlook draws first, then the nodes that feed it, then any others.
    pub fn nodes(&self) -> &[Node<'s>] {
        &self.nodes
    }

    pub fn node_at(&self, path: Path) -> Option<&Node<'s>> {
        Some(&self[*self.id_by_path.get(&path)?])
    }

    /// Whether an output of the root leads to the node.
    pub fn is_used(&self, id: NodeId) -> bool {
        (id.0 as usize) < self.used
    }

    pub fn outputs(&self) -> &[NetworkOutput<'s>] {
        &self.outputs
    }

    /// What feeds the first output of the root that a node feeds.
    pub fn first_output(&self) -> Option<NodeOutput<'s>> {
        self.outputs.iter().find_map(|output| match output.supply {
            Supply::Output(feeding) => Some(feeding),
            _ => None,
        })
    }

    /// The shader that usdlook draws.
    pub fn surface(&self) -> Option<NodeId> {
        self.surface
    }

    /// The input that gives a parameter its value or its node, past any MaterialX `constant` and `dot`.
    pub fn origin<'n>(&'n self, node: &'n Node<'s>, parameter: &str) -> Option<&'n Input<'s>> {
        let mut input = node.input(parameter)?;
        // The count ends a loop.
        for _ in 0..self.nodes.len() {
            let Supply::Output(output) = input.supply else { break };
            let source = &self[output.node];
            let Some(passed) = source.materialx().and_then(|node| node.passed_input()) else { break };
            input = source.input(passed)?;
        }
        Some(input)
    }

    /// The nodes that a surface of any render context, or the displacement that is drawn, depends on, each once.
    pub fn surface_nodes(&self) -> Vec<NodeId> {
        let mut surfaces: Vec<NodeId> = self.surface.into_iter().collect();
        for output in &self.outputs {
            if let Supply::Output(feeding) = output.supply
                && output.attribute.name().ends_with(":surface")
            {
                surfaces.push(feeding.node);
            }
        }
        surfaces.extend(self.displacement_output().map(|displacement| displacement.node));
        self.upstream(&surfaces, |_| true).nodes
    }

    /// Walks from `starts` through the inputs that `follow` accepts.
    pub(crate) fn upstream(&self, starts: &[NodeId], follow: impl Fn(&Input) -> bool) -> Upstream<'_, 's> {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            NotYet,
            OnPath,
            Done,
        }
        let mut visits = vec![Visit::NotYet; self.nodes.len()];
        let mut found = Upstream { nodes: Vec::new(), cycle: None };
        // Each node on the way from a start, with the inputs that are still to be followed.
        let mut path = Vec::new();
        for &start in starts {
            if visits[start.0 as usize] == Visit::NotYet {
                visits[start.0 as usize] = Visit::OnPath;
                path.push((start, self[start].inputs.iter()));
            }
            while let Some((id, inputs)) = path.last_mut() {
                let Some(input) = inputs.next() else {
                    visits[id.0 as usize] = Visit::Done;
                    found.nodes.push(*id);
                    path.pop();
                    continue;
                };
                let Supply::Output(NodeOutput { node, .. }) = input.supply else { continue };
                if !follow(input) {
                    continue;
                }
                match visits[node.0 as usize] {
                    Visit::NotYet => {
                        visits[node.0 as usize] = Visit::OnPath;
                        path.push((node, self[node].inputs.iter()));
                    }
                    Visit::OnPath => found.cycle = found.cycle.or(Some(input)),
                    Visit::Done => {}
                }
            }
        }
        found
    }
}
