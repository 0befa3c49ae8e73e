//! On random scenes with a planted fault, `check`, `inspect`, `diff` and `render` tell the same story.
//!
//! Each material of a scene gives off one colour, which reaches its shader by a random route.

use serde_json::Value;

use crate::preview::{DARK, node};
use crate::rig::Pixels;
use crate::usd::{Studio, layer};

crate::tests![all_commands_tell_the_same_story];

const SEEDS: u64 = 48;
const MATERIALS: usize = 4;

const SHADER: &str = "//!@default glow_color 0 0 0
struct Material { glow_color: vec3f }
@group(2) @binding(0) var<uniform> material: Material;
@fragment fn main() -> @location(0) vec4f { return vec4f(material.glow_color, 1.0); }
";

/// SplitMix64, so that a seed gives the same scene for good.
struct Random(u64);

impl Random {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        choices[((mixed ^ (mixed >> 31)) % choices.len() as u64) as usize]
    }
}

/// How a value gets to the input that holds the colour.
#[derive(Clone, Copy, Debug)]
enum Route {
    Direct,
    Interface,
    NodeGraph,
    Samples,
}

/// The node whose input holds the colour.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Holder {
    Surface,
    Wesl {
        spelling: &'static str,
    },
    /// As the `scale` of a white texture.
    Texture,
    /// As the `fallback` of a reader whose primvar is absent.
    Reader,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Planted {
    Misspelt,
    WrongWidth,
    NotFinite,
    /// A second spelling of a WESL parameter, which loses.
    Duplicate,
    Dangling,
    MissingTexture,
    BadIndex,
}

#[derive(Clone, Copy, Debug)]
struct Look {
    color: [f32; 3],
    holder: Holder,
    route: Route,
    planted: Option<Planted>,
}

const ROUTES: [Route; 4] = [Route::Direct, Route::Interface, Route::NodeGraph, Route::Samples];

impl Look {
    fn random(random: &mut Random) -> Self {
        let wesl = Holder::Wesl { spelling: random.pick(&["glow_color", "glowColor"]) };
        Self {
            color: [(); 3].map(|()| random.pick(&[0.25, 0.5, 0.75])),
            holder: random.pick(&[Holder::Surface, wesl, Holder::Texture, Holder::Reader]),
            route: random.pick(&ROUTES),
            planted: None,
        }
    }

    fn possible_faults(self) -> Vec<Planted> {
        let mut faults =
            vec![Planted::Misspelt, Planted::WrongWidth, Planted::NotFinite, Planted::Dangling, Planted::BadIndex];
        match self.holder {
            Holder::Wesl { spelling: "glow_color" } => faults.extend([Planted::Duplicate; 3]),
            Holder::Texture => faults.push(Planted::MissingTexture),
            _ => {}
        }
        faults
    }

    /// The lines on the Material, and those on the node that holds the colour.
    fn input(self, material: &str) -> (String, String) {
        let [red, green, blue] = self.color;
        let red = if self.planted == Some(Planted::NotFinite) { "nan".into() } else { red.to_string() };
        let (name, mut ty, mut value) = match self.holder {
            Holder::Surface => ("emissiveColor", "color3f", format!("({red}, {green}, {blue})")),
            Holder::Wesl { spelling } => (spelling, "color3f", format!("({red}, {green}, {blue})")),
            Holder::Texture => ("scale", "float4", format!("({red}, {green}, {blue}, 1)")),
            Holder::Reader => ("fallback", "float3", format!("({red}, {green}, {blue})")),
        };
        if self.planted == Some(Planted::WrongWidth) {
            (ty, value) = ("float2", format!("({red}, {green})"));
        }
        let input = format!("{ty} inputs:{name}{}", if self.planted == Some(Planted::Misspelt) { "z" } else { "" });
        let interface = format!("{ty} inputs:tint = {value}");
        let graph = format!(
            "def NodeGraph \"G\" {{\n{ty} inputs:in.connect = <{material}.inputs:tint>
            {ty} outputs:out.connect = <{material}/G.inputs:in>\n}}"
        );
        match self.route {
            _ if self.planted == Some(Planted::Dangling) => {
                (String::new(), format!("{input}.connect = <{material}/Gone.outputs:result>"))
            }
            Route::Direct => (String::new(), format!("{input} = {value}")),
            Route::Samples => (String::new(), format!("{input}.timeSamples = {{0: {value}, 9: {value}}}")),
            Route::Interface => (interface, format!("{input}.connect = <{material}.inputs:tint>")),
            Route::NodeGraph => {
                (format!("{interface}\n{graph}"), format!("{input}.connect = <{material}/G.outputs:out>"))
            }
        }
    }

    fn nodes(self, material: &str, input: &str) -> String {
        let surface = |lines: &str| node("S", "UsdPreviewSurface", &format!("token outputs:surface; {lines}"));
        let fed_by =
            |output: &str| surface(&format!("color3f inputs:emissiveColor.connect = <{material}/N.outputs:{output}>"));
        match self.holder {
            Holder::Surface => surface(input),
            Holder::Texture => {
                let file = if self.planted == Some(Planted::MissingTexture) { "absent" } else { "white" };
                let wrap = "token inputs:wrapS = \"repeat\"; token inputs:wrapT = \"repeat\"";
                let lines = format!("asset inputs:file = @./{file}.png@; {wrap}; float3 outputs:rgb; {input}");
                fed_by("rgb") + node("N", "UsdUVTexture", &lines).as_str()
            }
            Holder::Reader => {
                let lines = format!("string inputs:varname = \"absent\"; float3 outputs:result; {input}");
                fed_by("result") + node("N", "UsdPrimvarReader_float3", &lines).as_str()
            }
            Holder::Wesl { .. } => {
                let loser =
                    if self.planted == Some(Planted::Duplicate) { "color3f inputs:glowColor = (1, 1, 1)" } else { "" };
                format!(
                    "def Shader \"S\" {{
                        uniform token info:implementationSource = \"sourceAsset\"
                        uniform asset info:wesl:sourceAsset = @./glow.wesl@
                        {input}\n{loser}\ntoken outputs:surface
                    }}\n"
                )
            }
        }
    }

    /// The Material, and a strip of the picture that is bound to it.
    fn prims(self, index: usize) -> String {
        let material = format!("/M{index}");
        let (interface, input) = self.input(&material);
        let [left, right] = [index, index + 1].map(|edge| 2.0 * edge as f32 / MATERIALS as f32 - 1.0);
        let last = if self.planted == Some(Planted::BadIndex) { 4 } else { 3 };
        format!(
            "def Material \"M{index}\" {{
                token outputs:surface.connect = <{material}/S.outputs:surface>
                {interface}\n{}
            }}
            def Mesh \"Strip{index}\" (prepend apiSchemas = [\"MaterialBindingAPI\"]) {{
                int[] faceVertexCounts = [4]
                int[] faceVertexIndices = [0, 1, 2, {last}]
                point3f[] points = [({left}, -1, 0), ({right}, -1, 0), ({right}, 1, 0), ({left}, 1, 0)]
                rel material:binding = <{material}>
            }}\n",
            self.nodes(&material, &input)
        )
    }

    /// What it shows; `None` for the error pattern.
    fn shown(self) -> Option<[f32; 3]> {
        match self.planted {
            None | Some(Planted::Duplicate) => Some(self.color),
            Some(Planted::Dangling | Planted::MissingTexture | Planted::BadIndex) => None,
            // The input is dropped, and takes its default.
            Some(_) if self.holder == Holder::Texture => Some([1.0; 3]),
            Some(_) => Some([0.0; 3]),
        }
    }
}

impl Planted {
    /// The rules under which `check` and `render` report it.
    fn rules(self) -> [&'static str; 2] {
        match self {
            Self::Misspelt => ["unknown-input", "dropped-input"],
            Self::WrongWidth => ["input-type", "dropped-input"],
            Self::NotFinite => ["non-finite", "dropped-input"],
            Self::Duplicate => ["duplicate-input", "dropped-input"],
            Self::Dangling => ["dangling-connection", "broken-material"],
            Self::MissingTexture => ["missing-asset", "broken-material"],
            Self::BadIndex => ["invalid-geometry", "invalid-geometry"],
        }
    }
}

fn scene(looks: &[Look]) -> String {
    let prims: String = looks.iter().enumerate().map(|(index, look)| look.prims(index)).collect();
    format!("{DARK}\n{prims}")
}

fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn assert_picture(pixels: &Pixels, looks: &[Look]) {
    for (index, look) in looks.iter().enumerate() {
        let pixel = pixels.at((2 * index + 1) as f32 / MATERIALS as f32 - 1.0, 0.0).truncate();
        match look.shown() {
            Some(color) => assert!(pixel.abs_diff_eq(color.into(), 0.01), "{look:?} shows {pixel}"),
            None => assert!(pixel.x > 0.0 && pixel.y == 0.0, "{look:?} shows {pixel}"),
        }
    }
}

/// The Materials in which `inspect` calls an input dropped. In the others it must give the colour that is drawn.
fn dropped_in(studio: &Studio, looks: &[Look]) -> Vec<String> {
    let report = studio.sandbox.run(&["inspect", "scene.usda", "--time=0", "--format=json"]).json();
    let mut dropped = Vec::new();
    for (material, look) in items(&report["materials"]).iter().zip(looks) {
        let parameters: Vec<&Value> =
            items(&material["nodes"]).iter().flat_map(|node| items(&node["parameters"])).collect();
        if parameters.iter().any(|parameter| parameter["source"] == "dropped") {
            dropped.push(material["path"].as_str().unwrap().to_owned());
        } else if look.planted.is_none() {
            let is_color = |value: &Value| (0..3).all(|index| value[index].as_f64() == Some(look.color[index].into()));
            assert!(parameters.iter().any(|each| each["source"] == "authored" && is_color(&each["value"])), "{look:?}");
        }
    }
    dropped
}

fn changed_materials(studio: &Studio) -> Vec<String> {
    let report = studio.sandbox.run(&["diff", "before.usda", "scene.usda", "--format=json"]).json();
    let materials = items(&report["changes"]).iter().flat_map(|change| items(&change["materials"]));
    let mut paths: Vec<String> = materials.map(|path| path.as_str().unwrap().to_owned()).collect();
    paths.dedup();
    paths
}

fn checked_rules(studio: &Studio) -> Vec<String> {
    let report = studio.sandbox.run(&["check", "scene.usda", "--format=json"]).json();
    items(&report["diagnostics"]).iter().map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect()
}

fn all_commands_tell_the_same_story() {
    let mut studio = Studio::new(&[("glow.wesl", SHADER)]);
    image::RgbImage::from_pixel(4, 4, [255; 3].into()).save(studio.sandbox.path("white.png")).unwrap();
    for seed in 0..SEEDS {
        let mut random = Random(seed);
        let mut looks: Vec<Look> = (0..MATERIALS).map(|_| Look::random(&mut random)).collect();
        studio.sandbox.write("before.usda", layer(&scene(&looks)));

        // Another route for the same colour is no fault and no change.
        for look in &mut looks {
            look.route = random.pick(&ROUTES);
        }
        assert_picture(&studio.draw(&scene(&looks)), &looks);
        for found in [checked_rules(&studio), dropped_in(&studio, &looks), changed_materials(&studio)] {
            assert!(found.is_empty(), "seed {seed}: {found:?}");
        }

        let victim = random.pick(&Vec::from_iter(0..MATERIALS));
        let planted = random.pick(&looks[victim].possible_faults());
        looks[victim].planted = Some(planted);
        let story = format!("seed {seed}: {:?}", looks[victim]);
        let [in_check, in_render] = planted.rules();
        let drawn: Vec<String> = studio.load(&scene(&looks)).into_iter().map(|finding| finding.rule).collect();
        assert_eq!(drawn, [in_render], "{story}");
        assert_picture(&studio.pixels(), &looks);
        assert!(checked_rules(&studio).iter().any(|rule| rule == in_check), "{story}");
        let only_if = |condition: bool| if condition { vec![format!("/M{victim}")] } else { Vec::new() };
        assert_eq!(dropped_in(&studio, &looks), only_if(in_render == "dropped-input"), "{story}");
        let changes_the_material = !matches!(planted, Planted::Duplicate | Planted::BadIndex);
        assert_eq!(changed_materials(&studio), only_if(changes_the_material), "{story}");
    }
}
