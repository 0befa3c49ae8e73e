//! Builds prim and property specs, and keeps their values.

use rustc_hash::FxHashMap;
use usdlook_diagnostic::Span;
use usdlook_sdf::{
    DecodeError, Field, LayerBuilder, LayerData, LayerOffset, ListItem, ListOp, ListOpKind, Path, PrimId, PrimSpec,
    PropertySpec, Reference, Scalar, Specifier, Token, TypedValue, Value, ValueDecoder, ValueForm, ValueRef, ValueType,
    VariantSetSpec, is_identifier, token,
};

use crate::Type;
use crate::definitions::usd_name;

#[derive(Default)]
pub(super) struct Specs {
    pub builder: LayerBuilder,
    pub property_count: usize,
    values: Values,
    port_names: FxHashMap<(Direction, Token), Option<Token>>,
    type_names: FxHashMap<ValueType, Token>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Direction {
    Input,
    Output,
}

/// By the handle of each, which is its span.
#[derive(Default)]
struct Values(FxHashMap<u64, TypedValue>);

impl ValueDecoder for Values {
    fn decode(&self, value: ValueRef) -> Result<Value, DecodeError> {
        let found =
            self.0.get(&{ value.handle }).ok_or_else(|| DecodeError("the value is not of this document".into()))?;
        Ok(Value::Typed(found.clone()))
    }

    /// MaterialX has no way to write another number.
    fn is_plainly_finite(&self, _: ValueRef) -> bool {
        true
    }
}

/// The properties of one prim, while they may still change.
#[derive(Default)]
pub(super) struct Properties {
    all: Vec<PropertySpec>,
    places: FxHashMap<Token, usize>,
}

impl Properties {
    pub(super) fn with_capacity(count: usize) -> Self {
        Self { all: Vec::with_capacity(count), places: FxHashMap::with_capacity_and_hasher(count, Default::default()) }
    }

    /// Adds `new`, unless there is a property of its name. Gives the one that stays.
    pub(super) fn declare(&mut self, new: PropertySpec) -> &mut PropertySpec {
        let place = *self.places.entry(new.name).or_insert(self.all.len());
        if place == self.all.len() {
            self.all.push(new);
        }
        &mut self.all[place]
    }

    pub(super) fn has(&self, name: Token) -> bool {
        self.places.contains_key(&name)
    }
}

impl Specs {
    pub(super) fn path(&self, id: PrimId) -> Path {
        self.builder.prim(id).path
    }

    /// Fails with the child that has the name.
    pub(super) fn define(
        &mut self,
        parent: PrimId,
        name: Token,
        type_name: Token,
        header: Span,
    ) -> Result<PrimId, PrimId> {
        let mut spec = PrimSpec::new(self.path(parent).child(name), Specifier::Def);
        (spec.type_name, spec.syntax.header) = (type_name, header);
        let id = self.builder.add_prim(spec)?;
        self.builder.prim_mut(parent).children.push(id);
        Ok(id)
    }

    /// The child of this name, which is added without a type if there is none.
    pub(super) fn group(&mut self, parent: PrimId, name: Token, header: Span) -> PrimId {
        self.define(parent, name, Token::default(), header).unwrap_or_else(|existing| existing)
    }

    /// The variant's spec, which is added with its set if need be.
    pub(super) fn variant(&mut self, owner: PrimId, set: Token, choice: Token, header: Span) -> Result<PrimId, PrimId> {
        let mut spec = PrimSpec::new(self.path(owner).variant(set, choice), Specifier::Over);
        spec.syntax.header = header;
        let id = self.builder.add_prim(spec)?;
        let arcs = self.builder.prim_mut(owner).arcs_mut();
        match arcs.variant_sets.iter_mut().find(|known| known.name == set) {
            Some(known) => known.variants.push(id),
            None => {
                arcs.variant_sets.push(VariantSetSpec { name: set, variants: vec![id], span: header });
                prepend(&mut arcs.variant_set_names, set, header);
            }
        }
        Ok(id)
    }

    pub(super) fn reference(&mut self, id: PrimId, target: Path, span: Span) {
        let (asset, custom_data) = Default::default();
        let reference = Reference { asset, prim: Some(target), offset: LayerOffset::IDENTITY, custom_data };
        prepend(&mut self.builder.prim_mut(id).arcs_mut().references, reference, span);
    }

    pub(super) fn set_properties(&mut self, id: PrimId, properties: Properties) {
        self.property_count += properties.all.len();
        self.builder.set_properties(id, properties.all);
    }

    /// Such as `inputs:base_color`, for a name of MaterialX. `None` if USD does not allow it.
    pub(super) fn port_name(&mut self, direction: Direction, name: Token) -> Option<Token> {
        *self.port_names.entry((direction, name)).or_insert_with(|| {
            let name = usd_name(&name);
            let prefix = if direction == Direction::Input { "inputs" } else { "outputs" };
            is_identifier(&name).then(|| Token::new(&format!("{prefix}:{name}")))
        })
    }

    pub(super) fn attribute(&mut self, name: Token, ty: ValueType, span: Span) -> PropertySpec {
        let type_name = *self.type_names.entry(ty).or_insert_with(|| Token::new(&ty.to_string()));
        PropertySpec { name_span: span, type_span: span, ..PropertySpec::attribute(name, type_name, Some(ty)) }
    }

    /// An attribute that holds one string, token or asset.
    pub(super) fn text_attribute(&mut self, name: Token, scalar: Scalar, text: &str, span: Span) -> PropertySpec {
        let default = Value::text(scalar, text).typed().map(|value| self.value(value.clone(), span));
        PropertySpec { default, ..self.attribute(name, ValueType::single(scalar), span) }
    }

    /// An input or output without a value. A type that USD lacks becomes a token with a `renderType`.
    pub(super) fn port(&mut self, direction: Direction, name: Token, ty: Type, span: Span) -> Option<PropertySpec> {
        let name = self.port_name(direction, name)?;
        let mut spec = self.attribute(name, ty.usd(), span);
        let is_plain_token = ty == Type::SurfaceShader || direction == Direction::Output && ty.is_shader();
        if !ty.has_value() && !is_plain_token {
            set_field(&mut spec, token!("renderType"), Value::text(Scalar::Token, ty.name()), span);
        }
        Some(spec)
    }

    pub(super) fn value(&mut self, value: TypedValue, mut span: Span) -> ValueRef {
        let (form, len) = (ValueForm::Typed(value.ty), value.len() as u32);
        loop {
            let reference = ValueRef::in_text(form, len, span);
            if *self.values.0.entry(reference.handle).or_insert_with(|| value.clone()) == value {
                return reference;
            }
            // The values that the reader makes up for one element all point at it, and need handles of their own.
            span.end += 1;
        }
    }

    pub(super) fn finish(self) -> LayerData {
        self.builder.finish(Box::new(self.values))
    }
}

pub(super) fn prepend<T>(list: &mut ListOp<T>, value: T, span: Span) {
    list.items.push(ListItem { kind: ListOpKind::Prepend, value, span });
}

pub(super) fn connect(spec: &mut PropertySpec, source: Path, span: Span) {
    spec.targets.set(ListOpKind::Explicit, [(source, span)]);
}

pub(super) fn set_field(spec: &mut PropertySpec, name: Token, value: Value, span: Span) {
    spec.metadata.retain(|field| field.name != name);
    spec.metadata.push(Field { name, value, span });
}
