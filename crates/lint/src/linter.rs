//! Runs the selected rules on stages and shaders.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use usdlook_diagnostic::{Diagnostic, Location, Names};
use usdlook_material::{Bindings, Library, Node};
use usdlook_schema::{Definition, Schemas};
use usdlook_sdf::{Path, Text, Token};
use usdlook_shader::{ProblemKind, Shader};
use usdlook_stage::{
    Asset, CompositionError, Layer, LayerCache, LayerId, LimitExceeded, LoadError, OpenError, Prim, RejectedLayers,
    Selection, Selections, SharedMap, Stage, StageOptions, UseGraph,
};

use crate::assets::{AssetUse, DoubtfulPaths, Whereabouts};
use crate::context::{Context, Root};
use crate::definitions::Definitions;
use crate::dependents::Dependents;
use crate::fragment::{Fragment, UserStages, material_around};
use crate::libraries::{Libraries, UsedLibraries};
use crate::outlines::Outlines;
use crate::repeats::Repeats;
use crate::rule::{Check, PrimCheck, PropertyCheck};
use crate::rules::{composition_error, unchecked_variants};
use crate::subjects::{BindingUse, Connection, Declared, InputValue, NodeInput};
use crate::surface::Surface;
use crate::walk::network_of;
use crate::{Finding, Profile, Rule, documents, variants};

pub struct Options {
    pub rules: Vec<&'static Rule>,
    /// Some rules are stricter under a later profile.
    pub profile: Profile,
    pub schemas: Arc<Schemas>,
    pub selections: Selections,
    /// Also check each choice that is not selected.
    pub all_variants: bool,
    /// For the file of a root layer, the folders that count as its project's.
    pub project_folders: Box<ProjectFolders>,
}

type ProjectFolders = dyn Fn(&std::path::Path) -> Vec<PathBuf> + Send + Sync;

type IsFor = fn(&Declared) -> bool;
type ValueCheck = for<'s> fn(&Context<'s>, &InputValue<'_, 's>);

/// The checks of the selected rules, by what they look at.
#[derive(Default)]
pub(crate) struct Checks {
    stage: Vec<fn(&Context)>,
    layer: Vec<fn(&Context, &Layer)>,
    pub(crate) arc: Vec<fn(&Context, &CompositionError, Option<Prim>)>,
    pub(crate) prim: Vec<for<'s> fn(&Context<'s>, Prim<'s>)>,
    /// With the prefixes of which the prim must have a property, if any.
    pub(crate) schema: Vec<(Token, Option<&'static [&'static str]>, PrimCheck)>,
    pub(crate) unknown_schema: Vec<for<'s> fn(&Context<'s>, Prim<'s>, &Definition)>,
    pub(crate) property: Vec<(IsFor, PropertyCheck)>,
    pub(crate) binding: Vec<for<'s> fn(&Context<'s>, &BindingUse<'s>)>,
    pub(crate) network: Vec<for<'s> fn(&Context<'s>, &[Connection<'s>])>,
    pub(crate) node: Vec<for<'s> fn(&Context<'s>, &Node<'s>)>,
    pub(crate) input: Vec<for<'s> fn(&Context<'s>, &NodeInput<'_, 's>)>,
    pub(crate) value: Vec<(&'static Rule, ValueCheck)>,
    pub(crate) connection: Vec<for<'s> fn(&Context<'s>, &Connection<'s>)>,
    pub(crate) asset: Vec<for<'s> fn(&Context<'s>, &AssetUse<'s>)>,
    pub(crate) surface: Vec<for<'s> fn(&Context<'s>, &Surface<'_, 's>)>,
    shader: Vec<(ProblemKind, &'static Rule)>,
}

pub struct Linter {
    pub(crate) cache: Arc<LayerCache>,
    pub(crate) library: Arc<Library>,
    pub(crate) checks: Checks,
    pub(crate) definitions: Definitions,
    pub(crate) outlines: Outlines,
    pub(crate) libraries: Libraries,
    /// By a name that is not known, and whether it is applied as an API, the schema that it may have been meant for.
    pub(crate) schema_slips: SharedMap<(Token, bool), Option<Token>>,
    pub(crate) folders: SharedMap<Asset, Arc<Names<String>>>,
    /// By the layer's folder, the authored path and, where that is searched for, the root layer's folder.
    pub(crate) whereabouts: SharedMap<(Token, Text, Option<Token>), Arc<Whereabouts>>,
    pub(crate) doubtful_paths: SharedMap<LayerId, Arc<DoubtfulPaths>>,
    options: Options,
}

impl Linter {
    pub fn new(cache: Arc<LayerCache>, library: Arc<Library>, options: Options) -> Self {
        let mut checks = Checks::default();
        for &rule in &options.rules {
            for &check in rule.checks {
                match check {
                    Check::Stage(check) => checks.stage.push(check),
                    Check::Layer(check) => checks.layer.push(check),
                    Check::Arc(check) => checks.arc.push(check),
                    Check::Prim(check) => checks.prim.push(check),
                    Check::Schema(schema, check) => checks.schema.push((Token::new(schema), None, check)),
                    Check::Having(schema, names, check) => checks.schema.push((Token::new(schema), Some(names), check)),
                    Check::UnknownSchema(check) => checks.unknown_schema.push(check),
                    Check::Property(is_for, check) => checks.property.push((is_for, check)),
                    Check::Binding(check) => checks.binding.push(check),
                    Check::Network(check) => checks.network.push(check),
                    Check::Node(check) => checks.node.push(check),
                    Check::Input(check) => checks.input.push(check),
                    Check::Value(check) => checks.value.push((rule, check)),
                    Check::Connection(check) => checks.connection.push(check),
                    Check::Asset(check) => checks.asset.push(check),
                    Check::Surface(check) => checks.surface.push(check),
                    Check::Shader(kind) => checks.shader.push((kind, rule)),
                }
            }
        }
        // Composition soon needs OpenUSD's schemas, which can be read while the first layer is.
        rayon::spawn(|| _ = usdlook_schema::standard(Token::default()));
        let (definitions, outlines, libraries, schema_slips, folders, whereabouts, doubtful_paths) = Default::default();
        Self {
            cache,
            library,
            checks,
            definitions,
            outlines,
            libraries,
            schema_slips,
            folders,
            whereabouts,
            doubtful_paths,
            options,
        }
    }

    pub(crate) fn schemas(&self) -> &Schemas {
        &self.options.schemas
    }

    pub(crate) fn project_folders(&self, root: &Asset) -> Vec<PathBuf> {
        root.file().map(&self.options.project_folders).unwrap_or_default()
    }

    pub(crate) fn profile(&self) -> Profile {
        self.options.profile
    }

    pub(crate) fn checks_all_variants(&self) -> bool {
        self.options.all_variants
    }

    /// The stage as the rules see it, with every statement that could be read.
    pub fn open(&self, root: &Asset) -> Result<Stage, OpenError> {
        let options = StageOptions { rejected: RejectedLayers::Salvage, selections: self.options.selections.clone() };
        Stage::open_lazy(&self.cache, root, options)
    }

    /// The findings of a root layer and of all that it uses, in no fixed order. One cause may give several, through
    /// different variants.
    ///
    /// Where the findings of many stages go into one report, `place` is this one's in the order of their names. It may
    /// then leave out findings in a shared layer that another stage gives, where the report stays the same for that.
    pub fn check_stage(&self, asset: &Asset, uses: &UseGraph, place: Option<usize>) -> Result<Vec<Finding>, LoadError> {
        let layer = self.cache.load(asset)?;
        let checked = match self.open(asset) {
            Ok(stage) => {
                let stage = Arc::new(stage);
                let checked = self.check_opened(&stage, Fragment { layer: asset, uses }, place);
                // Freeing a big stage takes long, and nothing waits for it.
                rayon::spawn(|| drop(stage));
                checked
            }
            Err(OpenError::Limit(limit)) => Err(limit),
            Err(_) => Ok(Vec::new()),
        };
        // A refusal is reported whatever is selected, because no rule has run.
        Ok(checked.unwrap_or_else(|limit| {
            vec![composition_error::RULE.finding(Diagnostic::new(Location::whole(&layer.source), limit.to_string()))]
        }))
    }

    fn check_opened(
        &self,
        stage: &Arc<Stage>,
        fragment: Fragment,
        place: Option<usize>,
    ) -> Result<Vec<Finding>, LimitExceeded> {
        let (repeats, libraries, project_folders) = (&Repeats::default(), &UsedLibraries::default(), &OnceLock::new());
        let root = Root {
            linter: self,
            fragment,
            trusts_users: false,
            repeats,
            place,
            libraries,
            default_prim: None,
            project_folders,
        };
        let repeats = &Repeats::populate(&root, stage)?;
        let root = Root { repeats, default_prim: stage.default_prim().map(Prim::path), ..root };
        let context = Context::new(&root, stage, Some(&[]));
        // A root layer may name thousands of others, which one thread goes through.
        let check_root_layer = || self.checks.layer.iter().for_each(|check| check(&context, stage.root_layer()));
        let (mut findings, ()) = rayon::join(|| self.check_prims(&root, stage), check_root_layer);
        let trusting = Root { trusts_users: true, ..root };
        if fragment.is_used() && may_excuse_any(&trusting, stage, &findings) {
            findings = self.excuse(&trusting, stage, findings);
        }
        let check_layers = || {
            let layers: Vec<_> = stage.unsorted_layers().collect();
            let others = layers.par_iter().with_min_len(16).filter(|layer| layer.id != stage.root_layer().id);
            others.for_each(|layer| self.checks.layer.iter().for_each(|check| check(&context, layer)));
            layers
        };
        let (layers, ()) = rayon::join(check_layers, || self.checks.stage.iter().for_each(|check| check(&context)));
        stage
            .layer_stack_errors()
            .for_each(|error| self.checks.arc.iter().for_each(|check| check(&context, error, None)));
        documents::report_faults(&context, &layers, &self.options.rules);
        findings.extend(context.take_findings(&[], None));
        // No check of its own gives this note, so it is left out here.
        let is_note_on_variants = |rule: &Rule| rule.name == unchecked_variants::RULE.name;
        if !self.options.rules.iter().any(|rule| is_note_on_variants(rule)) {
            findings.retain(|finding| !is_note_on_variants(finding.rule));
        }
        if let Some(limit) = stage.exceeded() {
            return Err(limit);
        }
        root.note_reported(&findings);
        Ok(findings)
    }

    fn check_prims(&self, root: &Root, stage: &Arc<Stage>) -> Vec<Finding> {
        let context = Context::new(root, stage, None);
        context.walk_below(stage.pseudo_root(), &Bindings::default());
        let mut findings = context.take_findings(&[], None);
        if self.options.all_variants {
            findings.extend(variants::check_unselected(root, stage, context));
        }
        findings
    }

    /// Of the findings that a fragment has `alone`, those that its users cannot make up for, or merely hide.
    fn excuse(&self, trusting: &Root, stage: &Arc<Stage>, alone: Vec<Finding>) -> Vec<Finding> {
        let mut findings = self.check_prims(trusting, stage);
        let inexcusable: FxHashSet<_> = findings.iter().map(Finding::key).collect();
        let dependents = LazyCell::new(|| Dependents::gather(trusting, stage, None));
        let mut users = UserStages::new(self);
        for finding in alone {
            if inexcusable.contains(&finding.key()) {
                continue;
            }
            let material = finding.path.and_then(|path| material_around(stage, path));
            let bound = material.map_or(&[][..], |material| dependents.users_of(material.path()));
            if let Some(reason) = trusting.fragment.reason_to_report(&mut users, stage, &finding, bound) {
                findings.push(finding.note(reason));
            }
        }
        findings
    }

    pub fn check_shader(&self, asset: &Asset) -> Vec<Finding> {
        self.shader_findings(&self.library.shaders().load(asset.to_path())).collect()
    }

    pub(crate) fn shader_findings(&self, shader: &Shader) -> impl Iterator<Item = Finding> + use<> {
        let mut findings = Vec::new();
        for problem in shader.problems.iter().chain(&self.library.shaders().problems_under_flags(shader)) {
            let Some((_, rule)) = self.checks.shader.iter().find(|(kind, _)| *kind == problem.kind) else { continue };
            let finding = rule.finding(problem.diagnostic.clone());
            findings.push(match problem.kind {
                ProblemKind::UncheckedShader => finding.once_for(&problem.diagnostic.message),
                kind => finding.with_severity(crate::shader_severity(kind)),
            });
        }
        findings.into_iter()
    }
}

/// False if each finding shows again when only its own prim is checked, with trust in the fragment's users. That is so
/// for most fragments, and spares them a second check of the whole.
fn may_excuse_any(trusting: &Root, stage: &Stage, findings: &[Finding]) -> bool {
    let mut by_variants: BTreeMap<&[Selection], Vec<(&Finding, Path)>> = BTreeMap::new();
    for finding in findings {
        if let Some(path) = finding.path {
            by_variants.entry(&finding.variants).or_default().push((finding, path.prim_path()));
        }
    }
    by_variants.into_iter().any(|(variants, findings)| {
        let selected = (!variants.is_empty()).then(|| stage.with_selections(variants));
        let stage = selected.as_ref().unwrap_or(stage);
        let prims = findings.iter().filter_map(|&(_, path)| stage.prim(path));
        let scope: FxHashSet<Path> = prims.map(|prim| network_of(prim).unwrap_or(prim).path()).collect();
        let scope = Vec::from_iter(scope);
        let context = Context::new(trusting, stage, Some(&scope));
        context.check_scattered(&scope);
        findings.iter().any(|(finding, _)| !context.has_reported(finding))
    })
}
