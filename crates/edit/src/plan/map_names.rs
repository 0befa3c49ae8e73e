//! What the images of a texture set hold, as told by the names that Substance Painter, Poly Haven and ambientCG give
//! them.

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

/// Whether a word after the quantity only tells the size, the format or the colour space.
fn is_detail(word: &str) -> bool {
    const DETAILS: [&str; 11] =
        ["srgb", "raw", "linear", "utility", "texture", "aces", "acescg", "jpg", "png", "exr", "tif"];
    let word = word.to_ascii_lowercase();
    let unit = word.trim_start_matches(|c: char| c.is_ascii_digit());
    DETAILS.contains(&word.as_str()) || unit.len() < word.len() && matches!(unit, "" | "k" | "bit" | "px")
}

/// The words of a file name in lower case, without its extension and the details before that.
fn words(file: &str) -> Vec<String> {
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem).replace(UDIM_MARK, "");
    let mut parts: Vec<&str> = stem.split(['_', '-', '.', ' ']).filter(|part| !part.is_empty()).collect();
    while parts.last().is_some_and(|last| is_detail(last)) {
        parts.pop();
    }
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

/// The name of the set that the file belongs to, and its row of [`ENDINGS`].
fn classify(file: &str) -> Option<(String, usize)> {
    let words = words(file);
    for start in words.len().saturating_sub(3)..words.len() {
        let ending = words[start..].concat();
        if let Some(row) = ENDINGS.iter().position(|(endings, _)| endings.contains(&ending.as_str())) {
            return Some((words[..start].concat(), row));
        }
    }
    None
}

/// How an image holds a quantity, if its name says that it does.
pub(super) fn content_named(file: &str, quantity: Quantity) -> Option<Content> {
    ENDINGS[classify(file)?.1].1.iter().copied().find(|content| content.0 == quantity)
}

/// The names, with the tiles of each UDIM set as one.
fn with_tiles_joined(files: &[String]) -> BTreeSet<String> {
    let mut groups: BTreeMap<String, Vec<(u32, &String)>> = BTreeMap::new();
    let mut names = BTreeSet::new();
    for file in files {
        let (stem, extension) = file.rsplit_once('.').unwrap_or((file, ""));
        let before = stem.trim_end_matches(|c: char| c.is_ascii_digit());
        match stem[before.len()..].parse::<u32>() {
            Ok(tile) if UDIM_TILES.contains(&tile) && stem.len() == before.len() + 4 => {
                groups.entry(format!("{before}{UDIM_MARK}.{extension}")).or_default().push((tile, file));
            }
            _ => _ = names.insert(file.clone()),
        }
    }
    for (pattern, tiles) in groups {
        // By itself, 1024 is a size.
        names.insert(if let [(1024, file)] = tiles[..] { file.clone() } else { pattern });
    }
    names
}

/// Picks an image for each quantity from the names of those in a folder. It refuses to guess.
pub(super) fn texture_set(files: &[String]) -> Result<TextureSet> {
    let names = with_tiles_joined(files);
    let mut known: Vec<(&String, String, usize)> = Vec::new();
    for name in &names {
        known.extend(classify(name).map(|(set, row)| (name, set, row)));
    }
    // A preview is named as its set is, which may end like a map: `rusty_metal.png`.
    let sets: BTreeSet<String> = known.iter().map(|(_, set, _)| set.clone()).collect();
    known.retain(|(name, _, row)| !sets.contains(&words(name).concat()) && !ENDINGS[*row].1.is_empty());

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
        Ok(texture_set(&files)?.maps.into_iter().map(shown).collect())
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
    fn two_sets_or_two_sizes_are_refused_with_their_files() {
        for files in ["Oak_BaseColor.png, Pine_Roughness.png", "oak_diff_1k.jpg, oak_diff_4k.jpg"] {
            let refusal = taken(files).unwrap_err();
            assert_eq!(refusal.kind, RefusalKind::Ambiguous);
            assert!(files.split(", ").all(|file| refusal.message.contains(file)), "{refusal}");
        }
    }
}
