//! Variable expressions, the backquoted text in asset paths and variant selections.

use std::collections::BTreeMap;

use usdlook_sdf::{Components, Scalar, Token, TypedValue, Value, token};

use crate::Layer;

const DEEPEST: usize = 64;
const MOST_STEPS: usize = 100_000;
const LONGEST_TEXT: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Term {
    None,
    Bool(bool),
    Int(i64),
    Text(String),
    List(Vec<Term>),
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
    let mut items: Vec<Term> = match (&value.components, value.ty.scalar) {
        (Components::Int(items), Scalar::Bool) => items.iter().map(|&item| Term::Bool(item != 0)).collect(),
        (Components::Int(items), Scalar::Int | Scalar::Int64) => items.iter().map(|&item| Term::Int(item)).collect(),
        (Components::Text(items), Scalar::String) => items.iter().map(|item| Term::Text(item.to_string())).collect(),
        _ => return None,
    };
    if value.ty.array { Some(Term::List(items)) } else { items.pop() }
}

impl Variables {
    /// The variables of a layer stack whose root is `layer`, under those of the stack that refers to it.
    pub fn over(&self, layer: &Layer) -> Self {
        let authored = layer.data.field(token!("expressionVariables")).and_then(|field| field.value.dictionary());
        let own = authored.into_iter().flatten().map(|(name, value)| (*name, Value::typed(value).and_then(term_of)));
        Self(own.chain(self.0.clone()).collect())
    }

    /// The text that an expression stands for, or any other text as it is. `None` gives empty text.
    pub fn expand(&self, text: Token) -> Outcome<Token> {
        if !is_expression(&text) {
            return Ok(text);
        }
        match (Evaluator { variables: self, depth: 0, steps: 0 }).source(&text)? {
            Term::Text(text) => Ok(Token::new(&text)),
            Term::None => Ok(Token::default()),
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
            return self.terms("]", depth).map(Syntax::List);
        }
        let word = self.word();
        self.rest = self.rest.trim_start();
        Ok(match word {
            _ if self.eat("(") => Syntax::Call(word, self.terms(")", depth)?),
            "True" | "true" => Syntax::Literal(Term::Bool(true)),
            "False" | "false" => Syntax::Literal(Term::Bool(false)),
            "None" | "none" => Syntax::Literal(Term::None),
            _ => Syntax::Literal(Term::Int(
                word.parse().or_else(|_| fail(format!("expected a value at `{word}{}`", self.rest)))?,
            )),
        })
    }

    fn quoted(&mut self, quote: &str) -> Outcome<Syntax<'a>> {
        let mut parts = Vec::new();
        while !self.eat(quote) {
            if self.eat("${") {
                parts.push(self.variable()?);
                continue;
            }
            self.eat("\\");
            let Some(next) = self.rest.chars().next() else { return fail(format!("the closing {quote} is missing")) };
            self.rest = &self.rest[next.len_utf8()..];
            parts.push(Syntax::Literal(Term::Text(next.into())));
        }
        Ok(Syntax::Quoted(parts))
    }

    fn terms(&mut self, close: &str, depth: usize) -> Outcome<Vec<Syntax<'a>>> {
        let mut terms = Vec::new();
        loop {
            self.rest = self.rest.trim_start();
            if self.eat(close) {
                return Ok(terms);
            }
            if !terms.is_empty() && !self.eat(",") {
                return fail(format!("the closing `{close}` is missing"));
            }
            self.rest = self.rest.trim_start();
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
        if parser.rest.is_empty() { self.term(&syntax) } else { fail(format!("unexpected `{}`", parser.rest)) }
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
        if self.depth > DEEPEST || self.steps > MOST_STEPS {
            return fail("the variables refer to one another without end");
        }
        self.depth += 1;
        let term = match syntax {
            Syntax::Literal(term) => term.clone(),
            Syntax::Variable(name) => {
                self.variable(name)?.map_or_else(|| fail(format!("no variable `{name}` is defined")), Ok)?
            }
            Syntax::Quoted(parts) => Term::Text(self.quoted(parts)?),
            Syntax::List(items) => Term::List(self.terms(items)?),
            Syntax::Call(name, arguments) => self.call(name, arguments)?,
        };
        self.depth -= 1;
        Ok(term)
    }

    fn terms(&mut self, items: &[Syntax]) -> Outcome<Vec<Term>> {
        items.iter().map(|item| self.term(item)).collect()
    }

    fn quoted(&mut self, parts: &[Syntax]) -> Outcome<String> {
        let mut text = String::new();
        for part in parts {
            let term = match part {
                // An undefined variable stays as its name.
                Syntax::Variable(name) => self.variable(name)?.unwrap_or_else(|| Term::Text((*name).to_owned())),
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

    fn call(&mut self, name: &str, arguments: &[Syntax]) -> Outcome<Term> {
        use Term::{Bool, Int, List, Text};
        let wrong = || fail(format!("`{name}` is no function that takes these arguments"));
        let values = self.terms(arguments)?;
        let flags: Option<Vec<bool>> =
            values.iter().map(|value| if let Bool(flag) = value { Some(*flag) } else { None }).collect();
        let at = |index: i64, len: usize| usize::try_from(if index < 0 { index + len as i64 } else { index }).ok();
        let alike = |a: &Term, b: &Term| std::mem::discriminant(a) == std::mem::discriminant(b);
        Ok(match (name, values.as_slice(), flags) {
            ("if", [Bool(true), value] | [Bool(true), value, _] | [Bool(false), _, value], _) => value.clone(),
            ("if", [Bool(false), _], _) => Term::None,
            ("and", [_, _, ..], Some(flags)) => Bool(!flags.contains(&false)),
            ("or", [_, _, ..], Some(flags)) => Bool(flags.contains(&true)),
            ("not", [Bool(flag)], _) => Bool(!flag),
            ("eq", [a, b], _) if alike(a, b) => Bool(a == b),
            ("neq", [a, b], _) if alike(a, b) => Bool(a != b),
            ("lt", [a, b], _) if alike(a, b) => Bool(a < b),
            ("leq", [a, b], _) if alike(a, b) => Bool(a <= b),
            ("gt", [a, b], _) if alike(a, b) => Bool(a > b),
            ("geq", [a, b], _) if alike(a, b) => Bool(a >= b),
            ("defined", [_, ..], _) => Bool(
                values
                    .iter()
                    .all(|name| matches!(name, Text(name) if self.variables.0.contains_key(&Token::new(name)))),
            ),
            ("contains", [List(items), item], _) => Bool(items.contains(item)),
            ("contains", [Text(text), Text(part)], _) => Bool(text.contains(part)),
            ("len", [List(items)], _) => Int(items.len() as i64),
            ("len", [Text(text)], _) => Int(text.len() as i64),
            ("at", [List(items), Int(index)], _) => {
                at(*index, items.len()).and_then(|at| items.get(at)).cloned().map_or_else(wrong, Ok)?
            }
            ("at", [Text(text), Int(index)], _) => at(*index, text.len())
                .and_then(|at| text.get(at..=at))
                .map_or_else(wrong, |text| Ok(Text(text.into())))?,
            ("matches_regex", [subject, Text(pattern)], _) => {
                let Ok(pattern) = regex_lite::Regex::new(pattern) else { return wrong() };
                let subjects = if let List(items) = subject { items.as_slice() } else { std::slice::from_ref(subject) };
                Bool(subjects.iter().any(|subject| matches!(subject, Text(text) if pattern.is_match(text))))
            }
            _ => return wrong(),
        })
    }
}
