use std::ops::Deref;

use thin_vec::ThinVec;
use usdlook_diagnostic::Span;

use crate::{ListOp, Path, Properties, PropertyHead, PropertyKind, Spline, Token, Value, ValueType};

/// A prim or variant spec, by its place in its layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PrimId(pub u32);

impl PrimId {
    /// The pseudo-root, whose metadata is the layer's.
    pub const ROOT: PrimId = PrimId(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Specifier {
    Def,
    Over,
    Class,
}

impl Specifier {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Def => "def",
            Self::Over => "over",
            Self::Class => "class",
        }
    }
}

/// What one layer says of a prim. A variant is a spec too, an `over` whose path ends in its selection.
/// All spans are empty in a binary layer.
#[derive(Clone, Debug)]
pub struct PrimSpec {
    pub path: Path,
    pub specifier: Specifier,
    /// Empty when none is authored.
    pub type_name: Token,
    pub active: Option<bool>,
    pub instanceable: Option<bool>,
    pub api_schemas: ListOp<Token>,
    pub arcs: Option<Box<Arcs>>,
    /// Every field that has no member of its own, under its Sdf name: `documentation`, `primOrder`, `clips`.
    pub metadata: ThinVec<Field>,
    pub children: ThinVec<PrimId>,
    pub properties: Properties,
    pub syntax: PrimSyntax,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct PrimSyntax {
    /// From the specifier to the end of the quoted name.
    pub header: Span,
    /// The parentheses and all between them; empty when there are none.
    pub metadata: Span,
    /// The braces and all between them.
    pub body: Span,
}

impl PrimSpec {
    #[inline]
    pub fn new(path: Path, specifier: Specifier) -> Self {
        Self {
            path,
            specifier,
            type_name: Token::default(),
            active: None,
            instanceable: None,
            api_schemas: ListOp::default(),
            arcs: None,
            metadata: ThinVec::new(),
            children: ThinVec::new(),
            properties: Properties::default(),
            syntax: PrimSyntax::default(),
        }
    }

    /// Its children and its variants.
    pub(crate) fn inner_specs_mut(&mut self) -> impl Iterator<Item = &mut PrimId> {
        let sets = self.arcs.iter_mut().flat_map(|arcs| &mut arcs.variant_sets);
        self.children.iter_mut().chain(sets.flat_map(|set| &mut set.variants))
    }

    pub fn arcs_mut(&mut self) -> &mut Arcs {
        self.arcs.get_or_insert_default()
    }
}

/// The composition fields of a spec.
#[derive(Clone, Debug, Default)]
pub struct Arcs {
    pub references: ListOp<Reference>,
    pub payloads: ListOp<Reference>,
    pub inherits: ListOp<Path>,
    pub specializes: ListOp<Path>,
    pub variant_set_names: ListOp<Token>,
    pub variant_selections: ThinVec<VariantSelection>,
    pub variant_sets: ThinVec<VariantSetSpec>,
    /// On the pseudo-root, the layer's relocates; on a prim, the older form.
    pub relocates: ThinVec<Relocate>,
}

/// A reference or a payload.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    /// As authored; empty for the layer stack itself.
    pub asset: crate::Text,
    /// `None` for the default prim.
    pub prim: Option<Path>,
    pub offset: LayerOffset,
    pub custom_data: crate::Dictionary,
}

#[derive(Clone, Copy, Debug)]
pub struct VariantSelection {
    pub set: Token,
    pub choice: Token,
    /// The quoted choice.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct VariantSetSpec {
    pub name: Token,
    pub variants: Vec<PrimId>,
    /// From `variantSet` to the closing brace.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Relocate {
    pub source: Path,
    /// `None` removes the source.
    pub target: Option<Path>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct SubLayer {
    pub asset: crate::Text,
    pub offset: LayerOffset,
    /// The asset path with its delimiters.
    pub span: Span,
}

/// Maps a time to `time * scale + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LayerOffset {
    pub offset: f64,
    pub scale: f64,
}

impl LayerOffset {
    pub const IDENTITY: Self = Self { offset: 0.0, scale: 1.0 };

    pub fn apply(self, time: f64) -> f64 {
        time * self.scale + self.offset
    }

    pub fn unapply(self, time: f64) -> f64 {
        (time - self.offset) / self.scale
    }

    /// `inner` first, then this.
    pub fn after(self, inner: Self) -> Self {
        Self { offset: self.apply(inner.offset), scale: self.scale * inner.scale }
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Token,
    pub value: Value,
    /// The value's text.
    pub span: Span,
}

/// The field called `name`.
pub fn field(fields: &[Field], name: Token) -> Option<&Field> {
    fields.iter().find(|field| field.name == name)
}

/// Takes little room for the first few fields, since most specs have one or two and a layer may have millions.
pub fn add_field(fields: &mut ThinVec<Field>, field: Field) {
    match fields.len() {
        0 => *fields = ThinVec::with_capacity(1),
        1..4 => fields.reserve_exact(1),
        _ => {}
    }
    fields.push(field);
}

/// What one layer says of an attribute or relationship, over however many statements.
#[derive(Clone, Debug)]
pub struct PropertySpec {
    /// Its fields read as those of the spec.
    pub head: &'static PropertyHead,
    pub custom: bool,
    pub uniform: bool,
    /// A statement of this property was rejected, so what it was meant to say is unknown.
    pub damaged: bool,
    pub default: Option<ValueRef>,
    pub animation: Option<Box<Animation>>,
    /// An attribute's connections or a relationship's targets: absolute, and without variant selections.
    pub targets: ListOp<Path>,
    pub metadata: ThinVec<Field>,
    /// The type (or `rel`) and the name in the statement that holds the default, or else in the first.
    pub type_span: Span,
    pub name_span: Span,
}

impl Deref for PropertySpec {
    type Target = PropertyHead;

    #[inline]
    fn deref(&self) -> &PropertyHead {
        self.head
    }
}

impl PropertySpec {
    /// An attribute that says nothing but its type.
    pub fn attribute(name: Token, type_name: Token, ty: Option<ValueType>) -> Self {
        Self::new(PropertyHead { name, kind: PropertyKind::Attribute, type_name, ty }.intern())
    }

    /// A relationship without targets. It is uniform unless authored `varying`.
    pub fn relationship(name: Token) -> Self {
        let head = PropertyHead { name, kind: PropertyKind::Relationship, type_name: Token::default(), ty: None };
        Self { uniform: true, ..Self::new(head.intern()) }
    }

    /// A property that says nothing but its head.
    #[inline]
    pub fn new(head: &'static PropertyHead) -> Self {
        Self {
            head,
            custom: false,
            uniform: false,
            damaged: false,
            default: None,
            animation: None,
            targets: ListOp::default(),
            metadata: ThinVec::new(),
            type_span: Span::default(),
            name_span: Span::default(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Animation {
    /// In order of time. `None` when the field is not authored.
    pub samples: Option<Vec<(f64, ValueRef)>>,
    pub spline: Option<Spline>,
    /// The braces of the spline and all between them.
    pub spline_span: Span,
}

/// A value that has been checked and counted, and that [`crate::LayerData::value`] decodes on demand.
#[derive(Clone, Copy, Debug)]
// Each property has room for one, and so is eight bytes smaller.
#[repr(Rust, packed(4))]
pub struct ValueRef {
    pub form: ValueForm,
    /// Whether its reader saw in passing that all its numbers are finite as `float`s. False says nothing.
    pub is_finite: bool,
    /// The number of elements of an array; otherwise 1.
    pub len: u32,
    /// Where the layer's decoder finds it: a packed span in text, whatever the format needs otherwise.
    pub handle: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueForm {
    Block,
    AnimationBlock,
    Typed(ValueType),
    ArrayEdit(ValueType),
    /// Of a type that USD does not know, or a path where a value belongs.
    Unregistered,
}

impl ValueRef {
    #[inline]
    pub fn in_text(form: ValueForm, len: u32, span: Span) -> Self {
        Self { form, is_finite: false, len, handle: u64::from(span.start) << 32 | u64::from(span.end) }
    }

    /// The literal's text. Meaningless in a binary layer.
    pub fn span(self) -> Span {
        Span { start: (self.handle >> 32) as u32, end: self.handle as u32 }
    }
}
