//! Writes one entry of a package. Of a file that is copied, only a part is in memory at a time.

use std::io::{self, Write};
use std::ops::Range;

use usdlook_stage::{Asset, Resolver};
use usdlook_texture::TextBlock;

use super::disk_paths::Context;
use super::layers::packed_layer;
use super::plan::{Plan, shown};
use crate::Error;
use crate::deps::graph::NodeId;
use crate::deps::need::Need;

const CHUNK_BYTES: u64 = 1 << 20;

/// What an entry is made from.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Content {
    Layer(NodeId),
    Copy(Asset),
    /// An MDL module or a MaterialX document, whose comments may hold paths.
    Text(Asset),
    /// An image in another format than its own.
    Converted(Asset),
}

/// What writing an entry came to.
#[derive(Clone, Copy, Default)]
pub(super) struct Written {
    pub bytes: u64,
    pub has_removed_paths: bool,
}

impl Plan<'_> {
    pub(super) fn source_of<'a>(&'a self, content: &'a Content) -> &'a Asset {
        match content {
            Content::Layer(id) => self.graph.nodes[*id].need.asset().unwrap_or(&self.graph.locator.root),
            Content::Copy(asset) | Content::Text(asset) | Content::Converted(asset) => asset,
        }
    }

    /// Whether an image gets other bytes than its file has.
    pub(super) fn changes_images(&self) -> bool {
        self.entries.iter().any(|(_, content)| match content {
            Content::Converted(_) => true,
            Content::Copy(source) => !self.notes_with_paths(source).is_empty(),
            Content::Layer(_) | Content::Text(_) => false,
        })
    }

    fn notes_with_paths(&self, source: &Asset) -> Vec<TextBlock> {
        let resolver = self.graph.locator.project.resolver();
        usdlook_texture::text_blocks(resolver, source, &|text| self.disk_paths.are_in(text, Context::Prose))
    }

    /// A failure of `out` is an [`Error::Output`].
    pub(super) fn write(&self, name: &str, content: &Content, out: &mut dyn Write) -> Result<Written, Error> {
        let (resolver, source) = (self.graph.locator.project.resolver(), self.source_of(content));
        let (bytes, has_removed_paths) = match content {
            Content::Copy(_) => return self.copy(resolver, source, out),
            Content::Layer(id) => match (&self.graph.nodes[*id].layer, &self.graph.nodes[*id].need) {
                (Some(layer), Need::Layer(_, variables)) => packed_layer(self, layer, variables, name)?,
                _ => return Err(unreadable(source, "it is not a layer")),
            },
            Content::Text(_) => self.text(resolver.read(source).map_err(|error| unreadable(source, error))?),
            Content::Converted(_) => match usdlook_texture::convert(resolver, source) {
                Ok(bytes) => (bytes, false),
                Err(error) => return Err(Error::input(format!("{} {error}", shown(source)))),
            },
        };
        out.write_all(&bytes)?;
        Ok(Written { bytes: bytes.len() as u64, has_removed_paths })
    }

    /// Bytes that are not UTF-8 stay as they are.
    fn text(&self, original: Vec<u8>) -> (Vec<u8>, bool) {
        let mut clean = Vec::new();
        for chunk in original.utf8_chunks() {
            let removed = self.disk_paths.removed_from(chunk.valid(), Context::Code);
            clean.extend([removed.as_deref().unwrap_or(chunk.valid()).as_bytes(), chunk.invalid()].concat());
        }
        let has_changed = clean != original;
        (clean, has_changed)
    }

    /// Copies a file without those notes of an image that name a path.
    fn copy(&self, resolver: &Resolver, source: &Asset, out: &mut dyn Write) -> Result<Written, Error> {
        let size = resolver.size_of(source).map_err(|error| unreadable(source, error))?;
        let blocks = self.notes_with_paths(source);
        let (mut copied, mut bytes) = (0, size);
        for block in &blocks {
            copy_range(resolver, source, copied..block.range.start, out)?;
            let length = block.range.end - block.range.start;
            if block.has_fixed_length {
                io::copy(&mut io::Read::take(io::repeat(b' '), length), out)?;
            } else {
                bytes -= length;
            }
            copied = block.range.end;
        }
        copy_range(resolver, source, copied..size, out)?;
        Ok(Written { bytes, has_removed_paths: !blocks.is_empty() })
    }
}

fn copy_range(resolver: &Resolver, source: &Asset, mut range: Range<u64>, out: &mut dyn Write) -> Result<(), Error> {
    while !range.is_empty() {
        let chunk = resolver.read_range(source, range.start, CHUNK_BYTES.min(range.end - range.start));
        let chunk = chunk.map_err(|error| unreadable(source, error))?;
        if chunk.is_empty() {
            return Err(unreadable(source, "the file changed while it was read"));
        }
        out.write_all(&chunk)?;
        range.start += chunk.len() as u64;
    }
    Ok(())
}

fn unreadable(source: &Asset, cause: impl std::fmt::Display) -> Error {
    Error::input(format!("{}: {cause}", shown(source)))
}
