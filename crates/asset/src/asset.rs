use std::fmt;
use std::path::{Component, Path, PathBuf};

/// Where an asset path leads. Nothing need be there.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Asset {
    /// Absolute and normalised.
    File(PathBuf),
    Packaged {
        package: Box<Asset>,
        entry: String,
    },
    /// What follows `usdlook://`.
    BuiltIn(String),
}

/// `path` as a layer spells it. A relative one starts with `./` or `../`, so that it is not sought elsewhere.
pub fn anchored_spelling(path: &Path) -> String {
    let text = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    if path.is_absolute() || text.starts_with("../") { text } else { format!("./{text}") }
}

/// Removes `.` and `..` without asking the disk, as USD does.
pub fn normalize(path: &Path) -> PathBuf {
    let mut clean = PathBuf::with_capacity(path.as_os_str().len());
    push_normalized(&mut clean, path);
    clean
}

fn push_normalized(clean: &mut PathBuf, path: &Path) {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => match clean.components().next_back() {
                Some(Component::RootDir) => {}
                Some(Component::Normal(_)) => _ = clean.pop(),
                _ => clean.push(component),
            },
            _ => clean.push(component),
        }
    }
}

/// From the working directory, and normalised.
pub fn absolute(path: &Path) -> PathBuf {
    normalize(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()))
}

/// Splits `a.usdz[b.usdz[c]]` into `a.usdz` and `b.usdz[c]`.
pub fn split_package(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_suffix(']')?;
    let open = text.to_ascii_lowercase().find(".usdz[")? + ".usdz".len();
    Some((&text[..open], &text[open + 1..]))
}

impl Asset {
    /// A path as a user gives it: relative to the working directory, perhaps into a package.
    pub fn from_path(path: &Path) -> Self {
        match path.to_str().and_then(split_package) {
            Some((package, entry)) => Self::from_path(Path::new(package)).entry(entry),
            None => Self::File(absolute(path)),
        }
    }

    /// An entry of this package.
    pub fn entry(self, entry: &str) -> Self {
        self.entry_named(entry, |name| {
            normalize(Path::new(name)).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
        })
    }

    /// `spell` gives each name as the package has it. USD takes one that is authored in brackets literally.
    pub(crate) fn entry_named(self, mut entry: &str, spell: impl Fn(&str) -> String) -> Self {
        let packaged = |package, entry: &str| Self::Packaged {
            package: Box::new(package),
            entry: spell(&entry.replace("\\[", "[").replace("\\]", "]")),
        };
        let mut package = self;
        for _ in 0..crate::limits::PACKAGE_NESTING {
            let Some((inner_package, rest)) = split_package(entry) else { break };
            (package, entry) = (packaged(package, inner_package), rest);
        }
        packaged(package, entry)
    }

    /// The asset at a path relative to this one's folder.
    pub fn sibling(&self, relative: &str) -> Self {
        fn folder(path: &Path) -> &Path {
            path.parent().unwrap_or(path)
        }
        match self {
            Self::File(path) => {
                let mut sibling = PathBuf::with_capacity(path.as_os_str().len() + relative.len());
                sibling.push(folder(path));
                push_normalized(&mut sibling, Path::new(relative));
                Self::File(sibling)
            }
            Self::Packaged { package, entry } => {
                package.as_ref().clone().entry(&folder(entry.as_ref()).join(relative).to_string_lossy())
            }
            Self::BuiltIn(_) => Self::BuiltIn(relative.to_owned()),
        }
    }

    /// The file on disk that holds this asset.
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Packaged { package, .. } => package.file(),
            Self::BuiltIn(_) => None,
        }
    }

    /// In lower case.
    pub fn extension(&self) -> String {
        let path = match self {
            Self::File(path) => path.as_path(),
            Self::Packaged { entry: name, .. } | Self::BuiltIn(name) => Path::new(name),
        };
        path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
    }

    /// The name that USD gives it, such as `/assets/a.usdz[b.png]`. [`Asset::from_path`] reads it back.
    pub fn to_path(&self) -> PathBuf {
        match self {
            Self::File(path) => path.clone(),
            _ => self.to_string().into(),
        }
    }
}

impl fmt::Display for Asset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::BuiltIn(name) => write!(f, "{}://{name}", crate::BUILT_IN_SCHEME),
            Self::Packaged { package, entry } => {
                let outer = package.to_string();
                let open = outer.trim_end_matches(']');
                let entry = entry.replace('[', "\\[").replace(']', "\\]");
                write!(f, "{open}[{entry}]{}", &outer[open.len()..])
            }
        }
    }
}
