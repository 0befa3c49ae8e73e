//! The grammar of path expressions. Unlike paths, they take only ASCII names.

use std::str::FromStr;

use super::{
    Argument, Call, Connective, MAX_TERMS, Operator, PathExpression, Pattern, Predicate, Prefix, Segment, Step,
};
use crate::{MAX_DEPTH, Token, is_identifier, unescape};

/// Of parentheses and `not`.
const MAX_NESTING: usize = 64;
const RESERVED: [&str; 6] = ["not", "and", "or", "inf", "true", "false"];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PathExpressionError {
    #[error("expected {wanted} at character {column}")]
    Expected { wanted: &'static str, column: usize },
    #[error("it nests deeper than {MAX_NESTING}, or has a path of over {MAX_DEPTH} names, the limits")]
    TooDeep,
    #[error("its references bring in over {MAX_TERMS} terms, or nest them deeper than {MAX_DEPTH}, the limits")]
    TooLarge,
}

type Parsed<T> = Result<T, PathExpressionError>;

impl FromStr for PathExpression {
    type Err = PathExpressionError;

    /// Relative paths stay relative. As for Pixar, the expression ends with its first line.
    fn from_str(text: &str) -> Parsed<Self> {
        if text.is_empty() {
            return Ok(Self::Nothing);
        }
        let mut parser = Parser { text, at: 0, nesting: 0 };
        let expression = parser.padded(|parser| parser.expression(None))?;
        let ended = parser.rest().is_empty() || parser.eat("\n") || parser.eat("\r\n");
        if ended { Ok(expression) } else { Err(parser.expected("an operator or the end")) }
    }
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    text: &'a str,
    at: usize,
    nesting: usize,
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn expected(&self, wanted: &'static str) -> PathExpressionError {
        PathExpressionError::Expected { wanted, column: self.text[..self.at].chars().count() + 1 }
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    fn expect(&mut self, text: &str, wanted: &'static str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(wanted)) }
    }

    fn take(&mut self, allowed: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !allowed(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn blanks(&mut self) -> bool {
        !self.take(|c| c == ' ' || c == '\t').is_empty()
    }

    /// Moves on only if `read` finds something.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        read(&mut ahead).inspect(|_| *self = ahead)
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.attempt(|ahead| (ahead.take(is_name_character) == word).then_some(())).is_some()
    }

    fn eat_padded(&mut self, text: &str) -> bool {
        self.attempt(|ahead| ahead.padded(|ahead| ahead.eat(text)).then_some(())).is_some()
    }

    fn padded<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        self.blanks();
        let found = read(self);
        self.blanks();
        found
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting >= MAX_NESTING {
            return Err(PathExpressionError::TooDeep);
        }
        self.nesting += 1;
        let found = self.padded(read);
        self.nesting -= 1;
        found
    }

    fn identifier(&mut self) -> Option<&'a str> {
        self.attempt(|ahead| Some(ahead.take(is_name_character)).filter(|name| is_identifier(name)))
    }

    /// Takes the operators that bind tighter than `outer`.
    fn expression(&mut self, outer: Option<Operator>) -> Parsed<PathExpression> {
        let mut left = self.operand()?;
        while let Some(operator) = self.attempt(|ahead| ahead.operator().filter(|&found| Some(found) > outer)) {
            left = left.join(operator, self.expression(Some(operator))?);
        }
        Ok(left)
    }

    fn operator(&mut self) -> Option<Operator> {
        let written = [Operator::Union, Operator::Intersection, Operator::Difference];
        written.into_iter().find(|operator| self.eat_padded(operator.text().trim())).or_else(|| {
            let goes_on = self.blanks() && self.rest().starts_with(|c| !")\r\n".contains(c));
            goes_on.then_some(Operator::Juxtaposition)
        })
    }

    fn operand(&mut self) -> Parsed<PathExpression> {
        let complemented = self.eat_padded("~");
        let operand = if self.eat("(") {
            let inner = self.nested(|parser| parser.expression(None))?;
            self.expect(")", "`)`").map(|()| inner)?
        } else if self.eat("%") {
            self.reference()?
        } else {
            PathExpression::Pattern(self.pattern()?)
        };
        Ok(if complemented { operand.complement() } else { operand })
    }

    /// How many times `..` comes, with `/` between.
    fn ups(&mut self) -> usize {
        if self.eat("..") { 1 + std::iter::from_fn(|| self.eat("/..").then_some(())).count() } else { 0 }
    }

    fn reference(&mut self) -> Parsed<PathExpression> {
        if self.eat_word("_") {
            return Ok(PathExpression::Reference(None, "_".into()));
        }
        let mut prefix = Prefix { ups: Some(self.ups()).filter(|&ups| ups > 0), names: Vec::new() };
        while self.eat("/") {
            let name = self.identifier().ok_or_else(|| self.expected("the name of a prim"))?;
            extend(&mut prefix, name)?;
        }
        self.expect(":", "`_`, `:name` or `/Prim:name` after `%`")?;
        let name = self.identifier().ok_or_else(|| self.expected("the name of a collection"))?;
        Ok(PathExpression::Reference(Some(prefix).filter(|prefix| *prefix != Prefix::default()), name.into()))
    }

    fn pattern(&mut self) -> Parsed<Pattern> {
        let absolute = self.rest().starts_with('/');
        let ups = self.ups();
        let here = ups == 0 && self.eat(".");
        let prefix = Prefix { ups: (!absolute).then_some(ups), names: Vec::new() };
        let mut pattern = Pattern { prefix, steps: Vec::new(), property: None };
        let (mut first, bare) = (true, !absolute && !here && ups == 0);
        loop {
            let stretch = self.eat("//");
            if stretch {
                pattern.steps.push(Step::Stretch);
            } else if !(first && bare) && (first && here || !self.eat("/")) {
                break;
            }
            match self.segment("")? {
                Some(Segment { glob, predicate: None }) if pattern.steps.is_empty() && is_identifier(&glob) => {
                    extend(&mut pattern.prefix, &glob)?;
                }
                Some(segment) => pattern.steps.push(Step::Name(segment)),
                None if stretch || first && absolute => return Ok(pattern),
                None => return Err(self.expected("a name, a wildcard or `{`")),
            }
            first = false;
        }
        if !first && self.eat(".") {
            pattern.property = Some(self.segment(":")?.ok_or_else(|| self.expected("the name of a property"))?);
        }
        Ok(pattern)
    }

    fn segment(&mut self, also: &str) -> Parsed<Option<Segment>> {
        let (start, is_plain) = (self.at, |c| is_name_character(c) || "*?".contains(c));
        loop {
            self.take(|c| is_plain(c) || also.contains(c));
            if !self.eat("[") {
                break;
            }
            if self.take(|c| is_plain(c) || "!-".contains(c)).is_empty() {
                return Err(self.expected("the characters of a class"));
            }
            self.expect("]", "`]`")?;
        }
        let mut segment = Segment { glob: self.text[start..self.at].into(), predicate: None };
        if self.eat("{") {
            segment.predicate = Some(self.padded(|parser| parser.predicate(None))?);
            self.expect("}", "`}`")?;
        }
        Ok((self.at > start).then_some(segment))
    }

    /// Takes the connectives that bind tighter than `outer`.
    fn predicate(&mut self, outer: Option<Connective>) -> Parsed<Predicate> {
        let mut left = self.condition()?;
        while let Some(connective) = self.attempt(|ahead| ahead.connective().filter(|&found| Some(found) > outer)) {
            left = left.join(connective, self.predicate(Some(connective))?);
        }
        Ok(left)
    }

    fn connective(&mut self) -> Option<Connective> {
        let spaced = self.blanks();
        let written = [("and", Connective::And), ("or", Connective::Or)].into_iter().find(|word| self.eat_word(word.0));
        self.blanks();
        let goes_on = spaced && !self.rest().starts_with([')', '}']);
        written.map(|word| word.1).or(goes_on.then_some(Connective::Juxtaposition))
    }

    fn condition(&mut self) -> Parsed<Predicate> {
        if self.eat_word("not") {
            let inner = self.nested(|parser| parser.condition().map(|inner| (inner, parser.at)))?;
            self.at = inner.1;
            return Ok(Predicate::Not(Box::new(inner.0)));
        }
        if self.eat("(") {
            let inner = self.nested(|parser| parser.predicate(None))?;
            return self.expect(")", "`)`").map(|()| inner);
        }
        self.call().map(Predicate::Call)
    }

    fn free_name(&mut self) -> Option<String> {
        self.attempt(|ahead| ahead.identifier().filter(|name| !RESERVED.contains(name))).map(str::to_owned)
    }

    fn call(&mut self) -> Parsed<Call> {
        let name = self.free_name().ok_or_else(|| self.expected("the name of a predicate"))?;
        let mut call = Call { name, positional: Vec::new(), named: Vec::new(), in_parentheses: self.eat_padded("(") };
        let mut more = call.in_parentheses || self.eat(":");
        while more {
            let named = |ahead: &mut Self| ahead.free_name().filter(|_| call.in_parentheses && ahead.eat_padded("="));
            match self.attempt(named) {
                Some(name) => call.named.push((name, self.argument()?)),
                None if call.named.is_empty() => call.positional.push(self.argument()?),
                None => return Err(self.expected("`name=value`")),
            }
            more = if call.in_parentheses { self.eat_padded(",") } else { self.eat(",") };
        }
        if call.in_parentheses {
            self.blanks();
            self.expect(")", "`)`")?;
        }
        Ok(call)
    }

    fn argument(&mut self) -> Parsed<Argument> {
        if let Some(number) = self.attempt(Self::number) {
            return Ok(number);
        }
        if let Some(flag) = [true, false].into_iter().find(|flag| self.eat_word(&flag.to_string())) {
            return Ok(Argument::Bool(flag));
        }
        let Some(quote) = ["\"", "'"].into_iter().find(|quote| self.eat(quote)) else {
            return Ok(Argument::Text(unescape(
                self.take(|c| is_name_character(c) || "!#$%&*+-./=?@\\^|~".contains(c)),
            )));
        };
        let start = self.at;
        loop {
            self.take(|c| c >= ' ' && c != '\\' && !quote.starts_with(c));
            if !self.eat("\\") {
                let text = unescape(&self.text[start..self.at]);
                return self.expect(quote, "the closing quote").map(|()| Argument::Text(text));
            }
            if ![quote, "\\", "b", "f", "n", "r", "t"].into_iter().any(|escape| self.eat(escape)) {
                return Err(self.expected("an escape such as `\\n`"));
            }
        }
    }

    fn number(&mut self) -> Option<Argument> {
        let start = self.at;
        let digits = |parser: &mut Self| (!parser.take(|c| c.is_ascii_digit()).is_empty()).then_some(());
        self.eat("-");
        let mut is_real = self.eat_word("inf");
        if !is_real {
            digits(self)?;
            is_real = self.attempt(|ahead| ahead.eat(".").then(|| digits(ahead))?).is_some();
            let exponent = |ahead: &mut Self| {
                (ahead.eat("e") || ahead.eat("E")).then(|| ahead.eat("+") || ahead.eat("-")).and_then(|_| digits(ahead))
            };
            is_real |= self.attempt(exponent).is_some();
        }
        let text = &self.text[start..self.at];
        if is_real { text.parse().ok().map(Argument::Real) } else { text.parse().ok().map(Argument::Int) }
    }
}

fn extend(prefix: &mut Prefix, name: &str) -> Parsed<()> {
    prefix.names.push(Token::new(name));
    if prefix.names.len() > MAX_DEPTH { Err(PathExpressionError::TooDeep) } else { Ok(()) }
}
