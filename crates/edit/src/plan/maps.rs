//! Wires a folder of texture maps to a surface.

use std::path::Path;

use usdlook_material::{Definition, NodeKind, Parameter};
use usdlook_sdf::{Scalar, ValueType};
use usdlook_stage::{Asset, Prim, absolute};
use usdlook_texture::has_image_extension;
use wildmatch::WildMatch;

use super::input::surface_of;
use super::map_names::{Encoding, Map, Quantity, TextureSet, texture_set};
use super::textures::{CHANNELS, Image, takes_numbers};
use super::{Plan, Planner, quoted_list};
use crate::refusal::Result;
use crate::{Literal, RefusalKind};

/// What UsdPreviewSurface, Standard Surface, OpenPBR and glTF call the input for a quantity.
fn input_names(quantity: Quantity) -> &'static [&'static str] {
    match quantity {
        Quantity::BaseColor => &["diffuseColor", "base_color", "baseColor"],
        Quantity::Roughness => &["roughness", "specular_roughness"],
        Quantity::Metallic => &["metallic", "metalness", "base_metalness"],
        Quantity::Normal => &["normal", "geometry_normal"],
        Quantity::Occlusion => &["occlusion"],
        Quantity::Emission => &["emissiveColor", "emission_color", "emissive"],
        Quantity::Opacity => &["opacity", "geometry_opacity", "alpha"],
        Quantity::Height => &[],
    }
}

/// The inputs whose defaults would switch the quantity off, or weaken it, each with the value that lets it show.
fn switches(quantity: Quantity) -> &'static [(&'static str, f64)] {
    match quantity {
        Quantity::Emission => &[("emission", 1.0), ("emission_luminance", 1.0)],
        Quantity::Opacity => &[("alpha_mode", 2.0)],
        _ => &[],
    }
}

fn input_for(definition: &Definition, quantity: Quantity) -> Option<&Parameter> {
    input_names(quantity).iter().filter_map(|name| definition.parameter(name)).find(|input| takes_numbers(input))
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
        let (folder, TextureSet { maps, unused }) = self.read_folder(named)?;
        let mut wiring = self.wiring(prim, shader)?;
        let (mut first, mut left_out) = (None, Vec::new());
        for Map { file, content: (quantity, channel, encoding) } in maps {
            let Some(parameter) = input_for(definition, quantity) else {
                left_out.push((file, quantity));
                continue;
            };
            let path = Literal::Text(folder.join(&file).to_string_lossy().into_owned());
            let is_color = matches!(quantity, Quantity::BaseColor | Quantity::Emission);
            let image = Image { path, channel, encoding: self.normal_encoding(parameter, encoding), is_color };
            let how = match (image.encoding, encoding) {
                (Encoding::OpenGl, Encoding::Plain) => ", as OpenGL; `--directx` if its green points down",
                (Encoding::OpenGl, _) => ", as OpenGL",
                (Encoding::DirectX, _) => ", as DirectX",
                (Encoding::Inverted, _) => ", inverted",
                (Encoding::Plain, _) => "",
            };
            let channel = channel.map(|channel| format!("`{}` of ", CHANNELS[channel])).unwrap_or_default();
            wiring.plan.notes.push(format!("{} is {channel}`{file}`{how}", parameter.name));
            wiring.feed(parameter, parameter.attribute_name(), &image)?;
            for &(name, value) in switches(quantity) {
                if let Some(switch) = definition.parameter(name).filter(|switch| is_number(switch.ty)) {
                    let value =
                        if switch.ty.scalar.is_real() { value.into() } else { Literal::Number((value as i64).into()) };
                    wiring.plan.ops.push(self.site(shader, None)?.set(switch.attribute_name(), switch.ty, value));
                }
            }
            first.get_or_insert(parameter.attribute_name());
        }
        let Some(first) = first else {
            let refusal =
                RefusalKind::NotFound.because(format!("`{}` holds no map that the surface takes", named.display()));
            return Err(refusal.help("a name must end in what the image holds, as `Oak_BaseColor.png` does"));
        };
        let mut plan = Plan { property: shader.path().property(first), ..wiring.plan };
        for (file, quantity) in left_out {
            plan.notes.push(match quantity {
                Quantity::Height => format!("`{file}` is left out, as its name does not tell how high it is"),
                _ => format!(
                    "`{}` has no input for the {} in `{file}`",
                    definition.name,
                    format!("{quantity:?}").to_lowercase()
                ),
            });
        }
        if !unused.is_empty() {
            plan.notes.push(format!("not used: {}", quoted_list(&unused)));
        }
        Ok(plan)
    }

    /// The folder that is named, and its maps. A last name with `*` or `?` picks among the files of the one before it.
    fn read_folder(&self, named: &Path) -> Result<(std::path::PathBuf, TextureSet)> {
        let whole = absolute(named);
        let last = whole.file_name().unwrap_or_default().to_string_lossy();
        let (folder, pattern) = match whole.parent() {
            Some(folder) if last.contains(['*', '?']) => (folder, &*last),
            _ => (&*whole, "*"),
        };
        let pattern = WildMatch::new_case_insensitive(pattern);
        let resolver = self.scene.stage().resolver();
        let mut images = Vec::new();
        for name in resolver.files().list(folder).into_iter().filter_map(|name| name.into_string().ok()) {
            let file = Asset::File(folder.join(&name));
            // macOS leaves a `._` file beside each one that it copies.
            if !name.starts_with('.') && pattern.matches(&name) && has_image_extension(&file) && resolver.exists(&file)
            {
                images.push(name);
            }
        }
        if images.is_empty() {
            let message = format!("`{}` is not a folder that holds images", named.display());
            return Err(RefusalKind::NotFound.because(message));
        }
        let help = "pick some of the files with a pattern, as in `--maps 'textures/oak_*_4k.*'`";
        Ok((folder.to_owned(), texture_set(&images).map_err(|refusal| refusal.help(help))?))
    }
}

fn is_number(ty: ValueType) -> bool {
    ty == ValueType::single(Scalar::Float) || ty == ValueType::single(Scalar::Int)
}
