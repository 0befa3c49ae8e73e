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
