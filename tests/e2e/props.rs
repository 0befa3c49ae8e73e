//! A small scene for the commands that edit and compare.

use crate::sandbox::Sandbox;

pub(crate) const SHADER: &str = r#"//!@ui dust 0 1 "Dust"
//!@default dust 0.5
//!@default tint 1 1 1
//!@engine wind
struct Material {
    tint: vec3<f32>,
    dust: f32,
    wind: f32,
}
@group(2) @binding(0) var<uniform> material: Material;
@group(2) @binding(1) var mask: texture_2d<f32>;
@fragment fn main(in: usdlook::vertex::VertexOutput) -> @location(0) vec4f {
    return vec4f(material.tint * material.dust + material.wind, 1.0);
}
"#;

pub(crate) const SCENE: &str = r#"#usda 1.0

def Xform "Props" (
    prepend apiSchemas = ["MaterialBindingAPI"]
)
{
    rel material:binding = </Props/Dusty>

    def Cube "Crate"
    {
    }

    def Sphere "Ball"
    {
        double3 xformOp:translate = (3, 0, 0)
        uniform token[] xformOpOrder = ["xformOp:translate"]
    }

    def Material "Dusty"
    {
        token outputs:surface.connect = </Props/Dusty/Surface.outputs:surface>

        def Shader "Surface"
        {
            uniform token info:implementationSource = "sourceAsset"
            uniform asset info:wesl:sourceAsset = @./dust.wesl@
            color3f inputs:tint = (1.0, 0.50, 0.25)  # warm
            token outputs:surface
        }
    }

    def Material "Plain"
    {
        token outputs:surface.connect = </Props/Plain/Surface.outputs:surface>

        def Shader "Surface"
        {
            uniform token info:id = "UsdPreviewSurface"
            token outputs:surface
        }
    }
}
"#;

pub(crate) fn props() -> Sandbox {
    Sandbox::new(&[("scene.usda", SCENE), ("dust.wesl", SHADER)])
}

/// Runs git in the sandbox, whatever the user's settings are.
pub(crate) fn git(sandbox: &Sandbox, arguments: &[&str]) {
    let mut git = std::process::Command::new("git");
    git.current_dir(sandbox.path("")).env("GIT_CONFIG_GLOBAL", sandbox.path("none")).env("GIT_CONFIG_NOSYSTEM", "1");
    git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").args(["-c", "user.name=test", "-c", "user.email=test"]);
    crate::sandbox::Run::of(git.args(arguments)).exits(0);
}

pub(crate) fn commit(sandbox: &Sandbox) {
    for arguments in [&["init"][..], &["add", "."], &["commit", "-m", "state"]] {
        git(sandbox, arguments);
    }
}
