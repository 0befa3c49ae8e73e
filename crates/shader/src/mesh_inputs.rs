//! Which of a mesh's primvars a shader reads.

use naga::{Binding, Expression, ShaderStage, TypeInner};

use crate::{Program, Shader};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MeshInputs {
    pub uv: bool,
    pub second_uv: bool,
    /// The display colour and opacity.
    pub color: bool,
}

impl MeshInputs {
    /// What may reach the picture. A vertex stage may do anything with what it takes, so all of that counts.
    pub fn of(fragment: &Shader, vertex: Option<&Shader>) -> Self {
        let mut locations = read_locations(fragment, ShaderStage::Fragment);
        if let Some(vertex) = vertex {
            locations.extend(read_locations(vertex, ShaderStage::Vertex));
        }
        Self { uv: locations.contains(&2), second_uv: locations.contains(&3), color: locations.contains(&5) }
    }
}

fn location(binding: &Option<Binding>) -> Option<u32> {
    if let Some(Binding::Location { location, .. }) = binding { Some(*location) } else { None }
}

/// A member of the entry point's struct counts if any function picks it out of a value of that type. Linking has
/// removed the functions that nothing calls.
fn read_locations(shader: &Shader, stage: ShaderStage) -> Vec<u32> {
    let Some(Program { module, info, .. }) = shader.program.as_deref() else { return Vec::new() };
    let Some(entry) = module.entry_points.iter().position(|entry| entry.stage == stage) else { return Vec::new() };
    let (main, main_info) = (&module.entry_points[entry].function, info.get_entry_point(entry));
    let mut locations = Vec::new();
    for (handle, expression) in main.expressions.iter() {
        if let Expression::FunctionArgument(index) = *expression
            && main_info[handle].ref_count > 0
        {
            locations.extend(location(&main.arguments[index as usize].binding));
        }
    }
    let helpers = module.functions.iter().map(|(handle, function)| (function, &info[handle]));
    for (function, function_info) in helpers.chain([(main, main_info)]) {
        for (_, expression) in function.expressions.iter() {
            let Expression::AccessIndex { base, index } = *expression else { continue };
            let resolved = &function_info[base].ty;
            let ty = match *resolved.inner_with(&module.types) {
                TypeInner::Pointer { base, .. } => Some(base),
                _ => resolved.handle(),
            };
            if let Some(ty) = ty
                && main.arguments.iter().any(|argument| argument.ty == ty)
                && let TypeInner::Struct { members, .. } = &module.types[ty].inner
            {
                locations.extend(location(&members[index as usize].binding));
            }
        }
    }
    locations
}
