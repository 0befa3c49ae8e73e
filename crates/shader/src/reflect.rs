//! Reads the block and the textures off a linked shader. The layout is naga's.

use naga::common::wgsl::TypeContext;
use naga::{AddressSpace, ResourceBinding, Scalar, TypeInner, VectorSize};
use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_diagnostic::{Diagnostic, Location};
use wesl::syntax::{GlobalDeclaration, GlobalDeclarationNode, TranslationUnit};
use wgsl_parse::SyntaxNode;

use crate::modules::Modules;
use crate::validate::narrow;
use crate::{Field, FieldType, MATERIAL_GROUP, Problem, ProblemKind, Schema, TextureKind, TextureSlot, tokens};

const BLOCK_BINDING: ResourceBinding = ResourceBinding { group: MATERIAL_GROUP, binding: 0 };

/// The part of a tree that reflection needs: the block, the textures, and whatever their declarations name.
/// It compiles even when the body does not. `None` if the block itself rests on something that is missing.
pub(crate) fn interface_of(unit: &TranslationUnit, modules: &Modules) -> Option<naga::Module> {
    let declarations = &unit.global_declarations;
    let named = declarations.iter().enumerate().filter_map(|(index, d)| Some((d.ident()?.to_string(), index)));
    let by_name: FxHashMap<String, usize> = named.collect();
    let mut pending: Vec<usize> =
        (0..declarations.len()).filter(|&index| is_interface(&declarations[index], modules)).collect();
    let mut kept: FxHashSet<usize> = pending.iter().copied().collect();
    let mut wgsl: String = unit.global_directives.iter().map(ToString::to_string).collect();
    while let Some(index) = pending.pop() {
        let text = declarations[index].to_string();
        let words: Vec<_> = tokens::code(&text).map(|token| token.text).collect();
        // A word before a colon declares a member, and names nothing.
        let uses = words.windows(2).filter(|pair| pair[1] != ":").filter_map(|pair| by_name.get(pair[0]));
        pending.extend(uses.filter(|&&used| kept.insert(used)));
        wgsl.push_str(&text);
    }
    naga::front::wgsl::parse_str(&wgsl).ok()
}

fn is_interface(declaration: &GlobalDeclaration, modules: &Modules) -> bool {
    let GlobalDeclaration::Declaration(variable) = declaration else { return false };
    let is_bound = variable.attributes.iter().any(|attribute| attribute.is_binding());
    let at_zero = variable.attributes.iter().any(|attribute| attribute.to_string() == "@binding(0)");
    let ty = variable.ty.as_ref().map(|ty| modules.unmangle(&ty.ident.name())).unwrap_or_default();
    is_bound && (at_zero || ty == "Material" || ty.starts_with("texture_"))
}

pub(crate) struct Reflector<'a> {
    pub unit: &'a TranslationUnit,
    pub module: &'a naga::Module,
    pub modules: &'a Modules<'a>,
}

impl Reflector<'_> {
    pub(crate) fn schema(&self, problems: &mut Vec<Problem>) -> Option<Schema> {
        let mut schema = Schema::default();
        let known_problems = problems.len();
        let mut misplaced = None;
        for (_, variable) in self.module.global_variables.iter() {
            let (Some(binding), Some(name)) = (&variable.binding, &variable.name) else { continue };
            let ty = &self.module.types[variable.ty];
            match (&ty.inner, &ty.name) {
                (TypeInner::Image { .. }, _) if binding.group == MATERIAL_GROUP => schema.textures.push(TextureSlot {
                    name: self.modules.unmangle(name),
                    binding: binding.binding,
                    kind: TextureKind::default(),
                    label: None,
                    location: self.locate(name, None),
                }),
                (TypeInner::Struct { members, span }, Some(linked)) if self.modules.unmangle(linked) == "Material" => {
                    if *binding != BLOCK_BINDING || variable.space != AddressSpace::Uniform {
                        misplaced = Some(self.locate(name, None));
                        continue;
                    }
                    schema.block = Some(self.locate(linked, None));
                    schema.size = span.next_multiple_of(16);
                    let fields = members.iter().map(|member| self.field(linked, member));
                    schema.fields =
                        fields.filter_map(|field| field.map_err(|problem| problems.push(*problem)).ok()).collect();
                }
                _ => {}
            }
        }
        if let Some(location) = misplaced.filter(|_| schema.block.is_none()) {
            problems.push(unbound_block(location));
        }
        schema.textures.sort_by_key(|texture| texture.binding);
        (problems.len() == known_problems).then_some(schema)
    }

    /// A struct that is bound where the block belongs, under another name.
    pub(crate) fn misnamed_block(&self) -> Option<Problem> {
        let mut variables = self.module.global_variables.iter().map(|(_, variable)| variable);
        let block = variables
            .find(|variable| variable.binding == Some(BLOCK_BINDING) && variable.space == AddressSpace::Uniform)?;
        let linked = self.module.types[block.ty].name.as_ref()?;
        let message = format!("the material's block is named `{}`", self.modules.unmangle(linked));
        let diagnostic = Diagnostic::new(self.locate(linked, None), message).label("so it gives no parameters");
        Some(ProblemKind::UnsupportedField.at(diagnostic.help("name the struct `Material`")))
    }

    fn field(&self, structure: &str, member: &naga::StructMember) -> Result<Field, Box<Problem>> {
        let name = member.name.clone().unwrap_or_default();
        let location = self.locate(structure, Some(&name));
        let ty = match self.module.types[member.ty].inner {
            TypeInner::Scalar(Scalar::F32) => FieldType::F32,
            TypeInner::Scalar(Scalar::I32) => FieldType::I32,
            TypeInner::Scalar(Scalar::U32) => FieldType::U32,
            TypeInner::Vector { size: VectorSize::Bi, scalar: Scalar::F32 } => FieldType::Vec2,
            TypeInner::Vector { size: VectorSize::Tri, scalar: Scalar::F32 } => FieldType::Vec3,
            TypeInner::Vector { size: VectorSize::Quad, scalar: Scalar::F32 } => FieldType::Vec4,
            _ => {
                let ty = self.modules.unmangle(&self.module.to_ctx().type_to_string(member.ty));
                let diagnostic = Diagnostic::new(location, format!("the parameter `{name}` cannot be a `{ty}`"))
                    .label("so `Material` gives no parameters at all")
                    .help("use `f32`, `i32`, `u32`, `vec2<f32>`, `vec3<f32>` or `vec4<f32>`");
                return Err(ProblemKind::UnsupportedField.at(diagnostic).into());
            }
        };
        Ok(Field::new(name, ty, member.offset, location))
    }

    /// The name of a linked declaration, or of one of its members, where it was written.
    pub(crate) fn locate(&self, linked: &str, member: Option<&str>) -> Location {
        let is_it = |node: &&GlobalDeclarationNode| node.ident().is_some_and(|ident| *ident.name() == linked);
        let found = self.unit.global_declarations.iter().find(is_it).and_then(|node| {
            let (span, name) = match (node.node(), member) {
                (GlobalDeclaration::Struct(structure), Some(member)) => {
                    (structure.members.iter().find(|m| *m.ident.name() == member)?.span(), member.to_owned())
                }
                _ => (wesl::syntax::Spanned::span(node), self.modules.unmangle(linked)),
            };
            narrow(&self.modules.locate(span)?, &name)
        });
        found.unwrap_or_else(|| Location::whole(&self.modules.file(0).source))
    }
}

pub(crate) fn unbound_block(location: Location) -> Problem {
    let diagnostic = Diagnostic::new(location, "`Material` is not bound as the material's block")
        .label("so it gives no parameters")
        .help("declare `@group(2) @binding(0) var<uniform> material: Material;`");
    ProblemKind::UnsupportedField.at(diagnostic)
}
