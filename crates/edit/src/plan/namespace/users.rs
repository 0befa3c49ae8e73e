//! The ops that let what points at a prim follow it, or let go of it.

use std::path::PathBuf;

use usdlook_material::BindingName;
use usdlook_sdf::path_expression::PathExpression;
use usdlook_sdf::{LayerData, Path, PrimSpec, PropertyKind, PropertySpec, Scalar, token};
use usdlook_stage::internal_targets;

use super::Kind;
use super::renames::Renames;
use crate::{Replacement, UsdOp};

/// A spec that points at or into a prim that changes.
pub(super) struct User {
    /// That prim, as the layer spells it.
    pub used: Path,
    /// `None` if the layer cannot name the place where it goes, or the spec cannot let go of a prim that is removed.
    pub op: Option<UsdOp>,
}

/// One layer, and the prims that change in it.
pub(super) struct Users<'a> {
    pub kind: Kind,
    pub data: &'a LayerData,
    pub name: &'a PathBuf,
    pub renames: &'a Renames,
}

fn is_member_list(property: &PropertySpec) -> bool {
    property.name.starts_with("collection:")
        && matches!(property.name.rsplit(':').next(), Some("includes" | "excludes"))
}

impl Users<'_> {
    /// The replacements for the `targets` of the spec at `path`, and the prim that the first leads into. What a prim
    /// says of its own parts needs none, as it goes along with it.
    fn replacements(&self, path: Path, targets: impl Iterator<Item = Path>) -> Option<(Path, Vec<Replacement>)> {
        let own = self.renames.holder(path.without_variants());
        let (mut used, mut replacements) = (None, Vec::new());
        for from in targets {
            let Some(holder) = self.renames.holder(from).filter(|&holder| Some(holder) != own) else { continue };
            let mut to = Vec::from_iter(self.renames.apply(from));
            if self.kind == Kind::Copy && !to.is_empty() {
                to.insert(0, from);
            }
            used.get_or_insert(holder);
            replacements.push(Replacement { from, to });
        }
        Some((used?, replacements))
    }

    fn replacing(&self, path: Path, targets: Vec<Replacement>) -> Option<UsdOp> {
        let can_follow = self.kind == Kind::Remove || targets.iter().all(|target| !target.to.is_empty());
        can_follow.then(|| UsdOp::ReplaceTargets { layer: self.name.clone(), path, targets })
    }

    /// An arc to a prim that is removed is left for the proof to refuse.
    pub(super) fn of_arcs(&self, prim: &PrimSpec) -> Option<User> {
        if self.kind != Kind::Move {
            return None;
        }
        let (used, targets) = self.replacements(prim.path, internal_targets(prim.arcs.as_deref()?))?;
        Some(User { used, op: self.replacing(prim.path, targets) })
    }

    pub(super) fn of_targets(&self, prim: &PrimSpec, property: &PropertySpec) -> Option<User> {
        // A copy joins the collections of its original. All else keeps to the original.
        if self.kind == Kind::Copy && !is_member_list(property) {
            return None;
        }
        let (layer, path) = (self.name.clone(), prim.path.property(property.name));
        let (used, targets) = self.replacements(path, property.targets.items.iter().map(|item| item.value))?;
        let loses_all = targets.len() == property.targets.items.len();
        if self.kind != Kind::Remove {
            return Some(User { used, op: self.replacing(path, targets) });
        }
        // A PointInstancer finds its prototypes by their places in the list.
        if property.kind == PropertyKind::Relationship && property.name == "prototypes" {
            return Some(User { used, op: None });
        }
        let has_value = property.default.is_some() || property.animation.is_some();
        let is_node_input = prim.type_name == "Shader" && property.name.starts_with("inputs:");
        let op = match (property.kind, property.ty) {
            // Half of a collection binding is a fault.
            (PropertyKind::Relationship, _) if BindingName::parse(property.name).is_some() => {
                UsdOp::RemoveRelationship { layer, path }
            }
            (PropertyKind::Attribute, _) if loses_all && is_node_input && !has_value => {
                UsdOp::RemoveAttribute { layer, path }
            }
            (PropertyKind::Attribute, Some(ty)) if loses_all => UsdOp::SetConnection { layer, path, ty, sources: None },
            _ => UsdOp::ReplaceTargets { layer, path, targets },
        };
        Some(User { used, op: Some(op) })
    }

    /// For an attribute that holds a path expression. `place` is where the attribute is when the op is applied.
    pub(super) fn of_expression(&self, prim: &PrimSpec, property: &PropertySpec, place: Path) -> Option<User> {
        let ty = property.ty.filter(|ty| ty.scalar == Scalar::PathExpression && !ty.array)?;
        let text = self.data.value(property.default?).ok()?.typed()?.as_text()?;
        let written: PathExpression = text.parse().ok()?;
        let owner = prim.path.without_variants();
        let used = std::cell::Cell::new(self.renames.holder(owner));
        if self.kind == Kind::Copy && used.get().is_none() {
            return None;
        }
        let wanted = written.clone().anchored(owner).translated(&|path| {
            used.set(used.get().or(self.renames.holder(path)));
            self.renames.apply(path)
        });
        if written.anchored(self.renames.apply(owner)?) == wanted {
            return None;
        }
        let (layer, value) = (self.name.clone(), wanted.to_string().as_str().into());
        let op = UsdOp::SetAttribute { layer, path: place, ty, value, uniform: property.uniform };
        Some(User { used: used.get()?, op: Some(op) })
    }

    /// For a layer whose default prim gets another name.
    pub(super) fn of_default_prim(&self, default: Path) -> Option<User> {
        let to = self.renames.get(default)??;
        if self.kind != Kind::Move || to.prim_depth() != 1 {
            return None;
        }
        let (layer, value) = (self.name.clone(), Some(to.name().as_str().into()));
        let op = UsdOp::SetMetadata { layer, path: Path::root(), key: token!("defaultPrim"), value };
        Some(User { used: default, op: Some(op) })
    }
}
