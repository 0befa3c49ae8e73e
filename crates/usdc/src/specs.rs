//! The fields and the properties of prim specs.

use rustc_hash::FxHashMap;
use usdlook_diagnostic::Span;
use usdlook_sdf::{
    Field, ListOpKind, Path, PrimSpec, Properties, PropertyHead, PropertySpec, Relocate, Scalar, Specifier, Token,
    TypedValue, Value, ValueForm, ValueRef, ValueType, VariantSelection, add_field, is_property_name, token,
};

use crate::cursor::Cursor;
use crate::fields::Fields;
use crate::rep::{ARRAY_EDIT, INLINED, Rep, kind};
use crate::spec_index::{Owner, SpecIndex};
use crate::stored::{Link, inlined_text};
use crate::tables::{Spec, spec_kind};
use crate::{Result, damaged};

/// So many of the properties that were read last are kept, to be copied where they repeat.
const MAX_KNOWN_PROPERTIES: usize = 2048;
/// In a file with fewer specs, too few repeat for that to pay.
const MIN_SPECS_TO_KEEP: usize = 100;

pub(crate) struct SpecReader<'a> {
    pub fields: Fields<'a>,
    specs: &'a SpecIndex<'a>,
    /// A file stores equal sets of fields once, so they are read once. By the name, the set and the kind of the spec;
    /// with what each copy takes of the budget.
    known_properties: FxHashMap<(Token, u32, u32), (PropertySpec, usize)>,
    /// By the name and, unless it is a relationship, the type.
    known_heads: FxHashMap<(Token, Option<Token>), &'static PropertyHead>,
}

/// What a spec lists that is no part of itself.
#[derive(Default)]
pub(crate) struct Lists {
    pub children: Vec<Token>,
    pub variant_sets: Vec<Token>,
    pub sublayers: Option<Rep>,
}

pub(crate) fn checked(name: Token, valid: fn(&str) -> bool) -> Result<Token> {
    if valid(&name) { Ok(name) } else { Err(damaged(format!("{name:?} is not a valid name"))) }
}

impl<'a> SpecReader<'a> {
    pub(crate) fn new(fields: Fields<'a>, specs: &'a SpecIndex<'a>) -> Self {
        Self { fields, specs, known_properties: FxHashMap::default(), known_heads: FxHashMap::default() }
    }

    /// Reads all of a prim but the specs below it.
    pub(crate) fn fill(&mut self, prim: &mut PrimSpec, owner: Owner) -> Result<Lists> {
        let mut lists = Lists::default();
        for (name, rep) in self.fields.file.fields_of(owner.spec) {
            self.fields.spend(size_of::<Field>())?;
            match name.as_str() {
                "specifier" => prim.specifier = self.specifier(rep)?,
                "typeName" => prim.type_name = self.text(rep)?,
                "active" => prim.active = self.flag(rep)?,
                "instanceable" => prim.instanceable = self.flag(rep)?,
                "apiSchemas" if rep.kind() == kind::TOKEN_LIST_OP => {
                    prim.api_schemas =
                        self.fields.list_op(rep, kind::TOKEN_LIST_OP, |cursor| self.fields.token(cursor))?;
                }
                "properties" => {
                    let listed = self.specs.properties(prim.path, owner, &self.fields.names(rep)?)?;
                    prim.properties = Properties::with_capacity(listed.len());
                    for &(name, spec) in &listed {
                        prim.properties.push(self.property(name, spec)?);
                    }
                }
                "primChildren" => lists.children = self.fields.names(rep)?,
                "variantSetChildren" => lists.variant_sets = self.fields.names(rep)?,
                "subLayers" => lists.sublayers = Some(rep),
                "subLayerOffsets" => {}
                _ if read_arc(&self.fields, name, rep, prim)? => {}
                _ => add_field(&mut prim.metadata, self.field(name, rep)?),
            }
        }
        Ok(lists)
    }

    fn text(&self, rep: Rep) -> Result<Token> {
        if let Some(Link::Token(index)) = inlined_text(rep)
            && rep.has(INLINED)
            && rep.value_type().is_some_and(|ty| !ty.array)
        {
            return self.fields.file.token(index);
        }
        let value = self.fields.value(rep)?;
        value.typed().and_then(TypedValue::as_token).ok_or_else(|| damaged("a field should hold a name"))
    }

    fn specifier(&self, rep: Rep) -> Result<Specifier> {
        const IN_ORDER: [Specifier; 3] = [Specifier::Def, Specifier::Over, Specifier::Class];
        let specifier = if rep.kind() == kind::SPECIFIER {
            IN_ORDER.get(rep.payload() as usize).copied()
        } else {
            let keyword = self.text(rep)?;
            IN_ORDER.into_iter().find(|specifier| keyword == specifier.keyword())
        };
        specifier.ok_or_else(|| damaged("a specifier has an unknown value"))
    }

    fn flag(&self, rep: Rep) -> Result<Option<bool>> {
        if rep.has(INLINED) && !rep.has(ARRAY_EDIT) && rep.value_type() == Some(ValueType::single(Scalar::Bool)) {
            return Ok(Some(rep.payload() as u8 != 0));
        }
        Ok(self.fields.value(rep)?.typed().and_then(TypedValue::as_bool))
    }

    fn field(&self, name: Token, rep: Rep) -> Result<Field> {
        Ok(Field { name: checked(name, is_property_name)?, value: self.fields.value(rep)?, span: Span::default() })
    }

    fn is_worth_keeping(&self) -> bool {
        self.fields.file.specs.len() >= MIN_SPECS_TO_KEEP
    }

    fn property(&mut self, name: Token, spec: Spec) -> Result<PropertySpec> {
        if !self.is_worth_keeping() {
            return self.read_property(name, spec);
        }
        let key = (name, spec.fields, spec.kind);
        if let Some((known, cost)) = self.known_properties.get(&key) {
            self.fields.spend(*cost)?;
            return Ok(known.clone());
        }
        let spent = self.fields.spent();
        let property = self.read_property(name, spec)?;
        // Animation and targets take much room, and seldom repeat.
        if property.animation.is_none() && !property.targets.is_authored() {
            if self.known_properties.len() == MAX_KNOWN_PROPERTIES {
                self.known_properties.clear();
            }
            self.known_properties.insert(key, (property.clone(), self.fields.spent() - spent));
        }
        Ok(property)
    }

    /// A property that says nothing but its name and its type.
    fn declared(&mut self, name: Token, spec: Spec) -> Result<PropertySpec> {
        let type_name = match spec.kind {
            spec_kind::RELATIONSHIP => None,
            spec_kind::ATTRIBUTE => {
                let rep = self.fields.file.field_named(spec, token!("typeName"));
                Some(rep.map(|rep| self.text(rep)).transpose()?.unwrap_or_default())
            }
            _ => return Err(damaged(format!("`{name}` is neither an attribute nor a relationship"))),
        };
        if let Some(head) = self.known_heads.get(&(name, type_name)) {
            return Ok(PropertySpec::new(head));
        }
        checked(name, is_property_name)?;
        let head = match type_name {
            None => PropertySpec::relationship(name).head,
            Some(type_name) => PropertySpec::attribute(name, type_name, ValueType::from_name(&type_name)).head,
        };
        if self.is_worth_keeping() {
            self.known_heads.insert((name, type_name), head);
        }
        Ok(PropertySpec::new(head))
    }

    fn read_property(&mut self, name: Token, spec: Spec) -> Result<PropertySpec> {
        let mut property = self.declared(name, spec)?;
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
                _ => add_field(&mut property.metadata, self.field(name, rep)?),
            }
        }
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
        Ok(ValueRef { form, is_finite: false, len, handle: rep.0 })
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
            let relocates = fields.vector(&mut fields.open(rep, kind::RELOCATES)?, |cursor| {
                Ok(Relocate { source: fields.path(cursor)?, target: fields.optional_path(cursor)?, span })
            })?;
            spec.arcs_mut().relocates = relocates.into();
        }
        _ => return Ok(false),
    }
    Ok(true)
}
