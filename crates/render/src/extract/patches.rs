//! The parts of gprims as a bake takes them.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use usdlook_geom::first_uv_name;
use usdlook_material::{Library, uv_set_name};
use usdlook_sdf::{Path, Token, token};
use usdlook_shadergen::Feed;
use usdlook_stage::{Prim, Stage, Time};

use super::looks::Looks;
use super::walk::{self, Reach};
use super::{ExtractOptions, Extraction, Fault, Source, gprim};
use crate::{Instance, Object, Patch, Shape};

/// Each instance of each part of some gprims.
pub struct Patches {
    /// With the gprim or the subset, and its Material.
    pub each: Vec<(Path, Path, Patch)>,
    pub faults: Vec<Fault>,
}

impl Patches {
    /// Whatever their visibility and purpose are. `instancers` are the PointInstancers that may draw the `gprims`.
    pub fn of_gprims(
        stage: &Stage,
        gprims: &FxHashSet<Path>,
        instancers: &[Path],
        library: &Library,
        options: &ExtractOptions,
    ) -> Self {
        let mut extraction = Extraction::start(stage, options);
        extraction.scene.up = super::up_axis(stage);
        let time = Time::At(extraction.time);
        let mut looks = Looks::for_baking(library, time, options.context);
        let on_the_way = gprims.iter().chain(instancers).flat_map(|path| path.ancestors()).collect();
        let found = walk::walk(stage, Reach::Named { gprims, on_the_way }, &mut looks, &mut extraction);
        gprim::build(&found, options, time, &mut extraction);
        looks.finish(&mut extraction);
        Self::of(extraction, |part| uv_primvar(stage.prim(part)?))
    }

    /// A Material on a square of side 1, whose texture coordinates run from 0 to 1.
    pub fn of_square(material: Prim, library: &Library, options: &ExtractOptions) -> Self {
        let mut extraction = Extraction::start(material.stage(), options);
        let mut looks = Looks::for_baking(library, Time::At(extraction.time), options.context);
        let mesh = Arc::new(Shape::Plane { width: 1.0, length: 1.0 }.mesh());
        let look = looks.on_ball(material)[0];
        extraction.scene.objects.push(Object::new(mesh, look, vec![Instance::default()]));
        extraction.objects.push(Source::of(material));
        looks.finish(&mut extraction);
        Self::of(extraction, |_| Some(uv_set_name(0)))
    }

    fn of(extraction: Extraction, uv_primvar: impl Fn(Path) -> Option<Token>) -> Self {
        let Extraction { scene, objects, looks: materials, generated, faults, seconds, .. } = extraction;
        let looks: Vec<_> = scene.looks.into_iter().map(Arc::new).collect();
        let mut each = Vec::new();
        for (object, source) in scene.objects.iter().zip(objects) {
            let Some(look) = object.look else { continue };
            let generated = generated[look].as_ref();
            let feeds = generated.map_or(&[][..], |generated| &generated.feeds);
            let columns = feeds.iter().map(|feed| if let Feed::Instance(column) = feed { column + 1 } else { 0 }).max();
            let uv_primvar = uv_primvar(source.prim);
            for instance in &object.instances {
                let patch = Patch {
                    look: looks[look].clone(),
                    mesh: object.mesh.clone(),
                    extent: object.extent,
                    up: scene.up,
                    instance: Instance { primvar_row: 0, ..*instance },
                    primvars: scene.instance_primvars[instance.primvar_row as usize..][..columns.unwrap_or(0)].to_vec(),
                    uv_primvar,
                    seconds,
                    is_generated: generated.is_some(),
                    transmits: generated.is_some_and(|generated| generated.transmits),
                    bundle: None,
                };
                each.push((source.prim, materials[look].prim, patch));
            }
        }
        Self { each, faults }
    }
}

/// Other tools give a Sphere and its kin no texture coordinates.
fn uv_primvar(part: Prim) -> Option<Token> {
    first_uv_name(part.ancestors().take(2).find(|prim| prim.is_a(token!("Mesh")))?)
}
