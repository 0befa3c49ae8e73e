//! Compares two layers spec by spec.

use std::fmt::Debug;

use usdlook_sdf::{
    Arcs, Field, LayerData, ListItem, ListOp, Path, PrimId, PropertySpec, Reference, Token, ValueRef, field,
};

use crate::transfer::Transfer;

/// A field of a spec in which two layers differ. The field is `spec` where only one has the spec.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Difference {
    pub path: Path,
    pub field: &'static str,
}

/// Equality under which NaN is itself.
fn same<T: PartialEq + Debug>(a: T, b: T) -> bool {
    a == b || format!("{a:?}") == format!("{b:?}")
}

/// The list with each value replaced.
fn mapped<T>(list: &ListOp<T>, map: impl Fn(&T) -> T) -> ListOp<T> {
    let item = |item: &ListItem<T>| ListItem { kind: item.kind, value: map(&item.value), span: item.span };
    ListOp { explicit: list.explicit, items: list.items.iter().map(item).collect() }
}

fn items<T>(list: &ListOp<T>) -> (bool, Vec<Vec<&T>>) {
    let of_kind = |kind| list.of_kind(kind).map(|item| &item.value).collect();
    (list.explicit, if list.items.is_empty() { Vec::new() } else { usdlook_sdf::ListOpKind::ALL.map(of_kind).into() })
}

/// Whether the lists do the same. The order of their items counts only within one kind.
fn same_items<T: PartialEq>(a: &ListOp<T>, b: &ListOp<T>) -> bool {
    let is_identical = a.explicit == b.explicit
        && a.items.len() == b.items.len()
        && a.items.iter().zip(&b.items).all(|(a, b)| a.kind == b.kind && a.value == b.value);
    is_identical || items(a) == items(b)
}

/// Whether the specs agree in the fields whose names are `wanted`.
fn same_fields(a: &[Field], b: &[Field], wanted: impl Fn(Token) -> bool) -> bool {
    use usdlook_sdf::Value::ListOp;
    let same_field = |a: &Field, b: &Field| match (&a.value, &b.value) {
        (ListOp(a), ListOp(b)) => same_items(a, b),
        (a, b) => same(a, b),
    };
    let is_in = |fields: &[Field], one: &Field| field(fields, one.name).is_some_and(|other| same_field(one, other));
    a.iter().filter(|one| wanted(one.name)).all(|one| is_in(b, one))
        && b.iter().filter(|one| wanted(one.name)).all(|one| field(a, one.name).is_some())
}

/// Everything in which the layers differ, whatever their formats. A value that cannot be decoded differs.
pub fn compare_layers(old: &LayerData, new: &LayerData) -> Vec<Difference> {
    let mut comparison = Comparison { old, new, transfer: None, differences: Vec::new() };
    let sublayers =
        |layer: &LayerData| layer.sublayers().iter().map(|sub| (sub.asset.clone(), sub.offset)).collect::<Vec<_>>();
    comparison.check(Path::root(), [("subLayers", same(sublayers(old), sublayers(new)))]);
    let mut shared = 0;
    for (id, spec) in old.prims() {
        // Most specs keep their place, which spares looking their paths up.
        let has_kept_place = (id.0 as usize) < new.prims().len() && new.prim(id).path == spec.path;
        match if has_kept_place { Some(id) } else { new.prim_at(spec.path) } {
            Some(other) => {
                comparison.prims(id, other);
                shared += 1;
            }
            None => comparison.check(spec.path, [("spec", false)]),
        }
    }
    if shared < new.prims().len() {
        for (_, spec) in new.prims() {
            comparison.check(spec.path, [("spec", old.prim_at(spec.path).is_some())]);
        }
    }
    comparison.differences
}

/// The attribute or relationship that a layer has at `path`.
pub(crate) fn property_at(layer: &LayerData, path: Path) -> Option<&PropertySpec> {
    layer.property(layer.prim_at(path.prim_path())?, path.name())
}

/// In what the property at `path` of `old` differs from the one called `name` beside it in `new`, if both are there.
pub(crate) fn compare_renamed(old: &LayerData, new: &LayerData, path: Path, name: Token) -> Vec<Difference> {
    let renamed = path.prim_path().property(name);
    let mut comparison = Comparison { old, new, transfer: None, differences: Vec::new() };
    if let (Some(before), Some(after)) = (property_at(old, path), property_at(new, renamed)) {
        comparison.check(renamed, comparison.properties(before, after));
    }
    comparison.differences
}

/// In what the specs that a move or a copy has put into `new` differ from those that it took from `old`.
pub(crate) fn compare_transferred(old: &LayerData, new: &LayerData, transfer: Transfer) -> Vec<Difference> {
    let Transfer { from, to, .. } = transfer;
    let mut comparison = Comparison { old, new, transfer: Some(transfer), differences: Vec::new() };
    if from.is_property() {
        match (property_at(old, from), property_at(new, to)) {
            (Some(before), Some(after)) => comparison.check(from, comparison.properties(before, after)),
            _ => comparison.check(from, [("spec", false)]),
        }
        return comparison.differences;
    }
    let mut pending = Vec::from_iter(old.prim_at(from));
    while let Some(id) = pending.pop() {
        let spec = old.prim(id);
        match spec.path.replace_prefix(from, to).and_then(|path| new.prim_at(path)) {
            Some(other) => comparison.prims(id, other),
            None => comparison.check(spec.path, [("spec", false)]),
        }
        pending.extend(&spec.children);
        pending.extend(spec.arcs.iter().flat_map(|arcs| &arcs.variant_sets).flat_map(|set| &set.variants));
    }
    comparison.differences
}

struct Comparison<'a> {
    old: &'a LayerData,
    new: &'a LayerData,
    /// How the specs of `old` that are compared came into `new`, unless they kept their paths.
    transfer: Option<Transfer>,
    differences: Vec<Difference>,
}

impl Comparison<'_> {
    fn check(&mut self, path: Path, fields: impl IntoIterator<Item = (&'static str, bool)>) {
        self.differences
            .extend(fields.into_iter().filter(|field| !field.1).map(|(field, _)| Difference { path, field }));
    }

    fn same_paths(&self, old: &ListOp<Path>, new: &ListOp<Path>) -> bool {
        match self.transfer {
            Some(transfer) => same_items(&mapped(old, |&path| transfer.target(path)), new),
            None => same_items(old, new),
        }
    }

    fn same_references(&self, old: &ListOp<Reference>, new: &ListOp<Reference>) -> bool {
        let Some(transfer) = self.transfer else { return same(items(old), items(new)) };
        let expected = mapped(old, |reference| {
            let mut expected = reference.clone();
            if reference.asset.is_empty() {
                expected.prim = reference.prim.map(|prim| transfer.target(prim));
            }
            expected
        });
        same(items(&expected), items(new))
    }

    fn same_children(&self, old: &[PrimId], new: &[PrimId]) -> bool {
        if old.iter().map(|&id| self.old.prim(id).path).eq(new.iter().map(|&id| self.new.prim(id).path)) {
            return true;
        }
        // Added and removed children are differences of their own, so only the order of the others counts here.
        let shared = |layer: &LayerData, children: &[PrimId], other: &LayerData| -> Vec<Token> {
            let paths = children.iter().map(|&id| layer.prim(id).path);
            paths.filter(|&path| self.transfer.is_some() || other.prim_at(path).is_some()).map(Path::name).collect()
        };
        shared(self.old, old, self.new) == shared(self.new, new, self.old)
    }

    fn prims(&mut self, old_id: PrimId, new_id: PrimId) {
        let (old, new) = (self.old, self.new);
        let (a, b, no_arcs) = (old.prim(old_id), new.prim(new_id), Arcs::default());
        let (x, y) = (a.arcs.as_deref().unwrap_or(&no_arcs), b.arcs.as_deref().unwrap_or(&no_arcs));
        let selections = |arcs: &Arcs| -> std::collections::BTreeMap<Token, Token> {
            arcs.variant_selections.iter().map(|selection| (selection.set, selection.choice)).collect()
        };
        let relocates =
            |arcs: &Arcs| arcs.relocates.iter().map(|entry| (entry.source, entry.target)).collect::<Vec<_>>();
        let fields = [
            ("specifier", a.specifier == b.specifier),
            ("typeName", a.type_name == b.type_name),
            (
                "metadata",
                (a.active, a.instanceable) == (b.active, b.instanceable)
                    && same_fields(&a.metadata, &b.metadata, |name| name != "clips"),
            ),
            ("clips", same_fields(&a.metadata, &b.metadata, |name| name == "clips")),
            ("apiSchemas", same_items(&a.api_schemas, &b.api_schemas)),
            ("references", self.same_references(&x.references, &y.references)),
            ("payload", self.same_references(&x.payloads, &y.payloads)),
            ("inherits", self.same_paths(&x.inherits, &y.inherits)),
            ("specializes", self.same_paths(&x.specializes, &y.specializes)),
            ("variantSets", same_items(&x.variant_set_names, &y.variant_set_names)),
            ("variants", selections(x) == selections(y)),
            ("relocates", relocates(x) == relocates(y)),
            ("children", self.same_children(&a.children, &b.children)),
        ];
        self.check(a.path, fields);
        for property in old.properties(old_id) {
            // Making the path costs more than comparing the properties.
            let path = || a.path.property(property.name);
            match new.property(new_id, property.name).map(|other| self.properties(property, other)) {
                Some(fields) if fields.iter().all(|field| field.1) => {}
                Some(fields) => self.check(path(), fields),
                None => self.check(path(), [("spec", false)]),
            }
        }
        for added in new.properties(new_id).iter().filter(|property| old.property(old_id, property.name).is_none()) {
            self.check(a.path.property(added.name), [("spec", false)]);
        }
    }

    fn values(&self, a: ValueRef, b: ValueRef) -> bool {
        matches!((self.old.value(a), self.new.value(b)), (Ok(a), Ok(b)) if same(&a, &b))
    }

    fn properties(&self, a: &PropertySpec, b: &PropertySpec) -> [(&'static str, bool); 6] {
        fn samples(spec: &PropertySpec) -> &[(f64, ValueRef)] {
            spec.animation.as_ref().and_then(|animation| animation.samples.as_deref()).unwrap_or_default()
        }
        fn spline(spec: &PropertySpec) -> Option<&usdlook_sdf::Spline> {
            spec.animation.as_ref()?.spline.as_ref()
        }
        let same_sample = |(a, b): (&(f64, ValueRef), &(f64, ValueRef))| same(a.0, b.0) && self.values(a.1, b.1);
        let same_default = a.default.zip(b.default).map(|(a, b)| self.values(a, b));
        [
            ("declaration", (a.kind, a.type_name, a.custom, a.uniform) == (b.kind, b.type_name, b.custom, b.uniform)),
            ("default", same_default.unwrap_or(a.default.is_none() && b.default.is_none())),
            ("timeSamples", samples(a).len() == samples(b).len() && samples(a).iter().zip(samples(b)).all(same_sample)),
            ("spline", same(spline(a), spline(b))),
            ("targets", self.same_paths(&a.targets, &b.targets)),
            ("metadata", same_fields(&a.metadata, &b.metadata, |_| true)),
        ]
    }
}
