//! How far the rules reach, and where they hold back. A `# RULE` comment marks each line that must draw a finding.

use crate::sandbox::{Sandbox, repository};
use crate::scenes::{asset, found, material, mesh};

/// Checks the first layer. A `;` stands for a line break.
#[track_caller]
fn assert_marked(layers: &[(&str, &str)]) {
    let sandbox =
        Sandbox::new(&[("t.png", std::fs::read(repository().join("fixtures/rules/_assets/color.png")).unwrap())]);
    let mut marked = Vec::new();
    for (name, text) in layers {
        let text =
            format!("{}{}\n", if text.starts_with("#usda") { "" } else { "#usda 1.0\n" }, text.replace(';', "\n"));
        let marks = text.lines().zip(1..).filter_map(|(line, number)| Some((line.split_once(" # ")?.1, number)));
        marked.extend(marks.map(|(rule, number)| format!("{rule} {name}:{number}")));
        sandbox.write(name, &text);
    }
    let found = found(&sandbox, &[layers[0].0]);
    let mut found: Vec<&str> = found.iter().map(|finding| finding.split_once(' ').unwrap().1).collect();
    found.sort();
    marked.sort();
    assert_eq!(found, marked);
}

const API: &str = r#"apiSchemas = ["MaterialBindingAPI"]"#;

/// A material `/T` that reads `st` and leaves the wrap unset. `mark` goes on its texture.
fn textured(mark: &str) -> String {
    format!(
        r#"def Material "T" {{;token outputs:surface.connect = <S.outputs:surface>
        def Shader "S" {{;uniform token info:id = "UsdPreviewSurface";token outputs:surface
        color3f inputs:diffuseColor.connect = <../X.outputs:rgb>;}}
        def Shader "X" {{{mark};uniform token info:id = "UsdUVTexture";asset inputs:file = @./t.png@;float3 outputs:rgb
        float2 inputs:st.connect = <../R.outputs:result>;}}
        def Shader "R" {{;uniform token info:id = "UsdPrimvarReader_float2";string inputs:varname = "st"
        float2 outputs:result;}};}};"#
    )
}

#[test]
fn a_choice_is_followed_into_the_prims_that_inherit_what_it_changes() {
    let scene = format!(
        r#"def "A" (variantSets = "v") {{;class "Base" ({API}) {{;}};variantSet "v" = {{;"b" {{;over "Base" {{
        rel material:binding = </Gone> # dangling-binding
        }};}};}};}};def Mesh "Geo" (inherits = </A/Base>) {{;}}"#
    );
    assert_marked(&[("a.usda", &scene)]);
}

#[test]
fn a_choice_is_followed_through_a_collection_into_its_new_members() {
    let scene = format!(
        r#"{}def "Sets" (apiSchemas = ["CollectionAPI:c"];variantSets = "v") {{;variantSet "v" = {{;"b" {{
        rel collection:c:includes = </W/Geo>;}};}};}}
        def "W" ({API}) {{;rel material:binding:collection:c = [</Sets.collection:c>, </T>]
        def Mesh "Geo" {{ # missing-primvar
        }};}}"#,
        textured("")
    );
    assert_marked(&[("a.usda", &scene)]);
}

#[test]
fn a_choice_that_changes_what_a_material_reads_is_held_against_its_meshes() {
    let choice = r#"(variantSets = "v") {;variantSet "v" = {;"b" {;over "R" {;string inputs:varname = "uv";};};}"#;
    let material = textured("").replacen('{', choice, 1).replace(r#"string inputs:varname = "st""#, "");
    assert_marked(&[("a.usda", &format!("{material}{}", mesh("/T").replacen('{', "{ # missing-primvar", 1)))]);
}

#[test]
fn an_over_is_excused_only_by_a_choice_that_defines_it() {
    let scene = format!(
        r#"def "A" (variantSets = "lod") {{;variantSet "lod" = {{;"high" (payload = @./geo.usda@) {{;}};}}
        over "Geo" {{;rel material:binding = </M>;}}
        over "Goe" {{ # ignored-override
        rel material:binding = </M>;}};}};{}"#,
        material("M", "")
    );
    assert_marked(&[("a.usda", &scene), ("geo.usda", &asset(&format!("def Mesh \"Geo\" ({API}) {{\n}}\n")))]);
}

#[test]
fn prototypes_and_unused_class_materials_are_judged() {
    let prototype = mesh("/Gone").replace('>', "> # dangling-binding");
    let library = r#"class "Looks" {;def Material "M" {;def Shader "S" { # unknown-shader;};};}"#;
    let scene = format!(r#"def PointInstancer "I" {{;over "Prototypes" {{;{prototype}}};}};{library}"#);
    assert_marked(&[("a.usda", &scene)]);
}

#[test]
fn what_only_looks_like_a_network_or_a_binding_is_reported() {
    let typeless = material("M", "").replace("def Shader \"S\" {", "def \"S\" { # unknown-shader");
    let crossed = material("N", "token outputs:displacement;rel inputs:metallic # input-type")
        .replace("<S.outputs:surface>", "<S.outputs:displacement> # connection-type");
    let misnamed = mesh("/N").replace("binding = </N>", "binding:preveiw = </N> # binding-not-material");
    assert_marked(&[("a.usda", &[typeless, crossed, misnamed].concat())]);
}

#[test]
fn an_eight_bit_normal_map_is_judged_in_every_format() {
    let scene = |file: &str| {
        format!(
            r#"#usda 1.0;def Material "M" {{;token outputs:surface.connect = <S.outputs:surface>
            def Shader "S" {{;uniform token info:id = "UsdPreviewSurface";token outputs:surface
            normal3f inputs:normal.connect = <../X.outputs:rgb>;}}
            def Shader "X" {{;uniform token info:id = "UsdUVTexture";asset inputs:file = @./{file}@
            float3 outputs:rgb;}};}};"#
        )
    };
    let flat = image::DynamicImage::from(image::RgbImage::from_pixel(128, 128, [128, 128, 255].into()));
    let deep = image::DynamicImage::from(flat.to_rgb32f());
    for (file, picture, findings) in
        [("n.jpg", &flat, 1), ("n.tga", &flat, 1), ("n.bmp", &flat, 1), ("n.tif", &flat, 1), ("n.tiff", &deep, 0)]
    {
        let sandbox = Sandbox::new(&[("a.usda", scene(file).replace(';', "\n"))]);
        picture.save(sandbox.path(file)).unwrap();
        assert_eq!(found(&sandbox, &[]), vec!["error normal-map a.usda:9"; findings], "{file}");
    }
}

#[test]
fn a_missing_value_clip_is_reported() {
    let clips = r#"def "A" (clips = { # missing-asset;dictionary default = {;asset[] assetPaths = [@./1.usda@, @./2.usda@];};}) {;}"#;
    assert_marked(&[("a.usda", clips)]);
}

#[test]
fn a_bare_path_is_sought_beside_the_root_layer() {
    let texture = asset(r#"def Shader "X" {;uniform token info:id = "UsdUVTexture";asset inputs:file = @t.png@;};"#);
    assert_marked(&[("a.usda", r#"def "A" (references = @./parts/b.usda@) {;}"#), ("parts/b.usda", &texture)]);
}

#[test]
fn uvs_are_judged_at_every_time_and_only_on_the_faces_of_their_material() {
    let scene = |mark: &str, uvs: &str, face: u8| {
        format!(
            r#"{}def Mesh "Geo" {{;int[] faceVertexCounts = [1, 1];int[] faceVertexIndices = [0, 1]
            uniform token subsetFamily:materialBind:familyType = "nonOverlapping"
            texCoord2f[] primvars:st (interpolation = "faceVarying");texCoord2f[] primvars:st.timeSamples = {{{uvs}}}
            def GeomSubset "Part" ({API}) {{;uniform token familyName = "materialBind";int[] indices = [{face}]
            rel material:binding = </T>;}};}}"#,
            textured(mark)
        )
    };
    let uvs = "1: [(0, 0), (1, 1)], 2: [(0, 0), (5, 5)]";
    assert_marked(&[("a.usda", &scene("", uvs, 0))]);
    assert_marked(&[("a.usda", &scene(" # uv-wrap", uvs, 1))]);
}

#[test]
fn a_material_that_reaches_no_face_needs_no_primvar() {
    let scene = format!(
        r#"{}{}def Mesh "Geo" ({API}) {{;int[] faceVertexCounts = [1];rel material:binding = </T>
        uniform token subsetFamily:materialBind:familyType = "partition"
        def GeomSubset "All" ({API}) {{;uniform token familyName = "materialBind";int[] indices = [0]
        rel material:binding = </M>;}};}}
        def Mesh "Proxy" ({API}) {{;uniform token purpose = "proxy";rel material:binding:full = </T>;}}"#,
        textured(""),
        material("M", "")
    );
    assert_marked(&[("a.usda", &scene)]);
}

#[test]
fn the_consequences_of_a_syntax_error_stay_quiet_and_other_faults_do_not() {
    let unquoted = material("M", "").replace("\"M\" {", "M { # syntax-error");
    let damaged = mesh("/M").replace("[\"MaterialBindingAPI\"]) {", "\"PhysicsCollisionAPI\") { # syntax-error");
    let other = mesh("/Gone").replace("Geo", "Other").replace('>', "> # dangling-binding");
    assert_marked(&[("a.usda", &[unquoted, damaged, other].concat())]);
}

#[test]
fn instances_are_judged_once_for_each_setting_on_a_stage_too_large_to_expand() {
    let level = |name: &str, inside: &str| {
        let instances = (0..100).map(|n| format!("def \"I{n}\" (instanceable = true;references = </{inside}>) {{;}};"));
        format!("class \"{name}\" {{;{}}};", instances.collect::<String>())
    };
    let scene = format!(
        r#"{}class "L0" {{;def Mesh "Geo" {{ # missing-primvar;}};}};{}{}{}{}
        def "Plain" (instanceable = true;references = </L4>) {{;}}
        def "Bound" (instanceable = true;references = </L4>;{API}) {{;rel material:binding = </T>;}}"#,
        textured(""),
        level("L1", "L0"),
        level("L2", "L1"),
        level("L3", "L2"),
        level("L4", "L3"),
    );
    assert_marked(&[("a.usda", &scene)]);
}
