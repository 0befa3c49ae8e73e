use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "invalid-document",
    group: Group::Files,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A MaterialX document that breaks the rules of its format",
    explanation: "\
Of two elements with one name, MaterialX reads the first and skips the other without a word. It also skips an element
that a node cannot hold, and an `inherit`, `material`, `collection` or `variant` that names nothing. USD fails on text
between the nodes, and on a name that no prim can have, such as one that starts with a digit.

An attribute that is written twice, and a `version` that is missing or unknown, are warnings.",
    fix: None,
    // The reader finds these.
    checks: &[],
};
