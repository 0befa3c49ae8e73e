//! What a rule is, and what it can look at.

use usdlook_diagnostic::Severity;
use usdlook_material::Node;
use usdlook_schema::Definition;
use usdlook_shader::ProblemKind;
use usdlook_stage::{CompositionError, Layer, Prim};

use crate::assets::AssetUse;
use crate::context::Context;
use crate::subjects::{BindingUse, Connection, Declared, InputValue, NodeInput, PropertyUse};
use crate::surface::Surface;
use crate::{Group, Profile};

pub struct Rule {
    pub name: &'static str,
    pub group: Group,
    /// The first profile that has it.
    pub profile: Profile,
    pub severity: Severity,
    /// What it finds, in one line.
    pub summary: &'static str,
    /// Why that matters and what to do, as Markdown.
    pub explanation: &'static str,
    /// What its fix does, if it has one.
    pub fix: Option<&'static str>,
    pub(crate) checks: &'static [Check],
}

impl Rule {
    /// Whether `name` is that of the rule or of its group.
    pub fn goes_by(&self, name: &str) -> bool {
        name == self.name || name == self.group.name()
    }
}

pub(crate) type PrimCheck = for<'s> fn(&Context<'s>, Prim<'s>);
pub(crate) type PropertyCheck = for<'s> fn(&Context<'s>, &PropertyUse<'s>);

#[derive(Clone, Copy)]
pub(crate) enum Check {
    /// Each stage, once its prims have been checked.
    Stage(fn(&Context)),
    /// Each layer that a stage reaches.
    Layer(fn(&Context, &Layer)),
    /// Each failed arc, with its prim unless it is a sublayer.
    Arc(fn(&Context, &CompositionError, Option<Prim>)),
    /// Each active prim.
    Prim(PrimCheck),
    /// Each active prim whose type is this schema or derives from it, or that has this API schema.
    Schema(&'static str, PrimCheck),
    /// Likewise, if it also has a property whose name starts with one of these.
    Having(&'static str, &'static [&'static str], PrimCheck),
    /// Each active prim with a type or an applied schema that is not known.
    UnknownSchema(for<'s> fn(&Context<'s>, Prim<'s>, &Definition)),
    /// Each opinion on a property of an active prim, if the first function accepts how it is declared.
    Property(fn(&Declared) -> bool, PropertyCheck),
    Binding(for<'s> fn(&Context<'s>, &BindingUse<'s>)),
    /// Each outermost Material, NodeGraph or Shader, with all the connections in it.
    Network(for<'s> fn(&Context<'s>, &[Connection<'s>])),
    /// Each Shader prim.
    Node(for<'s> fn(&Context<'s>, &Node<'s>)),
    /// Each input of a shader whose definition is known.
    Input(for<'s> fn(&Context<'s>, &NodeInput<'_, 's>)),
    /// Each value, at any time, that reaches such an input with a fitting type.
    Value(for<'s> fn(&Context<'s>, &InputValue<'_, 's>)),
    Connection(for<'s> fn(&Context<'s>, &Connection<'s>)),
    Asset(for<'s> fn(&Context<'s>, &AssetUse<'s>)),
    Surface(for<'s> fn(&Context<'s>, &Surface<'_, 's>)),
    /// What the shader compiler found.
    Shader(ProblemKind),
}
