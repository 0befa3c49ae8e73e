use usdlook_diagnostic::nearest;
use usdlook_lint::{RULES, Rule};

/// The rule that a user names, or a message that says what may have been meant.
pub fn known_rule(name: &str) -> Result<&'static Rule, String> {
    usdlook_lint::rule(name).ok_or_else(|| match nearest(name, RULES.iter().map(|rule| rule.name)) {
        Some(meant) => format!("there is no rule `{name}`; did you mean `{meant}`?"),
        None => format!("there is no rule `{name}`; `usdlook rule` lists them"),
    })
}
