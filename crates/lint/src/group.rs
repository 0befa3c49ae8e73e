//! The groups that rules belong to, and the profiles that turn them on.

/// The subject of a rule. `--select`, `--ignore`, the settings and comments take its name for all its rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Files,
    Composition,
    Metadata,
    Packages,
    Schemas,
    Geometry,
    Skeletons,
    Physics,
    Materials,
    Shaders,
}

impl Group {
    pub const ALL: [Self; 10] = [
        Self::Files,
        Self::Composition,
        Self::Metadata,
        Self::Packages,
        Self::Schemas,
        Self::Geometry,
        Self::Skeletons,
        Self::Physics,
        Self::Materials,
        Self::Shaders,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Files => "files",
            Self::Composition => "composition",
            Self::Metadata => "metadata",
            Self::Packages => "packages",
            Self::Schemas => "schemas",
            Self::Geometry => "geometry",
            Self::Skeletons => "skeletons",
            Self::Physics => "physics",
            Self::Materials => "materials",
            Self::Shaders => "shaders",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|group| group.name() == name)
    }
}

/// How much is asked of a stage. Each profile has all the rules of the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Profile {
    /// What is a fault in any layer.
    #[default]
    Default,
    /// What an asset needs before others use it.
    Publish,
    /// What Apple's Quick Look needs.
    Arkit,
}

impl Profile {
    pub const ALL: [Self; 3] = [Self::Default, Self::Publish, Self::Arkit];

    pub fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Publish => "publish",
            Self::Arkit => "arkit",
        }
    }
}
