//! All that showing a scene takes, short of the GPU.

use std::sync::Arc;

use usdlook_edit::Scene;
use usdlook_material::is_material;
use usdlook_render::{ExtractOptions, Extraction};
use usdlook_sdf::{Path, token};
use usdlook_stage::{LimitExceeded, Prim, PropertyOpinion, Stage};

use crate::lighting::OwnLights;

const MAX_BALLS: usize = 1024;

pub(crate) struct Prepared {
    /// With every prim composed.
    pub scene: Scene,
    pub extraction: Extraction,
    pub own_lights: OwnLights,
    /// The Materials that a prim can be bound to. Those inside instances are many, and would be repeats.
    pub materials: Vec<Path>,
    /// The first and the last time code, if they differ.
    pub time_range: Option<[f64; 2]>,
    pub limit: Option<LimitExceeded>,
}

impl Prepared {
    pub(crate) fn new(scene: Scene, time: Option<f64>) -> Self {
        let stage = scene.stage();
        let limit = stage.populate().err();
        let options = ExtractOptions { time, ..Default::default() };
        let mut extraction = Extraction::of_stage(stage, scene.library(), &options);
        // A library of materials has no geometry to show them on.
        if extraction.objects.is_empty() && !stage.traverse().any(|prim| prim.is_gprim() && prim.is_concrete()) {
            let materials: Vec<_> = stage.traverse().filter(|&prim| is_material(prim)).take(MAX_BALLS).collect();
            if !materials.is_empty() {
                extraction = Extraction::of_materials(stage, &materials, scene.library(), &options);
            }
        }
        let time_range = declared_range(stage).or_else(|| animated_range(stage));
        let can_be_offered = |prim: &Prim| is_material(*prim) && prim.is_concrete() && !prim.is_instance_proxy();
        let materials = stage.traverse().filter(can_be_offered).map(Prim::path).collect();
        Self { materials, own_lights: OwnLights::of(&extraction.scene), scene, extraction, time_range, limit }
    }

    pub(crate) fn stage(&self) -> &Arc<Stage> {
        self.scene.stage()
    }
}

fn declared_range(stage: &Stage) -> Option<[f64; 2]> {
    let [start, end] =
        [token!("startTimeCode"), token!("endTimeCode")].map(|name| stage.root_layer().number_field(name));
    Some([start?, end?]).filter(is_range)
}

/// From the first sample or knot to the last.
fn animated_range(stage: &Stage) -> Option<[f64; 2]> {
    let ends = |property: PropertyOpinion| {
        let animation = property.spec.animation.as_ref()?;
        let samples = animation.samples.iter().flatten().map(|sample| sample.0);
        let mut times = samples.chain(animation.spline.iter().flat_map(|spline| &spline.knots).map(|knot| knot.time));
        let first = times.next()?;
        Some([first, times.next_back().unwrap_or(first)].map(|time| property.owner.offset().apply(time)))
    };
    let properties = stage.traverse().flat_map(|prim| prim.opinions()).flat_map(|opinion| opinion.properties());
    let times = properties.filter_map(ends).flatten();
    Some(times.fold([f64::INFINITY, f64::NEG_INFINITY], |[start, end], time| [start.min(time), end.max(time)]))
        .filter(is_range)
}

fn is_range([start, end]: &[f64; 2]) -> bool {
    start < end && (end - start).is_finite()
}
