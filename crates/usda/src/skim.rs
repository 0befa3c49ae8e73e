//! Checks and counts arrays of plainly written numbers, which are most of a big layer.
//!
//! A long one is taken a window at a time. Each class of byte becomes a mask with one bit a byte, and the grammar
//! becomes arithmetic on the masks. What is not plain (an exponent, a comment, a fault, a number that may not be
//! finite) only ends the skim, and is left to the full grammar.

use usdlook_sdf::{Scalar, Shape, ValueType};
use wide::u8x16;

use crate::literal::is_fractional;
use crate::number::MAX_FINITE_DIGITS;
use crate::scanner::Scanner;

type Mask = u128;

const WINDOW: usize = Mask::BITS as usize;

const MAX_SHORT_ELEMENTS: u32 = 32;

/// So many fit each integer type that is skimmed.
const MAX_INTEGER_DIGITS: usize = 9;

#[derive(Default)]
struct Classes {
    digit: Mask,
    dot: Mask,
    minus: Mask,
    comma: Mask,
    blank: Mask,
    open: Mask,
    close: Mask,
}

impl Classes {
    #[inline(always)]
    fn of<const ARE_INTEGERS: bool>(window: &[u8; WINDOW]) -> Self {
        let mut classes = Self::default();
        for (index, bytes) in window.as_chunks::<16>().0.iter().enumerate() {
            let bytes = u8x16::from_array(*bytes);
            let is = |byte| bytes.simd_eq(u8x16::splat(byte));
            let bits = |lanes: u8x16| Mask::from(lanes.to_bitmask()) << (16 * index);
            let above_zero = bytes - u8x16::splat(b'0');
            classes.digit |= bits(above_zero.min(u8x16::splat(9)).simd_eq(above_zero));
            classes.minus |= bits(is(b'-'));
            classes.comma |= bits(is(b','));
            classes.blank |= bits(is(b' ') | is(b'\t') | is(b'\n') | is(b'\r'));
            if !ARE_INTEGERS {
                classes.dot |= bits(is(b'.'));
                classes.open |= bits(is(b'('));
                classes.close |= bits(is(b')'));
            }
        }
        classes
    }
}

fn after(bytes: Mask) -> Mask {
    bytes << 1
}

/// From each of `starts`, the first byte that is not in `run`. The carry of the addition does the walking.
fn past(starts: Mask, run: Mask) -> Mask {
    starts.wrapping_add(run) & !run
}

/// The last byte of the first piece of 16 that `bytes` fills, and perhaps later ones. Any run of 31 fills a piece.
fn full_pieces(bytes: Mask) -> Mask {
    const FIRST_BYTES: Mask = Mask::MAX / 0xffff;
    (!bytes).wrapping_sub(FIRST_BYTES) & bytes & FIRST_BYTES << 15
}

#[derive(Clone, Copy)]
struct Elements {
    /// `None` for numbers that stand alone.
    tuple: Option<u8>,
    fractional: bool,
    signed: bool,
}

impl Elements {
    fn of(ty: ValueType) -> Option<Self> {
        let tuple = match ty.shape {
            Shape::Single => None,
            Shape::Vector(width) => Some(width),
            Shape::Quaternion => Some(4),
            Shape::Matrix(_) => return None,
        };
        let (fractional, signed) = match ty.scalar {
            Scalar::Int | Scalar::Int64 => (false, true),
            Scalar::UInt | Scalar::UInt64 => (false, false),
            scalar if is_fractional(scalar) => (true, true),
            _ => return None,
        };
        Some(Self { tuple, fractional, signed })
    }

    /// The commas that end plain elements, in a window that starts where an element may.
    #[inline(always)]
    fn ends(self, Classes { digit, dot, minus, comma, blank, open, close }: Classes) -> Mask {
        let punctuation = comma | open | close;
        let may_start = 1 | after(comma | blank | open);
        let mut wrong = !(digit | dot | minus | blank | punctuation)
            | (minus | blank | open) & !may_start
            | (dot | close) & !after(digit)
            | comma & !after(digit | close)
            | if self.signed { 0 } else { minus };
        wrong |= if self.fractional {
            let fraction_ends = after(dot).wrapping_add(digit);
            dot & fraction_ends & !digit | full_pieces(digit & fraction_ends)
        } else {
            // Ten digits in a row are too many.
            let two = digit & digit << 1;
            let four = two & two << 2;
            dot | four & four << 4 & two << 8
        };
        let ends = match self.tuple {
            None => {
                wrong |= open | close;
                comma
            }
            Some(width) => {
                let mut reached = open;
                for place in 1..=width {
                    reached = past(after(reached), !punctuation);
                    wrong |= reached & !if place == width { close } else { comma };
                }
                let ends = after(reached);
                wrong |= ends & !comma | past(1 | after(ends), blank) & !open;
                ends
            }
        };
        ends & wrong.wrapping_sub(1) & !wrong
    }
}

/// Takes the byte if the text starts with it.
#[inline(always)]
fn take(text: &[u8], byte: u8) -> Option<&[u8]> {
    if let [first, rest @ ..] = text
        && *first == byte
    {
        Some(rest)
    } else {
        None
    }
}

#[inline(always)]
fn take_comma(text: &[u8]) -> Option<&[u8]> {
    let rest = take(text, b',')?;
    take(rest, b' ').or(Some(rest))
}

/// Takes one digit or more.
#[inline(always)]
fn take_digits(text: &[u8]) -> Option<&[u8]> {
    let [b'0'..=b'9', rest @ ..] = text else { return None };
    let mut rest = rest;
    while let [b'0'..=b'9', further @ ..] = rest {
        rest = further;
    }
    Some(rest)
}

impl Elements {
    #[inline(always)]
    fn take_number(self, text: &[u8]) -> Option<&[u8]> {
        let text = if self.signed { take(text, b'-').unwrap_or(text) } else { text };
        let rest = take_digits(text)?;
        if text.len() - rest.len() > if self.fractional { MAX_FINITE_DIGITS } else { MAX_INTEGER_DIGITS } {
            return None;
        }
        match take(rest, b'.') {
            Some(fraction) if self.fractional => take_digits(fraction),
            _ => Some(rest),
        }
    }

    #[inline(always)]
    fn take_element(self, text: &[u8]) -> Option<&[u8]> {
        let Some(width) = self.tuple else { return self.take_number(text) };
        let mut rest = self.take_number(take(text, b'(')?)?;
        for _ in 1..width {
            rest = self.take_number(take_comma(rest)?)?;
        }
        take(rest, b')')
    }
}

impl Scanner<'_> {
    /// Takes a whole array that is plain and not worth a skim, or stays where it is. Gives the number of elements.
    pub(crate) fn short_list(&mut self, ty: ValueType) -> Option<u32> {
        let (elements, mut rest) = (Elements::of(ty)?, take(self.rest(), b'[')?);
        for count in 1..=MAX_SHORT_ELEMENTS {
            rest = elements.take_element(rest)?;
            if let Some(after) = take(rest, b']') {
                self.at = self.text.len() - after.len();
                return Some(count);
            }
            rest = take_comma(rest)?;
        }
        None
    }

    /// From the start of an element, moves to the comma after the last of the plain ones. Gives their number.
    pub(crate) fn skim(&mut self, ty: ValueType) -> u32 {
        let Some(elements) = Elements::of(ty) else { return 0 };
        match elements {
            Elements { tuple: None, fractional: false, .. } => self.skim_windows::<true>(elements),
            _ => self.skim_windows::<false>(elements),
        }
    }

    /// Integers that stand alone need fewer classes.
    #[inline(always)]
    fn skim_windows<const ARE_INTEGERS: bool>(&mut self, elements: Elements) -> u32 {
        let (mut count, mut start) = (0, self.at);
        while let Some(window) = self.text.as_bytes().get(start..).and_then(<[u8]>::first_chunk) {
            let ends = elements.ends(Classes::of::<ARE_INTEGERS>(window));
            if ends == 0 {
                break;
            }
            count += ends.count_ones();
            start += WINDOW - ends.leading_zeros() as usize;
            self.at = start - 1;
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const TYPES: [(&str, &str); 5] = [
        ("int[]", "-123456789"),
        ("uint[]", "42"),
        ("float[]", "-0.25"),
        ("int2[]", "(7, -8)"),
        ("point3f[]", "(0.5, -12, 3.25)"),
    ];

    fn array_type(name: &str) -> ValueType {
        ValueType::from_name(name).unwrap()
    }

    #[test]
    fn skims_all_but_the_last_window_of_a_plain_array() {
        for (name, element) in TYPES {
            let text = [element; 500].join(", ");
            let mut scanner = Scanner::new(&text, 0);
            let count = scanner.skim(array_type(name)) as usize;
            assert_eq!(scanner.at + 2, count * (element.len() + 2), "{name}");
            assert!(text.len() - scanner.at <= WINDOW, "{name}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_array_is_noted_as_finite_exactly_if_it_is(
            (name, element) in prop::sample::select(TYPES.to_vec()).prop_filter("reals", |(_, element)| element.contains('.')),
            length in prop::sample::select(vec![2, 100]),
            place in 0..100_usize,
            number in r#"-?[0-9]{1,45}(\.[0-9]{1,45})?|[0-9]{1,45}e[-+]?[0-9]{1,2}|-?inf|nan|"inf""#,
        ) {
            let mut elements = vec![element.to_owned(); length];
            elements[place % length] = if name == "float[]" { number } else { format!("(0, {number}, 1.5)") };
            let text = format!("[{}]", elements.join(", "));
            let checked = Scanner::new(&text, 0).attribute_value(Some(array_type(name))).ok().unwrap();
            let decoded = Scanner::new(&text, 0).typed_value(array_type(name)).ok().unwrap();
            prop_assert_eq!(checked.is_finite, decoded.floats().iter().all(|number| number.is_finite()));
        }

        #[test]
        fn a_skimmed_array_reads_as_a_decoded_one(
            (name, element) in prop::sample::select(TYPES.to_vec()),
            length in prop::sample::select(vec![2, 5, 100, 100]),
            changes in prop::collection::vec((0..240_usize, 0..3_usize, "[-.,() \n9e#]{0,2}"), 0..3),
        ) {
            let mut text = format!("[{}]", vec![element; length].join(", "));
            for (at, removed, added) in changes {
                let at = 1 + at % (text.len() - 2);
                text.replace_range(at..at + removed, &added);
            }
            let checked = Scanner::new(&text, 0).attribute_value(Some(array_type(name)));
            let decoded = Scanner::new(&text, 0).typed_value(array_type(name));
            prop_assert_eq!(
                checked.map(|value| value.len as usize).map_err(|fault| fault.0.message),
                decoded.map(|value| value.len()).map_err(|fault| fault.0.message)
            );
        }
    }
}
