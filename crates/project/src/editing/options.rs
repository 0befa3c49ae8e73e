use std::path::PathBuf;

use usdlook_edit::{Destination, EditOptions, Literal, Strength};
use usdlook_stage::Selection;

use crate::Error;

/// A number, a flag, an array of numbers, or text as the command line takes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Value(pub(super) Literal);

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self(number.into())
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Self {
        Self(Literal::Number(number.into()))
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self(Literal::Bool(flag))
    }
}

impl<const WIDTH: usize> From<[f64; WIDTH]> for Value {
    fn from(numbers: [f64; WIDTH]) -> Self {
        Self(numbers.into_iter().collect())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

/// How an edit is made. By default it goes into the scene's own file.
#[derive(Clone, Debug, Default)]
pub struct SetOptions(pub(crate) EditOptions);

impl SetOptions {
    /// Edits the layer that holds the winning opinion, even a referenced asset.
    pub fn in_source_layer(self) -> Self {
        Self(EditOptions { destination: Destination::Source, ..self.0 })
    }

    /// Edits this layer of the scene.
    pub fn in_layer(self, file: impl Into<PathBuf>) -> Self {
        Self(EditOptions { destination: Destination::Layer(file.into()), ..self.0 })
    }

    /// Writes inside a variant choice, written `/Prim{set=choice}`. It is selected for this edit only.
    pub fn in_variant(mut self, selection: &str) -> Result<Self, Error> {
        self.0.variants.push(selection.parse::<Selection>().map_err(|error| Error::Usage(error.to_string()))?);
        Ok(self)
    }

    /// Makes the variant choices that are named, and their sets, if the scene lacks them.
    pub fn create(self) -> Self {
        Self(EditOptions { create: true, ..self.0 })
    }

    /// Lets a binding win over those of the prims below it, or lose to them.
    pub fn stronger_than_descendants(self, is_stronger: bool) -> Self {
        Self(EditOptions { strength: Some(if is_stronger { Strength::Stronger } else { Strength::Weaker }), ..self.0 })
    }

    /// Treats unlabelled normal maps as DirectX, whose green points down.
    pub fn directx(self) -> Self {
        Self(EditOptions { directx: true, ..self.0 })
    }

    /// Sets or removes the sample at this time code.
    pub fn at_time(self, time: f64) -> Self {
        Self(EditOptions { time: Some(time), ..self.0 })
    }

    /// Cuts the input's connection.
    pub fn disconnect(self) -> Self {
        Self(EditOptions { disconnect: true, ..self.0 })
    }

    /// Refuses what would otherwise be a warning, such as a value out of range.
    pub fn strict(self) -> Self {
        Self(EditOptions { strict: true, ..self.0 })
    }
}
