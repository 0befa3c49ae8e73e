use usdlook_diagnostic::{SourceFile, Span, apply_edits};
use usdlook_mtlx::{Action, InputChange, RewriteError, Type, rewrite};
use usdlook_sdf::Token;

/// `place` is the name of an input, or the header of a node.
fn try_rewrite(text: &str, place: &str, changes: Vec<(&str, Action)>) -> Result<String, RewriteError> {
    let start = text.find(&format!("'{place}'")).map_or_else(|| text.find(place).unwrap(), |quote| quote + 1);
    let place = Span::new(start, start + place.len());
    let changes: Vec<_> =
        changes.into_iter().map(|(name, action)| InputChange { place, name: Token::new(name), action }).collect();
    Ok(apply_edits(text, &rewrite(&SourceFile::new("a.mtlx", text.into()), &changes, false)?).unwrap())
}

fn rewritten(text: &str, place: &str, name: &str, action: Action) -> String {
    try_rewrite(text, place, vec![(name, action)]).unwrap()
}

fn set(ty: Type, text: &str) -> Action {
    Action::SetValue(ty.parse(text).unwrap())
}

const TABS: &str = "<materialx version='1.38' fileprefix='tex/'>\r\n\t<atan2 name='A' type='float'/>\r\n\
    \t<image name='I' type='float'>\r\n\t\t<input name='file' type='filename' value='a.png'/> <!-- kept -->\r\n\
    \t\t<input name='default' type='float' nodename = 'A' output='out'/>\r\n\t</image>\r\n</materialx>\r\n";

#[test]
fn a_file_name_loses_its_prefix_or_switches_it_off() {
    let file = |path| rewritten(TABS, "file", "file", set(Type::Filename, path));
    assert_eq!(file("tex/b&c's.<UDIM>.png"), TABS.replace("a.png", "b&amp;c&apos;s.&lt;UDIM&gt;.png"));
    assert_eq!(file("./b.png"), TABS.replace("a.png'", "./b.png' fileprefix=''"));
    assert_eq!(file("/b.png"), TABS.replace("a.png", "/b.png"));
}

#[test]
fn a_new_input_follows_the_style_and_the_version_of_the_file() {
    assert_eq!(
        rewritten(TABS, "<atan2 name='A'", "iny", set(Type::Float, "0.1")),
        TABS.replace("'float'/>", "'float'>\r\n\t\t<input name='in1' type='float' value='0.1'/>\r\n\t</atan2>")
    );
    assert_eq!(
        rewritten(TABS, "<image name='I'", "layer", set(Type::String, "a\nb")),
        TABS.replace("\t</image>", "\t\t<input name='layer' type='string' value='a&#10;b'/>\r\n\t</image>")
    );
    let one_line = r#"<materialx><add name="A" type="float"></add></materialx>"#;
    assert_eq!(
        rewritten(one_line, "<add name=\"A\"", "in1", set(Type::Float, "2")),
        one_line.replace("</add>", r#"<input name="in1" type="float" value="2" /></add>"#)
    );
}

#[test]
fn a_linked_input_takes_a_value_only_without_its_link() {
    let value = || ("default", set(Type::Float, "1"));
    assert_eq!(try_rewrite(TABS, "default", vec![value()]), Err(RewriteError::Linked("default".into())));
    assert_eq!(
        try_rewrite(TABS, "default", vec![("default", Action::RemoveLink), value()]).unwrap(),
        TABS.replace("nodename = 'A' output='out'", "value='1'")
    );
    let without = TABS.replace("\t\t<input name='default' type='float' nodename = 'A' output='out'/>\r\n", "");
    assert_eq!(rewritten(TABS, "default", "default", Action::RemoveLink), without);
    assert_eq!(rewritten(TABS, "default", "default", Action::RemoveInput), without);
}
