//! An edit session kept in step with what is on the GPU.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;

use usdlook_diagnostic::{Location, Severity};
use usdlook_edit::{EditOptions, Refusal, Request, Scene, Session};
use usdlook_render::{
    Camera, EnvironmentMap, ExtractOptions, Extraction, Frame, Gpu, InstanceData, Picture, PictureFormat, RenderError,
    Renderer, camera_of,
};

use usdlook_sdf::{Path, token};
use usdlook_shader::TextureSource;
use usdlook_stage::{Asset, Selection, Stage, StageOptions};

type Check = Arc<dyn Fn(&Scene) -> Vec<Note> + Send + Sync>;

/// What the program around the inspector supplies.
#[derive(Clone)]
pub struct Host {
    pub engine: BTreeMap<String, Vec<f64>>,
    /// Runs on another thread after each change.
    pub check: Check,
}

/// A finding, as the window lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub severity: Severity,
    pub message: String,
    pub place: String,
    pub prim: Option<Path>,
}

pub struct Document {
    pub(crate) session: Session,
    pub(crate) renderer: Renderer,
    pub(crate) extraction: Extraction,
    pub(crate) edit_options: EditOptions,
    /// What came of the last action.
    pub(crate) status: Option<(Severity, String)>,
    /// Files that have changed on disk and could not be taken in.
    pub(crate) unread: Vec<PathBuf>,
    /// Counts the changes to the stage, and those to the picture.
    pub(crate) revision: u64,
    pub(crate) picture_revision: u64,
    /// The camera that the scene opened with, by which a scene without lights is lit.
    pub(crate) home: Frame,
    time: Option<f64>,
    check: Check,
    checking: Option<(u64, JoinHandle<Vec<Note>>)>,
    checked: (u64, Vec<Note>),
    undrawn: Vec<Note>,
}

/// `file:line`, without the folder.
pub(crate) fn place(location: &Location) -> String {
    let file = location.file.path().file_name().unwrap_or_default().display();
    location.start().map_or_else(|| file.to_string(), |start| format!("{file}:{}", start.line))
}

impl Document {
    pub fn new(scene: Scene, gpu: Gpu, host: Host) -> Result<Self, RenderError> {
        let mut renderer = Renderer::new(gpu, scene.library().shaders().reader().clone())?;
        host.engine.iter().for_each(|(name, numbers)| renderer.set_engine_value(name, numbers));
        let first = Extraction::of_stage(scene.stage(), scene.library(), &ExtractOptions::default());
        let through = first.cameras.iter().find_map(|&camera| camera_of(scene.stage().prim(camera)?, first.time));
        let (camera, exposure) = through.unwrap_or((Camera::framing(first.scene.bounds(), first.scene.up, 1.4), 0.0));
        let mut document = Self {
            session: Session::new(scene),
            renderer,
            extraction: Extraction::default(),
            edit_options: EditOptions::default(),
            status: None,
            unread: Vec::new(),
            revision: 0,
            picture_revision: 0,
            home: Frame { exposure, ..Frame::new(camera) },
            time: None,
            check: host.check,
            checking: None,
            checked: (0, Vec::new()),
            undrawn: Vec::new(),
        };
        document.show(first);
        Ok(document)
    }

    pub(crate) fn stage(&self) -> &Arc<Stage> {
        self.session.scene().stage()
    }

    /// Draws the scene from the camera that it opened with.
    pub fn picture(&mut self, size: [u32; 2]) -> Result<Picture, RenderError> {
        self.renderer.picture(&Frame { seconds: self.extraction.seconds, ..self.home }, size, PictureFormat::Png)
    }

    fn refresh(&mut self) {
        let scene = self.session.scene();
        if let Err(limit) = scene.stage().populate() {
            self.status = Some((Severity::Error, limit.to_string()));
        }
        let options = ExtractOptions { time: self.time, ..ExtractOptions::default() };
        self.show(Extraction::of_stage(scene.stage(), scene.library(), &options));
    }

    fn show(&mut self, mut extraction: Extraction) {
        extraction.scene.light_if_dark(&self.home.camera);
        let uploaded = self.renderer.set_scene(&extraction.scene);
        let refused = self.report(uploaded).unwrap_or_default();
        let faults =
            extraction.faults.iter().cloned().chain(refused.iter().filter_map(|fault| extraction.explain(fault)));
        self.undrawn.clear();
        for fault in faults {
            let place = place(&fault.diagnostic.location);
            self.undrawn.push(Note { severity: fault.severity, message: fault.diagnostic.message, place, prim: None });
        }
        self.undrawn.dedup();
        self.extraction = extraction;
        self.revision += 1;
        self.picture_revision += 1;
    }

    /// The findings so far, and whether a check is still running. A place that the check has marked is not listed again
    /// for failing to draw.
    pub(crate) fn notes(&mut self) -> (Vec<&Note>, bool) {
        if let Some((revision, thread)) = self.checking.take_if(|(_, thread)| thread.is_finished()) {
            self.checked = (revision, thread.join().unwrap_or_default());
        }
        if self.checking.is_none() && self.checked.0 != self.revision {
            let (check, scene) = (self.check.clone(), self.session.scene().clone());
            self.checking = Some((self.revision, std::thread::spawn(move || check(&scene))));
        }
        let checked = &self.checked.1;
        let is_new = |note: &&Note| !checked.iter().any(|known| known.place.contains(&format!("{}:", note.place)));
        (checked.iter().chain(self.undrawn.iter().take(100).filter(is_new)).collect(), self.checking.is_some())
    }

    pub(crate) fn report<T>(&mut self, result: Result<T, impl ToString>) -> Option<T> {
        result.map_err(|error| self.status = Some((Severity::Error, error.to_string()))).ok()
    }

    /// Runs a step of the session and shows what it leaves, which also ends any preview.
    pub(crate) fn step<T>(&mut self, step: impl FnOnce(&mut Session) -> Result<T, Refusal>) -> Option<T> {
        self.status = None;
        let result = step(&mut self.session).map_err(|refusal| match refusal.help {
            Some(help) => format!("{}; {help}", refusal.message),
            None => refusal.message,
        });
        let result = self.report(result);
        self.refresh();
        result
    }

    pub(crate) fn edit(&mut self, request: Request, is_animated: bool) {
        let options = EditOptions { time: is_animated.then_some(self.extraction.time), ..self.edit_options.clone() };
        let Some(applied) = self.step(|session| session.edit(&[request], &options)) else { return };
        let remarks = applied.outcomes.into_iter().flat_map(|outcome| {
            let warnings = outcome.warnings.into_iter().map(|warning| (Severity::Warning, warning));
            warnings.chain(outcome.notes.into_iter().map(|note| (Severity::Info, note)))
        });
        self.status = self.status.take().into_iter().chain(remarks).next();
    }

    /// Says whether all is saved.
    pub(crate) fn save(&mut self) -> bool {
        let saved = self.step(Session::save);
        if let Some(files) = &saved {
            let names: Vec<_> =
                files.iter().map(|file| file.file_name().unwrap_or_default().to_string_lossy()).collect();
            self.status = Some((Severity::Info, format!("Saved {}", names.join(", "))));
        }
        saved.is_some()
    }

    /// Shows a value without authoring it. Only a WESL field can be shown so.
    pub(crate) fn preview(&mut self, material: Path, name: &str, numbers: &[f64]) {
        if let Some(value) = self.extraction.field(material, name).and_then(|field| field.ty.value(numbers).ok()) {
            let written = self.extraction.set_live(&mut self.renderer, material, name, value);
            self.report(written);
            self.picture_revision += 1;
        }
    }

    pub(crate) fn preview_instance_data(&mut self, prim: Path, data: InstanceData) {
        self.extraction.set_instance_data(prim, data);
        let uploaded = self.renderer.set_scene(&self.extraction.scene);
        self.report(uploaded);
        self.picture_revision += 1;
    }

    /// The stage's first and last time codes, if they differ.
    pub(crate) fn time_range(&self) -> Option<[f64; 2]> {
        let [start, end] =
            [token!("startTimeCode"), token!("endTimeCode")].map(|name| self.stage().root_layer().number_field(name));
        Some([start?, end?]).filter(|[start, end]| start < end)
    }

    pub(crate) fn set_time(&mut self, time: f64) {
        self.time = Some(time);
        self.refresh();
    }

    /// Changes what is shown, and no file.
    pub(crate) fn select_variant(&mut self, selection: Selection) {
        let mut selections = self.stage().selections().clone();
        selections.insert(selection);
        self.step(|session| {
            session.change_view(|scene| scene.with_options(StageOptions { selections, ..StageOptions::default() }))
        });
    }

    /// The files on disk that the picture was made from.
    pub(crate) fn files(&self) -> BTreeSet<PathBuf> {
        let layers = self.stage().cache().loaded().into_iter().map(|layer| layer.asset.to_path());
        let looks = &self.extraction.scene.looks;
        let shaders = looks.iter().flat_map(|look| look.shaders()).flat_map(|shader| shader.dependencies.clone());
        let faulty = self.extraction.faults.iter().map(|fault| fault.diagnostic.location.file.path().to_owned());
        let all =
            layers.chain(shaders).chain(faulty).chain(self.images()).filter(|path| !usdlook_shader::is_builtin(path));
        all.filter_map(|path| Asset::from_path(&path).file().map(Into::into)).collect()
    }

    fn images(&self) -> Vec<PathBuf> {
        let scene = &self.extraction.scene;
        let textures =
            scene.looks.iter().flat_map(|look| look.textures.values()).flat_map(|texture| match &texture.source {
                TextureSource::File(path) => vec![path.clone()],
                TextureSource::Tiles { tiles, .. } => tiles.iter().flatten().cloned().collect(),
            });
        let dome = scene
            .environment
            .iter()
            .filter_map(|dome| if let EnvironmentMap::File(path) = &dome.map { Some(path.clone()) } else { None });
        textures.chain(dome).collect()
    }

    /// Takes in files that have changed on disk. If unsaved edits no longer fit them, nothing changes until
    /// [`Self::discard`] is called.
    pub fn reload(&mut self, changed: &[PathBuf]) {
        let mut files = std::mem::take(&mut self.unread);
        files.extend_from_slice(changed);
        for image in self.images() {
            if Asset::from_path(&image).file().is_some_and(|file| files.iter().any(|changed| changed == file)) {
                self.renderer.forget_texture(&image);
            }
        }
        let library = self.session.scene().library().clone();
        let reloaded = self.session.reload(&files).and_then(|()| {
            self.session
                .change_view(|scene| Ok(scene.with_library(Arc::new(library.over(scene.draft().cache().resolver())))))
        });
        self.renderer.set_reader(self.session.scene().library().shaders().reader().clone());
        let news = self.status.take().filter(|(severity, _)| *severity == Severity::Info);
        match self.step(|_| reloaded) {
            Some(()) => self.status = self.status.take().or(news),
            None => self.unread = files,
        }
    }

    /// Drops the unsaved edits, and takes in the files that they kept out.
    pub fn discard(&mut self) {
        self.step(Session::discard);
        self.reload(&[]);
    }
}
