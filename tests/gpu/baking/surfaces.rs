//! What each kind of surface is baked to.

use super::{Scene, UNIT_SQUARE, lit, quad, shader};
use crate::usd::wesl_material;

crate::tests![
    a_constant_stays_a_value,
    only_what_varies_becomes_a_map,
    an_unlit_shader_becomes_emission,
    what_is_done_after_shade_counts,
    a_bevy_shader_is_baked,
    discards_and_alpha_become_opacity,
    a_vertex_stage_of_its_own_still_runs,
    an_endless_loop_is_refused,
    materialx_surfaces_keep_their_values,
    a_materialx_pattern_and_its_normals_become_maps,
];

fn a_constant_stays_a_value() {
    let statements = "surface.base_color = vec3f(0.6, 0.05, 0.125); surface.roughness = material.level * 0.8;
        surface.clearcoat = 0.7; surface.clearcoat_roughness = 0.2;";
    // It needs no texture coordinates either.
    let scene = Scene::wesl(&lit(statements), &quad(""));
    scene.bake();
    scene.assert_inputs(&[
        ("diffuseColor", "(0.6, 0.05, 0.125)"),
        ("metallic", "0"),
        ("roughness", "0.4"),
        ("clearcoat", "0.7"),
        ("clearcoatRoughness", "0.2"),
    ]);
    assert!(!scene.0.path("baked").exists());
}

fn only_what_varies_becomes_a_map() {
    let statements = "surface.base_color = vec3f(in.uv, 0.2);
        surface.normal = mapped_normal(in, front, vec3f(in.uv.x - 0.5, 0.8 * in.uv.y, 1.0));";
    // The second is mirrored, and its v runs along x.
    for uvs in [UNIT_SQUARE, "(0, 0), (0, 1), (1, 1), (1, 0)"] {
        let scene = Scene::wesl(&lit(statements), &quad(uvs));
        scene.bake();
        scene.assert_inputs(&[("diffuseColor", "map"), ("metallic", "0"), ("roughness", "0.5"), ("normal", "map")]);
    }
    let tilted = Scene::wesl(&lit("surface.normal = vec3f(0.6, 0.0, 0.8);"), &quad(UNIT_SQUARE));
    tilted.bake();
    assert_eq!(tilted.inputs()["normal"], "map");
}

fn an_unlit_shader_becomes_emission() {
    let scene = Scene::wesl(&shader("", "vec4f(0.2, 0.4, 3.0, 0.0)"), &quad(UNIT_SQUARE));
    scene.bake();
    let dark = [("diffuseColor", "(0, 0, 0)"), ("metallic", "0"), ("roughness", "1"), ("ior", "1")];
    scene.assert_inputs(&[&dark[..], &[("emissiveColor", "(0.2, 0.4, 3)")]].concat());

    let scene = Scene::wesl(&shader("", "vec4f(4.0 * in.uv, 0.0, 1.0)"), &quad(UNIT_SQUARE));
    let dimmed = ["--exposure=-2"];
    let before = scene.picture("scene.usda", &dimmed);
    scene.try_bake(&[]).exits(0);
    scene.assert_baked("scene.usda", &before, &dimmed);
}

fn what_is_done_after_shade_counts() {
    let statements = "surface.base_color = vec3f(0.8, 0.0, 0.0); surface.roughness = 1.0;
        var other = surface; other.base_color = vec3f(0.0, 0.0, 0.4); other.roughness = 0.6;";
    let color = "vec4f(mix(shade(surface), shade(other), 0.25) + vec3f(0.0, 0.1, 0.0), 1.0)";
    let scene = Scene::wesl(&shader(statements, color), &quad(UNIT_SQUARE));
    scene.bake();
    scene.assert_inputs(&[
        ("diffuseColor", "(0.6, 0, 0.1)"),
        ("emissiveColor", "(0, 0.1, 0)"),
        ("metallic", "0"),
        ("roughness", "0.9"),
    ]);
}

fn a_bevy_shader_is_baked() {
    let text = "#import bevy_pbr::{forward_io::{VertexOutput, FragmentOutput}, pbr_fragment::pbr_input_from_vertex_output, pbr_functions::apply_pbr_lighting}
        @fragment fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> FragmentOutput {
            var input = pbr_input_from_vertex_output(in, is_front, false);
            input.material.base_color = vec4(in.uv, 0.5, 1.0);
            input.material.perceptual_roughness = 0.7;
            var out: FragmentOutput;
            out.color = apply_pbr_lighting(input);
            return out;
        }";
    let scene =
        Scene::new(&(wesl_material("Look", "./look.wgsl", "") + quad(UNIT_SQUARE).as_str()), &[("look.wgsl", text)]);
    scene.bake();
    scene.assert_inputs(&[("diffuseColor", "map"), ("metallic", "0"), ("roughness", "0.7")]);
}

fn discards_and_alpha_become_opacity() {
    let grey = [("diffuseColor", "(0.18, 0.18, 0.18)"), ("metallic", "0"), ("roughness", "0.5"), ("opacity", "map")];
    let scene = Scene::wesl(&lit("if in.uv.x > 0.5 { discard; }"), &quad(UNIT_SQUARE));
    scene.bake();
    scene.assert_inputs(&[&grey[..], &[("opacityThreshold", "0.5")]].concat());

    let blended = format!("//!@capability alpha_blend\n{}", shader("", "vec4f(shade(surface), 1.0) * in.uv.x"));
    let scene = Scene::wesl(&blended, &quad(UNIT_SQUARE));
    scene.bake();
    scene.assert_inputs(&[&grey[..], &[("opacityMode", "\"presence\"")]].concat());
}

fn a_vertex_stage_of_its_own_still_runs() {
    let text = "import usdlook::vertex::{Vertex, project};
        struct Out { @location(6) tint: vec3f, @builtin(position) place: vec4f }
        @vertex fn vertex(in: Vertex) -> Out { return Out(in.position * 0.5 + 0.5, project(in).position); }
        @fragment fn fragment(@location(6) tint: vec3f) -> @location(0) vec4f { return vec4f(tint, 1.0); }";
    let material = wesl_material("Look", "./look.wesl", "uniform asset info:wesl:vertexAsset = @./look.wesl@");
    let scene = Scene::new(&(material + quad(UNIT_SQUARE).as_str()), &[("look.wesl", text)]);
    scene.bake();
    assert_eq!(scene.inputs()["emissiveColor"], "map");
}

fn an_endless_loop_is_refused() {
    let endless = lit("while surface.roughness > material.level - 1.0 { surface.metallic += 1.0; }");
    Scene::wesl(&endless, &quad(UNIT_SQUARE)).assert_refused("does not end");
}

fn materialx(id: &str, inputs: &str, nodes: &str) -> Scene {
    let material = format!(
        r#"def Material "Look" {{
            token outputs:mtlx:surface.connect = </Look/Surface.outputs:out>
            def Shader "Surface" {{
                uniform token info:id = "{id}"
                {inputs}
                token outputs:out
            }}
            {nodes}
        }}
        "#
    );
    Scene::new(&(material + quad(UNIT_SQUARE).as_str()), &[])
}

fn materialx_surfaces_keep_their_values() {
    let surfaces = [
        ("ND_standard_surface_surfaceshader", ["metalness", "specular_roughness", "coat"]),
        ("ND_open_pbr_surface_surfaceshader", ["base_metalness", "specular_roughness", "coat_weight"]),
        ("ND_gltf_pbr_surfaceshader", ["metallic", "roughness", "clearcoat"]),
    ];
    for (id, [metallic, roughness, coat]) in surfaces {
        for metalness in ["0", "1"] {
            let inputs = format!(
                "color3f inputs:base_color = (0.7, 0.3, 0.1)
                float inputs:{metallic} = {metalness}
                float inputs:{roughness} = 0.6"
            );
            let scene = materialx(id, &inputs, "");
            scene.try_bake(&[]).exits(0);
            scene.assert_inputs(&[("diffuseColor", "(0.7, 0.3, 0.1)"), ("metallic", metalness), ("roughness", "0.6")]);
            scene.0.run(&["set", "scene.usda", "/Look", &format!("{coat}=0.5")]).exits(0);
            scene.try_bake(&[]).exits(0);
            assert_eq!(scene.inputs()["clearcoat"], "0.5", "{id}");
        }
    }
    // The coat takes its strength from `ior` too, which is 1.6 for that of OpenPBR.
    let coated = materialx("ND_open_pbr_surface_surfaceshader", "float inputs:coat_weight = 1", "");
    coated.try_bake(&[]).exits(0);
    assert_eq!(coated.inputs()["ior"], "1.6");

    let glass = materialx("ND_standard_surface_surfaceshader", "float inputs:transmission = 0.75", "");
    glass.try_bake(&[]).exits(0);
    assert_eq!((glass.inputs()["opacity"].as_str(), glass.inputs().get("opacityMode")), ("0.25", None));
}

fn a_materialx_pattern_and_its_normals_become_maps() {
    let inputs = "color3f inputs:base_color.connect = </Look/Ramp.outputs:out>
        float3 inputs:normal.connect = </Look/Bumps.outputs:out>
        float inputs:specular_roughness = 0.7";
    let nodes = r#"def Shader "Ramp" {
            uniform token info:id = "ND_ramplr_color3"
            color3f inputs:valuel = (0.6, 0.1, 0)
            color3f inputs:valuer = (0, 0.2, 0.6)
            color3f outputs:out
        }
        def Shader "Tilt" {
            uniform token info:id = "ND_ramptb_vector3"
            float3 inputs:valuet = (0.3, 0.8, 1)
            float3 inputs:valueb = (0.7, 0.3, 1)
            float3 outputs:out
        }
        def Shader "Bumps" {
            uniform token info:id = "ND_normalmap_float"
            float3 inputs:in.connect = </Look/Tilt.outputs:out>
            float3 outputs:out
        }"#;
    let scene = materialx("ND_standard_surface_surfaceshader", inputs, nodes);
    scene.bake();
    scene.assert_inputs(&[("diffuseColor", "map"), ("metallic", "0"), ("roughness", "0.7"), ("normal", "map")]);
}
