//! What syntax errors have taken from a stage, so that their consequences stay quiet.

use rustc_hash::FxHashSet;
use usdlook_diagnostic::Span;
use usdlook_sdf::Token;
use usdlook_stage::{Layer, Opinion, Stage};

/// A missing line break, which has a fix, is read as it was meant and costs nothing.
fn lossy_errors(layer: &Layer) -> impl Iterator<Item = Span> {
    layer.errors.iter().filter(|error| error.fix.is_none()).filter_map(|error| error.diagnostic.location.span)
}

/// Whether a syntax error lies between a spec's name and its body.
pub(crate) fn has_damaged_metadata(opinion: Opinion) -> bool {
    let (errors, syntax) = (&opinion.layer.errors, opinion.spec.syntax);
    let start = |error: &usdlook_usda::SyntaxError| error.diagnostic.location.span.map_or(0, |span| span.start);
    let later = &errors[errors.partition_point(|error| start(error) < syntax.header.end)..];
    later.iter().take_while(|error| start(error) <= syntax.body.start).any(|error| error.fix.is_none())
}

#[derive(Default)]
pub(crate) struct Damage {
    /// The words of rejected lines, and the prims of layers whose braces do not match.
    names: FxHashSet<Token>,
}

impl Damage {
    pub(crate) fn of(stage: &Stage) -> Self {
        const LONGEST_HEADER: usize = 1000;
        let mut names = FxHashSet::default();
        for layer in stage.layers().iter().filter(|layer| !layer.errors.is_empty()) {
            let specs = || layer.data.prims().map(|(_, spec)| spec);
            let errors: FxHashSet<Span> = lossy_errors(layer).collect();
            for error in &errors {
                let line = layer.source.slice(layer.source.line_span(error.start));
                let before_value =
                    line[..line.floor_char_boundary(LONGEST_HEADER)].split('=').next().unwrap_or_default();
                names.extend(before_value.split(|c: char| !c.is_alphanumeric() && c != '_').map(Token::new));
            }
            // A brace that is never closed is reported at the header of a prim.
            if specs().any(|spec| errors.contains(&spec.syntax.header)) {
                names.extend(specs().map(|spec| spec.path.name()));
            }
        }
        Self { names }
    }

    pub(crate) fn may_have_lost(&self, name: Token) -> bool {
        self.names.contains(&name)
    }
}
