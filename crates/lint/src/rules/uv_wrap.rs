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

/// Scales, rotates, then translates, as UsdTransform2d does.
fn affine(node: Standard) -> Option<impl Fn([f64; 2]) -> [f64; 2] + use<>> {
    let (scale, shift) = (node.numbers(token!("inputs:scale"))?, node.numbers(token!("inputs:translation"))?);
    let (sin, cos) = node.numbers(token!("inputs:rotation"))?[0].to_radians().sin_cos();
    Some(move |[u, v]: [f64; 2]| {
        let (u, v) = (u * scale[0], v * scale[1]);
        [u * cos - v * sin + shift[0], u * sin + v * cos + shift[1]]
    })
}

fn leaving_axes(gprim: Prim, unwrapped: &Unwrapped) -> Option<[bool; 2]> {
    let transforms: Vec<_> = unwrapped.transforms.iter().map(|&node| affine(node)).collect::<Option<_>>()?;
    let uvs = Primvar::find(gprim, unwrapped.primvar)?
        .attribute
        .value(Time::EARLIEST)
        .filter(|uvs| uvs.ty.shape.components() == 2)?;
    let mut leaves = [false; 2];
    for uv in uvs.floats().chunks_exact(2) {
        let uv = transforms.iter().rfold([uv[0].into(), uv[1].into()], |uv, transform| transform(uv));
        leaves = [0, 1].map(|axis| leaves[axis] || unwrapped.axes[axis] && (uv[axis] - 0.5).abs() > 0.5 + MARGIN);
    }
    Some(leaves)
}

fn check<'s>(context: &Context<'s>, surface: &Surface<'_, 's>) {
    for unwrapped in surface.needs.unwrapped.iter().filter(|unwrapped| !context.may_be_supplied(unwrapped.texture.prim))
    {
        let help = match leaving_axes(surface.gprim, unwrapped) {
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
