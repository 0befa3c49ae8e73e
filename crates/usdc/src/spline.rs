use usdlook_sdf::{Extrapolation, Knot, KnotInterpolation, LoopParameters, Spline, TangentAlgorithm};

use crate::cursor::Cursor;
use crate::fields::Fields;
use crate::rep::{INLINED, Rep, kind};
use crate::{Result, damaged};

fn broken() -> crate::Error {
    damaged("a spline is inconsistent")
}

impl Fields<'_> {
    /// The curve as a block of bytes, then the custom data of its knots by time.
    pub(crate) fn spline(&self, rep: Rep) -> Result<Spline> {
        let mut cursor = self.open(rep, kind::SPLINE)?;
        if rep.has(INLINED) {
            return Ok(Spline::default());
        }
        let bytes = cursor.sized()?;
        self.spend(bytes.len() * 8)?;
        let mut spline = if bytes.is_empty() { Spline::default() } else { curve(Cursor::new(bytes, 0))? };
        for _ in 0..cursor.count(16)? {
            let time = cursor.f64()?;
            let index = spline.knots.binary_search_by(|knot| knot.time.total_cmp(&time)).map_err(|_| broken())?;
            spline.knots[index].custom_data = self.dictionary(&mut cursor)?;
        }
        spline.shorten_tangents();
        Ok(spline)
    }
}

fn curve(mut cursor: Cursor) -> Result<Spline> {
    let [header, modes] = cursor.array()?;
    let version = header & 15;
    if !(1..=4).contains(&version) {
        return Err(broken());
    }
    let precision = header >> 4 & if version < 3 { 3 } else { 7 };
    let boundaries = if version < 3 { 0 } else { cursor.u8()? };
    let mut spline = Spline {
        hermite: header & 0x80 != 0,
        loop_boundary_before: (boundaries & 1 != 0).then(|| cursor.f64()).transpose()?,
        loop_boundary_after: (boundaries & 2 != 0).then(|| cursor.f64()).transpose()?,
        before: extrapolation(modes & 7, &mut cursor)?,
        after: extrapolation(modes >> 3 & 7, &mut cursor)?,
        ..Spline::default()
    };
    if modes & 0x40 != 0 {
        spline.inner_loop = Some(LoopParameters {
            start: cursor.f64()?,
            end: cursor.f64()?,
            loops_before: cursor.i32()?,
            loops_after: cursor.i32()?,
            value_offset: cursor.f64()?,
        });
    }
    let count = if cursor.rest().is_empty() { 0 } else { cursor.u32()? };
    for _ in 0..count {
        spline.knots.push(knot(&mut cursor, version, precision, spline.hermite)?);
    }
    if spline.knots.is_sorted_by(|a, b| a.time < b.time) { Ok(spline) } else { Err(broken()) }
}

fn extrapolation(mode: u8, cursor: &mut Cursor) -> Result<Extrapolation> {
    Ok(match mode {
        0 => Extrapolation::Block,
        1 => Extrapolation::Held,
        2 => Extrapolation::Linear,
        3 => Extrapolation::Sloped(cursor.f64()?),
        4 => Extrapolation::LoopRepeat,
        5 => Extrapolation::LoopReset,
        6 => Extrapolation::LoopOscillate,
        _ => return Err(broken()),
    })
}

fn knot(cursor: &mut Cursor, version: u8, precision: u8, hermite: bool) -> Result<Knot> {
    use KnotInterpolation::{Block, Curve, Held, Linear};
    let value = |cursor: &mut Cursor| match precision {
        2 => cursor.f32().map(f64::from),
        3 => cursor.array().map(|bytes| half::f16::from_le_bytes(bytes).to_f64()),
        _ => cursor.f64(),
    };
    let flags = cursor.u8()?;
    let mut knot = Knot {
        time: cursor.f64()?,
        value: value(cursor)?,
        value_before: (flags & 1 != 0).then(|| value(cursor)).transpose()?,
        interpolation: [Block, Held, Linear, Curve][usize::from(flags >> 1 & 3)],
        ..Knot::default()
    };
    if !hermite {
        (knot.tangent_before.width, knot.tangent_after.width) = (cursor.f64()?, cursor.f64()?);
    }
    (knot.tangent_before.slope, knot.tangent_after.slope) = (value(cursor)?, value(cursor)?);
    if version >= 2 {
        let algorithms = [TangentAlgorithm::None, TangentAlgorithm::Custom, TangentAlgorithm::AutoEase];
        let algorithm = |code: u8| algorithms.get(usize::from(code)).copied().ok_or_else(broken);
        let both = cursor.u8()?;
        (knot.tangent_before.algorithm, knot.tangent_after.algorithm) = (algorithm(both & 15)?, algorithm(both >> 4)?);
    }
    Ok(knot)
}
