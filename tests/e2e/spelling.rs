//! Settings and baselines as people and editors really save them: the error names the cause.

use crate::sandbox::Sandbox;
use crate::scenes::asset;

fn error_for(name: &str, content: &str) -> String {
    let sandbox = Sandbox::new(&[("a.usda", asset("").as_str()), (name, content)]);
    sandbox.run(&["check", "--baseline=known.json"]).exits(2).stderr
}

#[test]
fn what_cannot_be_seen_in_settings_is_named() {
    assert!(error_for("usdlook.toml", "[check]\nstrict\u{a0}= true").contains("the invisible character U+00A0"));
    assert!(error_for("usdlook.toml", "[\0m\0a\0p\0]\0").contains("UTF-16 without a byte-order mark"));
    assert!(!error_for("usdlook.toml", "[rules]\nuv-wrap = 'ｗａｒｎｉｎｇ'").contains("did you mean `off`"));
}

#[test]
fn a_damaged_baseline_is_quoted() {
    assert!(error_for("known.json", "{\n\"version\": NaN,\n\"findings\": []}").contains("in `\"version\": NaN,`"));
    assert!(error_for("known.json", "{\"version\": \"1\", \"findings\": []}").contains("string \"1\", expected u32"));
    assert!(error_for("known.json", "").contains("the file is empty"));
}
