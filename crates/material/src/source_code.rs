//! A shader that a layer holds as text, in `info:wesl:sourceCode`.

use std::path::PathBuf;
use std::sync::Arc;

use usdlook_diagnostic::Location;
use usdlook_sdf::{Token, unescaped_bytes};
use usdlook_shader::{Shader, ShaderLibrary};
use usdlook_stage::{Asset, Property, Time};

/// The text in the attribute `name` is compiled as if it were this file beside its layer, so that its imports lead
/// where that file's would.
pub fn source_code_path(layer: &Asset, name: Token) -> PathBuf {
    layer.sibling(if name.starts_with("info:wgsl:") { "sourceCode.wgsl" } else { "sourceCode.wesl" }).to_path()
}

pub(crate) fn load(shaders: &ShaderLibrary, attribute: Property) -> Option<Arc<Shader>> {
    let (resolved, code) = (attribute.resolve(Time::Default)?, attribute.text(Time::Default)?);
    let path = source_code_path(&resolved.opinion.owner.layer.anchor, attribute.name());
    let literal = resolved.location();
    Some(shaders.load_embedded(&path, &code, literal.clone(), || offsets(&literal)))
}

/// Where each byte of a quoted string is written, and then where the string ends.
fn offsets(literal: &Location) -> Vec<u32> {
    let Some(span) = literal.span else { return Vec::new() };
    let written = literal.file.slice(span);
    let quotes = if written.starts_with("\"\"\"") || written.starts_with("'''") { 3 } else { 1 };
    let Some(inside) = written.get(quotes..written.len().saturating_sub(quotes)) else { return Vec::new() };
    let offsets = unescaped_bytes(inside).map(|(offset, _)| offset).chain([inside.len()]);
    offsets.map(|offset| span.start + (quotes + offset) as u32).collect()
}
