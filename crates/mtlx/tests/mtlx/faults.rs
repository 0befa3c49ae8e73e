//! One cause gives one fault, at the text to change.

use usdlook_mtlx::limits::{DEPTH, INCLUDE_DEPTH, PORTS};

use crate::{TABLE, document, faults, read, read_with};

#[track_caller]
fn assert_fault(old: &str, new: &str, wanted: &str) {
    assert!(TABLE.contains(old), "{old}");
    assert_eq!(faults(&read(TABLE.replace(old, new))), [wanted]);
}

#[test]
fn nodes_that_fit_no_definition() {
    assert_fault("multiply", "mutliply", "UnknownNode 15 mutliply");
    assert_fault("standard_surface", "standard_surfaec", "UnknownNode 23 standard_surfaec");
    assert_fault("grain", "grian", "UnknownNode 6 grian");
    assert_fault("noise3d", "kma_curvature", "VendorNode 22 kma_curvature");
    assert_fault("noise3d", "swizzle", "UnknownNode 22 swizzle");
    assert_fault(r#""dents" type="float""#, r#""dents" type="string""#, "UnknownNode 22 string");
    assert_fault(r#""Varnish" type"#, r#""Varnish" version="3.0" type"#, "UnknownNode 23 3.0");
    assert_fault(r#""thin_walled""#, r#""thinwalled""#, "UnknownInput 28 thinwalled");
    assert_fault(r#"type="boolean" value="false""#, r#"type="float" value="0""#, "InputType 28 float");
    assert_fault(r#"type="float" nodename="dents""#, r#"type="color3" nodename="dents""#, "InputType 27 color3");
    assert_fault(
        r#""float" nodegraph="Top" output="roughness""#,
        r#""color3" nodegraph="Top" output="color""#,
        "ConnectionType 25 color3",
    );
}

#[test]
fn values_that_are_not_of_their_type() {
    assert_fault("0.6", "0,6", "InputType 26 0,6");
    assert_fault("0.6", "inf", "InputType 26 inf");
    assert_fault("0.5, 0.3, 0.2", "0.5, 0.3", "InputType 7 0.5, 0.3");
    assert_fault("false", "False", "InputType 28 False");
    assert_eq!(faults(&read(TABLE.replace("0.6", " +.6f"))), [""; 0]);
}

#[test]
fn links_that_name_nothing() {
    assert_fault(r#"nodename="scuffs""#, r#"nodename="scufs""#, "DanglingLink 13 scufs");
    assert_fault(r#"nodename="Varnish""#, r#"nodename="Lacquer""#, "DanglingLink 31 Lacquer");
    assert_fault(r#"nodegraph="Top" output="color""#, r#"nodegraph="Tip" output="color""#, "DanglingLink 24 Tip");
    assert_fault(r#"output="color""#, r#"output="colour""#, "DanglingLink 24 colour");
    assert_fault(r#" output="color""#, "", "DanglingLink 24 Top");
    assert_fault(r#"output="outy""#, r#"output="outg""#, "DanglingLink 16 outg");
    assert_fault(r#" output="outy""#, "", "DanglingLink 16 split");
    assert_fault(r#"interfacename="wear""#, r#"interfacename="tear""#, "DanglingLink 17 tear");
    assert_fault(r#"material="Oak""#, r#"material="Ash""#, "Invalid 41 Ash");
}

#[test]
fn malformed_xml() {
    assert_fault(r#"value="0.6" />"#, r#"value="0.6">"#, r#"Unreadable 26 <input name="coat""#);
    assert_fault(
        r#"value="0.6" />"#,
        r#"value=0.6 />"#,
        r#"Unreadable 26 <input name="coat" type="float" value=0.6 />"#,
    );
    assert_fault(
        r#"value="0.6" />"#,
        r#"value="0.6 />"#,
        r#"Unreadable 26 <input name="coat" type="float" value="0.6 />"#,
    );
    assert_fault(r#"value="0.6" />"#, r#"value="0.6""#, r#"Unreadable 26 <input name="coat" type="float" value="0.6""#);
    assert_fault("</image>", "</imgae>", "Unreadable 11 </imgae>");
    assert_fault("</materialx>", "", "Unreadable 2 <materialx");
    assert_fault("</image>", "</image>>", "Invalid 11 >");
}

#[test]
fn includes_that_cannot_be_read() {
    assert_fault("parts/wood", "parts/wod", "MissingInclude 3 parts/wod.mtlx");
    let including = |name: &str| document(&format!("<xi:include href=\"{name}\" />"));
    let circle = read_with(including("b.mtlx"), &[("/b.mtlx", &including("./a.mtlx"))]);
    assert_eq!(faults(&circle), ["Unreadable 1 ./a.mtlx"]);
    let foreign = read_with(including("notes.txt"), &[("/notes.txt", "<private text")]);
    assert_eq!(faults(&foreign), ["Unreadable 1 notes.txt"]);
    assert!(!format!("{:?}", foreign.document.faults).contains("private"));
}

#[test]
fn a_file_that_is_included_in_many_ways_is_read_once_and_a_deep_chain_is_refused() {
    let chain = |length: usize| {
        let twice = |number: usize| document(&format!("<xi:include href=\"{number}.mtlx\" />").repeat(2));
        let text = |number| if number == length { document("") } else { twice(number + 1) };
        let files: Vec<_> = (1..=length).map(|number| (format!("/{number}.mtlx"), text(number))).collect();
        let files: Vec<_> = files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
        faults(&read_with(twice(1), &files))
    };
    assert_eq!(chain(INCLUDE_DEPTH), [""; 0]);
    assert_eq!(chain(INCLUDE_DEPTH + 1), [format!("Unreadable 1 {}.mtlx", INCLUDE_DEPTH + 1)]);
}

#[test]
fn limits_and_circles() {
    assert_eq!(faults(&read(document(&"<nodegraph>".repeat(DEPTH)))), ["Unreadable 1 nodegraph"]);
    let inputs: String = (0..=PORTS).map(|number| format!("<input name=\"in{number}\" />")).collect();
    assert_eq!(faults(&read(document(&format!("<add>{inputs}</add>")))), ["Unreadable 1 <add"]);
    assert_fault(r#"<look name="New""#, r#"<look name="New" inherit="Used""#, "Unreadable 40 Used");
}
