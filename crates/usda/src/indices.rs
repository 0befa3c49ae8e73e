//! Reads arrays of indices, which a check reads for every mesh, faster than the full grammar does.

use std::ops::Range;

use wide::u8x16;

use crate::number::{EACH, leading_digits};

const WINDOW: usize = u64::BITS as usize;
/// A window is read with the byte before it, and with enough after it for a number that starts at its end.
const READ_BYTES: usize = 1 + WINDOW + 8;

/// The number that the first `len` bytes spell, which are one to eight digits.
#[inline(always)]
fn value_of_digits(chunk: [u8; 8], len: usize) -> u64 {
    // The shift gives the number leading zeros. Each step then joins neighbours.
    let digits = (u64::from_le_bytes(chunk) & (EACH * 0x0f)) << (64 - 8 * len);
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours & 0xffff) * 10_000 + (fours >> 32)
}

/// With a bit for each of the first `length` bytes: the digits, and what is no digit, comma or space.
#[inline(always)]
fn classify(window: &[u8], length: usize) -> (u64, u64) {
    let (mut digits, mut known) = (0, 0);
    for (index, &bytes) in window.as_chunks::<16>().0.iter().take(length.div_ceil(16)).enumerate() {
        let bytes = u8x16::from_array(bytes);
        let above_zero = bytes - u8x16::splat(b'0');
        let is_digit = above_zero.min(u8x16::splat(9)).simd_eq(above_zero);
        let is_known = is_digit | bytes.simd_eq(u8x16::splat(b',')) | bytes.simd_eq(u8x16::splat(b' '));
        digits |= u64::from(is_digit.to_bitmask()) << (16 * index);
        known |= u64::from(is_known.to_bitmask()) << (16 * index);
    }
    let inside = u64::MAX >> (WINDOW - length);
    (digits & inside, !known & inside)
}

/// A stretch of an array of indices.
struct Window<'a> {
    /// With enough after it for a number that starts at its end.
    bytes: &'a [u8; WINDOW + 8],
    /// These have a bit for each byte.
    digits: u64,
    number_starts: u64,
}

impl Window<'_> {
    /// Gives `visit` the number at each of `starts`. `None` if one has over seven digits.
    #[inline(always)]
    fn for_each_number(&self, mut starts: u64, mut visit: impl FnMut(u64) -> Option<()>) -> Option<()> {
        while starts != 0 {
            let chunk = *self.bytes[starts.trailing_zeros() as usize..].first_chunk()?;
            let len @ 1..8 = leading_digits(chunk) else { return None };
            visit(value_of_digits(chunk, len))?;
            starts &= starts - 1;
        }
        Some(())
    }
}

/// Goes through the array at `literal`, which has been checked. `None` unless it has only digits, commas and spaces.
#[inline(always)]
fn for_each_window(text: &[u8], literal: Range<usize>, mut visit: impl FnMut(Window) -> Option<()>) -> Option<()> {
    let end = literal.end - 1;
    let mut padded;
    for start in (literal.start + 1..end).step_by(WINDOW) {
        let rest = &text[start - 1..];
        let [before, bytes @ ..] = match rest.first_chunk::<READ_BYTES>() {
            Some(read) => read,
            None => {
                padded = [b' '; READ_BYTES];
                padded[..rest.len()].copy_from_slice(rest);
                &padded
            }
        };
        let (digits, others) = classify(bytes, WINDOW.min(end - start));
        if others != 0 {
            return None;
        }
        visit(Window { bytes, digits, number_starts: digits & !(digits << 1 | u64::from(before.is_ascii_digit())) })?;
    }
    Some(())
}

/// Fills `indices` from the array of as many elements at `literal`, which has been checked. `None` unless it has only
/// numbers of up to seven digits, commas and spaces.
pub(crate) fn decode_indices(text: &[u8], literal: Range<usize>, indices: &mut [i64]) -> Option<()> {
    let mut indices = indices.iter_mut();
    for_each_window(text, literal, |window| {
        window.for_each_number(window.number_starts, |number| {
            *indices.next()? = number as i64;
            Some(())
        })
    })
}

/// The greatest number of such an array. Those with fewer digits than the greatest so far are passed over.
pub(crate) fn greatest_index(text: &[u8], literal: Range<usize>) -> Option<u32> {
    text.get(literal.clone())?;
    let (mut greatest, mut further_digits) = (None, 0);
    for_each_window(text, literal, |window| {
        let mut starts = window.number_starts;
        for place in 1..=further_digits {
            // What lies past the window may be a digit.
            starts &= !(!window.digits >> place);
        }
        window.for_each_number(starts, |number| {
            if Some(number) > greatest {
                (greatest, further_digits) = (Some(number), number.max(1).ilog10());
            }
            Some(())
        })
    })?;
    greatest.map(|greatest| greatest as u32)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use usdlook_sdf::ValueType;

    use crate::parse_literal;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_array_of_integers_has_the_values_that_it_spells(
            mut items in prop::collection::vec(("[0-9]{1,7}", ",|, |, | , "), 1..60),
            odd in prop::option::of((0..60_usize, "-?[0-9]{1,9}", r",|,\n|,/\*1\*/")),
            ends_in_comma: bool,
        ) {
            let is_plain = odd.is_none();
            if let Some((place, number, comma)) = odd {
                items.insert(place % items.len(), (number, comma));
            }
            let body: String = items.iter().map(|(number, comma)| format!("{number}{comma}")).collect();
            let text = format!("[{}]", if ends_in_comma { &body } else { body.trim_end_matches([',', ' ']) });
            let value = parse_literal(&text, ValueType::from_name("int[]").unwrap()).unwrap();
            let spelled: Vec<i64> = items.iter().map(|(number, _)| number.parse().unwrap()).collect();
            prop_assert_eq!(value.typed().unwrap().ints(), &spelled);
            let greatest = super::greatest_index(text.as_bytes(), 0..text.len()).map(i64::from);
            if is_plain || greatest.is_some() {
                prop_assert_eq!(greatest, spelled.iter().copied().max());
                prop_assert!(spelled.iter().all(|&number| number >= 0));
            }
        }
    }
}
