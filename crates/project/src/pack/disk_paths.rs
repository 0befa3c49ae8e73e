//! Finds the paths of somebody's disk in free text, such as the note that a flattening leaves in a layer's `doc`.

use std::ops::Range;
use std::path::Path;

use rustc_hash::FxHashSet;

/// The top folders under which systems keep their users' files.
const USER_FOLDERS: [&str; 11] =
    ["home", "Users", "Volumes", "mnt", "media", "net", "private", "tmp", "var", "opt", "srv"];

/// What ends a path, besides control characters and perhaps a space.
const DELIMITERS: [char; 10] = ['"', '\'', '`', '@', '<', '>', '|', ';', ',', '\u{fffd}'];

/// Tells the paths of a disk from those of prims, which look alike.
#[derive(Default)]
pub(super) struct DiskPaths {
    /// The first two folders of each file that is packed.
    source_folders: FxHashSet<(String, String)>,
    root_prims: FxHashSet<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    /// Any absolute path that ends in a file's name counts.
    Prose,
    /// Such a path may be meant for a renderer's search paths, as in MDL, or be a division.
    Code,
}

impl DiskPaths {
    pub(super) fn add_source(&mut self, file: &Path) {
        let mut folders = file.parent().into_iter().flatten().skip(1).map(|name| name.to_string_lossy().into_owned());
        self.source_folders.extend(folders.next().zip(folders.next()));
    }

    pub(super) fn add_root_prim(&mut self, name: &'static str) {
        self.root_prims.insert(name);
    }

    pub(super) fn are_in(&self, text: &str, context: Context) -> bool {
        self.find(text, 0, context).is_some()
    }

    /// The text with each path cut down to the name of its file, or to `.` for a folder. `None` if it has no path.
    pub(super) fn removed_from(&self, text: &str, context: Context) -> Option<String> {
        let (mut clean, mut copied) = (String::new(), 0);
        while let Some(path) = self.find(text, copied, context) {
            let name = last_name(&text[path.clone()]);
            clean.extend([&text[copied..path.start], if has_extension(name) { name } else { "." }]);
            copied = path.end;
        }
        (copied > 0).then(|| clean + &text[copied..])
    }

    fn find(&self, text: &str, from: usize, context: Context) -> Option<Range<usize>> {
        let mut searched = from;
        while let Some(offset) = text[searched..].find(is_separator) {
            let separator = searched + offset;
            searched = separator + 1;
            let Some((start, is_certain)) = start_of_path(text, separator).filter(|(start, _)| *start >= from) else {
                continue;
            };
            let word_end = end_of_word(text, separator);
            let word = &text[separator..word_end];
            if is_certain || self.starts_on_disk(word, context) {
                let end = end_of_path(text, separator);
                let names = text[separator..end].split(is_separator).filter(|name| !name.is_empty());
                if names.count() >= 2 || has_extension(last_name(&text[separator..end])) {
                    return Some(start..end);
                }
            }
            searched = searched.max(word_end.min(separator + word.find([':', '=', '(', '[']).unwrap_or(word.len())));
        }
        None
    }

    /// Whether a word that starts with `/` is the start of a path on a disk.
    fn starts_on_disk(&self, word: &str, context: Context) -> bool {
        let mut names = word[1..].split('/');
        let (Some(first), Some(second)) = (names.next(), names.next()) else { return false };
        if self.source_folders.contains(&(first.to_owned(), second.to_owned())) {
            return true;
        }
        if first.is_empty() || self.root_prims.contains(first) {
            return false;
        }
        USER_FOLDERS.contains(&first) || context == Context::Prose && has_file_extension(last_name(word))
    }
}

fn is_separator(letter: char) -> bool {
    letter == '/' || letter == '\\'
}

/// Where a path starts whose first separator is at `separator`, and whether only a disk has such paths.
fn start_of_path(text: &str, separator: usize) -> Option<(usize, bool)> {
    let (before, after) = text.split_at(separator);
    let starts_word = |start: usize| {
        let previous = text[..start].chars().next_back();
        previous.is_none_or(|letter| !letter.is_alphanumeric() && !"_-./\\:)]}*%".contains(letter))
    };
    let has_drive = matches!(before.as_bytes(), [.., letter, b':'] if letter.is_ascii_alphabetic());
    for (prefix, is_there) in [("file:", before.ends_with("file:")), ("C:", has_drive), ("~", before.ends_with('~'))] {
        if is_there && starts_word(separator - prefix.len()) {
            return Some((separator - prefix.len(), true));
        }
    }
    // A label may stand before a path, as in `File:/home`, but two slashes make it a URL's scheme.
    let follows_label = before.ends_with(':') && !after.starts_with("//");
    if !starts_word(separator) && !follows_label {
        return None;
    }
    let is_share = after.strip_prefix("\\\\").is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
    (is_share || after.starts_with('/')).then_some((separator, is_share))
}

fn end_of_word(text: &str, from: usize) -> usize {
    let ends = |letter: char| letter.is_whitespace() || letter.is_control() || DELIMITERS.contains(&letter);
    text[from..].find(ends).map_or(text.len(), |length| from + length)
}

/// The name of a folder may have spaces, so a path that has not reached its file goes on to the next separator.
fn end_of_path(text: &str, from: usize) -> usize {
    const MAX_WORDS_IN_NAME: usize = 6;
    let mut end = end_of_word(text, from);
    let (mut next, mut words) = (end, 0);
    while !has_extension(last_name(trimmed(&text[from..end]))) && text[next..].starts_with(' ') {
        let word = next + 1..end_of_word(text, next + 1);
        (next, words) = (word.end, words + 1);
        if words > MAX_WORDS_IN_NAME || text[word.clone()].starts_with(is_separator) || text[word.clone()].contains(':')
        {
            break;
        }
        if text[word.clone()].contains(is_separator) || has_extension(trimmed(&text[word])) {
            (end, words) = (next, 0);
        }
    }
    from + trimmed(&text[from..end]).len()
}

/// Without the punctuation of the sentence around it.
fn trimmed(path: &str) -> &str {
    path.trim_end_matches(['.', ')', ':'])
}

fn last_name(path: &str) -> &str {
    path.rsplit(is_separator).next().unwrap_or_default()
}

fn has_extension(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| {
        (2..=5).contains(&extension.len()) && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}

/// Unlike [`has_extension`], this is not true of the path of a property.
fn has_file_extension(name: &str) -> bool {
    const SCENE_FILES: [&str; 14] =
        ["blend", "ma", "mb", "max", "hip", "hiplc", "hipnc", "c4d", "abc", "fbx", "obj", "gltf", "glb", "mdl"];
    let asset = usdlook_stage::Asset::File(trimmed(name).into());
    let extension = asset.extension();
    usdlook_texture::has_image_extension(&asset)
        || [&usdlook_stage::LAYER_EXTENSIONS[..], &crate::shaders::SHADER_EXTENSIONS, &SCENE_FILES]
            .iter()
            .any(|known| known.contains(&extension.as_str()))
}

#[cfg(test)]
mod tests {
    use super::{Context, DiskPaths};

    fn clean(text: &str) -> Option<String> {
        let mut paths = DiskPaths::default();
        paths.add_source("/studio/show/chair.usda".as_ref());
        paths.add_root_prim("media");
        paths.removed_from(text, Context::Prose)
    }

    #[test]
    fn a_path_is_cut_down_to_its_file() {
        for (text, expected) in [
            (
                "Generated from Composed Stage of root layer /jobs/a/b.usd\n",
                "Generated from Composed Stage of root layer b.usd\n",
            ),
            (r"from C:\Users\Ann Lee\My Documents\chair.blend, by hand", "from chair.blend, by hand"),
            ("see /Users/ann lee/old chair.png and /home/ann.", "see old chair.png and .."),
            (r"\\server\share\a.png", "a.png"),
            ("file:///C:/work/a.usd", "a.usd"),
            ("~/looks/a.mtlx", "a.mtlx"),
            ("cache=/studio/show/cache", "cache=."),
            ("(File:/home/ann/a.xcf)", "(File:a.xcf)"),
        ] {
            assert_eq!(clean(text).as_deref(), Some(expected), "{text}");
        }
    }

    #[test]
    fn other_text_with_slashes_stays() {
        for text in [
            "/World/Looks/Wood.inputs:file",
            "/World/Ball.size",
            "/media/Speaker",
            "https://example.com/home/a/b.png",
            "omniverse://server/Users/ann/a.usd",
            "./textures/home/a.png",
            "../tmp/a/b.png",
            "and/or 1 / 2, m/s",
            "hip/knee/foot",
            "a: /",
        ] {
            assert_eq!(clean(text), None, "{text}");
        }
    }
}
