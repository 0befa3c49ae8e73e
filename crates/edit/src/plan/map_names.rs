//! What the images of a texture set hold, as told by the names that Substance Painter, Poly Haven and ambientCG give
//! them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use usdlook_asset::{UDIM_MARK, UDIM_TILES};

use super::quoted_list;
use crate::RefusalKind;
use crate::refusal::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Quantity {
    BaseColor,
    Roughness,
    Metallic,
    Normal,
    Occlusion,
    Emission,
    Opacity,
    Height,
}

impl Quantity {
    /// What a message calls it.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::BaseColor => "base colour",
            Self::Roughness => "roughness",
            Self::Metallic => "metalness",
            Self::Normal => "normals",
            Self::Occlusion => "occlusion",
            Self::Emission => "emission",
            Self::Opacity => "opacity",
            Self::Height => "height",
        }
    }
}

/// What MaterialX calls colours with the sRGB curve.
pub(super) const SRGB: &str = "srgb_texture";
/// What MaterialX calls the same colours without a curve.
pub(super) const LINEAR: &str = "lin_rec709";
const ACES_CG: &str = "acescg";

/// How an image stores a quantity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Plain,
    /// Gloss, which is one minus the roughness.
    Inverted,
    OpenGl,
    DirectX,
    /// A normal map that does not say which it is. It is read as one of OpenGL.
    Unnamed,
}

/// A quantity, the channel that holds it if the image has others, and its encoding.
pub(super) type Content = (Quantity, Option<usize>, Encoding);

/// An image that is taken for a quantity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Map {
    /// With `<UDIM>` for a set of tiles.
    pub file: String,
    pub content: Content,
}

#[derive(Debug)]
pub(super) struct TextureSet {
    pub maps: Vec<Map>,
    /// The images whose names say nothing, or for which there is a better one.
    pub unused: Vec<String>,
}

/// The words that a name ends in, joined and in lower case, and what such an image holds. Of two images for one
/// quantity the earlier row wins.
const ENDINGS: &[(&[&str], &[Content])] = {
    use Encoding::*;
    use Quantity::*;
    &[
        (&["basecolor", "basecolour", "albedo", "color", "colour", "col", "basemap"], &[(BaseColor, None, Plain)]),
        (&["diffuse", "diff", "diffusecolor"], &[(BaseColor, None, Plain)]),
        (&["roughness", "rough", "specularroughness"], &[(Roughness, None, Plain)]),
        (&["metallic", "metalness", "metal", "basemetalness"], &[(Metallic, None, Plain)]),
        (&["ao", "occlusion", "ambientocclusion", "mixedao"], &[(Occlusion, None, Plain)]),
        (&["normalgl", "normalopengl", "norgl", "normalogl"], &[(Normal, None, OpenGl)]),
        (&["normaldx", "normaldirectx", "nordx"], &[(Normal, None, DirectX)]),
        (&["normal", "normals", "normalmap", "nor", "nrm"], &[(Normal, None, Plain)]),
        (&["emissive", "emission", "emissivecolor", "emissioncolor", "emit"], &[(Emission, None, Plain)]),
        (&["opacity", "alpha"], &[(Opacity, None, Plain)]),
        (&["height"], &[(Height, None, Plain)]),
        (&["displacement", "disp"], &[(Height, None, Plain)]),
        (
            &["orm", "arm", "occlusionroughnessmetallic"],
            &[(Occlusion, Some(0), Plain), (Roughness, Some(1), Plain), (Metallic, Some(2), Plain)],
        ),
        (
            &["metallicroughness", "metalroughness", "roughnessmetallic"],
            &[(Roughness, Some(1), Plain), (Metallic, Some(2), Plain)],
        ),
        (&["metallicsmoothness"], &[(Metallic, Some(0), Plain), (Roughness, Some(3), Inverted)]),
        (&["albedotransparency"], &[(BaseColor, None, Plain), (Opacity, Some(3), Plain)]),
        (&["glossiness", "gloss", "smoothness"], &[(Roughness, None, Inverted)]),
        // These end like others, and must not be taken for them.
        (
            &["roughao", "specularcolor", "sheencolor", "coatcolor", "coatroughness", "coatnormal", "sheenroughness"],
            &[],
        ),
        (&["scatteringcolor", "subsurfacecolor", "absorptioncolor", "bentnormal", "worldspacenormals"], &[]),
    ]
};

const SEPARATORS: [char; 4] = ['_', '-', '.', ' '];

/// Whether a word after the quantity only tells the size, the format or the colour space.
fn is_detail(word: &str) -> bool {
    const DETAILS: [&str; 11] =
        ["srgb", "raw", "linear", "utility", "texture", "aces", "acescg", "jpg", "png", "exr", "tif"];
    let word = word.to_ascii_lowercase();
    let unit = word.trim_start_matches(|c: char| c.is_ascii_digit());
    DETAILS.contains(&word.as_str()) || unit.len() < word.len() && matches!(unit, "" | "k" | "bit" | "px")
}

/// The parts of a file name between its separators, and how many of them come before the details at its end.
fn parts(file: &str) -> (Vec<&str>, usize) {
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let mut parts: Vec<&str> = stem.split(UDIM_MARK).flat_map(|text| text.split(SEPARATORS)).collect();
    parts.retain(|part| !part.is_empty());
    let count = parts.iter().rposition(|part| !is_detail(part)).map_or(0, |last| last + 1);
    (parts, count)
}

/// The words of these parts of a name, in lower case. A capital starts a word.
fn words(parts: &[&str]) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for part in parts {
        let mut previous = None::<char>;
        for letter in part.chars() {
            match words.last_mut() {
                Some(word) if previous.is_some_and(|last| last.is_uppercase() || !letter.is_uppercase()) => {
                    word.extend(letter.to_lowercase());
                }
                _ => words.push(letter.to_lowercase().collect()),
            }
            previous = Some(letter);
        }
    }
    words
}

/// One way to split a file name into the name of its set and what the image holds.
struct Reading {
    set: String,
    /// The row of [`ENDINGS`]. `None` for a preview, which is named as its set is.
    row: Option<usize>,
}

impl Reading {
    fn contents(&self) -> &'static [Content] {
        self.row.map_or(&[], |row| ENDINGS[row].1)
    }
}

/// The row of [`ENDINGS`] with this ending. The colours of one set may be numbered: `col1`, `col2`.
fn row_of(ending: &str) -> Option<usize> {
    let unnumbered = ending.trim_end_matches(|c: char| c.is_ascii_digit());
    let row = ENDINGS.iter().position(|(endings, _)| endings.contains(&unnumbered))?;
    let is_color = matches!(ENDINGS[row].1, [(Quantity::BaseColor, ..)]);
    (is_color || unnumbered == ending).then_some(row)
}

/// Every way to read a name, the longest ending first. `Robot_Metal_Roughness` is a packed map of `Robot`, the
/// roughness of `Robot_Metal`, or a preview.
fn readings(file: &str) -> Vec<Reading> {
    let (parts, count) = parts(file);
    let named = words(&parts[..count]);
    let mut readings = Vec::new();
    for start in 0..named.len() {
        if let Some(row) = row_of(&named[start..].concat()) {
            readings.push(Reading { set: named[..start].concat(), row: Some(row) });
        }
    }
    // What looks like a detail may be part of the set's name: `rusty_metal_02.png`.
    for end in count..=parts.len() {
        readings.push(Reading { set: words(&parts[..end]).concat(), row: None });
    }
    readings
}

/// What speaks for the name of a set. The fields count in their order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Support {
    /// How many of the files that are asked for it explains.
    picked: usize,
    /// How many of all files in their folder it explains.
    in_folder: usize,
    /// Whether it finds a map in more than one file.
    has_several_maps: bool,
}

/// For each of the `picked` names of a `folder`, the reading whose set explains the most files. Of equally good ones it
/// is that with the longest ending.
fn best_readings<'n>(picked: &'n BTreeSet<String>, folder: &[String]) -> Vec<(&'n String, Reading)> {
    let mut support: BTreeMap<String, Support> = BTreeMap::new();
    for reading in picked.iter().flat_map(|name| readings(name)) {
        support.entry(reading.set).or_default().picked += 1;
    }
    let mut with_map = BTreeSet::new();
    for reading in with_tiles_joined(folder).iter().flat_map(|name| readings(name)) {
        let Some(own) = support.get_mut(&reading.set) else { continue };
        own.in_folder += 1;
        if !reading.contents().is_empty() && !with_map.insert(reading.set) {
            own.has_several_maps = true;
        }
    }
    let mut best = Vec::new();
    for name in picked {
        let reading = readings(name).into_iter().min_by_key(|reading| Reverse(support[&reading.set]));
        best.extend(reading.map(|reading| (name, reading)));
    }
    best
}

/// How an image holds a quantity, if its name says that it does. `folder` has the names of the images around it.
pub(super) fn content_named(file: &str, folder: &[String], quantity: Quantity) -> Option<Content> {
    let (_, reading) = best_readings(&BTreeSet::from([file.to_owned()]), folder).pop()?;
    reading.contents().iter().copied().find(|content| content.0 == quantity)
}

/// The linear colour space that the name of an image states, as MaterialX calls it.
pub(super) fn linear_space_named(file: &str) -> Option<&'static str> {
    let (parts, count) = parts(file);
    let states = |word: &str| parts[count..].iter().any(|detail| detail.eq_ignore_ascii_case(word));
    if states(ACES_CG) {
        return Some(ACES_CG);
    }
    // Elsewhere these words may tell of the picture: `wood_raw.png`.
    let is_map = readings(file).iter().any(|reading| reading.row.is_some());
    (is_map && (states("linear") || states("raw"))).then_some(LINEAR)
}

/// The last number of a file name that could be a UDIM tile, with the text before and after it. It ends the name, or
/// stands between separators.
fn split_at_tile(file: &str) -> Option<(&str, u32, &str)> {
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    for start in (0..stem.len()).rev() {
        let Some(Ok(tile)) = stem.get(start..start + 4).map(str::parse::<u32>) else { continue };
        let (before, after) = (&stem[..start], &stem[start + 4..]);
        let stands_apart = match after {
            "" => !before.ends_with(|c: char| c.is_ascii_digit()),
            _ => before.ends_with(SEPARATORS) && after.starts_with(SEPARATORS),
        };
        if stands_apart && UDIM_TILES.contains(&tile) {
            return Some((before, tile, &file[start + 4..]));
        }
    }
    None
}

/// The names, with the tiles of each UDIM set as one.
fn with_tiles_joined(files: &[String]) -> BTreeSet<String> {
    let mut numbers_after: BTreeMap<&str, BTreeSet<u32>> = BTreeMap::new();
    for (before, tile, _) in files.iter().filter_map(|file| split_at_tile(file)) {
        numbers_after.entry(before).or_default().insert(tile);
    }
    let mut names = BTreeSet::new();
    for file in files {
        let mut name = file.clone();
        if let Some((before, tile, after)) = split_at_tile(file) {
            // By itself, 1024 is a size, and a number further inside is part of the set's name.
            let ends_name = after.rfind('.').is_none_or(|dot| dot == 0);
            if numbers_after[before].len() > 1 || ends_name && tile != 1024 {
                name = format!("{before}{UDIM_MARK}{after}");
            }
        }
        names.insert(name);
    }
    names
}

/// Picks an image for each quantity from `files`, which are some or all of those in `folder`. It refuses to guess.
pub(super) fn texture_set(files: &[String], folder: &[String]) -> Result<TextureSet> {
    let names = with_tiles_joined(files);
    let mut known: Vec<(&String, String, usize)> = Vec::new();
    for (name, reading) in best_readings(&names, folder) {
        if let Some(row) = reading.row
            && !reading.contents().is_empty()
        {
            known.push((name, reading.set, row));
        }
    }
    let sets: BTreeMap<&String, &String> = known.iter().rev().map(|(name, set, _)| (set, *name)).collect();
    if sets.len() > 1 {
        return Err(RefusalKind::Ambiguous
            .because(format!("the folder holds several texture sets, those of {}", quoted_list(sets.values()))));
    }
    known.sort_by_key(|&(_, _, row)| row);
    let mut chosen: BTreeMap<Quantity, (usize, Map)> = BTreeMap::new();
    for &(name, _, row) in &known {
        for &content in ENDINGS[row].1 {
            let (best_row, best) = chosen.entry(content.0).or_insert((row, Map { file: name.clone(), content }));
            if *best_row == row && best.file != *name && content.0 != Quantity::Height {
                let rivals = quoted_list(known.iter().filter(|other| other.2 == row).map(|other| other.0));
                return Err(RefusalKind::Ambiguous.because(format!("several images hold the same map: {rivals}")));
            }
        }
    }
    let maps: Vec<Map> = chosen.into_values().map(|(_, map)| map).collect();
    let unused = names.iter().filter(|&name| maps.iter().all(|map| map.file != *name)).cloned().collect();
    Ok(TextureSet { maps, unused })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each map as `Quantity[.channel][ Encoding]=file`.
    fn taken(files: &str) -> Result<Vec<String>> {
        let files: Vec<String> = files.split(", ").map(String::from).collect();
        let shown = |Map { file, content: (quantity, channel, encoding) }| {
            let channel = channel.map(|channel: usize| format!(".{channel}")).unwrap_or_default();
            let encoding = if encoding == Encoding::Plain { String::new() } else { format!(" {encoding:?}") };
            format!("{quantity:?}{channel}{encoding}={file}")
        };
        Ok(texture_set(&files, &files)?.maps.into_iter().map(shown).collect())
    }

    #[test]
    fn poly_haven() {
        let files = "rusty_metal.png, rusty_metal_diff_4k.jpg, rusty_metal_arm_4k.jpg, rusty_metal_nor_dx_4k.exr, \
                     rusty_metal_nor_gl_4k.exr, rusty_metal_rough_4k.exr, rusty_metal_rough_ao_4k.jpg";
        let expected = [
            "BaseColor=rusty_metal_diff_4k.jpg",
            "Roughness=rusty_metal_rough_4k.exr",
            "Metallic.2=rusty_metal_arm_4k.jpg",
            "Normal OpenGl=rusty_metal_nor_gl_4k.exr",
            "Occlusion.0=rusty_metal_arm_4k.jpg",
        ];
        assert_eq!(taken(files).unwrap(), expected);
    }

    #[test]
    fn ambient_cg() {
        let files = "Metal049.png, Metal049_1K-JPG_Color.jpg, Metal049_1K-JPG_NormalDX.jpg, \
                     Metal049_1K-JPG_Metalness.jpg, Metal049_1K-JPG_AmbientOcclusion.jpg";
        let expected = [
            "BaseColor=Metal049_1K-JPG_Color.jpg",
            "Metallic=Metal049_1K-JPG_Metalness.jpg",
            "Normal DirectX=Metal049_1K-JPG_NormalDX.jpg",
            "Occlusion=Metal049_1K-JPG_AmbientOcclusion.jpg",
        ];
        assert_eq!(taken(files).unwrap(), expected);
    }

    #[test]
    fn substance_painter_with_tiles_and_colour_spaces() {
        let files = "Car_Body_Base_Color_sRGB.1001.png, Car_Body_Base_Color_sRGB.1002.png, \
                     CAR_BODY_GLOSSINESS_Utility - Raw.1001.png, Car_Body_Mixed_AO_1024.png, Car_Body_Coat_Color.png";
        let expected = [
            "BaseColor=Car_Body_Base_Color_sRGB.<UDIM>.png",
            "Roughness Inverted=CAR_BODY_GLOSSINESS_Utility - Raw.<UDIM>.png",
            "Occlusion=Car_Body_Mixed_AO_1024.png",
        ];
        assert_eq!(taken(files).unwrap(), expected);
        assert_eq!(
            taken("OakBaseColor.png, OakNormal.png").unwrap(),
            ["BaseColor=OakBaseColor.png", "Normal=OakNormal.png"]
        );
    }

    #[test]
    fn the_name_of_a_set_may_end_like_a_map() {
        for set in ["Robot_Metal", "Paint_Metallic", "Rain_Coat", "Lamp_Base", "Oak_Specular"] {
            let maps =
                [("BaseColor", "Color"), ("Roughness", "Roughness"), ("Metallic", "Metalness"), ("Normal", "Normal")];
            let files = maps.map(|(_, word)| format!("{set}_{word}.png")).join(", ");
            assert_eq!(taken(&files).unwrap(), maps.map(|(quantity, word)| format!("{quantity}={set}_{word}.png")));
        }
        assert_eq!(taken("Rain_Coat_Color.png, Rain_Coat_Normal.png").unwrap().len(), 2);
        assert_eq!(
            taken("Car_Color.png, Car_Coat_Color.png, Car_Coat_Normal.png").unwrap(),
            ["BaseColor=Car_Color.png"]
        );
        assert_eq!(
            taken("Oak_Metal_Roughness.png, Oak_Metal.png").unwrap(),
            ["Roughness.1=Oak_Metal_Roughness.png", "Metallic=Oak_Metal.png"]
        );
    }

    #[test]
    fn capitals_may_stand_anywhere() {
        assert_eq!(taken("oak_BaSeCoLoR.png, OAK_rOUGH.png").unwrap().len(), 2);
    }

    #[test]
    fn a_preview_may_end_in_a_number() {
        let files = "rusty_metal_02.png, rusty_metal_02_diff_1k.jpg";
        assert_eq!(taken(files).unwrap(), ["BaseColor=rusty_metal_02_diff_1k.jpg"]);
    }

    #[test]
    fn a_number_inside_a_name_is_a_tile_if_there_are_several() {
        assert_eq!(
            taken("M_1001_BaseColor.png, M_1002_BaseColor.png, M_1001_Roughness.png").unwrap(),
            ["BaseColor=M_<UDIM>_BaseColor.png", "Roughness=M_<UDIM>_Roughness.png"]
        );
        assert_eq!(taken("Tiles_1005_Color.png").unwrap(), ["BaseColor=Tiles_1005_Color.png"]);
    }

    #[test]
    fn numbered_colours_are_candidates() {
        let refusal = taken("book_col1_1k.jpg, book_col2_1k.jpg, book_rough_1k.jpg").unwrap_err();
        assert!(refusal.message.ends_with("`book_col1_1k.jpg`, `book_col2_1k.jpg`"), "{refusal}");
        assert_eq!(taken("book_col1_1k.jpg").unwrap(), ["BaseColor=book_col1_1k.jpg"]);
    }

    #[test]
    fn two_sets_or_two_sizes_are_refused_with_their_files() {
        for files in ["Oak_BaseColor.png, Pine_Roughness.png", "oak_diff_1k.jpg, oak_diff_4k.jpg"] {
            let refusal = taken(files).unwrap_err();
            assert_eq!(refusal.kind, RefusalKind::Ambiguous);
            assert!(files.split(", ").all(|file| refusal.message.contains(file)), "{refusal}");
        }
    }
}
