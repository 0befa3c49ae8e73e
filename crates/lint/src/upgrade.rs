//! The fixes that bring MaterialX 1.38 nodes to 1.39 where they are written as prims. `usdlook_mtlx` says what each
//! becomes.

use std::path::PathBuf;

use usdlook_edit::{Literal, PrimSpecifier, UsdOp};
use usdlook_material::{Source, is_material, value_sources};
use usdlook_mtlx::{NewInput, NewNode, NewSource, OldInput, Type, renamed_input, standard_node_def, upgrade_node};
use usdlook_sdf::{Path, Scalar, Token, ValueType, token};
use usdlook_stage::{Opinion, Prim, Property, Time};

use crate::Fix;
use crate::fixes::layer_name;

/// For an input that 1.38 had and the definition `id` has not: what to do, and the fix if there is one.
pub(crate) fn input(attribute: Property, id: &str) -> Option<(String, Option<Fix>)> {
    let (category, name) = (standard_node_def(id)?.category, attribute.name().as_str().strip_prefix("inputs:")?);
    if category == "normalmap" && name == "space" {
        return Some(("MaterialX 1.39 has removed it, and reads only tangent space".into(), node(attribute.prim)));
    }
    let new_name = input_name(renamed_input(&category, name)?);
    let rename = |opinion: usdlook_stage::PropertyOpinion| UsdOp::RenameProperty {
        layer: layer_name(opinion.owner.layer),
        path: opinion.path(),
        name: new_name,
    };
    let is_free = attribute.prim.property(new_name).is_none();
    let fix = is_free
        .then(|| fix(attribute.prim, format!("rename it `{new_name}`"), attribute.opinions().map(rename).collect()));
    Some((format!("MaterialX 1.39 calls it `{new_name}`"), fix))
}

/// Only where one spec holds all of the node, and none of its inputs is animated.
pub(crate) fn node(prim: Prim) -> Option<Fix> {
    let id = prim.attribute(token!("info:id"))?;
    let (owner, attributes) = (id.strongest.owner, prim.properties_in("inputs:"));
    let is_plain = |attribute: &Property| {
        let mut opinions = attribute.opinions();
        opinions.all(|opinion| opinion.owner.spec_id() == owner.spec_id() && opinion.spec.animation.is_none())
    };
    if !is_plain(&id) || !attributes.iter().all(is_plain) || !owner.spec.path.is_prim() {
        return None;
    }
    let mut old_inputs = Vec::new();
    for &attribute in &attributes {
        if attribute.has_value() || !attribute.targets().is_empty() {
            old_inputs.push(old_input(attribute)?);
        }
    }
    let nodes = upgrade_node(&id.text(Time::Default)?, &old_inputs)?;
    let upgraded = nodes.iter().find(|node| node.name.is_empty())?;
    let mut writer = Writer { prim, owner, layer: layer_name(owner.layer), ops: Vec::new() };
    for node in &nodes {
        writer.write_node(node)?;
    }
    for attribute in attributes {
        let name = attribute.name().as_str().strip_prefix("inputs:")?;
        let is_only_declared =
            old_inputs.iter().all(|old| old.name != name) && upgraded.definition.input(name).is_some();
        if !is_only_declared && upgraded.inputs.iter().all(|input| input.name != name) {
            writer.ops.push(UsdOp::RemoveAttribute { layer: writer.layer.clone(), path: attribute.strongest.path() });
        }
    }
    let message = match nodes.len() {
        1 => format!("make it `{}`", upgraded.definition.name),
        _ => format!("make it `{}`, and add the nodes that feed it", upgraded.definition.name),
    };
    Some(fix(prim, message, writer.ops))
}

/// RealityKit reads 1.38, so there an upgrade may break a material that works.
fn fix(prim: Prim, message: String, ops: Vec<UsdOp>) -> Fix {
    let mut materials = prim.ancestors().filter(|&above| is_material(above));
    if materials.any(|material| !material.properties_in("outputs:realitykit:").is_empty()) {
        return Fix::changing_the_picture(message, ops);
    }
    Fix::safe(message, ops)
}

fn input_name(name: &str) -> Token {
    Token::new(&format!("inputs:{name}"))
}

fn old_input(attribute: Property) -> Option<OldInput> {
    let name = Token::new(attribute.name().as_str().strip_prefix("inputs:")?);
    let ty = attribute.ty()?;
    if !matches!(ty.scalar, Scalar::String | Scalar::Token) {
        let value = if attribute.targets().is_empty() { attribute.value(Time::Default) } else { None };
        return Some(OldInput { name, ty: Type::of_usd(ty)?, value });
    }
    // A string decides what the node becomes, so it must be known here and now.
    let Source::Value(holder) = *value_sources(attribute).first()? else { return None };
    Some(OldInput { name, ty: Type::String, value: holder.value(Time::Default) })
}

struct Writer<'s> {
    prim: Prim<'s>,
    /// The spec of the node.
    owner: Opinion<'s>,
    layer: PathBuf,
    ops: Vec<UsdOp>,
}

impl Writer<'_> {
    /// The spec of a new node, which is named after the old one. `None` if a prim has that name.
    fn spec_of(&self, name: Token) -> Option<Path> {
        if name.is_empty() {
            return Some(self.owner.spec.path);
        }
        let name = Token::new(&format!("{}_{name}", self.owner.spec.path.name()));
        let spec = self.owner.spec.path.parent()?.child(name);
        // A node that is referenced by itself would leave its new neighbours behind.
        let on_stage = self.owner.to_stage(spec.without_variants())?;
        self.prim.stage().prim(on_stage).is_none().then_some(spec)
    }

    fn write_node(&mut self, node: &NewNode) -> Option<()> {
        let (spec, layer) = (self.spec_of(node.name)?, self.layer.clone());
        if !node.name.is_empty() {
            let (specifier, type_name) = (PrimSpecifier::Def, token!("Shader"));
            self.ops.push(UsdOp::AddPrim { layer: layer.clone(), path: spec, specifier, type_name });
        }
        self.ops.push(UsdOp::SetAttribute {
            layer: layer.clone(),
            path: spec.property(token!("info:id")),
            ty: ValueType::single(Scalar::Token),
            value: Literal::Text(node.definition.name.to_string()),
            uniform: true,
        });
        for input in &node.inputs {
            let is_untouched = node.name.is_empty() && input.source == NewSource::Old(input.name);
            if !is_untouched {
                self.write_input(spec, input)?;
            }
        }
        if !node.name.is_empty() {
            for output in &node.definition.outputs {
                let path = spec.property(Token::new(&format!("outputs:{}", output.name)));
                self.ops.push(UsdOp::DeclareAttribute { layer: layer.clone(), path, ty: output.ty.usd() });
            }
        }
        Some(())
    }

    fn write_input(&mut self, spec: Path, input: &NewInput) -> Option<()> {
        let (layer, path, mut ty) = (self.layer.clone(), spec.property(input_name(&input.name)), input.ty.usd());
        let (value, sources) = match &input.source {
            NewSource::Value(value) => (Some(value.clone()), Vec::new()),
            NewSource::Node { name, output } => {
                let source = self.spec_of(*name)?.without_variants();
                (None, vec![source.property(Token::new(&format!("outputs:{output}")))])
            }
            NewSource::Old(name) => {
                let old = self.prim.attribute(input_name(name))?;
                let sources = old.targets().into_iter().map(|target| self.owner.to_layer(target.path));
                (old.value(Time::Default), sources.map(|path| Some(path?.without_variants())).collect::<Option<_>>()?)
            }
        };
        // An input that stays keeps its type, and loses the value that a connection would hide.
        if spec == self.owner.spec.path
            && let Some(present) = self.prim.attribute(path.name())
        {
            ty = present.ty()?;
            if value.is_none() && present.has_value() {
                self.ops.push(UsdOp::DeclareAttribute { layer: layer.clone(), path, ty });
            }
        }
        if let Some(value) = value {
            self.ops.push(UsdOp::SetAttribute {
                layer: layer.clone(),
                path,
                ty,
                value: Literal::from(&value),
                uniform: false,
            });
        }
        if !sources.is_empty() {
            self.ops.push(UsdOp::SetConnection { layer, path, ty, sources: Some(sources) });
        }
        Some(())
    }
}
