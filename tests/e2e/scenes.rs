//! Pieces of small scenes, and what `check` finds in them.

use crate::sandbox::Sandbox;

pub(crate) fn material(name: &str, inputs: &str) -> String {
    format!(
        "def Material \"{name}\" {{\ntoken outputs:surface.connect = <S.outputs:surface>\ndef Shader \"S\" {{\n\
         uniform token info:id = \"UsdPreviewSurface\"\n{inputs}\ntoken outputs:surface\n}}\n}}\n"
    )
}

pub(crate) fn mesh(material: &str) -> String {
    format!("def Mesh \"Geo\" (apiSchemas = [\"MaterialBindingAPI\"]) {{\nrel material:binding = <{material}>\n}}\n")
}

pub(crate) fn asset(body: &str) -> String {
    format!("#usda 1.0\n(defaultPrim = \"A\")\ndef \"A\" {{\n{body}}}\n")
}

/// Its fault is on line 8.
pub(crate) fn misspelt() -> String {
    asset(&material("M", "float inputs:roughnes = 0.5"))
}

pub(crate) fn found(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let report = sandbox.run(&[&["check", "--format=json"], arguments].concat()).json();
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let shown = |each: &serde_json::Value| {
        format!("{} {} {}:{}", text(&each["severity"]), text(&each["rule"]), text(&each["file"]), each["line"])
    };
    report["diagnostics"].as_array().unwrap().iter().map(shown).collect()
}
