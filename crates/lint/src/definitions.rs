//! What the schemas declare, worked out once for all prims that have the same type and API schemas.

use std::ops::Index;

use usdlook_schema::Definition;
use usdlook_sdf::Token;
use usdlook_stage::{Prim, SharedMap};

use crate::context::Context;

#[derive(Default)]
pub(crate) struct Definitions {
    /// By the type and the API schemas.
    places: SharedMap<(Token, Vec<Token>), usize>,
    known: boxcar::Vec<Definition>,
}

impl Index<usize> for Definitions {
    type Output = Definition;

    fn index(&self, place: usize) -> &Definition {
        &self.known[place]
    }
}

impl<'s> Context<'s> {
    pub(crate) fn place_of_definition(&self, prim: Prim) -> usize {
        let linter = self.root.linter;
        let Definitions { places, known } = &linter.definitions;
        let key = (prim.schema_type(), prim.api_schemas());
        if let Some(place) = places.get(&key) {
            return *place;
        }
        let definition = Definition::new(linter.schemas(), key.0, &key.1);
        *places.entry(key).or_insert_with(|| known.push(definition))
    }

    pub(crate) fn definition_of(&self, prim: Prim) -> &'s Definition {
        &self.root.linter.definitions[self.place_of_definition(prim)]
    }

    /// Whether the prim has an API schema: applied, or as a part of its type or of another API.
    pub(crate) fn has_api(&self, prim: Prim, api: Token) -> bool {
        self.definition_of(prim).has(api)
    }
}
