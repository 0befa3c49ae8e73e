//! One path pattern, such as `/World//Crate_*{isa:Mesh}`.

use std::fmt;

use usdlook_sdf::{Path, Token, is_identifier};

use super::predicate::Predicate;
use crate::Prim;

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    /// The leading names that are plain.
    prefix: Path,
    steps: Vec<Step>,
    /// What follows a `.`. Such a pattern matches no prim.
    property: Option<String>,
}

#[derive(Clone, Debug)]
enum Step {
    /// `//`: any number of names.
    Stretch,
    Name {
        glob: String,
        predicate: Option<(String, Predicate)>,
    },
}

/// Splits at each `separator` outside braces and brackets.
fn split_outside(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut nesting = 0;
    text.split(move |c: char| {
        nesting += i32::from("{[".contains(c)) - i32::from("}]".contains(c));
        nesting == 0 && c == separator
    })
}

impl Pattern {
    pub(super) fn parse(text: &str, anchor: Path) -> Option<Self> {
        let mut pattern = Self { prefix: anchor, steps: Vec::new(), property: None };
        let mut parts: Vec<&str> = split_outside(text, '/').collect();
        if text.starts_with('/') {
            pattern.prefix = Path::root();
            parts.remove(0);
        }
        if parts.last() == Some(&"") {
            parts.pop().filter(|_| !text.is_empty())?;
        }
        for part in parts {
            let (name, property) = match split_outside(part, '.').collect::<Vec<_>>()[..] {
                _ if part == "." => continue,
                _ if part == ".." => {
                    pattern.prefix = pattern.prefix.parent()?;
                    continue;
                }
                [name] => (name, None),
                [name, property] => (name, Some(property.to_owned())),
                _ => return None,
            };
            match name.split_once('{') {
                None if name.is_empty() => pattern.steps.extend(property.is_none().then_some(Step::Stretch)),
                None if pattern.steps.is_empty() && is_identifier(name) => {
                    pattern.prefix = pattern.prefix.child(Token::new(name))
                }
                None => pattern.steps.push(Step::Name { glob: name.to_owned(), predicate: None }),
                Some((glob, source)) => {
                    let source = source.strip_suffix('}')?;
                    let predicate = Some((source.to_owned(), Predicate::parse(source)?));
                    pattern.steps.push(Step::Name { glob: glob.to_owned(), predicate });
                }
            }
            pattern.property = property;
        }
        Some(pattern)
    }

    pub(super) fn translate(self, map: &dyn Fn(Path) -> Option<Path>) -> Option<Self> {
        let anywhere = self.prefix.is_root() && matches!(self.steps.first(), Some(Step::Stretch));
        Some(Self { prefix: if anywhere { self.prefix } else { map(self.prefix)? }, ..self })
    }

    pub(super) fn matches(&self, prim: Prim) -> bool {
        if self.property.is_some() || !prim.path().starts_with(self.prefix) {
            return false;
        }
        let mut below: Vec<Prim> = prim.ancestors().take(prim.path().prim_depth() - self.prefix.prim_depth()).collect();
        below.reverse();
        // A bare predicate after a stretch may also hold for the prim where the stretch began.
        let start = prim.ancestors().nth(below.len());
        // `reached[n]`: the steps so far can take up exactly `n` prims.
        let mut reached: Vec<bool> = (0..=below.len()).map(|taken| taken == 0).collect();
        let mut after_stretch = false;
        for step in &self.steps {
            let before = reached.clone();
            for taken in 0..=below.len() {
                let last = taken.checked_sub(1);
                reached[taken] = match step {
                    Step::Stretch => before[taken] || last.is_some_and(|last| reached[last]),
                    Step::Name { glob, predicate } => {
                        let in_place = after_stretch && glob.is_empty() && before[taken];
                        let fits = |prim: Prim| {
                            (glob.is_empty() || glob_matches(glob, &prim.name()))
                                && predicate.as_ref().is_none_or(|(_, predicate)| predicate.holds(prim))
                        };
                        (in_place || last.is_some_and(|last| before[last]))
                            && last.map(|last| below[last]).or(start).is_some_and(fits)
                    }
                };
            }
            after_stretch = matches!(step, Step::Stretch);
        }
        reached[below.len()]
    }
}

pub(super) fn glob_matches(glob: &str, name: &str) -> bool {
    if !glob.contains(['*', '?', '[']) {
        return glob == name;
    }
    thread_local! {
        static COMPILED: std::cell::RefCell<rustc_hash::FxHashMap<String, Option<regex_lite::Regex>>> = Default::default();
    }
    COMPILED.with_borrow_mut(|compiled| {
        let regex = compiled.entry(glob.to_owned()).or_insert_with(|| {
            regex_lite::Regex::new(&format!("^{}$", glob.replace('?', ".").replace('*', ".*").replace("[!", "[^"))).ok()
        });
        regex.as_ref().is_some_and(|regex| regex.is_match(name))
    })
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.prefix.to_string();
        for step in &self.steps {
            if !text.ends_with('/') {
                text.push('/');
            }
            match step {
                Step::Stretch => text.push('/'),
                Step::Name { glob, predicate: None } => text.push_str(glob),
                Step::Name { glob, predicate: Some((source, _)) } => text.push_str(&format!("{glob}{{{source}}}")),
            }
        }
        f.write_str(&text)?;
        self.property.iter().try_for_each(|property| write!(f, ".{property}"))
    }
}
