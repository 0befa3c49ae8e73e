//! Specs into [`LayerData`], by walking down the lists of children.

use rustc_hash::FxHashMap;
use usdlook_asset::map_on_threads;
use usdlook_diagnostic::Span;
use usdlook_sdf::{
    DecodeError, LayerBuilder, LayerData, LayerOffset, Path, PrimId, PrimSpec, Specifier, SubLayer, Token, Value,
    ValueDecoder, ValueForm, ValueRef, VariantSetSpec, is_identifier, is_variant_name, token,
};

use crate::fields::{Budget, Fields};
use crate::rep::{Rep, kind};
use crate::spec_index::{Owner, SpecIndex, two_specs};
use crate::specs::{SpecReader, checked};
use crate::tables::{Crate, Spec, threads_for_specs};
use crate::{Error, Result, damaged};

const PRIMS_IN_JOB: usize = 2048;

pub(crate) fn read(mut file: Crate) -> Result<LayerData> {
    let (specs, budget) = (SpecIndex::new(&file)?, Budget::of(&file));
    let (mut builder, owners) = Hierarchy::read(Fields::within(&file, &budget), &specs)?;
    let jobs = builder.prims_mut().chunks_mut(PRIMS_IN_JOB).zip(owners.chunks(PRIMS_IN_JOB));
    let results = map_on_threads(threads_for_specs(file.specs.len()), jobs, |(prims, owners)| {
        let mut reader = SpecReader::new(Fields::within(&file, &budget), &specs);
        for (prim, &owner) in prims.iter_mut().zip(owners) {
            reader.fill(prim, owner).map_err(|error| within(error, prim.path))?;
        }
        Ok(())
    });
    results.into_iter().collect::<Result<()>>()?;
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
                return Err(two_specs(path));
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

    fn is_plainly_finite(&self, value: ValueRef) -> bool {
        matches!(value.form, ValueForm::Typed(ty) if self.has_only_finite_floats(Rep(value.handle), ty))
    }
}

/// Makes a spec for each prim and variant, which has nothing yet but the specs below it.
struct Hierarchy<'a> {
    fields: Fields<'a>,
    specs: &'a SpecIndex<'a>,
    builder: LayerBuilder,
    /// For each spec of the builder.
    owners: Vec<Owner>,
    /// Specs whose lists have not been read.
    pending: Vec<PrimId>,
}

impl<'a> Hierarchy<'a> {
    fn read(fields: Fields<'a>, specs: &'a SpecIndex<'a>) -> Result<(LayerBuilder, Vec<Owner>)> {
        let (builder, owners) = (LayerBuilder::default(), vec![specs.owner(Path::root())?]);
        let mut hierarchy = Self { fields, specs, builder, owners, pending: vec![PrimId::ROOT] };
        hierarchy.builder.reserve(specs.owner_count());
        hierarchy.owners.reserve(specs.owner_count());
        while let Some(id) = hierarchy.pending.pop() {
            hierarchy.read_lists(id).map_err(|error| within(error, hierarchy.builder.prim(id).path))?;
        }
        Ok((hierarchy.builder, hierarchy.owners))
    }

    /// Adds the specs that are not there yet.
    fn add(&mut self, paths: impl Iterator<Item = Result<Path>>) -> Result<Vec<PrimId>> {
        let mut added = Vec::new();
        for path in paths {
            let path = path?;
            if let Ok(id) = self.builder.add_prim(PrimSpec::new(path, Specifier::Over)) {
                self.owners.push(self.specs.owner(path)?);
                added.push(id);
            }
        }
        self.pending.extend(added.iter().rev());
        Ok(added)
    }

    fn read_lists(&mut self, id: PrimId) -> Result<()> {
        let spec = self.owners[id.0 as usize].spec;
        for (name, rep) in self.fields.file.fields_of(spec) {
            self.fields.spend(size_of::<Token>())?;
            match name.as_str() {
                "primChildren" => {
                    let (path, names) = (self.builder.prim(id).path, self.fields.names(rep)?.into_iter());
                    let children = self.add(names.map(|name| Ok(path.child(checked(name, is_identifier)?))))?;
                    self.builder.prim_mut(id).children = children.into();
                }
                "variantSetChildren" => {
                    let path = self.builder.prim(id).path;
                    let sets = self.fields.names(rep)?.into_iter().map(|name| self.variant_set(path, name));
                    self.builder.prim_mut(id).arcs_mut().variant_sets = sets.collect::<Result<_>>()?;
                }
                "subLayers" => self.sublayers(self.owners[0].spec, rep)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn sublayers(&mut self, root: Spec, rep: Rep) -> Result<()> {
        let fields = &self.fields;
        let assets = fields.vector(&mut fields.open(rep, kind::STRING_VECTOR)?, |cursor| fields.text(cursor))?;
        let offsets = match fields.file.field_named(root, token!("subLayerOffsets")) {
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
        let choices = self
            .fields
            .file
            .field_named(self.specs.owner(set)?.spec, token!("variantChildren"))
            .map(|rep| self.fields.names(rep));
        let choices = choices.transpose()?.into_iter().flatten().filter(|choice| !choice.is_empty());
        let variants = self.add(choices.map(|choice| Ok(owner.variant(name, checked(choice, is_variant_name)?))))?;
        Ok(VariantSetSpec { name, variants, span: Span::default() })
    }
}
