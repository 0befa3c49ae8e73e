use crate::{numbers, open};

#[test]
fn samples_interpolate_under_offsets_and_time_code_scaling() {
    let root = r#"def "A" (references = @a.usda@</A> (offset = 10)) {}"#;
    let asset = r#"(timeCodesPerSecond = 48);def "A" {;double x = 7;double x.timeSamples = {0: 0, 8: 8};timecode t = 8
        int n.timeSamples = {0: 0, 8: 8};}"#;
    let stage = open(&[("root", root), ("a", asset)]);
    assert_eq!(
        [None, Some(0.0), Some(11.0), Some(99.0)].map(|time| numbers(&stage, "/A.x", time).unwrap()[0]),
        [7.0, 0.0, 2.0, 8.0]
    );
    assert_eq!(
        (numbers(&stage, "/A.n", Some(13.0)), numbers(&stage, "/A.t", None)),
        (Some(vec![0.0]), Some(vec![14.0]))
    );
}

#[test]
fn blocks_hide_weaker_values_or_only_their_animation() {
    let root = r#"(subLayers = [@sub.usda@]);over "A" {;double x = None;double y = AnimationBlock;}"#;
    let stage =
        open(&[("root", root), ("sub", r#"def "A" {;double x = 1;double y = 2;double y.timeSamples = {0: 3};}"#)]);
    assert_eq!((numbers(&stage, "/A.x", Some(0.0)), numbers(&stage, "/A.y", Some(0.0))), (None, Some(vec![2.0])));
}

#[test]
fn splines_interpolate_and_extrapolate() {
    let stage = open(&[("root", r#"def "A" {;double x.spline = {;post: linear,;0: 0\; post linear,;10: 5,;};}"#)]);
    assert_eq!([-1.0, 4.0, 12.0].map(|time| numbers(&stage, "/A.x", Some(time)).unwrap()[0]), [0.0, 2.0, 6.0]);
}

#[test]
fn array_edits_change_the_weaker_array() {
    let root = r#"(subLayers = [@sub.usda@]);over "A" {;int[] x = edit [;append 4;erase [0];];}"#;
    assert_eq!(
        numbers(&open(&[("root", root), ("sub", r#"def "A" {;int[] x = [1, 2];}"#)]), "/A.x", None),
        Some(vec![2.0, 4.0])
    );
}

#[test]
fn clips_supply_samples_through_their_time_mapping() {
    let root = r#"def "A" (clips = {;dictionary default = {;asset[] assetPaths = [@clip.usda@];string primPath = "/C"
        double2[] active = [(0, 0)];double2[] times = [(0, 100), (10, 120)];};}) {;double x;}"#;
    let stage = open(&[("root", root), ("clip", r#"def "C" {;double x.timeSamples = {100: 0, 120: 40};}"#)]);
    assert_eq!((numbers(&stage, "/A.x", Some(5.0)), numbers(&stage, "/A.x", None)), (Some(vec![20.0]), None));
}

fn spline_at<const COUNT: usize>(spline: &str, times: [f64; COUNT]) -> [Option<f64>; COUNT] {
    let stage = open(&[("root", &format!("def \"A\" {{;double x.spline = {{{}}};}}", spline.replace(';', "\\;")))]);
    times.map(|time| numbers(&stage, "/A.x", Some(time)).map(|value| (value[0] * 1e6).round() / 1e6))
}

#[test]
fn eased_tangents_follow_their_neighbours() {
    let eased = |middle| format!("0: 0; post curve (0, autoEase), 2: {middle}; pre (0, autoEase); post linear, 5: 10");
    // The slope at the middle knot is 1.746667, clamped to 1.5, and flat at a peak.
    assert_eq!([2, 1, 11].map(|middle| spline_at(&eased(middle), [1.0])[0]), [0.563333, 0.125, 5.5].map(Some));
}

#[test]
fn a_loop_turns_back_on_the_side_that_it_came_from() {
    let knots = "0: 1; post linear, 2: 3 & 5; post held, 4: 20";
    assert_eq!(spline_at(&format!("post: loop oscillate, {knots}"), [4.0, 6.0, 10.0]), [5.0, 3.0, 5.0].map(Some));
    assert_eq!(spline_at(&format!("post: loop repeat(1), {knots}"), [3.0, 5.0]), [Some(5.0), None]);
}

#[test]
fn an_inner_loop_leaves_the_extrapolation_to_an_authored_knot_at_its_end() {
    assert_eq!(spline_at("loop: (0, 4, 0, 1, 10), 0: 2; post linear, 8: -3", [6.0, 9.0]), [Some(17.0), Some(-3.0)]);
    assert_eq!(spline_at("post: none, loop: (1, 5, 0, 1, 10), 1: -9; post linear", [3.0, 5.0]), [Some(-4.0), None]);
}

#[test]
fn edited_samples_are_interpolated_after_the_edit() {
    let root = r#"(subLayers = [@sub.usda@]);over "A" {;double[] x.timeSamples = {4: [0, 0], 6: edit [erase [0]]};}"#;
    let sub = r#"def "A" {;double[] x.timeSamples = {0: [9, 2, 4], 8: [9, 4, 8]};}"#;
    let stage = open(&[("root", root), ("sub", sub)]);
    assert_eq!([5.0, 7.0].map(|time| numbers(&stage, "/A.x", Some(time)).unwrap()), [[1.0, 2.0], [3.0, 6.0]]);
}

#[test]
fn offsets_scale_durations_and_edits_unless_they_run_backwards() {
    let root = r#"def "A" (references = @a.usda@</A> (offset = 10;scale = 2)) {}
        def "B" (references = @a.usda@</A> (offset = 10;scale = -2)) {}"#;
    let asset = r#"def "A" {;duration d.timeSamples = {0: 1, 2: 3};timecode[] t = edit [append 1];}"#;
    let stage = open(&[("root", root), ("a", asset)]);
    assert_eq!(["/A.d", "/A.t", "/B.t"].map(|path| numbers(&stage, path, Some(12.0)).unwrap()[0]), [4.0, 12.0, 1.0]);
    assert_eq!(stage.errors().len(), 1);
}

#[test]
fn tuples_of_halfs_round_each_term() {
    let root = r#"def "A" {;half2 x.timeSamples = {0: (0, -2.25), 6: (0, 3)};half y.timeSamples = {0: -2.25, 6: 3};}"#;
    let stage = open(&[("root", root)]);
    let last = |path| numbers(&stage, path, Some(0.6)).unwrap().pop().unwrap();
    assert_eq!([last("/A.x"), last("/A.y")], [-1.7255859375, -1.724609375]);
}
