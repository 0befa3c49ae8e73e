//! Which material a prim has, and why, as UsdShade decides it.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use usdlook_sdf::{Path, PropertyKind, Token, reorder, token};
use usdlook_stage::{Collection, Prim, Property, Stage, Target};

/// What a binding is for. A prim with none for a purpose falls back on [`Purpose::ALL`].
#[derive(Clone, Copy, Debug, Eq)]
pub struct Purpose(pub &'static str);

impl PartialEq for Purpose {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        // An empty string points at no memory, which costs glibc's `memcmp` hundreds of cycles.
        self.0.len() == other.0.len() && (self.0.is_empty() || self.0 == other.0)
    }
}

impl Hash for Purpose {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl Purpose {
    pub const ALL: Self = Self("");
    pub const PREVIEW: Self = Self("preview");
    pub const FULL: Self = Self("full");
    /// The purposes that decide what a prim looks like.
    pub const VISUAL: [Self; 3] = [Self::ALL, Self::PREVIEW, Self::FULL];
}

/// What the name of a binding relationship says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BindingName {
    pub purpose: Purpose,
    pub by_collection: bool,
}

impl BindingName {
    /// Reads `material:binding[:PURPOSE]` and `material:binding:collection[:PURPOSE]:NAME`.
    pub fn parse(name: Token) -> Option<Self> {
        let rest = name.as_str().strip_prefix("material:binding")?;
        if rest.is_empty() {
            return Some(Self { purpose: Purpose::ALL, by_collection: false });
        }
        let rest = rest.strip_prefix(':')?;
        Some(match rest.strip_prefix("collection:") {
            Some(rest) => {
                Self { purpose: Purpose(rest.split_once(':').map_or("", |(purpose, _)| purpose)), by_collection: true }
            }
            None => Self { purpose: Purpose(rest), by_collection: false },
        })
    }
}

/// A well-formed binding. Its material need not exist.
#[derive(Clone, Copy)]
pub struct Binding<'s> {
    pub relationship: Property<'s>,
    pub purpose: Purpose,
    pub material: Target<'s>,
    pub collection: Option<Target<'s>>,
    pub stronger_than_descendants: bool,
    /// The prim that it names as its material, of whatever type.
    pub target: Option<Prim<'s>>,
}

impl<'s> Binding<'s> {
    /// `None` for a property that binds nothing: not a binding, no target, or the wrong number of them.
    pub fn read(relationship: Property<'s>) -> Option<Self> {
        if relationship.kind() != PropertyKind::Relationship {
            return None;
        }
        let name = BindingName::parse(relationship.name())?;
        let targets = relationship.forwarded_targets();
        let (material, collection) = match targets[..] {
            [material] if !name.by_collection => (material, None),
            [collection, material] | [material, collection] if name.by_collection && collection.path.is_property() => {
                (material, Some(collection))
            }
            _ => return None,
        };
        let stronger_than_descendants = is_stronger_than_descendants(relationship);
        material.path.is_prim().then(|| Self {
            relationship,
            purpose: name.purpose,
            material,
            collection,
            stronger_than_descendants,
            target: relationship.prim.stage().prim(material.path),
        })
    }

    /// The target, if it is a Material. A binding to anything else still wins, and leaves its prims without one.
    pub fn material(&self) -> Option<Prim<'s>> {
        self.target.filter(|prim| is_material(*prim))
    }
}

pub fn is_stronger_than_descendants(binding: Property) -> bool {
    binding.text_metadata(token!("bindMaterialAs")) == Some(token!("strongerThanDescendants"))
}

#[inline]
pub fn is_material(prim: Prim) -> bool {
    prim.is_a(token!("Material"))
}

/// Whether the Material only carries physics properties. Its prims are drawn as if they had none.
pub fn is_physics_only(material: Prim) -> bool {
    material.api_schemas().iter().any(|api| api.starts_with("Phys"))
        && !material.children().any(crate::is_shader)
        && crate::surface_outputs(material).all(|output| output.targets().is_empty())
}

/// Whether a renderer asks for this prim's material.
pub fn can_be_bound(prim: Prim) -> bool {
    prim.is_gprim() || prim.is_a(token!("GeomSubset"))
}

/// Why a binding won.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingRule {
    Own,
    Inherited,
    Collection,
    /// It beat a binding nearer to the prim.
    StrongerThanDescendants,
}

#[derive(Clone, Copy)]
pub struct Bound<'s> {
    pub binding: Binding<'s>,
    pub rule: BindingRule,
    /// The nearer binding that lost to a stronger one.
    pub overridden: Option<Binding<'s>>,
}

/// The bindings in force at a prim: its own and its ancestors'. Carried down the tree, each is read once.
#[derive(Clone, Default)]
pub struct Bindings<'s>(Option<Arc<Level<'s>>>);

struct Level<'s> {
    prim: Prim<'s>,
    direct: SmallVec<[Binding<'s>; 1]>,
    /// Strongest first.
    by_collection: Vec<Binding<'s>>,
    /// Named as bindings, but binding nothing.
    void: Vec<Property<'s>>,
    collections: OnceLock<Box<Collections>>,
    above: Bindings<'s>,
}

/// The collections of one prim's bindings, indexed so that a prim meets only those that could hold it.
#[derive(Default)]
struct Collections {
    each: Vec<Option<Collection>>,
    by_root: FxHashMap<Path, SmallVec<[usize; 2]>>,
}

impl<'s> Bindings<'s> {
    pub fn at(prim: Prim<'s>) -> Self {
        let line: SmallVec<[Prim; 8]> = prim.ancestors().collect();
        line.into_iter().rev().fold(Self::default(), |above, prim| above.enter(prim))
    }

    /// Every prim of the stage with its bindings, parents first.
    pub fn traverse(stage: &'s Stage) -> impl Iterator<Item = (Prim<'s>, Self)> {
        let mut line = vec![Self::default()];
        stage.traverse().map(move |prim| {
            line.truncate(prim.path().prim_depth());
            let bindings = line.last().map(|above| above.enter(prim)).unwrap_or_default();
            line.push(bindings.clone());
            (prim, bindings)
        })
    }

    /// The bindings at `child`, given those at its parent.
    pub fn enter(&self, child: Prim<'s>) -> Self {
        let named = child.properties_in("material:binding");
        if named.is_empty() {
            return self.clone();
        }
        let (direct, by_collection, void, collections) = Default::default();
        let mut level = Level { prim: child, direct, by_collection, void, collections, above: self.clone() };
        for &property in &named {
            match Binding::read(property) {
                Some(binding) if binding.collection.is_some() => level.by_collection.push(binding),
                Some(binding) => level.direct.push(binding),
                None => level.void.push(property),
            }
        }
        if level.by_collection.len() > 1 {
            sort_as_listed(child, &mut level.by_collection);
        }
        Self(Some(Arc::new(level)))
    }

    /// The properties of `prim`, whose bindings these are, that are named as bindings, each with what it binds.
    pub fn own(&self, prim: Prim<'s>) -> impl Iterator<Item = (Property<'s>, Option<&Binding<'s>>)> {
        self.0.iter().filter(move |level| level.prim == prim).flat_map(|level| {
            let bound = level.direct.iter().chain(&level.by_collection);
            bound
                .map(|binding| (binding.relationship, Some(binding)))
                .chain(level.void.iter().map(|&void| (void, None)))
        })
    }

    fn levels(&self) -> impl Iterator<Item = &Level<'s>> {
        std::iter::successors(self.0.as_deref(), |level| level.above.0.as_deref())
    }

    /// Whether any binding in force is for exactly this purpose.
    pub fn has_purpose(&self, purpose: Purpose) -> bool {
        self.levels()
            .any(|level| level.direct.iter().chain(&level.by_collection).any(|binding| binding.purpose == purpose))
    }

    /// The binding that wins for `prim`, whose bindings these are.
    pub fn resolve(&self, prim: Prim<'s>, purpose: Purpose) -> Option<Bound<'s>> {
        let (&binding, nearer) = self.winner(prim, purpose)?;
        let rule = match binding.collection {
            _ if nearer.is_some() => BindingRule::StrongerThanDescendants,
            Some(_) => BindingRule::Collection,
            None if binding.relationship.prim == prim => BindingRule::Own,
            None => BindingRule::Inherited,
        };
        Some(Bound { binding, rule, overridden: nearer.copied() })
    }

    pub fn material(&self, prim: Prim<'s>, purpose: Purpose) -> Option<Prim<'s>> {
        self.winner(prim, purpose)?.0.material()
    }

    /// The winner, and the nearer binding that it beat.
    fn winner(&self, prim: Prim<'s>, purpose: Purpose) -> Option<(&Binding<'s>, Option<&Binding<'s>>)> {
        let (mut winner, mut beaten) = (None, None);
        for level in self.levels() {
            let wins = |binding: &Binding| {
                binding.purpose == purpose && (winner.is_none() || binding.stronger_than_descendants)
            };
            let direct = level.direct.iter().find(|binding| wins(binding));
            // On one prim a collection binding beats the direct one, whatever its strength.
            let collected = (!level.by_collection.is_empty()).then(|| {
                level.holding(prim).find(|binding| wins(binding) || direct.is_some() && binding.purpose == purpose)
            });
            if let Some(binding) = collected.flatten().or(direct) {
                beaten = winner.replace(binding);
            }
        }
        match winner {
            None if purpose != Purpose::ALL => self.winner(prim, Purpose::ALL),
            _ => winner.map(|winner| (winner, beaten)),
        }
    }
}

impl<'s> Level<'s> {
    /// The collection bindings whose collections hold `prim`, strongest first.
    fn holding(&self, prim: Prim<'s>) -> impl Iterator<Item = &Binding<'s>> {
        let index = self.collections.get_or_init(|| self.index(prim));
        let near = prim.path().ancestors().filter_map(|path| index.by_root.get(&path));
        let mut candidates: SmallVec<[usize; 4]> = near.flatten().copied().collect();
        candidates.sort_unstable();
        let holds = move |&place: &usize| index.each[place].as_ref().is_some_and(|set| set.contains(prim));
        candidates.into_iter().filter(holds).map(|place| &self.by_collection[place])
    }

    fn index(&self, prim: Prim) -> Box<Collections> {
        let mut index = Box::<Collections>::default();
        for (place, binding) in self.by_collection.iter().enumerate() {
            let collection = binding.collection.and_then(|target| Collection::at(prim.stage(), target.path));
            let roots = collection
                .iter()
                .flat_map(|collection| collection.roots().map_or(vec![Path::root()], Iterator::collect));
            roots.for_each(|root| index.by_root.entry(root).or_default().push(place));
            index.each.push(collection);
        }
        index
    }
}

/// USD lists properties in dictionary order, then as `reorder properties` says.
fn sort_as_listed(prim: Prim, bindings: &mut Vec<Binding>) {
    bindings.sort_by(|a, b| dictionary_order(&a.relationship.name(), &b.relationship.name()));
    if let Some(order) = prim.metadata(token!("propertyOrder")).and_then(|(field, _)| field.value.typed()) {
        let named = |binding: &Binding| order.tokens().any(|name| name == binding.relationship.name());
        let (mut first, rest): (Vec<_>, Vec<_>) = bindings.drain(..).partition(named);
        reorder(&mut first, order.tokens(), |binding| binding.relationship.name());
        bindings.extend(first.into_iter().chain(rest));
    }
}

/// Ignores case, and compares runs of digits as numbers.
fn dictionary_order(a: &str, b: &str) -> Ordering {
    fn runs(text: &str) -> impl Iterator<Item = (u8, usize, &[u8])> {
        text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()).map(|run| match run[0] {
            b'0'..=b'9' => {
                let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
                (b'0', digits.len(), digits)
            }
            other => (other.to_ascii_lowercase(), 0, &run[..0]),
        })
    }
    runs(a).cmp(runs(b)).then(a.len().cmp(&b.len())).then(a.cmp(b))
}
