//! `usdlook gallery`.

use base64::prelude::{BASE64_STANDARD, Engine};
use usdlook::gallery::{Content, Gallery, GalleryOptions, Tile};
use usdlook::{Config, Project};

use crate::sandbox::Sandbox;
use crate::usd::{BOUND, glowing_material, hue, layer, wesl_material};

crate::tests![
    assets_materials_and_their_looks_get_tiles,
    geometry_that_its_asset_dresses_is_a_part,
    edges_are_smooth,
    a_broken_item_costs_only_its_tile,
    the_page_keeps_users_text_as_text,
    the_sheet_has_tiles_in_rows_with_labels,
    shards_share_out_the_tiles,
    many_files_keep_their_order_and_their_own_looks,
    a_camera_is_used_unless_it_shows_next_to_nothing,
    what_cannot_work_is_refused,
    a_choice_is_judged_by_all_its_colours_and_arcs,
    no_output_replaces_a_texture_that_is_not_drawn,
];

/// A ball that is red, or blue by a choice. Its other set changes only its shape.
const BALL: &str = r#"#usda 1.0
(defaultPrim = "Ball")
def Xform "Ball" (payload = @./ball/payload.usda@; variantSets = ["paint", "detail"]; variants = { string paint = "red" }) {
    def "Looks" (references = @./looks.usda@) {}
    variantSet "paint" = {
        "red" {
            over "Geo" { rel material:binding = </Ball/Looks/Red>; }
        }
        "blue" {
            over "Geo" { rel material:binding = </Ball/Looks/Blue>; }
        }
    }
    variantSet "detail" = {
        "large" {
            over "Geo" { double radius = 2; }
        }
    }
}
"#;

const BLUE_OR_GREEN: &str = r#"(variantSets = "tint") {
    variantSet "tint" = {
        "same" {}
        "green" {
            over "Surface" { color3f inputs:diffuseColor = (0, 1, 0); }
        }
    }
"#;

fn library() -> Sandbox {
    let red = glowing_material("Red", "1, 0, 0");
    let blue = glowing_material("Blue", "0, 0, 1").replacen('{', BLUE_OR_GREEN, 1);
    let blue = blue.replace("color3f inputs:diffuseColor = (0, 0, 0)", "");
    let geometry = "def Sphere \"Geo\" (apiSchemas = [\"MaterialBindingAPI\"]) {}";
    let part =
        |arcs: &str, body: &str| format!("#usda 1.0\n(defaultPrim = \"P\")\ndef Xform \"P\" ({arcs}) {{\n{body}\n}}\n");
    Sandbox::new(&[
        ("lib/ball.usda", BALL.to_owned()),
        ("lib/ball/payload.usda", part("references = @./geometry.usda@", "")),
        ("lib/ball/geometry.usda", part("", geometry)),
        ("lib/looks.usda", format!("#usda 1.0\n(defaultPrim = \"L\")\ndef Scope \"L\" {{\n{red}{blue}}}\n")),
        ("lib/shot.usda", part("", "def \"Placed\" (references = @./ball.usda@) {}")),
    ])
}

fn gallery(sandbox: &Sandbox, path: &str, change: impl FnOnce(&mut GalleryOptions)) -> Gallery {
    let mut options = GalleryOptions::default();
    options.size = 32;
    change(&mut options);
    Project::new(Config::default()).gallery(&[sandbox.path(path)], &options).unwrap()
}

fn hue_at_centre(file: &[u8]) -> char {
    hue(&image::load_from_memory(file).unwrap().into_rgb8()[(16, 16)])
}

/// Each tile's title, with what it shows.
fn tiles(gallery: &Gallery) -> Vec<String> {
    let shown = |tile: &Tile| match &tile.content {
        Content::Drawn(png) => hue_at_centre(png).to_string(),
        Content::Faulty(_) => "faulty".into(),
        Content::Empty => "empty".into(),
        _ => "failed".into(),
    };
    gallery.tiles.iter().map(|tile| format!("{}: {}", tile.title, shown(tile))).collect()
}

fn assets_materials_and_their_looks_get_tiles() {
    let sandbox = library();
    let all = gallery(&sandbox, "lib", |_| {});
    let expected = ["ball.usda: r", "ball.usda · blue: b", "Red: r", "Blue: b", "Blue · green: -", "shot.usda: r"];
    assert_eq!(tiles(&all), expected);
    assert_eq!(all.tiles[1].variant.as_deref(), Some("/Ball{paint=blue}"));
    assert_eq!(gallery(&sandbox, "lib", |options| options.all_variants = false).tiles.len(), 4);
    assert_eq!(tiles(&gallery(&sandbox, "lib/ball", |_| {})).len(), 2);
}

fn geometry_that_its_asset_dresses_is_a_part() {
    let geometry = "#usda 1.0\n(defaultPrim = \"G\")\ndef Xform \"G\" {\ndef Sphere \"Ball\" {}\n}\n";
    let asset = format!(
        r#"#usda 1.0
(defaultPrim = "A")
def Xform "A" {{
    def "Geo" (references = @./dressed.usda@) {{
        over "Ball" (apiSchemas = ["MaterialBindingAPI"]) {{ rel material:binding = </A/Red>; }}
    }}
    def "Prop" (references = @./placed.usda@) {{}}
    {}
}}
"#,
        glowing_material("Red", "1, 0, 0")
    );
    let sandbox = Sandbox::new(&[
        ("lib/asset.usda", asset),
        ("lib/dressed.usda", geometry.into()),
        ("lib/placed.usda", geometry.into()),
    ]);
    let titles: Vec<String> = gallery(&sandbox, "lib", |_| {}).tiles.into_iter().map(|tile| tile.title).collect();
    assert_eq!(titles, ["asset.usda", "placed.usda"]);
}

fn edges_are_smooth() {
    let ball = format!("#usda 1.0\ndef Scope \"L\" {{\n{}}}\n", glowing_material("Red", "1, 0, 0"));
    let sandbox = Sandbox::new(&[("looks.usda", ball)]);
    let made = gallery(&sandbox, "looks.usda", |options| {
        options.render.background = usdlook::render::Background::Color([0.0; 3])
    });
    let Content::Drawn(png) = &made.tiles[0].content else { panic!("the ball is not drawn") };
    let picture = image::load_from_memory(png).unwrap().to_rgba8();
    let partly_covered = picture.pixels().filter(|pixel| (40..200).contains(&pixel[0])).count();
    assert!(partly_covered > made.size as usize / 2, "{partly_covered} pixels");
}

fn a_broken_item_costs_only_its_tile() {
    let endless = "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
        var sum = 0.0;
        while at.x >= 0.0 { sum += 1.0; }
        return vec4f(sum);
    }";
    let materials = [
        wesl_material("Endless", "./endless.wesl", ""),
        wesl_material("Lost", "./none.wesl", ""),
        glowing_material("Sound", "1, 0, 0"),
    ];
    let sandbox = Sandbox::new(&[
        ("a.usda", "#usda 1.0\ndef {".to_owned()),
        ("b.usda", format!("#usda 1.0\n{}", materials.concat())),
        ("c.usda", "#usda 1.0\n".to_owned()),
        ("d.usda", "#usda 1.0\ndef \"D\" (references = @./none.usda@) {}\n".to_owned()),
        ("e.usdc", "PXR-USDC".to_owned()),
        ("endless.wesl", endless.to_owned()),
    ]);
    let all = gallery(&sandbox, "", |_| {});
    assert_eq!(
        tiles(&all),
        [
            "a.usda: failed",
            "Endless: failed",
            "Lost: faulty",
            "Sound: r",
            "c.usda: empty",
            "d.usda: failed",
            "e.usdc: failed"
        ]
    );
    let rules = |tile: usize| Vec::from_iter(all.tiles[tile].findings.iter().map(|finding| finding.rule.as_str()));
    assert_eq!(
        [rules(0), rules(2), rules(3)],
        [vec!["syntax-error"], vec!["missing-asset", "broken-material"], vec![]]
    );
    let said = sandbox.run(&["gallery", ".", "-o", "sheet.jpg", "--size=32"]).exits(1).stderr;
    assert!(said.contains("broken: b.usda /Lost: ") && said.contains("7 tiles, 5 broken"), "{said}");
}

fn the_page_keeps_users_text_as_text() {
    let look = [glowing_material("Look", "0, 0, 1"), wesl_material("Lost", "./<b>.wesl", "")].concat();
    let sandbox = Sandbox::new(&[("a&b's.usda", format!("#usda 1.0\n{look}"))]);
    sandbox.run(&["gallery", ".", "-o", "page.html", "--size=32"]).exits(1);
    let page = sandbox.read("page.html");
    assert!(
        page.contains("<code>a&amp;b's.usda</code>") && page.contains("&lt;b&gt;.wesl") && !page.contains("<b>.wesl")
    );
    let encoded = page.split("data:image/jpeg;base64,").nth(1).unwrap().split('"').next().unwrap();
    assert_eq!(hue_at_centre(&BASE64_STANDARD.decode(encoded).unwrap()), 'b');
}

fn the_sheet_has_tiles_in_rows_with_labels() {
    let sandbox = library();
    sandbox
        .run(&["gallery", "lib/looks.usda", "--variants=selected", "-o", "sheet.png", "--size=64", "--columns=1"])
        .exits(0);
    let sheet = image::open(sandbox.path("sheet.png")).unwrap().into_rgb8();
    let mut hues: Vec<char> = (0..sheet.height()).map(|y| hue(&sheet[(sheet.width() / 2, y)])).collect();
    hues.dedup();
    assert_eq!(String::from_iter(hues), "-r-b-");
    let lettering =
        sheet.enumerate_pixels().filter(|(_, y, pixel)| (76..96).contains(y) && pixel.0.iter().all(|&c| c > 150));
    assert!((20..400).contains(&lettering.count()));
}

fn shards_share_out_the_tiles() {
    let sandbox = library();
    let files = |shard: &str| {
        sandbox.run(&["gallery", "lib", "-o", "page.html", "--size=32", "--shard", shard]).exits(0);
        let page = sandbox.read("page.html");
        Vec::from_iter(page.split("data-file=\"").skip(1).map(|rest| rest.split('"').next().unwrap().to_owned()))
    };
    let (shards, whole) = (["1/3", "2/3", "3/3"].map(files), files("1/1"));
    let mut joined = shards.concat();
    joined.sort();
    assert_eq!(joined, whole);
    assert!(shards.iter().all(|shard| shard.len() < whole.len()), "{shards:?}");
}

fn what_cannot_work_is_refused() {
    let sandbox = library();
    image::RgbImage::new(4, 2).save(sandbox.path("sky.png")).unwrap();
    for index in 0..40 {
        sandbox.write(&format!("many/{index}.usda"), "#usda 1.0\n");
    }
    for (words, cause) in [
        ("lib -o out.exr", "`.html`"),
        ("lib -o none/out.png", "none/out.png"),
        ("lib -o out.png --size=4294967295", "pixels a side"),
        ("many -o out.png --size=2048", "at most 30 tiles"),
        ("lib/shot.usda -o sky.png --environment=sky.png --size=32", "is an input"),
    ] {
        let said = sandbox.run(&[&["gallery"][..], &Vec::from_iter(words.split(' '))].concat()).exits(2).stderr;
        assert!(said.contains(cause), "{said}");
    }
}

fn many_files_keep_their_order_and_their_own_looks() {
    let sandbox = Sandbox::new::<&str>(&[]);
    let mut expected = Vec::new();
    for (index, (color, hue)) in
        (10..34).zip([("1, 0, 0", 'r'), ("0, 1, 0", 'g'), ("0, 0, 1", 'b')].into_iter().cycle())
    {
        sandbox
            .write(&format!("{index}.usda"), format!("#usda 1.0\n{}", glowing_material(&format!("M{index}"), color)));
        expected.push(format!("M{index}: {hue}"));
    }
    assert_eq!(tiles(&gallery(&sandbox, "", |_| {})), expected);
}

fn a_camera_is_used_unless_it_shows_next_to_nothing() {
    let ball = |radius: f32, x: f32| {
        layer(&format!(
            "{}def Sphere \"Ball\" {BOUND}\ndouble radius = {radius}\ndouble3 xformOp:translate = ({x}, 0, 0)\n\
             uniform token[] xformOpOrder = [\"xformOp:translate\"]\n}}",
            glowing_material("Look", "1, 0, 0")
        ))
    };
    let sandbox = Sandbox::new(&[
        ("aside.usda", ball(0.3, 0.6)),
        ("outside.usda", ball(0.3, 5.0)),
        ("tiny.usda", ball(0.01, 0.6)),
    ]);
    assert_eq!(tiles(&gallery(&sandbox, "", |_| {})), ["aside.usda: -", "outside.usda: r", "tiny.usda: r"]);
}

fn a_choice_is_judged_by_all_its_colours_and_arcs() {
    let choice = |name, color, more| {
        format!(
            r#""{name}" {{
                color3f[] primvars:displayColor = [(1, 1, 1), {color}, {color}, {color}] (interpolation = "vertex")
                {more}
            }}"#
        )
    };
    let choices = [
        choice("red", "(1, 0, 0)", ""),
        choice("blue", "(0, 0, 1)", ""),
        choice("lost", "(1, 0, 0)", "def \"Part\" (references = @./gone.usda@) {}"),
    ];
    let card = format!(
        r#"#usda 1.0
        def Mesh "Card" (variantSets = "paint"; variants = {{ string paint = "red" }}) {{
            int[] faceVertexCounts = [4]
            int[] faceVertexIndices = [0, 1, 2, 3]
            point3f[] points = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]
            variantSet "paint" = {{
                {}
            }}
        }}"#,
        choices.join("\n")
    );
    let looks = format!("#usda 1.0\n{}\nover Mesh \"Body\" {{}}\n", glowing_material("Red", "1, 0, 0"));
    let sandbox = Sandbox::new(&[("card.usda", card), ("looks.usda", looks)]);
    let mut shown: Vec<_> =
        gallery(&sandbox, "", |_| {}).tiles.iter().map(|tile| (tile.title.clone(), tile.is_broken())).collect();
    shown.sort();
    let expected = [("Red", false), ("card.usda", false), ("card.usda · blue", false), ("card.usda · lost", true)];
    assert_eq!(shown, expected.map(|(title, is_broken)| (title.to_owned(), is_broken)));
}

fn no_output_replaces_a_texture_that_is_not_drawn() {
    let scene = r#"#usda 1.0
    def Sphere "Ball" (variantSets = "skin") {
        variantSet "skin" = {
            "tiled" { asset map = @./skin.<UDIM>.png@; }
        }
    }"#;
    let sandbox = Sandbox::new(&[("ball.usda", scene), ("skin.1001.png", "a texture")]);
    sandbox.run(&["gallery", "ball.usda", "--variants=selected", "-o", "skin.1001.png"]).exits(2);
    sandbox.run(&["render", "ball.usda", "--frames=1001", "-o", "skin.####.png"]).exits(2);
    assert_eq!(sandbox.read("skin.1001.png"), "a texture");
}
