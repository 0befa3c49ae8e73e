//! What changed in the resolved materials of a scene.

mod compare;
pub(crate) mod git;
pub(crate) mod html;
pub(crate) mod markdown;
#[cfg(feature = "render")]
pub(crate) mod pictures;
mod settings;
mod snapshot;
pub(crate) mod text;

use schemars::JsonSchema;
use serde::Serialize;
use usdlook_sdf::Path;

pub(crate) use self::compare::compare;
pub(crate) use self::snapshot::Side;

const DIFF_VERSION: u32 = 1;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Diff {
    /// Of this format. Fields and kinds may be added without a change to it.
    version: u32,
    old: String,
    new: String,
    pub(crate) changes: Vec<Change>,
    /// How many prims at least one change reaches.
    prims: usize,
}

/// One cause, with all that it reaches.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Change {
    kind: Kind,
    /// The parameter or output, after its node: `Surface.roughness`. For a binding, its purpose.
    name: String,
    /// As USDA. Null where there is none.
    old: Option<String>,
    new: Option<String>,
    /// Whether the value is the shader's default, not an authored one.
    old_is_default: bool,
    new_is_default: bool,
    /// Where the new value comes from, relative to the working directory.
    file: Option<String>,
    line: Option<u32>,
    /// The Materials that have the change. None for a binding or instance data.
    materials: Vec<Path>,
    /// How many gprims and subsets it reaches.
    prims: usize,
    /// The first few of them.
    examples: Vec<Path>,
    /// What shows the change, before and after.
    #[serde(skip)]
    subjects: [Option<Subject>; 2],
    /// The greatest that the reached prims have, so that a ball shows what instance data brings out.
    #[serde(skip)]
    instance_data: [[f32; 4]; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    /// A whole Material was added or removed.
    Material,
    Binding,
    /// A node was added or removed, or has another shader or other code.
    Shader,
    Connection,
    Value,
    /// Another file, or other bytes in it.
    Texture,
    InstanceData,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Material(Path),
    Prim(Path),
}

/// PNG files, in the order before, after, difference. A side that lacks the subject has none.
pub(crate) type Pictures = [Option<Vec<u8>>; 3];

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Kind {
    fn word(self) -> &'static str {
        match self {
            Self::Material => "material",
            Self::Binding => "binding",
            Self::Shader => "shader",
            Self::Connection => "connection",
            Self::Value => "value",
            Self::Texture => "texture",
            Self::InstanceData => "instance data",
        }
    }
}

impl Diff {
    fn summary(&self) -> String {
        match self.changes.len() {
            0 => "no material changed".into(),
            count => format!("{}, reaching {}", counted(count, "change"), counted(self.prims, "prim")),
        }
    }

    /// The runs of changes that are about the same materials or prims.
    pub(crate) fn sections(&self) -> impl Iterator<Item = &[Change]> {
        self.changes.chunk_by(|a, b| a.subjects == b.subjects && a.materials == b.materials && a.prims == b.prims)
    }
}

impl Change {
    /// The first material or prim, and how many more there are.
    fn heading(&self) -> (String, String) {
        let (first, count, noun) = match self.materials.first() {
            Some(material) => (Some(material), self.materials.len(), "more material"),
            None => (self.examples.first(), self.prims, "more prim"),
        };
        let more = if count > 1 { format!(" and {}", counted(count - 1, noun)) } else { String::new() };
        (first.map(Path::to_string).unwrap_or_default(), more)
    }

    /// The old and the new value, short enough to read.
    fn values(&self) -> [String; 2] {
        const LONGEST: usize = 120;
        [(&self.old, self.old_is_default), (&self.new, self.new_is_default)].map(|(value, is_default)| {
            let value = value.as_deref().unwrap_or("none");
            let shown = &value[..value.floor_char_boundary(LONGEST)];
            [shown, if shown.len() < value.len() { "…" } else { "" }, if is_default { " (default)" } else { "" }]
                .concat()
        })
    }

    fn place(&self) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        self.file.as_ref().map(|file| format!("{file}{line}")).unwrap_or_default()
    }
}
