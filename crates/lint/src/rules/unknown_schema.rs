use usdlook_diagnostic::is_one_slip;
use usdlook_schema::{Definition, Schema, SchemaKind, Schemas, split_instance};

use crate::Linter;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "unknown-schema",
    group: Group::Schemas,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A prim type or an API schema that is a slip for a known one, or is misused",
    explanation: "\
USD keeps a name that it does not know and gives it no meaning: a `Meshh` is not drawn, and a prim with
`PhysicsRigidbodyAPI` does not fall. The same goes for an abstract type such as `Gprim`, an API as a type, a type as an
API, an API without its suffix `API`, and a multiple-apply API without its instance name.

A name that is not one slip away from a known one is taken for a plugin's, and is not reported. If a plugin's name is
that close, [supply its schemas](checking.md#schemas).",
    fix: Some("Mends the letter case of a type. It is unsafe, since the type then takes effect."),
    checks: &[Check::UnknownSchema(check)],
};

fn check<'s>(context: &Context<'s>, prim: Prim<'s>, definition: &Definition) {
    let linter = context.root.linter;
    let type_finding = if definition.has_unknown_type { unknown_type(linter, prim) } else { None };
    let api_findings = definition.unknown_apis.iter().filter_map(|&api| unknown_api(linter, prim, api));
    for finding in type_finding.into_iter().chain(api_findings) {
        if context.stands_alone(prim) {
            context.report(finding.label("USD ignores it"));
        }
    }
}

/// The known API schema, or else type, that `name` is a slip for. A plugin's name is on many prims, and is sought once.
fn misspelt(linter: &Linter, name: Token, is_api: bool) -> Option<Token> {
    if let Some(known) = linter.schema_slips.get(&(name, is_api)) {
        return *known;
    }
    let is_wanted = |schema: &Schema| if is_api { schema.is_api() } else { schema.kind == SchemaKind::Concrete };
    let suffixed = Token::new(&format!("{name}API"));
    let lacks_suffix = is_api && linter.schemas().get(suffixed).is_some();
    let meant = if lacks_suffix { Some(suffixed) } else { nearest_schema(linter.schemas(), name, is_wanted) };
    linter.schema_slips.insert((name, is_api), meant);
    meant
}

fn nearest_schema(schemas: &Schemas, name: Token, is_wanted: impl Fn(&Schema) -> bool) -> Option<Token> {
    // A number is a version, and a short word with another first letter is another word, as `Tube` is beside `Cube`.
    const SHORT: usize = 6;
    if name.ends_with(|letter: char| letter.is_ascii_digit()) {
        return None;
    }
    let starts_alike = |known: Token| {
        known.trim_end_matches("API").len() > SHORT
            || known.get(..1).zip(name.get(..1)).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
    };
    let slips = schemas.all().filter(|&(known, schema)| is_wanted(schema) && is_one_slip(&known, &name));
    slips.map(|(known, _)| known).filter(|&known| starts_alike(known)).min()
}

fn unknown_type(linter: &Linter, prim: Prim) -> Option<Finding> {
    let name = prim.type_name();
    let opinion = prim.opinions().find(|opinion| opinion.spec.type_name == name)?;
    let at = |message: String| RULE.at_spec(prim, opinion, message);
    match linter.schemas().get(name) {
        Some(schema) if schema.is_api() => {
            Some(at(format!("`{name}` is an API schema, not a type")).help("list it in `apiSchemas`"))
        }
        Some(_) => Some(at(format!("`{name}` is abstract, so no prim can have that type"))),
        None => {
            let meant = misspelt(linter, name, false)?;
            let finding = at(format!("`{name}` is not a known prim type")).suggest(Some(meant));
            if !meant.eq_ignore_ascii_case(&name) || !opinion.spec.path.is_prim() {
                return Some(finding);
            }
            let op = UsdOp::RetypePrim {
                layer: fixes::layer_name(opinion.layer),
                path: opinion.spec.path,
                type_name: meant,
            };
            Some(finding.fix(Some(Fix::changing_the_picture(format!("make it a `{meant}`"), vec![op]))))
        }
    }
}

fn unknown_api(linter: &Linter, prim: Prim, api: Token) -> Option<Finding> {
    let (name, _) = split_instance(api);
    let at = |message: String| RULE.at_api(prim, api, message);
    match linter.schemas().get(name).map(|schema| schema.kind) {
        Some(SchemaKind::MultipleApply) => Some(at(format!("`{name}` needs an instance name, as in `{name}:NAME`"))),
        Some(SchemaKind::SingleApply) => Some(at(format!("`{name}` takes no instance name"))),
        Some(_) => Some(at(format!("`{name}` is a type, not an API schema"))),
        None => {
            let meant = misspelt(linter, name, true)?;
            Some(at(format!("`{name}` is not a known API schema")).suggest(Some(meant)))
        }
    }
}
