//! All the node definitions that a project knows.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use usdlook_sdf::Token;
use usdlook_shader::{Shader, ShaderId};
use usdlook_stage::SharedMap;

use crate::Definition;
use crate::standard::standard_definitions;

pub struct Registry {
    /// The definitions that `info:id` can name.
    named: Vec<Definition>,
    index_by_id: FxHashMap<Token, usize>,
    /// The definitions of WESL shaders, each added when it is first asked for.
    reflected: boxcar::Vec<Definition>,
    index_by_stages: SharedMap<(ShaderId, Option<ShaderId>), usize>,
    texture_aliases: BTreeMap<String, String>,
}

impl Registry {
    /// `texture_aliases` leads from an input's name to a texture variable's.
    pub(crate) fn new(texture_aliases: BTreeMap<String, String>) -> Self {
        let named = standard_definitions();
        let index_by_id = named.iter().enumerate().map(|(index, node)| (Token::new(&node.name), index)).collect();
        Self {
            named,
            index_by_id,
            reflected: boxcar::Vec::new(),
            index_by_stages: SharedMap::default(),
            texture_aliases,
        }
    }

    pub(crate) fn texture_aliases(&self) -> &BTreeMap<String, String> {
        &self.texture_aliases
    }

    /// The definitions that `info:id` can name.
    pub fn named(&self) -> &[Definition] {
        &self.named
    }

    pub fn by_id(&self, id: Token) -> Option<&Definition> {
        Some(&self.named[*self.index_by_id.get(&id)?])
    }

    /// `None` when the parameters of the fragment stage cannot be known.
    pub fn of_shaders(&self, fragment: &Arc<Shader>, vertex: Option<&Arc<Shader>>) -> Option<&Definition> {
        let schema = fragment.schema.as_ref()?;
        let reflect = || self.reflected.push(Definition::of_wesl(schema, fragment, vertex, &self.texture_aliases));
        let index = *self.index_by_stages.entry((fragment.id, vertex.map(|vertex| vertex.id))).or_insert_with(reflect);
        Some(&self.reflected[index])
    }
}
