use std::path::{Path, PathBuf};
use std::sync::Arc;

use usdlook_diagnostic::{Diagnostic, SourceFile};

use crate::Schema;

/// All that is known of one shader file. Loading never fails: what went wrong is in `problems`.
#[derive(Debug)]
pub struct Shader {
    pub source: Arc<SourceFile>,
    /// `None` when the parameters cannot be known; a problem then says why.
    pub schema: Option<Schema>,
    /// `None` when the file does not parse. A module that others import has neither stage.
    pub stages: Option<Stages>,
    /// `None` unless the whole body links and validates.
    pub program: Option<Program>,
    pub problems: Vec<Problem>,
    /// The files that were read, the shader's own first. Embedded modules are left out.
    pub dependencies: Vec<PathBuf>,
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
        }
    }

    pub(crate) fn at(self, diagnostic: Diagnostic) -> Problem {
        Problem { kind: self, diagnostic }
    }
}

impl Shader {
    pub(crate) fn new(source: Arc<SourceFile>) -> Self {
        let (problems, dependencies) = Default::default();
        Self { source, schema: None, stages: None, program: None, problems, dependencies, fingerprint: 0 }
    }

    /// The file's path, or `usdlook://NAME` for a built-in shader.
    pub fn path(&self) -> &Path {
        self.source.path()
    }

    /// The file's name without its folder, for messages.
    pub fn name(&self) -> String {
        self.path().file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The problem that keeps the shader from being drawn, if one does.
    pub fn blocker(&self) -> Option<&Problem> {
        use ProblemKind::{ShaderError, TextureBudget, UncheckedShader, UnsupportedField};
        let first = |kind| self.problems.iter().find(|problem| problem.kind == kind);
        let incomplete = self.program.is_none() || self.schema.is_none();
        [ShaderError, UnsupportedField, TextureBudget]
            .into_iter()
            .find_map(first)
            .or_else(|| first(UncheckedShader).filter(|_| incomplete))
    }
}
