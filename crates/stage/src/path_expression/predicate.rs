//! The conditions in the braces of a path pattern, such as `isa:Mesh and not kind:subcomponent`.

use usdlook_sdf::{Token, token};

use super::DEEPEST;
use super::pattern::glob_matches;
use crate::Prim;

#[derive(Clone, Debug)]
pub(super) enum Predicate {
    Not(Box<Predicate>),
    All(Vec<Predicate>),
    Any(Vec<Predicate>),
    Call { name: String, arguments: Vec<String>, keywords: Vec<(String, String)> },
}

struct Parser<'a>(&'a str);

impl<'a> Parser<'a> {
    fn eat(&mut self, text: &str) -> bool {
        let is_word = text.starts_with(char::is_alphabetic);
        let rest = self.0.trim_start().strip_prefix(text);
        rest.filter(|rest| !is_word || rest.starts_with([' ', '\t', '('])).map(|rest| self.0 = rest).is_some()
    }

    fn take(&mut self, ends: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.find(ends).unwrap_or(self.0.len()));
        taken
    }

    fn any(&mut self, depth: usize) -> Option<Predicate> {
        let mut options = Vec::new();
        let mut all = Vec::new();
        loop {
            all.push(self.factor(depth)?);
            let ended = self.0.trim_start().is_empty() || self.0.trim_start().starts_with(')');
            if ended || self.eat("or") {
                options.push(Predicate::All(std::mem::take(&mut all)));
            } else {
                self.eat("and");
            }
            if ended {
                return Some(Predicate::Any(options));
            }
        }
    }

    fn factor(&mut self, depth: usize) -> Option<Predicate> {
        if depth > DEEPEST {
            return None;
        }
        if self.eat("not") {
            return Some(Predicate::Not(Box::new(self.factor(depth + 1)?)));
        }
        if self.eat("(") {
            return self.any(depth + 1).filter(|_| self.eat(")"));
        }
        self.0 = self.0.trim_start();
        let name = Some(self.take(|c| !c.is_alphanumeric() && c != '_')).filter(|name| !name.is_empty())?.to_owned();
        let listed = match self.0.chars().next() {
            Some(':') => &self.take(|c| c.is_whitespace() || c == ')')[1..],
            Some('(') => Some(&self.take(|c| c == ')')[1..]).filter(|_| self.eat(")"))?,
            _ => "",
        };
        let plain = |text: &str| text.trim().trim_matches(['"', '\'']).to_owned();
        let (mut arguments, mut keywords) = (Vec::new(), Vec::new());
        for argument in listed.split(',').filter(|argument| !argument.trim().is_empty()) {
            match argument.split_once('=') {
                Some((keyword, value)) => keywords.push((plain(keyword), plain(value))),
                None => arguments.push(plain(argument)),
            }
        }
        Some(Predicate::Call { name, arguments, keywords })
    }
}

fn is_true(text: &str) -> bool {
    text.starts_with(['t', 'T', 'y', 'Y', '1'])
}

fn kind_is(kind: &str, wanted: &str) -> bool {
    let base = |kind: &&str| match *kind {
        "assembly" => Some("group"),
        "group" | "component" => Some("model"),
        _ => None,
    };
    std::iter::successors(Some(kind), base).any(|kind| kind == wanted)
}

/// A prim is a model or group only in an unbroken line of groups from the root.
fn is_in_model_hierarchy(prim: Prim, wanted: &str) -> bool {
    let is = |prim: Prim, wanted| prim.text_metadata(token!("kind")).is_some_and(|kind| kind_is(&kind, wanted));
    is(prim, wanted) && prim.ancestors().skip(1).all(|ancestor| is(ancestor, "group"))
}

impl Predicate {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let mut parser = Parser(text);
        parser.any(0).filter(|_| parser.0.trim().is_empty())
    }

    pub(super) fn holds(&self, prim: Prim) -> bool {
        let (name, arguments, keywords) = match self {
            Self::Not(inner) => return !inner.holds(prim),
            Self::All(all) => return all.iter().all(|each| each.holds(prim)),
            Self::Any(any) => return any.iter().any(|each| each.holds(prim)),
            Self::Call { name, arguments, keywords } => (name, arguments, keywords),
        };
        let keyword = |name: &str| keywords.iter().find(|pair| pair.0 == name).map(|pair| pair.1.as_str());
        let strict = keyword("strict").is_some_and(is_true);
        let wanted = arguments.first().or(keywords.first().map(|pair| &pair.1)).is_none_or(|flag| is_true(flag));
        let any = |test: &dyn Fn(&str) -> bool| arguments.iter().any(|argument| test(argument));
        match name.as_str() {
            "abstract" => prim.is_abstract() == wanted,
            "defined" => prim.is_defined() == wanted,
            "model" | "group" => is_in_model_hierarchy(prim, name) == wanted,
            "kind" => prim
                .text_metadata(token!("kind"))
                .is_some_and(|kind| any(&|each| kind == each || !strict && kind_is(&kind, each))),
            "specifier" => any(&|each| each == prim.specifier().keyword()),
            "isa" => any(&|each| prim.is_a(Token::new(each)) && (!strict || prim.type_name() == each)),
            "hasAPI" => prim.api_schemas().iter().any(|applied| {
                let (schema, instance) = applied.split_once(':').unwrap_or((applied, ""));
                any(&|each| each == schema) && keyword("instanceName").is_none_or(|wanted| wanted == instance)
            }),
            "variant" => {
                let sets = prim.variant_sets();
                keywords.iter().all(|(name, glob)| {
                    let selected = sets.iter().find(|set| set.name == name.as_str()).and_then(|set| set.selected);
                    glob_matches(glob, &selected.unwrap_or_default())
                })
            }
            _ => false,
        }
    }
}
