use glam::{Affine3A, Mat3A, Vec2};
use usdlook_sdf::token;
use usdlook_stage::{Prim, Time};

use super::transform;
use super::values::At;
use crate::{Camera, Lens};

/// What a Camera prim sees at a time code, and its exposure in stops. `None` for any other prim, and for a camera
/// whose lens or transform gives no picture.
pub fn camera_of(prim: Prim, time: f64) -> Option<(Camera, f32)> {
    let at = At { prim, time: Time::At(time) };
    let lens = if at.text(token!("projection")) == "orthographic" { Lens::Orthographic } else { Lens::Perspective };
    // Apertures and focal lengths are in tenths of a unit.
    let scale = if lens == Lens::Orthographic { 0.1 } else { at.number(token!("focalLength"), 50.0).recip() };
    let aperture =
        Vec2::new(at.number(token!("horizontalAperture"), 20.955), at.number(token!("verticalAperture"), 15.2908));
    let offset =
        Vec2::new(at.number(token!("horizontalApertureOffset"), 0.0), at.number(token!("verticalApertureOffset"), 0.0));
    let [near, far] = at.tuple(token!("clippingRange")).unwrap_or([1.0, 1e6]);
    let near = if lens == Lens::Perspective && near <= 0.0 { far * 1e-7 } else { near };

    // Scale and shear in a camera's transform count for nothing.
    let Affine3A { matrix3, translation } = transform::affine(transform::world(prim, at.time));
    let back = matrix3.z_axis.try_normalize()?;
    let right = matrix3.y_axis.cross(back).try_normalize()?;
    let transform = Affine3A { matrix3: Mat3A::from_cols(right, back.cross(right), back), translation };
    let camera = Camera { transform, lens, half_size: aperture * scale / 2.0, offset: offset * scale, near, far };
    let sees =
        camera.half_size.min_element() > 0.0 && camera.half_size.is_finite() && near < far && translation.is_finite();
    (prim.is_a(token!("Camera")) && sees).then(|| (camera, at.number(token!("exposure"), 0.0)))
}
