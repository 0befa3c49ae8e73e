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

#[test]
fn a_layer_goes_to_binary_and_back() {
    let text = "#usda 1.0\n\ndef \"A\"\n{\n    asset x = @../a.png@\n}\n";
    let sandbox = Sandbox::new(&[("a.usda", text)]);
    for name in ["b.usdc", "b.usd"] {
        sandbox.run(&["cat", "a.usda", "-o", name]).exits(0);
        assert!(std::fs::read(sandbox.path(name)).unwrap().starts_with(b"PXR-USDC"));
        sandbox.run(&["cat", name, "-o", "c.usda"]).exits(0);
        assert_eq!(sandbox.read("c.usda"), text);
    }
}

#[test]
fn nothing_is_written_over_the_input_or_from_a_broken_layer() {
    let sandbox = Sandbox::new(&[("a.usd", "#usda 1.0\n"), ("broken.usda", "#usda 1.0\ndef {")]);
    assert!(sandbox.run(&["cat", "a.usd", "-o", "./a.usd"]).exits(2).stderr.contains("is an input"));
    assert_eq!(sandbox.read("a.usd"), "#usda 1.0\n");
    sandbox.run(&["cat", "broken.usda", "-o", "b.usdc"]).exits(1);
    sandbox.run(&["cat", "a.usd", "-o", "b.png"]).exits(2);
    assert!(!sandbox.path("b.usdc").exists() && !sandbox.path("b.png").exists());
}
