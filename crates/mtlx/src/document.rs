//! Reads a document as a layer.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use usdlook_asset::{Asset, Resolver};
use usdlook_diagnostic::{Diagnostic, Location, SourceFile, Span};
use usdlook_sdf::{LayerBuilder, LayerData, Path};

use crate::definitions::Implementations;
use crate::fault::Result;
use crate::load::{Loader, decode};
use crate::lookup::Lookup;
use crate::tree::{Arena, Sources};
use crate::{Encoding, Fault, FaultKind, Include, NodeDefs, StudioLibrary, layer, validate};

pub struct Parsed {
    pub source: Arc<SourceFile>,
    /// Empty if the document cannot be read.
    pub data: LayerData,
    pub document: Document,
}

/// What a document holds besides its specs.
#[derive(Default)]
pub struct Document {
    /// Its own, and those of the files that it includes.
    pub node_defs: NodeDefs,
    /// If it cannot be read, only the one that says why.
    pub faults: Vec<Fault>,
    pub includes: Vec<Include>,
    pub encoding: Encoding,
    /// Each different `fileprefix`.
    pub file_prefixes: Vec<String>,
    /// The value of every `filename` port with its prefix, whether or not the layer has the port.
    pub file_names: Vec<(String, Span)>,
    sources: Sources,
    incomplete: FxHashSet<Path>,
    misread: FxHashSet<Path>,
}

impl Document {
    /// Why USD would read nothing of it.
    pub fn error(&self) -> Option<&Fault> {
        self.faults.first().filter(|fault| matches!(fault.kind, FaultKind::Unreadable | FaultKind::MissingInclude))
    }

    /// The place of a span of the layer, which may be in an included file. `None` if the file is no document.
    pub fn location(&self, span: Span) -> Option<Location> {
        self.sources.files().next()?;
        Some(self.sources.location(span))
    }

    /// Whether the prim lacks its id, its surface or a connection because of one of the [faults](Self::faults).
    pub fn is_incomplete(&self, prim: Path) -> bool {
        self.incomplete.contains(&prim)
    }

    /// Whether USD's reader gives the Shader an id that does not fit its inputs, although another would.
    pub fn is_misread(&self, prim: Path) -> bool {
        self.misread.contains(&prim)
    }
}

/// Reads the document at `asset`, which holds `bytes`. The files that it includes come from `resolver`.
pub fn read(asset: &Asset, bytes: Vec<u8>, resolver: &Resolver, studio: &StudioLibrary) -> Parsed {
    let no_specs = || LayerBuilder::default().finish_without_values();
    let mut document = Document::default();
    let source = match decode(asset, bytes) {
        Ok((encoding, source)) => {
            document.encoding = encoding;
            source
        }
        Err(cause) => {
            let source = SourceFile::binary(asset.to_path());
            document.faults.push(FaultKind::Unreadable.error(Diagnostic::new(Location::whole(&source), cause)));
            return Parsed { source, data: no_specs(), document };
        }
    };
    let arena = Arena::default();
    let mut loader = Loader::new(&arena, resolver);
    let data = translate(&mut loader, asset, &source, studio, &mut document).unwrap_or_else(|fault| {
        document.faults = vec![*fault];
        no_specs()
    });
    (document.includes, document.sources) = (loader.includes, loader.tree.sources);
    Parsed { source, data, document }
}

fn translate(
    loader: &mut Loader,
    asset: &Asset,
    source: &Arc<SourceFile>,
    studio: &StudioLibrary,
    document: &mut Document,
) -> Result<LayerData> {
    let root = loader.load(asset, source.clone())?;
    let tree = &loader.tree;
    let implementations = Implementations::of(tree, root);
    let node_defs = NodeDefs::read(tree, root, &implementations, Some(studio));
    let lookup = Lookup { tree, local: &node_defs, studio: Some(studio) };
    let verdict = validate::document(lookup, root, &implementations);
    let translation = layer::translate(lookup, root, &implementations, &verdict)?;
    document.faults = std::mem::take(&mut loader.faults);
    document.faults.extend(verdict.faults_except_in(&translation.intact_ports));
    document.faults.extend(translation.faults);
    let elements = std::iter::once(root).chain(tree.descendants(root));
    let prefixes: FxHashSet<&str> = elements.filter_map(|id| tree[id].get("fileprefix")).collect();
    document.file_prefixes = prefixes.into_iter().map(str::to_owned).collect();
    for port in tree.descendants(root).into_iter().filter(|&id| tree[id].type_name() == "filename") {
        document.file_names.extend(tree.value_text(port).map(|name| (name.into_owned(), tree[port].span_of("value"))));
    }
    (document.incomplete, document.misread) = (translation.incomplete, translation.misread);
    document.node_defs = node_defs;
    Ok(translation.data)
}
