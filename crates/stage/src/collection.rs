//! Which prims a `CollectionAPI` collection holds.

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_sdf::path_expression::{Call, MAX_TERMS, PathExpression};
use usdlook_sdf::{Path, Token};

use crate::{MatchProgress, Prim, Stage, Time, path_expression};

/// Collections that include or refer to one another deeper than this are cut short.
const DEEPEST: usize = 64;

/// What a collection says of a path that it names.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Membership {
    Exclude,
    Only,
    WithDescendants,
}

pub struct Collection {
    rules: FxHashMap<Path, Membership>,
    /// Where there is one, it decides alone.
    expression: Option<PathExpression>,
    invalid_call: Option<Call>,
}

/// The prim and instance name of a path such as `/Set.collection:props`.
fn split(stage: &Stage, path: Path) -> Option<(Prim<'_>, &'static str)> {
    let name = path.is_property().then(|| path.name().as_str())?.strip_prefix("collection:")?;
    let is_part = matches!(
        name.rsplit(':').next()?,
        "mode" | "includes" | "excludes" | "expansionRule" | "includeRoot" | "membershipExpression"
    );
    Some((stage.prim(path.prim_path()).filter(|_| !is_part)?, name))
}

fn part(name: &str, part: &str) -> Token {
    Token::new(&format!("collection:{name}:{part}"))
}

impl Collection {
    /// Whether `path` names a collection that its prim applies.
    pub fn exists(stage: &Stage, path: Path) -> bool {
        split(stage, path).is_some_and(|(prim, name)| prim.has_api(Token::new(&format!("CollectionAPI:{name}"))))
    }

    pub fn at(stage: &Stage, path: Path) -> Option<Self> {
        let (prim, name) = split(stage, path).filter(|_| Self::exists(stage, path))?;
        let mut rules = FxHashMap::default();
        let mode = prim.attribute(part(name, "mode")).and_then(|mode| mode.token(Time::Default)).unwrap_or_default();
        if mode != "expression" {
            gather_rules(prim, name, &mut vec![path], &mut FxHashMap::default(), &mut rules);
        }
        let by_expression = rules.is_empty() && mode != "relationship";
        let expression = by_expression.then(|| References::default().expression_of(prim, name)).flatten();
        let invalid_call = expression.as_ref().and_then(path_expression::invalid_call).cloned();
        Some(Self { rules, expression: expression.filter(|_| invalid_call.is_none()), invalid_call })
    }

    /// The prims that an anchored expression matches. It fails with a predicate that USD cannot evaluate.
    pub fn of_expression(expression: PathExpression) -> Result<Self, Call> {
        match path_expression::invalid_call(&expression) {
            Some(call) => Err(call.clone()),
            None => Ok(Self { rules: Rules::default(), expression: Some(expression), invalid_call: None }),
        }
    }

    /// A predicate of the membership expression at `path` that USD cannot evaluate, which leaves the collection empty.
    pub fn invalid_call(stage: &Stage, path: Path) -> Option<Call> {
        let (prim, name) = split(stage, path)?;
        prim.attribute(part(name, "membershipExpression"))?;
        Self::at(stage, path)?.invalid_call
    }

    pub fn contains(&self, prim: Prim) -> bool {
        if let Some(expression) = &self.expression {
            return path_expression::matches(expression, prim);
        }
        let decides = |path: Path| match self.rules.get(&path)? {
            Membership::Exclude => Some(false),
            Membership::Only if path != prim.path() => None,
            _ => Some(true),
        };
        prim.path().ancestors().find_map(decides).unwrap_or(false)
    }

    /// The paths that it includes or excludes, in no fixed order. None if it has an expression.
    pub fn named_paths(&self) -> impl Iterator<Item = (Path, Membership)> {
        self.rules.iter().map(|(&path, &membership)| (path, membership))
    }

    /// If it has an expression, how far the path to `top` has matched. Two prims with equal progress and the same
    /// prims below them have the same members among those.
    pub fn progress_at(&self, top: Prim) -> Option<Vec<MatchProgress>> {
        let mut progress = Vec::new();
        path_expression::gather_progress(self.expression.as_ref()?, top, &mut progress);
        Some(progress)
    }

    /// Every member is at or below one of these; `None` for an expression, which may match anywhere.
    pub fn roots(&self) -> Option<impl Iterator<Item = Path>> {
        let included = self.rules.iter().filter(|(_, rule)| **rule != Membership::Exclude).map(|(path, _)| *path);
        self.expression.is_none().then_some(included)
    }
}

type Rules = FxHashMap<Path, Membership>;

fn gather_rules(prim: Prim, name: &str, open: &mut Vec<Path>, known: &mut FxHashMap<Path, Rules>, rules: &mut Rules) {
    let value = |each| prim.attribute(part(name, each)).and_then(|attribute| attribute.value(Time::Default));
    let targets = |each| {
        prim.relationship(part(name, each)).into_iter().flat_map(|list| list.targets()).map(|target| target.path)
    };
    let only = value("expansionRule").and_then(|rule| rule.as_text()).is_some_and(|rule| rule == "explicitOnly");
    let include_root = !only && value("includeRoot").and_then(|flag| flag.as_bool()) == Some(true);
    for path in targets("includes").chain(include_root.then(Path::root)) {
        let Some((inner_prim, inner_name)) = split(prim.stage(), path) else {
            rules.insert(path, if only { Membership::Only } else { Membership::WithDescendants });
            continue;
        };
        if !known.contains_key(&path) && !open.contains(&path) && open.len() < DEEPEST {
            let mut inner = Rules::default();
            open.push(path);
            gather_rules(inner_prim, inner_name, open, known, &mut inner);
            open.pop();
            known.insert(path, inner);
        }
        rules.extend(known.get(&path).into_iter().flatten());
    }
    rules.extend(targets("excludes").map(|path| (path, Membership::Exclude)));
}

/// Follows the references from one membership expression to others.
#[derive(Default)]
struct References {
    open: FxHashSet<Path>,
    followed: usize,
}

impl References {
    fn expression_of(&mut self, prim: Prim, name: &str) -> Option<PathExpression> {
        let attribute = prim.attribute(part(name, "membershipExpression"))?;
        let expression = attribute.expression(Time::Default).ok()??;
        self.followed += 1;
        if self.followed > MAX_TERMS || self.open.len() >= DEEPEST || !self.open.insert(attribute.path()) {
            return None;
        }
        let resolved = expression.resolve(&mut |reference| {
            let PathExpression::Reference(owner, name) = reference else { return None };
            let owner = owner.as_ref().map_or(Some(prim), |owner| prim.stage().prim(owner.absolute()?));
            Some(owner.and_then(|owner| self.expression_of(owner, name)).unwrap_or(PathExpression::Nothing))
        });
        self.open.remove(&attribute.path());
        resolved.ok()
    }
}
