//! What SkelBindingAPI ties to a gprim, on the gprim or above it.

use glam::{DAffine3, DMat4};
use usdlook_sdf::{Token, token};
use usdlook_stage::{Prim, Time};

use super::skeleton::{SkeletonSource, Skeletons, matrices, names};
use super::skinning::Skinning;
use super::{BlendShapeSource, InfluenceSource, Offset, Pose};
use crate::error::Result;
use crate::values::decode;
use crate::{Array, GeomFault, PrimAt, RESET_XFORM_STACK, place};

/// All that the pose of a gprim is made from. Two are equal when they give the same.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SkinSource<'s> {
    points: Option<Array<'s>>,
    skeleton: SkeletonSource<'s>,
    influences: Option<InfluenceSource<'s>>,
    uses_dual_quaternions: bool,
    bind_transform: Option<Array<'s>>,
    /// The bits of the transform from the skeleton's space to the gprim's.
    back: [u64; 12],
    shape_names: Option<Array<'s>>,
    /// One for each name; `None` where the target is no BlendShape.
    shapes: Vec<Option<BlendShapeSource<'s>>>,
}

/// The prim and those above it that can bind it, nearest first.
fn binders(prim: Prim<'_>) -> impl Iterator<Item = Prim<'_>> {
    prim.ancestors().filter(|above| above.has_api(token!("SkelBindingAPI")))
}

pub(super) fn inherited_array(prim: Prim<'_>, name: Token) -> Option<Array<'_>> {
    binders(prim).find_map(|binder| Array::named(binder, name))
}

/// The active prim of this type that the nearest binding names. One that is set to nothing hides those above it.
pub(super) fn inherited_target(prim: Prim<'_>, name: Token, type_name: Token) -> Option<Prim<'_>> {
    let mut bindings = binders(prim).filter_map(|binder| binder.relationship(name));
    let nearest = bindings.find(|binding| binding.opinions().any(|opinion| opinion.spec.targets.is_authored()))?;
    let target = prim.stage().prim(nearest.forwarded_targets().first()?.path)?;
    (target.is_a(type_name) && target.is_active()).then_some(target)
}

pub(super) fn skeleton_of(prim: Prim<'_>) -> Option<Prim<'_>> {
    inherited_target(prim, token!("skel:skeleton"), token!("Skeleton"))
}

/// From the space of `skeleton` to that of the gprim. Where it can, it leaves out the prims above both, so that all
/// instances of a character get the very same numbers.
fn transform_between(skeleton: Prim, gprim: PrimAt) -> DAffine3 {
    let resets = |prim| {
        let order = PrimAt { prim, ..gprim }.authored(token!("xformOpOrder"));
        order.is_some_and(|order| order.tokens().any(|op| op == RESET_XFORM_STACK))
    };
    let is_above_both = |prim: &Prim| [skeleton, gprim.prim].iter().all(|own| own.path().starts_with(prim.path()));
    let mut chains = [skeleton, gprim.prim].map(|prim| prim.ancestors().collect::<Vec<_>>());
    if !chains.iter().flatten().any(|prim| !is_above_both(prim) && resets(*prim)) {
        for chain in &mut chains {
            chain.retain(|prim| !is_above_both(prim));
        }
    }
    let placed = |parent, prim| place(PrimAt { prim, ..gprim }, parent);
    let [from, to] = chains.map(|chain| DAffine3::from_mat4(chain.into_iter().rfold(DMat4::IDENTITY, placed)));
    // A gprim that is scaled to nothing shows nothing, wherever its points are.
    if to.matrix3.determinant().is_normal() { to.inverse() * from } else { from }
}

impl<'s> SkinSource<'s> {
    /// `None` for a gprim that no skeleton moves.
    pub fn of(gprim: PrimAt<'s>) -> Result<'s, Option<Self>> {
        let prim = gprim.prim;
        if !prim.enclosing().any(|above| above.is_a(token!("SkelRoot"))) {
            return Ok(None);
        }
        let Some(skeleton) = skeleton_of(prim) else { return Ok(None) };
        let (mut shape_names, mut shapes) = (None, Vec::new());
        if prim.has_api(token!("SkelBindingAPI"))
            && let Some(targets) = prim.relationship(token!("skel:blendShapeTargets"))
        {
            shape_names = Array::named(prim, token!("skel:blendShapes"));
            for target in targets.targets() {
                shapes.push(match prim.stage().prim(target.path) {
                    Some(shape) if shape.is_a(token!("BlendShape")) => Some(BlendShapeSource::of(shape)?),
                    _ => None,
                });
            }
        }
        let influences = InfluenceSource::of(prim)?;
        if influences.is_none() && shape_names.is_none() {
            return Ok(None);
        }
        let method = inherited_array(prim, token!("primvars:skel:skinningMethod"));
        Ok(Some(Self {
            points: Array::named(prim, token!("points")),
            skeleton: SkeletonSource::of(skeleton),
            influences,
            uses_dual_quaternions: method.and_then(|own| own.attribute.token(gprim.time))
                == Some(token!("dualQuaternion")),
            bind_transform: inherited_array(prim, token!("primvars:skel:geomBindTransform")),
            back: transform_between(skeleton, gprim).to_cols_array().map(f64::to_bits),
            shape_names,
            shapes,
        }))
    }

    /// Whether the skeleton has the transforms that skinning needs, and all that moves the gprim is finite.
    /// Many gprims share the arrays, so `is_finite` may remember its answers.
    pub fn check(&self, skeletons: &Skeletons<'s>, is_finite: impl Fn(Array<'s>) -> bool) -> Result<'s, ()> {
        if self.influences.is_some() {
            skeletons.joints(self.skeleton, Time::EARLIEST)?;
        }
        self.check_numbers(is_finite)
    }

    fn check_numbers(&self, is_finite: impl Fn(Array<'s>) -> bool) -> Result<'s, ()> {
        match self.arrays().into_iter().find(|&array| !is_finite(array)) {
            Some(Array { attribute, .. }) => Err(GeomFault::PoseNotFinite(attribute.name()).at(attribute)),
            None => Ok(()),
        }
    }

    /// The arrays of numbers that move the gprim.
    pub fn arrays(&self) -> Vec<Array<'s>> {
        let mut arrays: Vec<Option<Array>> = self.shapes.iter().flatten().flat_map(BlendShapeSource::arrays).collect();
        arrays.extend(self.skeleton.arrays());
        if let Some(influences) = self.influences {
            arrays.extend([Some(influences.indices.values), Some(influences.weights.values), self.bind_transform]);
        }
        arrays.into_iter().flatten().collect()
    }

    pub(crate) fn pose(&self, skeletons: &Skeletons<'s>, time: Time) -> Result<'s, Pose> {
        let points = self.points.and_then(|points| points.attribute.len(time)).unwrap_or(0);
        let pose = Pose { offsets: self.offsets(points, time)?, skinning: self.skinning(points, skeletons, time)? };
        // Finding the array at fault reads all its samples, so it waits until there is one.
        if (0..points.max(1)).any(|index| !pose.point(index, [1.0; 3]).is_finite()) {
            self.check_numbers(|array| array.is_finite())?;
        }
        Ok(pose)
    }

    fn offsets(&self, points: usize, time: Time) -> Result<'s, Vec<Offset>> {
        let Some(listed) = self.shape_names else { return Ok(Vec::new()) };
        let weights = self.skeleton.shape_weights(names(&listed.decode(time)?), time)?;
        if weights.len() != self.shapes.len() {
            return Err(
                GeomFault::ShapeTargets { targets: self.shapes.len(), names: weights.len() }.at(listed.attribute)
            );
        }
        let mut offsets = vec![Offset::default(); points];
        for (shape, weight) in self.shapes.iter().zip(weights) {
            if let Some(shape) = shape
                && weight != 0.0
                && points > 0
            {
                shape.add(weight, &mut offsets)?;
            }
        }
        Ok(offsets)
    }

    fn skinning(&self, points: usize, skeletons: &Skeletons<'s>, time: Time) -> Result<'s, Option<Skinning>> {
        let Some(source) = self.influences else { return Ok(None) };
        let posed = skeletons.joints(self.skeleton, time)?;
        let joints: Vec<DAffine3> = if let Some(own_order) = source.joints {
            // A joint that the skeleton lacks moves nothing.
            let transform_of = |name: &str| posed.by_name.get(name).copied().unwrap_or(DAffine3::IDENTITY);
            names(&own_order.decode(time)?).iter().map(|name| transform_of(name)).collect()
        } else if self.skeleton.joints.is_some() {
            posed.in_order.clone()
        } else {
            return Ok(None);
        };
        let Some(influences) = source.read(points, joints.len(), time)? else { return Ok(None) };
        let bind = matrices(&decode(self.bind_transform, time)?).first().copied().unwrap_or(DAffine3::IDENTITY);
        let back = DAffine3::from_cols_array(&self.back.map(f64::from_bits));
        Ok(Some(Skinning::new(influences, joints, self.uses_dual_quaternions, [bind, back])))
    }
}
