//! Lets an input read an image in place of a value.

mod image;
mod nodes;
mod swap;
mod wiring;

use usdlook_material::{Parameter, ParameterKind, Source, is_shader, value_sources};
use usdlook_stage::Prim;

pub(super) use self::image::TypedImage;
pub(super) use self::wiring::UvNames;
use super::input::Input;
use super::map_names::Encoding;
use super::{Plan, Planner, quoted_list};
use crate::RefusalKind;
use crate::refusal::Result;

pub(super) fn takes_numbers(parameter: &Parameter) -> bool {
    parameter.ty.scalar.is_real() && !parameter.ty.array
}

/// Whether an image in place of a value makes nodes that feed the parameter.
pub fn takes_image(parameter: &Parameter) -> bool {
    let has_nodes = matches!(parameter.kind, ParameterKind::Specified | ParameterKind::MaterialX(_));
    has_nodes && takes_numbers(parameter) && parameter.can_vary()
}

/// `base_color` as `BaseColor`.
pub(super) fn pascal_case(name: &str) -> String {
    let mut result = String::new();
    for word in name.split(['_', ':']) {
        let mut letters = word.chars();
        result.extend(letters.next().into_iter().flat_map(char::to_uppercase).chain(letters));
    }
    result
}

impl<'s> Planner<'s> {
    /// Gives `input` an image in place of a value.
    pub(super) fn set_texture(
        &self,
        prim: Prim<'s>,
        input: &Input<'s>,
        parameter: &'s Parameter,
        typed: TypedImage,
    ) -> Result<Plan> {
        let name = parameter.name;
        if self.options.time.is_some() {
            let refusal = RefusalKind::Conflict.because("a connection to a texture cannot change with time");
            return Err(refusal.help("set `file` on the texture node at that time"));
        }
        if !is_shader(input.owner) {
            let message = format!("`{}` is an interface input, which no node of its own can feed", input.name);
            return Err(RefusalKind::Encapsulation.because(message).help("name the Shader, and pass `--disconnect`"));
        }
        if !takes_image(parameter) {
            let definition = self.scene.library().definition(input.owner);
            let mut textures: Vec<&Parameter> = definition.iter().flat_map(|own| own.authorable()).collect();
            textures.retain(|own| own.ty == super::site_ops::ASSET);
            let refusal =
                RefusalKind::ConnectionType.because(format!("`{name}` takes a value, and cannot read an image"));
            return Err(match textures[..] {
                [] => refusal,
                _ => refusal.help(format!("the textures are {}", quoted_list(textures.iter().map(|own| own.name)))),
            });
        }
        let mut wiring = self.wiring(prim, input.owner)?;
        let image = wiring.image_for(parameter, typed);
        if let Some(authored) = input.authored
            && let Some(source) =
                value_sources(authored).first().copied().filter(|source| source.attribute() != authored)
            && !self.options.disconnect
        {
            if let Source::Output(output) = source
                && let Some(plan) = wiring.swap_file(output, &image)?
            {
                return Ok(plan);
            }
            let message = format!("`{}` is connected to `{}`", input.name, source.attribute().path());
            let refusal = RefusalKind::Connected.because(message).at(authored.location());
            return Err(refusal.help("pass `--disconnect` to give it a texture node of its own"));
        }
        wiring.feed(parameter, input.name, &image)?;
        if image.encoding != Encoding::Plain || image.channel != typed.channel {
            wiring.plan.notes.push(image.described(&name, typed.file));
        }
        Ok(Plan { property: input.owner.path().property(input.name), ..wiring.plan })
    }
}
