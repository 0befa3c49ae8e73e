//! The commands that make, wire and rearrange materials. `.ci/edits_vs_pixar.py` has OpenUSD judge them too.

mod front_ends;
mod new;
mod rearranging;
mod wiring;

use crate::sandbox::{Run, Sandbox};

const ASSET: &str = r#"#usda 1.0
(
    defaultPrim = "A"
)
def Xform "A" {
    def Material "M" {
        token outputs:surface.connect = </A/M/S.outputs:surface>
        def Shader "S" {
            uniform token info:id = "UsdPreviewSurface"
            float inputs:roughness = 0.3
            token outputs:surface
        }
    }
    def Sphere "G" (prepend apiSchemas = ["MaterialBindingAPI"]) {
        rel material:binding = </A/M>
    }
}
"#;

const SCENE: &str = r#"#usda 1.0
(
    defaultPrim = "W"
)

def Xform "W" (
    prepend apiSchemas = ["MaterialBindingAPI", "CollectionAPI:c", "CollectionAPI:e"]
    variants = { string look = "a" }
    prepend variantSets = "look"
)
{
    rel collection:c:includes = [</W/Ball>, </W/Box>]
    uniform pathExpression collection:e:membershipExpression = "/W/Ball// /W/Box"
    rel material:binding:collection:c = [</W.collection:c>, </W/Paint>]

    # The paint.
    def Material "Paint"
    {
        token outputs:surface.connect = </W/Paint/S.outputs:surface>

        def Shader "S"
        {
            uniform token info:id = "UsdPreviewSurface"
            float inputs:roughness = 0.5 # approved
            token outputs:surface
        }
    }

    def Sphere "Ball"
    {
    }

    def Cube "Box" (prepend apiSchemas = ["MaterialBindingAPI"])
    {
    }

    def "One" (references = @asset.usda@)
    {
        over "M" {
            over "S" {
                float inputs:metallic = 1
            }
        }
    }

    def "Two" (
        instanceable = true
        references = @asset.usda@
    )
    {
    }

    variantSet "look" = {
        "a" {
        }
        "b" {
            over "Paint" {
                over "S" {
                    float inputs:metallic = 1
                }
            }
            over "Box" {
                rel material:binding = </W/Paint>
            }
        }
    }
}
"#;

fn studio() -> Sandbox {
    Sandbox::new(&[("s.usda", SCENE), ("asset.usda", ASSET)])
}

/// `line` is a command, and its arguments after the scene.
fn arguments(line: &str) -> Vec<&str> {
    let mut arguments: Vec<&str> = line.split(' ').collect();
    arguments.insert(1, "s.usda");
    arguments
}

impl Sandbox {
    fn image(&self, name: &str, pixel: &[u8]) {
        let kind = if pixel.len() == 4 { image::ColorType::Rgba8 } else { image::ColorType::Rgb8 };
        self.write(name, "");
        image::save_buffer(self.path(name), pixel, 1, 1, kind).unwrap();
    }

    fn layers(&self) -> [Option<String>; 2] {
        ["s.usda", "asset.usda"].map(|name| std::fs::read_to_string(self.path(name)).ok())
    }

    /// Makes an edit of `s.usda`, which must undo exactly and leave nothing for `check --strict`.
    #[track_caller]
    fn author(&self, line: &str) -> Run {
        let before = self.layers();
        self.write("edit.json", self.run(&arguments(&format!("{line} --format=json"))).exits(0).stdout);
        self.run(&arguments("apply edit.json --undo")).exits(0);
        assert_eq!(self.layers(), before);
        let run = self.run(&arguments(line)).exits(0);
        self.run(&arguments("check --strict")).exits(0);
        run
    }

    /// Gives the message and the help of an edit that must be refused as `kind`.
    #[track_caller]
    fn refuses(&self, line: &str, kind: &str) -> String {
        let before = self.layers();
        let said = self.run(&arguments(line)).exits(1).stderr;
        assert!(said.contains(&format!("error[{kind}]")), "{said}");
        assert_eq!(self.layers(), before);
        said
    }

    #[track_caller]
    fn has(&self, parts: &[&str]) {
        let text = self.read("s.usda");
        for part in parts {
            assert!(text.contains(part), "`{part}` is not in\n{text}");
        }
    }

    /// What `inspect` says of a prim, with more options after its path.
    fn inspected(&self, prim: &str) -> String {
        self.run(&arguments(&format!("inspect {prim}"))).exits(0).stdout
    }
}
