//! LZ4 blocks, and the delta coding that lists of integers get before LZ4.

use rustc_hash::FxHashMap;

use crate::cursor::{Cursor, past_end};
use crate::{Error, Result, damaged};

/// LZ4 cannot expand a byte to more than this.
const GREATEST_RATIO: usize = 255;

/// The most integers in one compressed list: about a thousand fit a byte.
pub(crate) const MAX_INTEGERS: u64 = 1 << 28;

/// The most bytes that the four deltas under one byte of codes take.
const GROUP_BYTES: usize = 32;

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
#[inline(always)]
pub(crate) fn integers<T>(cursor: &mut Cursor, count: u64, size: usize, convert: impl Fn(i64) -> T) -> Result<Vec<T>> {
    let data = cursor.sized()?;
    if count == 0 {
        return Ok(Vec::new());
    }
    check_count(count, data)?;
    let mut coded = decompress(data, (count + 1) * size as u64 + count.div_ceil(4))?;
    let length = coded.len();
    // Each delta is read as eight bytes, and cut to its width without a branch.
    coded.extend([0; GROUP_BYTES]);
    let delta_at = |group: &[u8; GROUP_BYTES], at: usize, width: usize| {
        let unused = 64 - 8 * width as u32;
        let bytes = group[at..].first_chunk().copied().unwrap_or_default();
        i64::from_le_bytes(bytes).wrapping_shl(unused).wrapping_shr(unused)
    };
    let group_at = |at: usize| coded.get(at..).and_then(<[u8]>::first_chunk).ok_or_else(past_end);
    let (common, widths) = (delta_at(group_at(0)?, 0, size), [0, size / 4, size / 2, size]);
    let codes = Cursor::new(&coded[..length], size as u64).take(count.div_ceil(4))?;
    let (mut values, mut value, mut at) = (Vec::with_capacity(4 * codes.len()), 0_i64, size + codes.len());
    for (place, &four_codes) in (1..).zip(codes) {
        // The last byte may have codes to spare.
        let spare = (4 * place as u64).saturating_sub(count);
        let four_codes = four_codes & u8::MAX >> (2 * spare);
        if four_codes == 0 {
            values.extend([1, 2, 3, 4].map(|steps| convert(value.wrapping_add(common.wrapping_mul(steps)))));
            value = value.wrapping_add(common.wrapping_mul(4));
            continue;
        }
        let (group, mut read) = (group_at(at)?, 0);
        values.extend([0, 2, 4, 6].map(|shift| {
            let width = widths[usize::from(four_codes >> shift & 3)];
            let own = delta_at(group, read, width);
            value = value.wrapping_add(if width == 0 { common } else { own });
            read += width;
            convert(value)
        }));
        at += read;
    }
    values.truncate(count as usize);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_read_as_they_were_written_whatever_their_number_and_their_steps() {
        for (size, wide_step) in [(4, 70_000), (8, 1 << 40)] {
            let steps = [3, 3, 3, 3, 3, -1, 3, 3, 300, wide_step, -wide_step, 3, 3, 3, 3, 3, 3, 3, -40_000];
            let values: Vec<i64> = (1..=steps.len()).map(|count| steps[..count].iter().sum()).collect();
            for count in 1..=values.len() {
                let mut bytes = Vec::new();
                push_integers(&mut bytes, values[..count].iter().copied(), size);
                let read = integers(&mut Cursor::new(&bytes, 0), count as u64, size, |value| value);
                assert_eq!(read.unwrap(), values[..count], "{count} of {size} bytes");
            }
        }
    }
}
