//! Parses the runs of a large text on several threads, ahead of the parser of the whole.

use std::ops::Range;
use std::sync::Arc;

use usdlook_asset::map_on_threads;
use usdlook_diagnostic::SourceFile;
use usdlook_sdf::{Branch, LayerBuilder, PrimId};

use crate::keywords;
use crate::parser::{Body, Parser};
use crate::runs::{Run, Runs};
use crate::scanner::Scanner;

/// Small enough for a run to be in the cache still, after it has been found.
pub(crate) const RUN_BYTES: usize = 64 << 10;

const USUAL_PRIM_BYTES: usize = 160;

/// The prims of a run, which had no fault.
pub(crate) struct Part {
    /// From the first specifier to the last `}`.
    text: Range<usize>,
    prims: Branch,
}

impl<'a> Parser<'a> {
    /// Parses the runs of its text, each of which it will take over when it gets there.
    pub(crate) fn with_parts(mut self, threads: usize, run_bytes: usize) -> Self {
        let (file, runs) = (self.file, Runs::new(self.scanner.text, run_bytes));
        self.parts = map_on_threads(threads, runs, |run| parse_run(file, run)).into_iter().flatten().collect();
        self.parts.sort_by_key(|part| std::cmp::Reverse(part.text.start));
        let in_parts: usize = self.parts.iter().map(|part| part.prims.spec_count()).sum();
        self.builder.reserve(in_parts + in_parts / 8);
        self
    }

    /// Moves past the part that starts here, if there is one and it fits the layer so far.
    #[inline]
    pub(crate) fn adopt_part(&mut self) -> bool {
        let at = self.scanner.at;
        while let Some(part) = self.parts.pop_if(|part| part.text.start <= at) {
            if part.text.start == at && !self.in_conflict && self.builder.adopt(self.frame.prim, part.prims) {
                self.scanner.at = part.text.end;
                return true;
            }
        }
        false
    }
}

/// `None` if the run has a fault, which the parser of the whole will then report in its context. The part ends early
/// at a statement that is no prim.
fn parse_run(file: &Arc<SourceFile>, run: Run) -> Option<Part> {
    let mut parser = Parser::new(file);
    parser.scanner = Scanner::new(&file.text()[..run.text.end], run.text.start);
    parser.builder = LayerBuilder::below(run.parent);
    parser.builder.reserve(run.text.len().min(RUN_BYTES) / USUAL_PRIM_BYTES);
    parser.frame.body = if run.parent.is_root() { Body::Layer } else { Body::Prim };
    loop {
        parser.scanner.blank();
        if parser.outer_frames.is_empty() && keywords::specifier(parser.scanner.peek_word()).is_none() {
            break;
        }
        if parser.statement().is_err() || parser.faults > 0 || !parser.line_breaks.is_empty() {
            return None;
        }
    }
    let last = *parser.builder.prim(PrimId::ROOT).children.last()?;
    let end = parser.builder.prim(last).syntax.body.end as usize;
    Some(Part { text: run.text.start..end, prims: parser.builder.into_branch() })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const LAYER: &str = r#"#usda 1.0
(
    doc = """a "brace" { and a
def "Ghost" { }"""
)
def Xform "World" (
    customData = { string note = "} \" {" }
    prepend variantSets = "look"
) {
    def Mesh "A" { rel near = <../B>; }
    over "B" {
        float x.timeSamples = { 0: 1 }
        def "Inner" {
        }
    }
    int between = 1
    class "C" {
    }
    variantSet "look" = {
        "red" (kind = "group") {
            def "D" {
            }
            def "E" {
                variantSet "size" = {
                    "big" {
                        def "F" {
                        }
                    }
                }
            }
        }
    }
    def "G" {
    }
}
def "Last" {
}
"#;

    fn described(parser: Parser) -> String {
        let parsed = parser.parse();
        let prims: Vec<_> = parsed.data.prims().map(|(_, spec)| (parsed.data.prim_at(spec.path), spec)).collect();
        format!("{prims:#?} {:#?}", parsed.errors)
    }

    #[test]
    fn every_innermost_prim_of_a_sound_layer_is_in_a_part() {
        let file = SourceFile::new("a.usda", LAYER.into());
        let parser = Parser::new(&file).with_parts(2, 1);
        let names: Vec<_> =
            parser.parts.iter().rev().flat_map(|part| LAYER[part.text.clone()].split('"').nth(1)).collect();
        assert_eq!(names, ["A", "Inner", "C", "D", "F", "G", "Last"]);
        assert!(parser.parse().errors.is_empty());
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_text_reads_the_same_in_parts(
            run_bytes in 1..200_usize,
            changes in prop::collection::vec(
                (10..LAYER.len() - 30, 0..4_usize, r#"[{}"'#;=é\\ \r\n]{0,2}|def "A" \{\n\}\n|/\*|\n<<<<<<< a\n"#),
                0..3,
            ),
        ) {
            let mut text = LAYER.to_owned();
            for (at, removed, added) in changes {
                text.replace_range(text.floor_char_boundary(at)..text.floor_char_boundary(at + removed), &added);
            }
            let file = SourceFile::new("a.usda", text);
            prop_assert_eq!(described(Parser::new(&file).with_parts(1, run_bytes)), described(Parser::new(&file)));
        }
    }
}
