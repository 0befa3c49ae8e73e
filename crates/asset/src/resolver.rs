use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::files::range_of;
use crate::limits::{FILE_BYTES, PACKAGE_GROWTH_BYTES, PACKAGE_NESTING};
use crate::package::PackageIndex;
use crate::{Asset, Disk, Files, Package, SharedMap, split_package};

pub const BUILT_IN_SCHEME: &str = "usdlook";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ResolveError {
    #[error("no folder is mapped to `{0}://`")]
    UnmappedScheme(String),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    #[error("no such file")]
    Missing,
    #[error("{0}")]
    Io(String),
    #[error("the file is larger than {}, the limit", in_binary_units(*.0))]
    TooLarge(u64),
    #[error("the package unpacks to over {} GiB more than its own size, the limit", PACKAGE_GROWTH_BYTES >> 30)]
    UnpacksTooLarge,
    #[error("the package is damaged: {0}")]
    Package(String),
    #[error("the entry `{0}` is compressed or encrypted, which a USDZ package must not be")]
    Compressed(String),
    #[error("this is a Git LFS pointer, not the file itself; run `git lfs pull`")]
    LfsPointer,
}

impl From<std::io::Error> for ReadError {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error.to_string())
    }
}

fn in_binary_units(bytes: u64) -> String {
    if bytes >= 1 << 30 { format!("{} GiB", bytes >> 30) } else { format!("{} MiB", bytes >> 20) }
}

/// A larger package is read a range at a time.
const WHOLE_PACKAGE_BYTES: u64 = 4 << 20;

type OpenedPackage = Result<Arc<Package>, ReadError>;

/// Anchors asset paths and reads what they lead to. It remembers what exists, so a new one is needed to see changes.
pub struct Resolver {
    files: Arc<dyn Files>,
    schemes: BTreeMap<String, PathBuf>,
    search_paths: Vec<PathBuf>,
    /// By the bytes of a path, which hash many times faster than its components.
    sizes: SharedMap<OsString, Option<u64>>,
    packages: SharedMap<Asset, Arc<OnceLock<OpenedPackage>>>,
    /// Those of the packages that are not held in memory.
    indexes: SharedMap<Asset, Arc<PackageIndex>>,
}

impl Default for Resolver {
    fn default() -> Self {
        Self::new(Arc::new(Disk))
    }
}

/// Splits `scheme://rest` or `scheme:/rest`. One letter before the colon is a Windows drive.
pub fn split_scheme(path: &str) -> Option<(&str, &str)> {
    let (scheme, rest) = path.split_once(':')?;
    let rest = rest.strip_prefix('/')?;
    let rest = rest.strip_prefix('/').unwrap_or(rest);
    let legal = scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-._".contains(&byte));
    (legal && scheme.len() > 1 && scheme.starts_with(|c: char| c.is_ascii_alphabetic())).then_some((scheme, rest))
}

/// Whether a path is also tried beside the root layer, and in the search paths.
pub fn is_searched(path: &str) -> bool {
    !["./", "../", "/"].iter().any(|start| path.starts_with(start)) && split_scheme(path).is_none()
}

impl Resolver {
    pub fn new(files: Arc<dyn Files>) -> Self {
        let (sizes, packages, indexes) = Default::default();
        Self { files, schemes: BTreeMap::new(), search_paths: Vec::new(), sizes, packages, indexes }
    }

    /// The same schemes and search paths over other files, with nothing remembered.
    pub fn over(&self, files: Arc<dyn Files>) -> Self {
        Self { schemes: self.schemes.clone(), search_paths: self.search_paths.clone(), ..Self::new(files) }
    }

    /// As [`Self::over`], but unchanged packages stay open, and unchanged files that were found stay so for
    /// [`Self::has_found`]: what has been read from them is kept, so nothing will ask for them again.
    pub fn reloaded(&self, files: Arc<dyn Files>, is_changed: &dyn Fn(&Path) -> bool) -> Self {
        let packages = self.packages.clone();
        packages.retain(|asset, slot| matches!(slot.get(), Some(Ok(_))) && !asset.file().is_some_and(is_changed));
        let sizes = self.sizes.clone();
        sizes.retain(|file, size| size.is_some() && !is_changed(Path::new(file)));
        Self { sizes, packages, ..self.over(files) }
    }

    pub fn map_scheme(&mut self, scheme: &str, folder: PathBuf) {
        self.schemes.insert(scheme.to_ascii_lowercase(), folder);
    }

    /// The schemes that are mapped to folders.
    pub fn schemes(&self) -> impl Iterator<Item = &str> {
        self.schemes.keys().map(String::as_str)
    }

    /// Adds a folder for paths that start with neither `./` nor `../` and are not beside their layer.
    pub fn add_search_path(&mut self, folder: PathBuf) {
        self.search_paths.push(folder);
    }

    pub fn files(&self) -> &Arc<dyn Files> {
        &self.files
    }

    /// Where `path`, authored in the layer at `anchor`, leads.
    pub fn resolve(&self, anchor: &Asset, path: &str) -> Result<Asset, ResolveError> {
        self.resolve_on_stage(anchor, anchor, path)
    }

    /// As in USD, the folder of a stage's `root` layer is its first search path.
    ///
    /// Unlike in USD, a layer in a package reaches outside it only through mapped schemes and added search paths. A
    /// file that merely lies on this disk would be missing wherever the package is sent.
    pub fn resolve_on_stage(&self, root: &Asset, anchor: &Asset, path: &str) -> Result<Asset, ResolveError> {
        let arguments = path.match_indices(':').find(|&(at, _)| path[at..].starts_with(":SDF_FORMAT_ARGS:"));
        let path = arguments.map_or(path, |(at, _)| &path[..at]);
        if let Some((package, entry)) = split_package(path) {
            let package = self.resolve_on_stage(root, anchor, package)?;
            return Ok(if entry.is_empty() { package } else { package.entry_named(entry, str::to_owned) });
        }
        if let Some((scheme, rest)) = split_scheme(path) {
            let scheme = scheme.to_ascii_lowercase();
            return match self.schemes.get(&scheme) {
                _ if scheme == BUILT_IN_SCHEME => Ok(Asset::BuiltIn(rest.to_owned())),
                Some(folder) => Ok(Asset::from_path(&folder.join(rest.trim_start_matches('/')))),
                None => Err(ResolveError::UnmappedScheme(scheme)),
            };
        }
        if Path::new(path).is_absolute() {
            return Ok(match anchor {
                Asset::Packaged { package, .. } => package.as_ref().clone().entry(path),
                _ => Asset::from_path(Path::new(path)),
            });
        }
        let beside = anchor.sibling(path);
        if path.starts_with("./") || path.starts_with("../") || self.has_file_or_tile(&beside) {
            return Ok(beside);
        }
        let beside_root = match anchor {
            Asset::Packaged { .. } if path.starts_with('.') => None,
            Asset::Packaged { package, .. } => self.package_root(package).ok().map(|root| root.sibling(path)),
            _ => root.file().and_then(Path::parent).map(|folder| Asset::from_path(&folder.join(path))),
        };
        let searched = self.search_paths.iter().map(|folder| Asset::from_path(&folder.join(path)));
        Ok(beside_root.into_iter().chain(searched).find(|asset| self.has_file_or_tile(asset)).unwrap_or(beside))
    }

    fn size(&self, path: &Path) -> Option<u64> {
        if let Some(size) = self.sizes.get(path.as_os_str()) {
            return *size;
        }
        let size = self.files.size(path);
        self.sizes.insert(path.into(), size);
        size
    }

    /// Whether `file` is, under any name, one of those that have been found through this resolver.
    pub fn has_found(&self, file: &Path) -> bool {
        let (Ok(real), size) = (file.canonicalize(), Disk.size(file)) else { return false };
        let is_same = |other: &OsString| Path::new(other).canonicalize().is_ok_and(|other| other == real);
        self.sizes.iter().any(|found| *found == size && is_same(found.key()))
    }

    /// False for a built-in asset, which is not this crate's to find.
    pub fn exists(&self, asset: &Asset) -> bool {
        match asset {
            Asset::File(path) => self.size(path).is_some(),
            Asset::Packaged { package, entry } => self.index(package).is_ok_and(|index| index.contains(entry)),
            Asset::BuiltIn(_) => false,
        }
    }

    /// The names in the folder that holds `asset`.
    pub fn names_beside(&self, asset: &Asset) -> Vec<String> {
        match asset {
            Asset::File(path) => {
                let names = path.parent().map(|folder| self.files.list(folder)).unwrap_or_default();
                names.into_iter().filter_map(|name| name.into_string().ok()).collect()
            }
            Asset::Packaged { package, entry } => {
                let folder = &entry[..entry.rfind('/').map_or(0, |slash| slash + 1)];
                let Ok(index) = self.index(package) else { return Vec::new() };
                let below = index.entries().filter_map(|entry| entry.strip_prefix(folder)?.split('/').next());
                below.map(str::to_owned).collect()
            }
            Asset::BuiltIn(_) => Vec::new(),
        }
    }

    pub fn read(&self, asset: &Asset) -> Result<Vec<u8>, ReadError> {
        self.read_whole(asset, FILE_BYTES)
    }

    /// All bytes, unless the file has more than `limit`.
    pub fn read_whole(&self, asset: &Asset, limit: u64) -> Result<Vec<u8>, ReadError> {
        let Asset::File(path) = asset else { return self.read_start(asset, limit) };
        if self.size(path).ok_or(ReadError::Missing)? > limit {
            return Err(ReadError::TooLarge(limit));
        }
        Ok(self.files.read(path, limit)?)
    }

    /// The first `length` bytes, or all if there are fewer.
    pub fn read_start(&self, asset: &Asset, length: u64) -> Result<Vec<u8>, ReadError> {
        self.read_range(asset, 0, length)
    }

    /// `length` bytes from `offset` on, or all if there are fewer.
    pub fn read_range(&self, asset: &Asset, offset: u64, length: u64) -> Result<Vec<u8>, ReadError> {
        match asset {
            Asset::File(path) if self.size(path).is_some() => Ok(self.files.read_range(path, offset, length)?),
            Asset::Packaged { package, entry } if self.is_read_in_ranges(package) => {
                let data = self.index(package)?.data(entry)?;
                let offset = offset.min(data.len() as u64);
                self.read_range(package, data.start as u64 + offset, length.min(data.len() as u64 - offset))
            }
            Asset::Packaged { package, entry } => Ok(range_of(self.package(package)?.read(entry)?, offset, length)),
            _ => Err(ReadError::Missing),
        }
    }

    /// The size in bytes.
    pub fn size_of(&self, asset: &Asset) -> Result<u64, ReadError> {
        match asset {
            Asset::File(path) => self.size(path).ok_or(ReadError::Missing),
            Asset::Packaged { package, entry } => Ok(self.index(package)?.data(entry)?.len() as u64),
            Asset::BuiltIn(_) => Err(ReadError::Missing),
        }
    }

    /// What holds the layer that `asset` names: the asset itself, or a package's first entry.
    pub fn layer_in(&self, asset: &Asset) -> Result<Asset, ReadError> {
        let mut layer = asset.clone();
        for _ in 0..=PACKAGE_NESTING {
            if layer.extension() != "usdz" {
                return Ok(layer);
            }
            layer = self.package_root(&layer)?;
        }
        Err(ReadError::Package(format!("packages nest more than {PACKAGE_NESTING} deep, the limit")))
    }

    fn package_root(&self, package: &Asset) -> Result<Asset, ReadError> {
        let entry = self.index(package)?.first_entry().to_owned();
        Ok(Asset::Packaged { package: Box::new(package.clone()), entry })
    }

    fn is_read_in_ranges(&self, package: &Asset) -> bool {
        package.file().is_some_and(|file| self.size(file) > Some(WHOLE_PACKAGE_BYTES) && self.files.is_seekable(file))
    }

    /// The entries of the `.usdz` at `package`. Of a large one, only the headers are read.
    pub fn index(&self, package: &Asset) -> Result<Arc<PackageIndex>, ReadError> {
        if !self.is_read_in_ranges(package) {
            return Ok(self.package(package)?.index.clone());
        }
        if let Some(known) = self.indexes.get(package) {
            return Ok(known.clone());
        }
        let size = self.size_of(package)?;
        if size > FILE_BYTES {
            return Err(ReadError::TooLarge(FILE_BYTES));
        }
        let index =
            Arc::new(PackageIndex::read(size as usize, &|offset, length| self.read_range(package, offset, length))?);
        self.indexes.insert(package.clone(), index.clone());
        Ok(index)
    }

    /// Frees the bytes of open packages. They are read again when needed.
    pub fn close_packages(&self) {
        self.packages.clear();
    }

    /// The `.usdz` at `asset`, which is read once.
    pub fn package(&self, asset: &Asset) -> Result<Arc<Package>, ReadError> {
        let slot = self.packages.entry(asset.clone()).or_default().clone();
        slot.get_or_init(|| Package::open(self.read(asset)?).map(Arc::new)).clone()
    }
}
