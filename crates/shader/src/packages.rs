//! Which files a module path may stand for.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use usdlook_asset::{Resolver, absolute};
use usdlook_diagnostic::{Diagnostic, Location, SourceFile};
use wesl::ModulePath;
use wesl::syntax::PathOrigin;

use crate::files::read_text;
use crate::manifest::{MANIFEST_FILE, Manifest};
use crate::sought::ScannedFolder;
use crate::{ShaderOptions, bevy_dialect, builtin, limits};

/// Files by the `#define_import_path` that they declare.
type Declared = BTreeMap<String, PathBuf>;

/// A tree of modules.
struct Package {
    /// The folder of its top modules.
    root: PathBuf,
    /// The module that the package's name alone stands for, where `root` of `wesl.toml` names a file.
    root_file: Option<PathBuf>,
    /// The folder of each package that its own `wesl.toml` lists.
    dependencies: BTreeMap<String, PathBuf>,
    declared: OnceCell<Declared>,
}

pub(crate) struct Packages<'a> {
    resolver: &'a Resolver,
    shader_folder: PathBuf,
    /// The shader's package.
    own: Package,
    /// The folder of each package that the settings name. Any module may import these.
    configured: &'a BTreeMap<String, PathBuf>,
    /// All that can be imported, directly or not, by folder.
    others: BTreeMap<PathBuf, Package>,
    pub manifests: Vec<PathBuf>,
    pub scanned: RefCell<Vec<ScannedFolder>>,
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

/// Joins without touching the disk, since the files may come from elsewhere.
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

impl Package {
    /// A folder of modules that has no `wesl.toml`.
    fn plain(folder: &Path) -> Self {
        Self { root: folder.into(), root_file: None, dependencies: BTreeMap::new(), declared: OnceCell::new() }
    }

    fn described_by(manifest: &Manifest, folder: &Path) -> Self {
        let mut package = Self::plain(&join(folder, manifest.root()));
        if package.root.extension().is_some_and(|extension| extension == "wesl" || extension == "wgsl") {
            package.root_file = Some(package.root.clone());
            package.root.pop();
        }
        for (name, path) in manifest.path_dependencies() {
            package.dependencies.insert(name.into(), join(folder, path));
        }
        package
    }

    fn files_of(&self, module: &ModulePath) -> Vec<PathBuf> {
        match &self.root_file {
            Some(file) if module.components.is_empty() => vec![file.clone()],
            _ => files_under(&self.root, module),
        }
    }
}

impl<'a> Packages<'a> {
    pub(crate) fn new(
        options: &'a ShaderOptions,
        resolver: &'a Resolver,
        shader: &Path,
    ) -> Result<Self, Box<Diagnostic>> {
        let folder = shader.parent().unwrap_or(shader);
        let mut packages = Self {
            resolver,
            shader_folder: folder.into(),
            own: Package::plain(folder),
            configured: &options.packages,
            others: BTreeMap::new(),
            manifests: Vec::new(),
            scanned: RefCell::default(),
            quoted: RefCell::default(),
        };
        if builtin::is_builtin(shader) {
            return Ok(packages);
        }
        for ancestor in folder.ancestors() {
            let Some(package) = packages.read_package(ancestor)? else { continue };
            packages.own = package;
            if !shader.starts_with(&packages.own.root) {
                packages.own.root = ancestor.into();
            }
            break;
        }
        packages.read_dependencies(shader)?;
        Ok(packages)
    }

    fn read_dependencies(&mut self, shader: &Path) -> Result<(), Box<Diagnostic>> {
        let mut pending: Vec<PathBuf> =
            self.own.dependencies.values().chain(self.configured.values()).cloned().collect();
        while let Some(folder) = pending.pop() {
            if self.others.contains_key(&folder) {
                continue;
            }
            if self.others.len() >= limits::PACKAGES {
                let message = format!("the shader depends on more than the limit of {} packages", limits::PACKAGES);
                return Err(Diagnostic::new(Location::whole(&SourceFile::binary(shader)), message).into());
            }
            let mut package = self.read_package(&folder)?.unwrap_or_else(|| Package::plain(&folder));
            if self.list(&package.root).is_empty() {
                package.root.clone_from(&folder);
            }
            pending.extend(package.dependencies.values().cloned());
            self.others.insert(folder, package);
        }
        Ok(())
    }

    /// `None` if the folder has no `wesl.toml`.
    fn read_package(&mut self, folder: &Path) -> Result<Option<Package>, Box<Diagnostic>> {
        let path = folder.join(MANIFEST_FILE);
        let Some(manifest) = Manifest::read(self.resolver, &path)? else { return Ok(None) };
        self.manifests.push(path);
        Ok(Some(Package::described_by(&manifest, folder)))
    }

    pub(crate) fn module_of(&self, shader: &Path) -> ModulePath {
        let inside = shader.strip_prefix(&self.own.root).unwrap_or(shader).with_extension("");
        ModulePath::new(PathOrigin::Absolute, inside.iter().map(|part| part.to_string_lossy().into_owned()).collect())
    }

    /// The package on disk that holds a module. Each name of `outer/inner` means what its importer says it does.
    fn package_of(&self, module: &ModulePath) -> Option<&Package> {
        let PathOrigin::Package(chain) = &module.origin else { return Some(&self.own) };
        let mut names = chain.split('/');
        // The settings win for the shader itself, and only fill in for a package.
        let first = names.next()?;
        let folder = self.configured.get(first).or(self.own.dependencies.get(first));
        let mut package = folder.and_then(|folder| self.others.get(folder));
        for name in names {
            let listed = package.and_then(|importer| importer.dependencies.get(name));
            package = listed.or(self.configured.get(name)).and_then(|folder| self.others.get(folder));
        }
        package
    }

    /// Whether the module's package lists another under the name by which it was itself imported. wesl takes the two
    /// for one.
    pub(crate) fn hides_a_dependency(&self, module: &ModulePath) -> bool {
        let (Some(name), Some(package)) = (package_name(module), self.package_of(module)) else { return false };
        let namesake = package.dependencies.get(name).and_then(|folder| self.others.get(folder));
        namesake.is_some_and(|namesake| namesake.root != package.root)
    }

    /// Whether we hold all of the module's package, so that whatever is not found in it is a mistake.
    pub(crate) fn is_complete(&self, module: &ModulePath) -> bool {
        package_name(module) == Some("usdlook") || self.package_of(module).is_some()
    }

    /// The known package, or the keyword, that differs from an unknown name by one letter or by case.
    pub(crate) fn one_slip_from(&self, name: &str) -> Option<&str> {
        /// Shorter names are one letter apart by chance.
        const SHORTEST: usize = 4;
        let listed = self.configured.keys().chain(self.own.dependencies.keys()).map(String::as_str);
        let mut known = ["usdlook", "package", "super"].into_iter().chain(builtin::STAND_IN_PACKAGES).chain(listed);
        if known.clone().any(|known| known == name) {
            return None;
        }
        let slips = |known: &str| strsim::osa_distance(&name.to_lowercase(), &known.to_lowercase());
        known.find(|known| slips(known) <= usize::from(known.len() >= SHORTEST))
    }

    /// The files to try for a module, best first.
    pub(crate) fn candidates(&self, module: &ModulePath) -> Vec<PathBuf> {
        let Some(name) = package_name(module) else { return self.own.files_of(module) };
        if let Some(path) = self.quoted.borrow().get(name) {
            // The path is relative to the application's asset folder, which lies somewhere above the shader.
            return self.shader_folder.ancestors().map(|folder| join(folder, path.as_ref())).collect();
        }
        let package = self.package_of(module);
        if let Some(folder) = builtin::package_folder(name)
            && (name == "usdlook" || package.is_none())
        {
            return files_under(&folder, module);
        }
        let is_indirect = matches!(&module.origin, PathOrigin::Package(chain) if chain != name);
        let declared = match package {
            Some(package) if is_indirect => package.declared.get_or_init(|| self.declared_in(self.tree(&package.root))),
            _ => self.own.declared.get_or_init(|| self.declared_in(self.files_near_shader())),
        };
        let spelt = [name].into_iter().chain(module.components.iter().map(String::as_str)).collect::<Vec<_>>();
        let mut files = Vec::from_iter(declared.get(&spelt.join("::")).cloned());
        if let Some(package) = package {
            files.extend(package.files_of(module));
        }
        files
    }

    /// What lies beside the shader, in the folders directly below and above it, and in the packages that it can name.
    fn files_near_shader(&self) -> Vec<PathBuf> {
        let mut files = self.tree(&self.shader_folder);
        for folder in self.configured.values().chain(self.own.dependencies.values()) {
            if let Some(package) = self.others.get(folder) {
                files.extend(self.tree(&package.root));
            }
        }
        if let Some(above) = self.shader_folder.parent() {
            self.scanned.borrow_mut().push(ScannedFolder { path: absolute(above), with_subfolders: false });
            files.extend(self.list(above));
        }
        files
    }

    /// The files in a folder, and in those directly below it.
    fn tree(&self, folder: &Path) -> Vec<PathBuf> {
        self.scanned.borrow_mut().push(ScannedFolder { path: absolute(folder), with_subfolders: true });
        let entries = self.list(folder);
        let subfolders = entries.iter().filter(|entry| entry.extension().is_none());
        let below: Vec<PathBuf> = subfolders.flat_map(|subfolder| self.list(subfolder)).collect();
        [entries, below].concat()
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        let names = self.resolver.files().list(&absolute(folder));
        let mut files: Vec<PathBuf> = names.into_iter().map(|name| folder.join(name)).collect();
        files.sort();
        files
    }

    fn declared_in(&self, files: Vec<PathBuf>) -> Declared {
        let mut declared = Declared::new();
        for file in files.into_iter().filter(|file| file.extension().is_some_and(|extension| extension == "wgsl")) {
            if let Some(path) = read_text(self.resolver, &file).ok().as_deref().and_then(bevy_dialect::import_path) {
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
