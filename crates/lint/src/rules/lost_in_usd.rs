use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "lost-in-usd",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "Valid MaterialX that USD's reader leaves out",
    explanation: "\
The material looks right in MaterialX's own tools and wrong in every USD renderer, and nothing says why. OpenUSD's
reader drops a `nodegraph` link that has no `output`, a link from one graph to another, a link to an input at the top
of the document, and the inputs that a node inherits. A `backsurfaceshader` replaces the front surface. Each finding
says how to write the same so that it survives.

```xml
<input name=\"base_color\" type=\"color3\" nodegraph=\"Maps\" output=\"color\" />
```

Only the parts of a document that reach the layer are reported. What a `<look>` loses is a warning, and so
is a `unit`, by which USD converts nothing.",
    fix: None,
    // The reader finds these.
    checks: &[],
};
