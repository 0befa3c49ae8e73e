//! A composed attribute or relationship. Its value is in [`crate::value`].

use smallvec::SmallVec;
use usdlook_diagnostic::{Location, Span};
use usdlook_sdf::{Field, ListItem, ListOpKind, Path, PropertyKind, Token, ValueType, field};

use crate::{Prim, PropertyOpinion};

#[derive(Clone, Copy)]
pub struct Property<'s> {
    pub prim: Prim<'s>,
    /// It decides the kind and the type.
    pub strongest: PropertyOpinion<'s>,
}

/// A relationship's target or an attribute's connection.
#[derive(Clone, Copy)]
pub struct Target<'s> {
    pub path: Path,
    pub opinion: PropertyOpinion<'s>,
    pub span: Span,
}

impl Target<'_> {
    pub fn location(&self) -> Location {
        self.opinion.at(self.span)
    }
}

pub type Targets<'s> = SmallVec<[Target<'s>; 1]>;

impl<'s> Property<'s> {
    #[inline]
    pub fn name(self) -> Token {
        self.strongest.spec.name
    }

    pub fn path(self) -> Path {
        self.prim.path().property(self.name())
    }

    #[inline]
    pub fn kind(self) -> PropertyKind {
        self.strongest.spec.kind
    }

    pub fn type_name(self) -> Token {
        self.strongest.spec.type_name
    }

    #[inline]
    pub fn ty(self) -> Option<ValueType> {
        self.strongest.spec.ty
    }

    /// The name in the strongest spec.
    pub fn location(self) -> Location {
        self.strongest.location()
    }

    /// The property stack, strongest first, of either kind.
    #[inline]
    pub fn opinions(self) -> impl DoubleEndedIterator<Item = PropertyOpinion<'s>> {
        let (strongest, weaker) = (self.strongest, self.prim.opinions_after(self.strongest.owner));
        std::iter::once(strongest).chain(weaker.filter_map(move |opinion| opinion.property(strongest.spec.name)))
    }

    /// Whether a statement of it was rejected, so that nothing is to be concluded from what it lacks.
    pub fn is_damaged(self) -> bool {
        self.opinions().any(|opinion| opinion.spec.damaged)
    }

    /// The strongest opinion on a metadata field.
    pub fn metadata(self, name: Token) -> Option<(&'s Field, PropertyOpinion<'s>)> {
        if self.prim.data.opinions.len() == 1 {
            return Some((field(&self.strongest.spec.metadata, name)?, self.strongest));
        }
        self.opinions().find_map(|opinion| Some((field(&opinion.spec.metadata, name)?, opinion)))
    }

    pub fn text_metadata(self, name: Token) -> Option<Token> {
        self.metadata(name)?.0.value.typed()?.as_token()
    }

    fn targeting(self) -> impl DoubleEndedIterator<Item = PropertyOpinion<'s>> {
        self.opinions().filter(move |opinion| opinion.spec.kind == self.kind() && opinion.spec.targets.is_authored())
    }

    /// The composed targets or connections, as paths of the stage.
    pub fn targets(self) -> Targets<'s> {
        let on_stage = |opinion: PropertyOpinion<'s>, item: &ListItem<Path>| {
            Some(Target { path: opinion.owner.to_stage(item.value)?, opinion, span: item.span })
        };
        let own = &self.strongest.spec.targets;
        match (own.explicit, own.items.as_slice()) {
            (true, [only]) => return on_stage(self.strongest, only).map(|only| [only].into()).unwrap_or_default(),
            (_, []) if self.prim.data.opinions.len() == 1 => return Targets::new(),
            _ => {}
        }
        let mut targets = Vec::new();
        for opinion in self.targeting().rev() {
            opinion.spec.targets.apply(&mut targets, |item| on_stage(opinion, item), |target| target.path);
        }
        targets.into()
    }

    /// Whether it has a target, be it only one that is [dropped](Self::dropped_targets).
    pub fn names_a_target(self) -> bool {
        !self.targets().is_empty() || !self.dropped_targets().is_empty()
    }

    /// The targets that would count but lie outside what their arcs bring to the stage, with paths as authored.
    pub fn dropped_targets(self) -> Targets<'s> {
        let mut dropped = Targets::new();
        let (own, owner) = (&self.strongest.spec.targets, self.strongest.owner);
        if self.prim.graph().nodes.len() == 1 || own.explicit && own.items.iter().all(|item| owner.carries(item.value))
        {
            return dropped;
        }
        for opinion in self.targeting() {
            let added = opinion
                .spec
                .targets
                .items
                .iter()
                .filter(|item| !matches!(item.kind, ListOpKind::Delete | ListOpKind::Reorder));
            let lost = added.filter(|item| !opinion.owner.carries(item.value));
            dropped.extend(lost.map(|item| Target { path: item.value, opinion, span: item.span }));
            if opinion.spec.targets.explicit {
                break;
            }
        }
        dropped
    }

    /// The targets, with each that is itself a relationship replaced by its own.
    pub fn forwarded_targets(self) -> Targets<'s> {
        let direct = self.targets();
        if !direct.iter().any(|target| target.path.is_property()) {
            return direct;
        }
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending: Vec<Target> = direct.into_iter().rev().collect();
        let mut forwarded = Targets::new();
        while let Some(target) = pending.pop() {
            if !seen.insert(target.path) {
                continue;
            }
            match self.prim.stage.property(target.path).filter(|next| next.kind() == PropertyKind::Relationship) {
                Some(next) => pending.extend(next.targets().into_iter().rev()),
                None => forwarded.push(target),
            }
        }
        forwarded
    }
}

impl PartialEq for Property<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.prim == other.prim && self.name() == other.name()
    }
}

impl std::fmt::Debug for Property<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.path().fmt(f)
    }
}
