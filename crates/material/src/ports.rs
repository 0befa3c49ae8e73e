//! Connections on a gprim that drive the fields of its shader, for that prim alone.

use usdlook_sdf::{Token, token};
use usdlook_shader::{FieldType, ParamValue, ValueError};
use usdlook_stage::{Prim, Property, Time};

use crate::{Definition, ParameterKind, input_name, inputs};

/// Connections followed from a gprim's input to a value.
const MAX_HOPS: usize = 256;

#[derive(Clone, Copy)]
pub struct DrivenPort<'s> {
    /// The gprim's `inputs:<key>`.
    pub input: Property<'s>,
    /// The exact name of the shader's field.
    pub key: Token,
    pub ty: FieldType,
    /// The last attribute along the connections that has a value.
    pub driver: Property<'s>,
}

impl DrivenPort<'_> {
    pub fn value(&self, time: Time) -> Result<ParamValue, ValueError> {
        let numbers = self.driver.value(time).map(|value| value.doubles().into_owned());
        self.ty.value(&numbers.unwrap_or_default())
    }
}

/// The fields of `shader` that connections on `prim` drive. A subset has the ports of its gprim.
pub fn driven_ports<'s>(prim: Prim<'s>, shader: &Definition, time: Time) -> Vec<DrivenPort<'s>> {
    let mut ports = Vec::new();
    for input in gprim_inputs(prim) {
        // Any other input on a gprim belongs to someone else, so no other spelling counts.
        if let Some(parameter) = shader.parameter(input_name(input))
            && let ParameterKind::Field(ty) = parameter.kind
            && parameter.name == input_name(input)
            && !parameter.is_engine
            && let Some(driver) = driver_of(input, time)
        {
            ports.push(DrivenPort { input, key: parameter.name, ty, driver });
        }
    }
    ports
}

/// The attribute whose value `inputs:<key>.connect` on a gprim, or on the gprim of a subset, leads to.
pub fn port_driver<'s>(prim: Prim<'s>, key: &str, time: Time) -> Option<Property<'s>> {
    driver_of(gprim_inputs(prim).find(|&input| input_name(input) == key)?, time)
}

fn gprim_inputs(prim: Prim<'_>) -> impl Iterator<Item = Property<'_>> {
    let owner = if prim.is_a(token!("GeomSubset")) { prim.parent() } else { Some(prim) };
    owner.filter(|owner| owner.is_gprim()).into_iter().flat_map(inputs)
}

fn driver_of(input: Property<'_>, time: Time) -> Option<Property<'_>> {
    if input.targets().is_empty() {
        return None;
    }
    let stage = input.prim.stage();
    let chain = std::iter::successors(Some(input), |from| stage.property(from.targets().first()?.path));
    chain.take(MAX_HOPS).filter(|source| source.value(time).is_some()).last()
}
