//! What pattern nodes give, above all those that are written here and not in `shadewire`.

use image::RgbImage;
use usdlook::render::Subject;

use super::{look, node, on_quad, shown};
use crate::usd::{BOUND, QUAD, Studio, assert_color};

crate::tests![
    images_follow_their_colour_space_address_mode_and_filter,
    udim_tiles_and_images_without_a_file_are_read,
    primvars_fall_back_on_each_readers_own_default,
    compositing_follows_the_specification,
    matrices_take_rows,
    splits_heights_and_temperatures_give_known_values,
    a_slope_is_the_same_along_the_edges_of_triangles,
    a_turned_tile_of_a_normal_map_keeps_its_slope,
    preview_nodes_and_materialx_nodes_feed_each_other,
    a_node_or_a_graph_is_drawn_alone,
    a_node_that_is_not_drawn_costs_only_its_material,
];

#[track_caller]
fn assert_shows(studio: &mut Studio, nodes: &str, [red, green, blue]: [f32; 3]) {
    assert_color(&studio.draw(&shown(nodes)), [0.0, 0.0], [red, green, blue, 1.0]);
}

/// `halves.png` is grey on the left and red on the right.
fn studio() -> Studio {
    let studio = Studio::new(&[]);
    let halves = RgbImage::from_fn(2, 1, |x, _| if x == 0 { [128; 3] } else { [255, 0, 0] }.into());
    halves.save(studio.sandbox.path("halves.png")).unwrap();
    studio
}

fn images_follow_their_colour_space_address_mode_and_filter() {
    let mut studio = studio();
    let mut at = |u: f32, id: &str, space: &str, more: &str, expected| {
        let file = format!("asset inputs:file = @./halves.png@ (colorSpace = \"{space}\")\n uniform token info:id");
        let image = node("Shown", id, &format!("texcoord = <Uv>; {more}")).replace("uniform token info:id", &file);
        assert_shows(
            &mut studio,
            &(image + &*node("Uv", "ND_constant_vector2", &format!("value = ({u}, 0.5)"))),
            expected,
        );
    };
    at(0.25, "ND_image_color3", "", "", [0.5; 3]);
    at(0.25, "ND_image_color3", "srgb_texture", "", [0.216; 3]);
    at(0.25, "ND_image_color3", "g18_rec709", "", [0.289; 3]);
    at(0.25, "ND_image_vector3", "srgb_texture", "", [0.5; 3]);
    at(0.75, "ND_image_color3", "acescg", "", [1.705, 0.0, 0.0]);
    at(1.25, "ND_image_color3", "", "", [0.5; 3]);
    at(1.25, "ND_image_color3", "", "uaddressmode = \"mirror\"", [1.0, 0.0, 0.0]);
    at(1.25, "ND_image_color3", "", "uaddressmode = \"constant\"; default = (0, 0, 1)", [0.0, 0.0, 1.0]);
    at(0.5, "ND_image_color3", "", "", [0.75, 0.25, 0.25]);
    at(0.49, "ND_image_color3", "", "filtertype = \"closest\"", [0.5; 3]);
    at(0.25, "ND_tiledimage_color3", "srgb_texture", "uvtiling = (3, 1)", [1.0, 0.0, 0.0]);

    let value = node("Shown", "ND_constant_color3", "value = (0.5, 0.5, 0.5)");
    assert_shows(&mut studio, &value.replace("0.5)", "0.5) (colorSpace = \"srgb_texture\")"), [0.214; 3]);
}

fn udim_tiles_and_images_without_a_file_are_read() {
    let mut studio = studio();
    for (tile, color) in [(1001, [255, 0, 0]), (1012, [0, 255, 0])] {
        RgbImage::from_pixel(8, 8, color.into()).save(studio.sandbox.path(&format!("tile.{tile}.png"))).unwrap();
    }
    let tiled = node("Shown", "ND_tiledimage_color3", "file = @./tile.<UDIM>.png@; uvtiling = (3, 2)");
    let pixels = studio.draw(&shown(&tiled));
    assert_color(&pixels, [-0.67, -0.5], [1.0, 0.0, 0.0, 1.0]);
    assert_color(&pixels, [0.0, 0.5], [0.0, 1.0, 0.0, 1.0]);
    assert_color(&pixels, [0.0, -0.5], [0.0, 0.0, 0.0, 1.0]);
    assert_color(&pixels, [0.67, 0.5], [0.0, 0.0, 0.0, 1.0]);
    for id in ["ND_image_color3", "ND_tiledimage_color3"] {
        assert_shows(&mut studio, &node("Shown", id, "default = (0, 0.25, 1)"), [0.0, 0.25, 1.0]);
    }
}

fn primvars_fall_back_on_each_readers_own_default() {
    let nodes = [
        node("Surface", "ND_surface_unlit", "emission_color = <Shown>"),
        node("Shown", "ND_combine3_color3", "in1 = <Wear>; in2 = <Absent>; in3 = <Count>"),
        node("Wear", "ND_geompropvalue_float", "geomprop = <Name>; default = 0.9"),
        node("Name", "ND_constant_string", "value = \"wear\""),
        node("Absent", "ND_geompropvalue_float", "geomprop = \"dust\"; default = 0.75"),
        node("Count", "ND_geompropvalue_integer", "geomprop = \"count\""),
    ];
    let quad = format!("def Mesh \"Quad\" {BOUND} {QUAD}\n float primvars:wear = 0.25\n int primvars:count = 2\n }}");
    assert_color(&studio().draw(&(look(&nodes.concat()) + &*quad)), [0.0, 0.0], [0.25, 0.75, 2.0, 1.0]);
}

fn compositing_follows_the_specification() {
    let mut studio = studio();
    for (category, red, green, alpha) in [
        ("over", 0.4, 0.3, 0.9),
        ("in", 0.32, 0.0, 0.4),
        ("out", 0.08, 0.0, 0.1),
        ("mask", 0.0, 0.3, 0.4),
        ("matte", 0.2, 0.3, 0.9),
        ("disjointover", 0.4, 0.375, 1.0),
    ] {
        let nodes = [
            node("Merged", &format!("ND_{category}_color4"), "fg = (0.4, 0, 0, 0.5); bg = (0, 0.6, 0, 0.8)"),
            node("Parts", "ND_separate4_color4", "in = <Merged>"),
            node("Shown", "ND_combine3_color3", "in1 = <Parts.outr>; in2 = <Parts.outg>; in3 = <Parts.outa>"),
        ];
        assert_shows(&mut studio, &nodes.concat(), [red, green, alpha]);
    }
    assert_shows(&mut studio, &node("Shown", "ND_premult_color4", "in = (1, 0.5, 0, 0.5)"), [0.5, 0.25, 0.0]);
    assert_shows(&mut studio, &node("Shown", "ND_unpremult_color4", "in = (0.5, 0.25, 0, 0.5)"), [1.0, 0.5, 0.0]);
    assert_shows(&mut studio, &node("Shown", "ND_outside_color3", "in = (1, 0.5, 0); mask = 0.25"), [0.75, 0.375, 0.0]);
}

fn matrices_take_rows() {
    let mut studio = studio();
    let moved =
        node("Moved", "ND_creatematrix_vector3_matrix44", "in1 = (0, 2, 0); in2 = (1, 0, 0); in4 = (0.1, 0, 0.5)");
    let apply =
        |matrix: &str| node("Shown", "ND_transformmatrix_vector3M4", &format!("in = (0.2, 0.6, 0); mat = <{matrix}>"));
    assert_shows(&mut studio, &(apply("Moved") + &*moved), [0.7, 0.4, 0.5]);
    let twice = node("Twice", "ND_multiply_matrix44", "in1 = <Moved>; in2 = <Moved>");
    assert_shows(&mut studio, &(apply("Twice") + &*moved + &*twice), [0.5, 1.4, 1.0]);
    let once = node("Once", "ND_divide_matrix44", "in1 = <Twice>; in2 = <Moved>");
    assert_shows(&mut studio, &(apply("Once") + &*moved + &*twice + &*once), [0.7, 0.4, 0.5]);
    let nodes = [
        node("Turned", "ND_transpose_matrix33", "in = ((1, 2, 3), (0.5, 1, 4), (0.25, 6, 0))"),
        node("Raised", "ND_add_matrix33FA", "in1 = <Turned>; in2 = 0.125"),
        node("Shown", "ND_extract_matrix33", "in = <Raised>"),
    ];
    assert_shows(&mut studio, &nodes.concat(), [1.125, 0.625, 0.375]);
}

fn splits_heights_and_temperatures_give_known_values() {
    let mut studio = studio();
    let pixels = studio.draw(&shown(&node(
        "Shown",
        "ND_splittb_color3",
        "valuet = (1, 0, 0); valueb = (0, 0, 1); center = 0.75",
    )));
    assert_color(&pixels, [0.0, 0.8], [1.0, 0.0, 0.0, 1.0]);
    assert_color(&pixels, [0.0, 0.2], [0.0, 0.0, 1.0, 1.0]);

    // A rise of 16 over the width is a slope of 45 degrees.
    let ramp = node("Ramp", "ND_ramplr_float", "valuer = 16");
    assert_shows(
        &mut studio,
        &(node("Shown", "ND_heighttonormal_vector3", "in = <Ramp>") + &*ramp),
        [0.146, 0.5, 0.854],
    );
    let bumped =
        node("Bump", "ND_bump_vector3", "height = <Ramp>") + &*node("Shown", "ND_absval_vector3", "in = <Bump>");
    assert_shows(&mut studio, &(bumped + &*ramp), [0.707, 0.0, 0.707]);

    assert_shows(&mut studio, &node("Shown", "ND_blackbody", "temperature = 6504"), [1.04, 0.98, 1.04]);
    assert_shows(&mut studio, &node("Shown", "ND_blackbody", "temperature = 2856"), [1.85, 0.83, 0.23]);
    assert_shows(&mut studio, &node("Shown", "ND_facingratio_float", ""), [1.0; 3]);
}

fn a_slope_is_the_same_along_the_edges_of_triangles() {
    let mut studio = studio();
    let from_position = node("Height", "ND_dotproduct_vector3", "in1 = <Place>; in2 = (8, 0, 0)")
        + &*node("Place", "ND_position_vector3", "");
    let from_primvar = node("Height", "ND_geompropvalue_float", "geomprop = \"lift\"");
    let lift = "float[] primvars:lift = [-4, 12, 12, -4] (interpolation = \"faceVarying\")";
    for height in [from_position, from_primvar] {
        let scene = shown(&(node("Shown", "ND_heighttonormal_vector3", "in = <Height>") + &*height));
        for pixel in studio.draw(&scene.replace(QUAD, &format!("{QUAD} {lift}\n"))).0 {
            assert!(pixel.abs_diff_eq([0.146, 0.5, 0.854, 1.0].into(), 0.02), "{pixel} with {height}");
        }
    }
}

fn a_turned_tile_of_a_normal_map_keeps_its_slope() {
    let mut studio = studio();
    // It leans towards +u, and its tiles are all turned by a quarter.
    RgbImage::from_pixel(4, 4, [204, 128, 230].into()).save(studio.sandbox.path("lean.png")).unwrap();
    let turned = "file = @./lean.png@; rotationrange = (90, 90)";
    let nodes =
        node("Normal", "ND_hextilednormalmap_vector3", turned) + &*node("Shown", "ND_absval_vector3", "in = <Normal>");
    assert_shows(&mut studio, &nodes, [0.0, 0.6, 0.8]);
}

fn preview_nodes_and_materialx_nodes_feed_each_other() {
    let mut studio = studio();
    let reader =
        crate::preview::node("St", "UsdPrimvarReader_float2", "string inputs:varname = \"st\"; float2 outputs:result");
    let lines =
        "asset inputs:file = @./halves.png@; float2 inputs:st.connect = </Look/St.outputs:result>; float3 outputs:rgb";
    let map = crate::preview::node(
        "Map",
        "UsdUVTexture",
        &format!("{lines}; token inputs:wrapS = \"clamp\"; token inputs:wrapT = \"clamp\""),
    );
    let tinted = node("Shown", "ND_multiply_color3", "in1 = <Map.rgb>; in2 = (1, 2, 0)");
    assert_color(&studio.draw(&shown(&(tinted + &*map + &*reader))), [-0.9, 0.0], [0.216, 0.432, 0.0, 1.0]);

    let glow = node("Glow", "ND_constant_color3", "value = (0, 0.5, 0)");
    let network = crate::preview::network("color3f inputs:emissiveColor.connect = </Look/Glow.outputs:out>", &glow, "");
    assert_color(&studio.draw(&format!("{network}\n{}", crate::preview::DARK)), [0.0, 0.0], [0.0, 0.5, 0.0, 1.0]);
}

fn a_node_or_a_graph_is_drawn_alone() {
    let mut studio = studio();
    let parts = node("Parts", "ND_separate3_color3", "in = (0.25, 0.5, 1)");
    let graph =
        format!("def NodeGraph \"Look\" {{\n float outputs:green.connect = </Look/Parts.outputs:outg>\n {parts} }}");
    for (name, grey) in [("/Look/Parts", 0.25), ("Parts", 0.25), ("/Look", 0.5)] {
        studio.options.subject = Subject::Material(name.into());
        assert_color(&studio.draw(&graph), [0.0, 0.0], [grey, grey, grey, 1.0]);
    }
}

fn a_node_that_is_not_drawn_costs_only_its_material() {
    let mut studio = studio();
    let hair = on_quad(&(node("Surface", "ND_surface", "bsdf = <Hair>") + &*node("Hair", "ND_chiang_hair_bsdf", "")));
    let other = shown(&node("Shown", "ND_constant_color3", "value = (0, 0.5, 0)"))
        .replace("Look", "Other")
        .replace("Quad", "Card")
        .replace("(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)", "(0, -1, 1), (1, -1, 1), (1, 1, 1), (0, 1, 1)");
    let findings = studio.load(&(hair + &*other));
    assert_eq!(
        findings.iter().map(|finding| &*finding.message).collect::<Vec<_>>(),
        ["usdlook does not draw `ND_chiang_hair_bsdf`"]
    );
    assert_color(&studio.pixels(), [0.5, 0.0], [0.0, 0.5, 0.0, 1.0]);
    let checked = studio.sandbox.run(&["check", "--strict", "scene.usda"]).exits(0);
    assert!(checked.stdout.contains("usdlook does not draw `ND_chiang_hair_bsdf`"), "{}", checked.stdout);
}
