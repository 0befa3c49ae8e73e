//! Moves all spans of a spec that was read from text.

use usdlook_diagnostic::Span;

use crate::{Field, ListOp, PrimSpec, PropertySpec, Value, ValueRef};

/// An empty span stands for none, and stays so.
fn shift_span(span: &mut Span, by: u32) {
    if *span != Span::default() {
        *span = Span { start: span.start + by, end: span.end + by };
    }
}

fn shift_list<T>(list: &mut ListOp<T>, by: u32) {
    for item in &mut list.items {
        shift_span(&mut item.span, by);
    }
}

fn shift_fields(fields: &mut [Field], by: u32) {
    for field in fields {
        shift_span(&mut field.span, by);
        if let Value::ListOp(list) = &mut field.value {
            shift_list(list, by);
        }
    }
}

fn shift_value(value: &mut ValueRef, by: u32) {
    let mut span = value.span();
    shift_span(&mut span, by);
    value.handle = ValueRef::in_text(value.form, value.len, span).handle;
}

pub(crate) fn shift_prim(spec: &mut PrimSpec, by: u32) {
    for span in [&mut spec.syntax.header, &mut spec.syntax.metadata, &mut spec.syntax.body] {
        shift_span(span, by);
    }
    shift_list(&mut spec.api_schemas, by);
    shift_fields(&mut spec.metadata, by);
    for property in spec.properties.iter_mut() {
        shift_property(property, by);
    }
    let Some(arcs) = &mut spec.arcs else { return };
    shift_list(&mut arcs.references, by);
    shift_list(&mut arcs.payloads, by);
    shift_list(&mut arcs.inherits, by);
    shift_list(&mut arcs.specializes, by);
    shift_list(&mut arcs.variant_set_names, by);
    let selections = arcs.variant_selections.iter_mut().map(|selection| &mut selection.span);
    let sets = arcs.variant_sets.iter_mut().map(|set| &mut set.span);
    for span in selections.chain(sets).chain(arcs.relocates.iter_mut().map(|relocate| &mut relocate.span)) {
        shift_span(span, by);
    }
}

fn shift_property(spec: &mut PropertySpec, by: u32) {
    shift_span(&mut spec.type_span, by);
    shift_span(&mut spec.name_span, by);
    shift_list(&mut spec.targets, by);
    shift_fields(&mut spec.metadata, by);
    if let Some(default) = &mut spec.default {
        shift_value(default, by);
    }
    let Some(animation) = &mut spec.animation else { return };
    shift_span(&mut animation.spline_span, by);
    for (_, value) in animation.samples.iter_mut().flatten() {
        shift_value(value, by);
    }
}
