use rustc_hash::FxHashMap;
use usdlook_stage::Opinion;

use crate::finding::application;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "hidden-authorship",
    group: Group::Metadata,
    profile: Profile::Publish,
    severity: Severity::Warning,
    summary: "An authorship record that composition hides",
    explanation: "\
A stronger `apiSchemas` that is explicit, or that deletes the record, takes it off the composed prim. Where two specs
apply a record under one name, only the stronger opinion on each field is seen. Either way someone's credit is lost.
Write `prepend apiSchemas`, and give each record a name of its own.",
    fix: None,
    checks: &[Check::Prim(check)],
};

fn check<'s>(context: &Context<'s>, prim: Prim<'s>) {
    let mut strongest: FxHashMap<Token, Opinion> = FxHashMap::default();
    for opinion in prim.opinions() {
        for item in opinion.spec.api_schemas.items.iter().filter(|item| item.value.starts_with("AuthorshipAPI:")) {
            let record = item.value;
            let Some(span) = application(opinion, record) else { continue };
            let first = *strongest.entry(record).or_insert(opinion);
            let finding = if !prim.has_api(record) {
                let hides = |other: &Opinion| {
                    let list = &other.spec.api_schemas;
                    list.explicit || list.items.iter().any(|item| item.value == record)
                };
                let Some(hider) = prim.opinions().find(hides) else { continue };
                RULE.at_spec(prim, hider, format!("this spec's `apiSchemas` hides `{record}`"))
            } else if first.spec_id() != opinion.spec_id() {
                RULE.at_api(prim, record, format!("`{record}` is applied in another spec too"))
            } else {
                continue;
            };
            if context.stands_alone(prim) {
                context.report(finding.related(opinion.layer.location(span), "the record that is lost"));
            }
        }
    }
}
