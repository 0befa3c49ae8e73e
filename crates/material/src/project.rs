//! Projects the inputs of a WESL Shader prim into a [`Look`].

use usdlook_diagnostic::Diagnostic;
use usdlook_shader::{Look, ProblemKind, Texture, TextureSource};
use usdlook_stage::{Asset, Prim, Property, Time};

use crate::{
    Library, Parameter, Source, TypeFit, ValueFault, WeslSource, input_name, inputs, udim_tiles, value_sources,
};

pub struct Projection {
    pub look: Look,
    /// The inputs that were left out. The rest still draws.
    pub dropped: Vec<Diagnostic>,
}

/// Why a material cannot be drawn as it is meant.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", .0.message)]
pub struct ProjectionError(pub Box<Diagnostic>);

fn broken(attribute: Property, problem: impl std::fmt::Display) -> ProjectionError {
    let path = attribute.text(Time::EARLIEST).unwrap_or_default();
    ProjectionError(Box::new(Diagnostic::new(attribute.location(), format!("`{path}` {problem}"))))
}

impl Library {
    pub fn project(&self, shader: Prim, source: WeslSource, time: Time) -> Result<Projection, ProjectionError> {
        let load = |attribute| self.shader(attribute).ok_or_else(|| broken(attribute, "does not exist"));
        let (fragment, vertex) = (load(source.fragment)?, source.vertex.map(load).transpose()?);
        let Some(definition) = self.wesl_definition(fragment.clone(), vertex.clone()) else {
            let cause = fragment.blocker().map(|problem| ProjectionError(Box::new(problem.diagnostic.clone())));
            return Err(cause.unwrap_or_else(|| broken(source.fragment, "has no schema")));
        };
        if let Some((attribute, message)) = source.interface_mismatch(&fragment) {
            return Err(ProjectionError(Box::new(Diagnostic::new(attribute.location(), message))));
        }
        let clipped = fragment.problems.iter().filter(|problem| problem.kind == ProblemKind::BlockOverflow);
        let mut dropped: Vec<_> = clipped.map(|problem| problem.diagnostic.clone()).collect();
        let mut look = Look { vertex, ..Look::new(fragment) };
        // Of two spellings, the field's own wins.
        let mut authored: Vec<_> =
            inputs(shader).map(|input| (input, definition.parameter(input_name(input)))).collect();
        authored.sort_by_key(|(input, parameter)| {
            parameter.is_some_and(|parameter| parameter.name() == input_name(*input))
        });
        for (input, parameter) in authored {
            let outcome = match (parameter, value_sources(input).first()) {
                (None, _) => Err(format!("`{}` has no such parameter", definition.name())),
                (_, None) => Ok(()),
                (Some(parameter), _) if parameter.is_engine() => Err("the engine owns the field".into()),
                (_, Some(Source::Output(_))) => Err("a WESL shader cannot read the output of a node".into()),
                (Some(Parameter::Texture(slot)), Some(&Source::Value(holder)))
                    if holder.ty() == Some(Parameter::Texture(slot).usd_type()) =>
                {
                    look.textures.extend(self.texture(holder, time)?.map(|texture| (slot.name.clone(), texture)));
                    Ok(())
                }
                (Some(parameter), Some(&Source::Value(holder))) => set_value(&mut look, parameter, holder, time),
            };
            if let Err(cause) = outcome {
                dropped.push(Diagnostic::new(input.location(), format!("`{}` is dropped: {cause}", input.name())));
            }
        }
        Ok(Projection { look, dropped })
    }

    /// The texture that an `asset` attribute names; `None` for an empty path.
    pub fn texture(&self, attribute: Property, time: Time) -> Result<Option<Texture>, ProjectionError> {
        let Some(asset) = attribute.asset(time) else { return Ok(None) };
        let asset = asset.map_err(|error| broken(attribute, format!("cannot be found: {error}")))?;
        let resolver = attribute.prim.stage().resolver();
        match udim_tiles(resolver, &asset) {
            None if resolver.exists(&asset) => Ok(Some(Texture::file(asset.to_path()))),
            Some(tiles) if !tiles.is_empty() => Ok(Some(Texture { source: laid_out(&tiles), ..Texture::file("") })),
            _ => Err(broken(attribute, "does not exist")),
        }
    }
}

fn set_value(look: &mut Look, parameter: Parameter, holder: Property, time: Time) -> Result<(), String> {
    let Some(value) = holder.try_value(time).map_err(|error| error.to_string())? else { return Ok(()) };
    let (Parameter::Field(field), TypeFit::Fits) = (parameter, parameter.fit(value.ty)) else {
        return Err(format!("it is `{}`, not {}", value.ty, parameter.expected()));
    };
    if let Some(fault) = parameter.fault(&value).filter(|fault| !matches!(fault, ValueFault::OutOfRange(_))) {
        return Err(format!("its value {fault}"));
    }
    look.values.insert(field.name.clone(), field.ty.value(&value.doubles()).map_err(|error| error.to_string())?);
    Ok(())
}

/// Tile 1001 is at the bottom left, and a row has ten.
fn laid_out(tiles: &[(u32, Asset)]) -> TextureSource {
    let cells = || tiles.iter().map(|(number, tile)| ((number - 1001) % 10, (number - 1001) / 10, tile));
    let columns = cells().map(|cell| cell.0 + 1).max().unwrap_or(1);
    let rows = cells().map(|cell| cell.1 + 1).max().unwrap_or(1);
    let mut grid = vec![None; (columns * rows) as usize];
    for (column, row, tile) in cells() {
        grid[(row * columns + column) as usize] = Some(tile.to_path());
    }
    TextureSource::Tiles { columns, tiles: grid }
}
