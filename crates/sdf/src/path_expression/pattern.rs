//! One path pattern, such as `/World//Crate_*{isa:Mesh}`.

use std::fmt;

use super::Predicate;
use crate::{Element, Path, Token};

#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    pub prefix: Prefix,
    pub steps: Vec<Step>,
    /// What follows a `.`. Such a pattern matches no prim.
    pub property: Option<Segment>,
}

/// The plain names that a pattern starts with.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prefix {
    /// For a relative path, how many `..` it starts with.
    pub(super) ups: Option<usize>,
    pub(super) names: Vec<Token>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// `//`: any number of names.
    Stretch,
    Name(Segment),
}

/// What one name must satisfy. An empty glob takes any name.
#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    pub glob: String,
    pub predicate: Option<Predicate>,
}

impl Prefix {
    /// `None` if it leads above the root.
    pub fn at(&self, anchor: Path) -> Option<Path> {
        let start = self.ups.map_or(Some(Path::root()), |ups| anchor.ancestors().nth(ups))?;
        Some(self.names.iter().copied().fold(start, Path::child))
    }

    /// `None` for a relative path.
    pub fn absolute(&self) -> Option<Path> {
        self.at(Path::root()).filter(|_| self.ups.is_none())
    }
}

impl From<Path> for Prefix {
    fn from(path: Path) -> Self {
        let name = |element| if let Element::Prim(name) = element { Some(name) } else { None };
        Self { ups: None, names: path.elements().filter_map(name).collect() }
    }
}

impl Pattern {
    pub(super) fn everything() -> Self {
        Self { prefix: Prefix::default(), steps: vec![Step::Stretch], property: None }
    }

    pub(super) fn starts_anywhere(&self) -> bool {
        self.prefix == Prefix::default() && self.steps.first() == Some(&Step::Stretch)
    }

    pub(super) fn is_everything(&self) -> bool {
        self.starts_anywhere() && self.steps.len() == 1 && self.property.is_none()
    }

    pub fn predicates(&self) -> impl Iterator<Item = &Predicate> {
        let names = self.steps.iter().filter_map(|step| if let Step::Name(name) = step { Some(name) } else { None });
        names.chain(&self.property).filter_map(|segment| segment.predicate.as_ref())
    }
}

impl fmt::Display for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ups = std::iter::repeat_n("..", self.ups.unwrap_or(0));
        let text = ups.chain(self.names.iter().map(|name| name.as_str())).collect::<Vec<_>>().join("/");
        match self.ups {
            None => write!(f, "/{text}"),
            Some(_) => f.write_str(if text.is_empty() { "." } else { &text }),
        }
    }
}

impl fmt::Display for Segment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.glob)?;
        self.predicate.iter().try_for_each(|predicate| write!(f, "{{{predicate}}}"))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.prefix.to_string();
        if text == "." && matches!(self.steps.first(), Some(Step::Name(_))) {
            text.clear();
        }
        for step in &self.steps {
            if !text.is_empty() && !text.ends_with('/') {
                text.push('/');
            }
            match step {
                Step::Stretch => text.push('/'),
                Step::Name(segment) => text.push_str(&segment.to_string()),
            }
        }
        f.write_str(&text)?;
        self.property.iter().try_for_each(|property| write!(f, ".{property}"))
    }
}
