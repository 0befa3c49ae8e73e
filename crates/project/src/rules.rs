use usdlook_diagnostic::nearest;
use usdlook_lint::{Group, RULES, Rule};

/// The rule that a user names, or a message that says what may have been meant.
pub fn known_rule(name: &str) -> Result<&'static Rule, String> {
    usdlook_lint::rule(name).ok_or_else(|| unknown(name))
}

/// Fails unless `name` is that of a rule or of a group.
pub(crate) fn check_rule_or_group(name: &str) -> Result<(), String> {
    if usdlook_lint::rule(name).is_some() || Group::named(name).is_some() { Ok(()) } else { Err(unknown(name)) }
}

fn unknown(name: &str) -> String {
    match nearest(name, RULES.iter().map(|rule| rule.name).chain(Group::ALL.map(Group::name))) {
        Some(meant) => format!("there is no rule `{name}`; did you mean `{meant}`?"),
        None => format!("there is no rule `{name}`; `usdlook rule` lists them"),
    }
}
