//! The fixes that several rules make, as ops.

use std::path::PathBuf;

use usdlook_diagnostic::TextEdit;
use usdlook_edit::{Literal, UsdOp, can_retype, text_edits};
use usdlook_material::Node;
use usdlook_sdf::{Path, PropertyKind, Scalar, Token, ValueType};
use usdlook_stage::{Layer, Opinion, Prim, Property, PropertyOpinion};
use usdlook_usda::parse_literal;

use crate::finding::defining_opinion;
use crate::{Finding, Fix};

/// How the op of a fix names a layer.
pub(crate) fn layer_name(layer: &Layer) -> PathBuf {
    layer.asset.to_path()
}

fn apply_api(owner: Opinion, schema: Token) -> Fix {
    let op = UsdOp::ApplyApiSchema { layer: layer_name(owner.layer), path: owner.spec.path, schema };
    Fix::safe(format!("apply `{schema}`"), vec![op])
}

/// Where `api` has to be applied for a prim whose properties, those that `needs_api` accepts, do nothing without it.
/// There is no fix if that spec takes the schema away on purpose.
pub(crate) fn place_for_api<'s>(
    prim: Prim<'s>,
    api: Token,
    needs_api: impl Fn(Token) -> bool,
) -> Option<(Opinion<'s>, Option<Fix>)> {
    // The weakest such spec is the one that all the prims built on it need fixed.
    let weakest =
        prim.opinions().rfind(|opinion| opinion.properties().any(|property| needs_api(property.spec.name)))?;
    let deletes = |opinion: &Opinion| opinion.spec.api_schemas.items.iter().any(|item| item.value == api);
    let mut stronger = prim.opinions().take_while(|other| other.spec_id() != weakest.spec_id());
    let opinion = stronger.find(|other| other.spec.api_schemas.explicit || deletes(other)).unwrap_or(weakest);
    Some((opinion, if deletes(&opinion) { None } else { Some(apply_api(opinion, api)) }))
}

/// The op that gives an attribute a default value in the spec `owner`.
pub(crate) fn set_attribute(owner: Opinion, name: Token, ty: ValueType, value: Literal, uniform: bool) -> UsdOp {
    UsdOp::SetAttribute { layer: layer_name(owner.layer), path: owner.spec.path.property(name), ty, value, uniform }
}

/// Authors a `uniform token` that the prim does not have, in the spec `owner`.
pub(crate) fn add_token(prim: Prim, owner: Opinion, name: Token, value: &str) -> Option<Fix> {
    if prim.property(name).is_some() {
        return None;
    }
    let op = set_attribute(owner, name, ValueType::single(Scalar::Token), value.into(), true);
    Some(Fix::safe(format!("author `{name} = \"{value}\"`"), vec![op]))
}

/// Not if a comment inside the statement would go with it.
pub(crate) fn remove(opinion: PropertyOpinion) -> Option<Fix> {
    let (layer, path) = (opinion.owner.layer, opinion.path());
    let op = match opinion.spec.kind {
        PropertyKind::Attribute => UsdOp::RemoveAttribute { layer: layer_name(layer), path },
        PropertyKind::Relationship => UsdOp::RemoveRelationship { layer: layer_name(layer), path },
    };
    let drops_comment =
        |edit: &TextEdit| layer.source.slice(edit.span).matches('#').count() > edit.text.matches('#').count();
    if text_edits(layer, &[&op]).ok()?.iter().any(drops_comment) {
        return None;
    }
    Some(Fix::safe(format!("remove `{}`", opinion.spec.name), vec![op]))
}

pub(crate) fn describe_inputs(values: &[(&str, &str)]) -> String {
    let each: Vec<_> = values.iter().map(|(name, literal)| format!("`inputs:{name} = {literal}`")).collect();
    format!("author {}", each.join(", "))
}

/// Authors inputs of a standard node in the spec that `finding` is about, if they would win there.
pub(crate) fn set_inputs(finding: &Finding, node: &Node, values: &[(&str, &str)]) -> Option<Fix> {
    let is_at_finding = |opinion: &Opinion| {
        Some(opinion.spec.path) == finding.spec.map(Path::prim_path)
            && opinion.layer.source.path() == finding.diagnostic.location.file.path()
    };
    let owner =
        node.prim.opinions().find(is_at_finding).or_else(|| defining_opinion(node.prim).filter(is_at_finding))?;
    let mut ops = Vec::new();
    for &(name, literal) in values {
        let (ty, name) = (node.definition?.parameter(name)?.ty, Token::new(&format!("inputs:{name}")));
        let is_free = node.prim.attribute(name).is_none_or(|input| {
            let is_plain =
                input.opinions().all(|opinion| opinion.spec.animation.is_none() && opinion.spec.ty == Some(ty));
            is_plain && input.targets().is_empty() && input.strongest.owner.spec_id() == owner.spec_id()
        });
        if !is_free {
            return None;
        }
        let value = Literal::from(parse_literal(literal, ty).ok()?.typed()?);
        ops.push(set_attribute(owner, name, ty, value, false));
    }
    Some(Fix::changing_the_picture(describe_inputs(values), ops))
}

/// Changes the type in each opinion of the attribute, or in none: layers that disagree on it are a worse fault.
pub(crate) fn retype(attribute: Property, ty: ValueType) -> Option<Fix> {
    let mut ops = Vec::new();
    for opinion in attribute.opinions().filter(|opinion| opinion.spec.ty != Some(ty)) {
        if !can_retype(&opinion.owner.layer.data, opinion.spec, ty) {
            return None;
        }
        ops.push(UsdOp::RetypeAttribute { layer: layer_name(opinion.owner.layer), path: opinion.path(), ty });
    }
    Some(Fix::safe(format!("declare it `{ty}`"), ops))
}

pub(crate) fn rename(opinion: PropertyOpinion, name: &str) -> Fix {
    let (layer, path) = (layer_name(opinion.owner.layer), opinion.path());
    let op = UsdOp::RenameProperty { layer, path, name: Token::new(name) };
    Fix::changing_the_picture(format!("rename it `{name}`"), vec![op])
}
