//! The `Render` command.

use usdlook_edit::Runtime;
use usdlook_material::surface;
use usdlook_render::Extraction;
use usdlook_stage::{Stage, Time};

use super::Runner;
use super::command::{Answer, Picture, RenderStats, ToneMapName};
use crate::render::{
    Complexity, Model, Options, PURPOSES, Recording, RenderRequest, Renderer, Sequence, Subject, ToneMap,
    default_tone_map, parse_background, picture_format,
};
use crate::{Error, Finding, WorkingDirectory};

const SIZE: [u32; 2] = [1280, 720];

impl Picture {
    fn subject(&self) -> Result<Subject, Error> {
        match (self.camera.clone(), self.frame.clone(), self.material.clone()) {
            (None, None, None) => Ok(Subject::Scene),
            (Some(camera), None, None) => Ok(Subject::Camera(camera)),
            (None, Some(prim), None) => Ok(Subject::Prim(prim)),
            (None, None, Some(material)) => Ok(Subject::Material(material)),
            _ => Err(Error::Usage("give only one of `camera`, `frame` and `material`".into())),
        }
    }

    pub fn options(&self) -> Result<Options, Error> {
        let purposes = self.purpose.clone().unwrap_or_default();
        if let Some(unknown) = purposes.iter().find(|purpose| !PURPOSES.contains(&purpose.as_str())) {
            return Err(Error::Usage(format!("there is no purpose `{unknown}`; there are {}", PURPOSES.join(", "))));
        }
        let complexity = match &self.complexity {
            Some(name) => name.parse::<Complexity>().map_err(|error| Error::Usage(error.to_string()))?,
            None => Complexity::default(),
        };
        let background = match &self.background {
            Some(name) => parse_background(name).map_err(|error| Error::Usage(format!("`background`: {error}")))?,
            None => Default::default(),
        };
        let tone_map = match self.tonemap {
            Some(ToneMapName::Neutral) => ToneMap::Neutral,
            Some(ToneMapName::None) => ToneMap::None,
            None => default_tone_map(picture_format(&self.output)?),
        };
        Ok(Options {
            thumbnail_side: None,
            subject: self.subject()?,
            time: self.time,
            purposes,
            context: self.context.clone(),
            complexity,
            environment: self.environment.clone(),
            tone_map,
            background,
            exposure: self.exposure,
        })
    }

    fn recording(&self) -> Result<Recording, Error> {
        let sequence = match (&self.frames, self.turntable, self.time) {
            (None, None, _) => Sequence::Still,
            (None, Some(steps), _) => Sequence::Turntable(steps),
            (Some(frames), None, None) => Sequence::Frames(frames.parse()?),
            (Some(_), ..) => return Err(Error::Usage("`frames` goes with neither `time` nor `turntable`".into())),
        };
        Ok(Recording { output: self.output.clone(), size: Some(self.size.unwrap_or(SIZE)), sequence })
    }
}

impl Runner {
    pub(super) fn render(&mut self, picture: &Picture) -> Result<Answer, Error> {
        let (options, recording) = (picture.options()?, picture.recording()?);
        let (mut project, scene) = (self.editor.project(), self.editor.session.scene());
        let stage = scene.stage();
        stage.populate().map_err(|limit| Error::input(limit.to_string()))?;
        let mut runtime = self.editor.session.runtime.clone();
        for (name, value) in &picture.engine {
            runtime.set_engine_value(scene, name, value)?;
        }
        for (name, numbers) in runtime.engine_values() {
            project.set_engine_value(name, numbers);
        }
        let request = RenderRequest {
            project: &project,
            model: Model::Stage(stage),
            options: &options,
            size: recording.size,
            sequence: &recording.sequence,
            engine: &[],
            adjust: &|extraction| apply_runtime(&runtime, stage, extraction),
            progress: &|_, _, _| {},
        };
        let take = request.prepare(&recording.output)?;
        let renderer = match &mut self.renderer {
            Some(renderer) => renderer,
            none => none.insert(Renderer::new()?),
        };
        renderer.backend.clear_engine_values();
        let (recorded, result) = take.record(renderer);
        result?;
        let mut stats = None;
        if picture.stats {
            let milliseconds = recorded.timings.iter().map(|(kind, time)| (*kind, time.as_secs_f64() * 1e3)).collect();
            stats = Some(RenderStats {
                device: renderer.backend.gpu().name(),
                counts: renderer.counts().into(),
                milliseconds,
            });
        }
        Ok(Answer::Rendered {
            output: recording.output,
            files: recorded.files,
            findings: Finding::all_named_from(recorded.findings, &WorkingDirectory::current()),
            warnings: recorded.warnings,
            stats,
        })
    }
}

/// Looks that come out equal still share one GPU material.
fn apply_runtime(runtime: &Runtime, stage: &Stage, extraction: &mut Extraction) {
    let Extraction { scene, objects, looks: materials, time, .. } = extraction;
    for (object, source) in scene.objects.iter_mut().zip(objects) {
        object.instances.iter_mut().for_each(|instance| runtime.adjust_instance_data(source.prim, &mut instance.data));
        let Some((shared, prim)) = object.look.zip(stage.prim(source.prim)) else { continue };
        let Some(terminal) = stage.prim(materials[shared].prim).and_then(surface) else { continue };
        let values = runtime.port_values(prim, terminal.shader.path(), &scene.looks[shared], Time::At(*time));
        if values.iter().any(|(key, value)| scene.looks[shared].values.get(key) != Some(value)) {
            let mut look = scene.looks[shared].clone();
            look.values.extend(values);
            object.look = Some(scene.looks.len());
            scene.looks.push(look);
            materials.push(materials[shared].clone());
        }
    }
}
