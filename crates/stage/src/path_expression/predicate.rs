//! The predicates that USD gives collections, such as `isa:Mesh`.

use usdlook_sdf::path_expression::{Argument, Call, Connective, Predicate};
use usdlook_sdf::{Token, is_identifier, token};

use super::pattern::glob_matches;
use crate::Prim;

/// Each predicate that takes one optional flag, and that flag's name.
const FLAGGED: [(&str, &str); 4] =
    [("abstract", "isAbstract"), ("defined", "isDefined"), ("model", "isModel"), ("group", "isGroup")];
const KINDS: [&str; 5] = ["model", "group", "assembly", "component", "subcomponent"];
const LIGHT_APIS: [&str; 3] = ["LightAPI", "CollectionAPI:lightLink", "CollectionAPI:shadowLink"];

fn named<'a>(call: &'a Call, name: &str) -> Option<&'a Argument> {
    call.named.iter().find(|pair| pair.0 == name).map(|pair| &pair.1)
}

fn texts(call: &Call) -> impl Iterator<Item = &str> {
    call.positional.iter().filter_map(Argument::as_text)
}

/// What a predicate of [`FLAGGED`] asks for; `None` for any other, and for wrong arguments.
fn flag(call: &Call) -> Option<bool> {
    let (_, name) = FLAGGED.into_iter().find(|pair| pair.0 == call.name)?;
    match call.positional.first().or(named(call, name)) {
        _ if call.positional.len() + call.named.len() > 1 => None,
        None => Some(true),
        Some(Argument::Bool(flag)) => Some(*flag),
        Some(Argument::Int(number)) => Some(*number != 0),
        Some(Argument::Real(number)) => Some(*number != 0.0),
        Some(Argument::Text(_)) => None,
    }
}

fn is_strict(call: &Call) -> bool {
    match named(call, "strict") {
        Some(Argument::Bool(flag)) => *flag,
        Some(Argument::Text(text)) => text.starts_with(['y', 'Y', '1']),
        _ => false,
    }
}

/// Anything but a plain name may match any part of the selection.
fn selection_matches(glob: &Argument, selection: &str) -> Option<bool> {
    let glob = glob.as_text().filter(|glob| !glob.is_empty())?;
    if is_identifier(glob) { Some(glob == selection) } else { glob_matches(&format!("*{glob}*"), selection) }
}

pub(super) fn is_valid(call: &Call) -> bool {
    match call.name.as_str() {
        "kind" => texts(call).any(|kind| KINDS.contains(&kind)),
        "specifier" => {
            let is_specifier = |each: &Argument| matches!(each.as_text(), Some("def" | "over" | "class"));
            call.named.is_empty() && call.positional.iter().all(is_specifier)
        }
        "isa" => true,
        "hasAPI" => named(call, "instanceName").is_none_or(|name| name.as_text().is_some()),
        "variant" => call.positional.is_empty() && call.named.iter().all(|set| selection_matches(&set.1, "").is_some()),
        _ => flag(call).is_some(),
    }
}

fn kind_is(kind: &str, wanted: &str) -> bool {
    let base = |kind: &&str| match *kind {
        "assembly" => Some("group"),
        "group" | "component" => Some("model"),
        _ => None,
    };
    std::iter::successors(Some(kind), base).any(|kind| kind == wanted)
}

/// A prim is a model or group only in an unbroken line of groups from the root.
fn is_in_model_hierarchy(prim: Prim, wanted: &str) -> bool {
    let is = |prim: Prim, wanted| prim.text_metadata(token!("kind")).is_some_and(|kind| kind_is(&kind, wanted));
    is(prim, wanted) && prim.ancestors().skip(1).all(|ancestor| is(ancestor, "group"))
}

/// The authored ones, and those that every light has.
fn applied_schemas(prim: Prim) -> Vec<&'static str> {
    let mut names: Vec<&str> = prim.api_schemas().into_iter().map(Token::as_str).collect();
    if prim.is_light() || names.iter().any(|name| matches!(*name, "LightAPI" | "MeshLightAPI" | "VolumeLightAPI")) {
        names.extend(LIGHT_APIS);
    }
    names
}

pub(super) fn holds(predicate: &Predicate, prim: Prim) -> bool {
    let call = match predicate {
        Predicate::Not(inner) => return !holds(inner, prim),
        Predicate::Chain(Connective::Or, any) => return any.iter().any(|each| holds(each, prim)),
        Predicate::Chain(_, all) => return all.iter().all(|each| holds(each, prim)),
        Predicate::Call(call) => call,
    };
    match call.name.as_str() {
        "abstract" => Some(prim.is_abstract()) == flag(call),
        "defined" => Some(prim.is_defined()) == flag(call),
        "model" | "group" => Some(is_in_model_hierarchy(prim, &call.name)) == flag(call),
        "kind" => prim.text_metadata(token!("kind")).is_some_and(|kind| {
            let mut known = texts(call).filter(|each| KINDS.contains(each));
            known.any(|each| if is_strict(call) { kind == each } else { kind_is(&kind, each) })
        }),
        "specifier" => texts(call).any(|each| each == prim.specifier().keyword()),
        "isa" if is_strict(call) => prim.has_known_type() && texts(call).any(|each| prim.type_name() == each),
        "isa" => texts(call).any(|each| prim.is_a(Token::new(if each == "SchemaBase" { "Typed" } else { each }))),
        "hasAPI" => applied_schemas(prim).into_iter().any(|applied| {
            let (schema, instance) = applied.split_once(':').unwrap_or((applied, ""));
            texts(call).any(|each| each == schema)
                && named(call, "instanceName").is_none_or(|wanted| wanted.as_text() == Some(instance))
        }),
        "variant" => call.named.iter().all(|(set, glob)| {
            selection_matches(glob, &prim.selected_variant(Token::new(set)).unwrap_or_default()) == Some(true)
        }),
        _ => false,
    }
}
