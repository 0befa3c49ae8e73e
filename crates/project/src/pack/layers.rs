//! Writes a layer with the paths that its files have in the package.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use usdlook_material::{BakeStamp, WeslAttribute, source_code_path};
use usdlook_sdf::{Path, PrimId, PropertyHead, PropertySpec, Scalar, Text, ValueType, token};
use usdlook_stage::{Asset, Layer, LayerFormat, PathRole, Rewriter, Variables, is_expression};

use super::disk_paths::Context;
use super::names::relative;
use super::plan::{Plan, shown};
use super::rivals::is_file;
use crate::Error;
use crate::deps::need::Need;

const FORMAT_ARGUMENTS: &str = ":SDF_FORMAT_ARGS:";

/// The bytes of the entry `name`, and whether a path of a disk was removed from its texts. Text stays text.
pub(super) fn packed_layer(
    plan: &Plan,
    layer: &Arc<Layer>,
    variables: &Variables,
    name: &str,
) -> Result<(Vec<u8>, bool), Error> {
    let mut rewriter = Repather { plan, layer, variables, name, known: FxHashMap::default(), has_removed: false };
    let failed = |error: &dyn std::fmt::Display| Error::input(format!("{}: {error}", shown(&layer.anchor)));
    let data = layer.rewritten(&mut rewriter).map_err(|error| failed(&error))?;
    let bytes = match layer.format {
        Some(LayerFormat::Usda) => usdlook_usda::write_layer(&data).map_err(|error| failed(&error))?.into_bytes(),
        _ => usdlook_usdc::write_layer(&data).map_err(|error| failed(&error))?,
    };
    Ok((bytes, rewriter.has_removed))
}

struct Repather<'a> {
    plan: &'a Plan<'a>,
    layer: &'a Layer,
    variables: &'a Variables,
    /// The layer's own name in the package.
    name: &'a str,
    known: FxHashMap<(PathRole, Text), Text>,
    has_removed: bool,
}

impl Repather<'_> {
    fn without_disk_paths(&mut self, text: &Text, context: Context) -> Text {
        let Some(clean) = self.plan.disk_paths.removed_from(text, context) else { return text.clone() };
        self.has_removed = true;
        clean.into()
    }

    fn new_path(&mut self, role: PathRole, path: &Text) -> Text {
        let graph = &self.plan.graph;
        let need = graph.locator.locate(self.layer, self.variables, role, path);
        let node = need.as_ref().and_then(|need| graph.find(need));
        if let (Some(node), PathRole::Attribute(name)) = (node, role)
            && let Some(code) = WeslAttribute::of(name).and_then(|attribute| self.plan.shaders.text(node, attribute))
        {
            return self.without_disk_paths(code, Context::Code);
        }
        match (node.and_then(|node| self.plan.targets.get(&node)), need) {
            (Some(target), need) => {
                let is_document = need.as_ref().and_then(Need::asset).map(Asset::extension).as_deref() == Some("mtlx");
                let expanded = self.variables.expand(path).unwrap_or_default();
                let arguments = expanded.find(FORMAT_ARGUMENTS).map_or("", |start| &expanded[start..]);
                let arguments =
                    if is_document { "".into() } else { self.without_disk_paths(&arguments.into(), Context::Prose) };
                format!("{}{arguments}", relative(self.name, target)).into()
            }
            (None, Some(Need::Installed(path))) => path,
            // An expression that gives nothing, or an arc that is only deleted and so has nothing left to delete.
            _ if !matches!(role, PathRole::Annotation | PathRole::Identifier) => Text::default(),
            _ if path.starts_with('/') && !is_expression(path) => {
                self.has_removed = true;
                path.rsplit('/').next().unwrap_or_default().into()
            }
            _ => self.without_disk_paths(path, Context::Prose),
        }
    }
}

impl Rewriter for Repather<'_> {
    fn asset_path(&mut self, role: PathRole, path: &Text) -> Text {
        let key = (role, path.clone());
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        let new = self.new_path(role, path);
        self.known.insert(key, new.clone());
        new
    }

    fn text(&mut self, attribute: Option<Path>, text: &Text) -> Text {
        let Some(attribute) = attribute else { return self.without_disk_paths(text, Context::Prose) };
        let (name, shaders) = (attribute.name(), &self.plan.shaders);
        if name == "info:implementationSource" && *text == "sourceAsset" {
            let is_code = shaders.becomes_code(self.layer, attribute.prim_path());
            return if is_code { "sourceCode".into() } else { text.clone() };
        }
        if name == BakeStamp::source_name() && self.plan.halved_stamps.contains(text) {
            return BakeStamp::without_images(text).into();
        }
        if WeslAttribute::of(name) == Some(WeslAttribute::Code) {
            let node = self.plan.graph.find(&Need::Code(source_code_path(&self.layer.anchor, name), text.clone()));
            let linked = node.and_then(|node| shaders.text(node, WeslAttribute::Code));
            return self.without_disk_paths(linked.unwrap_or(text), Context::Code);
        }
        self.without_disk_paths(text, if name.ends_with(":sourceCode") { Context::Code } else { Context::Prose })
    }

    fn declare(&mut self, owner: PrimId, property: &mut PropertySpec) -> bool {
        let Some(attribute) = WeslAttribute::of(property.name) else { return true };
        if !self.plan.rivals.keeps(self.layer, owner, property) {
            return false;
        }
        if attribute != WeslAttribute::Code && is_file(property) {
            let (name, ty) = (WeslAttribute::code_name(property.name), Some(ValueType::single(Scalar::String)));
            property.head = PropertyHead { name, type_name: token!("string"), ty, ..*property.head }.intern();
        }
        true
    }
}
