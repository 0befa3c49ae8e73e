//! Adds a Material with its surface, or a node inside one.

use usdlook_material::{Definition, NodeKind, implementation, is_material, is_shader};
use usdlook_mtlx::{NodeDef, standard_category};
use usdlook_sdf::{Path, Token, token};
use usdlook_stage::{Asset, Prim};

use super::destination::Site;
use super::set::literal_of;
use super::site_ops::{ASSET, TOKEN};
use super::{Plan, Planner, quoted_list};
use crate::refusal::Result;
use crate::{Literal, RefusalKind};

/// What a new Shader prim is to be.
#[derive(Clone, Copy)]
enum Kind<'s, 'n> {
    /// A definition that has an id, or a surface of Omniverse.
    Known(&'s Definition),
    Wesl(&'n str),
    /// A file of definitions, and its language.
    Module(&'n str, &'static str),
}

/// The output of a Material that takes a surface of this definition, and the output of the surface that feeds it.
pub(super) fn terminal_of(definition: &Definition) -> [Token; 2] {
    match definition.kind {
        NodeKind::MaterialX(_) => terminal_in("mtlx"),
        NodeKind::Mdl(_) => terminal_in("mdl"),
        _ => [token!("outputs:surface"); 2],
    }
}

fn terminal_in(context: &str) -> [Token; 2] {
    [Token::new(&format!("outputs:{context}:surface")), token!("outputs:out")]
}

pub(super) fn output_attribute(name: Token) -> Token {
    Token::new(&format!("outputs:{name}"))
}

/// Whether a prim at `path`, whose nearest ancestor on the stage is `above`, would be a node of a Material or
/// NodeGraph.
pub(super) fn holds_node(above: Prim, path: Path) -> bool {
    above.is_a(token!("NodeGraph")) && path.parent() == Some(above.path())
}

/// Refuses a path below a Shader or a Material, where only nodes may be.
pub(super) fn check_outside_networks(above: Prim, path: Path) -> Result<()> {
    let Some(holder) = above.ancestors().find(|&prim| is_shader(prim) || is_material(prim)) else { return Ok(()) };
    let message = format!("`{path}` would lie inside the {} `{}`", holder.type_name(), holder.path());
    Err(RefusalKind::Encapsulation.because(message).help("only a node may be inside a Material, as its child"))
}

impl<'s> Planner<'s> {
    pub(super) fn new_prim(&self, path: Path, shader: Option<&str>) -> Result<Plan> {
        let in_any_choice = !self.choices.iter().any(|choice| path.starts_with(choice.prim));
        self.scene.check_free(path, in_any_choice)?;
        let kind = self.kind_named(shader.unwrap_or("UsdPreviewSurface"))?;
        let above = self.scene.nearest_above(path)?;
        let is_node = holds_node(above, path);
        if !is_node {
            check_outside_networks(above, path)?;
        }

        let mut ops = Vec::new();
        let mut site = self.new_site(path, &mut ops)?;
        let mut shader_path = path;
        let [terminal, output] = match kind {
            Kind::Known(definition) => terminal_of(definition),
            Kind::Wesl(_) => [token!("outputs:surface"); 2],
            Kind::Module(_, language) => terminal_in(language),
        };
        if !is_node {
            shader_path = path.child(token!("Surface"));
            ops.extend([site.define(token!("Material")), site.connect(terminal, TOKEN, shader_path.property(output))?]);
            site = site.child(token!("Surface"));
        }
        ops.push(site.define(token!("Shader")));
        let mut plan = self.implement(&site, shader_path, kind)?;
        plan.ops.splice(..0, ops);
        match kind {
            Kind::Known(definition) if !definition.is_surface() => {
                if let [only] = definition.outputs[..] {
                    plan.ops.push(site.declare(output_attribute(only.name), only.ty));
                }
            }
            Kind::Module(..) if is_node => {}
            _ => plan.ops.push(site.declare(output, TOKEN)),
        }
        Ok(plan)
    }

    fn kind_named<'n>(&self, name: &'n str) -> Result<Kind<'s, 'n>> {
        let (library, studio) = (self.scene.library(), self.scene.stage().cache().studio_library());
        if let Some(definition) = library.definition_by_name(Token::new(name), studio) {
            return Ok(Kind::Known(definition));
        }
        match Asset::from_path(name.trim_matches('@').as_ref()).extension().as_str() {
            "" if !usdlook_shader::is_builtin(name.as_ref()) => {}
            "mdl" => return Ok(Kind::Module(name, "mdl")),
            usdlook_mtlx::EXTENSION => return Ok(Kind::Module(name, "mtlx")),
            _ => return Ok(Kind::Wesl(name)),
        }
        let mut of_category: Vec<&NodeDef> = standard_category(name).map(|node_def| node_def as &NodeDef).collect();
        of_category.extend(studio.node_defs().of_category(name));
        if of_category.iter().any(|node_def| node_def.is_default_version) {
            of_category.retain(|node_def| node_def.is_default_version);
        }
        if let [only] = of_category[..]
            && let Some(definition) = library.definition_by_name(only.name, studio)
        {
            return Ok(Kind::Known(definition));
        }
        if of_category.is_empty() {
            return Err(RefusalKind::NotFound
                .because(format!("there is no node `{name}`"))
                .help("name an id such as `UsdPreviewSurface`, a category such as `open_pbr_surface`, or a file")
                .suggest(library.registry().meant_by(Token::new(name))));
        }
        let ids = quoted_list(of_category.iter().map(|node_def| node_def.name));
        Err(RefusalKind::Ambiguous.because(format!("`{name}` has several types")).help(format!("name one of {ids}")))
    }

    /// The plan that makes the Shader at `site`, which the stage will have at `path`, one of this kind.
    fn implement(&self, site: &Site, path: Path, kind: Kind) -> Result<Plan> {
        let (language, file, name) = match kind {
            Kind::Wesl(file) => {
                return self.name_source(site, path.property(token!("info:wesl:sourceAsset")), true, &file.into());
            }
            // Omniverse finds its own modules by their bare names.
            Kind::Known(Definition { kind: NodeKind::Mdl(Some(surface)), .. }) => {
                ("mdl", surface.file_name().into(), Some(surface.name().to_owned()))
            }
            Kind::Known(definition) => {
                let mut plan = Plan::new(path.property(token!("info:id")));
                plan.ops.push(site.set_uniform(token!("info:id"), TOKEN, definition.name.as_str().into()));
                return Ok(plan);
            }
            Kind::Module(file, language) => {
                let (value, found) = self.asset_value(site, &file.into())?;
                let found = found.ok_or_else(|| RefusalKind::NotFound.because(format!("there is no file `{file}`")))?;
                let stem = found.to_path().file_stem().map(|stem| stem.to_string_lossy().into_owned());
                (language, literal_of(&value), if language == "mdl" { stem } else { None })
            }
        };
        let source = Token::new(&format!("info:{language}:sourceAsset"));
        let mut plan = Plan::new(path.property(source));
        plan.ops.push(site.set_uniform(token!("info:implementationSource"), TOKEN, "sourceAsset".into()));
        plan.ops.push(site.set_uniform(source, ASSET, file));
        if let Some(name) = name {
            plan.ops.push(site.set_uniform(Token::new(&format!("{source}:subIdentifier")), TOKEN, Literal::Text(name)));
        }
        Ok(plan)
    }

    /// `source` is the attribute that says what the new Shader is.
    pub(super) fn confirm_new(&self, prim: Prim<'s>, source: Path) -> Result<()> {
        let shader = self.scene.prim(source.prim_path())?;
        let Some(definition) = self.scene.library().definition(shader) else {
            let help = match implementation(shader) {
                usdlook_material::Implementation::Source(_, "mdl") => "a module must export a material of its own name",
                _ => "the document must hold a `nodedef`; `bind` takes a material from a document",
            };
            return Err(RefusalKind::BadValue.because("the file defines no such node").help(help));
        };
        if is_material(prim) && !definition.is_surface() {
            let message = format!("`{}` gives no surface, so it cannot make a Material", definition.name);
            return Err(RefusalKind::BadValue.because(message).help("for a node, name a path inside a Material"));
        }
        Ok(())
    }
}
