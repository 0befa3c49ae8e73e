use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use usdlook_asset::ChangedFiles;
use usdlook_diagnostic::{Diagnostic, Location, SourceFile};

use crate::modules::linked_name;
use crate::sought::Sought;
use crate::{Embedding, EntryPoint, Schema};

/// One compilation of one shader. No two of a process have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShaderId(u64);

/// All that is known of one shader file. Loading never fails: what went wrong is in `problems`.
#[derive(Debug)]
pub struct Shader {
    pub id: ShaderId,
    pub source: Arc<SourceFile>,
    /// Its file, or the string of a layer that holds it.
    pub location: Location,
    pub(crate) embedding: Option<Embedding>,
    /// `None` when the parameters cannot be known; a problem then says why.
    pub schema: Option<Schema>,
    /// `None` when the file does not parse. A module that others import has neither stage.
    pub stages: Option<Stages>,
    /// `None` unless the whole body links and validates.
    pub program: Option<Arc<Program>>,
    /// `None` without a program, a schema or such a stage.
    pub(crate) fragment_entry: Option<EntryPoint>,
    pub(crate) vertex_entry: Option<EntryPoint>,
    /// The flags that its conditions ask about.
    pub(crate) flags: BTreeSet<String>,
    pub problems: Vec<Problem>,
    /// The files that were read, the shader's own first. Embedded modules are left out.
    pub dependencies: Vec<PathBuf>,
    /// Where its imports were looked for. A file that appears there may change where one leads.
    pub(crate) sought: Sought,
    /// Equal for shaders made of the same text.
    pub fingerprint: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stages {
    pub vertex: bool,
    pub fragment: bool,
}

/// A shader linked into one valid module.
#[derive(Debug)]
pub struct Program {
    pub wgsl: String,
    pub module: naga::Module,
    pub info: naga::valid::ModuleInfo,
    /// Whether it has a loop other than those of the built-in modules, which are known to end.
    pub has_own_loops: bool,
    /// The built-in modules that it imports, each with the number that its linked names end in.
    pub(crate) builtin_modules: Vec<(usize, PathBuf)>,
}

impl Program {
    /// The linked name of `item` in a built-in module such as `usdlook/lighting.wesl`, if that module is imported.
    pub(crate) fn builtin_name(&self, module: &str, item: &str) -> Option<String> {
        let (index, _) = self.builtin_modules.iter().find(|(_, path)| path.ends_with(module))?;
        Some(linked_name(item, *index))
    }

    /// What a built-in module calls the declaration with this linked name; `None` for any other declaration.
    pub(crate) fn builtin_item<'a>(&self, linked: &'a str) -> Option<&'a str> {
        self.builtin_modules.iter().find_map(|(index, _)| linked.strip_suffix(&linked_name("", *index)))
    }

    /// Whether it reads `primvars:instanceData` through `instance_data`.
    pub fn reads_instance_data(&self) -> bool {
        let name = self.builtin_name("usdlook/instance.wesl", "instance_data");
        name.is_some() && self.module.functions.iter().any(|(_, function)| function.name == name)
    }
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub kind: ProblemKind,
    pub diagnostic: Diagnostic,
}

/// One for each rule that a shader can break by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProblemKind {
    ShaderError,
    UncheckedShader,
    BadAnnotation,
    UnsupportedField,
    BlockOverflow,
    MissingDefault,
    DefaultOutOfRange,
    EngineField,
    TextureBudget,
    MissingEntryPoint,
    VertexAbi,
    /// It is valid, but needs what the renderer cannot supply.
    Undrawable,
    /// It is drawn, but a vertex input reads zero.
    UnsuppliedInput,
    /// It is drawn only on a device that has `f16`.
    NeedsHalfFloats,
}

impl ProblemKind {
    pub fn rule(self) -> &'static str {
        match self {
            Self::ShaderError => "shader-error",
            Self::UncheckedShader => "unchecked-shader",
            Self::BadAnnotation => "bad-annotation",
            Self::UnsupportedField => "unsupported-field",
            Self::BlockOverflow => "block-overflow",
            Self::MissingDefault => "missing-default",
            Self::DefaultOutOfRange => "out-of-range",
            Self::EngineField => "engine-field",
            Self::TextureBudget => "texture-budget",
            Self::MissingEntryPoint => "missing-entry-point",
            Self::VertexAbi => "vertex-abi",
            Self::Undrawable | Self::UnsuppliedInput | Self::NeedsHalfFloats => "undrawable-shader",
        }
    }

    pub(crate) fn at(self, diagnostic: Diagnostic) -> Problem {
        Problem { kind: self, diagnostic }
    }
}

impl Shader {
    pub(crate) fn new(source: Arc<SourceFile>) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self {
            id: ShaderId(COUNT.fetch_add(1, Ordering::Relaxed)),
            location: Location::whole(&source),
            source,
            embedding: None,
            schema: None,
            stages: None,
            program: None,
            fragment_entry: None,
            vertex_entry: None,
            flags: BTreeSet::new(),
            problems: Vec::new(),
            dependencies: Vec::new(),
            sought: Sought::default(),
            fingerprint: 0,
        }
    }

    /// Whether the change, arrival or removal of these files may alter the shader as it is compiled.
    pub(crate) fn is_changed_by(&self, changed: &ChangedFiles) -> bool {
        self.dependencies.iter().any(|file| changed.covers(file)) || self.sought.is_changed_by(changed)
    }

    /// Whether its code depends on the flags of its library.
    pub fn has_flags(&self) -> bool {
        !self.flags.is_empty()
    }

    /// Whether it is a string in a layer, rather than a file.
    pub fn is_embedded(&self) -> bool {
        self.embedding.is_some()
    }

    /// What is drawn as zero, though the rest of the shader is drawn as it is meant.
    pub fn zeroed_inputs(&self) -> impl Iterator<Item = &Diagnostic> {
        let reads_zero = |kind| matches!(kind, ProblemKind::BlockOverflow | ProblemKind::UnsuppliedInput);
        self.problems.iter().filter(move |problem| reads_zero(problem.kind)).map(|problem| &problem.diagnostic)
    }

    /// The file's path, or `usdlook://NAME` for a built-in shader.
    pub fn path(&self) -> &Path {
        self.source.path()
    }

    /// The file's name without its folder, for messages.
    pub fn name(&self) -> String {
        if self.is_embedded() {
            return "sourceCode".into();
        }
        self.path().file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The problem that keeps the shader from being drawn, if one does.
    pub fn blocker(&self) -> Option<&Problem> {
        use ProblemKind::{ShaderError, TextureBudget, UncheckedShader, Undrawable, UnsupportedField};
        let first = |kind| self.problems.iter().find(|problem| problem.kind == kind);
        let gravest = [ShaderError, UnsupportedField, TextureBudget, Undrawable].into_iter().find_map(first);
        let is_complete = self.program.is_some() && self.schema.is_some();
        if is_complete { gravest } else { gravest.or(first(UncheckedShader)) }
    }
}
