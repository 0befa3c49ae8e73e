//! Profiles, groups, a studio's schemas, packages, and counts by rule.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use usdlook_asset::{Disk, Files};
use usdlook_project::check::{CheckRequest, Fixing};
use usdlook_project::{CheckOptions, Config, Project, WorkingDirectory};

use crate::sandbox::{Sandbox, repository};
use crate::scenes::{asset, found};

const HEADER: &str = "#usda 1.0\n(\ndefaultPrim = \"A\"\nmetersPerUnit = 1\nupAxis = \"Y\"\n)\n";
const SCOPE_AS_BODY: &str = "def Scope \"Body\" (apiSchemas = [\"PhysicsRigidBodyAPI\"]) {}\n";
const FLOAT_RADIUS: &str = "def Sphere \"Ball\" {\nfloat radius = 2\n}\n";

/// A layer with all the metadata that `publish` asks for. Its body starts on line 8.
fn published(body: &str) -> String {
    format!("{HEADER}def Xform \"A\" {{\n{body}}}\n")
}

fn rules(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let mut names: Vec<String> =
        found(sandbox, arguments).iter().map(|each| each.split(' ').nth(1).unwrap().into()).collect();
    names.sort();
    names.dedup();
    names
}

#[test]
fn a_profile_comes_from_the_flag_or_else_the_path_or_else_the_settings() {
    let sandbox = Sandbox::new(&[("assets/a.usda", asset("")), ("shots/b.usda", asset(""))]);
    let files = |arguments: &[&str]| {
        let mut files: Vec<String> =
            found(&sandbox, arguments).iter().map(|each| each.split(' ').nth(2).unwrap().into()).collect();
        files.dedup();
        files
    };
    assert_eq!(files(&[]), [""; 0]);
    assert_eq!(files(&["--profile=publish"]), ["assets/a.usda:1", "shots/b.usda:1"]);
    sandbox.write("usdlook.toml", "[[overrides]]\npaths = ['assets/']\nprofile = 'publish'");
    assert_eq!(files(&[]), ["assets/a.usda:1"]);
    assert_eq!(files(&["--profile=default"]), [""; 0]);
    sandbox.write("usdlook.toml", "profile = 'publish'\n[[overrides]]\npaths = ['assets/']\nprofile = 'default'");
    assert_eq!(files(&[]), ["shots/b.usda:1"]);
    sandbox.write("usdlook.toml", "profile = 'pubish'");
    assert!(sandbox.run(&["check"]).exits(2).stderr.contains("did you mean `publish`?"));
}

#[test]
fn groups_stand_for_their_rules_and_a_rule_wins_over_its_group() {
    let sandbox = Sandbox::new(&[("a.usda", asset(&[SCOPE_AS_BODY, FLOAT_RADIUS].concat()))]);
    assert_eq!(rules(&sandbox, &[]), ["attribute-type", "invalid-rigid-body"]);
    assert_eq!(rules(&sandbox, &["--ignore=physics"]), ["attribute-type"]);
    assert_eq!(rules(&sandbox, &["--select=physics,metadata"]), ["invalid-rigid-body"]);
    assert_eq!(rules(&sandbox, &["--select=invalid-rigid-body", "--ignore=physics"]), ["invalid-rigid-body"]);
    assert_eq!(rules(&sandbox, &["--select=missing-metadata"]), ["missing-metadata"]);
    assert!(sandbox.run(&["check", "--ignore=phisics"]).exits(2).stderr.contains("`physics`"));

    sandbox.write(
        "usdlook.toml",
        "[rules]\nphysics = 'off'\nschemas = 'off'\nattribute-type = 'info'\nmetadata = 'error'",
    );
    assert_eq!(found(&sandbox, &[]), ["info attribute-type a.usda:6"]);
    sandbox.write("usdlook.toml", "[rules]\nmissing-metadata = 'warning'\nschemas = 'off'");
    sandbox.write("a.usda", asset(&format!("# usdlook: ignore[physics]\n{SCOPE_AS_BODY}")));
    assert_eq!(found(&sandbox, &[]), ["warning missing-metadata a.usda:1"; 2]);
}

#[test]
fn a_sublayer_needs_no_stage_metadata_but_a_referenced_layer_does() {
    let root =
        HEADER.replace("(\n", "(\nsubLayers = [@./part.usda@]\n") + "def \"B\" (references = @./used.usda@) {}\n";
    let sandbox = Sandbox::new(&[
        ("root.usda", root),
        ("part.usda", "#usda 1.0\ndef \"A\" {}\n".into()),
        ("used.usda", asset("")),
    ]);
    assert_eq!(found(&sandbox, &["--profile=publish"]), ["error missing-metadata used.usda:1"; 2]);
}

#[test]
fn a_fragment_is_excused_for_what_its_user_supplies() {
    let joint = "def PhysicsFixedJoint \"J\" {\nrel physics:body0 = </A/Arm>\n}\n";
    let skin = "def Mesh \"Skin\" (apiSchemas = [\"SkelBindingAPI\"]) {}\n";
    let arm = "def Xform \"Arm\" (apiSchemas = [\"PhysicsRigidBodyAPI\"]) {}\n";
    let user = |body: &str| {
        format!("#usda 1.0\ndef SkelRoot \"R\" {{\ndef \"A\" (references = @./part.usda@) {{\n{body}}}\n}}\n")
    };
    let sandbox = Sandbox::new(&[("part.usda", asset(&[joint, skin].concat())), ("user.usda", user(arm))]);
    assert_eq!(rules(&sandbox, &["part.usda"]), ["invalid-joint", "missing-skel-root"]);
    assert_eq!(found(&sandbox, &[]), [""; 0]);
    sandbox.write("user.usda", user(""));
    assert_eq!(found(&sandbox, &[]), ["error invalid-joint part.usda:5"]);
}

#[test]
fn a_choice_is_followed_to_the_colliders_below_it_and_the_joints_that_name_it() {
    let scene = |choice: &str| {
        let body = format!(
            "def Xform \"Arm\" (variantSets = \"v\"; apiSchemas = [\"PhysicsRigidBodyAPI\"]) {{\n\
             variantSet \"v\" = {{\n\"on\" {choice}\n}}\ndef Sphere \"Ball\" (apiSchemas = [\"PhysicsCollisionAPI\"]) {{}}\n}}\n\
             def PhysicsFixedJoint \"J\" {{\nrel physics:body0 = </A/Arm/Ball>\n}}\n"
        );
        Sandbox::new(&[("a.usda", asset(&body))])
    };
    let squashed = scene("{\nfloat3 xformOp:scale = (1, 2, 1)\nuniform token[] xformOpOrder = [\"xformOp:scale\"]\n}");
    assert_eq!(found(&squashed, &[]), ["error invalid-collider a.usda:7"]);
    assert_eq!(found(&squashed, &["--variants=selected"]), [""; 0]);
    assert_eq!(rules(&scene("{\nbool physics:rigidBodyEnabled = 0\n}"), &[]), ["invalid-joint"]);
}

const STUDIO: &str = r#"#usda 1.0
class Cubes "Cubes" (apiSchemas = ["MaterialBindingAPI"]) {
    uniform token layout = "grid" (allowedTokens = ["grid", "ring"])
}
class "WheelAPI" (apiSchemas = ["PhysicsRigidBodyAPI"]) {
    float wheel:radius = 1
}
class "MotorAPI" {
    float motor:__INSTANCE_NAME__:torque = 0
}
"#;

#[test]
fn a_plugin_is_left_alone_until_its_schemas_are_supplied() {
    let body = "def Xform \"W\" (apiSchemas = [\"WheelAPI\", \"MotorAPI:left\", \"WhelAPI\"]) {\n\
                double motor:left:torque = 2\nfloat wheel:raduis = 2\n}\n";
    let sandbox = Sandbox::new(&[("a.usda", asset(body).as_str()), ("plugin/generatedSchema.usda", STUDIO)]);
    assert_eq!(found(&sandbox, &[]), [""; 0]);
    sandbox.write("usdlook.toml", "schemas = ['plugin/generatedSchema.usda']");
    let expected =
        ["error unknown-schema a.usda:4", "error attribute-type a.usda:5", "warning unknown-attribute a.usda:6"];
    assert_eq!(found(&sandbox, &[]), expected);

    // Its type is no slip for `Cube` now, and its built-in schemas count.
    let body = "def Cubes \"C\" {\nuniform token layout = \"line\"\nrel material:binding = None\n}\n\
                def Scope \"S\" (apiSchemas = [\"WheelAPI\"]) {}\n";
    sandbox.write("a.usda", asset(body));
    assert_eq!(rules(&sandbox, &[]), ["attribute-token", "invalid-rigid-body"]);

    for (file, cause) in [("gone.usda", "no such file"), ("a.usda", "it is not a `generatedSchema.usda`")] {
        sandbox.write("usdlook.toml", format!("schemas = ['{file}']"));
        assert!(sandbox.run(&["check"]).exits(2).stderr.contains(cause));
    }
}

#[test]
fn a_file_outside_the_project_is_not_published() {
    let user = published("custom asset notes = @../library/notes.txt@\ncustom asset own = @./own.txt@\n");
    let sandbox =
        Sandbox::new(&[("project/a.usda", user.as_str()), ("project/own.txt", ""), ("library/notes.txt", "")]);
    sandbox.write("project/usdlook.toml", "");
    assert_eq!(found(&sandbox, &["project"]), [""; 0]);
    assert_eq!(found(&sandbox, &["project", "--profile=publish"]), ["error outside-project project/a.usda:8"]);
    sandbox.write("project/usdlook.toml", "search-paths = ['../library']");
    assert_eq!(found(&sandbox, &["project", "--profile=publish"]), [""; 0]);
}

/// How an entry of a package is written.
#[derive(Clone, Copy, PartialEq)]
enum Entry {
    Aligned,
    Unaligned,
    Compressed,
    Zip64,
}

/// A zip archive of a valid layer and one more entry.
fn package(name: &str, form: Entry) -> Vec<u8> {
    package_with(name, "unread".into(), form)
}

fn package_with(name: &str, content: String, form: Entry) -> Vec<u8> {
    let (mut bytes, mut directory) = (Vec::new(), Vec::new());
    for (name, content, form) in [("a.usda", published(""), Entry::Aligned), (name, content, form)] {
        let padding = (64 - (bytes.len() + 30 + name.len()) % 64) + usize::from(form == Entry::Unaligned);
        let size = if form == Entry::Zip64 { u32::MAX } else { content.len() as u32 }.to_le_bytes();
        let method = if form == Entry::Compressed { 8 } else { 0 };
        let shared = [&[20, 0, 0, 0, method, 0][..], &[0; 8], &size, &size, &[name.len() as u8, 0]].concat();
        let offset = (bytes.len() as u32).to_le_bytes();
        directory.extend([b"PK\x01\x02\x14\0", &shared[..], &[0; 12], &offset, name.as_bytes()].concat());
        let header = [b"PK\x03\x04", &shared[..], &[padding as u8, 0], name.as_bytes(), &vec![0; padding]].concat();
        bytes.extend(header.into_iter().chain(content.bytes()));
    }
    let (size, start) = ((directory.len() as u32).to_le_bytes(), (bytes.len() as u32).to_le_bytes());
    [&bytes[..], &directory, b"PK\x05\x06\0\0\0\0\x02\0\x02\0", &size, &start, &[0, 0]].concat()
}

#[test]
fn the_layout_of_a_package_is_checked_wherever_it_is_used_and_alignment_is_fixed() {
    let user = published("def \"P\" (references = @./p.usdz@) {}\n");
    let with = |name, form| Sandbox::new(&[("p.usdz", package(name, form)), ("user.usda", user.clone().into())]);
    assert_eq!(found(&with("b.png", Entry::Aligned), &["--profile=publish"]), [""; 0]);
    for (form, cause) in [(Entry::Unaligned, "not aligned"), (Entry::Compressed, "compressed"), (Entry::Zip64, "ZIP64")]
    {
        let sandbox = with("b.png", form);
        assert_eq!(found(&sandbox, &[]), ["error package-layout p.usdz:null"]);
        assert!(sandbox.run(&["check", "user.usda"]).exits(1).stdout.contains(cause));
        sandbox.run(&["check", "--fix"]).exits(i32::from(form != Entry::Unaligned));
        sandbox.run(&["check"]).exits(i32::from(form != Entry::Unaligned));
    }
    let foreign = with("notes.txt", Entry::Aligned);
    assert_eq!(found(&foreign, &[]), [""; 0]);
    assert_eq!(found(&foreign, &["--profile=publish"]), ["error package-file-type p.usdz:null"]);
}

/// The disk, with the size of the largest piece that was read from it.
#[derive(Default)]
struct MeasuredDisk(AtomicUsize);

impl Files for MeasuredDisk {
    fn size(&self, path: &Path) -> Option<u64> {
        Disk.size(path)
    }

    fn read_range(&self, path: &Path, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let bytes = Disk.read_range(path, offset, length)?;
        self.0.fetch_max(bytes.len(), Ordering::Relaxed);
        Ok(bytes)
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        Disk.list(folder)
    }

    fn is_seekable(&self, _: &Path) -> bool {
        true
    }
}

#[test]
fn a_large_package_is_aligned_a_piece_at_a_time() {
    let sandbox = Sandbox::new(&[("p.usdz", package_with("b.wav", "x".repeat(8 << 20), Entry::Unaligned))]);
    let disk = Arc::new(MeasuredDisk::default());
    let request = CheckRequest {
        paths: &[sandbox.path("p.usdz")],
        folder: &WorkingDirectory::current(),
        options: &CheckOptions::default(),
        fixing: Fixing::Safe,
        update_baseline: false,
        progress: &|_, _| {},
    };
    let project = Project::over(Config::discover(sandbox.path("")).unwrap(), disk.clone());
    let checked = request.run_in(&project).unwrap();
    assert_eq!((checked.fixes.applied, checked.report.diagnostics.len()), (1, 0));
    assert!((1..=1 << 20).contains(&disk.0.load(Ordering::Relaxed)));
}

#[test]
fn binary_layers_and_packages_are_fixed_and_the_diff_shows_them_as_text() {
    for name in ["asset.usdc", "asset.usdz"] {
        let sandbox = Sandbox::new::<&str>(&[]);
        for file in [name, "dust.wesl"] {
            sandbox.write(file, std::fs::read(repository().join("crates/edit/tests/data").join(file)).unwrap());
        }
        let sound = sandbox.run(&["cat", name]).exits(0).stdout;
        let op = serde_json::json!([{"op": "RetypeAttribute", "layer": name, "path": "/Asset/Paint/Surface.inputs:metallic", "type": "double"}]);
        sandbox.write("ops.json", op.to_string());
        sandbox.run(&["apply", name, "ops.json"]).exits(0);

        let fixing = ["check", name, "--select=input-type", "--unsafe-fixes"];
        let diff = sandbox.run(&[&fixing[..], &["--diff"]].concat()).exits(1).stdout;
        assert!(diff.contains("+            float inputs:metallic = 0.5"), "{diff}");
        let sarif = sandbox.run(&["check", name, "--select=input-type", "--format=sarif"]).json();
        assert_eq!(sarif["runs"][0]["results"][0]["fixes"], serde_json::json!([]));
        assert!(sandbox.run(&[&fixing[..], &["--fix"]].concat()).exits(0).stdout.contains("Fixed 1."));
        assert_eq!(sandbox.run(&["cat", name]).stdout, sound);
    }
}

#[test]
fn a_long_report_ends_with_counts_by_rule() {
    let balls = |count| (0..count).map(|n| FLOAT_RADIUS.replace("Ball", &format!("B{n}"))).collect::<String>();
    let sandbox = Sandbox::new(&[("many.usda", asset(&(balls(20) + SCOPE_AS_BODY))), ("few.usda", asset(&balls(2)))]);
    let counts = "20  error    attribute-type (`--fix` fixes 20)\n 1  error    invalid-rigid-body\n";
    assert_eq!(sandbox.run(&["check", "many.usda", "--statistics"]).exits(1).stdout, counts);
    let report = sandbox.run(&["check", "many.usda"]).exits(1).stdout;
    assert!(report.ends_with(&format!("{counts}\nChecked 1 file: 21 errors. `--fix` fixes 20.\n")), "{report}");
    assert!(!sandbox.run(&["check", "few.usda"]).stdout.contains("2  error"));
}
