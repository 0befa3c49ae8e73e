//! Copies a layer with other asset paths and texts.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use usdlook_sdf::{
    Animation, Arcs, Components, DecodeError, Dictionary, Field, LayerBuilder, LayerData, ListItem, ListOp, Path,
    PrimId, PrimSpec, PropertySpec, Reference, Scalar, SubLayer, Text, Token, TypedValue, Value, ValueForm, ValueRef,
    VariantSetSpec, token,
};

use crate::{Layer, NewValues, PathRole};

/// Says what a copy of a layer holds in place of the original's paths and texts.
pub trait Rewriter {
    /// What stands for a path that is not empty. An arc whose new path is empty is left out.
    fn asset_path(&mut self, role: PathRole, path: &Text) -> Text;

    /// What stands for a string, a token or the key of a dictionary. `attribute` is set if it is that one's value.
    fn text(&mut self, attribute: Option<Path>, text: &Text) -> Text;

    /// May give a property of `owner` another name, or another type of text. Tells whether it stays.
    fn declare(&mut self, owner: PrimId, property: &mut PropertySpec) -> bool;
}

impl Layer {
    /// The specs of this layer, as `rewriter` changes them.
    pub fn rewritten(self: &Arc<Self>, rewriter: &mut dyn Rewriter) -> Result<LayerData, DecodeError> {
        let mut copier = Copier { layer: self, rewriter, values: NewValues::default() };
        let mut builder = LayerBuilder::default();
        let mut seen = FxHashSet::default();
        for sublayer in self.data.sublayers() {
            let asset = copier.asset_path(PathRole::SubLayer, &sublayer.asset);
            // Two spellings of one file have become one, which USD refuses to find twice.
            if !asset.is_empty() && seen.insert(asset.clone()) {
                builder.sublayers.push(SubLayer { asset, ..*sublayer });
            }
        }
        // The specs are added in their order, so each keeps its id.
        for (id, spec) in self.data.prims() {
            let _ = builder.add_prim(PrimSpec::new(spec.path, spec.specifier));
            let copy = builder.prim_mut(id);
            (copy.type_name, copy.active, copy.instanceable) = (spec.type_name, spec.active, spec.instanceable);
            copy.api_schemas = spec.api_schemas.clone();
            copy.children = spec.children.clone();
            copy.metadata = copier.fields(&spec.metadata, PathRole::in_field).into();
            copy.arcs = spec.arcs.as_ref().map(|arcs| Box::new(copier.arcs(arcs)));
            let mut properties = Vec::new();
            for property in self.data.properties(id) {
                let path = spec.path.property(property.name);
                let located = |error| DecodeError(format!("{path}: {error}"));
                properties.extend(copier.property(id, path, property).map_err(located)?);
            }
            builder.set_properties(id, properties);
        }
        Ok(builder.finish(Box::new(copier.values)))
    }
}

struct Copier<'a> {
    layer: &'a Arc<Layer>,
    rewriter: &'a mut dyn Rewriter,
    values: NewValues,
}

impl Copier<'_> {
    fn asset_path(&mut self, role: PathRole, path: &Text) -> Text {
        if path.is_empty() { path.clone() } else { self.rewriter.asset_path(role, path) }
    }

    fn arcs(&mut self, arcs: &Arcs) -> Arcs {
        let copy_set = |set: &VariantSetSpec| VariantSetSpec { variants: set.variants.clone(), ..*set };
        Arcs {
            references: self.references(&arcs.references),
            payloads: self.references(&arcs.payloads),
            inherits: arcs.inherits.clone(),
            specializes: arcs.specializes.clone(),
            variant_set_names: arcs.variant_set_names.clone(),
            variant_selections: arcs.variant_selections.clone(),
            variant_sets: arcs.variant_sets.iter().map(copy_set).collect(),
            relocates: arcs.relocates.clone(),
        }
    }

    fn references(&mut self, list: &ListOp<Reference>) -> ListOp<Reference> {
        let mut items: Vec<ListItem<Reference>> = Vec::new();
        let mut seen = FxHashSet::default();
        for item in &list.items {
            let asset = self.asset_path(PathRole::Reference, &item.value.asset);
            if asset.is_empty() && !item.value.asset.is_empty() {
                continue;
            }
            let custom_data = self.dictionary(PathRole::Annotation, &item.value.custom_data);
            let value = Reference { asset, custom_data, ..item.value };
            let times = [value.offset.offset, value.offset.scale].map(f64::to_bits);
            let is_new = seen.insert((item.kind, value.asset.clone(), value.prim, times));
            if is_new || !items.iter().any(|earlier| earlier.kind == item.kind && earlier.value == value) {
                items.push(ListItem { value, ..*item });
            }
        }
        ListOp { explicit: list.explicit, items: items.into() }
    }

    fn fields(&mut self, fields: &[Field], role: fn(Token) -> PathRole) -> Vec<Field> {
        let copy = |field: &Field| {
            let mut value = field.value.clone();
            self.rewrite(&mut value, role(field.name), None);
            Field { value, ..*field }
        };
        fields.iter().map(copy).collect()
    }

    fn dictionary(&mut self, role: PathRole, entries: &Dictionary) -> Dictionary {
        let mut copy = Dictionary::new();
        for (&key, value) in entries {
            let mut value = value.clone();
            match &mut value {
                Value::Typed(TypedValue { components: Components::Text(texts), .. })
                    if role == PathRole::Clip && key == token!("templateAssetPath") =>
                {
                    for text in texts {
                        *text = self.asset_path(PathRole::ClipTemplate, text);
                    }
                }
                // A prim's path, whatever it looks like.
                _ if role == PathRole::Clip && key == token!("primPath") => {}
                value => self.rewrite(value, role.in_entry(key), None),
            }
            copy.insert(self.rewriter.text(None, &key.into()).to_token(), value);
        }
        copy
    }

    fn rewrite(&mut self, value: &mut Value, role: PathRole, attribute: Option<Path>) {
        match value {
            Value::Block | Value::AnimationBlock => {}
            Value::Typed(typed) => self.rewrite_typed(typed, role, attribute),
            Value::ArrayEdit(edit) => self.rewrite_typed(&mut edit.literals, role, attribute),
            Value::Dictionary(entries) => *entries = self.dictionary(role, entries),
            Value::ListOp(list) => {
                for item in &mut list.items {
                    self.rewrite_typed(&mut item.value, role, attribute);
                }
            }
            Value::Unregistered(text) => *text = self.rewriter.text(None, &text.as_str().into()).to_string(),
        }
    }

    fn rewrite_typed(&mut self, value: &mut TypedValue, role: PathRole, attribute: Option<Path>) {
        let Components::Text(texts) = &mut value.components else { return };
        for text in texts {
            match value.ty.scalar {
                Scalar::Asset => *text = self.asset_path(role, text),
                Scalar::PathExpression => {}
                _ => *text = self.rewriter.text(attribute, text),
            }
        }
    }

    fn property(
        &mut self,
        owner: PrimId,
        path: Path,
        spec: &PropertySpec,
    ) -> Result<Option<PropertySpec>, DecodeError> {
        let (targets, metadata) = (spec.targets.clone(), Default::default());
        let mut copy = PropertySpec { default: None, animation: None, targets, metadata, ..*spec };
        if !self.rewriter.declare(owner, &mut copy) {
            return Ok(None);
        }
        copy.metadata = self.fields(&spec.metadata, |_| PathRole::Annotation).into();
        let new_scalar = if copy.ty == spec.ty { None } else { copy.ty.map(|ty| ty.scalar) };
        copy.default = spec.default.map(|value| self.attribute_value(path, value, new_scalar)).transpose()?;
        if let Some(animation) = &spec.animation {
            let mut samples = animation.samples.clone();
            for (_, value) in samples.iter_mut().flatten() {
                *value = self.attribute_value(path, *value, new_scalar)?;
            }
            let mut spline = animation.spline.clone();
            for knot in spline.iter_mut().flat_map(|spline| &mut spline.knots) {
                knot.custom_data = self.dictionary(PathRole::Annotation, &knot.custom_data);
            }
            copy.animation = Some(Box::new(Animation { samples, spline, ..**animation }));
        }
        Ok(Some(copy))
    }

    fn attribute_value(
        &mut self,
        attribute: Path,
        literal: ValueRef,
        new_scalar: Option<Scalar>,
    ) -> Result<ValueRef, DecodeError> {
        let holds_text = match literal.form {
            ValueForm::Typed(ty) | ValueForm::ArrayEdit(ty) => {
                matches!(ty.scalar, Scalar::Asset | Scalar::String | Scalar::Token)
            }
            ValueForm::Unregistered => true,
            ValueForm::Block | ValueForm::AnimationBlock => false,
        };
        if !holds_text {
            return Ok(self.values.borrow(self.layer, literal));
        }
        let mut value = self.layer.data.value(literal)?;
        self.rewrite(&mut value, PathRole::Attribute(attribute.name()), Some(attribute));
        if let (Value::Typed(typed), Some(scalar)) = (&mut value, new_scalar) {
            typed.ty.scalar = scalar;
        }
        Ok(self.values.add(value))
    }
}
