//! Reads a document and the files that it includes into one tree of the current version.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use usdlook_asset::{Asset, ReadError, Resolver};
use usdlook_diagnostic::{Diagnostic, LFS_POINTER, Location, SourceFile, Span, nearest};

use crate::fault::{Result, unreadable};
use crate::limits::{DOCUMENT_BYTES, INCLUDE_DEPTH, INCLUDED_FILES, INHERITANCE, PORTS};
use crate::tree::{Arena, ElementId, Syntax, Tree};
use crate::{Encoding, Fault, FaultKind, upgrade, xml};

/// An `<xi:include>` of a document, or of a file that it includes.
#[derive(Clone, Debug)]
pub struct Include {
    pub href: String,
    /// Where it leads. Nothing need be there.
    pub asset: Asset,
    /// Whether the document itself holds it.
    pub is_direct: bool,
    pub span: Span,
}

pub(crate) struct Loader<'a, 'r> {
    pub tree: Tree<'a>,
    pub faults: Vec<Fault>,
    pub includes: Vec<Include>,
    resolver: &'r Resolver,
    /// The files that are being read, outermost first.
    reading: Vec<Asset>,
    seen: FxHashSet<Asset>,
}

/// The file as text, or why it is no document.
pub(crate) fn decode(asset: &Asset, bytes: Vec<u8>) -> Result<(Encoding, Arc<SourceFile>), String> {
    if bytes.len() as u64 > DOCUMENT_BYTES {
        return Err(too_large());
    }
    if bytes.starts_with(LFS_POINTER) {
        return Err(ReadError::LfsPointer.to_string());
    }
    let (encoding, text) = Encoding::decode(&bytes);
    if !xml::is_evidently_document(&text) {
        return Err("this is not a MaterialX document: it has no `<materialx>` element".into());
    }
    Ok((encoding, SourceFile::new(asset.to_path(), text)))
}

fn too_large() -> String {
    format!("the document is larger than {} MiB, the limit", DOCUMENT_BYTES >> 20)
}

impl<'a, 'r> Loader<'a, 'r> {
    pub(crate) fn new(arena: &'a Arena, resolver: &'r Resolver) -> Self {
        let (faults, includes, reading, seen) = Default::default();
        Self { tree: Tree::new(arena), faults, includes, resolver, reading, seen }
    }

    /// Gives the root element.
    pub(crate) fn load(&mut self, asset: &Asset, source: Arc<SourceFile>) -> Result<ElementId> {
        if (self.tree.sources.end() + source.text().len()) as u64 > DOCUMENT_BYTES {
            return Err(unreadable(Diagnostic::new(Location::whole(&source), too_large())));
        }
        let file = xml::parse(&mut self.tree, source, &mut self.faults)?;
        self.seen.insert(asset.clone());
        self.reading.push(asset.clone());
        let libraries: Result<Vec<_>> = file.includes.iter().map(|&include| self.include(asset, include)).collect();
        self.reading.pop();
        self.import_before_children(file.root, libraries?.into_iter().flatten().collect());
        self.check_limits(file.root)?;
        upgrade::to_current(&mut self.tree, file.root, &mut self.faults);
        Ok(file.root)
    }

    /// Reads a file that no element includes, unless it has been read.
    pub(crate) fn load_file(&mut self, asset: &Asset) -> Result<Option<ElementId>> {
        if self.seen.contains(asset) {
            return Ok(None);
        }
        let whole = Location::whole(&SourceFile::binary(asset.to_path()));
        let source = self.read(asset).map_err(|cause| unreadable(Diagnostic::new(whole, cause)))?;
        self.load(asset, source).map(Some)
    }

    fn read(&self, asset: &Asset) -> Result<Arc<SourceFile>, String> {
        let bytes = self.resolver.read_start(asset, DOCUMENT_BYTES + 1).map_err(|error| error.to_string())?;
        Ok(decode(asset, bytes)?.1)
    }

    /// `None` for a file that has been included before, which would only bring the same names again.
    fn include(&mut self, from: &Asset, include: ElementId) -> Result<Option<ElementId>> {
        let span = self.tree[include].span_of("href");
        let at = |tree: &Tree, message: String| tree.diagnostic(span, message).label("USD cannot read the document");
        let Some(href) = self.tree[include].get("href") else {
            return Err(unreadable(at(&self.tree, "this include has no `href`".into())));
        };
        let asset = match self.resolver.resolve_on_stage(&self.reading[0], from, &href.replace('\\', "/")) {
            Ok(asset) => asset,
            Err(error) => return Err(FaultKind::MissingInclude.error(at(&self.tree, error.to_string())).into()),
        };
        let is_direct = self.reading.len() == 1;
        self.includes.push(Include { href: href.into(), asset: asset.clone(), is_direct, span });
        if self.reading.contains(&asset) {
            return Err(unreadable(at(&self.tree, format!("`{href}` includes this file in turn"))));
        }
        if self.seen.contains(&asset) {
            return Ok(None);
        }
        if self.reading.len() > INCLUDE_DEPTH {
            return Err(unreadable(at(&self.tree, format!("includes nest more than {INCLUDE_DEPTH} deep, the limit"))));
        }
        if self.seen.len() > INCLUDED_FILES {
            return Err(unreadable(at(&self.tree, format!("over {INCLUDED_FILES} files are included, the limit"))));
        }
        if !self.resolver.exists(&asset) {
            let name = href.rsplit(['/', '\\']).next().unwrap_or(href);
            let beside = self.resolver.names_beside(&asset);
            let meant = nearest(name, beside.iter().filter(|name| name.ends_with(crate::EXTENSION)));
            let meant = meant.map(|meant| format!("{}{meant}", &href[..href.len() - name.len()]));
            let diagnostic = at(&self.tree, format!("the included file `{href}` does not exist")).suggest(meant);
            return Err(FaultKind::MissingInclude.error(diagnostic).into());
        }
        match self.read(&asset) {
            Ok(source) => self.load(&asset, source).map(Some),
            Err(cause) => Err(unreadable(at(&self.tree, format!("`{href}` cannot be included: {cause}")))),
        }
    }

    /// A root that holds the children of all `libraries`.
    pub(crate) fn merge(&mut self, libraries: Vec<ElementId>) -> ElementId {
        let root = self.tree.create(xml::ROOT, "", Syntax::default());
        self.import_before_children(root, libraries);
        root
    }

    /// Of two elements with one name, the first stays.
    fn import_before_children(&mut self, root: ElementId, libraries: Vec<ElementId>) {
        if libraries.is_empty() {
            return;
        }
        let tree = &mut self.tree;
        let own: Vec<ElementId> = tree.children(root).collect();
        for &child in &own {
            tree.remove(child);
        }
        for library in libraries {
            for child in tree.children(library).collect::<Vec<_>>() {
                let name = tree.qualified(child, tree[child].name()).map(|name| tree.keep(name));
                tree.remove(child);
                tree.rename(child, name.unwrap_or(tree[child].name()));
                for key in ["fileprefix", "geomprefix", "colorspace", "namespace"] {
                    if let (None, Some(&inherited)) = (tree[child].attribute(key), tree[library].attribute(key)) {
                        tree[child].set_from(key, inherited);
                    }
                }
                // Libraries often repeat one another.
                let _ = tree.append(root, child);
            }
        }
        for child in own {
            if let Err(first) = tree.append(root, child) {
                self.faults.push(xml::duplicate(tree, child, first));
            }
        }
    }

    fn check_limits(&self, root: ElementId) -> Result<()> {
        let tree = &self.tree;
        for id in tree.descendants(root) {
            let element = &tree[id];
            let has_ports = element.category == "nodedef" || tree.is_node(id);
            if has_ports && tree.children(id).nth(PORTS).is_some() {
                let message = format!("`{}` has over {PORTS} inputs and outputs, the limit", element.name());
                return Err(unreadable(tree.diagnostic(element.header(), message)));
            }
            if element.has("inherit") && tree.lineage(id).count() > INHERITANCE {
                let message = if tree.lineage(id).skip(1).any(|base| base == id) {
                    format!("`{}` inherits from itself", element.name())
                } else {
                    format!("inheritance goes in a circle, or more than {INHERITANCE} deep, the limit")
                };
                return Err(unreadable(tree.diagnostic(element.span_of("inherit"), message)));
            }
        }
        Ok(())
    }
}
