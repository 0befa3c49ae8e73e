use crate::sandbox::Sandbox;

#[test]
fn text_comes_back_byte_for_byte_even_with_errors() {
    let text = "#usda 1.0\r\n# kept\r\ndef \"A\" {\tfloat x = oops }";
    let sandbox = Sandbox::new(&[("a.usda", text), ("b.usd", text)]);
    for name in ["a.usda", "b.usd"] {
        assert_eq!(sandbox.run(&["cat", name]).exits(0).stdout, text);
    }
}

#[test]
fn a_missing_file_is_a_usage_error() {
    let run = Sandbox::new::<&str>(&[]).run(&["cat", "gone.usda"]).exits(2);
    assert_eq!(run.stderr, "error: gone.usda: no such file\n");
}
