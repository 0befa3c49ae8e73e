//! A prim's xform ops, multiplied out.

use glam::{Affine3A, DMat4, DQuat, DVec3};
use usdlook_sdf::{Token, TypedValue, token};
use usdlook_stage::{Prim, Time};

use crate::error::Result;
use crate::{Array, GeomFault, PrimAt, telling_times};

const INVERT: &str = "!invert!";

fn op_order(at: PrimAt) -> Option<TypedValue> {
    if at.prim.is_a(token!("Xformable")) { at.authored(token!("xformOpOrder")) } else { None }
}

/// The attribute that an entry of `xformOpOrder` reads.
fn op_attribute(entry: Token) -> Token {
    entry.strip_prefix(INVERT).map_or(entry, Token::new)
}

/// The prim's place in the space that `parent` is given in.
pub fn place(at: PrimAt, parent: DMat4) -> DMat4 {
    let Some(order) = op_order(at) else { return parent };
    let mut transform = parent;
    for entry in order.tokens() {
        if entry == "!resetXformStack!" {
            transform = DMat4::IDENTITY;
            continue;
        }
        let name = op_attribute(entry);
        let (Some(kind), Some(value)) = (name.split(':').nth(1), at.authored(name)) else { continue };
        if let Some(matrix) = op(kind, &value.doubles()) {
            transform *= if entry.starts_with(INVERT) { matrix.inverse() } else { matrix };
        }
    }
    transform
}

pub fn world_transform(at: PrimAt) -> DMat4 {
    let ancestors: Vec<Prim> = at.prim.ancestors().collect();
    ancestors.into_iter().rfold(DMat4::IDENTITY, |parent, prim| place(PrimAt { prim, ..at }, parent))
}

/// The transform as the GPU takes it; `None` if that is not finite.
pub fn to_affine(transform: DMat4) -> Option<Affine3A> {
    let affine = Affine3A::from_mat4(transform.as_mat4());
    affine.is_finite().then_some(affine)
}

/// Whether the prim's own transform is finite at every time.
pub fn check_transform(prim: Prim<'_>) -> Result<'_, ()> {
    let Some(order) = op_order(PrimAt { prim, time: Time::EARLIEST }) else { return Ok(()) };
    for time in telling_times(order.tokens().map(|entry| Array::named(prim, op_attribute(entry)))) {
        if to_affine(place(PrimAt { prim, time }, DMat4::IDENTITY)).is_none() {
            return Err(GeomFault::TransformNotFinite.at_name(prim, token!("xformOpOrder")));
        }
    }
    Ok(())
}

/// USD writes the real part first.
pub(crate) fn rotation([real, x, y, z]: [f64; 4]) -> DQuat {
    Some(DQuat::from_xyzw(x, y, z, real).normalize()).filter(|rotation| rotation.is_finite()).unwrap_or_default()
}

fn op(kind: &str, numbers: &[f64]) -> Option<DMat4> {
    let action = kind.trim_end_matches(['X', 'Y', 'Z']);
    let axes = || kind[action.len()..].bytes().map(|letter| usize::from(letter - b'X'));
    let vector = |others: f64| match (numbers, axes().next()) {
        (&[x, y, z], _) => Some(DVec3::new(x, y, z)),
        (&[along], Some(axis)) => {
            Some(DVec3::from_array(std::array::from_fn(|i| if i == axis { along } else { others })))
        }
        _ => None,
    };
    Some(match action {
        "translate" => DMat4::from_translation(vector(0.0)?),
        "scale" => DMat4::from_diagonal(vector(1.0)?.extend(1.0)),
        // The letters give the order in which the turns apply; the angles are always x, y and z.
        "rotate" => {
            let degrees = vector(0.0)?;
            axes().fold(DMat4::IDENTITY, |done, axis| {
                DMat4::from_axis_angle(DVec3::AXES[axis], degrees[axis].to_radians()) * done
            })
        }
        "orient" => DMat4::from_quat(rotation(numbers.try_into().ok()?)),
        // USD's rows multiply from the left, which makes them our columns.
        "transform" => DMat4::from_cols_array(numbers.try_into().ok()?),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ops_move_a_point_as_usd_does() {
        let half = 0.5_f64.sqrt();
        for (kind, numbers, moved) in [
            ("translateY", &[5.0][..], [1.0, 7.0, 3.0]),
            ("scaleZ", &[2.0], [1.0, 2.0, 6.0]),
            ("rotateZ", &[90.0], [-2.0, 1.0, 3.0]),
            ("rotateXYZ", &[90.0, 0.0, 90.0], [3.0, 1.0, 2.0]),
            ("rotateZYX", &[90.0, 0.0, 90.0], [-2.0, -3.0, 1.0]),
            ("orient", &[half, 0.0, 0.0, half], [-2.0, 1.0, 3.0]),
        ] {
            let point = op(kind, numbers).unwrap().transform_point3(DVec3::new(1.0, 2.0, 3.0));
            assert!(point.abs_diff_eq(moved.into(), 1e-9), "{kind} gives {point}");
        }
        assert!(op("translate", &[1.0]).is_none());
    }
}
