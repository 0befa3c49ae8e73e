//! What the walk works out once, for all the rules that look at it.

use smallvec::SmallVec;
use usdlook_diagnostic::Span;
use usdlook_material::{
    Binding, BindingName, Definition, Implementation, Parameter, Sources, StandardNode, ValueFault,
};
use usdlook_sdf::{Components, Scalar, TypedValue, Value, ValueRef, ValueType};
use usdlook_stage::{Prim, Property, PropertyOpinion, Target, Targets, Time, ValueSource};

/// A property that is named as a material binding.
pub(crate) struct BindingUse<'s> {
    pub(crate) property: Property<'s>,
    pub(crate) name: BindingName,
    /// `None` when it binds nothing.
    pub(crate) binding: Option<Binding<'s>>,
    /// The prim that it names as its material, of whatever type.
    pub(crate) target: Option<Prim<'s>>,
}

/// A Shader prim.
pub(crate) struct Node<'s> {
    pub(crate) prim: Prim<'s>,
    pub(crate) implementation: Implementation<'s>,
    pub(crate) definition: Option<Definition>,
    pub(crate) properties: Vec<Property<'s>>,
}

pub(crate) struct Input<'n, 's> {
    pub(crate) definition: &'n Definition,
    pub(crate) attribute: Property<'s>,
    /// Without `inputs:`.
    pub(crate) name: &'static str,
    /// `None` when the shader has no such parameter.
    pub(crate) parameter: Option<Parameter<'n>>,
    pub(crate) connections: Targets<'s>,
    pub(crate) sources: Sources<'s>,
}

pub(crate) struct InputValue<'n, 's> {
    pub(crate) input: &'n Input<'n, 's>,
    pub(crate) parameter: Parameter<'n>,
    /// The input itself, or the interface input that feeds it.
    pub(crate) holder: Property<'s>,
    pub(crate) authored: AuthoredValue<'s>,
    pub(crate) fault: Option<ValueFault>,
}

pub(crate) struct AuthoredValue<'s> {
    pub(crate) opinion: PropertyOpinion<'s>,
    pub(crate) span: Span,
    pub(crate) value: TypedValue,
}

pub(crate) struct Connection<'s> {
    pub(crate) sink: Property<'s>,
    /// The type that the sink's shader asks for, or else its authored one.
    pub(crate) wanted: Option<ValueType>,
    /// Whether `wanted` comes from a definition.
    pub(crate) defined: bool,
    pub(crate) target: Target<'s>,
    pub(crate) source_prim: Option<Prim<'s>>,
    pub(crate) source_node: Option<&'static StandardNode>,
    pub(crate) source: Option<Property<'s>>,
}

impl Input<'_, '_> {
    /// A stronger layer can only block an input, never remove it, so a blocked one counts as gone.
    pub(crate) fn is_blocked(&self) -> bool {
        self.connections.is_empty()
            && self.attribute.resolve(Time::EARLIEST).is_some_and(|resolved| resolved.is_block())
    }
}

/// The values that an attribute takes: its default, and each sample or knot that wins over it.
pub(crate) fn authored_values(attribute: Property<'_>) -> SmallVec<[AuthoredValue<'_>; 1]> {
    let mut values = SmallVec::new();
    let Some(winner) = attribute.resolve(Time::EARLIEST) else { return values };
    let default = if winner.is_animated() { attribute.resolve(Time::Default) } else { None };
    for resolved in default.into_iter().chain([winner]) {
        let opinion = resolved.opinion;
        let decoded = |literal: ValueRef| match opinion.owner.layer.data.value(literal) {
            Ok(Value::Typed(value)) => Some(AuthoredValue { opinion, span: literal.span(), value }),
            _ => None,
        };
        let at_name = |value| AuthoredValue { opinion, span: opinion.spec.name_span, value };
        match resolved.source {
            ValueSource::Default(literal) => values.extend(decoded(literal)),
            ValueSource::Samples(samples) => values.extend(samples.iter().filter_map(|sample| decoded(sample.1))),
            ValueSource::Spline(spline) => {
                let ty = opinion.spec.ty.unwrap_or(ValueType::single(Scalar::Double));
                let numbers = spline.knots.iter().flat_map(|knot| knot.value_before.into_iter().chain([knot.value]));
                values.extend(numbers.map(|number| {
                    at_name(TypedValue { ty, components: Components::Double([number].into_iter().collect()) })
                }));
            }
            ValueSource::Clips => values.extend(
                attribute.clip_times().into_iter().filter_map(|time| attribute.value(Time::At(time))).map(at_name),
            ),
        }
    }
    values
}

impl InputValue<'_, '_> {
    /// The value for a message, cut short.
    pub(crate) fn shown(&self) -> String {
        const LONGEST: usize = 80;
        let text = usdlook_usda::format_value(&Value::Typed(self.authored.value.clone()));
        if text.len() > LONGEST { format!("{}…", &text[..text.floor_char_boundary(LONGEST)]) } else { text }
    }

    /// A finding at the value.
    pub(crate) fn finding(&self, rule: &'static crate::Rule, message: String) -> crate::Finding {
        let through = (self.holder != self.input.attribute).then(|| self.input.attribute.location());
        let finding = rule.at_span(self.holder.prim, self.authored.opinion, self.authored.span, message);
        crate::Finding { alone_at_place: through.is_some(), ..finding }.related(
            through,
            format!("it feeds `{}` of `{}`", self.input.attribute.name(), self.input.attribute.prim.name()),
        )
    }
}
