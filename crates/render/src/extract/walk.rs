//! One pass down the stage, gathering what is to be drawn.

use std::collections::BTreeMap;

use glam::{DMat4, Vec3};
use usdlook_diagnostic::Severity;
use usdlook_material::{Bindings, Primvar, Purpose};
use usdlook_sdf::{Specifier, Token, token};
use usdlook_stage::{Prim, Stage, Time};

use super::gprim::{self, Gprim, Part};
use super::looks::Looks;
use super::primvars::{first, flattened, instance_data, is_constant};
use super::values::{At, invalid, location};
use super::{Extraction, Fault, instancer, light, transform};
use crate::Instance;

/// Nested instancers multiply, so a small file can ask for more than any memory holds.
const MOST_INSTANCES: usize = 10_000_000;
const MOST_NESTED_INSTANCERS: usize = 16;

struct Walker<'a, 'l, 's> {
    time: Time,
    purposes: &'a [Token],
    looks: &'a mut Looks<'l>,
    extraction: &'a mut Extraction,
    /// The instancers whose prototypes are being walked.
    instancers: Vec<Prim<'s>>,
    /// Instances made and prototype prims visited, both of which count towards the limit.
    spent: usize,
    /// For each kind of thing that is left out, how many there are and the first.
    left_out: BTreeMap<&'static str, (usize, Prim<'s>)>,
}

/// What a prim takes from its parent.
#[derive(Clone)]
struct Inherited<'s> {
    transform: DMat4,
    bindings: Bindings<'s>,
    purpose_is_drawn: bool,
}

pub(super) fn walk<'s>(
    stage: &'s Stage,
    purposes: &[Token],
    looks: &mut Looks,
    extraction: &mut Extraction,
) -> Vec<Gprim<'s>> {
    let time = Time::At(extraction.time);
    let mut walker =
        Walker { time, purposes, looks, extraction, instancers: Vec::new(), spent: 0, left_out: BTreeMap::new() };
    let gprims = walker.subtree(stage.pseudo_root());
    if let Some(&(_, example)) = walker.left_out.values().next() {
        let kinds: Vec<String> = walker.left_out.iter().map(|(kind, (count, _))| format!("{kind} ({count})")).collect();
        let note = Fault::error("not-drawn", location(example), format!("not drawn: {}", kinds.join(", ")));
        walker.extraction.faults.push(Fault { severity: Severity::Info, ..note.on(example.path()) });
    }
    gprims
}

impl<'s> Walker<'_, '_, 's> {
    /// The gprims at and below `root`, placed in the space of its parent.
    fn subtree(&mut self, root: Prim<'s>) -> Vec<Gprim<'s>> {
        let mut gprims = Vec::new();
        let mut pending = vec![(
            root,
            Inherited { transform: DMat4::IDENTITY, bindings: Bindings::at(root), purpose_is_drawn: true },
        )];
        while let Some((prim, mut state)) = pending.pop() {
            let at = At { prim, time: self.time };
            self.spent += usize::from(!self.instancers.is_empty());
            if prim.has_known_type() && !prim.is_a(token!("Imageable")) {
                continue;
            }
            if prim.is_a(token!("Camera")) && self.instancers.is_empty() {
                self.extraction.cameras.push(prim.path());
            }
            if prim.has_known_type() {
                if at.text(token!("visibility")) == "invisible" {
                    continue;
                }
                if let Some(purpose) = at.value(token!("purpose")).and_then(|purpose| purpose.as_text()) {
                    state.purpose_is_drawn = purpose == "default" || self.purposes.contains(&purpose);
                }
            }
            state.transform = transform::place(at, state.transform);
            if state.purpose_is_drawn
                && let Err(fault) = self.visit(at, &state, &mut gprims)
            {
                self.extraction.faults.push(fault.on(prim.path()));
            }
            if !prim.is_a(token!("PointInstancer")) {
                let children =
                    prim.children().rev().filter(|child| child.is_active() && child.specifier() == Specifier::Def);
                pending.extend(
                    children.map(|child| (child, Inherited { bindings: state.bindings.enter(child), ..state })),
                );
            }
        }
        gprims
    }

    fn leave_out(&mut self, kind: &'static str, prim: Prim<'s>) {
        self.left_out.entry(kind).or_insert((0, prim)).0 += 1;
    }

    fn visit(&mut self, at: At<'s>, state: &Inherited<'s>, gprims: &mut Vec<Gprim<'s>>) -> Result<(), Box<Fault>> {
        let prim = at.prim;
        if gprim::is_drawable(prim) {
            gprims.push(self.gprim(at, state)?);
        } else if prim.is_a(token!("PointInstancer")) {
            self.instancer(at, state, gprims)?;
        } else if prim.is_light() {
            if !self.instancers.is_empty() || !light::add(at, transform::affine(state.transform), self.extraction) {
                self.leave_out(prim.type_name().as_str(), prim);
            }
        } else if prim.is_gprim() {
            self.leave_out(prim.type_name().as_str(), prim);
        }
        Ok(())
    }

    fn gprim(&mut self, at: At<'s>, state: &Inherited<'s>) -> Result<Gprim<'s>, Box<Fault>> {
        let prim = at.prim;
        let transform = transform::affine(state.transform);
        if !transform.is_finite() {
            return Err(invalid(location(prim), format!("the transform of `{}` is not finite", prim.path())));
        }
        if prim.attribute(token!("primvars:skel:jointIndices")).is_some()
            || prim.attribute(token!("skel:blendShapes")).is_some()
        {
            self.leave_out("skinning", prim);
        }
        let constant = |name| Primvar::find(prim, name).filter(|primvar| is_constant(*primvar));
        let lanes = constant(token!("primvars:instanceData")).map(|lanes| flattened(lanes, at.time)).transpose()?;
        let color = constant(token!("primvars:displayColor")).and_then(|color| first(color, at.time));
        let instance = Instance {
            transform,
            data: instance_data(&lanes.unwrap_or_default()),
            color: color.map_or(Vec3::ONE, Vec3::from),
        };

        let is_bound_subset = |child: &Prim| {
            let subset = At { prim: *child, time: at.time };
            child.is_a(token!("GeomSubset"))
                && child.is_active()
                && matches!(subset.text(token!("elementType")), "" | "face")
                && !child.properties_in("material:binding").is_empty()
        };
        let subsets = prim.children().filter(|_| prim.is_a(token!("Mesh"))).filter(is_bound_subset);
        let parts = subsets.chain([prim]).map(|part| {
            let bindings = if part == prim { state.bindings.clone() } else { state.bindings.enter(part) };
            let bound = bindings.resolve(part, Purpose::PREVIEW).map(|bound| bound.binding);
            let (looks, channels) = self.looks.on_gprim(bound, prim, !self.instancers.is_empty());
            Part { prim: part, looks, channels }
        });
        Ok(Gprim { prim, parts: parts.collect(), instances: vec![instance] })
    }

    fn instancer(&mut self, at: At<'s>, state: &Inherited<'s>, gprims: &mut Vec<Gprim<'s>>) -> Result<(), Box<Fault>> {
        let refuse = |reason: String| invalid(location(at.prim), format!("`{}` {reason}", at.prim.path()));
        if self.instancers.contains(&at.prim) {
            return Err(refuse("is a part of its own prototype".into()));
        }
        if self.instancers.len() >= MOST_NESTED_INSTANCERS {
            return Err(refuse(format!("is nested deeper than the limit of {MOST_NESTED_INSTANCERS} instancers")));
        }
        let too_many = || refuse(format!("takes the scene past the limit of {MOST_INSTANCES} instances"));
        let prototypes =
            at.prim.relationship(token!("prototypes")).map(|prototypes| prototypes.targets()).unwrap_or_default();
        let points = instancer::points(at, transform::affine(state.transform), prototypes.len())?;
        for (target, points) in prototypes.iter().zip(points).filter(|(_, points)| !points.is_empty()) {
            let Some(root) = at.prim.stage().prim(target.path) else {
                self.extraction.faults.push(
                    invalid(target.location(), format!("there is no prototype `{}`", target.path)).on(at.prim.path()),
                );
                continue;
            };
            self.instancers.push(at.prim);
            let found = if root.is_active() { self.subtree(root) } else { Vec::new() };
            self.instancers.pop();
            let count: usize = found.iter().map(|gprim| gprim.instances.len()).sum();
            self.spent = self.spent.saturating_add(count.saturating_mul(points.len()));
            if self.spent > MOST_INSTANCES {
                return Err(too_many());
            }
            gprims.extend(found.into_iter().map(|gprim| {
                let placed = points.iter().flat_map(|point| gprim.instances.iter().map(|inner| point.place(inner)));
                Gprim { instances: placed.filter(|instance| instance.transform.is_finite()).collect(), ..gprim }
            }));
        }
        Ok(())
    }
}
