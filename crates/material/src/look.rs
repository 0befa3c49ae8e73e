//! Turns a WESL node into a [`Look`].

use std::sync::Arc;

use usdlook_shader::{Look, Shader};
use usdlook_stage::{Property, Time};

use crate::{Breakage, BrokenMaterial, Implementation, Library, Node, NodeKind, ParameterKind};

impl Library {
    fn existing_shader(&self, source: Property) -> Result<Arc<Shader>, BrokenMaterial> {
        self.shader(source).ok_or_else(|| Breakage::MissingFile.of_file(source, "does not exist"))
    }

    /// Why a WESL shader that has no definition has none; `None` for any other implementation.
    pub(crate) fn why_unreflected(&self, implementation: Implementation) -> Option<BrokenMaterial> {
        let Implementation::Wesl(source) = implementation else { return None };
        let shader = match self.existing_shader(source.fragment) {
            Ok(shader) => shader,
            Err(missing) => return Some(missing),
        };
        Some(match shader.blocker() {
            Some(problem) => {
                BrokenMaterial { kind: Breakage::UnknownNode, diagnostic: Box::new(problem.diagnostic.clone()) }
            }
            None => Breakage::UnknownNode.at(source.fragment.location(), format!("`{}` has no schema", shader.name())),
        })
    }
}

impl Node<'_> {
    /// The shaders of a WESL node, with the values and textures that reach them.
    pub fn look(&self, library: &Library, time: Time) -> Result<Look, BrokenMaterial> {
        let (Implementation::Wesl(source), Some(NodeKind::Wesl { fragment, vertex, .. })) =
            (self.implementation, self.kind())
        else {
            let message = format!("`{}` is not a WESL shader", self.prim.name());
            let other = || Breakage::MisplacedNode.at(self.prim.location(), message);
            return Err(library.why_unreflected(self.implementation).unwrap_or_else(other));
        };
        let mut look = Look { vertex: vertex.clone(), ..Look::new(fragment.clone()) };
        if let (Some(named), None) = (source.vertex, vertex) {
            return Err(Breakage::MissingFile.of_file(named, "does not exist"));
        }
        if let Some((attribute, message)) = source.interface_mismatch(fragment) {
            return Err(Breakage::UnknownNode.at(attribute.location(), message));
        }
        for input in &self.inputs {
            let (Some(parameter), Some(holder), Ok(Some(value))) = (input.parameter, input.holder(), input.value(time))
            else {
                continue;
            };
            if let ParameterKind::Field(ty) = parameter.kind {
                if let Ok(value) = ty.value(&value.doubles()) {
                    look.values.insert(parameter.name.to_string(), value);
                }
            } else if let Some(texture) = crate::texture::texture_of(holder, time)? {
                look.textures.insert(parameter.name.to_string(), texture);
            }
        }
        Ok(look)
    }
}
