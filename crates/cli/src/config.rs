//! `usdlook.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;
use usdlook_diagnostic::{SourceFile, nearest};
use usdlook_stage::{BUILT_IN_SCHEME, Disk, Files, Selection, absolute, normalize};

use crate::Error;

pub(crate) const CONFIG_FILE: &str = "usdlook.toml";

/// The settings of a project. Paths are relative to the folder of `usdlook.toml`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// The folder that each `scheme://` stands for.
    pub(crate) map: BTreeMap<String, PathBuf>,
    /// Folders for asset paths that start with neither `./` nor `../` and are not beside their layer.
    pub(crate) search_paths: Vec<PathBuf>,
    /// Selections such as `/Prim{set=choice}`, for the scenes that have the prim.
    pub(crate) variants: Vec<String>,
    /// What `check` leaves out of folders, as `.gitignore` patterns.
    pub(crate) exclude: Vec<String>,
    pub(crate) shaders: ShaderConfig,
    /// Values for the engine fields that a host would supply.
    pub(crate) engine: BTreeMap<String, EngineValue>,
    pub(crate) check: CheckConfig,
    /// The level of each rule that is not to have its own.
    pub(crate) rules: BTreeMap<String, RuleLevel>,
    /// Levels for the findings in some files. A later entry wins.
    pub(crate) overrides: Vec<Override>,
    /// The file that these settings were read from.
    #[serde(skip)]
    pub(crate) file: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct ShaderConfig {
    /// The folder of each package that shaders import by name.
    pub(crate) packages: BTreeMap<String, PathBuf>,
    /// Flags for `@if` and `#ifdef`.
    pub(crate) features: BTreeMap<String, bool>,
    /// For an input's name, the texture variable that it feeds.
    pub(crate) texture_aliases: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number or a list of numbers")]
#[cfg_attr(
    not(feature = "render"),
    expect(dead_code, reason = "only rendering reads them, but every build takes the file")
)]
pub(crate) enum EngineValue {
    Number(f64),
    Vector(Vec<f64>),
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct CheckConfig {
    /// Warnings fail the check too.
    pub(crate) strict: bool,
    pub(crate) variants: Option<VariantMode>,
    /// A file of known findings that are not reported.
    pub(crate) baseline: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum VariantMode {
    /// Every choice of every variant set, at least once
    All,
    /// Only the scene as it is selected
    Selected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum RuleLevel {
    Off,
    Info,
    #[serde(alias = "warn")]
    Warning,
    Error,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Override {
    /// `.gitignore` patterns.
    pub(crate) paths: Vec<String>,
    pub(crate) rules: BTreeMap<String, RuleLevel>,
}

/// Where a command's settings come from: the nearest file unless one is named, and what is laid over it.
#[derive(Clone, Copy)]
pub(crate) struct Settings<'a> {
    pub(crate) file: Option<&'a Path>,
    pub(crate) map: &'a [(String, PathBuf)],
    pub(crate) variants: &'a [Selection],
}

impl Settings<'_> {
    /// The `usdlook.toml` that holds for `input`.
    pub(crate) fn file_for(self, files: &dyn Files, input: &Path) -> Option<PathBuf> {
        match self.file {
            Some(named) => Some(named.to_owned()),
            None => Config::nearest_file(files, input),
        }
    }

    pub(crate) fn config(self, files: &dyn Files, file: Option<&Path>) -> Result<Config, Error> {
        let mut config = match file {
            Some(file) => Config::read(files, file)?,
            None => Config::default(),
        };
        for (scheme, folder) in self.map {
            config.map_scheme(scheme, folder);
        }
        config.variants.extend(self.variants.iter().map(Selection::to_string));
        Ok(config)
    }

    /// The settings of `input` as of an earlier revision, which `files` hold. The `present` ones say where things are
    /// that it does not place, and stand in if it has none that can be read or if a file is named.
    pub(crate) fn earlier_config(self, files: &dyn Files, input: &Path, present: &Config) -> Config {
        if self.file.is_some() {
            return present.clone();
        }
        let Some(file) = Config::nearest_file(files, input) else { return present.clone() };
        let Ok(mut config) = self.config(files, Some(&file)) else { return present.clone() };
        for (scheme, folder) in &present.map {
            config.map.entry(scheme.clone()).or_insert_with(|| folder.clone());
        }
        for (name, folder) in &present.shaders.packages {
            config.shaders.packages.entry(name.clone()).or_insert_with(|| folder.clone());
        }
        config.search_paths.extend(present.search_paths.iter().cloned());
        config
    }
}

impl Config {
    /// The nearest `usdlook.toml` at or above `path`, or the defaults if there is none.
    pub fn discover(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::nearest_file(&Disk, path.as_ref()).map_or(Ok(Self::default()), Self::load)
    }

    pub(crate) fn nearest_file(files: &dyn Files, path: &Path) -> Option<PathBuf> {
        absolute(path).ancestors().map(|folder| folder.join(CONFIG_FILE)).find(|file| files.size(file).is_some())
    }

    pub fn load(file: impl AsRef<Path>) -> Result<Self, Error> {
        Self::read(&Disk, file.as_ref())
    }

    pub(crate) fn read(files: &dyn Files, file: &Path) -> Result<Self, Error> {
        let file = absolute(file);
        let shown = PathBuf::from(crate::report::relative_name(&file));
        let text = crate::project::read_text(files, &file).map_err(Error::file(&shown))?;
        let invalid = |message| Error::Config { path: shown.clone(), message };
        let mut config: Self = match toml::from_str(&text) {
            Ok(config) => config,
            Err(error) if is_evidently_settings(&file, &text) => return Err(invalid(explain(&error, text))),
            Err(_) => return Err(invalid("this file has none of usdlook's settings".into())),
        };
        config.validate().map_err(invalid)?;
        let folder = file.parent().unwrap_or(&file);
        let folders =
            config.map.values_mut().chain(config.shaders.packages.values_mut()).chain(&mut config.search_paths);
        for path in folders.chain(&mut config.check.baseline) {
            *path = normalize(&folder.join(&*path));
        }
        Ok(Self { file: Some(file), ..config })
    }

    /// Resolves `scheme://…` asset paths in `folder`.
    pub fn map_scheme(&mut self, scheme: &str, folder: impl AsRef<Path>) -> &mut Self {
        self.map.insert(scheme.to_owned(), absolute(folder.as_ref()));
        self
    }

    /// Selects a variant, written `/Prim{set=choice}`, over what the layers say.
    pub fn select_variant(&mut self, selection: &str) -> Result<&mut Self, Error> {
        selection.parse::<Selection>().map_err(|error| Error::Usage(error.to_string()))?;
        self.variants.push(selection.to_owned());
        Ok(self)
    }

    /// The folder that patterns are relative to.
    pub(crate) fn root(&self) -> PathBuf {
        self.file.as_deref().and_then(Path::parent).map_or_else(|| absolute(Path::new(".")), Path::to_owned)
    }

    pub(crate) fn error(&self, message: String) -> Error {
        Error::Config {
            path: crate::report::relative_name(self.file.as_deref().unwrap_or(Path::new(CONFIG_FILE))).into(),
            message,
        }
    }

    fn validate(&self) -> Result<(), String> {
        let mut rules = self.rules.keys().chain(self.overrides.iter().flat_map(|entry| entry.rules.keys()));
        rules.try_for_each(|name| crate::check::known_rule(name).map(drop))?;
        self.map.keys().try_for_each(|scheme| check_scheme(scheme))?;
        self.variants.iter().try_for_each(|text| text.parse::<Selection>().map(drop).map_err(|error| error.to_string()))
    }
}

#[cfg(feature = "render")]
impl EngineValue {
    pub(crate) fn numbers(&self) -> &[f64] {
        match self {
            Self::Number(number) => std::slice::from_ref(number),
            Self::Vector(numbers) => numbers,
        }
    }
}

pub(crate) fn check_scheme(scheme: &str) -> Result<(), String> {
    match usdlook_stage::split_scheme(&format!("{scheme}://")) {
        _ if scheme == BUILT_IN_SCHEME => Err(format!("`{scheme}://` is the built-in shaders, and cannot be mapped")),
        Some((name, "")) if name == scheme => Ok(()),
        _ => Err(format!("`{scheme}` is not a scheme; write its name alone, as `studio` for `studio://`")),
    }
}

/// By being no link, or by a setting in it. A link may lead to a private file, which an error must not quote.
fn is_evidently_settings(file: &Path, text: &str) -> bool {
    // In git's index the file may be a link, and that it is none on disk says nothing of other text.
    let is_own_text = || usdlook_asset::read_text(file).is_ok_and(|on_disk| on_disk == text);
    if !file.is_symlink() && is_own_text() {
        return true;
    }
    let schema = schemars::schema_for!(Config);
    let Some(known_keys) = schema.get("properties") else { return false };
    text.lines().any(|line| {
        let key = line.trim_start_matches([' ', '\t', '[']).split(['=', '.', ']']).next().unwrap_or_default();
        known_keys.get(key.trim()).is_some()
    })
}

/// The error with its line, and for an unknown key or word the nearest of those that serde lists.
fn explain(error: &toml::de::Error, text: String) -> String {
    let message = error.message().trim();
    let file = SourceFile::new("", text);
    let start = error.span().map(|span| span.start as u32);
    let line = start.map(|start| file.line_column(start).line);
    let line_text = start.map_or("", |start| file.slice(file.line_span(start)));
    let odd_blank = line_text.chars().find(|c| c.is_whitespace() && !c.is_ascii() || *c == '\u{200b}');
    let note = odd_blank.map(|c| format!("; the line has the invisible character U+{:04X}", u32::from(c)));
    let mut quoted = message.split('`').skip(1).step_by(2);
    let meant = quoted.next().filter(|_| message.starts_with("unknown")).and_then(|word| nearest(word, quoted));
    let place = line.map(|line| format!("line {line}: ")).unwrap_or_default();
    match (meant, message.split_once(", expected")) {
        (Some(meant), Some((unknown, _))) => format!("{place}{unknown}; did you mean `{meant}`?"),
        _ => format!("{place}{message}{}", note.unwrap_or_default()),
    }
}
