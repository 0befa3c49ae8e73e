//! The library's API for editing a scene.

mod change;
mod ops;
mod options;

use std::path::{Path, PathBuf};

use usdlook_edit::{Destination, EditOptions, RefusalKind, Request, Scene, Session};
use usdlook_sdf::Token;
use usdlook_stage::{Asset, ChangedFiles, absolute};

pub use self::change::{Change, EDIT_VERSION, Edited, RefusedOutput};
pub use self::ops::Ops;
pub use self::options::{SetOptions, Value};
use crate::{Error, Project};

/// A scene that is open for editing. Nothing reaches the disk before [`Editor::save`].
pub struct Editor {
    /// The settings and the files. The layers and shaders are the session's alone, so that a reload frees them.
    base: Project,
    #[doc(hidden)]
    pub session: Session,
}

impl Project {
    /// Opens `scene` for editing.
    pub fn edit(&self, scene: impl AsRef<Path>) -> Result<Editor, Error> {
        Ok(Editor { session: Session::new(self.scene(scene.as_ref())?), base: self.with_config(self.config.clone()) })
    }

    #[doc(hidden)]
    pub fn scene(&self, scene: &Path) -> Result<Scene, Error> {
        self.open_lazy(scene)?;
        Ok(Scene::open(&self.cache, self.library.clone(), Asset::from_path(scene), self.stage_options())?)
    }
}

/// A prim path as a user writes it.
pub fn prim_path(text: &str) -> Result<usdlook_sdf::Path, usdlook_edit::Refusal> {
    let trimmed = if text == "/" { text } else { text.trim_end_matches('/') };
    let refusal = |cause: String| RefusalKind::NotFound.because(format!("`{text}` is not a prim path: {cause}"));
    match usdlook_sdf::Path::parse_from(usdlook_sdf::Path::root(), trimmed) {
        Ok(path) if path.has_variant() => Err(refusal("variants are selected with `--variant`".into())),
        Ok(path) if path.is_property() => Err(refusal("it names a property".into()).suggest(Some(path.prim_path()))),
        parsed => parsed.map_err(|error| refusal(error.to_string())),
    }
}

/// What `--layer` means.
pub fn destination(layer: Option<PathBuf>) -> Destination {
    match layer {
        Some(layer) if layer == Path::new("source") => Destination::Source,
        Some(layer) => Destination::Layer(layer),
        None => Destination::Scene,
    }
}

pub fn bind_request(prim: &str, material: &str, purpose: Option<&str>) -> Result<Request, usdlook_edit::Refusal> {
    if crate::shaders::is_shader_file(Path::new(material)) {
        let refusal =
            RefusalKind::NotFound.because(format!("`{material}` is a shader, and a prim is bound to a Material"));
        return Err(
            refusal.help(format!("`usdlook set SCENE {prim} shader={material}` makes the Material and binds it"))
        );
    }
    let purpose = Token::new(purpose.filter(|&purpose| purpose != "all").unwrap_or_default());
    Ok(Request::Bind { prim: prim_path(prim)?, material: prim_path(material)?, purpose })
}

impl Editor {
    fn request(&mut self, request: Request, options: &EditOptions) -> Result<Edited, Error> {
        let applied = self.session.edit(&[request], options)?;
        Ok(Edited::new(self.session.scene(), applied))
    }

    /// Gives a value to a parameter of the material of `prim`. `name` may also be `shader` or `instanceData[LANE]`.
    pub fn set(
        &mut self,
        prim: &str,
        name: &str,
        value: impl Into<Value>,
        options: &SetOptions,
    ) -> Result<Edited, Error> {
        self.request(Request::Set { prim: prim_path(prim)?, name: name.into(), value: value.into().0 }, &options.0)
    }

    /// Removes an authored input.
    pub fn unset(&mut self, prim: &str, name: &str, options: &SetOptions) -> Result<Edited, Error> {
        self.request(Request::Unset { prim: prim_path(prim)?, name: name.into() }, &options.0)
    }

    /// Binds the Material at `material` to `prim`, for all purposes.
    pub fn bind(&mut self, prim: &str, material: &str, options: &SetOptions) -> Result<Edited, Error> {
        self.request(bind_request(prim, material, None)?, &options.0)
    }

    /// Applies ops, all or none.
    pub fn apply(&mut self, ops: &Ops) -> Result<Edited, Error> {
        let applied = self.session.apply(ops.0.clone())?;
        Ok(Edited::new(self.session.scene(), applied))
    }

    /// Takes back the last edit, byte for byte.
    pub fn undo(&mut self) -> Result<(), Error> {
        Ok(self.session.undo()?)
    }

    pub fn redo(&mut self) -> Result<(), Error> {
        Ok(self.session.redo()?)
    }

    /// The unsaved edits as a unified diff, with files named from the scene's folder.
    pub fn diff(&self) -> String {
        let scene = self.session.scene();
        scene.draft().diff(scene.folder())
    }

    /// The project as it would be after saving, to check or render.
    pub fn project(&self) -> Project {
        let scene = self.session.scene();
        self.base.with_caches(scene.draft().cache().clone(), scene.library().clone())
    }

    /// As [`Self::project`], with the variants that the scene has been switched to.
    #[doc(hidden)]
    pub fn project_as_selected(&self) -> Project {
        let mut project = self.project();
        let selections = self.session.scene().stage().selections().to_vec();
        project.config.variants = selections.iter().map(ToString::to_string).collect();
        // They are what is shown, so one that a reload has left without its prim is no error.
        project.config.settings.variants.clear();
        project
    }

    /// Takes in changed files as [`Project::reload`] does, and carries the unsaved edits over to them. If both have
    /// changed the same thing it is refused, and nothing changes.
    pub fn reload(&mut self, changed: &[impl AsRef<Path>]) -> Result<(), Error> {
        let changed: Vec<PathBuf> = changed.iter().map(|path| absolute(path.as_ref())).collect();
        self.session.reload(&changed)?;
        let changed = ChangedFiles::from_iter(changed);
        let Some(config) = self.base.config.reread(&**self.base.files(), &changed)? else { return Ok(()) };
        let project = self.base.with_config(config);
        let (mut options, earlier) = (project.stage_options(), self.base.stage_options().selections);
        // A choice that the user has switched to since stays selected.
        for selection in self.session.scene().stage().selections().to_vec() {
            if earlier.get(selection.prim, selection.set) != Some(selection.choice) {
                options.selections.insert(selection);
            }
        }
        self.session.change_view(|scene| scene.with_settings(&project.cache, project.library.clone(), options))?;
        self.base = project;
        Ok(())
    }

    /// Writes all changed files or none, and names them. The edits are carried over to what another writer has
    /// saved in the meantime. If both changed the same thing it is refused, until that edit is [undone](Self::undo).
    pub fn save(&mut self) -> Result<Vec<PathBuf>, Error> {
        Ok(self.session.save()?)
    }
}
