use usdlook_sdf::Scalar;

use crate::scanner::Scanner;

/// What the spelling of a number says before it is converted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NumberForm {
    /// At most nine digits and no sign, so it fits every integer type but `uchar`.
    SmallNatural,
    /// Too few digits before its point to overflow a `float`, and no exponent but a negative one.
    Finite,
    Other,
}

/// A `float` holds any number with so many digits before its point.
pub(crate) const MAX_FINITE_DIGITS: usize = 38;

/// A one in each byte.
pub(crate) const EACH: u64 = 0x0101_0101_0101_0101;

/// How many digits the bytes start with. All eight are tested at once, so that the length costs no branch.
#[inline(always)]
pub(crate) fn leading_digits(chunk: [u8; 8]) -> usize {
    let offsets = u64::from_le_bytes(chunk) ^ (EACH * 0x30);
    let others = (offsets.wrapping_add(EACH * 0x76) | offsets) & (EACH * 0x80);
    others.trailing_zeros() as usize / 8
}

impl Scanner<'_> {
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
        let mut is_finite = whole_end - first_digit <= MAX_FINITE_DIGITS;
        if self.byte(end) | 0x20 == b'e' {
            is_finite &= self.byte(end + 1) == b'-';
            let exponent = end + 1 + usize::from(matches!(self.byte(end + 1), b'+' | b'-'));
            end = self.digits_end(exponent);
            if end == exponent {
                return None;
            }
        }
        self.at = end;
        if end == whole_end && first_digit == start && end - start <= 9 {
            return Some(NumberForm::SmallNatural);
        }
        Some(if is_finite { NumberForm::Finite } else { NumberForm::Other })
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
