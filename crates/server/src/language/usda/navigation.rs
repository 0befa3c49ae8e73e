//! Goes from a path or an input to what it names, and from a prim or a property to those that name it.

use usdlook_diagnostic::Location;
use usdlook_sdf::{Path, Specifier, token};
use usdlook_stage::{Layer, Prim, Stage};
use usdlook_usda::cursor::TokenKind;

use super::site::Site;
use crate::language::{Query, References};

/// How many uses of a layer are searched for the users of a prim.
const MAX_SEARCHED_STAGES: usize = 1024;

pub(in crate::language) fn definition(query: &Query, offset: usize) -> Option<Location> {
    let site = Site::at(query, offset)?;
    match site.cursor.kind {
        // From an `over`, or from a prim with a reference, to the spec that it builds on.
        _ if site.is_on_prim_name() => {
            let definitions = site.prims().flat_map(|prim| prim.opinions().rev());
            let mut definitions = definitions.filter(|opinion| opinion.spec.specifier != Specifier::Over);
            Some(definitions.next()?.location())
        }
        TokenKind::AssetPath => asset_definition(&site),
        TokenKind::ScenePath => {
            let path = site.parse_path(site.token())?;
            site.stages_of_path(path).iter().find_map(|placed| location_on(&placed.stage, placed.to_stage(path)?))
        }
        TokenKind::Word => {
            let name = site.property_name()?;
            match site.parameter(name) {
                Some(parameter) => parameter.location.clone(),
                None => Some(site.prims().find_map(|prim| prim.property(name))?.opinions().next_back()?.location()),
            }
        }
        TokenKind::String if site.cursor.statement.property() == Some(&token!("info:id")) => {
            site.definition()?.materialx()?.node_def.location.clone()
        }
        TokenKind::String if site.cursor.statement.last_word() == Some("defaultPrim") => {
            Some(prim_location(site.stages.first()?.stage.default_prim()?))
        }
        TokenKind::String => None,
    }
}

/// The strongest spec that is more than an `over`.
fn prim_location(prim: Prim) -> Location {
    let defining = prim.opinions().find(|opinion| opinion.spec.specifier != Specifier::Over);
    defining.map_or_else(|| prim.location(), |opinion| opinion.location())
}

/// An output need not be authored, and then leads to its node.
fn location_on(stage: &Stage, path: Path) -> Option<Location> {
    match stage.property(path) {
        Some(property) => Some(property.location()),
        None => stage.prim(path.prim_path()).map(prim_location),
    }
}

/// A reference or a payload leads to the prim that it brings in, and any other path to the start of its file.
fn asset_definition(site: &Site) -> Option<Location> {
    let query = site.query;
    let asset = query.locate(site.token())?;
    let arc = site.layer.uses().iter().find(|used| used.span.range().contains(&site.cursor.range.start));
    if let Some(arc) = arc.filter(|arc| arc.prim != Some(Path::root()))
        && let Some(placed) = query.project.place_spec(&asset, Path::root(), &Default::default(), 1).first()
        && let Some(prim) = arc.prim.map_or_else(|| placed.stage.default_prim(), |path| placed.stage.prim(path))
        && matches!(asset, usdlook_stage::Asset::File(_))
    {
        return Some(prim_location(prim));
    }
    query.file_location(&asset)
}

pub(in crate::language) fn references(query: &Query, offset: usize) -> Option<References> {
    let site = Site::at(query, offset)?;
    let own = site.spec.without_variants();
    let wanted = match site.cursor.kind {
        _ if site.is_on_prim_name() => own,
        TokenKind::ScenePath if site.cursor.asset.is_none() => site.parse_path(site.token())?,
        _ => own.property(site.property_name()?),
    };
    // A prim in a variant is on the stage only with that variant selected.
    let spec = if wanted.prim_path() == own { site.spec } else { wanted.prim_path() };
    let declaration = site.stages.iter().find_map(|placed| location_on(&placed.stage, placed.to_stage(wanted)?));
    Some(References { declaration, uses: uses_of(query, spec, wanted) })
}

/// The bindings, connections, other targets and arcs that name `wanted`, on every stage that has `spec`.
pub(in crate::language) fn uses_of(query: &Query, spec: Path, wanted: Path) -> Vec<Location> {
    let mut uses = Vec::new();
    let stages = query.project.place_spec(&query.asset, spec, &query.users, MAX_SEARCHED_STAGES);
    for placed in stages {
        let Some(wanted) = placed.to_stage(wanted) else { continue };
        for prim in placed.stage.traverse() {
            for opinion in prim.opinions() {
                for item in opinion.properties().flat_map(|property| &property.spec.targets.items) {
                    if opinion.to_stage(item.value).is_some_and(|target| is_use(prim.path(), target, wanted)) {
                        uses.push(opinion.layer.location(item.span));
                    }
                }
            }
        }
        for layer in placed.stage.layer_stack() {
            add_uses_in_specs(layer, wanted, &mut uses);
        }
    }
    for user in query.users.iter().filter_map(|user| query.project.cache().load(user).ok()) {
        let locate = user.locator(query.project.resolver());
        let default_prim = query.layer().and_then(|layer| layer.default_prim());
        for arc in user.uses() {
            if arc.prim.or(default_prim) == Some(wanted) && locate(&arc.asset).as_ref() == Some(&query.asset) {
                uses.push(user.location(arc.span));
            }
        }
    }
    uses
}

/// A connection to a port is a use of its prim, except from inside that prim.
fn is_use(owner: Path, target: Path, wanted: Path) -> bool {
    target == wanted || target.prim_path() == wanted && !owner.starts_with(wanted)
}

/// The arcs within a layer stack, and the targets in the variants that are not selected.
fn add_uses_in_specs(layer: &Layer, wanted: Path, uses: &mut Vec<Location>) {
    for (id, spec) in layer.data.prims() {
        let mut spans = Vec::new();
        for item in layer.data.properties(id).iter().flat_map(|property| &property.targets.items) {
            if is_use(spec.path.without_variants(), item.value, wanted) {
                spans.push(item.span);
            }
        }
        if let Some(arcs) = &spec.arcs {
            let classes = arcs.inherits.items.iter().chain(&arcs.specializes.items);
            spans.extend(classes.filter(|item| item.value == wanted).map(|item| item.span));
            for item in arcs.references.items.iter().chain(&arcs.payloads.items) {
                if item.value.asset.is_empty() && item.value.prim == Some(wanted) {
                    spans.push(item.span);
                }
            }
        }
        uses.extend(spans.into_iter().map(|span| layer.location(span)));
    }
}
