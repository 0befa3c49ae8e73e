use usdlook_material::{Binding, Purpose};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "invalid-subset",
    group: Group::Geometry,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "Material subsets that overlap, are out of range, or have the wrong family or parent",
    explanation: "\
A `GeomSubset` that binds a material is a child of its mesh, has `elementType = \"face\"` and `familyName =
\"materialBind\"`, and names faces that exist and that no other such subset names. The mesh says so with
`subsetFamily:materialBind:familyType`, set to `nonOverlapping`, or to `partition` if the subsets cover every face.
Renderers disagree on what to draw otherwise.",
    fix: None,
    checks: &[Check::Prim(subset), Check::Prim(family)],
};

fn text(prim: Prim<'_>, name: Token) -> Option<(Property<'_>, Token)> {
    let attribute = prim.attribute(name)?;
    Some((attribute, attribute.token(Time::Default)?))
}

fn is_in_family(prim: Prim) -> bool {
    prim.is_a(token!("GeomSubset"))
        && text(prim, token!("familyName")).is_some_and(|(_, family)| family == "materialBind")
}

fn subset<'s>(context: &Context<'s>, prim: Prim<'s>) {
    if !prim.is_a(token!("GeomSubset")) {
        return;
    }
    let mut bindings = prim.properties_in("material:binding").into_iter().filter_map(Binding::read);
    let binds = bindings.any(|binding| Purpose::VISUAL.contains(&binding.purpose));
    if !(binds || is_in_family(prim)) || !context.is_whole(prim) {
        return;
    }
    if !prim
        .parent()
        .is_some_and(|parent| parent.is_gprim() || !parent.has_known_type() && !parent.type_name().is_empty())
    {
        return context.report(RULE.at_prim(prim, format!("the subset `{}` is not a child of a mesh", prim.name())));
    }
    if !is_in_family(prim) {
        let message = format!("the subset `{}` binds a material but is not in the `materialBind` family", prim.name());
        let finding = match text(prim, token!("familyName")) {
            Some((family, _)) => RULE.at_value(family, message),
            None => RULE.at_prim(prim, message),
        };
        context.report(finding.help("author `uniform token familyName = \"materialBind\"`"));
    }
    let on_mesh = prim.parent().is_some_and(|parent| parent.is_a(token!("Mesh")));
    if let Some((attribute, element)) =
        text(prim, token!("elementType")).filter(|(_, element)| on_mesh && *element != "face")
    {
        context.report(RULE.at_value(attribute, format!("a material is bound to faces, not to `{element}` elements")));
    }
}

fn family<'s>(context: &Context<'s>, mesh: Prim<'s>) {
    if !mesh.is_a(token!("Mesh")) || mesh.children().len() == 0 {
        return;
    }
    let of_faces = |prim: Prim| text(prim, token!("elementType")).is_none_or(|(_, element)| element == "face");
    let subsets: Vec<Prim> =
        mesh.children().filter(|&child| child.is_concrete() && is_in_family(child) && of_faces(child)).collect();
    if subsets.is_empty() {
        return;
    }
    let family_type = text(mesh, token!("subsetFamily:materialBind:familyType"));
    let help = "author `uniform token subsetFamily:materialBind:familyType = \"nonOverlapping\"`";
    match family_type {
        Some((_, kind)) if kind == "nonOverlapping" || kind == "partition" => {}
        Some((attribute, kind)) => {
            context.report(RULE.at_value(attribute, format!("material subsets cannot be `{kind}`")).help(help))
        }
        None if context.is_whole(mesh) => {
            context.report(
                RULE.at_prim(mesh, "this mesh does not declare that its material subsets are apart").help(help),
            );
        }
        None => {}
    }
    let lists: Vec<Property> = subsets.iter().filter_map(|subset| subset.attribute(token!("indices"))).collect();
    let mut times: Vec<Time> = lists.iter().map(|list| list.sample_times()).max_by_key(Vec::len).unwrap_or_default();
    times.dedup();
    let partition =
        family_type.filter(|(_, kind)| *kind == "partition" && context.is_whole(mesh)).map(|(attribute, _)| attribute);
    let findings =
        times.into_iter().map(|time| check_faces(mesh, &lists, partition, time)).find(|findings| !findings.is_empty());
    findings.into_iter().flatten().for_each(|finding| context.report(finding));
}

fn check_faces(mesh: Prim, lists: &[Property], partition: Option<Property>, time: Time) -> Vec<Finding> {
    let Some(faces) = mesh.attribute(token!("faceVertexCounts")).and_then(|counts| counts.len(time)) else {
        return Vec::new();
    };
    let mut owners: Vec<Option<u32>> = vec![None; faces];
    let mut findings = Vec::new();
    for (&list, place) in lists.iter().zip(0..) {
        let indices = list.value(time);
        let mut first_fault = None;
        for &face in indices.iter().flat_map(|indices| indices.ints()) {
            let fault = match usize::try_from(face)
                .ok()
                .and_then(|face| owners.get_mut(face))
                .map(|owner| owner.replace(place))
            {
                Some(None) => continue,
                _ if first_fault.is_some() => continue,
                None => RULE.at_property(list, format!("face {face} does not exist; the mesh has {faces}")),
                Some(Some(owner)) if owner == place => RULE.at_property(list, format!("face {face} is listed twice")),
                Some(Some(owner)) => {
                    let other = lists[owner as usize];
                    RULE.at_property(list, format!("face {face} is also in the subset `{}`", other.prim.name()))
                        .related(other.location(), "listed first")
                }
            };
            first_fault = Some(fault);
        }
        findings.extend(first_fault);
    }
    if let Some((partition, face)) =
        partition.zip(owners.iter().position(Option::is_none)).filter(|_| findings.is_empty())
    {
        findings.push(
            RULE.at_value(partition, format!("the subsets are no partition: face {face} is in none"))
                .help("use `nonOverlapping`"),
        );
    }
    findings
}
