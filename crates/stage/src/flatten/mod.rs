//! A composed stage as one layer that needs no other.
//!
//! Instances stay instances, of prototypes that become root prims. Inactive prims are left out, value clips and splines
//! become time samples, and asset paths become absolute.

mod metadata;
mod property;

use rustc_hash::FxHashMap;
use usdlook_diagnostic::Span;
use usdlook_sdf::path_expression::PathExpression;
use usdlook_sdf::{
    Components, DecodeError, LayerBuilder, LayerData, LayerOffset, ListOpKind, Path, PrimId, PrimSpec, PropertySpec,
    Reference, Scalar, Specifier, Token, Value, ValueDecoder, token,
};

use crate::{NewValues, Prim, Prototype, Stage};

/// A prim as a flattened layer will have it, with the paths of the stage.
pub struct FlatPrim {
    pub spec: PrimSpec,
    pub properties: Vec<PropertySpec>,
    /// Children that the stage does not have.
    pub added: Vec<FlatPrim>,
}

impl FlatPrim {
    pub fn new(path: Path, specifier: Specifier) -> Self {
        Self { spec: PrimSpec::new(path, specifier), properties: Vec::new(), added: Vec::new() }
    }

    /// A prim that is an instance of the one at `prototype`, in the same layer.
    pub fn instance(path: Path, prototype: Path) -> Self {
        let mut flat = Self::new(path, Specifier::Def);
        instantiate(&mut flat.spec, prototype);
        flat
    }
}

fn instantiate(spec: &mut PrimSpec, prototype: Path) {
    let (asset, custom_data) = Default::default();
    let reference = Reference { asset, prim: Some(prototype), offset: LayerOffset::IDENTITY, custom_data };
    spec.arcs_mut().references.set(ListOpKind::Prepend, [(reference, Span::default())]);
    spec.instanceable = Some(true);
}

/// What becomes of a prim.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Keep,
    /// It is left out with all below it.
    Drop,
    /// It is left out, and each of its children must be given a path elsewhere or be left out too.
    Dissolve,
}

/// May change a prim as it is flattened.
type Adapt<'a, 's> = &'a mut dyn FnMut(Prim<'s>, &mut FlatPrim, &mut NewValues) -> Result<Treatment, DecodeError>;

/// Where the prims of one instance go.
#[derive(Clone, Copy)]
struct Relocation {
    instance: Path,
    prototype: Path,
}

impl Relocation {
    fn apply(self, path: Path) -> Path {
        path.replace_prefix(self.instance, self.prototype).unwrap_or(path)
    }
}

struct Flattener<'s> {
    stage: &'s Stage,
    builder: LayerBuilder,
    values: NewValues,
    /// Instances that have the same specs at other times need prototypes of their own.
    prototypes: FxHashMap<(Prototype, Vec<[u64; 2]>), PrimId>,
    /// Prims whose children are still to be flattened.
    pending: Vec<(Prim<'s>, Option<Relocation>)>,
}

impl Stage {
    /// The stage as it is selected. `adapt` is shown the pseudo-root, and then each prim before its children.
    pub fn flattened<'s>(&'s self, adapt: Adapt<'_, 's>) -> Result<LayerData, DecodeError> {
        let (builder, values, prototypes) = Default::default();
        let pending = vec![(self.pseudo_root(), None)];
        let mut flattener = Flattener { stage: self, builder, values, prototypes, pending };
        let mut root = FlatPrim::new(Path::root(), Specifier::Def);
        root.spec.metadata = metadata::of_stage(self).into();
        adapt(self.pseudo_root(), &mut root, &mut flattener.values)?;
        flattener.builder.prim_mut(PrimId::ROOT).metadata = root.spec.metadata;
        while let Some((parent, relocation)) = flattener.pending.pop() {
            for prim in parent.children().filter(|prim| prim.is_active()) {
                let mut flat = flattener.flatten(prim)?;
                match adapt(prim, &mut flat, &mut flattener.values)? {
                    Treatment::Drop => {}
                    Treatment::Dissolve => flattener.pending.push((prim, relocation)),
                    Treatment::Keep => flattener.keep(prim, flat, relocation)?,
                }
            }
        }
        let mut prototypes: Vec<PrimId> = flattener.prototypes.into_values().collect();
        prototypes.sort();
        flattener.builder.prim_mut(PrimId::ROOT).children.extend(prototypes);
        Ok(flattener.builder.finish(Box::new(flattener.values)))
    }
}

impl<'s> Flattener<'s> {
    fn flatten(&mut self, prim: Prim<'s>) -> Result<FlatPrim, DecodeError> {
        let mut spec = PrimSpec::new(prim.path(), prim.specifier());
        spec.type_name = prim.type_name();
        spec.api_schemas.set(ListOpKind::Prepend, prim.api_schemas().into_iter().map(|name| (name, Span::default())));
        let opinions = prim.opinions().map(|opinion| (opinion, &opinion.spec.metadata[..]));
        spec.metadata = metadata::composed(self.stage, opinions).into();
        // What these say has gone into the values and the children.
        let applied = [token!("clips"), token!("clipSets"), token!("primOrder"), token!("payloadAssetDependencies")];
        spec.metadata.retain(|field| !applied.contains(&field.name));
        let properties = prim.properties().into_iter().map(|property| property.flattened(&mut self.values));
        Ok(FlatPrim { spec, properties: properties.collect::<Result<_, _>>()?, added: Vec::new() })
    }

    fn add_spec(&mut self, spec: PrimSpec) -> Result<PrimId, DecodeError> {
        let path = spec.path;
        self.builder.add_prim(spec).map_err(|_| DecodeError(format!("two prims would have the path `{path}`")))
    }

    fn keep(&mut self, prim: Prim<'s>, flat: FlatPrim, relocation: Option<Relocation>) -> Result<(), DecodeError> {
        let is_shared = prim.is_instance() && flat.added.is_empty();
        let id = self.add(flat, relocation)?;
        if is_shared {
            return self.share_children(prim, id);
        }
        self.pending.push((prim, relocation));
        Ok(())
    }

    fn add(&mut self, mut flat: FlatPrim, relocation: Option<Relocation>) -> Result<PrimId, DecodeError> {
        if let Some(relocation) = relocation {
            flat.spec.path = relocation.apply(flat.spec.path);
            for reference in flat.spec.arcs.iter_mut().flat_map(|arcs| &mut arcs.references.items) {
                reference.value.prim = reference.value.prim.map(|prim| relocation.apply(prim));
            }
            for property in &mut flat.properties {
                self.relocate(property, relocation)?;
            }
        }
        let path = flat.spec.path;
        let parent = path.parent().and_then(|parent| self.builder.prim_at(parent));
        let parent = parent.ok_or_else(|| DecodeError(format!("`{path}` would have no parent")))?;
        let id = self.add_spec(flat.spec)?;
        self.builder.prim_mut(parent).children.push(id);
        self.builder.set_properties(id, flat.properties);
        for child in flat.added {
            self.add(child, relocation)?;
        }
        Ok(id)
    }

    fn relocate(&mut self, property: &mut PropertySpec, relocation: Relocation) -> Result<(), DecodeError> {
        for target in &mut property.targets.items {
            target.value = relocation.apply(target.value);
        }
        if property.ty.is_none_or(|ty| ty.scalar != Scalar::PathExpression) {
            return Ok(());
        }
        let samples = property.animation.iter_mut().flat_map(|animation| animation.samples.iter_mut().flatten());
        for literal in property.default.iter_mut().chain(samples.map(|sample| &mut sample.1)) {
            let Value::Typed(mut value) = self.values.decode(*literal)? else { continue };
            let Components::Text(texts) = &mut value.components else { continue };
            for text in texts {
                let expression = text.parse::<PathExpression>().map_err(|error| DecodeError(error.to_string()))?;
                *text = expression.translated(&|path| Some(relocation.apply(path))).to_string().into();
            }
            *literal = self.values.add(Value::Typed(value));
        }
        Ok(())
    }

    /// Points the spec `id` of an instance at its prototype, which the first instance of each gives its children to.
    fn share_children(&mut self, instance: Prim<'s>, id: PrimId) -> Result<(), DecodeError> {
        let inside = instance.opinions().filter(|opinion| instance.graph().is_direct(opinion.node));
        let times = inside.map(|opinion| [opinion.offset().offset, opinion.offset().scale].map(f64::to_bits));
        let key = (instance.prototype(), times.collect());
        let prototype = match self.prototypes.get(&key) {
            Some(&known) => known,
            None => {
                let mut name = format!("Prototype_{}", self.prototypes.len() + 1);
                while self.stage.pseudo_root().child(Token::new(&name)).is_some() {
                    name.push('_');
                }
                let path = Path::root().child(Token::new(&name));
                let prototype = self.add_spec(PrimSpec::new(path, Specifier::Over))?;
                self.prototypes.insert(key, prototype);
                self.pending.push((instance, Some(Relocation { instance: instance.path(), prototype: path })));
                prototype
            }
        };
        let path = self.builder.prim(prototype).path;
        instantiate(self.builder.prim_mut(id), path);
        Ok(())
    }
}
