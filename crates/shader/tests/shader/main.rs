#![allow(clippy::unwrap_used)]

mod hostile;
mod imports;
mod interface;
mod looks;
mod reflection;

use std::sync::Arc;

use usdlook_shader::{Shader, ShaderLibrary, ShaderOptions};

const BINDING: &str = "@group(2) @binding(0) var<uniform> material: Material;";
const FRAGMENT: &str = "@fragment fn main() -> @location(0) vec4f { return vec4f(); }";

fn load(text: &str) -> Arc<Shader> {
    ShaderLibrary::default().load_text("/nowhere/test.wesl", text)
}

/// A shader whose annotations start on line 1, with the struct on the line after them.
fn material(annotations: &str, fields: &str) -> Arc<Shader> {
    load(&format!("{annotations}\nstruct Material {{ {fields} }}\n{BINDING}\n{FRAGMENT}"))
}

/// Writes the files into a fresh folder and loads the first.
fn load_files(options: ShaderOptions, files: &[(&str, &str)]) -> Arc<Shader> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let packages = options.packages.iter().map(|(name, path)| (name.clone(), folder.path().join(path))).collect();
    ShaderLibrary::new(ShaderOptions { packages, ..options }).load(folder.path().join(files[0].0))
}

/// Each problem as `rule file:line`.
fn found(shader: &Shader) -> Vec<String> {
    let describe = |problem: &usdlook_shader::Problem| {
        let location = &problem.diagnostic.location;
        let file = location.file.path().file_name().unwrap().display();
        format!("{} {file}:{}", problem.kind.rule(), location.start().map_or(0, |start| start.line))
    };
    shader.problems.iter().map(describe).collect()
}

fn offsets(shader: &Shader) -> Vec<(&str, u32)> {
    shader.schema.as_ref().unwrap().fields.iter().map(|field| (field.name.as_str(), field.offset)).collect()
}
