//! Which prims a `CollectionAPI` collection holds.

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_sdf::{Path, Token};

use crate::path_expression::Expression;
use crate::{Prim, Stage, Time};

/// Collections that include or refer to one another deeper than this are cut short.
const DEEPEST: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    Exclude,
    Only,
    WithDescendants,
}

pub struct Collection {
    rules: FxHashMap<Path, Rule>,
    /// Decides only where no path is included or excluded.
    expression: Option<Expression>,
}

/// The prim and instance name of a path such as `/Set.collection:props`.
fn split(stage: &Stage, path: Path) -> Option<(Prim<'_>, &'static str)> {
    let name = path.is_property().then(|| path.name().as_str())?.strip_prefix("collection:")?;
    let is_part = matches!(
        name.rsplit(':').next()?,
        "includes" | "excludes" | "expansionRule" | "includeRoot" | "membershipExpression"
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
        gather_rules(prim, name, &mut vec![path], &mut FxHashMap::default(), &mut rules);
        let expression = rules.is_empty().then(|| expression_of(prim, name, &mut FxHashSet::default())).flatten();
        Some(Self { rules, expression })
    }

    pub fn contains(&self, prim: Prim) -> bool {
        if let Some(expression) = &self.expression {
            return expression.matches(prim);
        }
        let decides = |path: Path| match self.rules.get(&path)? {
            Rule::Exclude => Some(false),
            Rule::Only if path != prim.path() => None,
            _ => Some(true),
        };
        prim.path().ancestors().find_map(decides).unwrap_or(false)
    }

    /// Every member is at or below one of these; `None` for an expression, which may match anywhere.
    pub fn roots(&self) -> Option<impl Iterator<Item = Path>> {
        let included = self.rules.iter().filter(|(_, rule)| **rule != Rule::Exclude).map(|(path, _)| *path);
        self.expression.is_none().then_some(included)
    }
}

type Rules = FxHashMap<Path, Rule>;

fn gather_rules(prim: Prim, name: &str, open: &mut Vec<Path>, known: &mut FxHashMap<Path, Rules>, rules: &mut Rules) {
    let value = |each| prim.attribute(part(name, each)).and_then(|attribute| attribute.value(Time::Default));
    let targets = |each| {
        prim.relationship(part(name, each)).into_iter().flat_map(|list| list.targets()).map(|target| target.path)
    };
    let only = value("expansionRule").and_then(|rule| rule.as_text()).is_some_and(|rule| rule == "explicitOnly");
    let include_root = !only && value("includeRoot").and_then(|flag| flag.as_bool()) == Some(true);
    for path in targets("includes").chain(include_root.then(Path::root)) {
        let Some((inner_prim, inner_name)) = split(prim.stage(), path) else {
            rules.insert(path, if only { Rule::Only } else { Rule::WithDescendants });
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
    rules.extend(targets("excludes").map(|path| (path, Rule::Exclude)));
}

fn expression_of(prim: Prim, name: &str, open: &mut FxHashSet<Path>) -> Option<Expression> {
    let attribute = prim.attribute(part(name, "membershipExpression"))?;
    if open.len() >= DEEPEST || !open.insert(attribute.path()) {
        return None;
    }
    let expression = Expression::parse(&attribute.value(Time::Default)?.as_text()?, prim.path());
    let resolved = expression.map(|expression| {
        expression.resolve(&mut |owner, name| {
            let owner = owner.map_or(Some(prim), |path| prim.stage().prim(path));
            Some(owner.and_then(|owner| expression_of(owner, name, open)).unwrap_or(Expression::Nothing))
        })
    });
    open.remove(&attribute.path());
    resolved
}
