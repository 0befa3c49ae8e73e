//! `.ci/packages_vs_pixar.py` holds the writer to OpenUSD. These tests hold it to our own reader.
#![allow(clippy::unwrap_used)]

use usdlook_diagnostic::SourceFile;
use usdlook_sdf::{LayerData, Path, Scalar, Specifier, Value, token};
use usdlook_usdc::{Editor, Error, read, write_layer};

const BINARY: &[u8] = include_bytes!("data/everything.usdc");
const TEXT: &str = include_str!("../../usda/tests/data/everything.usda");

fn parse(text: &str) -> LayerData {
    let parsed = usdlook_usda::parse(&SourceFile::new("/a.usda", text.to_owned()));
    assert!(parsed.errors.is_empty(), "{:?}", parsed.errors);
    parsed.data
}

fn prim(body: &str) -> LayerData {
    parse(&format!("#usda 1.4\ndef \"A\" {{\n{body}\n}}\n"))
}

fn text_of(layer: &LayerData) -> String {
    usdlook_usda::write_layer(layer).unwrap()
}

/// The bytes of the layer, once they are seen to read as it does.
#[track_caller]
fn written(layer: &LayerData) -> Vec<u8> {
    let bytes = write_layer(layer).unwrap();
    assert_eq!(text_of(&read(bytes.clone()).unwrap()), text_of(layer));
    bytes
}

fn array(ty: &str, items: impl Iterator<Item = String>) -> String {
    format!("{ty}[] a = [{}]", items.collect::<Vec<_>>().join(", "))
}

#[test]
fn every_construct_reads_back_from_text_and_from_binary() {
    let bytes = written(&parse(TEXT));
    assert!(bytes.len() < BINARY.len() * 11 / 10, "{} bytes", bytes.len());
    written(&read(BINARY.to_vec()).unwrap());
    let edited = Editor::open(bytes).unwrap().finish().unwrap();
    assert_eq!(text_of(&read(edited).unwrap()), TEXT);
}

#[test]
fn the_version_is_the_oldest_that_holds_the_layer() {
    for (body, minor) in [
        ("float a = 1", 8),
        ("timecode a = 1", 9),
        ("float a (customData = { timecode[] t = [] })", 9),
        ("pathExpression a = \"/A\"", 10),
        ("half a.spline = { 1: 2, }", 12),
        ("float a.spline = { 1: 2; post curve (1, 1, custom), }", 13),
        ("int[] a = edit [append 1; append 2; erase [0]]", 14),
        ("timecode a.spline = { hermite, 1: 2, }", 15),
        ("duration a.spline = { loop: (0, 1, 2, 3, 4), 0: 2, }", 16),
    ] {
        assert_eq!(written(&prim(body))[8..11], [0, minor, 0], "{body}");
    }
    assert_eq!(written(&parse("#usda 1.0\n(relocates = { </A/B>: <> })\n"))[9], 11);
}

#[test]
fn short_forms_keep_every_bit() {
    written(&prim(
        "double a = -0\ndouble b = 0.1\ndouble c = inf\nfloat3 d = (0, -0, 1)\nint3 e = (127, -128, 0)\nint2 f = (128, 0)\n\
         int64 g = -2147483649\nint64 h = -2147483648\nuint64 i = 4294967296\nmatrix2d j = ((1, -0), (0, 1))\nhalf2 k = (1, 2)",
    ));
    let cycled = |items: &'static [&str]| items.iter().cycle().take(40).map(|item| item.to_string());
    written(&prim(&array("float", cycled(&["1", "-0", "2"]))));
    written(&prim(&array("float", cycled(&["2147483648", "-2147483648"]))));
    written(&prim(&array("half", cycled(&["0.5", "nan", "3"]))));
    written(&prim(&array("int", cycled(&["2147483647", "-2147483648", "0", "127", "255", "40000"]))));
    written(&prim(&array("uint", cycled(&["4294967295", "0", "1"]))));
    written(&prim(&array("uint64", cycled(&["18446744073709551615", "0", "32768", "2147483648"]))));
}

#[test]
fn arrays_are_compressed_and_equal_values_are_stored_once() {
    let size = |body: &str| written(&prim(body)).len();
    assert!(size(&array("int", (0..4000).map(|index| (index * 3).to_string()))) < 1000);
    assert!(size(&array("double", (0..4000).map(|index| format!("0.{}", index % 3)))) < 1000);
    let points = array("float3", (0..400).map(|index| format!("({index}.5, 0, 1)")));
    assert!(size(&format!("{points}\n{}", points.replace(" a =", " b ="))) < size(&points) + 100);
}

#[test]
fn a_path_through_a_target_and_an_empty_layer_read_back() {
    written(&prim("rel r = [</A.r[/B.c].d>, </A.r.mapper[/B.x]>]"));
    written(&parse("#usda 1.0\n"));
}

#[test]
fn a_relative_path_expression_is_anchored_as_openusd_does_it() {
    let layer = read(write_layer(&prim("pathExpression e = \"B//\"")).unwrap()).unwrap();
    assert!(text_of(&layer).contains("e = \"/A/B//\""));
}

#[test]
fn what_the_format_cannot_hold_is_refused_with_its_place() {
    for body in ["float a (displayUnit = mm)", "float a = </B>"] {
        assert!(
            matches!(write_layer(&prim(body)), Err(Error::CannotWrite(why)) if why.starts_with("/A.a: ")),
            "{body}"
        );
    }
}

#[test]
fn a_wide_hierarchy_reads_back_in_its_order() {
    let variants = "variantSet \"v\" = {\n\"x\" {\ndef \"Inner\" {\nint a = 1\n}\n}\n}\n";
    let child = |number: usize| {
        let body = if number.is_multiple_of(50) { variants.to_owned() } else { format!("int n = {number}\n") };
        format!("def \"C{}\" {{\n{body}def \"Leaf\" {{\n}}\n}}\n", number * 7919 % 10_000)
    };
    let group = |(name, count)| format!("def \"G{name}\" {{\n{}}}\n", (0..count).map(child).collect::<String>());
    written(&prim(&[3, 4500, 1, 0, 700, 2].into_iter().enumerate().map(group).collect::<String>()));
}

#[test]
fn many_properties_read_back_in_their_order() {
    for count in [16, 17, 33, 200] {
        written(&prim(
            &(0..count).map(|number| format!("int p{} = {number}\n", number * 37 % 211)).collect::<String>(),
        ));
    }
}

#[test]
fn a_specifier_that_is_stored_as_text_is_read() {
    let mut editor = Editor::open(written(&prim(""))).unwrap();
    let path = Path::root().child(token!("A"));
    editor.set_metadata(path, token!("specifier"), Some(&Value::text(Scalar::Token, "class"))).unwrap();
    let layer = read(editor.finish().unwrap()).unwrap();
    assert_eq!(layer.prim(layer.prim_at(path).unwrap()).specifier, Specifier::Class);
}
