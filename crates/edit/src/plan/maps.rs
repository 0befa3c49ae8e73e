//! Wires a folder of texture maps to a surface.

use std::path::Path;

use usdlook_material::{Definition, NodeKind, Parameter};
use usdlook_stage::{Asset, Prim, absolute, normalize};
use usdlook_texture::has_image_extension;
use wildmatch::WildMatch;

use super::assets::with_package_help;
use super::input::surface_of;
use super::map_names::{Map, Quantity, TextureSet, texture_set};
use super::textures::takes_numbers;
use super::{Plan, Planner, quoted_list};
use crate::refusal::Result;
use crate::{Literal, RefusalKind};

/// What UsdPreviewSurface, Standard Surface, OpenPBR and glTF call the input for each quantity.
const INPUTS: [(Quantity, &[&str]); 7] = [
    (Quantity::BaseColor, &["diffuseColor", "base_color", "baseColor"]),
    (Quantity::Roughness, &["roughness", "specular_roughness"]),
    (Quantity::Metallic, &["metallic", "metalness", "base_metalness"]),
    (Quantity::Normal, &["normal", "geometry_normal"]),
    (Quantity::Occlusion, &["occlusion"]),
    (Quantity::Emission, &["emissiveColor", "emission_color", "emissive"]),
    (Quantity::Opacity, &["opacity", "geometry_opacity", "alpha"]),
];

/// The quantity that a surface takes in the input of this name.
pub(super) fn quantity_of(input: &str) -> Option<Quantity> {
    INPUTS.iter().find(|(_, names)| names.contains(&input)).map(|&(quantity, _)| quantity)
}

/// The inputs whose defaults would switch the quantity off, or weaken it, each with the value that lets it show.
pub(super) fn switches(quantity: Quantity) -> &'static [(&'static str, f64)] {
    match quantity {
        Quantity::Emission => &[("emission", 1.0), ("emission_luminance", 1.0)],
        Quantity::Opacity => &[("alpha_mode", 2.0)],
        _ => &[],
    }
}

fn input_for(definition: &Definition, quantity: Quantity) -> Option<&Parameter> {
    definition.authorable().find(|input| quantity_of(&input.name) == Some(quantity) && takes_numbers(input))
}

impl<'s> Planner<'s> {
    pub(super) fn add_maps(&self, prim: Prim<'s>, named: &Path) -> Result<Plan> {
        let shader = surface_of(prim)?;
        let definition = self.scene.library().definition(shader);
        let can_be_wired = |own: &&Definition| matches!(own.kind, NodeKind::PreviewSurface | NodeKind::MaterialX(_));
        let Some(definition) = definition.filter(can_be_wired) else {
            let message =
                format!("maps are wired to UsdPreviewSurface and MaterialX, and `{}` is neither", shader.path());
            return Err(RefusalKind::BadValue.because(message).help("give its textures their files with `set`"));
        };
        let (folder, TextureSet { maps, unused }) = self.read_folder(&self.site(shader, None)?.layer.anchor, named)?;
        let mut wiring = self.wiring(prim, shader)?;
        let has_metal_map = maps.iter().any(|map| map.content.0 == Quantity::Metallic);
        let (mut first, mut left_out) = (None, Vec::new());
        for Map { file, content } in maps {
            let quantity = content.0;
            let Some(parameter) = input_for(definition, quantity) else {
                left_out.push((file, quantity));
                continue;
            };
            if shader.attribute(parameter.attribute_name()).is_some_and(|input| !input.targets().is_empty()) {
                let message = format!("`{}` has a map already, so it cannot take `{file}`", parameter.name);
                return Err(RefusalKind::Ambiguous.because(message));
            }
            let path = Literal::Text(format!("{folder}/{file}"));
            let image = wiring.image(parameter, path, Some(content));
            wiring.plan.notes.push(image.described(&parameter.name, &file));
            wiring.feed(parameter, parameter.attribute_name(), &image)?;
            first.get_or_insert(parameter.attribute_name());
        }
        let Some(first) = first else {
            let refusal =
                RefusalKind::NotFound.because(format!("`{}` holds no map that the surface takes", named.display()));
            return Err(refusal.help("a name must end in what the image holds, as `Oak_BaseColor.png` does"));
        };
        // glTF takes a surface for metal unless it is told otherwise.
        if !has_metal_map
            && let Some(metallic) = input_for(definition, Quantity::Metallic)
            && metallic.default.as_ref().is_some_and(|default| default.floats().iter().any(|&own| own != 0.0))
        {
            wiring.set_unless_authored(metallic, 0.0, &format!("as `{}` has no map for it", named.display()))?;
        }
        let mut plan = Plan { property: shader.path().property(first), ..wiring.plan };
        for (file, quantity) in left_out {
            plan.notes.push(match quantity {
                Quantity::Height => format!("`{file}` is left out, as its name does not tell how high it is"),
                _ => format!("`{}` has no input for the {} in `{file}`", definition.name, quantity.name()),
            });
        }
        if !unused.is_empty() {
            plan.notes.push(format!("not used: {}", quoted_list(&unused)));
        }
        Ok(plan)
    }

    /// The folder that is named, and its maps. A last name with `*` or `?` picks among the files of the one before it.
    /// For a `layer` in a package, the folder is one of that package.
    fn read_folder(&self, layer: &Asset, named: &Path) -> Result<(String, TextureSet)> {
        let last = named.file_name().unwrap_or_default().to_string_lossy();
        let (folder, pattern) = match named.parent() {
            Some(folder) if last.contains(['*', '?']) => (folder, &*last),
            _ => (named, "*"),
        };
        let is_packaged = matches!(layer, Asset::Packaged { .. });
        let folder =
            if is_packaged { Path::new(".").join(normalize(folder)) } else { absolute(&Path::new(".").join(folder)) };
        let folder = folder.to_string_lossy().trim_end_matches('/').to_owned();
        let resolver = self.scene.stage().resolver();
        let inside =
            resolver.resolve(layer, &format!("{folder}/*")).map_err(|error| RefusalKind::NotFound.because(error))?;

        let pattern = WildMatch::new_case_insensitive(pattern);
        let all = self.images_beside(&inside);
        let mut images = all.clone();
        images.retain(|name| pattern.matches(name) && resolver.exists(&inside.sibling(name)));
        if images.is_empty() {
            let refusal = RefusalKind::NotFound.because(format!("there are no images at `{}`", named.display()));
            return Err(with_package_help(refusal, layer));
        }
        let help = "pick some of the files with a pattern, as in `--maps 'textures/oak_*_4k.*'`; it may be repeated";
        Ok((folder, texture_set(&images, &all).map_err(|refusal| refusal.help(help))?))
    }

    /// The names of the images in the folder of `file`.
    pub(super) fn images_beside(&self, file: &Asset) -> Vec<String> {
        let mut images = self.scene.stage().resolver().names_beside(file);
        // macOS leaves a `._` file beside each one that it copies.
        images.retain(|name| !name.starts_with('.') && has_image_extension(&file.sibling(name)));
        images
    }
}
