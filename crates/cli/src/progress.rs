//! A progress bar for long work. It draws only on a terminal.

use indicatif::{ProgressBar, ProgressStyle};

/// Runs `work`, which reports how many of how many steps it has done, under a bar that starts with `verb`.
pub(crate) fn with_progress<T>(verb: &str, work: impl FnOnce(&(dyn Fn(usize, usize) + Sync)) -> T) -> T {
    let template = format!("{verb} {{bar:30}} {{pos}}/{{len}}");
    let style = ProgressStyle::with_template(&template).unwrap_or(ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style);
    let result = work(&|done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    });
    bar.finish_and_clear();
    result
}
