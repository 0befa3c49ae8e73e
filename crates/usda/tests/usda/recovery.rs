use usdlook_diagnostic::apply_edits;

use crate::{messages, read, understood};

#[test]
fn one_bad_statement_costs_that_statement() {
    for (statement, message, left) in [
        ("float3 x = (1, 2)", "type `float3` takes 3 values here, not 2", "float3 x "),
        ("float3 x = (1, 2, 3", "expected `,` or `)`, found the end of the line", "float3 x "),
        ("float[] x = [\n1,\n\"a\",\n3\n]", "expected a number for type `float`, found `\"a\"`", "float[] x "),
        ("float x = 0,5", "expected the end of the value, found `,`", "float x "),
        ("string x = \"open {", "this string is not closed on its line", "string x "),
        ("string x = “a”", "expected a quoted string for type `string`, found the typographic quote `“`", "string x "),
        ("float\u{a0}x", "expected the property's name, found the invisible character U+00A0", ""),
        (
            "int x = 1 (elementSize = \"a\"; hidden = 1)",
            "expected an integer for type `int`, found `\"a\"`",
            "int x = 1 ( hidden = true ) ",
        ),
        ("int x = 1 (", "this `(` is never closed", "int x = 1 "),
        ("def \"a b\" (\nkind = \"x\"\n)\n{\nint y\n}", "`a b` is not a valid prim name", ""),
        ("=======", "the file has an unresolved merge conflict", ""),
        (
            "<<<<<<< ours\nint y = 1\n||||||| base\nint y\n=======\nfloat y = 2\n>>>>>>> theirs",
            "the file has an unresolved merge conflict",
            "int y = 1 ",
        ),
    ] {
        let text = format!("#usda 1.0\ndef \"A\" {{\nint before\n{statement}\nint after\n}}\ndef \"Z\" {{}}\n");
        let parsed = read(&text);
        assert_eq!(messages(&parsed), [message]);
        assert_eq!(understood(&text), format!("def \"A\" {{ int before {left}int after }} def \"Z\" {{ }}"));
        let properties = parsed.data.properties(parsed.data.prim_at("/A".parse().unwrap()).unwrap());
        assert!(properties.iter().all(|property| property.damaged == (property.name == "x")), "{statement}");
    }
}

#[test]
fn a_file_that_is_not_usda_is_named_for_what_it_is() {
    for (text, cause) in [
        ("\u{feff}#usda 1.0\ndef \"A\" {}\n", "byte-order mark"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
        ("def \"A\" {}\n", "does not start with the header"),
        ("\n#usda 1.0\n", "nothing may come before"),
        ("#usda 1.0\rdef \"A\" {}\r", "carriage return"),
        ("#\0u\0s\0d\0a\0", "neither UTF-8"),
        ("", "empty"),
        ("#usda 1.0\ndef \"A\" {\ndef \"B\" {\n}\n", "closes `def \"A\"`"),
        ("#usda 1.0\n/* def", "never closed"),
    ] {
        let parsed = read(text);
        assert!(matches!(messages(&parsed)[..], [message] if message.contains(cause)), "{:?}", messages(&parsed));
    }
}

#[test]
fn a_crowded_line_is_one_error_whose_fix_follows_the_file() {
    for (line, fixed) in [
        ("def \"B\" { int x = 1 }", "def \"B\" {\n\t\tint x = 1\n\t}"),
        (
            "def \"B\" { def \"C\" { int x; int y } } # c",
            "def \"B\" {\n\t\tdef \"C\" {\n\t\t\tint x; int y\n\t\t}\n\t} # c",
        ),
        ("def \"B\" {\n\t\tdef \"C\" {\n\t} }", "def \"B\" {\n\t\tdef \"C\" {\n\t\t}\n\t}"),
        ("int x = 1 int y", "int x = 1\n\tint y"),
        ("int x (\n\t\thidden = 1 doc = \"a\"\n\t)", "int x (\n\t\thidden = 1\n\t\tdoc = \"a\"\n\t)"),
        (
            "int x (customData = {\n\t\tint a = 1 int b = 2\n\t})",
            "int x (customData = {\n\t\tint a = 1\n\t\tint b = 2\n\t})",
        ),
    ] {
        for line_end in ["\n", "\r\n"] {
            let layer = |line| format!("#usda 1.0\ndef \"A\" {{\n\t{line}\n}}\n").replace('\n', line_end);
            let (text, fixed) = (layer(line), layer(fixed));
            let [error] = &read(&text).errors[..] else { panic!("{line}") };
            assert_eq!(apply_edits(&text, &[error.fix.clone().unwrap()]).unwrap(), fixed);
            assert!(read(&fixed).errors.is_empty());
            assert_eq!(understood(&text), understood(&fixed));
        }
    }
}
