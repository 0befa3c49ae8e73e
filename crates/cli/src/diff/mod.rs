//! What changed in the resolved materials of a scene.

mod compare;
#[cfg(feature = "render")]
mod confinement;
mod gather;
pub(crate) mod html;
pub(crate) mod markdown;
#[cfg(feature = "render")]
pub(crate) mod pictures;
mod primvars;
mod settings;
mod snapshot;
pub(crate) mod text;
mod variants;

use schemars::JsonSchema;
use serde::Serialize;
use usdlook_sdf::Path;
use usdlook_stage::Selection;

use self::compare::Comparer;
use self::gather::Gathered;
pub(crate) use self::snapshot::Side;
use self::snapshot::Snapshot;
use crate::config::VariantMode;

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
    /// Selections that show the change, each as `/Prim{set=choice}`. Absent if it shows as the scene is selected.
    #[serde(default, skip_serializing_if = "Vec::is_empty", serialize_with = "spell_selections")]
    #[schemars(with = "Vec<String>")]
    variants: Vec<Selection>,
    /// The Materials that have the change. None for a binding, a primvar or instance data.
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
    instance_data: InstanceData,
}

type InstanceData = [[f32; 4]; usdlook_edit::INSTANCE_LANES];

fn spell_selections<S: serde::Serializer>(selections: &[Selection], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(selections.iter().map(Selection::to_string))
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
    /// A primvar that the prim's material reads was added, removed or changed.
    Primvar,
    /// A choice with a look of its own was added or removed.
    Variant,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Material(Path),
    Prim(Path),
}

/// One row of the page.
#[cfg_attr(not(feature = "render"), allow(dead_code))]
pub(crate) struct Pictures {
    material: Option<Path>,
    /// PNG files, in the order before, after, difference. A side that lacks the subject has none.
    files: [Option<Vec<u8>>; 3],
}

pub(crate) fn compare(old: &Side, new: &Side, mode: VariantMode) -> Diff {
    let comparer = Comparer::new([old, new]);
    let (before, after) = rayon::join(
        || Snapshot::of(old.stage.as_ref(), Path::root()),
        || Snapshot::of(new.stage.as_ref(), Path::root()),
    );
    let (selected, mut gathered) = (comparer.compare([&before, &after]), Gathered::default());
    selected.found.iter().for_each(|found| gathered.add(found, &[]));
    if mode == VariantMode::All {
        variants::compare_unselected(&comparer, [old, new], [&before, &after], &selected, &mut gathered);
    }
    let (old, new, prims) = (old.name.clone(), new.name.clone(), gathered.prims());
    Diff { version: DIFF_VERSION, old, new, changes: gathered.changes, prims }
}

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
            Self::Primvar => "primvar",
            Self::Variant => "variant",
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
        self.changes.chunk_by(|a, b| {
            (a.subjects, &a.materials, a.prims, &a.variants) == (b.subjects, &b.materials, b.prims, &b.variants)
        })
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

    /// ` with ` and the selections that show the change, as `quote` writes them; nothing if it needs none.
    fn condition(&self, quote: impl Fn(&str) -> String) -> String {
        let selections: Vec<String> = self.variants.iter().map(|selection| quote(&selection.to_string())).collect();
        if selections.is_empty() { String::new() } else { format!(" with {}", selections.join(" and ")) }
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
