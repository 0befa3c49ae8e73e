//! A UsdPreviewSurface that was baked from another surface of its Material: what it holds, and what it was made from.

use rustc_hash::FxHashSet;
use usdlook_sdf::{Text, Token, token};
use usdlook_stage::{Prim, Property, Time};

use crate::digest::DIGITS;
use crate::{Network, PrimReads, context_surface, surface_output};

/// What a bake gave for some of the prims of a Material.
#[derive(Clone, Debug, PartialEq)]
pub struct BakedSurface {
    /// By the names of UsdPreviewSurface's inputs.
    pub inputs: Vec<(&'static str, BakedInput)>,
    /// `None` if all inputs are values.
    pub lookup: Option<BakedLookup>,
    pub opacity: BakedOpacity,
    pub dependence: Dependence,
}

/// What the opacity of a baked surface means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BakedOpacity {
    /// It is 1, or that of glass, which keeps its highlights.
    Plain,
    /// It takes all light away alike.
    Presence,
    /// Each texel is there or not.
    CutOut,
}

impl BakedSurface {
    /// With the names of their inputs.
    pub fn maps(&self) -> impl Iterator<Item = (&'static str, &BakedMap)> {
        self.inputs
            .iter()
            .filter_map(|(name, input)| if let BakedInput::Map(map) = input { Some((*name, map)) } else { None })
    }

    /// The numbers of all its inputs; `None` if it has a map.
    pub fn values(&self) -> Option<impl Iterator<Item = f64>> {
        let numbers = self.inputs.iter().flat_map(|(_, input)| match input {
            BakedInput::Value(numbers) => &numbers[..],
            BakedInput::Map(_) => &[],
        });
        self.lookup.is_none().then_some(numbers.copied())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum BakedInput {
    Value(Vec<f64>),
    Map(BakedMap),
}

/// A texture, whose texels are read as `texel * scale + bias`.
#[derive(Clone, Debug, PartialEq)]
pub struct BakedMap {
    /// The bytes of PNG files, each with its UDIM number if there are tiles.
    pub files: Vec<(Option<u32>, Vec<u8>)>,
    pub is_srgb: bool,
    pub is_grey: bool,
    pub scale: f64,
    pub bias: f64,
}

/// Where the maps are read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BakedLookup {
    /// The primvar of the texture coordinates, without `primvars:`.
    pub primvar: Token,
    pub repeats: bool,
    /// The scale and the translation that take the coordinates into the unit square, if they lie elsewhere.
    pub transform: Option<[[f32; 2]; 2]>,
}

/// What of a prim's geometry a bake holds for. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dependence {
    Nothing,
    Uvs,
    Shape,
    Placement,
}

impl Dependence {
    const ALL: [Self; 4] = [Self::Nothing, Self::Uvs, Self::Shape, Self::Placement];

    pub fn name(self) -> &'static str {
        match self {
            Self::Nothing => "nothing",
            Self::Uvs => "uvs",
            Self::Shape => "shape",
            Self::Placement => "placement",
        }
    }
}

/// The attributes on a baked UsdPreviewSurface that say what it was made from.
#[derive(Clone, Copy)]
pub struct BakeStamp<'s> {
    pub shader: Prim<'s>,
    source: Property<'s>,
}

impl<'s> BakeStamp<'s> {
    /// A `string`: the [digest](crate::Network::source_digest) of the surface that was baked, or only
    /// [its first half](Self::without_images).
    pub fn source_name() -> Token {
        token!("usdlook:bake:source")
    }

    /// A `string[]`: the [digests](crate::PrimReads::digest) of the prims that it was baked on.
    pub fn prims_name() -> Token {
        token!("usdlook:bake:prims")
    }

    /// A `token`: the name of a [`Dependence`].
    pub fn dependence_name() -> Token {
        token!("usdlook:bake:dependsOn")
    }

    /// The half of a source's digest that stays true when its images are stored in other bytes, or its settings are left behind.
    pub fn without_images(digest: &str) -> &str {
        digest.get(..DIGITS).unwrap_or(digest)
    }

    pub fn on(shader: Prim<'s>) -> Option<Self> {
        Some(Self { shader, source: shader.attribute(Self::source_name()).filter(|source| source.has_value())? })
    }

    /// The stamp of the surface that other tools draw.
    pub fn of_material(material: Prim<'s>) -> Option<Self> {
        Self::on(context_surface(material, Token::default())?.shader)
    }

    /// The digest of the surface that was baked, as it is stored.
    pub fn source_digest(self) -> Option<Text> {
        self.source.text(Time::Default)
    }

    fn dependence(self) -> Dependence {
        let stored = self.shader.attribute(Self::dependence_name()).and_then(|stored| stored.token(Time::Default));
        let named = Dependence::ALL.into_iter().find(|known| stored.is_some_and(|stored| stored == known.name()));
        named.unwrap_or(Dependence::Placement)
    }
}

/// A bake, held against the surface that usdlook draws.
pub struct BakeState<'s> {
    /// The baked UsdPreviewSurface.
    pub shader: Prim<'s>,
    /// Whether it was baked from that surface as it is now.
    pub is_of_source: bool,
    prim_digests: FxHashSet<String>,
    reads: PrimReads<'s>,
    dependence: Dependence,
}

impl<'s> BakeState<'s> {
    /// `None` if the network's Material has no bake, or nothing else, or if its other surface is broken.
    pub fn of(network: &Network<'s>) -> Option<Self> {
        if network.surface_output == Some(surface_output("")) {
            return None;
        }
        let stamp = BakeStamp::of_material(network.root)?;
        if network[network.surface()?].prim == stamp.shader {
            return None;
        }
        let prims = stamp.shader.attribute(BakeStamp::prims_name()).and_then(|stored| stored.value(Time::Default));
        let source_digest = network.source_digest().ok()?;
        let fresh = [source_digest.as_str(), BakeStamp::without_images(&source_digest)];
        Some(Self {
            shader: stamp.shader,
            is_of_source: stamp.source_digest().is_some_and(|stored| fresh.contains(&stored.as_str())),
            prim_digests: prims.iter().flat_map(|prims| prims.texts()).map(|digest| digest.as_str().into()).collect(),
            reads: network.prim_reads().ok()?,
            dependence: stamp.dependence(),
        })
    }

    /// Whether other tools draw this gprim or subset as a new bake would have them.
    pub fn is_fresh_on(&self, part: Prim) -> bool {
        self.is_of_source && self.prim_digests.contains(&self.reads.digest(part, self.dependence))
    }
}
