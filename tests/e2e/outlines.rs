//! Prims that are declared alike share the choice of their checks, and any difference that matters sets them apart.

use crate::sandbox::Sandbox;
use crate::scenes::{asset, found};

fn rules(body: &str) -> Vec<String> {
    let findings = found(&Sandbox::new(&[("a.usda", asset(body))]), &["a.usda"]);
    findings.iter().map(|finding| finding.split(' ').nth(1).unwrap().to_owned()).collect()
}

#[test]
fn a_prim_is_judged_by_its_own_declarations_whatever_comes_before_or_after() {
    let collider = "def Xform \"*\" (prepend apiSchemas = [\"PhysicsMassAPI\"]) {\nint physics:mass = 1\n}\n";
    let sphere = |declaration: &str| format!("def Sphere \"*\" {{\n{declaration}\n}}\n");
    for (sound, faulty, rule) in [
        (sphere("double radius = 1"), sphere("int radius = 1"), "attribute-type"),
        (sphere("double radius"), sphere("rel radius"), "attribute-type"),
        (sphere("custom double radios = 1"), sphere("double radios = 1"), "unknown-attribute"),
        (sphere("int radius = 1").replace("Sphere", "Cube"), sphere("int radius = 1"), "attribute-type"),
        (collider.replace("prepend", "delete"), collider.to_owned(), "attribute-type"),
    ] {
        let named = |name| sound.replace('*', name);
        assert_eq!(rules(&named("A")), [""; 0], "{sound}");
        assert_eq!(rules(&[named("A"), faulty.replace('*', "B"), named("C")].concat()), [rule], "{faulty}");
    }
}

#[test]
fn more_outlines_than_are_kept_are_all_checked() {
    let sphere = |number| format!("def Sphere \"S{number}\" {{\ncustom int own{number}\nint radius = 1\n}}\n");
    assert_eq!(rules(&(0..5000).map(sphere).collect::<String>()), ["attribute-type"; 5000]);
}

#[test]
fn a_shared_mesh_is_checked_again_where_it_is_overridden() {
    let triangle = "def Mesh \"Shared\" {\nint[] faceVertexCounts = [3]\nint[] faceVertexIndices = [0, 1, 2]\n\
                    point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]\n}\n";
    let group = format!("def \"G\" {{\n{triangle}}}\n");
    let user = |name, body| format!("def \"{name}\" (references = </A/G>) {{\n{body}}}\n");
    let broken = "over \"Shared\" {\nint[] faceVertexIndices = [0, 1, 3]\n}\n";
    assert_eq!(rules(&[group.clone(), user("B", ""), user("C", "")].concat()), [""; 0]);
    assert_eq!(rules(&[group, user("B", ""), user("C", broken)].concat()), ["invalid-geometry"]);
}
