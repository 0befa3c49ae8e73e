use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "invalid-token",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A token that is not one of those allowed",
    explanation: "\
USD does not check tokens, and renderers fall back on the default for one that they do not know. This covers the
wrap modes and colour space of UsdUVTexture, `opacityMode`, the choices of MaterialX nodes, `info:implementationSource`, `bindMaterialAs` and the
`expansionRule` of a bound collection. Letter case counts.",
    fix: None,
    checks: &[Check::Value(input), Check::Node(implementation_source), Check::Binding(binding)],
};

pub(super) const IMPLEMENTATION_SOURCES: &[&str] = &["id", "sourceAsset", "sourceCode"];
const STRENGTHS: &[&str] = &["weakerThanDescendants", "strongerThanDescendants"];
const EXPANSION_RULES: &[&str] = &["explicitOnly", "expandPrims", "expandPrimsAndProperties"];

/// What other formats and tools call the same thing.
const SYNONYMS: &[(&str, &str)] = &[
    ("periodic", "repeat"),
    ("wrap", "repeat"),
    ("tile", "repeat"),
    ("constant", "black"),
    ("linear", "raw"),
    ("non-color", "raw"),
    ("repeat", "periodic"),
    ("black", "constant"),
    ("nearest", "closest"),
    ("bilinear", "linear"),
];

fn report(context: &Context, at: impl FnOnce(String) -> Finding, name: &str, token: &str, allowed: &[&'static str]) {
    if allowed.contains(&token) {
        return;
    }
    let synonym =
        SYNONYMS.iter().find(|pair| pair.0.eq_ignore_ascii_case(token) && allowed.contains(&pair.1)).map(|pair| pair.1);
    let listed: Vec<_> = allowed.iter().map(|token| format!("`{token}`")).collect();
    let finding = at(format!("`{token}` is not a value of `{name}`")).note(format!("it takes {}", listed.join(", ")));
    context.report(finding.suggest(synonym.or_else(|| nearest(token, allowed.iter().copied()))));
}

fn attribute(context: &Context, attribute: Option<Property>, allowed: &[&'static str]) {
    if let Some((attribute, token)) = attribute.and_then(|attribute| Some((attribute, attribute.text(Time::Default)?)))
    {
        report(context, |message| RULE.at_value(attribute, message), &attribute.name(), &token, allowed);
    }
}

fn input<'s>(context: &Context<'s>, value: &InputValue<'_, 's>) {
    if let Some(ValueFault::InvalidToken { given, allowed }) = &value.fault {
        let allowed: Vec<&str> = allowed.iter().map(|token| token.as_str()).collect();
        report(context, |message| value.finding(&RULE, message), &value.parameter.name, given, &allowed);
    }
}

fn implementation_source<'s>(context: &Context<'s>, node: &Node<'s>) {
    attribute(context, node.prim.attribute(token!("info:implementationSource")), IMPLEMENTATION_SOURCES);
}

fn binding<'s>(context: &Context<'s>, used: &BindingUse<'s>) {
    if let Some((field, opinion)) = used.property.metadata(token!("bindMaterialAs"))
        && let Some(token) = field.value.typed().and_then(|value| value.as_text())
    {
        report(
            context,
            |message| RULE.at_span(used.property.prim, opinion, field.span, message),
            &field.name,
            &token,
            STRENGTHS,
        );
    }
    if let Some(collection) = used.binding.and_then(|binding| binding.collection) {
        let rule =
            collection.path.prim_path().property(Token::new(&format!("{}:expansionRule", collection.path.name())));
        attribute(context, context.stage.property(rule), EXPANSION_RULES);
    }
}
