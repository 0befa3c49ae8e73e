//! Fixes, as the text edits that `UsdOp`s make. A binary layer gets none.

use usdlook_diagnostic::{Span, TextEdit};
use usdlook_edit::{Literal, UsdOp, edit_text};
use usdlook_material::Node;
use usdlook_sdf::{ListOpKind, Path, Scalar, Token, Value, ValueType};
use usdlook_stage::{Opinion, Property, PropertyOpinion};
use usdlook_usda::outline::{self, PropertyStatement, StatementKind};
use usdlook_usda::{indentation_before, parse_literal};

use crate::finding::defining_opinion;
use crate::{Finding, Fix};

/// Applies ops to the text of one spec alone, so that a fix costs the size of the spec and not of the file. `ops` is
/// given the spec's path in that text, where a variant is written as a prim.
fn edit_spec(owner: Opinion, ops: impl FnOnce(Path) -> Option<Vec<UsdOp>>) -> Option<Vec<TextEdit>> {
    let (source, syntax) = (&owner.layer.source, owner.spec.syntax);
    let line_end = if source.text().split_inclusive('\n').next()?.ends_with("\r\n") { "\r\n" } else { "\n" };
    let indentation = indentation_before(source.text(), syntax.header.start as usize).unwrap_or_default();
    let header = format!("#usda 1.0{line_end}{}over \"_\"", source.slice(indentation));
    let span = Span { start: syntax.header.end, end: syntax.body.end };
    let before = source.slice(span);
    let edited = edit_text(&format!("{header}{before}"), &ops(Path::root().child(Token::new("_")))?).ok()?;
    let after = edited.strip_prefix(&header)?;
    let same_start = before.floor_char_boundary(before.bytes().zip(after.bytes()).take_while(|(a, b)| a == b).count());
    let (before, after) = (&before[same_start..], &after[same_start..]);
    let same_end: usize =
        before.chars().rev().zip(after.chars().rev()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
    let changed = Span { start: span.start + same_start as u32, end: span.end - same_end as u32 };
    (before != after).then(|| vec![TextEdit::replace(changed, &after[..after.len() - same_end])])
}

pub(crate) fn apply_api(owner: Opinion, schema: Token) -> Option<Fix> {
    let edits = edit_spec(owner, |path| Some(vec![UsdOp::ApplyApiSchema { layer: Default::default(), path, schema }]))?;
    Some(Fix::safe(format!("apply `{schema}`"), edits))
}

/// Not if a comment inside the statement would go with it.
pub(crate) fn remove(opinion: PropertyOpinion) -> Option<Fix> {
    let name = opinion.spec.name;
    let edits = edit_spec(opinion.owner, |path| {
        Some(vec![UsdOp::RemoveAttribute { layer: Default::default(), path: path.property(name) }])
    })?;
    let drops_comment = |edit: &TextEdit| {
        opinion.owner.layer.source.slice(edit.span).matches('#').count() > edit.text.matches('#').count()
    };
    (!edits.iter().any(drops_comment)).then(|| Fix::safe(format!("remove `{name}`"), edits))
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
    let set = |path: Path, &(name, literal): &(&str, &str)| {
        let (ty, name) = (node.definition?.parameter(name)?.ty, Token::new(&format!("inputs:{name}")));
        let is_free = node.prim.attribute(name).is_none_or(|input| {
            let is_plain =
                input.opinions().all(|opinion| opinion.spec.animation.is_none() && opinion.spec.ty == Some(ty));
            is_plain && input.targets().is_empty() && input.strongest.owner.spec_id() == owner.spec_id()
        });
        let value = Literal::from(parse_literal(literal, ty).ok()?.typed()?);
        is_free.then(|| UsdOp::SetAttribute {
            layer: Default::default(),
            path: path.property(name),
            ty,
            value,
            uniform: false,
        })
    };
    let edits = edit_spec(owner, |path| values.iter().map(|value| set(path, value)).collect())?;
    Some(Fix::changing_the_picture(describe_inputs(values), edits))
}

/// Each statement of the property, with where its ranges start in the file. No op renames or retypes in place.
fn statements(opinion: PropertyOpinion<'_>) -> Vec<(usize, PropertyStatement<'_>)> {
    let syntax = opinion.owner.spec.syntax;
    let outline = outline::child(opinion.owner.layer.source.slice(syntax.header.to(syntax.body)));
    let own = outline.statements.into_iter().filter_map(|statement| match statement.kind {
        StatementKind::Property(property) if opinion.spec.name == property.name => {
            Some((syntax.header.start as usize, property))
        }
        _ => None,
    });
    own.collect()
}

/// Changes the type in each opinion of the attribute, or in none: layers that disagree on it are a worse fault.
pub(crate) fn retype(attribute: Property, ty: ValueType) -> Vec<(PropertyOpinion, Option<Fix>)> {
    let fixes: Option<Vec<Fix>> = attribute.opinions().map(|opinion| retype_spec(opinion, ty)).collect();
    let files: Vec<_> = attribute.opinions().map(|opinion| opinion.owner.layer.source.path().to_owned()).collect();
    let mut fixes = fixes.into_iter().flatten().map(|fix| Fix { companions: files.clone(), ..fix });
    attribute.opinions().map(|opinion| (opinion, fixes.next())).collect()
}

/// Only if every value of the spec also reads as the new type, with the same numbers or text.
fn retype_spec(opinion: PropertyOpinion, ty: ValueType) -> Option<Fix> {
    let (spec, layer) = (opinion.spec, opinion.owner.layer);
    let samples = spec.animation.iter().flat_map(|animation| animation.samples.iter().flatten()).map(|sample| sample.1);
    let keeps_meaning = |literal: usdlook_sdf::ValueRef| match (
        layer.data.value(literal),
        parse_literal(layer.source.slice(literal.span()), ty),
    ) {
        (Ok(Value::Typed(old)), Ok(Value::Typed(new))) => {
            old.floats() == new.floats()
                && old.texts() == new.texts()
                && (old.ty.scalar == Scalar::Asset) == (ty.scalar == Scalar::Asset)
        }
        (old, new) => matches!((old, new), (Ok(Value::Block), Ok(Value::Block))),
    };
    let has_spline = spec.animation.as_ref().is_some_and(|animation| animation.spline.is_some());
    let connects = spec.targets.items.iter().any(|item| item.kind != ListOpKind::Delete);
    let changes_shape = spec.ty.is_none_or(|old| (old.shape, old.array) != (ty.shape, ty.array));
    if spec.damaged
        || has_spline
        || connects && changes_shape
        || !spec.default.into_iter().chain(samples).all(keeps_meaning)
    {
        return None;
    }
    let retyped = |(base, statement): (usize, PropertyStatement)| {
        let head = layer
            .source
            .slice(Span::new(base + statement.head.start, base + statement.head.end - statement.name.len()));
        let start = base + statement.head.start + head.rfind(statement.type_name.trim_end_matches("[]"))?;
        Some(TextEdit::replace(Span::new(start, base + statement.head.start + head.trim_end().len()), ty.to_string()))
    };
    let edits: Vec<_> = statements(opinion).into_iter().map(retyped).collect::<Option<_>>()?;
    (!edits.is_empty()).then(|| Fix::safe(format!("declare it `{ty}`"), edits))
}

pub(crate) fn rename(opinion: PropertyOpinion, name: &str) -> Option<Fix> {
    let renamed = |(base, statement): (usize, PropertyStatement)| {
        TextEdit::replace(Span::new(base + statement.head.end - statement.name.len(), base + statement.head.end), name)
    };
    let edits: Vec<_> = statements(opinion).into_iter().map(renamed).collect();
    (!edits.is_empty()).then(|| Fix::changing_the_picture(format!("rename it `{name}`"), edits))
}
