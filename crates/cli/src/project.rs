//! Settings, with the layers and shaders that have been read under them.

use std::path::Path;
use std::sync::Arc;

use usdlook_diagnostic::{Severity, nearest};
use usdlook_material::Library;
use usdlook_shader::ShaderOptions;
use usdlook_stage::{
    Asset, CompositionErrorKind, Disk, Files, Layer, LayerCache, LoadError, OpenError, Prim, Resolver, Selection,
    Stage, StageOptions,
};

use crate::report::relative_name;
use crate::{Config, Error, Finding};

/// For settings and baselines, which may be links to a device that never ends.
const MAX_TEXT_BYTES: u64 = 256 << 20;

/// Reads each layer and shader once. Make a new one to see changes on disk.
pub struct Project {
    pub(crate) config: Config,
    pub(crate) cache: Arc<LayerCache>,
    pub(crate) library: Arc<Library>,
}

impl Project {
    pub fn new(config: Config) -> Self {
        // What a killed edit left half written must not be read.
        usdlook_asset::recover();
        Self::over(config, Arc::new(Disk))
    }

    /// A project whose files are not those on disk, such as a git revision's.
    pub(crate) fn over(config: Config, files: Arc<dyn Files>) -> Self {
        let mut resolver = Resolver::new(files);
        config.map.iter().for_each(|(scheme, folder)| resolver.map_scheme(scheme, folder.clone()));
        config.search_paths.iter().for_each(|folder| resolver.add_search_path(folder.clone()));
        let cache = LayerCache::new(resolver);
        let options =
            ShaderOptions { packages: config.shaders.packages.clone(), features: config.shaders.features.clone() };
        let library = Arc::new(Library::new(cache.resolver(), options, config.shaders.texture_aliases.clone()));
        Self { config, cache, library }
    }

    pub(crate) fn files(&self) -> &dyn Files {
        &**self.cache.resolver().files()
    }

    pub(crate) fn stage_options(&self) -> StageOptions {
        let selections = self.config.variants.iter().filter_map(|text| text.parse::<Selection>().ok()).collect();
        StageOptions { selections, ..StageOptions::default() }
    }

    /// The scene as other USD tools see it, with prims composed as they are asked for.
    pub(crate) fn open_lazy(&self, scene: &Path) -> Result<Stage, Error> {
        Stage::open_lazy(&self.cache, &Asset::from_path(scene), self.stage_options())
            .map_err(|error| not_opened(scene, error))
    }

    /// The scene as other USD tools see it, with every prim composed.
    pub(crate) fn open(&self, scene: &Path) -> Result<Stage, Error> {
        Stage::open(&self.cache, &Asset::from_path(scene), self.stage_options())
            .map_err(|error| not_opened(scene, error))
    }
}

/// A text file of the project, such as its settings, in any encoding that [`usdlook_asset::decode_text`] knows.
pub(crate) fn read_text(files: &dyn Files, file: &Path) -> std::io::Result<String> {
    let bytes = files.read(&usdlook_stage::absolute(file), MAX_TEXT_BYTES + 1)?;
    if bytes.len() as u64 > MAX_TEXT_BYTES {
        return Err(std::io::Error::other(format!(
            "the file is larger than the limit of {} MiB",
            MAX_TEXT_BYTES >> 20
        )));
    }
    let text = std::io::read_to_string(usdlook_asset::decode_text(&bytes[..]))?;
    if text.contains('\0') {
        return Err(std::io::Error::other(
            "the file is not text, or is UTF-16 without a byte-order mark; save it as UTF-8",
        ));
    }
    Ok(text)
}

/// Writes a picture or a report, but never over a file that it was made from.
pub(crate) fn write_output(file: &Path, bytes: &[u8], sources: &[&Resolver]) -> Result<(), Error> {
    let is_source_code = file.exists() && crate::commands::is_shader_file(file);
    if is_source_code || sources.iter().any(|resolver| resolver.has_found(file)) {
        return Err(Error::Usage(format!(
            "{} is an input, so it is left as it is; name another output",
            file.display()
        )));
    }
    usdlook_asset::write_output(file, bytes).map_err(Error::file(file))
}

pub(crate) fn not_opened(scene: &Path, error: OpenError) -> Error {
    let name = scene.display();
    match error {
        OpenError::Load(LoadError::Missing) if scene.is_dir() => {
            Error::Usage(format!("{name} is a folder, not a USD file"))
        }
        OpenError::Load(error) => Error::Usage(format!("{name}: {error}")),
        OpenError::Rejected(layer) => {
            Error::Input { message: format!("USD cannot read {name}"), findings: syntax_findings(&layer).collect() }
        }
        OpenError::Limit(limit) => Error::input(format!("{name}: {limit}")),
    }
}

fn syntax_findings(layer: &Layer) -> impl Iterator<Item = Finding> {
    layer.errors.iter().map(|error| Finding::new("syntax-error", Severity::Error, &error.diagnostic))
}

/// What a fully composed stage lacks: the arcs that failed, and the layers that USD cannot read.
pub(crate) fn composition_findings(stage: &Stage) -> Vec<Finding> {
    let mut findings = Vec::new();
    for error in stage.errors() {
        let (rule, severity) = match &error.kind {
            CompositionErrorKind::MissingLayer { .. } | CompositionErrorKind::UnmappedScheme(_) => {
                ("missing-asset", Severity::Error)
            }
            CompositionErrorKind::ForeignFormat(_) => ("unchecked-shader", Severity::Info),
            _ => ("composition-error", Severity::Error),
        };
        let mut finding = Finding::new(rule, severity, &error.diagnostic);
        match &error.kind {
            CompositionErrorKind::RejectedLayer(layer) => findings.extend(syntax_findings(layer).take(1)),
            CompositionErrorKind::UnmappedScheme(scheme) => finding.help = Some(format!("add `--map {scheme}=DIR`")),
            _ => {}
        }
        findings.push(finding);
    }
    let mut seen = std::collections::HashSet::new();
    findings.retain(|finding| seen.insert((finding.file.clone(), finding.line, finding.message.clone())));
    findings
}

/// The prim that a user names, or an error that says how far the path led.
pub(crate) fn find_prim<'s>(stage: &'s Stage, text: &str) -> Result<Prim<'s>, Error> {
    let trimmed = if text == "/" { text } else { text.trim_end_matches('/') };
    let path = usdlook_sdf::Path::parse_from(usdlook_sdf::Path::root(), trimmed)
        .map_err(|error| Error::Usage(format!("`{text}` is not a prim path: {error}")))?;
    stage.prim(path).ok_or_else(|| {
        let mut line = path.ancestors().zip(path.ancestors().skip(1));
        let meant = line.find_map(|(lost, parent)| Some((lost, stage.prim(parent)?))).and_then(|(lost, parent)| {
            let sibling = nearest(&lost.name(), parent.children().map(Prim::name))?;
            path.replace_prefix(lost, parent.path().child(sibling))
        });
        let hint = meant.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default();
        Error::Usage(format!("{} has no prim `{path}`{hint}", relative_name(&stage.root_layer().asset.to_path())))
    })
}

/// Fails unless the stage has the prim, the set and the choice.
pub(crate) fn check_selection(stage: &Stage, selection: Selection) -> Result<(), Error> {
    let sets = find_prim(stage, &selection.prim.to_string())?.variant_sets();
    let listed = |names: Vec<usdlook_sdf::Token>| match names.is_empty() {
        true => "none".to_owned(),
        false => names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", "),
    };
    let Some(set) = sets.iter().find(|set| set.name == selection.set) else {
        let names = listed(sets.iter().map(|set| set.name).collect());
        return Err(Error::Usage(format!(
            "`{}` has no variant set `{}`; it has {names}",
            selection.prim, selection.set
        )));
    };
    if selection.choice.is_empty() || set.choices().contains(&selection.choice) {
        return Ok(());
    }
    Err(Error::Usage(format!(
        "`{}` has no choice `{}`; it has {}",
        selection.set,
        selection.choice,
        listed(set.choices())
    )))
}
