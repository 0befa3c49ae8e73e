use usdlook_sdf::{Scalar, ValueType};
use usdlook_usda::{format_number, format_value, parse_literal};

use crate::{messages, read, understood};

/// `.ci/syntax_vs_pixar.py` holds the same table to OpenUSD.
#[test]
fn text_is_rejected_exactly_when_pixar_rejects_it() {
    let cases = include_str!("../data/verdicts.txt").lines().filter(|line| !line.starts_with('#'));
    let wrong = cases.filter(|line| {
        let [verdict, place, text] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let text = text.replace('⏎', "\n").replace('␍', "\r").replace('␉', "\t");
        let layer = match place {
            "file" => text,
            "top" => format!("#usda 1.0\n{text}"),
            "layer" => format!("#usda 1.0\n(\n{text}\n)\n"),
            "prim" => format!("#usda 1.0\ndef \"A\" (\n{text}\n) {{\n}}\n"),
            _ => format!("#usda 1.0\ndef \"A\" {{\n{text}\n}}\n"),
        };
        messages(&read(&layer)).is_empty() != (verdict == "yes")
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn literals_mean_what_they_mean_to_pixar() {
    for (ty, text, meant) in [
        ("int", "-1.9", "-1"),
        ("bool[]", "[yes, \"FALSE\", 0.5]", "[true, false, true]"),
        ("half", "1e9", "inf"),
        ("float[]", "[[1], [.5]]", "[1, 0.5]"),
        ("string", r#"'''a\x41\101\q "\0 rest'''"#, r#""aAAq \"""#),
        ("asset", r"@@@a\@@@b@@@@", r"@@@a\@@@b@@@@"),
        ("PointFloat", "(1, 2, 3,)", "(1, 2, 3)"),
    ] {
        assert_eq!(format_value(&parse_literal(text, ValueType::from_name(ty).unwrap()).unwrap()), meant);
    }
}

#[test]
fn a_float_survives_being_read_as_a_double_first() {
    let awkward = f64::from(7.038531e-26_f32);
    assert_eq!(f64::from(format_number(awkward, Scalar::Float).parse::<f64>().unwrap() as f32), awkward);
}

#[test]
fn later_statements_add_to_a_property_and_paths_are_anchored() {
    let text = "#usda 1.0\ndef \"A\" {\nint x.connect = <../B.y>\ncustom int x = 1; int x = 2\nint x.timeSamples = {2: 1, 1: 1, 2: 3}\n}";
    assert_eq!(
        understood(text),
        "def \"A\" { custom int x = 2 int x.timeSamples = { 1: 1, 2: 3, } int x.connect = </B.y> }"
    );
}

#[test]
fn a_property_is_found_again_among_many() {
    let many: String = (0..100).map(|index| format!("int p{index}\n")).collect();
    let parsed = read(&format!("#usda 1.0\ndef \"A\" {{\n{many}def \"B\" {{\n{many}}}\nint p7 = 1\nfloat p99\n}}"));
    assert_eq!(messages(&parsed), ["`p99` already has the type `int`"]);
    let properties = parsed.data.properties(parsed.data.prim_at("/A".parse().unwrap()).unwrap());
    assert_eq!((properties.len(), properties[7].default.is_some()), (100, true));
}

#[test]
fn a_name_declared_as_both_kinds_keeps_the_targets_of_the_first() {
    let text = "#usda 1.0\ndef \"A\" {\nint x.connect = </B.y>\nvarying rel x = </C>\n}";
    assert_eq!(understood(text), "def \"A\" { int x.connect = </B.y> }");
}
