use crate::restore::DIFF_PATIENCE;

/// A change to one file, as `git apply` takes it. `None` stands for no file.
pub fn unified_diff(name: &str, old: Option<&str>, new: Option<&str>) -> String {
    let header = |text: Option<&str>, prefix| text.map_or("/dev/null".into(), |_| format!("{prefix}/{name}"));
    let mut config = similar::TextDiff::configure();
    let lines = config.timeout(DIFF_PATIENCE).diff_lines(old.unwrap_or_default(), new.unwrap_or_default());
    lines.unified_diff().header(&header(old, "a"), &header(new, "b")).to_string()
}
