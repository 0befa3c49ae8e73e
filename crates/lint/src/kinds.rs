//! What is worked out once for all prims that have the same type and API schemas.

use usdlook_schema::Definition;
use usdlook_sdf::Token;
use usdlook_stage::{Prim, SharedMap};

use crate::context::Context;

pub(crate) type PrimCheck = for<'s> fn(&Context<'s>, Prim<'s>);

/// So many kinds are found without a lock. Few projects have more.
const SCANNED_KINDS: usize = 24;

pub(crate) struct Kind {
    /// The type and the API schemas.
    key: (Token, Vec<Token>),
    pub(crate) definition: Definition,
    /// The checks that are for one of its schemas. So a rule costs nothing on the prims that it is not about.
    pub(crate) checks: Vec<PrimCheck>,
}

#[derive(Default)]
pub(crate) struct Kinds {
    places: SharedMap<(Token, Vec<Token>), usize>,
    known: boxcar::Vec<Kind>,
}

impl<'s> Context<'s> {
    pub(crate) fn kind_of(&self, prim: Prim) -> &'s Kind {
        let linter = self.root.linter;
        let Kinds { places, known } = &linter.kinds;
        let key = (prim.schema_type(), prim.api_schemas());
        if let Some((_, kind)) = known.iter().take(SCANNED_KINDS).find(|(_, kind)| kind.key == key) {
            return kind;
        }
        if let Some(place) = places.get(&key) {
            return &known[*place];
        }
        let definition = Definition::new(linter.schemas(), key.0, &key.1);
        let applying = linter.checks.schema.iter().filter(|&&(schema, _)| definition.has(schema));
        let kind = Kind { checks: applying.map(|&(_, check)| check).collect(), definition, key: key.clone() };
        &known[*places.entry(key).or_insert_with(|| known.push(kind))]
    }

    pub(crate) fn definition_of(&self, prim: Prim) -> &'s Definition {
        &self.kind_of(prim).definition
    }

    /// Whether the prim has an API schema: applied, or as a part of its type or of another API.
    pub(crate) fn has_api(&self, prim: Prim, api: Token) -> bool {
        self.definition_of(prim).has(api)
    }
}
