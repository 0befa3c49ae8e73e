use usdlook_stage::Asset;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "unreadable-texture",
    severity: Severity::Error,
    summary: "A texture without an image header, or a Git LFS pointer",
    explanation: "\
The file exists but holds no image: it is empty, cut short, an error page saved under an image's name, or the text
stub that Git leaves where LFS content has not been pulled. Renderers show the fallback colour.

The headers of PNG, JPEG, EXR, HDR, TGA and BMP files are read, and the signature of a TIFF. A file of any other
format is reported only if it is empty or a pointer, or is plain text under the name of an image.",
    fix: None,
    checks: &[Check::Asset(check)],
};

fn check(context: &Context, used: &AssetUse) {
    let Whereabouts::Found(files) = &*used.whereabouts else { return };
    let is_image = |file: &Asset| {
        used.role == AssetRole::Texture || image::ImageFormat::from_extension(file.extension()).is_some()
    };
    for file in files.iter().filter(|file| is_image(file)) {
        if let ImageHeader::Unreadable(cause) = context.image(file) {
            let tile = file
                .to_path()
                .file_name()
                .filter(|_| used.path.contains(usdlook_material::UDIM_MARK))
                .map(|name| format!("the tile `{}` of ", name.display()));
            let finding = used.finding(&RULE, format!("{}`{}` {cause}", tile.unwrap_or_default(), used.path));
            return context.report(if cause.contains("LFS") { finding.help("run `git lfs pull`") } else { finding });
        }
    }
}
