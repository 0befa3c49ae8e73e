use crate::{numbers, open};

const RAMP: &str = "double x.timeSamples = {0: 0, 10: 10}";
const HIGH: &str = "double x.timeSamples = {0: 100, 10: 110}";

/// A set of the clips `a` and `b`, with more entries.
fn set(name: &str, entries: &str) -> String {
    format!("dictionary {name} = {{;asset[] assetPaths = [@a.usda@, @b.usda@];string primPath = \"/C\";{entries};}}")
}

fn prim(body: &str) -> String {
    format!("def \"C\" {{;{body};}}")
}

/// The values of `x`, with clips and a manifest `m` that hold `bodies`.
fn values<const COUNT: usize>(entries: &str, bodies: [&str; 3], times: [f64; COUNT]) -> [Option<f64>; COUNT] {
    let root = format!("def \"A\" (clips = {{{}}}) {{;double x;}}", set("s", entries));
    let [a, b, manifest] = bodies.map(prim);
    let stage = open(&[("root", &root), ("a", &a), ("b", &b), ("m", &manifest)]);
    times.map(|time| numbers(&stage, "/A.x", Some(time)).map(|value| value[0]))
}

#[test]
fn splines_play_through_the_time_mapping_and_bridge_gaps() {
    let bodies = ["double x.spline = {0: 0\\; post linear, 10: 10}", "", ""];
    let entries = "double2[] active = [(0, 0), (2, 1), (4, 0)];double2[] times = [(0, 0), (5, 10)]";
    assert_eq!(values(entries, bodies, [1.0, 3.0]), [Some(2.0), None]);
    assert_eq!(values(&format!("{entries};bool interpolateMissingClipValues = 1"), bodies, [3.0]), [Some(6.0)]);
}

#[test]
fn the_manifest_decides_which_clips_are_missing() {
    let entries = "double2[] active = [(0, 0), (4, 1), (8, 0)];asset manifestAssetPath = @m.usda@
        bool interpolateMissingClipValues = 1";
    assert_eq!(values(entries, [RAMP, "", "double x = 55"], [4.0]), [Some(55.0)]);
    assert_eq!(values(entries, [RAMP, HIGH, "double x.timeSamples = {4: None}"], [4.0]), [Some(4.0)]);
}

#[test]
fn ambiguous_schedules_void_the_set_and_a_leading_jump_has_no_left_side() {
    let at_zero = |entries| values(entries, [RAMP, HIGH, ""], [0.0])[0];
    assert_eq!(at_zero("double2[] active = [(0, 0), (0, 1)]"), None);
    assert_eq!(at_zero("double2[] active = [(0, 0)];double2[] times = [(4, 1), (4, 2), (4, 3)]"), None);
    assert_eq!(at_zero("double2[] active = [(0, 0)];double2[] times = [(4, 2), (4, 7)]"), Some(7.0));
}

#[test]
fn time_codes_in_clips_are_stage_times() {
    let entries = "double2[] active = [(0, 0)];double2[] times = [(0, 0), (4, 8)]";
    assert_eq!(values(entries, ["timecode x.timeSamples = {0: 100}", "", ""], [1.0]), [Some(50.0)]);
}

#[test]
fn clips_across_arcs() {
    let root = r#"def "Late" (references = @f.usda@</F> (offset = 2);clipSets = ["other"]) {}
        def "Instance" (references = @f.usda@</F>;instanceable = true) {}"#;
    let asset =
        format!("def \"F\" (clips = {{{}}}) {{;def \"K\" {{;double x;}};}}", set("s", "double2[] active = [(0, 0)]"));
    let stage = open(&[("root", root), ("f", &asset), ("a", &prim(&format!("def \"K\" {{;{RAMP};}}")))]);
    assert_eq!(["/Late/K.x", "/Instance/K.x"].map(|path| numbers(&stage, path, Some(5.0))), [Some(vec![3.0]), None]);
}

#[test]
fn the_number_in_a_template_stands_between_dots() {
    let value = |template: &str| {
        let root = format!(
            r#"def "A" (clips = {{;dictionary s = {{;string primPath = "/C";string templateAssetPath = "{template}"
            double templateStartTime = 1;double templateEndTime = 2;double templateStride = 0.5;}};}}) {{;double x;}}"#
        );
        numbers(&open(&[("root", &root), ("a.01.5", &prim(RAMP)), ("a_01.5", &prim(RAMP))]), "/A.x", Some(1.5))
    };
    assert_eq!([value("./a.##.#.usda"), value("./a_##.#.usda")], [Some(vec![1.5]), None]);
}

#[test]
fn an_edit_hides_the_clips_of_its_own_layer_and_edits_those_of_a_weaker_one() {
    let clips = format!("clips = {{{}}}", set("s", "double2[] active = [(0, 0)]"));
    let root = format!(
        "def \"A\" ({clips}) {{;double[] x = edit [append 2];}}
        def \"B\" (references = @f.usda@</F>) {{;double[] x = edit [append 2];}}"
    );
    let asset = format!("def \"F\" ({clips}) {{}}");
    let stage = open(&[("root", &root), ("f", &asset), ("a", &prim("double[] x.timeSamples = {0: [1]}"))]);
    assert_eq!(["/A.x", "/B.x"].map(|path| numbers(&stage, path, Some(0.0)).unwrap()), [vec![2.0], vec![1.0, 2.0]]);
}
