//! Where a PointInstancer puts its prototypes.

use glam::{Affine3A, Vec3};
use rustc_hash::FxHashSet;
use usdlook_material::Primvar;
use usdlook_sdf::{Token, Value, field, token};

use super::Fault;
use super::primvars::{flattened, instance_data};
use super::transform::rotation;
use super::values::{At, decoded, invalid, location, tuples};
use crate::{Instance, InstanceData};

pub(super) struct Point {
    transform: Affine3A,
    data: Option<InstanceData>,
    color: Option<Vec3>,
}

impl Point {
    /// An instance of the prototype, as this point shows it.
    pub(super) fn place(&self, inner: &Instance) -> Instance {
        let (data, color) = (self.data.unwrap_or(inner.data), self.color.unwrap_or(inner.color));
        Instance { transform: self.transform * inner.transform, data, color }
    }
}

/// The visible points of each prototype.
pub(super) fn points(at: At, transform: Affine3A, prototypes: usize) -> Result<Vec<Vec<Point>>, Box<Fault>> {
    let value = |name: Token| decoded(at.prim.attribute(name), at.time);
    let mut points: Vec<Vec<Point>> = std::iter::repeat_with(Vec::new).take(prototypes).collect();
    let Some(indices) = value(token!("protoIndices"))?.filter(|indices| !indices.is_empty()) else { return Ok(points) };
    let count = indices.len();
    let each = |name: Token| match value(name)?.filter(|value| !value.is_empty()) {
        Some(value) if value.len() != count => {
            let message = format!("`{name}` has {} elements for {count} instances", value.len());
            Err(invalid(at.prim.attribute(name).map_or_else(|| location(at.prim), |found| found.location()), message))
        }
        value => Ok(value),
    };
    let positions =
        each(token!("positions"))?.ok_or_else(|| invalid(location(at.prim), "the instancer has no `positions`"))?;
    let positions = tuples::<3>(&positions);
    let orientations = each(token!("orientationsf"))?.or(each(token!("orientations"))?).as_ref().map(tuples::<4>);
    let scales = each(token!("scales"))?.as_ref().map(tuples::<3>);
    let ids = each(token!("ids"))?;
    let hidden = hidden_ids(at);
    let data = per_instance::<4>(at, token!("primvars:instanceData"), count)?;
    let colors = per_instance::<3>(at, token!("primvars:displayColor"), count)?;

    for (index, (&prototype, &position)) in indices.ints().iter().zip(&positions).enumerate() {
        let of_prototype = usize::try_from(prototype).ok().and_then(|prototype| points.get_mut(prototype));
        let of_prototype = of_prototype.ok_or_else(|| {
            invalid(location(at.prim), format!("`protoIndices` refers to prototype {prototype} of {prototypes}"))
        })?;
        if hidden.contains(ids.as_ref().and_then(|ids| ids.ints().get(index)).unwrap_or(&(index as i64))) {
            continue;
        }
        let turn =
            orientations.as_ref().and_then(|all| all.get(index)).map(|turn| rotation(turn.map(f64::from)).as_quat());
        let scale = scales.as_ref().and_then(|all| all.get(index)).map_or(Vec3::ONE, |&scale| scale.into());
        of_prototype.push(Point {
            transform: transform
                * Affine3A::from_scale_rotation_translation(scale, turn.unwrap_or_default(), position.into()),
            data: data.as_ref().map(|(lanes, size)| instance_data(&lanes[index * size..][..*size])),
            color: colors.as_ref().map(|(colors, size)| colors[index * size].into()),
        });
    }
    Ok(points)
}

fn hidden_ids(at: At) -> FxHashSet<i64> {
    let mut inactive = Vec::new();
    for opinion in at.prim.opinions().rev() {
        if let Some(Value::ListOp(op)) = field(&opinion.spec.metadata, token!("inactiveIds")).map(|field| &field.value)
        {
            op.apply(&mut inactive, |item| item.value.as_int(), |&id| id);
        }
    }
    at.value(token!("invisibleIds")).iter().flat_map(|ids| ids.ints()).copied().chain(inactive).collect()
}

type PerInstance<const N: usize> = Option<(Vec<[f32; N]>, usize)>;

/// The instancer's own primvar with its element size, if it has an element for each instance.
fn per_instance<const N: usize>(at: At, name: Token, count: usize) -> Result<PerInstance<N>, Box<Fault>> {
    let Some(primvar) = Primvar::find(at.prim, name).filter(|primvar| primvar.attribute.prim == at.prim) else {
        return Ok(None);
    };
    let (elements, size) = (flattened::<N>(primvar, at.time)?, primvar.element_size().max(1) as usize);
    match size.checked_mul(count) {
        Some(needed) if elements.len() == needed => Ok(Some((elements, size))),
        _ if primvar.interpolation() == "constant" => Ok(None),
        _ => {
            let message = format!("`{name}` has {} elements for {count} instances of {size} each", elements.len());
            Err(invalid(primvar.attribute.location(), message))
        }
    }
}
