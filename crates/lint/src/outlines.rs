//! Which checks can find anything on a prim, going by its schemas and by how its properties are declared.
//!
//! A stage has few such outlines, and most checks are about a schema or a property that a prim does not have. So a
//! rule costs nothing on the prims that it is not about.

use std::hash::BuildHasher;

use once_cell::race::OnceBox;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use usdlook_material::is_shader;
use usdlook_sdf::{HeadId, ListOpKind, Scalar, Token, ValueType};
use usdlook_stage::{Prim, PropertyOpinion};

use crate::assets::AssetRole;
use crate::context::Context;
use crate::rule::{PrimCheck, PropertyCheck};
use crate::subjects::{Declared, PropertyUse};
use crate::walk::is_shading;

/// So many outlines are kept, and so many places are tried for one. Any other is worked out for each prim.
const PLACES: usize = 4096;
const PLACES_TRIED: usize = 8;

/// One entry of all that an outline depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Trait {
    Type(Token),
    /// A further opinion starts.
    Spec {
        replaces_apis: bool,
    },
    Api(ListOpKind, Token),
    Property {
        head: HeadId,
        custom: bool,
    },
}

struct Outline {
    traits: Vec<Trait>,
    /// Its place among the linter's definitions.
    definition: usize,
    checks: Vec<PrimCheck>,
    /// For each opinion, the checks with the places of their properties in its spec.
    property_checks: Vec<Vec<(usize, PropertyCheck)>>,
    assets: Vec<(Token, AssetRole)>,
}

type Places = Vec<OnceBox<Outline>>;

#[derive(Default)]
pub(crate) struct Outlines(OnceBox<Places>);

fn gather_traits(prim: Prim, traits: &mut SmallVec<[Trait; 24]>) {
    traits.push(Trait::Type(prim.schema_type()));
    for opinion in prim.opinions() {
        let apis = &opinion.spec.api_schemas;
        traits.push(Trait::Spec { replaces_apis: apis.explicit });
        for api in &apis.items {
            traits.push(Trait::Api(api.kind, api.value));
        }
        for spec in opinion.spec.properties.iter() {
            traits.push(Trait::Property { head: spec.head.id(), custom: spec.custom });
        }
    }
}

/// What the file of an attribute is for. `None` for the inputs and sources of nodes, which are checked where more is
/// known of them.
fn asset_role(prim: Prim, attribute: Token) -> Option<AssetRole> {
    if attribute.starts_with("info:") {
        (!is_shader(prim)).then_some(AssetRole::ForeignShader)
    } else if attribute.starts_with("inputs:") && is_shading(prim) {
        None
    } else if attribute == "inputs:texture:file" && prim.schema_type().starts_with("DomeLight") && prim.is_light() {
        Some(AssetRole::Environment)
    } else {
        Some(AssetRole::Other)
    }
}

impl<'s> Context<'s> {
    /// Runs the checks of an active prim that are for its schemas and its properties.
    pub(crate) fn check_by_outline(&self, prim: Prim<'s>) {
        let mut traits = SmallVec::new();
        gather_traits(prim, &mut traits);
        let empty_places = || Box::new(std::iter::repeat_with(OnceBox::new).take(PLACES).collect());
        let places = self.root.linter.outlines.0.get_or_init(empty_places);
        let first = FxBuildHasher.hash_one(&traits[..]) as usize % PLACES;
        for place in first..first + PLACES_TRIED {
            let outline = places[place % PLACES].get_or_init(|| Box::new(self.outline(prim, &traits)));
            if outline.traits[..] == traits[..] {
                return self.run_checks(prim, outline);
            }
        }
        self.run_checks(prim, &self.outline(prim, &traits));
    }

    #[cold]
    fn outline(&self, prim: Prim<'s>, traits: &[Trait]) -> Outline {
        let (linter, place) = (self.root.linter, self.place_of_definition(prim));
        let definition = &linter.definitions[place];
        let (mut property_checks, mut assets, mut names) = (Vec::new(), Vec::new(), Vec::new());
        for opinion in prim.opinions() {
            let mut of_spec = Vec::new();
            for (index, spec) in opinion.spec.properties.iter().enumerate() {
                let declared = Declared::new(spec, definition);
                for &(is_for, check) in &linter.checks.property {
                    if is_for(&declared) {
                        of_spec.push((index, check));
                    }
                }
                if let Some(ValueType { scalar: Scalar::Asset, .. }) = spec.ty {
                    assets.extend(asset_role(prim, spec.name).map(|role| (spec.name, role)));
                }
                names.push(spec.name);
            }
            property_checks.push(of_spec);
        }
        assets.sort_unstable_by_key(|&(name, _)| name);
        assets.dedup();

        let is_authored = |prefix: &&str| names.iter().any(|name| name.starts_with(prefix));
        let mut checks = Vec::new();
        for &(schema, prefixes, check) in &linter.checks.schema {
            if !definition.has(schema) {
                continue;
            }
            if prefixes.is_none_or(|prefixes| prefixes.iter().any(is_authored)) {
                checks.push(check);
            } else {
                debug_assert!(self.finds_nothing(check, prim), "a check reads more of {prim:?} than {prefixes:?}");
            }
        }
        Outline { traits: traits.to_vec(), definition: place, checks, property_checks, assets }
    }

    fn finds_nothing(&self, check: PrimCheck, prim: Prim<'s>) -> bool {
        let apart = Context::new(self.root, self.stage, None);
        check(&apart, prim);
        apart.drain_findings().is_empty()
    }

    fn run_checks(&self, prim: Prim<'s>, outline: &Outline) {
        let linter = self.root.linter;
        let definition = &linter.definitions[outline.definition];
        outline.checks.iter().for_each(|check| check(self, prim));
        if definition.has_unknown_type || !definition.unknown_apis.is_empty() {
            linter.checks.unknown_schema.iter().for_each(|check| check(self, prim, definition));
        }
        for (checks, owner) in outline.property_checks.iter().zip(prim.opinions()) {
            for &(index, check) in checks {
                let opinion = PropertyOpinion { owner, spec: &owner.spec.properties[index] };
                check(self, &PropertyUse { prim, opinion, declared: Declared::new(opinion.spec, definition) });
            }
        }
        for &(name, role) in &outline.assets {
            if let Some(attribute) = prim.attribute(name) {
                self.check_assets(attribute, role);
            }
        }
    }
}
