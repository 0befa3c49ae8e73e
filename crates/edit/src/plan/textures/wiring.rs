//! A plan that adds nodes beside a Shader, and connects its inputs to them.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_geom::first_uv_name;
use usdlook_material::{Bindings, Definition, Parameter, Purpose, is_container, is_material, uv_set_name};
use usdlook_sdf::{Path, Scalar, Token, ValueType, token};
use usdlook_stage::{Prim, Time};

use super::image::Image;
use super::pascal_case;
use crate::plan::destination::Site;
use crate::plan::maps::{quantity_of, switches};
use crate::plan::new::output_attribute;
use crate::plan::site_ops::{TOKEN, free_name};
use crate::plan::{Plan, Planner};
use crate::refusal::Result;
use crate::{Literal, RefusalKind};

/// For each Material, the name of the texture coordinates of the first gprim that has any and is drawn with it.
pub(in crate::plan) type UvNames = OnceCell<FxHashMap<Path, Token>>;

/// A node that a plan adds.
#[derive(Clone, Copy)]
pub(super) struct NewNode<'s> {
    pub name: Token,
    pub definition: &'s Definition,
}

/// What an input of a new node gets.
pub(super) enum Given {
    Value(Literal),
    Output(Path),
}

/// A plan that adds nodes beside a Shader.
pub(in crate::plan) struct Wiring<'s> {
    pub(super) planner: Planner<'s>,
    shader: Prim<'s>,
    pub(super) container: Prim<'s>,
    /// That of the container.
    pub(super) site: Site<'s>,
    pub(super) uv_name: Token,
    pub plan: Plan,
    names: FxHashSet<Token>,
    declared: FxHashSet<Path>,
    /// The nodes that read files, so that the channels of a packed map come from one.
    pub(super) readers: Vec<(Image, NewNode<'s>)>,
    pub(super) coordinates: Option<Path>,
}

impl<'s> Planner<'s> {
    /// `named` is the prim that the user has named, whose texture coordinates count if it has any.
    pub(in crate::plan) fn wiring(&self, named: Prim<'s>, shader: Prim<'s>) -> Result<Wiring<'s>> {
        let Some(container) = shader.parent().filter(|&parent| is_container(parent)) else {
            let message = format!("`{}` is in no Material that could hold a texture node", shader.path());
            return Err(RefusalKind::Encapsulation.because(message));
        };
        let material = container.ancestors().find(|&above| is_material(above)).unwrap_or(container);
        let uv_name = first_uv_name(named).or_else(|| self.uv_names().get(&material.path()).copied());
        // Beside the Shader, so that the nodes are in its layer and inside its variants.
        let beside = self.site(shader, None)?;
        let site = match beside.prim.parent() {
            Some(parent) if !parent.is_root() && !beside.prim.has_variant() => beside.at(parent),
            _ => self.site(container, None)?,
        };
        let (plan, names, declared, readers) =
            (Plan::new(shader.path()), Default::default(), Default::default(), Vec::new());
        Ok(Wiring {
            planner: *self,
            shader,
            container,
            site,
            uv_name: uv_name.unwrap_or_else(|| uv_set_name(0)),
            plan,
            names,
            declared,
            readers,
            coordinates: None,
        })
    }

    fn uv_names(&self) -> &FxHashMap<Path, Token> {
        self.memo.uv_names.get_or_init(|| {
            let mut names = FxHashMap::default();
            for (prim, bindings) in Bindings::traverse(self.scene.stage()) {
                if let Some(material) = bindings.material(prim, Purpose::PREVIEW)
                    && !names.contains_key(&material.path())
                    && let Some(name) = first_uv_name(prim)
                {
                    names.insert(material.path(), name);
                }
            }
            names
        })
    }
}

impl<'s> Wiring<'s> {
    /// Connects the Shader's attribute for `parameter` to new nodes that read the image, and lets them show.
    pub(in crate::plan) fn feed(&mut self, parameter: &Parameter, attribute: Token, image: &Image) -> Result<()> {
        let label = pascal_case(&parameter.name);
        let source = match parameter.materialx_type() {
            Some(ty) => self.materialx_nodes(parameter, ty, &label, image)?,
            None => self.preview_nodes(parameter, &label, image)?,
        };
        let ty = self.shader.attribute(attribute).and_then(|authored| authored.ty()).unwrap_or(parameter.ty);
        self.plan.ops.push(self.input_site(attribute)?.connect(attribute, ty, source)?);

        let definition = self.planner.scene.library().definition(self.shader);
        let (Some(definition), Some(quantity)) = (definition, quantity_of(&parameter.name)) else { return Ok(()) };
        for &(name, value) in switches(quantity) {
            if let Some(switch) = definition.parameter(name) {
                self.set_unless_authored(switch, value, &format!("so that {} shows", parameter.name))?;
            }
        }
        Ok(())
    }

    /// Gives a number to an input of the Shader that has neither a value nor a connection, and notes the `reason`.
    pub(in crate::plan) fn set_unless_authored(&mut self, input: &Parameter, number: f64, reason: &str) -> Result<()> {
        let name = input.attribute_name();
        if let Some(own) = self.shader.attribute(name)
            && (own.resolve(Time::EARLIEST).is_some() || !own.targets().is_empty())
        {
            return Ok(());
        }
        let value = if input.ty == ValueType::single(Scalar::Float) {
            number.into()
        } else if input.ty == ValueType::single(Scalar::Int) {
            Literal::Number((number as i64).into())
        } else {
            return Ok(());
        };
        self.plan.ops.push(self.input_site(name)?.set(name, input.ty, value));
        self.plan.notes.push(format!("{} is {number}, {reason}", input.name));
        Ok(())
    }

    /// Where an input of the Shader is written. It must be in the same variants as the new nodes, or one choice would
    /// have a connection without its node.
    fn input_site(&self, attribute: Token) -> Result<Site<'s>> {
        let site = self.planner.connection_site(self.shader, attribute)?;
        if site.layer.asset != self.site.layer.asset || self.site.prim.has_variant() {
            return Ok(self.site.child(self.shader.name()));
        }
        Ok(site)
    }

    pub(super) fn add(&mut self, label: &str, id: &str, inputs: Vec<(&str, Given)>) -> Result<NewNode<'s>> {
        let unknown = || RefusalKind::ConnectionType.because(format!("no node reads an image for this input: `{id}`"));
        let definition = self.planner.scene.library().registry().by_id(Token::new(id)).ok_or_else(unknown)?;
        let (scene, container) = (self.planner.scene, self.container.path());
        let name = free_name(label, |name| self.names.contains(&name) || scene.is_taken(container.child(name)));
        self.names.insert(name);
        let site = self.site.child(name);
        self.plan.ops.extend([site.define(token!("Shader")), site.set_uniform(token!("info:id"), TOKEN, id.into())]);
        for (input, given) in inputs {
            let parameter = definition.parameter(input).ok_or_else(unknown)?;
            self.plan.ops.push(match given {
                Given::Value(value) => site.set(parameter.attribute_name(), parameter.ty, value),
                Given::Output(source) => site.connect(parameter.attribute_name(), parameter.ty, source)?,
            });
        }
        Ok(NewNode { name, definition })
    }

    /// The path of an output of a new node, which is declared when it is first asked for.
    pub(super) fn output(&mut self, node: NewNode, name: &str) -> Path {
        let attribute = output_attribute(Token::new(name));
        let path = self.container.path().child(node.name).property(attribute);
        if let Some(port) = node.definition.output(name)
            && self.declared.insert(path)
        {
            self.plan.ops.push(self.site.child(node.name).declare(attribute, port.ty));
        }
        path
    }
}
