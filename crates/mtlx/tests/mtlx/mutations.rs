//! Damaged documents give a layer or an error, and spans that lie in their files.
//!
//! `USDLOOK_FUZZ_SECONDS` makes it go on for that long, and `USDLOOK_FUZZ_FILES` adds a list of other documents to
//! start from.

use std::time::{Duration, Instant};

use usdlook_mtlx::{Action, InputChange, Parsed, Type, rewrite};
use usdlook_sdf::Token;

use crate::{TABLE, VERSION_1_36, VERSION_1_38, WOOD, read};

const ROUNDS: u64 = 1500;

#[rustfmt::skip]
const PIECES: [&str; 24] = [
    "<", ">", "/>", "\"", "'", "&", "&#x0;", "é", "\u{feff}", "<!--", "<![CDATA[", "<!DOCTYPE a [", "\n", "[species]",
    " channels=\"rgb\"", " inherit=\"Oak\"", " namespace=\"n\"", " nodedef=\"ND_grain_color3\"", " output=\"out\"",
    " valuecurve=\"1,2\" valuerange=\"1,2\"", " nodegraph=\"Top\"", " name=\"\"", "<nodegraph>", "</nodegraph>",
];
const VERSIONS: [&str; 6] = ["1.22", "1.26", "1.35", "1.37", "1.38", "1.39"];

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }
}

/// Most changes keep the XML well-formed, so that they reach beyond the parser.
fn mutated(text: &str, other: &str, random: &mut Random) -> String {
    let (mut lines, mut parts): (Vec<&str>, Vec<&str>) = (text.lines().collect(), text.split('"').collect());
    let (line, value) = (random.below(lines.len().max(1)), (random.below(parts.len()) | 1).min(parts.len() - 1));
    let place = text.floor_char_boundary(random.below(text.len() + 1));
    match random.below(10) {
        0..=3 => {
            parts[value] = parts[(random.below(parts.len()) | 1).min(parts.len() - 1)];
            parts.join("\"")
        }
        4 => {
            parts[value] = ["", "a:b", "1", "4294967295"][random.below(4)];
            parts.join("\"")
        }
        5 => {
            let whole: Vec<&str> = other.lines().filter(|line| line.ends_with("/>")).chain([""]).collect();
            lines.insert(line, whole[random.below(whole.len())]);
            lines.join("\n")
        }
        6 => text.replace("1.39", VERSIONS[random.below(6)]).replace("1.38", VERSIONS[random.below(6)]),
        7 => {
            let place = text[place..].find("\" ").map_or(place, |quote| place + quote + 1);
            [&text[..place], PIECES[14 + random.below(8)], &text[place..]].concat()
        }
        8 => [&text[..place], PIECES[random.below(PIECES.len())], &text[place..]].concat(),
        _ => [&text[..place], &text[text.floor_char_boundary(place + random.below(40))..]].concat(),
    }
}

fn assert_sound(parsed: &Parsed, random: &mut Random) {
    let document = &parsed.document;
    for fault in &document.faults {
        let location = &fault.diagnostic.location;
        assert!(location.span.is_none_or(|span| location.file.text().get(span.range()).is_some()), "{fault:?}");
    }
    let mut inputs = Vec::new();
    for (id, prim) in parsed.data.prims().skip(1) {
        assert!(document.location(prim.syntax.header).unwrap().start().is_some());
        for property in parsed.data.properties(id) {
            assert!(property.default.is_none_or(|value| parsed.data.value(value).is_ok()));
            inputs.push(document.location(property.name_span).unwrap());
        }
    }
    let usda = usdlook_diagnostic::SourceFile::new("a.usda", usdlook_usda::write_layer(&parsed.data).unwrap());
    let errors = usdlook_usda::parse(&usda).errors;
    assert!(errors.is_empty(), "{errors:?}");
    // Whatever is written to it, it stays readable.
    if let Some(input) =
        inputs.get(random.below(inputs.len() + 1)).filter(|input| input.file.path() == parsed.source.path())
    {
        let value = Action::SetValue(Type::Filename.parse("a\"'<&.png").unwrap());
        let actions = [Action::RemoveLink, if random.below(2) == 0 { value } else { Action::RemoveValue }];
        let changes = actions.map(|action| InputChange { place: input.span.unwrap(), name: Token::new("in"), action });
        if let Ok(edits) = rewrite(&input.file, &changes, false) {
            let edited = read(usdlook_diagnostic::apply_edits(input.file.text(), &edits).unwrap());
            assert!(edited.document.error().is_none(), "{:?}", edited.document.error());
        }
    }
}

#[test]
fn damaged_documents_are_read_or_refused() {
    let mut seeds = Vec::from([TABLE, WOOD, VERSION_1_38, VERSION_1_36].map(str::to_owned));
    let files = std::env::var("USDLOOK_FUZZ_FILES").unwrap_or_default();
    seeds.extend(files.lines().map(|file| std::fs::read_to_string(file).unwrap()));
    let seconds = std::env::var("USDLOOK_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let end = Instant::now() + Duration::from_secs(seconds);
    let (mut round, mut readable) = (0, 0);
    while round < ROUNDS || Instant::now() < end {
        let mut random = Random(round);
        let mut text = seeds[random.below(seeds.len())].clone();
        for _ in 0..=random.below(6) {
            text = mutated(&text, &seeds[random.below(seeds.len())], &mut random);
        }
        let check = std::panic::AssertUnwindSafe(|| {
            let parsed = read(text.as_str());
            assert_sound(&parsed, &mut random);
            parsed.document.error().is_none()
        });
        readable += u64::from(std::panic::catch_unwind(check).unwrap_or_else(|_| panic!("round {round}:\n{text}")));
        round += 1;
    }
    println!("{round} documents, of which {readable} could be read");
    assert!(readable > round / 3);
}
