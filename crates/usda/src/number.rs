use usdlook_sdf::Scalar;

use crate::scanner::Scanner;

/// What the spelling of a number says before it is converted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NumberForm {
    /// At most nine digits and no sign, so it fits every integer type but `uchar`.
    SmallNatural,
    Other,
}

/// A one in each byte.
const EACH: u64 = 0x0101_0101_0101_0101;

/// How many digits the bytes start with. All eight are tested at once, so that the length costs no branch.
#[inline(always)]
fn leading_digits(chunk: [u8; 8]) -> usize {
    let offsets = u64::from_le_bytes(chunk) ^ (EACH * 0x30);
    let others = (offsets.wrapping_add(EACH * 0x76) | offsets) & (EACH * 0x80);
    others.trailing_zeros() as usize / 8
}

/// The number that the first `len` bytes spell, which are one to eight digits.
#[inline(always)]
fn value_of_digits(chunk: [u8; 8], len: usize) -> u64 {
    // The shift gives the number leading zeros. Each step then joins neighbours.
    let digits = (u64::from_le_bytes(chunk) & (EACH * 0x0f)) << (64 - 8 * len);
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours & 0xffff) * 10_000 + (fours >> 32)
}

impl Scanner<'_> {
    /// From the start of an element, decodes those of up to seven digits that a comma follows, as indices are written.
    /// Moves to the last of these commas, and gives their number.
    pub(crate) fn decode_indices(&mut self, mut push: impl FnMut(i64)) -> u32 {
        let (mut count, mut start) = (0, self.at);
        while let Some(&chunk) = self.text.as_bytes().get(start..).and_then(<[u8]>::first_chunk) {
            let len = leading_digits(chunk);
            if len == 0 || chunk.get(len) != Some(&b',') {
                break;
            }
            push(value_of_digits(chunk, len) as i64);
            count += 1;
            self.at = start + len;
            start = self.at + 1 + usize::from(self.byte(self.at + 1) == b' ');
        }
        count
    }

    /// The end of the run of digits at `at`.
    #[inline(always)]
    fn digits_end(&self, mut at: usize) -> usize {
        while let Some(&chunk) = self.text.as_bytes().get(at..).and_then(<[u8]>::first_chunk) {
            let len = leading_digits(chunk);
            if len < 8 {
                return at + len;
            }
            at += 8;
        }
        while self.byte(at).is_ascii_digit() {
            at += 1;
        }
        at
    }

    /// Takes a number, `inf`, `-inf` or `nan`, or stays where it is.
    #[inline(always)]
    pub(crate) fn number(&mut self) -> Option<NumberForm> {
        let start = self.at;
        let first_digit = start + usize::from(self.peek() == b'-');
        let whole_end = self.digits_end(first_digit);
        let mut end = whole_end;
        if self.byte(end) == b'.' {
            end = self.digits_end(end + 1);
            if end == first_digit + 1 {
                return None;
            }
        } else if end == first_digit {
            return self.named_number();
        }
        if self.byte(end) | 0x20 == b'e' {
            let exponent = end + 1 + usize::from(matches!(self.byte(end + 1), b'+' | b'-'));
            end = self.digits_end(exponent);
            if end == exponent {
                return None;
            }
        }
        self.at = end;
        let small = end == whole_end && first_digit == start && end - start <= 9;
        Some(if small { NumberForm::SmallNatural } else { NumberForm::Other })
    }

    #[cold]
    fn named_number(&mut self) -> Option<NumberForm> {
        let mut ahead = self.clone();
        let negative = ahead.eat(b'-');
        (ahead.eat_word("inf") || !negative && ahead.eat_word("nan")).then(|| {
            self.at = ahead.at;
            NumberForm::Other
        })
    }

    pub(crate) fn real(&mut self) -> crate::fault::Scan<f64> {
        let start = self.at;
        match self.number() {
            Some(_) => Ok(real(&self.text[start..self.at])),
            None => Err(self.expected("a number")),
        }
    }
}

/// The value of text that [`Scanner::number`] took.
pub(crate) fn real(number: &str) -> f64 {
    number.parse().unwrap_or(f64::NAN)
}

/// The value as an integer type, if it fits. Like Pixar, this drops a fraction.
pub(crate) fn integer(number: &str, scalar: Scalar) -> Option<i128> {
    let exact = number.parse::<i64>().map(i128::from).or_else(|_| number.parse::<u64>().map(i128::from)).ok();
    let value = exact.or_else(|| Some(real(number)).filter(|real| real.is_finite()).map(|real| real as i128))?;
    let (least, most) = integer_range(scalar);
    // A double that rounds to the least `int64` stands for a number below it.
    ((least..=most).contains(&value) && (exact.is_some() || value != i128::from(i64::MIN))).then_some(value)
}

pub(crate) fn integer_range(scalar: Scalar) -> (i128, i128) {
    match scalar {
        Scalar::UChar => (0, u8::MAX.into()),
        Scalar::Int => (i32::MIN.into(), i32::MAX.into()),
        Scalar::UInt => (0, u32::MAX.into()),
        Scalar::UInt64 => (0, u64::MAX.into()),
        _ => (i64::MIN.into(), i64::MAX.into()),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use usdlook_sdf::ValueType;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_long_array_of_integers_has_the_values_that_it_spells(
            items in prop::collection::vec(("-?[0-9]{1,9}", ",|, |, |, |,\n| , "), 20..60),
        ) {
            let body: String = items.iter().map(|(number, comma)| format!("{number}{comma}")).collect();
            let text = format!("[{body}]");
            let value = Scanner::new(&text, 0).typed_value(ValueType::from_name("int[]").unwrap()).ok().unwrap();
            let spelled: Vec<i64> = items.iter().map(|(number, _)| number.parse().unwrap()).collect();
            prop_assert_eq!(value.ints(), spelled);
        }
    }
}
