//! The ops that write to a [`Site`], and the names and places of new prims.

use usdlook_material::is_container;
use usdlook_sdf::{Path, Scalar, Token, ValueType, token};
use usdlook_stage::{ChoiceScope, Prim};

use super::Planner;
use super::destination::Site;
use crate::refusal::Result;
use crate::verify::inside_instance;
use crate::{Literal, PrimSpecifier, RefusalKind, Scene, UsdOp};

pub(super) const TOKEN: ValueType = ValueType::single(Scalar::Token);
pub(super) const ASSET: ValueType = ValueType::single(Scalar::Asset);

impl Site<'_> {
    pub(super) fn define(&self, type_name: Token) -> UsdOp {
        UsdOp::AddPrim { layer: self.name.clone(), path: self.prim, specifier: PrimSpecifier::Def, type_name }
    }

    pub(super) fn set(&self, name: Token, ty: ValueType, value: Literal) -> UsdOp {
        UsdOp::SetAttribute { layer: self.name.clone(), path: self.property(name), ty, value, uniform: false }
    }

    pub(super) fn set_uniform(&self, name: Token, ty: ValueType, value: Literal) -> UsdOp {
        UsdOp::SetAttribute { layer: self.name.clone(), path: self.property(name), ty, value, uniform: true }
    }

    pub(super) fn declare(&self, name: Token, ty: ValueType) -> UsdOp {
        UsdOp::DeclareAttribute { layer: self.name.clone(), path: self.property(name), ty }
    }

    /// `source` is a path of the stage.
    pub(super) fn connect(&self, name: Token, ty: ValueType, source: Path) -> Result<UsdOp> {
        let sources = Some(vec![self.target(source)?]);
        Ok(UsdOp::SetConnection { layer: self.name.clone(), path: self.property(name), ty, sources })
    }
}

/// `wanted`, or that with the first number that makes it free.
pub(super) fn free_name(wanted: &str, is_taken: impl Fn(Token) -> bool) -> Token {
    let mut name = Token::new(wanted);
    let mut number = 1;
    while is_taken(name) {
        number += 1;
        name = Token::new(&format!("{wanted}{number}"));
    }
    name
}

/// The prim that holds new Materials for `user`. Below its root prim they travel with the asset.
pub(super) fn looks_for(user: Prim) -> Path {
    let root = user.ancestors().last().unwrap_or(user);
    if root.name() == "Looks" {
        return root.path();
    }
    let can_hold_them = !root.is_instance() && !is_container(root);
    if can_hold_them { root.path() } else { Path::root() }.child(token!("Looks"))
}

impl Scene {
    /// A free path for a Material of about this name, in the asset of the prim `near`, or else in the default prim.
    pub fn path_for_material(&self, near: Option<Prim>, name: &str) -> Path {
        let stage = self.stage();
        let near = near.or_else(|| stage.prim(stage.root_layer().default_prim()?)).unwrap_or(stage.pseudo_root());
        let looks = looks_for(near);
        looks.child(free_name(name, |name| self.is_taken(looks.child(name))))
    }

    /// Whether the scene has a prim at `path` under any variant choice. A new prim there would merge with it.
    pub(super) fn is_taken(&self, path: Path) -> bool {
        self.check_free(path, true).is_err()
    }

    /// The prim that a new one at `path` would lie below. Those between them do not exist yet.
    pub(super) fn nearest_above(&self, path: Path) -> Result<Prim<'_>> {
        let stage = self.stage();
        let above = path.ancestors().skip(1).find_map(|above| stage.prim(above)).unwrap_or(stage.pseudo_root());
        if !above.is_active() {
            let message = format!("`{}` is inactive, so nothing below it shows", above.path());
            return Err(RefusalKind::NoEffect.because(message).at(above.location()));
        }
        Ok(above)
    }

    /// Refuses a path at which the scene has a prim, or with `in_any_choice` would have one under another variant.
    pub(super) fn check_free(&self, path: Path, in_any_choice: bool) -> Result<()> {
        if !path.is_prim() {
            return Err(RefusalKind::BadValue.because(format!("`{path}` cannot be the path of a new prim")));
        }
        let taken = |prim: Prim, under: String| {
            let refusal = RefusalKind::Conflict.because(format!("the scene already has `{path}`{under}"));
            Err(refusal.at(prim.location()))
        };
        if let Some(prim) = self.stage().prim(path) {
            return taken(prim, String::new());
        }
        if in_any_choice {
            for other in self.stage().alternatives(ChoiceScope::Prim(path)) {
                if let Some(prim) = other.stage.prim(path) {
                    return taken(prim, format!(" under {}", super::listed(&other.selections)));
                }
            }
        }
        Ok(())
    }
}

impl<'s> Planner<'s> {
    /// Where the prim at `path`, which is not on the stage, is to be defined. Scopes that lead there are added to
    /// `ops`.
    pub(super) fn new_site(&self, path: Path, ops: &mut Vec<UsdOp>) -> Result<Site<'s>> {
        let above = self.scene.nearest_above(path)?;
        let mut site = self.site(above, None)?;
        if above.is_instance() {
            return Err(inside_instance(above).help("name a path outside the instance"));
        }
        let missing: Vec<Path> = path.ancestors().take_while(|&step| step != above.path()).collect();
        for &step in missing.iter().rev() {
            site = site.child(step.name());
            if step != path {
                ops.push(site.define(token!("Scope")));
            }
        }
        Ok(site)
    }
}
