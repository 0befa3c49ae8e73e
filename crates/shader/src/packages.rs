//! Which files a module path may stand for.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use usdlook_diagnostic::{Diagnostic, Location, SourceFile};
use wesl::ModulePath;
use wesl::syntax::PathOrigin;

use crate::files::read_text;
use crate::{FileReader, ShaderOptions, bevy_dialect, builtin};

/// The parts of `wesl.toml` that say where modules are. Older files hold `root` in a `[package]` table.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    root: Option<PathBuf>,
    package: Option<Box<Manifest>>,
    dependencies: Option<toml::Value>,
}

pub(crate) struct Packages<'a> {
    reader: &'a dyn FileReader,
    shader_folder: PathBuf,
    /// The folder that `package::` names.
    root: PathBuf,
    named: BTreeMap<String, PathBuf>,
    pub manifests: Vec<PathBuf>,
    /// Files by the `#define_import_path` that they declare.
    declared: OnceCell<BTreeMap<String, PathBuf>>,
    /// Paths of `#import "path"`, by the package name made up for each.
    pub quoted: RefCell<BTreeMap<String, String>>,
}

/// The package that a path starts with. wesl names a package's own dependency `outer/inner`.
pub(crate) fn package_name(path: &ModulePath) -> Option<&str> {
    match &path.origin {
        PathOrigin::Package(name) => name.rsplit('/').next(),
        _ => None,
    }
}

/// Joins without touching the disk, which a reader may not have.
fn join(folder: &Path, relative: &Path) -> PathBuf {
    let mut joined = folder.to_owned();
    for component in relative.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if joined.file_name().is_some() => drop(joined.pop()),
            component => joined.push(component),
        }
    }
    joined
}

impl<'a> Packages<'a> {
    pub(crate) fn new(
        options: &ShaderOptions,
        reader: &'a dyn FileReader,
        shader: &Path,
    ) -> Result<Self, Box<Diagnostic>> {
        let folder = shader.parent().unwrap_or(shader);
        let mut packages = Self {
            reader,
            shader_folder: folder.into(),
            root: folder.into(),
            named: BTreeMap::new(),
            manifests: Vec::new(),
            declared: OnceCell::new(),
            quoted: RefCell::default(),
        };
        if builtin::is_builtin(shader) {
            return Ok(packages);
        }
        for ancestor in folder.ancestors() {
            let Some((root, manifest)) = packages.read_manifest(ancestor)? else { continue };
            packages.root = if shader.starts_with(&root) { root } else { ancestor.into() };
            for (name, dependency) in manifest.dependencies.iter().filter_map(toml::Value::as_table).flatten() {
                if let Some(path) = dependency.get("path").and_then(toml::Value::as_str) {
                    packages.add(name, &join(ancestor, path.as_ref()))?;
                }
            }
            break;
        }
        for (name, folder) in &options.packages {
            packages.add(name, folder)?;
        }
        Ok(packages)
    }

    fn add(&mut self, name: &str, folder: &Path) -> Result<(), Box<Diagnostic>> {
        let root = self.read_manifest(folder)?.map(|(root, _)| root);
        let root = root.filter(|root| !self.reader.files_in(root).is_empty());
        self.named.insert(name.into(), root.unwrap_or_else(|| folder.into()));
        Ok(())
    }

    /// The folder's `wesl.toml`, with the package root that it gives.
    fn read_manifest(&mut self, folder: &Path) -> Result<Option<(PathBuf, Manifest)>, Box<Diagnostic>> {
        let path = folder.join("wesl.toml");
        let Ok(text) = read_text(self.reader, &path) else { return Ok(None) };
        let file = SourceFile::new(&path, text);
        let manifest: Manifest = toml::from_str(file.text()).map_err(|error| {
            let location = Location { file: file.clone(), span: error.span().map(Into::into) };
            Diagnostic::new(location, format!("invalid `wesl.toml`: {}", error.message()))
        })?;
        self.manifests.push(path);
        let root = manifest.root.as_deref().or(manifest.package.as_ref().and_then(|package| package.root.as_deref()));
        Ok(Some((join(folder, root.unwrap_or("shaders".as_ref())), manifest)))
    }

    pub(crate) fn module_of(&self, shader: &Path) -> ModulePath {
        let inside = shader.strip_prefix(&self.root).unwrap_or(shader).with_extension("");
        ModulePath::new(PathOrigin::Absolute, inside.iter().map(|part| part.to_string_lossy().into_owned()).collect())
    }

    /// Whether we hold all of the module's package, so that whatever is not found in it is a mistake.
    pub(crate) fn is_complete(&self, module: &ModulePath) -> bool {
        package_name(module).is_none_or(|name| name == "usdlook" || self.named.contains_key(name))
    }

    /// The files to try for a module, best first.
    pub(crate) fn candidates(&self, module: &ModulePath) -> Vec<PathBuf> {
        let Some(name) = package_name(module) else { return files_under(&self.root, module) };
        if let Some(path) = self.quoted.borrow().get(name) {
            // The path is relative to the application's asset folder, which lies somewhere above the shader.
            return self.shader_folder.ancestors().map(|folder| join(folder, path.as_ref())).collect();
        }
        if let Some(folder) =
            builtin::package_folder(name).filter(|_| name == "usdlook" || !self.named.contains_key(name))
        {
            return files_under(&folder, module);
        }
        let spelt = [name].into_iter().chain(module.components.iter().map(String::as_str)).collect::<Vec<_>>();
        let declared = self.declared.get_or_init(|| self.find_declared()).get(&spelt.join("::")).cloned();
        declared
            .into_iter()
            .chain(self.named.get(name).into_iter().flat_map(|root| files_under(root, module)))
            .collect()
    }

    /// Looks beside the shader, in the folders directly below and above it, and in the named packages.
    fn find_declared(&self) -> BTreeMap<String, PathBuf> {
        let list = |folder: &Path| {
            let mut files = self.reader.files_in(folder);
            files.sort();
            files
        };
        let trees = [&self.shader_folder].into_iter().chain(self.named.values()).flat_map(|folder| {
            let entries = list(folder);
            let below: Vec<_> =
                entries.iter().filter(|entry| entry.extension().is_none()).flat_map(|sub| list(sub)).collect();
            entries.into_iter().chain(below)
        });
        let above = self.shader_folder.parent().map(list).unwrap_or_default();
        let mut declared = BTreeMap::new();
        for file in trees.chain(above).filter(|file| file.extension().is_some_and(|extension| extension == "wgsl")) {
            if let Some(path) = read_text(self.reader, &file).ok().as_deref().and_then(bevy_dialect::import_path) {
                declared.entry(path.to_owned()).or_insert(file);
            }
        }
        declared
    }
}

fn files_under(root: &Path, module: &ModulePath) -> Vec<PathBuf> {
    let inside = module.components.join("/");
    let stems = if inside.is_empty() { vec!["package", "lib"] } else { vec![inside.as_str()] };
    stems.iter().flat_map(|stem| ["wesl", "wgsl"].map(|extension| root.join(format!("{stem}.{extension}")))).collect()
}
