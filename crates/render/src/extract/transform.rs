//! A prim's xform ops, multiplied out.

use glam::{Affine3A, DMat4, DQuat, DVec3};
use usdlook_sdf::{Token, token};
use usdlook_stage::{Prim, Time};

use super::values::At;

/// The prim's place in the space that `parent` is given in.
pub(super) fn place(at: At, parent: DMat4) -> DMat4 {
    let Some(order) = at.value(token!("xformOpOrder")).filter(|_| at.prim.is_a(token!("Xformable"))) else {
        return parent;
    };
    order.texts().iter().fold(parent, |transform, &name| {
        let inverted = name.strip_prefix("!invert!").map(Token::new);
        let op = || op(inverted.unwrap_or(name).split(':').nth(1)?, &at.value(inverted.unwrap_or(name))?.doubles());
        match op() {
            _ if name == "!resetXformStack!" => DMat4::IDENTITY,
            Some(op) => transform * if inverted.is_some() { op.inverse() } else { op },
            None => transform,
        }
    })
}

pub(super) fn world(prim: Prim, time: Time) -> DMat4 {
    let ancestors: Vec<Prim> = prim.ancestors().collect();
    ancestors.into_iter().rfold(DMat4::IDENTITY, |parent, prim| place(At { prim, time }, parent))
}

pub(super) fn affine(transform: DMat4) -> Affine3A {
    Affine3A::from_mat4(transform.as_mat4())
}

/// USD writes the real part first.
pub(super) fn rotation([real, x, y, z]: [f64; 4]) -> DQuat {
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
