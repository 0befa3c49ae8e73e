use usdlook_sdf::{Extrapolation, Knot, KnotInterpolation, LoopParameters, Scalar, Spline, Tangent, TangentAlgorithm};

use crate::fault::{Fault, Scan};
use crate::literal::rounded;
use crate::scanner::Scanner;

pub(crate) const INTERPOLATIONS: [(&str, KnotInterpolation); 4] = [
    ("none", KnotInterpolation::Block),
    ("held", KnotInterpolation::Held),
    ("linear", KnotInterpolation::Linear),
    ("curve", KnotInterpolation::Curve),
];

pub(crate) const ALGORITHMS: [(&str, TangentAlgorithm); 2] =
    [("custom", TangentAlgorithm::Custom), ("autoEase", TangentAlgorithm::AutoEase)];

const LOOPS: [(&str, Extrapolation); 3] = [
    ("repeat", Extrapolation::LoopRepeat),
    ("reset", Extrapolation::LoopReset),
    ("oscillate", Extrapolation::LoopOscillate),
];

impl Scanner<'_> {
    pub(crate) fn spline(&mut self, scalar: Scalar) -> Scan<Spline> {
        let (start, mut spline) = (self.at, Spline::default());
        let mut more = self.first_item(b'{', b'}')?;
        while more {
            if self.eat_word("bezier") {
                spline.hermite = false;
            } else if self.eat_word("hermite") {
                spline.hermite = true;
            } else if self.eat_word("pre") {
                (spline.before, spline.loop_boundary_before) = self.extrapolation()?;
            } else if self.eat_word("post") {
                (spline.after, spline.loop_boundary_after) = self.extrapolation()?;
            } else if self.eat_word("loop") {
                spline.inner_loop = Some(self.loop_parameters()?);
            } else {
                spline.knots.push(self.knot(scalar)?);
            }
            more = self.next_item(b'}')?;
        }
        if spline.inner_loop.is_some() && spline.loop_boundary_before.or(spline.loop_boundary_after).is_some() {
            return Err(Fault::new(self.since(start), "a spline cannot have both an inner loop and a loop boundary"));
        }
        spline.knots.sort_by(|a, b| a.time.total_cmp(&b.time));
        spline.knots.dedup_by(|later, earlier| later.time == earlier.time);
        spline.ease_tangents(|slope| rounded(scalar, slope));
        Ok(spline)
    }

    fn one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Scan<T> {
        match choices.iter().find(|choice| self.eat_word(choice.0)) {
            Some(choice) => Ok(choice.1),
            None => {
                let words: Vec<String> = choices.iter().map(|choice| format!("`{}`", choice.0)).collect();
                Err(self.expected(&words.join(" or ")))
            }
        }
    }

    fn extrapolation(&mut self) -> Scan<(Extrapolation, Option<f64>)> {
        self.expect_padded(b':')?;
        if self.eat_word("sloped") {
            return self.numbers().map(|[slope]| (Extrapolation::Sloped(slope), None));
        }
        if self.eat_word("loop") {
            self.spaces("the kind of loop")?;
            let mode = self.one_of(&LOOPS)?;
            return Ok((mode, if self.pad_to(b'(') { self.numbers().map(|[time]| Some(time))? } else { None }));
        }
        let modes = [("none", Extrapolation::Block), ("held", Extrapolation::Held), ("linear", Extrapolation::Linear)];
        Ok((self.one_of(&modes)?, None))
    }

    fn numbers<const COUNT: usize>(&mut self) -> Scan<[f64; COUNT]> {
        let mut numbers = [0.0; COUNT];
        for (index, number) in numbers.iter_mut().enumerate() {
            self.expect_padded(if index == 0 { b'(' } else { b',' })?;
            *number = self.real()?;
        }
        self.pad();
        self.expect(b')').map(|()| numbers)
    }

    fn loop_parameters(&mut self) -> Scan<LoopParameters> {
        self.expect_padded(b':')?;
        let open = self.at;
        let [start, end, before, after, value_offset] = self.numbers()?;
        if before.fract() != 0.0 || after.fract() != 0.0 {
            return Err(Fault::new(self.since(open), "the numbers of loops must be integers"));
        }
        Ok(LoopParameters { start, end, loops_before: before as i32, loops_after: after as i32, value_offset })
    }

    fn finite(&mut self, scalar: Scalar) -> Scan<f64> {
        let start = self.at;
        let value = rounded(scalar, self.real()?);
        if value.is_finite() { Ok(value) } else { Err(Fault::new(self.since(start), "a knot must be finite")) }
    }

    fn knot(&mut self, scalar: Scalar) -> Scan<Knot> {
        let time = self.finite(Scalar::Double)?;
        self.expect_padded(b':')?;
        let mut knot = Knot { time, value: self.finite(scalar)?, ..Knot::default() };
        if self.eat_padded(b'&') {
            knot.value_before = Some(std::mem::replace(&mut knot.value, self.finite(scalar)?));
        }
        let end = self.at;
        self.pad();
        // For Pixar a comment takes its line break with it, so that break starts no list of parameters.
        let padding = self.text[end..self.at].trim_end();
        let after_comment = !padding.is_empty() && !padding.ends_with("*/");
        if after_comment || !(self.eat(b';') || self.eat(b'\r') | self.eat(b'\n')) {
            return Ok(knot);
        }
        self.pad();
        loop {
            self.knot_parameter(&mut knot, scalar)?;
            self.pad();
            let is_separated = self.eat(b';') || self.at_line_break();
            self.blank();
            if !is_separated || matches!(self.peek(), b',' | b'}') {
                return Ok(knot);
            }
        }
    }

    fn knot_parameter(&mut self, knot: &mut Knot, scalar: Scalar) -> Scan<()> {
        if self.eat_word("pre") {
            knot.tangent_before = self.tangent(scalar)?;
        } else if self.eat_word("post") {
            self.spaces("the interpolation")?;
            knot.interpolation = self.one_of(&INTERPOLATIONS)?;
            if self.clone().pad_to(b'(') {
                knot.tangent_after = self.tangent(scalar)?;
            }
        } else if self.peek() == b'{' {
            knot.custom_data = self.dictionary()?;
        } else {
            return Err(self.expected("`pre`, `post` or a dictionary"));
        }
        Ok(())
    }

    /// `(width, slope, algorithm)`, of which only the slope is required.
    fn tangent(&mut self, scalar: Scalar) -> Scan<Tangent> {
        self.spaces("a space and a tangent in `( )`")?;
        self.expect_padded(b'(')?;
        let start = self.at;
        let mut tangent = Tangent { slope: self.finite(Scalar::Double)?, ..Tangent::default() };
        let mut more = self.eat_padded(b',');
        if more && self.clone().number().is_some() {
            tangent.width = std::mem::replace(&mut tangent.slope, self.finite(Scalar::Double)?);
            more = self.eat_padded(b',');
        }
        if more {
            tangent.algorithm = self.one_of(&ALGORITHMS)?;
        }
        if tangent.width < 0.0 {
            return Err(Fault::new(self.since(start), "the width of a tangent cannot be negative"));
        }
        tangent.slope = rounded(scalar, tangent.slope);
        self.pad();
        self.expect(b')').map(|()| tangent)
    }
}
