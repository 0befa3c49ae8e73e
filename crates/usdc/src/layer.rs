//! Specs into [`LayerData`], by walking down the lists of children.

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use usdlook_asset::map_on_threads;
use usdlook_diagnostic::Span;
use usdlook_sdf::{
    Branch, DecodeError, LayerBuilder, LayerData, LayerOffset, Path, PrimId, PrimSpec, Specifier, SubLayer, Token,
    Value, ValueDecoder, ValueForm, ValueRef, VariantSetSpec, is_identifier, is_variant_name, token,
};

use crate::fields::{Budget, Fields};
use crate::rep::{Rep, kind};
use crate::spec_index::{SpecIndex, two_specs};
use crate::specs::{SpecReader, checked};
use crate::tables::{Crate, Spec, threads_for_specs};
use crate::{Error, Result, damaged};

/// A level of the hierarchy with so many prims is read in jobs, each with all that is below its prims.
const WIDE_LEVEL: usize = 4096;
const PRIMS_IN_JOB: usize = 512;

pub(crate) fn read(mut file: Crate) -> Result<LayerData> {
    let (specs, budget) = (SpecIndex::new(&file)?, Budget::of(&file));
    let new_hierarchy = || Hierarchy::new(Fields::within(&file, &budget), &specs);
    let mut top = new_hierarchy();
    top.builder.reserve(specs.owner_count());
    top.read_spec(PrimId::ROOT)?;
    top.read_levels(WIDE_LEVEL)?;

    let Hierarchy { mut builder, mut unread, .. } = top;
    let read_job = |job: Job| -> Result<Vec<_>> {
        let mut part = new_hierarchy();
        job.into_iter().map(|(parent, names)| Ok((parent, part.branch(builder.prim(parent).path, names)?))).collect()
    };
    for branches in map_on_threads(threads_for_specs(file.specs.len()), jobs_of(&mut unread).into_iter(), read_job) {
        for (parent, branch) in branches? {
            if !builder.adopt(parent, branch) {
                return Err(within(damaged("its children are listed twice"), builder.prim(parent).path));
            }
        }
    }
    (file.token_bytes, file.fields, file.field_sets, file.specs) = Default::default();
    Ok(builder.finish(Box::new(file)))
}

/// Parents, each with some of its children.
type Job<'a> = Vec<(PrimId, &'a [Token])>;

fn jobs_of(lists: &mut [(PrimId, Vec<Token>)]) -> Vec<Job<'_>> {
    let (mut jobs, mut job, mut prims) = (Vec::new(), Job::new(), 0);
    for (parent, names) in lists {
        // A job sees only those repeats that are among its own names.
        if names.len() > PRIMS_IN_JOB {
            let mut seen = FxHashSet::with_capacity_and_hasher(names.len(), FxBuildHasher);
            names.retain(|&name| seen.insert(name));
        }
        for names in names.chunks(PRIMS_IN_JOB) {
            job.push((*parent, names));
            prims += names.len();
            if prims >= PRIMS_IN_JOB {
                jobs.push(std::mem::take(&mut job));
                prims = 0;
            }
        }
    }
    if !job.is_empty() {
        jobs.push(job);
    }
    jobs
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

/// Reads prims and variants a level at a time.
struct Hierarchy<'a> {
    reader: SpecReader<'a>,
    specs: &'a SpecIndex<'a>,
    builder: LayerBuilder,
    /// The children that specs list, and that have not been added yet.
    unread: Vec<(PrimId, Vec<Token>)>,
}

impl<'a> Hierarchy<'a> {
    fn new(fields: Fields<'a>, specs: &'a SpecIndex<'a>) -> Self {
        Self { reader: SpecReader::new(fields, specs), specs, builder: LayerBuilder::default(), unread: Vec::new() }
    }

    /// These children of the spec at `parent`, with all below them.
    fn branch(&mut self, parent: Path, names: &[Token]) -> Result<Branch> {
        self.builder = LayerBuilder::below(parent);
        self.add_children(PrimId::ROOT, names)?;
        self.read_levels(usize::MAX)?;
        Ok(std::mem::take(&mut self.builder).into_branch())
    }

    /// Stops before a level that has `width` prims.
    fn read_levels(&mut self, width: usize) -> Result<()> {
        while !self.unread.is_empty() && self.unread.iter().map(|(_, names)| names.len()).sum::<usize>() < width {
            for (parent, names) in std::mem::take(&mut self.unread) {
                self.add_children(parent, &names)?;
            }
        }
        Ok(())
    }

    fn add_children(&mut self, parent: PrimId, names: &[Token]) -> Result<()> {
        let path = self.builder.prim(parent).path;
        self.builder.prim_mut(parent).children.reserve_exact(names.len());
        for &name in names {
            let name = checked(name, is_identifier).map_err(|error| within(error, path))?;
            if let Some(child) = self.add(path.child(name))? {
                self.builder.prim_mut(parent).children.push(child);
            }
        }
        Ok(())
    }

    /// `None` if the spec is there already.
    fn add(&mut self, path: Path) -> Result<Option<PrimId>> {
        let Ok(id) = self.builder.add_prim(PrimSpec::new(path, Specifier::Over)) else { return Ok(None) };
        self.read_spec(id)?;
        Ok(Some(id))
    }

    /// Reads all of a spec but its children.
    fn read_spec(&mut self, id: PrimId) -> Result<()> {
        let path = self.builder.prim(id).path;
        let owner = self.specs.owner(path)?;
        let lists = self.reader.fill(self.builder.prim_mut(id), owner).map_err(|error| within(error, path))?;
        if !lists.children.is_empty() {
            self.unread.push((id, lists.children));
        }
        if let Some(rep) = lists.sublayers
            && path.is_root()
        {
            self.sublayers(owner.spec, rep)?;
        }
        for name in lists.variant_sets {
            let set = self.variant_set(path, name)?;
            self.builder.prim_mut(id).arcs_mut().variant_sets.push(set);
        }
        Ok(())
    }

    fn sublayers(&mut self, root: Spec, rep: Rep) -> Result<()> {
        let fields = &self.reader.fields;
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
        let set = self.specs.owner(owner.variant(checked(name, is_variant_name)?, Token::default()))?;
        let choices = match self.reader.fields.file.field_named(set.spec, token!("variantChildren")) {
            Some(rep) => self.reader.fields.names(rep)?,
            None => Vec::new(),
        };
        let mut variants = Vec::new();
        for choice in choices.into_iter().filter(|choice| !choice.is_empty()) {
            variants.extend(self.add(owner.variant(name, checked(choice, is_variant_name)?))?);
        }
        Ok(VariantSetSpec { name, variants, span: Span::default() })
    }
}
