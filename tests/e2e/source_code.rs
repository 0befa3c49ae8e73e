//! A shader that a layer holds as text is treated like a file.

use crate::sandbox::Sandbox;
use crate::scenes::{asset, found, material};

/// The code starts on line 9.
fn layer(color: &str, inputs: &str) -> String {
    let code = format!(
        "uniform token info:implementationSource = \"sourceCode\"\nuniform string info:wesl:sourceCode = \"\"\"\n\
         import package::tones::warm;\n//!@ui gain 0 2 \\\"Gain\\\"\n//!@default gain 1\nstruct Material {{ gain: f32 }}\n\
         @group(2) @binding(0) var<uniform> material: Material;\n\
         @fragment fn main() -> @location(0) vec4f {{ return {color}; }}\"\"\""
    );
    asset(&material("M", inputs).replace("uniform token info:id = \"UsdPreviewSurface\"", &code))
}

fn sandbox(color: &str, inputs: &str) -> Sandbox {
    Sandbox::new(&[("a.usda", layer(color, inputs).as_str()), ("tones.wesl", "const warm = vec4f(1, 0.5, 0, 1);")])
}

#[test]
fn faults_are_placed_in_the_layer() {
    assert_eq!(found(&sandbox("warm * material.gain", "float inputs:gain = 2"), &[]), [""; 0]);
    assert_eq!(found(&sandbox("warm * material.gane", ""), &[]), ["error shader-error a.usda:14"]);
    assert_eq!(found(&sandbox("warm", "float inputs:gane = 2"), &[]), ["error unknown-input a.usda:15"]);
}

#[test]
fn its_parameters_are_set_and_shown() {
    let sandbox = sandbox("warm * material.gain", "");
    sandbox.run(&["set", "a.usda", "/A/M", "gane=0.5"]).exits(1);
    sandbox.write("old.usda", sandbox.read("a.usda"));
    sandbox.run(&["set", "a.usda", "/A/M", "gain=0.5"]).exits(0);
    assert!(sandbox.read("a.usda").contains("float inputs:gain = 0.5"));
    let shown = sandbox.run(&["inspect", "a.usda", "/A/M"]).exits(0).stdout;
    assert!(shown.contains("gain") && !shown.contains("@fragment"), "{shown}");
    sandbox.write("a.usda", layer("warm.bgra * material.gain", ""));
    let changes = sandbox.run(&["diff", "old.usda", "a.usda"]).exits(1).stdout;
    assert!(changes.contains("sourceCode") && !changes.contains("@fragment"), "{changes}");
}
