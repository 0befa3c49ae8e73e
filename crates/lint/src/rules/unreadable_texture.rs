use usdlook_stage::{Asset, UDIM_MARK};
use usdlook_texture::{ImageError, has_image_extension};

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "unreadable-texture",
    group: Group::Files,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "An image that is cut short or cannot be decoded, or a Git LFS pointer",
    explanation: "\
The file exists but holds no whole image: it is empty, cut short, an error page saved under an image's name, or the
text stub that Git leaves where LFS content has not been pulled. Renderers show the fallback colour.

The head and the tail of a file are read, so damage in the middle of a large one shows only in `render`.

It is a note when a texture or a dome has an image that another renderer may read, but `render` does not: one in a
format such as DDS, or one past the limits on size. Each such format is reported once.",
    fix: None,
    checks: &[Check::Asset(check)],
};

fn check(context: &Context, used: &AssetUse) {
    let Whereabouts::Found(files) = &*used.whereabouts else { return };
    if used.role == AssetRole::Environment && used.path.contains(UDIM_MARK) {
        let message = format!("`{}` is a set of tiles, but a dome takes one image", used.path);
        return context.report(used.finding(&RULE, message));
    }
    let is_drawn = matches!(used.role, AssetRole::Texture | AssetRole::Environment);
    let mut errors = Vec::new();
    for file in files {
        if (is_drawn || has_image_extension(file))
            && let Err(error) = context.library().image_header(file)
            && (is_drawn || !error.is_our_limit())
        {
            errors.push((file, error));
        }
    }
    // One tile speaks for the set, and a damaged one comes first.
    if let Some((file, error)) = errors.iter().min_by_key(|(_, error)| error.is_our_limit()) {
        context.report(finding(used, file, error));
    }
}

fn finding(used: &AssetUse, file: &Asset, error: &ImageError) -> Finding {
    let mut message = format!("`{}` {error}", used.path);
    if used.path.contains(UDIM_MARK) {
        let name = file.to_path().file_name().unwrap_or_default().display().to_string();
        message = format!("the tile `{}` of {message}", name.trim_end_matches(']'));
    }
    let finding = used.finding(&RULE, message);
    match error {
        ImageError::LfsPointer => finding.help("run `git lfs pull`"),
        ImageError::ForeignFormat | ImageError::Unsupported(_) => finding
            .with_severity(Severity::Info)
            .label("this and every other such image is neither checked nor drawn")
            .once_for(format!(".{} {error}", file.extension())),
        _ if error.is_our_limit() => finding.with_severity(Severity::Info).label("neither checked nor drawn"),
        _ => finding,
    }
}
