//! What a pipeline is made for, besides its look and its pass. It leaves out the code for all else.

use naga::{Expression, Literal};

const SAMPLES: u32 = 4;
/// How much larger a supersampled picture is drawn. One bilinear tap averages up to twice.
const SUPERSAMPLING: f32 = 1.5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Conditions {
    /// The kinds of light that the scene has.
    pub dome: bool,
    pub shadows: bool,
    pub local: bool,
    pub local_shadows: bool,
    /// Whether no position is so large that its rounding could show.
    pub is_near_origin: bool,
    /// Whether edges are smoothed by drawing larger, and not by multisampling.
    pub is_supersampled: bool,
}

impl Conditions {
    pub(super) fn samples(self) -> u32 {
        if self.is_supersampled { 1 } else { SAMPLES }
    }

    /// The size at which a picture is drawn, before it is presented.
    pub(super) fn drawn_size(self, picture: [u32; 2]) -> [u32; 2] {
        if self.is_supersampled { picture.map(|side| (side as f32 * SUPERSAMPLING) as u32) } else { picture }
    }

    /// The module with a literal in the place of each override. Left to naga 30, one override has it fold all constants
    /// again, which breaks code as plain as `let c = vec3f(1, 2, 3); let r = c.x * a;`.
    pub(super) fn baked_into(self, module: &naga::Module) -> naga::Module {
        let mut baked = module.clone();
        let entry_points = baked.entry_points.iter_mut().map(|entry| &mut entry.function);
        for function in baked.functions.iter_mut().map(|(_, function)| function).chain(entry_points) {
            for (_, expression) in function.expressions.iter_mut() {
                if let Expression::Override(handle) = *expression
                    && let Some(literal) = self.value_of(&module.overrides[handle], module)
                {
                    *expression = Expression::Literal(literal);
                }
            }
        }
        baked
    }

    /// `None` for an override whose default is computed from another.
    fn value_of(self, declared: &naga::Override, module: &naga::Module) -> Option<Literal> {
        match (declared.id, &module.global_expressions[declared.init?]) {
            (Some(61000), _) => Some(Literal::Bool(self.dome)),
            (Some(61001), _) => Some(Literal::Bool(self.shadows)),
            (Some(61002), _) => Some(Literal::Bool(self.local)),
            (Some(61003), _) => Some(Literal::Bool(self.local_shadows)),
            (Some(61004), _) => Some(Literal::Bool(!self.is_near_origin)),
            (_, &Expression::Literal(default)) => Some(default),
            _ => None,
        }
    }
}
