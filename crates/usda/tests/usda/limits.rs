use usdlook_sdf::MAX_DEPTH;
use usdlook_usda::write_layer;

use crate::{messages, read};

#[test]
fn nesting_is_read_up_to_the_limit_and_refused_past_it_on_a_small_stack() {
    let check = || {
        for (start, open, middle, close, end) in [
            ("", "def \"A\" {\n", "", "}\n", ""),
            ("def \"A\" {\n", "variantSet \"v\" = { \"a\" {\n", "", "}}\n", "}"),
            ("(customLayerData = {", "dictionary a = {", "", "}", "})"),
            ("(other = ", "(", "1", ")", ")"),
            ("def \"A\" {\nint[] x = ", "[", "1", "]", "\n}"),
        ] {
            let nested =
                |depth| read(&["#usda 1.0\n", start, &open.repeat(depth), middle, &close.repeat(depth), end].concat());
            let deepest = nested(MAX_DEPTH - 1);
            assert_eq!(messages(&deepest), [""; 0]);
            assert!(read(&write_layer(&deepest.data).unwrap()).errors.is_empty());
            assert_eq!(messages(&nested(100_000)), ["the nesting is deeper than the limit of 512 levels"]);
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn errors_are_capped() {
    let parsed = read(&format!("#usda 1.0\ndef \"A\" {{\n{}}}\n", "float x = (\n".repeat(50_000)));
    assert_eq!(parsed.errors.len(), 101);
    assert!(messages(&parsed)[100].contains("more than 100"));
}
