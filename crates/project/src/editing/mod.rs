//! The library's API for editing a scene.

mod change;
mod ops;
mod options;

use std::path::{Path, PathBuf};

use usdlook_edit::{Destination, EditOptions, RefusalKind, Request, Scene, Session};
use usdlook_sdf::Token;
use usdlook_stage::Asset;

pub use self::change::{Change, EDIT_VERSION, Edited, RefusedOutput};
pub use self::ops::Ops;
pub use self::options::{SetOptions, Value};
use crate::{Error, Project};

/// A scene that is open for editing. Nothing reaches the disk before [`Editor::save`].
pub struct Editor {
    session: Session,
}

impl Project {
    /// Opens `scene` for editing.
    pub fn edit(&self, scene: impl AsRef<Path>) -> Result<Editor, Error> {
        self.scene(scene.as_ref()).map(|scene| Editor { session: Session::new(scene) })
    }

    #[doc(hidden)]
    pub fn scene(&self, scene: &Path) -> Result<Scene, Error> {
        self.open_lazy(scene)?;
        Ok(Scene::open(&self.cache, self.library.clone(), Asset::from_path(scene), self.stage_options())?)
    }
}

/// Checks a scene with its unsaved edits, as it is selected.
pub fn check_as_selected(mut config: crate::Config, scene: &Scene) -> Result<crate::Report, Error> {
    config.variants = scene.stage().selections().to_vec().iter().map(ToString::to_string).collect();
    config.settings.variants.clear();
    let project = Project { config, cache: scene.draft().cache().clone(), library: scene.library().clone() };
    let options = crate::CheckOptions { all_variants: Some(false), ..Default::default() };
    project.check(&[scene.root().to_path()], &options)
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

    /// Writes all changed files or none, and names them. The edits are carried over to what another writer has
    /// saved in the meantime. If both changed the same thing it is refused, until that edit is [undone](Self::undo).
    pub fn save(&mut self) -> Result<Vec<PathBuf>, Error> {
        Ok(self.session.save()?)
    }
}
