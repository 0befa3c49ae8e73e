//! Variable expressions, the backquoted text in asset paths and variant selections.

use std::borrow::Cow;
use std::collections::BTreeMap;

use usdlook_sdf::{Scalar, Shape, Token, TypedValue, Value, token, unescape};

use crate::Layer;

const DEEPEST: usize = 64;
const MAX_STEPS: usize = 100_000;
const LONGEST_TEXT: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Term {
    None,
    Bool(bool),
    Int(i64),
    Text(String),
    /// With the type of its items, which only `[]` lacks.
    List(Option<Kind>, Vec<Term>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Kind {
    Bool,
    Int,
    Text,
}

impl Term {
    /// `None` unless it is a single value.
    fn kind(&self) -> Option<Kind> {
        match self {
            Self::Bool(_) => Some(Kind::Bool),
            Self::Int(_) => Some(Kind::Int),
            Self::Text(_) => Some(Kind::Text),
            Self::None | Self::List(..) => None,
        }
    }

    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::List(own, _), Self::List(other, _)) => own == other,
            _ => self.kind().is_some() && self.kind() == other.kind(),
        }
    }
}

/// The `expressionVariables` in force in a layer stack. A variable of a type that expressions lack is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variables(BTreeMap<Token, Option<Term>>);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ExpressionError(String);

type Outcome<T> = Result<T, ExpressionError>;

fn fail<T>(message: impl Into<String>) -> Outcome<T> {
    Err(ExpressionError(message.into()))
}

pub fn is_expression(text: &str) -> bool {
    text.len() > 2 && text.starts_with('`') && text.ends_with('`')
}

fn term_of(value: &TypedValue) -> Option<Term> {
    let (kind, mut items): (_, Vec<Term>) = match value.ty.scalar {
        _ if value.ty.shape != Shape::Single => return None,
        Scalar::Bool => (Kind::Bool, value.ints().iter().map(|&item| Term::Bool(item != 0)).collect()),
        Scalar::Int | Scalar::Int64 => (Kind::Int, value.ints().iter().map(|&item| Term::Int(item)).collect()),
        Scalar::String => (Kind::Text, value.texts().iter().map(|item| Term::Text(item.to_string())).collect()),
        _ => return None,
    };
    if value.ty.array { Some(Term::List(Some(kind), items)) } else { items.pop() }
}

impl Variables {
    /// The variables of a layer stack whose root is `layer`, under those of the stack that refers to it.
    pub fn over(&self, layer: &Layer) -> Self {
        let authored = layer.data.field(token!("expressionVariables")).and_then(|field| field.value.dictionary());
        let own = authored.into_iter().flatten().map(|(name, value)| (*name, Value::typed(value).and_then(term_of)));
        Self(own.chain(self.0.clone()).collect())
    }

    /// The text that an expression stands for, or any other text as it is. `None` gives empty text.
    pub fn expand<'t>(&self, text: &'t str) -> Outcome<Cow<'t, str>> {
        if !is_expression(text) {
            return Ok(text.into());
        }
        match (Evaluator { variables: self, depth: 0, steps: 0 }).source(text)? {
            Term::Text(text) => Ok(text.into()),
            Term::None => Ok("".into()),
            _ => fail("the expression must give a string"),
        }
    }
}

enum Syntax<'a> {
    Literal(Term),
    Variable(&'a str),
    Quoted(Vec<Syntax<'a>>),
    List(Vec<Syntax<'a>>),
    Call(&'a str, Vec<Syntax<'a>>),
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn spaces(&mut self) {
        self.rest = self.rest.trim_start_matches(' ');
    }

    fn word(&mut self) -> &'a str {
        let end = self.rest.find(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c)).unwrap_or(self.rest.len());
        let word;
        (word, self.rest) = self.rest.split_at(end);
        word
    }

    fn variable(&mut self) -> Outcome<Syntax<'a>> {
        let name = self.word();
        if usdlook_sdf::is_identifier(name) && self.eat("}") {
            return Ok(Syntax::Variable(name));
        }
        fail("a variable is written `${NAME}`")
    }

    fn term(&mut self, depth: usize) -> Outcome<Syntax<'a>> {
        if depth > DEEPEST {
            return fail("the expression nests too deeply");
        }
        if self.eat("${") {
            return self.variable();
        }
        if let Some(quote) = ["\"", "'"].into_iter().find(|quote| self.eat(quote)) {
            return self.quoted(quote);
        }
        if self.eat("[") {
            let items = self.terms("]", depth)?;
            let nests = items.iter().any(|item| matches!(item, Syntax::List(_)));
            return if nests { fail("a list cannot hold a list") } else { Ok(Syntax::List(items)) };
        }
        let word = self.word();
        if self.rest.trim_start_matches(' ').starts_with('(') {
            return self.call(word, depth);
        }
        Ok(match word {
            "True" | "true" => Syntax::Literal(Term::Bool(true)),
            "False" | "false" => Syntax::Literal(Term::Bool(false)),
            "None" | "none" => Syntax::Literal(Term::None),
            _ => Syntax::Literal(Term::Int(
                word.parse().or_else(|_| fail(format!("expected a value at `{word}{}`", self.rest)))?,
            )),
        })
    }

    fn call(&mut self, name: &'a str, depth: usize) -> Outcome<Syntax<'a>> {
        let arity = match name {
            "not" | "len" => 1..=1,
            "eq" | "neq" | "lt" | "leq" | "gt" | "geq" | "contains" | "at" | "matches_regex" => 2..=2,
            "if" => 2..=3,
            "defined" => 1..=usize::MAX,
            "and" | "or" => 2..=usize::MAX,
            _ => return fail(format!("there is no function `{name}`")),
        };
        self.spaces();
        self.eat("(");
        let arguments = self.terms(")", depth)?;
        self.spaces();
        if !arity.contains(&arguments.len()) {
            return fail(format!("`{name}` does not take {} arguments", arguments.len()));
        }
        Ok(Syntax::Call(name, arguments))
    }

    fn quoted(&mut self, quote: &str) -> Outcome<Syntax<'a>> {
        let mut parts = Vec::new();
        while !self.eat(quote) {
            if self.eat("${") {
                parts.push(self.variable()?);
                continue;
            }
            let start = self.rest;
            while !self.rest.starts_with(quote) && !self.rest.starts_with("${") {
                self.eat("\\");
                let Some(next) = self.rest.chars().next() else {
                    return fail(format!("the closing {quote} is missing"));
                };
                self.rest = &self.rest[next.len_utf8()..];
            }
            parts.push(Syntax::Literal(Term::Text(unescape(&start[..start.len() - self.rest.len()]))));
        }
        Ok(Syntax::Quoted(parts))
    }

    fn terms(&mut self, close: &str, depth: usize) -> Outcome<Vec<Syntax<'a>>> {
        let mut terms = Vec::new();
        loop {
            self.spaces();
            if self.eat(close) {
                return Ok(terms);
            }
            if !terms.is_empty() && !self.eat(",") {
                return fail(format!("the closing `{close}` is missing"));
            }
            self.spaces();
            terms.push(self.term(depth + 1)?);
        }
    }
}

struct Evaluator<'a> {
    variables: &'a Variables,
    depth: usize,
    steps: usize,
}

impl Evaluator<'_> {
    fn source(&mut self, text: &str) -> Outcome<Term> {
        let mut parser = Parser { rest: &text[1..text.len() - 1] };
        let syntax = parser.term(0)?;
        // Pixar stops at the first backquote after the expression.
        if parser.rest.is_empty() || parser.rest.starts_with('`') {
            self.term(&syntax)
        } else {
            fail(format!("unexpected `{}`", parser.rest))
        }
    }

    fn variable(&mut self, name: &str) -> Outcome<Option<Term>> {
        match self.variables.0.get(&Token::new(name)) {
            None => Ok(None),
            Some(None) => fail(format!("the variable `{name}` has a type that expressions cannot use")),
            Some(Some(Term::Text(text))) if is_expression(text) => self.source(text).map(Some),
            Some(term) => Ok(term.clone()),
        }
    }

    fn term(&mut self, syntax: &Syntax) -> Outcome<Term> {
        self.steps += 1;
        if self.depth > DEEPEST || self.steps > MAX_STEPS {
            return fail("the variables refer to one another without end");
        }
        self.depth += 1;
        let term = match syntax {
            Syntax::Literal(term) => Ok(term.clone()),
            Syntax::Variable(name) => self
                .variable(name)
                .and_then(|value| value.map_or_else(|| fail(format!("no variable `{name}` is defined")), Ok)),
            Syntax::Quoted(parts) => self.quoted(parts).map(Term::Text),
            Syntax::List(items) => self.list(items),
            Syntax::Call(name, arguments) => self.call(name, arguments),
        };
        self.depth -= 1;
        term
    }

    fn terms(&mut self, items: &[Syntax]) -> Outcome<Vec<Term>> {
        items.iter().map(|item| self.term(item)).collect()
    }

    fn list(&mut self, items: &[Syntax]) -> Outcome<Term> {
        let items = self.terms(items)?;
        let kind = items.first().and_then(Term::kind);
        match items.iter().all(|item| kind.is_some() && item.kind() == kind) {
            true => Ok(Term::List(kind, items)),
            false => fail("a list holds strings, integers or booleans, all of one type"),
        }
    }

    fn condition(&mut self, function: &str, syntax: &Syntax) -> Outcome<bool> {
        match self.term(syntax)? {
            Term::Bool(flag) => Ok(flag),
            _ => fail(format!("`{function}` needs a boolean")),
        }
    }

    /// In `if`, `and` and `or`, an error in an argument that does not decide is no error.
    fn call(&mut self, name: &str, arguments: &[Syntax]) -> Outcome<Term> {
        match (name, arguments) {
            ("if", [condition, branches @ ..]) => {
                let taken = usize::from(!self.condition(name, condition)?);
                let [value, other] =
                    [taken, 1 - taken].map(|place| branches.get(place).map_or(Ok(Term::None), |each| self.term(each)));
                match (value?, other.unwrap_or(Term::None)) {
                    (value, other) if value.is_like(&other) || value == Term::None || other == Term::None => Ok(value),
                    _ => fail("both values of an `if` must have one type"),
                }
            }
            ("and" | "or", _) => {
                let decisive = name == "or";
                for argument in arguments {
                    if self.condition(name, argument)? == decisive {
                        return Ok(Term::Bool(decisive));
                    }
                }
                Ok(Term::Bool(!decisive))
            }
            _ => self.terms(arguments).and_then(|values| self.apply(name, &values)),
        }
    }

    fn quoted(&mut self, parts: &[Syntax]) -> Outcome<String> {
        let mut text = String::new();
        for part in parts {
            let term = match part {
                // An undefined variable stays as it is written.
                Syntax::Variable(name) => self.variable(name)?.unwrap_or_else(|| Term::Text(format!("${{{name}}}"))),
                _ => self.term(part)?,
            };
            match term {
                Term::Text(part) if text.len() + part.len() <= LONGEST_TEXT => text.push_str(&part),
                Term::Text(_) => return fail("the expression gives too long a string"),
                Term::None => {}
                _ => return fail("only string variables can stand inside a string"),
            }
        }
        Ok(text)
    }

    fn apply(&self, name: &str, values: &[Term]) -> Outcome<Term> {
        use Term::{Bool, Int, List, Text};
        let wrong = || fail(format!("`{name}` does not take these arguments"));
        let at = |index: i64, len: usize| usize::try_from(if index < 0 { index + len as i64 } else { index }).ok();
        let ordered = |a: &Term, b: &Term| a.kind().is_some() && a.is_like(b);
        Ok(match (name, values) {
            ("not", [Bool(flag)]) => Bool(!flag),
            ("eq", [Term::None, Term::None]) => Bool(true),
            ("neq", [Term::None, Term::None]) => Bool(false),
            ("eq", [a, b]) if ordered(a, b) => Bool(a == b),
            ("neq", [a, b]) if ordered(a, b) => Bool(a != b),
            ("lt", [a, b]) if ordered(a, b) => Bool(a < b),
            ("leq", [a, b]) if ordered(a, b) => Bool(a <= b),
            ("gt", [a, b]) if ordered(a, b) => Bool(a > b),
            ("geq", [a, b]) if ordered(a, b) => Bool(a >= b),
            ("defined", _) if values.iter().all(|name| matches!(name, Text(_))) => Bool(
                values
                    .iter()
                    .all(|name| matches!(name, Text(name) if self.variables.0.contains_key(&Token::new(name)))),
            ),
            ("contains", [List(None, _), _]) => Bool(false),
            ("contains", [List(kind, items), item]) if *kind == item.kind() => Bool(items.contains(item)),
            ("contains", [Text(text), Text(part)]) => Bool(text.contains(part)),
            ("len", [List(_, items)]) => Int(items.len() as i64),
            ("len", [Text(text)]) => Int(text.len() as i64),
            ("at", [List(_, items), Int(index)]) => {
                at(*index, items.len()).and_then(|at| items.get(at)).cloned().map_or_else(wrong, Ok)?
            }
            ("at", [Text(text), Int(index)]) => at(*index, text.len())
                .and_then(|at| text.as_bytes().get(at..=at))
                .map_or_else(wrong, |byte| Ok(Text(String::from_utf8_lossy(byte).into())))?,
            ("matches_regex", [List(None, _), _]) => Bool(false),
            ("matches_regex", [subject, Text(pattern)]) if !pattern.is_empty() => {
                let Ok(pattern) = regex_lite::Regex::new(pattern) else { return wrong() };
                let subjects =
                    if let List(_, items) = subject { items.as_slice() } else { std::slice::from_ref(subject) };
                if !subjects.iter().all(|subject| matches!(subject, Text(_))) {
                    return wrong();
                }
                Bool(subjects.iter().any(|subject| matches!(subject, Text(text) if pattern.is_match(text))))
            }
            _ => return wrong(),
        })
    }
}
