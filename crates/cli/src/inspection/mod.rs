//! Which material each prim has and why, and where each of its parameters gets its value.

mod parameters;
pub(crate) mod text;

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;
use usdlook_diagnostic::Location;
use usdlook_geom::may_hold_drawn;
use usdlook_material::{Binding, BindingRule, Bindings, Bound, Library, Purpose, can_be_bound, is_material};
use usdlook_stage::{Prim, Time};

use crate::report::relative_name;
use parameters::Node;

/// What `inspect` finds at and below a prim.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Inspection {
    version: u32,
    /// The gprims and subsets that are drawn.
    prims: Vec<BoundPrim>,
    /// Those that these prims have, and those that are defined there.
    materials: Vec<Material>,
}

#[derive(Serialize, JsonSchema)]
struct BoundPrim {
    path: String,
    #[serde(rename = "type")]
    type_name: &'static str,
    /// The winner for all purposes, then for `preview` and `full` where they have one of their own.
    bindings: Vec<Winner>,
    /// The parameters of its shader that a connection on the prim itself decides.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    driven: Vec<parameters::Driven>,
}

#[derive(Serialize, JsonSchema)]
struct Winner {
    /// `all`, `preview` or `full`.
    purpose: &'static str,
    #[serde(flatten)]
    binding: BindingOrigin,
    /// False when the target is absent or no Material, which leaves the prim without one.
    valid: bool,
    reason: Reason,
    /// The nearer binding that this stronger one beat, and the weaker opinions of the same relationship.
    overrides: Vec<BindingOrigin>,
}

#[derive(Serialize, JsonSchema)]
struct BindingOrigin {
    material: String,
    relationship: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    collection: Option<String>,
    #[serde(flatten)]
    place: Place,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Reason {
    Own,
    Inherited,
    Collection,
    StrongerThanDescendants,
}

#[derive(Serialize, JsonSchema)]
struct Place {
    file: String,
    /// Null in a binary layer.
    line: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct Material {
    path: String,
    /// The surface shader first, then the nodes that feed it, then any others.
    nodes: Vec<Node>,
}

impl From<Location> for Place {
    fn from(location: Location) -> Self {
        Self { file: relative_name(location.file.path()), line: location.start().map(|at| at.line) }
    }
}

impl From<Binding<'_>> for BindingOrigin {
    fn from(binding: Binding) -> Self {
        Self {
            material: binding.material.path.to_string(),
            relationship: binding.relationship.path().to_string(),
            collection: binding.collection.map(|collection| collection.path.to_string()),
            place: binding.material.location().into(),
        }
    }
}

impl From<Bound<'_>> for Winner {
    fn from(Bound { binding, rule, overridden }: Bound) -> Self {
        let weaker = binding.relationship.opinions().filter(|opinion| !opinion.is(binding.material.opinion));
        let weaker = weaker.flat_map(|opinion| opinion.spec.targets.items.iter().map(move |item| (opinion, item)));
        let weaker = weaker.filter(|(_, item)| item.value.is_prim()).map(|(opinion, item)| BindingOrigin {
            material: opinion.owner.to_stage(item.value).unwrap_or(item.value).to_string(),
            place: opinion.at(item.span).into(),
            ..binding.into()
        });
        Self {
            purpose: if binding.purpose == Purpose::ALL { "all" } else { binding.purpose.0 },
            binding: binding.into(),
            valid: binding.material().is_some(),
            reason: match rule {
                BindingRule::Own => Reason::Own,
                BindingRule::Inherited => Reason::Inherited,
                BindingRule::Collection => Reason::Collection,
                BindingRule::StrongerThanDescendants => Reason::StrongerThanDescendants,
            },
            overrides: overridden.map(Into::into).into_iter().chain(weaker).collect(),
        }
    }
}

impl Inspection {
    /// A prim inside a Material stands for that Material.
    pub(crate) fn of(top: Prim, library: &Library, time: Time) -> Self {
        let top = top.ancestors().find(|&prim| is_material(prim)).unwrap_or(top);
        let (mut prims, mut bound, mut defined) = (Vec::new(), Vec::new(), Vec::new());
        let mut pending = vec![(top, Bindings::at(top))];
        while let Some((prim, bindings)) = pending.pop() {
            pending.extend(
                prim.children()
                    .rev()
                    .filter(|child| may_hold_drawn(*child) || !top.is_concrete())
                    .map(|child| (child, bindings.enter(child))),
            );
            defined.extend(is_material(prim).then_some(prim));
            // A group that is asked for by name shows the binding that it passes down.
            if can_be_bound(prim)
                || prim == top && !is_material(prim) && bindings.resolve(prim, Purpose::PREVIEW).is_some()
            {
                let own = |purpose| bindings.resolve(prim, purpose).filter(|bound| bound.binding.purpose == purpose);
                let winners: Vec<Bound> = Purpose::VISUAL.into_iter().filter_map(own).collect();
                bound.extend(winners.iter().filter_map(|winner| winner.binding.material()));
                let driven = parameters::driven(prim, bindings.material(prim, Purpose::PREVIEW), library, time);
                let bindings = winners.into_iter().map(Winner::from).collect();
                prims.push(BoundPrim {
                    path: prim.path().to_string(),
                    type_name: prim.type_name().as_str(),
                    bindings,
                    driven,
                });
            }
        }
        let mut seen = HashSet::new();
        let materials = bound.into_iter().chain(defined).filter(|material| seen.insert(material.path()));
        let describe = |material: Prim| Material {
            path: material.path().to_string(),
            nodes: parameters::nodes(material, library, time),
        };
        Self { version: 1, prims, materials: materials.map(describe).collect() }
    }
}
