//! Finds the differences between two sides, and gathers those that have one cause.

use std::collections::{BTreeSet, HashMap, HashSet};

use rayon::prelude::*;
use usdlook_material::{Binding, Purpose};
use usdlook_sdf::{Path, Token};
use usdlook_stage::{Asset, Prim, SharedMap, Time};

use super::settings::{Identity, Setting, Settings, value_of};
use super::snapshot::{Drawn, Side};
use super::{Change, DIFF_VERSION, Diff, Kind, Subject};
use crate::report::relative_name;

const EXAMPLES: usize = 5;

/// A name with its old and its new setting.
type Difference = (String, [Option<Setting>; 2]);

struct Comparer<'a> {
    sides: [&'a Side; 2],
    same_files: SharedMap<(Asset, Asset), bool>,
}

/// What makes changes one: all that they say, and where they have no line, the name of their material.
type Cause = (Kind, String, [Option<String>; 3], Option<u32>, Token);

#[derive(Default)]
struct Gathered {
    changes: Vec<Change>,
    by_cause: HashMap<Cause, usize>,
    /// For each change, the prims that it reaches.
    reached: Vec<HashSet<Path>>,
}

pub(crate) fn compare(old: &Side, new: &Side) -> Diff {
    let comparer = Comparer { sides: [old, new], same_files: SharedMap::default() };
    let (before, after) = rayon::join(|| old.snapshot(), || new.snapshot());
    let mut unmatched: HashMap<Path, Drawn> = before.drawn.iter().copied().collect();
    let mut drawn: Vec<_> =
        after.drawn.iter().map(|&(path, now)| (path, [unmatched.remove(&path), Some(now)])).collect();
    drawn.extend(
        before
            .drawn
            .iter()
            .filter(|(path, _)| unmatched.contains_key(path))
            .map(|&(path, then)| (path, [Some(then), None])),
    );

    let mut users: HashMap<Path, Vec<Path>> = HashMap::new();
    for &(prim, [then, now]) in &drawn {
        let bound = now.or(then).into_iter().flat_map(|drawn| drawn.bindings).flatten();
        for material in bound.map(|binding| binding.material.path).collect::<BTreeSet<_>>() {
            users.entry(material).or_default().push(prim);
        }
    }
    let names: Vec<&String> =
        before.materials.keys().chain(after.materials.keys()).collect::<BTreeSet<_>>().into_iter().collect();
    let materials: Vec<_> =
        names.into_iter().map(|name| [&before, &after].map(|side| side.materials.get(name).copied())).collect();
    let differences: Vec<_> = materials.par_iter().map(|&pair| comparer.materials(pair)).collect();

    let mut gathered = Gathered::default();
    for (pair, differences) in materials.into_iter().zip(differences) {
        let subjects = pair.map(|material| material.map(|material| Subject::Material(material.path())));
        let Some(path) = pair[1].or(pair[0]).map(Prim::path) else { continue };
        for difference in differences {
            gathered.add(difference, subjects, Some(path), users.get(&path).map_or(&[], Vec::as_slice));
        }
    }
    for &(prim, pair) in &drawn {
        gathered.bindings(prim, pair.map(Option::unwrap_or_default));
        if let [Some(then), Some(now)] = pair {
            let [then, now] = [then, now]
                .map(|drawn| drawn.instance_data.map(|data| Setting { kind: Kind::InstanceData, ..value_of(data) }));
            if !comparer.same(&then, &now) {
                gathered.add(("instanceData".into(), [then, now]), [Some(Subject::Prim(prim)); 2], None, &[prim]);
            }
        }
    }
    let instance_data: HashMap<Path, _> =
        drawn.iter().filter_map(|&(prim, [then, now])| Some((prim, now.or(then)?.instance_data?))).collect();
    for (change, reached) in gathered.changes.iter_mut().zip(&gathered.reached) {
        for lanes in reached.iter().filter_map(|prim| instance_data.get(prim)?.value(Time::EARLIEST)) {
            for (greatest, number) in change.instance_data.as_flattened_mut().iter_mut().zip(lanes.floats().iter()) {
                *greatest = greatest.max(*number);
            }
        }
    }
    let prims = gathered.reached.iter().flatten().collect::<HashSet<_>>().len();
    Diff { version: DIFF_VERSION, old: old.name.clone(), new: new.name.clone(), changes: gathered.changes, prims }
}

impl Comparer<'_> {
    fn materials(&self, pair: [Option<Prim>; 2]) -> Vec<Difference> {
        let [Some(old), Some(new)] = pair else {
            let present = |material: Prim| {
                Setting::new(
                    Kind::Material,
                    material.name().to_string(),
                    material.opinions().next().map(|opinion| opinion.location()),
                )
            };
            return vec![("Material".into(), pair.map(|material| material.map(present)))];
        };
        let (mut old, mut new) = (self.sides[0].settings(old), self.sides[1].settings(new));
        let keys: BTreeSet<(String, String)> = old.keys().chain(new.keys()).cloned().collect();
        let nodes = |settings: &Settings| -> HashSet<String> { settings.keys().map(|key| key.0.clone()).collect() };
        let new_nodes = nodes(&new);
        let differences = keys.into_iter().filter_map(|key| {
            let [then, mut now] = [old.remove(&key), new.remove(&key)];
            // What comes and goes with a node or with a shader's fields is told by the change to that.
            let is_noise = match (&then, &now) {
                (Some(only), None) => {
                    only.is_default || !key.1.is_empty() && !key.0.is_empty() && !new_nodes.contains(&key.0)
                }
                (None, Some(only)) => only.is_default,
                _ => false,
            };
            if is_noise || self.same(&then, &now) {
                return None;
            }
            if let Some((_, now)) = then.as_ref().zip(now.as_mut()).filter(|(then, now)| then.shown == now.shown) {
                now.shown += if now.kind == Kind::Shader { " (other code)" } else { " (other content)" };
            }
            let name = [key.0, key.1].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".");
            Some((name, [then, now]))
        });
        differences.collect()
    }

    fn same(&self, old: &Option<Setting>, new: &Option<Setting>) -> bool {
        let (Some(old), Some(new)) = (old, new) else { return old.is_none() && new.is_none() };
        match (&old.identity, &new.identity) {
            (Identity::Shown, Identity::Shown) => old.shown == new.shown,
            (Identity::Code(old), Identity::Code(new)) => old == new,
            (Identity::Files(old, old_reading), Identity::Files(new, new_reading)) => {
                old_reading == new_reading && old.iter().zip(new).all(|(old, new)| self.same_file(old, new))
            }
            _ => false,
        }
    }

    fn same_file(&self, old: &Asset, new: &Asset) -> bool {
        let [from, to] = self.sides.map(|side| side.project.cache.resolver());
        if old == new && std::sync::Arc::ptr_eq(from.files(), to.files()) {
            return true;
        }
        *self.same_files.entry((old.clone(), new.clone())).or_insert_with(|| from.read(old) == to.read(new))
    }
}

impl Gathered {
    fn bindings(&mut self, prim: Path, pair: [Drawn; 2]) {
        let targets = |purpose: usize| pair.map(|drawn| drawn.bindings[purpose].map(|binding| binding.material.path));
        for (index, purpose) in Purpose::VISUAL.into_iter().enumerate() {
            let [then, now] = targets(index);
            // A purpose that only follows the general binding is not a change of its own.
            if then == now || purpose != Purpose::ALL && targets(index) == targets(0) {
                continue;
            }
            let setting = |binding: Binding| {
                Setting::new(Kind::Binding, format!("<{}>", binding.material.path), Some(binding.material.location()))
            };
            let name = ["material:binding", if purpose == Purpose::ALL { "" } else { ":" }, purpose.0].concat();
            let bindings = pair.map(|drawn| drawn.bindings[index]);
            let subjects =
                bindings.map(|binding| binding?.material().map(|material| Subject::Material(material.path())));
            self.add((name, bindings.map(|binding| binding.map(setting))), subjects, None, &[prim]);
        }
    }

    fn add(
        &mut self,
        (name, settings): Difference,
        subjects: [Option<Subject>; 2],
        material: Option<Path>,
        prims: &[Path],
    ) {
        let [then, now] = &settings;
        let Some(kind) = now.as_ref().or(then.as_ref()).map(|setting| setting.kind) else { return };
        let location = now.as_ref().and_then(|now| now.location.as_ref());
        let file = location.map(|location| relative_name(location.file.path()));
        let line = location.and_then(|location| location.start()).map(|start| start.line);
        let [old_is_default, new_is_default] =
            [then, now].map(|setting| setting.as_ref().is_some_and(|setting| setting.is_default));
        let [old, new] = settings.map(|setting| setting.map(|setting| setting.shown));
        let has_place = line.is_some() || kind == Kind::Shader && file.is_some();
        let owner = material.filter(|_| !has_place).map(Path::name).unwrap_or_default();
        let place = if kind == Kind::Binding { (None, None) } else { (file.clone(), line) };
        let cause = (kind, name.clone(), [old.clone(), new.clone(), place.0], place.1, owner);
        let index = *self.by_cause.entry(cause).or_insert_with(|| {
            let (materials, examples) = (Vec::new(), Vec::new());
            self.changes.push(Change {
                kind,
                name,
                old,
                new,
                old_is_default,
                new_is_default,
                file,
                line,
                materials,
                prims: 0,
                examples,
                subjects,
                instance_data: Default::default(),
            });
            self.reached.push(HashSet::new());
            self.changes.len() - 1
        });
        let change = &mut self.changes[index];
        change.materials.extend(material);
        for &prim in prims.iter().filter(|&&prim| self.reached[index].insert(prim)) {
            change.prims += 1;
            change.examples.extend((change.prims <= EXAMPLES).then_some(prim));
        }
    }
}
