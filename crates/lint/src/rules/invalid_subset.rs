use rustc_hash::FxHashMap;
use usdlook_geom::{Array, Elements, PrimAt, has_elements, is_drawn, telling_times};
use usdlook_material::{Binding, BindingName, Purpose};

use crate::finding::defining_opinion;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "invalid-subset",
    group: Group::Geometry,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "Subsets that overlap, are out of range, or have the wrong family or parent",
    explanation: "\
A `GeomSubset` is a child of the gprim whose faces, points, edges, segments or tetrahedra it names, and those exist. The
subsets of one family have one `elementType`. The gprim's `subsetFamily:NAME:familyType` may say that they are
`nonOverlapping`, or a `partition` that covers every element; otherwise they are `unrestricted`. A family that names
nothing is a warning, or under `publish` an error.

A subset that binds a material has `familyName = \"materialBind\"`, and on a mesh `elementType = \"face\"`. That family
must be declared `nonOverlapping` or a `partition`. Renderers disagree on what to draw otherwise.",
    fix: Some("Authors a `familyName` or a `familyType` that is missing, for subsets that bind materials."),
    checks: &[Check::Schema("GeomSubset", subset), Check::Schema("Gprim", families)],
};

const MATERIAL_FAMILY: &str = "materialBind";

fn text(prim: Prim<'_>, name: Token) -> Option<(Property<'_>, Token)> {
    let attribute = prim.attribute(name)?;
    Some((attribute, attribute.token(Time::Default)?))
}

fn family_of(subset: Prim) -> Token {
    text(subset, token!("familyName")).map(|(_, family)| family).unwrap_or_default()
}

fn element_type(subset: Prim) -> Token {
    PrimAt { prim: subset, time: Time::Default }.token(token!("elementType"))
}

/// At the value of a subset's attribute, or at the subset if that is left to its fallback.
fn at_text(subset: Prim, name: Token, message: String) -> Finding {
    match text(subset, name) {
        Some((attribute, _)) => RULE.at_value(attribute, message),
        None => RULE.at_prim(subset, message),
    }
}

/// Why the gprim can have no such subset.
fn element_fault(gprim: Prim, subset: Prim) -> Option<String> {
    let element = element_type(subset);
    if family_of(subset) == MATERIAL_FAMILY && gprim.is_a(token!("Mesh")) && element != "face" {
        return Some(format!("a material is bound to faces, not to `{element}` elements"));
    }
    (!has_elements(gprim, element)).then(|| format!("a {} has no `{element}` elements", gprim.type_name()))
}

fn subset<'s>(context: &Context<'s>, prim: Prim<'s>) {
    let Some(parent) = prim.parent() else { return };
    if !context.is_whole(prim) {
        return;
    }
    if !parent.is_gprim() && !parent.has_plugin_type() {
        return context.report(RULE.at_prim(prim, format!("the subset `{}` is not a child of a mesh", prim.name())));
    }
    if family_of(prim) != MATERIAL_FAMILY && needs_material_family(context, prim) {
        let message = format!("the subset `{}` binds a material but is not in the `materialBind` family", prim.name());
        let finding = at_text(prim, token!("familyName"), message);
        let owner = defining_opinion(prim);
        context.report(
            match owner.and_then(|owner| fixes::add_token(prim, owner, token!("familyName"), MATERIAL_FAMILY)) {
                Some(fix) => finding.fix(Some(fix)),
                None => finding.help("author `uniform token familyName = \"materialBind\"`"),
            },
        );
    }
    // An element type that no prim has is a fault of the token.
    let allowed = prim.schema_attribute(token!("elementType")).map(|declared| &declared.allowed_tokens);
    if parent.is_gprim()
        && allowed.is_some_and(|allowed| allowed.contains(&element_type(prim)))
        && let Some(message) = element_fault(parent, prim)
    {
        context.report(at_text(prim, token!("elementType"), message));
    }
}

fn needs_material_family(context: &Context, subset: Prim) -> bool {
    let relationships = subset.properties_where(|name| BindingName::parse(name).is_some());
    // For OpenUSD's validator a binding of any purpose, such as `physics`, needs a family.
    if context.is_publishing() && !relationships.is_empty() && family_of(subset).is_empty() {
        return true;
    }
    relationships.into_iter().filter_map(Binding::read).any(|binding| Purpose::VISUAL.contains(&binding.purpose))
}

fn families<'s>(context: &Context<'s>, gprim: Prim<'s>) {
    let mut known = KnownElements::default();
    let mut by_name: FxHashMap<Token, Vec<Prim>> = FxHashMap::default();
    for child in gprim.children() {
        if !child.is_a(token!("GeomSubset")) || !is_drawn(child) || element_fault(gprim, child).is_some() {
            continue;
        }
        let name = family_of(child);
        if name.is_empty() {
            Family { gprim, name, subsets: vec![child] }.check_elements(context, None, &mut known);
        } else {
            by_name.entry(name).or_default().push(child);
        }
    }
    for (name, subsets) in by_name {
        Family { gprim, name, subsets }.check(context, &mut known);
    }
}

/// The elements of one gprim, by their type, at the time that was last asked for. Listing edges costs the whole mesh,
/// which may have any number of families.
#[derive(Default)]
struct KnownElements(FxHashMap<Token, (Time, Option<Elements>)>);

impl KnownElements {
    fn get(&mut self, at: PrimAt, element_type: Token) -> Option<&Elements> {
        if self.0.get(&element_type).is_none_or(|(time, _)| *time != at.time) {
            self.0.insert(element_type, (at.time, Elements::of(at, element_type)));
        }
        self.0[&element_type].1.as_ref()
    }
}

/// The subsets of one gprim that have the same `familyName`. There is at least one.
struct Family<'s> {
    gprim: Prim<'s>,
    name: Token,
    subsets: Vec<Prim<'s>>,
}

impl<'s> Family<'s> {
    fn check(&self, context: &Context<'s>, known: &mut KnownElements) {
        let Self { gprim, name, ref subsets } = *self;
        let element = element_type(subsets[0]);
        if let Some(&other) = subsets.iter().find(|&&subset| element_type(subset) != element) {
            let message = format!("the family `{name}` has both `{element}` and `{}` subsets", element_type(other));
            return context.report(at_text(other, token!("elementType"), message));
        }

        let type_name = Token::new(&format!("subsetFamily:{name}:familyType"));
        let family_type = text(gprim, type_name);
        let is_sound = self.check_elements(context, family_type, known);
        let help = format!("author `uniform token {type_name} = \"nonOverlapping\"`");
        let finding = match family_type {
            Some((_, kind)) if kind == "nonOverlapping" || kind == "partition" => return,
            Some((attribute, kind)) if name == MATERIAL_FAMILY => {
                RULE.at_value(attribute, format!("material subsets cannot be `{kind}`")).help(help)
            }
            Some((attribute, kind)) if kind != "unrestricted" => {
                let meant = nearest(&kind, ["nonOverlapping", "partition", "unrestricted"]);
                RULE.at_value(attribute, format!("`{kind}` is not a type of family")).suggest(meant)
            }
            None if name == MATERIAL_FAMILY && context.is_whole(gprim) => {
                let finding = RULE.at_prim(gprim, "this mesh does not declare that its material subsets are apart");
                let fix = defining_opinion(gprim)
                    .and_then(|owner| fixes::add_token(gprim, owner, type_name, "nonOverlapping"));
                if is_sound && fix.is_some() { finding.fix(fix) } else { finding.help(help) }
            }
            _ => return,
        };
        context.report(finding);
    }

    /// Reports what is wrong at the first time at which anything is. True if nothing ever is.
    fn check_elements(
        &self,
        context: &Context<'s>,
        family_type: Option<(Property<'s>, Token)>,
        known: &mut KnownElements,
    ) -> bool {
        let lists: Vec<Array> =
            self.subsets.iter().filter_map(|&subset| Array::named(subset, token!("indices"))).collect();
        let times = telling_times(lists.iter().copied().map(Some));
        let is_whole = context.is_whole(self.gprim);
        let must_be_apart = self.name == MATERIAL_FAMILY || family_type.is_some_and(|(_, kind)| kind != "unrestricted");
        let partition =
            family_type.filter(|&(_, kind)| kind == "partition" && is_whole).map(|(attribute, _)| attribute);
        for &time in &times {
            let elements = known.get(PrimAt { prim: self.gprim, time }, element_type(self.subsets[0]));
            // A gprim without its geometry is taken for a placeholder, but not when it is published.
            let elements = match elements {
                Some(elements) => elements,
                None if is_whole && context.is_publishing() => &Elements::Numbered(0),
                None => continue,
            };
            let findings = self.element_findings(&lists, elements, must_be_apart, partition, time);
            if !findings.is_empty() {
                findings.into_iter().for_each(|finding| context.report(finding));
                return false;
            }
        }
        let is_empty = |list: &Array| times.iter().all(|&time| list.attribute.len(time).unwrap_or(0) == 0);
        let is_damaged = |subset: &Prim| subset.property(token!("indices")).is_some_and(Property::is_damaged);
        if !self.name.is_empty() && lists.iter().all(is_empty) && is_whole && !self.subsets.iter().any(is_damaged) {
            let finding =
                RULE.at_prim(self.subsets[0], format!("the subsets of the family `{}` name nothing", self.name));
            context.report(finding.with_severity(context.error_if_publishing()));
        }
        true
    }

    /// The first fault of each list; failing those, what the `partition` leaves out.
    fn element_findings(
        &self,
        lists: &[Array],
        elements: &Elements,
        must_be_apart: bool,
        partition: Option<Property>,
        time: Time,
    ) -> Vec<Finding> {
        let named = |indices: &[i64]| match (element_type(self.subsets[0]), indices) {
            (noun, [index]) => format!("{noun} {index}"),
            (noun, _) => format!("{noun} {indices:?}"),
        };
        // For each element, the last list that has named it.
        let mut owners: FxHashMap<usize, usize> = FxHashMap::default();
        let mut findings = Vec::new();
        for (place, list) in lists.iter().map(|list| list.attribute).enumerate() {
            let Some(value) = list.value(time) else { continue };
            if !value.ints().len().is_multiple_of(elements.width()) {
                findings.push(RULE.at_property(list, "the indices are not pairs"));
                continue;
            }
            let (mut missing, mut repeated) = (None, None);
            for indices in value.ints().chunks(elements.width()) {
                let Some(number) = elements.find(indices) else {
                    missing.get_or_insert(indices);
                    continue;
                };
                if must_be_apart && let Some(owner) = owners.insert(number, place) {
                    repeated.get_or_insert((indices, owner));
                }
            }
            findings.push(match (missing, repeated) {
                (None, None) => continue,
                (Some(indices), _) => {
                    let message = format!("{} does not exist; the mesh has {}", named(indices), elements.count());
                    RULE.at_property(list, message)
                }
                (_, Some((indices, owner))) if owner == place => {
                    RULE.at_property(list, format!("{} is listed twice", named(indices)))
                }
                (_, Some((indices, owner))) => {
                    let other = lists[owner].attribute;
                    let message = format!("{} is also in the subset `{}`", named(indices), other.prim.name());
                    RULE.at_property(list, message).related(other.location(), "listed first")
                }
            });
        }
        if let Some(partition) = partition
            && findings.is_empty()
            && let Some(left) = (0..elements.count()).find(|number| !owners.contains_key(number))
        {
            let message = format!("the subsets are no partition: {} is in none", named(&elements.indices_of(left)));
            findings.push(RULE.at_value(partition, message).help("use `nonOverlapping`"));
        }
        findings
    }
}
