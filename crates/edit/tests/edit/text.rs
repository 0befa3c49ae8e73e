//! The exact text that each op leaves.

use serde_json::{Value, json};
use usdlook_edit::edit_text;

/// `op` is on the layer `#usda 1.0` + `before`. It must do the same with CRLF line ends.
#[track_caller]
fn check(before: &str, mut op: Value, after: &str) {
    op["layer"] = "a.usda".into();
    for line_end in ["\n", "\r\n"] {
        let layer = |body: &str| format!("#usda 1.0\n{body}").replace('\n', line_end);
        assert_eq!(edit_text(&layer(before), &crate::ops(json!([op]))).unwrap(), layer(after));
    }
}

fn set(path: &str) -> Value {
    json!({"op": "SetAttribute", "path": path, "type": "float", "value": 2})
}

#[test]
fn a_value_is_replaced_in_its_own_prim_and_nowhere_else() {
    let layer = |value| {
        format!(
            "def \"A\" (doc = \"float x = 1\") {{\n  # float x = 1\n  def \"B\" {{\n    float x = 1\n  }}\n  \
             custom  float x={value}   (hidden = true) # one\n}}"
        )
    };
    check(&layer(1), set("/A.x"), &layer(2));
}

#[test]
fn new_statements_follow_the_layout_of_the_file() {
    check("def \"A\" {\n\tint a # note\n}\n", set("/A.x"), "def \"A\" {\n\tint a # note\n\tfloat x = 2\n}\n");
    check("def \"A\" { int a; }\n", set("/A.x"), "def \"A\" { int a; float x = 2; }\n");
    check("def \"A\" {}", set("/A.x"), "def \"A\" {\n    float x = 2\n}");
    check("def \"A\" {\n  float x (hidden = 1)\n}", set("/A.x"), "def \"A\" {\n  float x = 2 (hidden = 1)\n}");
    check(
        "def \"A\" {\n  int in:a\n  int out:a\n}",
        set("/A.in:x"),
        "def \"A\" {\n  int in:a\n  float in:x = 2\n  int out:a\n}",
    );
    check(
        "def \"A\" {\n  uniform float x.connect = <.y>\n}",
        set("/A.x"),
        "def \"A\" {\n  uniform float x.connect = <.y>\n  uniform float x = 2\n}",
    );
}

#[test]
fn missing_ancestors_become_overs() {
    check(
        "def \"A\"\n{\n\tint a\n}\n",
        set("/A/B/C.x"),
        "def \"A\"\n{\n\tint a\n\n\tover \"B\"\n\t{\n\t\tover \"C\"\n\t\t{\n\t\t\tfloat x = 2\n\t\t}\n\t}\n}\n",
    );
    check(
        "def \"A\" {\n  int a\n}",
        set("/B{v=c}.x"),
        "def \"A\" {\n  int a\n}\n\nover \"B\" {\n  variantSet \"v\" = {\n    \"c\" {\n      float x = 2\n    }\n  }\n}",
    );
}

#[test]
fn removal_takes_every_statement_and_keeps_comments() {
    let remove = json!({"op": "RemoveAttribute", "path": "/A.x"});
    check(
        "def \"A\" {\n  float x = 1 (\n    hidden = 1\n  )\n  int y; float x.connect = <.y>\n  float x # why\n}\n",
        remove,
        "def \"A\" {\n  int y;\n  # why\n}\n",
    );
    let remove = json!({"op": "RemovePrim", "path": "/B"});
    check("def \"A\" {}\n\ndef \"B\" {\n  def \"C\" {}\n}\n", remove.clone(), "def \"A\" {}\n");
    check("def \"A\" {}\n\ndef \"B\" {}", remove, "def \"A\" {}");
}

#[test]
fn samples_are_kept_in_order() {
    let sample = |time| json!({"op": "SetTimeSample", "path": "/A.x", "type": "float", "time": time, "value": 9});
    let layer = |samples| format!("def \"A\" {{\n  float x.timeSamples = {{{samples}}}\n}}\n");
    check(&layer("1: 1, 3: 3"), sample(2), &layer("1: 1, 2: 9, 3: 3"));
    check(&layer("1: 1, 3: 3"), sample(3), &layer("1: 1, 3: 9"));
    check(&layer("\n    1: 1 # first\n  "), sample(2), &layer("\n    1: 1, # first\n    2: 9\n  "));
    check(&layer(""), sample(2), &layer("\n    2: 9,\n  "));
    let remove = json!({"op": "RemoveTimeSample", "path": "/A.x", "time": 1});
    check(&layer("\n    1: 1,\n    2: 2,\n  "), remove.clone(), &layer("\n    2: 2,\n  "));
    check(&layer("1: 1"), remove, "def \"A\" {\n  float x\n}\n");
}

#[test]
fn targets_become_one_explicit_list() {
    let target = json!({"op": "SetRelationship", "path": "/A.r", "targets": ["/B"]});
    check("def \"A\" {\n  rel r (hidden = 1)\n}", target.clone(), "def \"A\" {\n  rel r = </B> (hidden = 1)\n}");
    check("def \"A\" {\n  delete rel r = </C>\n  prepend rel r = [</D>]\n}", target, "def \"A\" {\n  rel r = </B>\n}");
    let connect = |sources| json!({"op": "SetConnection", "path": "/A.x", "type": "int", "sources": sources});
    let connected = "def \"A\" {\n  int x.connect = </B.y>\n}";
    check(connected, connect(json!([])), "def \"A\" {\n  int x.connect = None\n}");
    check(connected, connect(Value::Null), "def \"A\" {\n  int x\n}");
}

#[test]
fn metadata_joins_what_is_there() {
    let apply = json!({"op": "ApplyApiSchema", "path": "/A", "schema": "X"});
    let layer = |metadata: &str| format!("def \"A\"{metadata}\n{{\n}}\n");
    check(&layer(""), apply.clone(), &layer(" (\n    prepend apiSchemas = [\"X\"]\n)"));
    check(&layer(" (apiSchemas = [\"Y\"])"), apply.clone(), &layer(" (apiSchemas = [\"Y\", \"X\"])"));
    check(&layer(" (append apiSchemas = [\"X\"])"), apply.clone(), &layer(" (append apiSchemas = [\"X\"])"));
    check(&layer(" (kind = \"a\")"), apply, &layer(" (kind = \"a\"; prepend apiSchemas = [\"X\"])"));
    let select = |choice| json!({"op": "SetVariantSelection", "path": "/A", "set": "v", "choice": choice});
    let selected = " (\n    variants = {\n        string v = \"b\"\n    }\n)";
    check(&layer(""), select(json!("b")), &layer(selected));
    check(&layer(selected), select(json!("c")), &layer(&selected.replace("\"b\"", "\"c\"")));
    check(&layer(selected), select(Value::Null), &layer(""));
}

#[test]
fn no_value_breaks_out_of_its_literal() {
    let set = |ty, value| json!({"op": "SetAttribute", "layer": "a", "path": "/A.x", "type": ty, "value": value});
    let layer = |statement: &str| format!("def \"A\" {{\n  {statement}\n}}");
    check(&layer("string x"), set("string", "\"\n}\ndef \"B\" {\\"), &layer(r#"string x = "\"\n}\ndef \"B\" {\\""#));
    check(&layer("asset x"), set("asset", "a@ @@@ b"), &layer(r"asset x = @@@a@ \@@@ b@@@"));
    for (ty, value) in [("asset", "a\nb"), ("asset", "@\\"), ("string", "a\0b"), ("float", "1\n}")] {
        assert!(edit_text("#usda 1.0\n", &crate::ops(json!([set(ty, value)]))).is_err(), "{value:?}");
    }
}

#[test]
fn comments_inside_a_replaced_list_move_above_it() {
    let text = "#usda 1.0\ndef \"A\" {\n  rel r = [\n    </B>, # the hero\n    </C>, /* spare */\n  ]\n  asset[] a = [\n    @x#1.png@, // old\n  ]\n}\n";
    let edit = crate::ops(serde_json::json!([
        {"op": "SetRelationship", "layer": "", "path": "/A.r", "targets": ["/D"]},
        {"op": "SetAttribute", "layer": "", "path": "/A.a", "type": "asset[]", "value": []},
    ]));
    let expected =
        "#usda 1.0\ndef \"A\" {\n  # the hero\n  /* spare */\n  rel r = </D>\n  // old\n  asset[] a = []\n}\n";
    assert_eq!(usdlook_edit::edit_text(text, &edit).unwrap(), expected);
}
