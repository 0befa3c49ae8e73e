//! Specs into [`LayerData`], by walking down the lists of children.

use rustc_hash::FxHashMap;
use usdlook_diagnostic::Span;
use usdlook_sdf::{
    DecodeError, Field, LayerBuilder, LayerData, LayerOffset, ListOpKind, Path, PrimId, PrimSpec, PropertySpec,
    Relocate, Specifier, SubLayer, Token, TypedValue, Value, ValueDecoder, ValueForm, ValueRef, ValueType,
    VariantSelection, VariantSetSpec, is_identifier, is_property_name, is_variant_name, token,
};

use crate::cursor::Cursor;
use crate::fields::Fields;
use crate::rep::{ARRAY_EDIT, Rep, kind};
use crate::tables::{Crate, Spec, spec_kind};
use crate::{Error, Result, damaged};

pub(crate) fn read(mut file: Crate) -> Result<LayerData> {
    let mut reader = Reader {
        fields: Fields::new(&file),
        specs: file.specs_by_path()?,
        builder: LayerBuilder::default(),
        pending: vec![PrimId::ROOT],
        types: FxHashMap::default(),
    };
    while let Some(id) = reader.pending.pop() {
        reader.prim(id).map_err(|error| within(error, reader.builder.prim(id).path))?;
    }
    let builder = reader.builder;
    (file.token_bytes, file.fields, file.field_sets, file.specs) = Default::default();
    Ok(builder.finish(Box::new(file)))
}

fn within(error: Error, path: Path) -> Error {
    match error {
        Error::Damaged(what) => damaged(format!("{what}, in `{path}`")),
        other => other,
    }
}

impl Crate {
    /// Indexes into [`Crate::specs`].
    pub(crate) fn specs_by_path(&self) -> Result<FxHashMap<Path, usize>> {
        let mut by_path = FxHashMap::with_capacity_and_hasher(self.specs.len().min(self.paths.len()), <_>::default());
        for (index, spec) in self.specs.iter().enumerate() {
            let path = self.paths.get(spec.path)?.ok_or_else(|| damaged("a spec has no path"))?;
            if by_path.insert(path, index).is_some() {
                return Err(damaged(format!("two specs have the path `{path}`")));
            }
        }
        Ok(by_path)
    }
}

impl ValueDecoder for Crate {
    fn decode(&self, value: ValueRef) -> Result<Value, DecodeError> {
        let rep = Rep(value.handle);
        let decoded = match value.form {
            ValueForm::Typed(ty) => self.typed(rep, ty).map(Value::Typed),
            ValueForm::ArrayEdit(ty) => self.array_edit(rep, ty).map(|edit| Value::ArrayEdit(Box::new(edit))),
            _ => Fields::new(self).value(rep),
        };
        decoded.map_err(|error| DecodeError(error.to_string()))
    }
}

struct Reader<'a> {
    fields: Fields<'a>,
    specs: FxHashMap<Path, usize>,
    builder: LayerBuilder,
    /// Specs that have been added but not filled.
    pending: Vec<PrimId>,
    types: FxHashMap<Token, Option<ValueType>>,
}

fn checked(name: Token, valid: fn(&str) -> bool) -> Result<Token> {
    if valid(&name) { Ok(name) } else { Err(damaged(format!("{name:?} is not a valid name"))) }
}

impl Reader<'_> {
    fn spec(&self, path: Path) -> Result<Spec> {
        let index = self.specs.get(&path).ok_or_else(|| damaged(format!("`{path}` is listed but has no spec")))?;
        Ok(self.fields.file.specs[*index])
    }

    fn text(&self, rep: Rep) -> Result<Token> {
        let value = self.fields.value(rep)?;
        value.typed().and_then(TypedValue::as_token).ok_or_else(|| damaged("a field should hold a name"))
    }

    fn flag(&self, rep: Rep) -> Result<Option<bool>> {
        Ok(self.fields.value(rep)?.typed().and_then(TypedValue::as_bool))
    }

    fn field(&self, name: Token, rep: Rep) -> Result<Field> {
        Ok(Field { name: checked(name, is_property_name)?, value: self.fields.value(rep)?, span: Span::default() })
    }

    /// Adds the specs that are not there yet.
    fn add(&mut self, paths: impl Iterator<Item = Result<Path>>) -> Result<Vec<PrimId>> {
        let mut added = Vec::new();
        for path in paths {
            added.extend(self.builder.add_prim(PrimSpec::new(path?, Specifier::Over)));
        }
        self.pending.extend(added.iter().rev());
        Ok(added)
    }

    fn prim(&mut self, id: PrimId) -> Result<()> {
        let path = self.builder.prim(id).path;
        for (name, rep) in self.fields.file.fields_of(self.spec(path)?) {
            self.fields.spend(size_of::<Field>())?;
            match name.as_str() {
                "specifier" => {
                    self.builder.prim_mut(id).specifier = match self.text(rep)?.as_str() {
                        "def" => Specifier::Def,
                        "class" => Specifier::Class,
                        _ => Specifier::Over,
                    }
                }
                "typeName" => self.builder.prim_mut(id).type_name = self.text(rep)?,
                "active" => self.builder.prim_mut(id).active = self.flag(rep)?,
                "instanceable" => self.builder.prim_mut(id).instanceable = self.flag(rep)?,
                "apiSchemas" if rep.kind() == kind::TOKEN_LIST_OP => {
                    let names = self.fields.list_op(rep, kind::TOKEN_LIST_OP, |cursor| self.fields.token(cursor))?;
                    self.builder.prim_mut(id).api_schemas = names;
                }
                "primChildren" => {
                    let names = self.fields.names(rep)?.into_iter();
                    let children = self.add(names.map(|name| Ok(path.child(checked(name, is_identifier)?))))?;
                    self.builder.prim_mut(id).children = children;
                }
                "properties" => {
                    let mut names = self.fields.names(rep)?;
                    let mut seen = rustc_hash::FxHashSet::default();
                    names.retain(|name| seen.insert(*name));
                    let properties = names.into_iter().map(|name| self.property(path.property(name)));
                    let properties = properties.collect::<Result<Vec<_>>>()?;
                    self.builder.set_properties(id, properties);
                }
                "variantSetChildren" => {
                    let sets = self.fields.names(rep)?.into_iter().map(|name| self.variant_set(path, name));
                    self.builder.prim_mut(id).arcs_mut().variant_sets = sets.collect::<Result<_>>()?;
                }
                "subLayers" => self.sublayers(rep)?,
                "subLayerOffsets" => {}
                _ if read_arc(&self.fields, name, rep, self.builder.prim_mut(id))? => {}
                _ => {
                    let field = self.field(name, rep)?;
                    self.builder.prim_mut(id).metadata.push(field);
                }
            }
        }
        Ok(())
    }

    fn named_field(&self, path: Path, name: Token) -> Result<Option<Rep>> {
        Ok(self.fields.file.fields_of(self.spec(path)?).find(|field| field.0 == name).map(|field| field.1))
    }

    fn sublayers(&mut self, rep: Rep) -> Result<()> {
        let fields = &self.fields;
        let assets = fields.vector(&mut fields.open(rep, kind::STRING_VECTOR)?, |cursor| fields.text(cursor))?;
        let offsets = match self.named_field(Path::root(), token!("subLayerOffsets"))? {
            Some(rep) => fields.vector(&mut fields.open(rep, kind::LAYER_OFFSET_VECTOR)?, Fields::layer_offset)?,
            None => Vec::new(),
        };
        let sublayers = assets.into_iter().zip(offsets.into_iter().chain(std::iter::repeat(LayerOffset::IDENTITY)));
        self.builder.sublayers =
            sublayers.map(|(asset, offset)| SubLayer { asset, offset, span: Span::default() }).collect();
        Ok(())
    }

    fn variant_set(&mut self, owner: Path, name: Token) -> Result<VariantSetSpec> {
        let set = owner.variant(checked(name, is_variant_name)?, Token::default());
        let choices = self.named_field(set, token!("variantChildren"))?.map(|rep| self.fields.names(rep));
        let choices = choices.transpose()?.into_iter().flatten().filter(|choice| !choice.is_empty());
        let variants = self.add(choices.map(|choice| Ok(owner.variant(name, checked(choice, is_variant_name)?))))?;
        Ok(VariantSetSpec { name, variants, span: Span::default() })
    }

    fn property(&mut self, path: Path) -> Result<PropertySpec> {
        let (spec, name) = (self.spec(path)?, checked(path.name(), is_property_name)?);
        let mut property = match (spec.kind, self.named_field(path, token!("typeName"))?) {
            (spec_kind::RELATIONSHIP, _) => PropertySpec { uniform: false, ..PropertySpec::relationship(name) },
            (spec_kind::ATTRIBUTE, type_name) => {
                let type_name = type_name.map(|rep| self.text(rep)).transpose()?.unwrap_or_default();
                let ty = *self.types.entry(type_name).or_insert_with(|| ValueType::from_name(&type_name));
                PropertySpec::attribute(name, type_name, ty)
            }
            _ => return Err(damaged(format!("`{name}` is neither an attribute nor a relationship"))),
        };
        let mut metadata = Vec::new();
        for (name, rep) in self.fields.file.fields_of(spec) {
            self.fields.spend(size_of::<Field>())?;
            match name.as_str() {
                "typeName" | "targetChildren" | "connectionChildren" => {}
                "custom" => property.custom = self.flag(rep)?.unwrap_or_default(),
                "variability" => property.uniform = rep.payload() != 0,
                "default" => property.default = Some(self.value_ref(rep, property.ty)?),
                "timeSamples" => {
                    let samples = self.fields.time_samples(rep)?.into_iter();
                    let samples = samples.map(|(time, rep)| Ok((time, self.value_ref(rep, property.ty)?)));
                    property.animation.get_or_insert_default().samples = Some(samples.collect::<Result<_>>()?);
                }
                "spline" => property.animation.get_or_insert_default().spline = Some(self.fields.spline(rep)?),
                "targetPaths" | "connectionPaths" => {
                    let target = |cursor: &mut Cursor| self.fields.path(cursor).map(Path::without_variants);
                    property.targets = self.fields.list_op(rep, kind::PATH_LIST_OP, target)?;
                }
                _ => metadata.push(self.field(name, rep)?),
            }
        }
        property.metadata = metadata.into();
        Ok(property)
    }

    fn value_ref(&self, rep: Rep, declared: Option<ValueType>) -> Result<ValueRef> {
        // The role comes from the attribute, where the value is of the attribute's type.
        let ty = rep.value_type().map(|stored| declared.filter(|ty| ty.without_role() == stored).unwrap_or(stored));
        let (form, len) = match ty {
            Some(ty) if rep.has(ARRAY_EDIT) => self.fields.value(rep).map(|_| (ValueForm::ArrayEdit(ty), 1))?,
            Some(ty) => (ValueForm::Typed(ty), self.fields.file.checked_len(rep, ty)?),
            None => match self.fields.value(rep)? {
                Value::Block => (ValueForm::Block, 1),
                Value::AnimationBlock => (ValueForm::AnimationBlock, 1),
                _ => (ValueForm::Unregistered, 1),
            },
        };
        Ok(ValueRef { form, len, handle: rep.0 })
    }
}

/// Reads the field into the spec's arcs if it is one of them.
fn read_arc(fields: &Fields, name: Token, rep: Rep, spec: &mut PrimSpec) -> Result<bool> {
    let span = Span::default();
    let paths = || fields.list_op(rep, kind::PATH_LIST_OP, |cursor| fields.path(cursor));
    match name.as_str() {
        "references" => {
            spec.arcs_mut().references =
                fields.list_op(rep, kind::REFERENCE_LIST_OP, |at| fields.reference(at, false))?;
        }
        "payload" if rep.kind() == kind::PAYLOAD => {
            let payload = Some(fields.reference(&mut fields.file.at(rep), true)?);
            let payload = payload.filter(|payload| !payload.asset.is_empty() || payload.prim.is_some());
            spec.arcs_mut().payloads.set(ListOpKind::Explicit, payload.map(|payload| (payload, span)));
        }
        "payload" => {
            spec.arcs_mut().payloads = fields.list_op(rep, kind::PAYLOAD_LIST_OP, |at| fields.reference(at, true))?
        }
        "inheritPaths" => spec.arcs_mut().inherits = paths()?,
        "specializes" => spec.arcs_mut().specializes = paths()?,
        "variantSetNames" => {
            spec.arcs_mut().variant_set_names = fields.list_op(rep, kind::STRING_LIST_OP, |at| fields.string(at))?;
        }
        "variantSelection" => {
            let selections = fields.variant_selections(rep)?.into_iter();
            spec.arcs_mut().variant_selections =
                selections.map(|(set, choice)| VariantSelection { set, choice, span }).collect();
        }
        "layerRelocates" => {
            spec.arcs_mut().relocates = fields.vector(&mut fields.open(rep, kind::RELOCATES)?, |cursor| {
                Ok(Relocate { source: fields.path(cursor)?, target: fields.optional_path(cursor)?, span })
            })?;
        }
        _ => return Ok(false),
    }
    Ok(true)
}
