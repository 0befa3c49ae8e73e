//! What a path that leads nowhere was meant to be.

use std::sync::Arc;

use usdlook_diagnostic::{Names, nearest};
use usdlook_material::Port;
use usdlook_sdf::{Path, Token};
use usdlook_stage::{Prim, SharedMap};

use crate::context::Context;

/// Each prim's names are indexed once, so that a stage full of faults is still checked in linear time.
#[derive(Default)]
pub(crate) struct Candidates {
    children: SharedMap<Path, Arc<Names<Token>>>,
    ports: SharedMap<Path, Arc<Names<Token>>>,
}

fn indexed(
    known: &SharedMap<Path, Arc<Names<Token>>>,
    prim: Prim,
    list: impl FnOnce() -> Vec<Token>,
) -> Arc<Names<Token>> {
    // Listing children may run other work on this thread, so no lock is held meanwhile.
    let names = known.get(&prim.path()).map(|names| names.clone());
    names.unwrap_or_else(|| {
        let names = Arc::new(Names::new(list()));
        known.insert(prim.path(), names.clone());
        names
    })
}

impl Context<'_> {
    /// The prim that `path` most likely misspells, among those that `wanted` accepts.
    pub(crate) fn nearest_prim(&self, path: Path, wanted: fn(Prim) -> bool) -> Option<Path> {
        let mut line = path.ancestors().zip(path.ancestors().skip(1));
        let (lost, parent) = line.find_map(|(lost, parent)| Some((lost, self.stage.prim(parent)?)))?;
        let defined = || parent.children().filter(|child| child.is_defined()).map(Prim::name).collect();
        let siblings = indexed(&self.candidates.children, parent, defined);
        let respelt = |name: Token| self.stage.prim(path.replace_prefix(lost, parent.path().child(name))?);
        let fits = |&&name: &&Token| name != lost.name() && respelt(name).is_some_and(wanted);
        respelt(*nearest(&lost.name(), siblings.around(&lost.name()).filter(fits))?).map(Prim::path)
    }

    /// The input or output of `prim` that `name` most likely misspells.
    pub(crate) fn nearest_port(&self, prim: Prim, name: Token) -> Option<Token> {
        let ports = || prim.properties_where(|name| Port::of(name).is_some()).iter().map(|port| port.name()).collect();
        let ports = indexed(&self.candidates.ports, prim, ports);
        let bare = |name: &Token| Port::of(*name).map_or(name.as_str(), |(_, bare)| bare);
        let meant = nearest(bare(&name), ports.around(&name).map(bare))?;
        ports.around(&name).find(|port| bare(port) == meant).copied()
    }
}
