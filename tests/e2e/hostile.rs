//! Files as they get saved or damaged, and files built to exhaust a reader.

use std::process::Command;

use crate::sandbox::{Run, Sandbox, repository};

const FAULT: &str =
    "#usda 1.0\ndef Shader \"S\" {\n    uniform token info:id = \"UsdPreviewSurface\"\n    float inputs:gloss = 1\n}\n";

fn concise(sandbox: &Sandbox, path: &str) -> String {
    sandbox.run(&["check", "--format=concise", path]).exits(1).stdout
}

#[test]
fn line_ends_tabs_and_extension_do_not_matter() {
    for text in [FAULT.replace('\n', "\r\n"), FAULT.replace("    ", "\t\t\t\t"), FAULT.trim_end().to_owned()] {
        assert!(concise(&Sandbox::new(&[("a.usd", text)]), "a.usd").starts_with("a.usd:4:11: error[unknown-input]"));
    }
}

#[test]
fn other_encodings_and_pointers_name_their_cause() {
    let utf16: Vec<u8> = [0xfeff].into_iter().chain(FAULT.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let files = [
        (format!("\u{feff}{FAULT}").into_bytes(), "byte-order mark"),
        (utf16, "not UTF-8"),
        ([FAULT.as_bytes(), b"# caf\xe9\n"].concat(), "not UTF-8"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n".to_vec(), "Git LFS pointer"),
    ];
    for (bytes, cause) in files {
        let printed = concise(&Sandbox::new(&[("a.usda", bytes)]), "a.usda");
        assert!(printed.contains("error[syntax-error]") && printed.contains(cause), "{printed}");
    }
}

#[test]
fn a_cut_binary_file_is_one_finding_and_the_rest_is_checked() {
    let sandbox =
        Sandbox::new(&[("good.usda", FAULT), ("user.usda", "#usda 1.0\ndef \"A\" (references = @./cut.usdc@) {\n}\n")]);
    for extension in ["usdc", "usdz"] {
        let whole = std::fs::read(repository().join(format!("crates/edit/tests/data/asset.{extension}"))).unwrap();
        sandbox.write(&format!("cut.{extension}"), &whole[..whole.len() / 2]);
    }
    let printed = concise(&sandbox, ".");
    let starts: Vec<&str> = printed.lines().map(|line| line.split(']').next().unwrap()).collect();
    assert_eq!(
        starts,
        [
            "cut.usdc: error[syntax-error",
            "cut.usdz: error[syntax-error",
            "good.usda:4:11: error[unknown-input",
            "Checked 4 files: 3 errors."
        ]
    );
}

/// The caps are far above what a refusal takes, and far below what composing the file would.
#[cfg(target_os = "linux")]
#[track_caller]
fn assert_refused(sandbox: &Sandbox, cause: &str) {
    let capped = format!("ulimit -t 120 -d 4000000; exec '{}' check 0.usda", env!("CARGO_BIN_EXE_usdlook"));
    let run =
        Run::of(Command::new("bash").args(["-c", &capped]).current_dir(sandbox.path("")).env("RAYON_NUM_THREADS", "2"))
            .exits(1);
    assert!(run.stdout.contains(cause), "{}", run.stdout);
}

#[cfg(target_os = "linux")]
#[test]
fn stages_past_a_limit_are_refused() {
    let chain = |count: usize, layer: &dyn Fn(String) -> String| {
        let sandbox =
            Sandbox::new(&[(format!("{count}.usda").as_str(), "#usda 1.0\ndef \"A\" {\n}\ndef \"B\" {\n}\n")]);
        (0..count).for_each(|n| {
            sandbox.write(&format!("{n}.usda"), format!("#usda 1.0\n{}", layer(format!("@./{}.usda@", n + 1))))
        });
        sandbox
    };
    let fan =
        |next: String| (0..10).map(|n| format!("def \"C{n}\" (references = {next}</A>) {{\n}}\n")).collect::<String>();
    assert_refused(&chain(12, &|next| format!("def \"A\" {{\n{}}}\n", fan(next))), "more than 10000000 prims");
    let fork = |next: String| {
        ["A", "B"].map(|name| format!("def \"{name}\" (references = [{next}</A>, {next}</B>]) {{\n}}\n")).concat()
    };
    assert_refused(&chain(40, &fork), "the limit for one prim");
    assert_refused(
        &chain(40, &|next| format!("(subLayers = [{next}, {}])\n", next.replace("./", ""))),
        "the limit of one layer stack",
    );
    assert_refused(
        &chain(600, &|next| format!("def \"A\" {{\ndef \"C\" (references = {next}</A>) {{\n}}\n}}\n")),
        "nest more than 512 deep",
    );
    assert_refused(&chain(1, &|_| "def \"A\" {\n".repeat(100_000) + "}\n".repeat(100_000).as_str()), "512");
}
