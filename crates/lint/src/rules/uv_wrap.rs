use usdlook_material::Primvar;

use crate::needs::Unwrapped;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "uv-wrap",
    severity: Severity::Warning,
    summary: "UVs outside 0..1 on a texture whose wrap is unset",
    explanation: "\
Unless `wrapS` and `wrapT` are authored or stored in the image, a UsdUVTexture is black outside 0 to 1. Most
modelling tools repeat instead, so a tiled texture looks right there and goes black in USD. UsdTransform2d nodes are
taken into account.",
    fix: None,
    checks: &[Check::Surface(check)],
};

/// UV layouts overshoot by rounding, which shows as nothing.
const MARGIN: f64 = 0.01;

/// An animated transform is tried at about this many of its samples, since each try costs the whole mesh.
const MOST_TRANSFORM_TIMES: usize = 64;

fn transform_inputs() -> [Token; 3] {
    [token!("inputs:scale"), token!("inputs:rotation"), token!("inputs:translation")]
}

/// Scales, rotates, then translates, as UsdTransform2d does.
fn affine(node: Standard, time: Time) -> Option<impl Fn([f64; 2]) -> [f64; 2] + use<>> {
    let [scale, rotation, shift] = transform_inputs().map(|input| node.numbers(input, time));
    let (scale, (sin, cos), shift) = (scale?, rotation?[0].to_radians().sin_cos(), shift?);
    Some(move |[u, v]: [f64; 2]| {
        let (u, v) = (u * scale[0], v * scale[1]);
        [u * cos - v * sin + shift[0], u * sin + v * cos + shift[1]]
    })
}

/// The places among a primvar's values that the corners of `faces` take.
fn places_of(mesh: Prim, primvar: Primvar, faces: &[bool], time: Time) -> Option<Vec<usize>> {
    let ints = |name| mesh.attribute(name)?.value(time);
    let (counts, points) = (ints(token!("faceVertexCounts"))?, ints(token!("faceVertexIndices"))?);
    let indices = primvar.indices().and_then(|indices| indices.value(time));
    let face_of_corner = (0..).zip(counts.ints()).flat_map(|(face, &count)| (0..count).map(move |_| face));
    let corners =
        face_of_corner.zip(points.ints()).enumerate().filter(|(_, (face, _))| faces.get(*face) == Some(&true));
    let interpolation = primvar.interpolation();
    let place = |(corner, (face, &point)): (usize, (usize, &i64))| {
        let element = match interpolation.as_str() {
            "constant" => 0,
            "uniform" => face,
            "faceVarying" => corner,
            _ => usize::try_from(point).ok()?,
        };
        indices.as_ref().map_or(Some(element), |indices| usize::try_from(*indices.ints().get(element)?).ok())
    };
    Some(corners.filter_map(place).collect())
}

fn leaving_axes(surface: &Surface, unwrapped: &Unwrapped) -> Option<[bool; 2]> {
    let primvar = Primvar::find(surface.gprim, unwrapped.primvar)?;
    let inputs = unwrapped.transforms.iter().flat_map(|node| transform_inputs().map(|input| node.holder(input)));
    let mut moves: Vec<Time> = inputs.flatten().flat_map(Property::sample_times).collect();
    moves.retain(|&time| time != Time::EARLIEST);
    let some_moves = moves.iter().rev().step_by(moves.len() / MOST_TRANSFORM_TIMES + 1).copied();
    let (faces, mut leaves) = (surface.faces(), [false; 2]);
    for time in primvar.attribute.sample_times().into_iter().chain(some_moves) {
        let transforms: Vec<_> = unwrapped.transforms.iter().map(|&node| affine(node, time)).collect::<Option<_>>()?;
        let Some(value) = primvar.attribute.value(time).filter(|uvs| uvs.ty.shape.components() == 2) else { continue };
        let floats = value.floats();
        let uvs = floats.as_chunks::<2>().0;
        let places = match &faces {
            Some(faces) => places_of(surface.gprim, primvar, faces, time)?,
            None => (0..uvs.len()).collect(),
        };
        for uv in places.into_iter().filter_map(|place| uvs.get(place)) {
            let uv = transforms.iter().rfold(uv.map(f64::from), |uv, transform| transform(uv));
            leaves = [0, 1].map(|axis| leaves[axis] || unwrapped.axes[axis] && (uv[axis] - 0.5).abs() > 0.5 + MARGIN);
        }
    }
    Some(leaves)
}

fn check<'s>(context: &Context<'s>, surface: &Surface<'_, 's>) {
    for unwrapped in surface.needs.unwrapped.iter().filter(|unwrapped| !context.may_be_supplied(unwrapped.texture.prim))
    {
        let help = match leaving_axes(surface, unwrapped) {
            Some([true, true]) => "set `inputs:wrapS` and `inputs:wrapT`, to `repeat` for a tiled texture",
            Some([true, false]) => "set `inputs:wrapS`, to `repeat` for a tiled texture",
            Some([false, true]) => "set `inputs:wrapT`, to `repeat` for a tiled texture",
            _ => continue,
        };
        let finding =
            RULE.at_prim(unwrapped.texture.prim, "this texture is sampled outside 0..1, but its wrap is unset");
        context.report(
            finding
                .label("black there")
                .note(format!("the UVs of {} leave that range", surface.gprim.path()))
                .help(help),
        );
    }
}
