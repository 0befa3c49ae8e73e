//! Which primvars feed a mesh's vertex attributes.

use usdlook_material::Primvar;
use usdlook_sdf::{Role, Token, token};
use usdlook_stage::{Prim, Time};

use super::Fault;
use super::values::{decoded, integers, invalid, tuples};
use crate::{InstanceData, Interpolation, MeshError};

/// The primvar behind each vertex attribute that a look may read.
#[derive(Clone, Copy, Default)]
pub(super) struct Channels<'s> {
    pub uvs: [Option<Primvar<'s>>; 2],
    pub color: Option<Primvar<'s>>,
    pub opacity: Option<Primvar<'s>>,
    pub tangents: bool,
}

impl<'s> Channels<'s> {
    /// What a WESL shader gets: `st` and `st1`, or else the texture coordinates by name, and the display primvars.
    pub(super) fn conventional(gprim: Prim<'s>) -> Self {
        let mut sets = gprim.properties_in("primvars:");
        let preferred = ["primvars:st", "primvars:st0", "primvars:uv", "primvars:UVMap", "primvars:st1"];
        let rank = |name: Token| preferred.iter().position(|&known| name == known);
        sets.retain(|set| {
            let is_pair = |ty: usdlook_sdf::ValueType| {
                ty.shape.components() == 2 && (ty.role == Role::TexCoord || rank(set.name()).is_some())
            };
            set.ty().is_some_and(is_pair) && set.has_value()
        });
        sets.sort_by_key(|set| (rank(set.name()).unwrap_or(usize::MAX), set.name().as_str()));
        Self {
            uvs: [0, 1].map(|index| sets.get(index).map(|&attribute| Primvar { attribute })),
            color: Primvar::find(gprim, token!("primvars:displayColor")).filter(|color| !is_constant(*color)),
            opacity: Primvar::find(gprim, token!("primvars:displayOpacity")),
            tangents: true,
        }
    }
}

pub(super) fn is_constant(primvar: Primvar) -> bool {
    interpolation(primvar) == Interpolation::Constant
}

fn interpolation(primvar: Primvar) -> Interpolation {
    match primvar.interpolation().as_str() {
        "uniform" => Interpolation::Uniform,
        "vertex" | "varying" => Interpolation::Vertex,
        "faceVarying" => Interpolation::FaceVarying,
        _ => Interpolation::Constant,
    }
}

pub(super) fn read<const N: usize>(primvar: Primvar, time: Time) -> Result<Option<crate::Primvar<N>>, Box<Fault>> {
    let indices = decoded(primvar.indices(), time)?.as_ref().map(integers);
    let values = decoded(Some(primvar.attribute), time)?.as_ref().map(tuples).filter(|values| !values.is_empty());
    let name = primvar.attribute.name().to_string();
    Ok(values.map(|values| crate::Primvar { name, values, indices, interpolation: interpolation(primvar) }))
}

/// The elements with their indices applied.
pub(super) fn flattened<const N: usize>(primvar: Primvar, time: Time) -> Result<Vec<[f32; N]>, Box<Fault>> {
    let Some(crate::Primvar { name, values, indices, .. }) = read(primvar, time)? else { return Ok(Vec::new()) };
    let Some(indices) = indices else { return Ok(values) };
    let size = primvar.element_size().max(1) as usize;
    let elements: Vec<&[[f32; N]]> = values.chunks_exact(size).collect();
    let element = |&index: &i32| {
        let error = || MeshError::Index { name: format!("{name}:indices"), index, count: elements.len() };
        elements.get(index as usize).copied().ok_or_else(|| invalid(primvar.attribute.location(), error().to_string()))
    };
    Ok(indices.iter().map(element).collect::<Result<Vec<_>, _>>()?.concat())
}

/// The first element of a primvar.
pub(super) fn first<const N: usize>(primvar: Primvar, time: Time) -> Option<[f32; N]> {
    flattened(primvar, time).ok()?.first().copied()
}

pub(super) fn instance_data(lanes: &[[f32; 4]]) -> InstanceData {
    std::array::from_fn(|lane| lanes.get(lane).copied().unwrap_or_default())
}
