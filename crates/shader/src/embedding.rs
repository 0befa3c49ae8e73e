//! A shader whose text is a string inside another file, so that its findings point into that file.

use std::sync::Arc;

use usdlook_diagnostic::{Diagnostic, Location, Span};

use crate::Shader;

#[derive(Debug)]
pub struct Embedding {
    /// The string as it is written there.
    pub literal: Location,
    /// For each byte of the shader's text, and for its end, the offset in that file. Empty if the file is binary.
    pub offsets: Vec<u32>,
}

impl Shader {
    /// Moves all places in the shader's own text to where it is embedded.
    pub(crate) fn embed(&mut self, embedding: Embedding) {
        self.location = embedding.literal.clone();
        for dependency in &mut self.dependencies {
            if dependency == self.source.path() {
                *dependency = embedding.literal.file.path().to_owned();
            }
        }
        self.embedding = Some(embedding);
        let mut problems = std::mem::take(&mut self.problems);
        let mut schema = self.schema.take();
        let mut entries = [self.fragment_entry.take(), self.vertex_entry.take()];
        for problem in &mut problems {
            self.relocate_diagnostic(&mut problem.diagnostic);
        }
        if let Some(schema) = &mut schema {
            let fields = schema.fields.iter_mut().map(|field| &mut field.location);
            let textures = schema.textures.iter_mut().map(|texture| &mut texture.location);
            let interface = schema.interface.iter_mut().map(|(_, location)| location);
            fields.chain(textures).chain(interface).chain(&mut schema.block).for_each(|place| self.relocate(place));
        }
        for entry in entries.iter_mut().flatten() {
            let varyings = entry.inputs.iter_mut().chain(&mut entry.outputs).map(|varying| &mut varying.place);
            varyings.chain([&mut entry.place]).for_each(|place| self.relocate(place));
        }
        (self.problems, self.schema) = (problems, schema);
        [self.fragment_entry, self.vertex_entry] = entries;
    }

    pub(crate) fn relocate_diagnostic(&self, diagnostic: &mut Diagnostic) {
        self.relocate(&mut diagnostic.location);
        for related in &mut diagnostic.related {
            self.relocate(&mut related.location);
        }
    }

    fn relocate(&self, place: &mut Location) {
        let Some(Embedding { literal, offsets }) = &self.embedding else { return };
        if !Arc::ptr_eq(&place.file, &self.source) {
            return;
        }
        let moved = |span: Span| {
            Some(Span { start: *offsets.get(span.start as usize)?, end: *offsets.get(span.end as usize)? })
        };
        *place = Location { file: literal.file.clone(), span: place.span.and_then(moved).or(literal.span) };
    }
}
