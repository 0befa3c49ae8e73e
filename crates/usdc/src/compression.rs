//! LZ4 blocks, and the delta coding that lists of integers get before LZ4.

use rustc_hash::FxHashMap;

use crate::cursor::{Cursor, past_end};
use crate::{Error, Result, damaged};

/// LZ4 cannot expand a byte to more than this.
const GREATEST_RATIO: usize = 255;

/// The most integers in one compressed list: about a thousand fit a byte.
pub(crate) const MAX_INTEGERS: u64 = 1 << 28;

/// Gives at most `most` bytes.
pub(crate) fn decompress(data: &[u8], most: u64) -> Result<Vec<u8>> {
    let mut output = vec![0; most.min(data.len().saturating_mul(GREATEST_RATIO) as u64) as usize];
    let mut cursor = Cursor::new(data, 0);
    let chunks = cursor.u8()?;
    let mut done = 0;
    for _ in 0..chunks.max(1) {
        let length = if chunks == 0 { cursor.rest().len() as u64 } else { cursor.u32()?.into() };
        done += lz4_flex::block::decompress_into(cursor.take(length)?, &mut output[done..])
            .map_err(|_| damaged("compressed data cannot be unpacked"))?;
    }
    output.truncate(done);
    Ok(output)
}

/// Appends compressed `data` after its length.
pub(crate) fn push_compressed(out: &mut Vec<u8>, data: &[u8]) {
    let block = crate::lz4::compress(data);
    out.extend((block.len() as u64 + 1).to_le_bytes());
    out.push(0);
    out.extend(block);
}

/// Reads `count` integers of `size` bytes, 4 or 8. Those of 4 are right in their low bits, whatever their sign.
pub(crate) fn integers<T: Clone>(
    cursor: &mut Cursor,
    count: u64,
    size: usize,
    convert: impl Fn(i64) -> T,
) -> Result<Vec<T>> {
    let data = cursor.sized()?;
    if count == 0 {
        return Ok(Vec::new());
    }
    check_count(count, data)?;
    let mut coded = decompress(data, (count + 1) * size as u64 + count.div_ceil(4))?;
    let length = coded.len();
    // Each delta is read as eight bytes, and cut to its width without a branch.
    coded.extend([0; 8]);
    let delta_at = |at: usize, width: usize| {
        let bytes = coded.get(at..)?.first_chunk()?;
        Some(i64::from_le_bytes(*bytes).wrapping_shl(64 - 8 * width as u32).wrapping_shr(64 - 8 * width as u32))
    };
    let (common, widths) = (delta_at(0, size).ok_or_else(past_end)?, [0, size / 4, size / 2, size]);
    let codes = Cursor::new(&coded[..length], size as u64).take(count.div_ceil(4))?;
    let (mut values, mut value, mut at) = (vec![convert(0); count as usize], 0_i64, size + codes.len());
    for (index, converted) in values.iter_mut().enumerate() {
        let width = widths[usize::from(codes[index / 4] >> (index % 4 * 2) & 3)];
        let own = delta_at(at, width).ok_or_else(past_end)?;
        value = value.wrapping_add(if width == 0 { common } else { own });
        (*converted, at) = (convert(value), at + width);
    }
    if at > length { Err(past_end()) } else { Ok(values) }
}

/// Whether `data` can hold that many compressed integers.
pub(crate) fn check_count(count: u64, data: &[u8]) -> Result<()> {
    if count.div_ceil(4) > data.len().saturating_mul(GREATEST_RATIO) as u64 {
        return Err(damaged("a list is longer than its data"));
    }
    match count > MAX_INTEGERS {
        true => Err(Error::Limit(format!("a compressed list has more than {MAX_INTEGERS} items"))),
        false => Ok(()),
    }
}

pub(crate) fn indexes(cursor: &mut Cursor, count: u64) -> Result<Vec<u32>> {
    integers(cursor, count, 4, |value| value as u32)
}

pub(crate) fn push_indexes(out: &mut Vec<u8>, values: impl IntoIterator<Item = u32>) {
    push_integers(out, values.into_iter().map(i64::from), 4);
}

/// Appends integers of `size` bytes, 4 or 8, as [`integers`] reads them. Stored undos rely on its exact bytes.
pub(crate) fn push_integers(out: &mut Vec<u8>, values: impl Iterator<Item = i64>, size: usize) {
    let (mut deltas, mut previous) = (Vec::with_capacity(values.size_hint().0), 0);
    for value in values {
        let delta = value.wrapping_sub(previous);
        deltas.push(if size == 8 { delta } else { (delta as i32).into() });
        previous = value;
    }
    // OpenUSD has no room for even the common value of an empty list.
    if deltas.is_empty() {
        return push_compressed(out, &[]);
    }
    let common = most_common(&deltas);
    let mut coded = common.to_le_bytes()[..size].to_vec();
    coded.resize(size + deltas.len().div_ceil(4), 0);
    for (index, delta) in deltas.into_iter().enumerate() {
        let fits = |bytes: usize| matches!(delta >> (8 * bytes - 1), 0 | -1);
        let (code, length) = match delta {
            _ if delta == common => continue,
            _ if fits(size / 4) => (1, size / 4),
            _ if fits(size / 2) => (2, size / 2),
            _ => (3, size),
        };
        coded[size + index / 4] |= code << (index % 4 * 2);
        coded.extend_from_slice(&delta.to_le_bytes()[..length]);
    }
    push_compressed(out, &coded);
}

/// Of several that are as common, the greatest.
fn most_common(values: &[i64]) -> i64 {
    let mut counts: FxHashMap<i64, usize> = FxHashMap::default();
    for &value in values {
        *counts.entry(value).or_default() += 1;
    }
    counts.into_iter().max_by_key(|&(value, count)| (count, value)).map_or(0, |(value, _)| value)
}
