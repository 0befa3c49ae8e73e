//! What the walk works out once, for all the rules that look at it.

use std::ops::Deref;

use smallvec::SmallVec;
use usdlook_diagnostic::Span;
use usdlook_edit::{Literal, UsdOp};
use usdlook_material::{Binding, BindingName, Definition, Input, Network, Node, Parameter, Supply, ValueFault};
use usdlook_schema::Declaration;
use usdlook_sdf::{
    Components, PropertyHead, PropertyKind, PropertySpec, Scalar, Token, TypedValue, Value, ValueRef, ValueType,
};
use usdlook_stage::{Prim, Property, PropertyOpinion, Target, Time, ValueSource};

use crate::fixes::layer_name;

/// One layer's opinion on a property of an active prim.
pub(crate) struct PropertyUse<'s> {
    pub(crate) prim: Prim<'s>,
    pub(crate) opinion: PropertyOpinion<'s>,
    pub(crate) declared: Declared<'s>,
}

impl<'s> PropertyUse<'s> {
    /// The composed attribute, for its strongest opinion only, so that it is met once.
    pub(crate) fn attribute(&self) -> Option<Property<'s>> {
        self.prim.attribute(self.declared.name).filter(|attribute| attribute.strongest.is(self.opinion))
    }
}

/// How a spec and the schemas of its prim declare a property. That is the same for many prims.
pub(crate) struct Declared<'s> {
    pub(crate) name: Token,
    pub(crate) kind: PropertyKind,
    pub(crate) ty: Option<ValueType>,
    pub(crate) custom: bool,
    /// All that the schemas declare.
    pub(crate) definition: &'s usdlook_schema::Definition,
    /// `None` if no schema has the property.
    pub(crate) in_schema: Option<&'s Declaration>,
}

impl<'s> Declared<'s> {
    pub(crate) fn new(spec: &PropertySpec, definition: &'s usdlook_schema::Definition) -> Self {
        let (PropertyHead { name, kind, ty, .. }, custom) = (*spec.head, spec.custom);
        Self { name, kind, ty, custom, definition, in_schema: definition.property(name) }
    }
}

/// A property that is named as a material binding.
pub(crate) struct BindingUse<'s> {
    pub(crate) property: Property<'s>,
    pub(crate) name: BindingName,
    /// `None` when it binds nothing.
    pub(crate) binding: Option<Binding<'s>>,
    /// The prim that it names as its material, of whatever type.
    pub(crate) target: Option<Prim<'s>>,
}

/// An input of a node whose definition is known.
pub(crate) struct NodeInput<'n, 's> {
    pub(crate) network: &'n Network<'s>,
    pub(crate) node: &'n Node<'s>,
    pub(crate) definition: &'s Definition,
    pub(crate) input: &'n Input<'s>,
}

/// A value that an input takes at some time, of a type that its parameter can use.
pub(crate) struct InputValue<'n, 's> {
    pub(crate) input: &'n NodeInput<'n, 's>,
    pub(crate) parameter: &'s Parameter,
    /// The input itself, or the interface input that feeds it.
    pub(crate) holder: Property<'s>,
    pub(crate) authored: AuthoredValue<'s>,
    pub(crate) fault: Option<ValueFault>,
}

pub(crate) struct AuthoredValue<'s> {
    pub(crate) opinion: PropertyOpinion<'s>,
    pub(crate) span: Span,
    pub(crate) value: TypedValue,
    pub(crate) slot: Slot,
}

/// Where in its spec a value is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Slot {
    Default,
    /// At this time of the layer.
    Sample(f64),
    /// In a spline or a value clip.
    Elsewhere,
}

impl AuthoredValue<'_> {
    /// The op that writes another value of the same type in its place.
    pub(crate) fn replacement(&self, value: Literal) -> Option<UsdOp> {
        let (layer, path, ty) = (layer_name(self.opinion.owner.layer), self.opinion.path(), self.opinion.spec.ty?);
        match self.slot {
            Slot::Default => Some(UsdOp::SetAttribute { layer, path, ty, value, uniform: false }),
            Slot::Sample(time) => Some(UsdOp::SetTimeSample { layer, path, ty, time, value }),
            Slot::Elsewhere => None,
        }
    }
}

pub(crate) struct Connection<'s> {
    pub(crate) sink: Property<'s>,
    /// What the sink is to its node, if that has a definition.
    pub(crate) parameter: Option<&'s Parameter>,
    pub(crate) target: Target<'s>,
    pub(crate) source_prim: Option<Prim<'s>>,
    /// The definition of `source_prim`, if that says which outputs it has.
    pub(crate) source_node: Option<&'s Definition>,
    pub(crate) source: Option<Property<'s>>,
    /// False where no picture can depend on it.
    pub(crate) is_used: bool,
}

impl<'s> Deref for NodeInput<'_, 's> {
    type Target = Input<'s>;

    fn deref(&self) -> &Input<'s> {
        self.input
    }
}

impl<'n, 's> NodeInput<'n, 's> {
    /// The UsdUVTexture that feeds the input, and the name of its output.
    pub(crate) fn texture(&self) -> Option<(&'n Node<'s>, &'static str)> {
        let Supply::Output(output) = self.supply else { return None };
        let node = &self.network[output.node];
        node.is_texture().then(|| (node, output.name()))
    }
}

fn decode(opinion: PropertyOpinion<'_>, literal: ValueRef, slot: Slot) -> Option<AuthoredValue<'_>> {
    match opinion.owner.layer.data.value(literal) {
        Ok(Value::Typed(value)) => Some(AuthoredValue { opinion, span: literal.span(), value, slot }),
        _ => None,
    }
}

/// The default and the samples of one spec, whether they win or not.
pub(crate) fn own_values(opinion: PropertyOpinion<'_>) -> impl Iterator<Item = AuthoredValue<'_>> {
    let samples = opinion.spec.animation.iter().flat_map(|animation| animation.samples.iter().flatten());
    let default = opinion.spec.default.map(|literal| (literal, Slot::Default));
    let literals = default.into_iter().chain(samples.map(|&(time, literal)| (literal, Slot::Sample(time))));
    literals.filter_map(move |(literal, slot)| decode(opinion, literal, slot))
}

/// The values that an attribute takes: its default, and each sample or knot that wins over it.
pub(crate) fn authored_values(attribute: Property<'_>) -> SmallVec<[AuthoredValue<'_>; 1]> {
    let mut values = SmallVec::new();
    let Some(winner) = attribute.resolve(Time::EARLIEST) else { return values };
    let default = if winner.is_animated() { attribute.resolve(Time::Default) } else { None };
    for resolved in default.into_iter().chain([winner]) {
        let opinion = resolved.opinion;
        let decoded = |literal, slot| decode(opinion, literal, slot);
        let at_name = |value| AuthoredValue { opinion, span: opinion.spec.name_span, value, slot: Slot::Elsewhere };
        match resolved.source {
            ValueSource::Default(literal) => values.extend(decoded(literal, Slot::Default)),
            ValueSource::Samples(samples) => {
                values.extend(samples.iter().filter_map(|&(time, literal)| decoded(literal, Slot::Sample(time))))
            }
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
        let finding = rule.at_span(self.holder.prim, self.authored.opinion, self.authored.span, message);
        let input = self.input.attribute;
        if self.holder == input {
            return finding;
        }
        let fed = format!("it feeds `{}` of `{}`", input.name(), input.prim.name());
        crate::Finding { alone_at_place: true, ..finding }.related(input.location(), fed)
    }
}
