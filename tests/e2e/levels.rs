//! A finding is an error only where the picture is wrong.

use crate::sandbox::Sandbox;
use crate::scenes::{asset, found, material, mesh};

fn check(body: &str) -> Vec<String> {
    let sandbox = Sandbox::new(&[("a.usda", asset(body))]);
    found(&sandbox, &[]).iter().map(|finding| finding.rsplit_once(' ').unwrap().0.to_owned()).collect()
}

#[test]
fn a_wrong_role_is_a_warning_and_a_wrong_width_an_error() {
    assert_eq!(check(&material("M", "float3 inputs:diffuseColor = (1, 0, 0)")), ["warning input-type"]);
    assert_eq!(check(&material("M", "float2 inputs:diffuseColor = (1, 0)")), ["error input-type"]);
}

#[test]
fn what_exporters_leave_is_a_note_with_a_safe_fix() {
    let sandbox = Sandbox::new(&[("a.usda", asset(&material("M", "float inputs:specular = 0.5")))]);
    assert_eq!(found(&sandbox, &[]), ["info unknown-input a.usda:8"]);
    sandbox.run(&["check", "--fix"]).exits(0);
    assert!(!sandbox.read("a.usda").contains("specular"));
}

#[test]
fn a_dangling_connection_is_an_error_only_if_the_picture_depends_on_it() {
    let unused = material("M", "").replacen('{', "{\ntoken outputs:displacement.connect = <Gone.outputs:out>", 1);
    assert_eq!(check(&unused), ["warning dangling-connection"]);
    let used = material("M", "float inputs:roughness.connect = <../Gone.outputs:r>");
    assert_eq!(check(&used), ["error dangling-connection"]);
}

#[test]
fn an_unbinding_without_the_schema_is_a_warning() {
    assert_eq!(check("def Cube \"Box\" {\nrel material:binding = None\n}\n"), ["warning missing-binding-api"]);
    let bound = material("M", "") + mesh("/A/M").replace("(apiSchemas = [\"MaterialBindingAPI\"])", "").as_str();
    assert_eq!(check(&bound), ["error missing-binding-api"]);
}

#[test]
fn a_point_that_is_not_finite_is_found_however_it_is_written() {
    let triangle = |x: &str| {
        check(&format!(
            "def Mesh \"M\" {{\nint[] faceVertexCounts = [3]\nint[] faceVertexIndices = [0, 1, 2]\n\
             point3f[] points = [(0, 0, 0), ({x}, 0, 0), (0, 1, 0)]\n}}\n"
        ))
    };
    for x in ["inf", "nan", "\"-inf\"", "1e39", &"9".repeat(39)] {
        assert_eq!(triangle(x), ["error invalid-geometry"], "{x}");
    }
    for x in ["1.5", "1e30", &"9".repeat(38)] {
        assert_eq!(triangle(x), [""; 0], "{x}");
    }
}
