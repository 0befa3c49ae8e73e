//! The primvar that a prim has under a name, its own or an ancestor's, and whether it fits the prim.

use usdlook_sdf::{Field, Role, Scalar, Text, Token, Value, ValueForm, ValueRef, token};
use usdlook_stage::{Prim, Property, Time, ValueSource};

use crate::curves::varying_count;
use crate::error::Result;
use crate::topology::{Corner, check_faces, worst_index};
use crate::values::{decode, ints, tuples};
use crate::{Array, GeomFault, PrimAt, PrimvarValues};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Interpolation {
    Constant,
    Uniform,
    Vertex,
    /// Linear where `Vertex` follows a subdivided surface or a cubic curve.
    Varying,
    FaceVarying,
}

/// The tokens of `interpolation`, with what each means.
pub const INTERPOLATIONS: [(&str, Interpolation); 5] = [
    ("constant", Interpolation::Constant),
    ("uniform", Interpolation::Uniform),
    ("vertex", Interpolation::Vertex),
    ("varying", Interpolation::Varying),
    ("faceVarying", Interpolation::FaceVarying),
];

impl Interpolation {
    /// What has one element each, in words.
    pub fn element_name(self) -> &'static str {
        match self {
            Self::Constant => "prim",
            Self::Uniform => "face",
            Self::Vertex | Self::Varying => "point",
            Self::FaceVarying => "corner",
        }
    }
}

/// How many elements a primvar with this `interpolation` needs on a prim that has points. `None` on any other prim,
/// and where that cannot be told: the attributes are absent, or readers count differently.
pub fn element_count(at: PrimAt, interpolation: &str) -> Option<usize> {
    let length = |name| at.prim.attribute(name)?.len(at.time);
    match (at.prim.schema_type().as_str(), interpolation) {
        _ if !at.prim.is_a(token!("PointBased")) => None,
        (_, "constant") | ("Points", "uniform") => Some(1),
        (_, "vertex") | ("Mesh" | "HermiteCurves", "varying") | ("Points", _) => length(token!("points")),
        ("Mesh", "uniform") => length(token!("faceVertexCounts")),
        ("Mesh", _) => length(token!("faceVertexIndices")),
        ("BasisCurves" | "NurbsCurves" | "HermiteCurves", "uniform") => length(token!("curveVertexCounts")),
        ("BasisCurves", _) => varying_count(at),
        _ => None,
    }
}

/// How a primvar fails to fit its prim or its own indices. The text follows the name of the attribute that is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Misfit {
    #[error("has the index {index}, but there are {count} values")]
    Index { index: i64, count: usize },
    #[error("has {found} elements, but its interpolation needs {expected}")]
    Count { found: usize, expected: usize },
}

impl Misfit {
    /// `values` and `elements` count whole elements.
    pub(crate) fn find(values: usize, indices: Option<&[i64]>, elements: usize) -> Option<Self> {
        if let Some(index) = indices.and_then(worst_index)
            && index as u64 >= values as u64
        {
            return Some(Self::Index { index, count: values });
        }
        let found = indices.map_or(values, <[i64]>::len);
        (found != elements).then_some(Self::Count { found, expected: elements })
    }

    /// Spare elements are ignored, as they are by Storm.
    pub fn is_drawable(self) -> bool {
        matches!(self, Self::Count { found, expected } if found > expected)
    }
}

/// A `primvars:` attribute, or the `normals` of a mesh.
#[derive(Clone, Copy)]
pub struct Primvar<'s> {
    pub attribute: Property<'s>,
}

/// All that a primvar's values are read from. Two are equal when they give the same values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PrimvarSource<'s> {
    pub values: Array<'s>,
    pub indices: Option<Array<'s>>,
    pub interpolation: Interpolation,
    /// How many values make one element.
    pub element_size: usize,
}

impl<'s> Primvar<'s> {
    /// `attribute_name` starts with `primvars:`. Only a constant primvar is inherited, and the nearest decides.
    pub fn find(prim: Prim<'s>, attribute_name: Token) -> Option<Self> {
        let nearest = prim.ancestors().find_map(|prim| Self::own(prim, attribute_name))?;
        (nearest.attribute.prim == prim || nearest.is_constant()).then_some(nearest)
    }

    /// The prim's own, if it has a value.
    pub fn own(prim: Prim<'s>, attribute_name: Token) -> Option<Self> {
        let attribute = prim.attribute(attribute_name)?;
        attribute.has_value().then_some(Self { attribute })
    }

    /// As authored. Unlike a primvar, plain `normals` and `widths` have a value for each point unless they say otherwise.
    pub fn interpolation_token(self) -> Token {
        let is_plain = [token!("normals"), token!("widths")].contains(&self.attribute.name());
        let unset = if is_plain { token!("vertex") } else { token!("constant") };
        self.attribute.text_metadata(token!("interpolation")).unwrap_or(unset)
    }

    /// `None` for a token that USD does not know.
    pub fn interpolation(self) -> Option<Interpolation> {
        let authored = self.interpolation_token();
        INTERPOLATIONS.iter().find(|&&(name, _)| authored == name).map(|&(_, interpolation)| interpolation)
    }

    pub fn is_constant(self) -> bool {
        self.interpolation().is_none_or(|interpolation| interpolation == Interpolation::Constant)
    }

    pub fn indices(self) -> Option<Property<'s>> {
        let name = self.attribute.name();
        let is_named = |other: Token| other.len() > name.len() && other.strip_suffix(":indices") == Some(name.as_str());
        // Making the name would intern it, and most primvars have no indices.
        for opinion in self.attribute.prim.opinions() {
            if let Some(spec) = opinion.spec.properties.iter().find(|spec| is_named(spec.name)) {
                return self.attribute.prim.property(spec.name).filter(|indices| indices.has_value());
            }
        }
        None
    }

    /// Whether it is seen at a glance to have one value for each element of `mesh`, at all times. False says nothing.
    /// Most primvars are such: in one spec, not animated, not indexed, and with no metadata but their interpolation.
    pub fn fits_plainly(self, mesh: Prim) -> bool {
        let still_length = |array: Property| match array.resolve(Time::EARLIEST)?.source {
            ValueSource::Default(ValueRef { form: ValueForm::Typed(_), len, .. }) => Some(len),
            _ => None,
        };
        let [Field { name, value: Value::Typed(interpolation), .. }] = &*self.attribute.strongest.spec.metadata else {
            return false;
        };
        let counted = match interpolation.texts().first().map(Text::as_str) {
            Some("uniform") => token!("faceVertexCounts"),
            Some("vertex" | "varying") => token!("points"),
            Some("faceVarying") => token!("faceVertexIndices"),
            _ => return false,
        };
        let Some(length) = still_length(self.attribute) else { return false };
        *name == token!("interpolation")
            && mesh.is_a(token!("Mesh"))
            && mesh.attribute(counted).and_then(still_length) == Some(length)
            && self.attribute.opinions().nth(1).is_none()
            && self.indices().is_none()
    }

    /// `None` unless it holds numbers at `time`. Like an empty array, any other value counts as absent.
    pub(crate) fn numbers(self, time: Time) -> Option<PrimvarSource<'s>> {
        let scalar = self.attribute.ty()?.scalar;
        let is_number = scalar.is_real() || scalar.is_integer() || scalar == Scalar::Bool;
        if is_number && self.attribute.len(time)? > 0 { self.source() } else { None }
    }

    /// `None` without a value.
    pub fn source(self) -> Option<PrimvarSource<'s>> {
        let size = self.attribute.metadata(token!("elementSize")).and_then(|(field, _)| field.value.typed()?.as_int());
        Some(PrimvarSource {
            values: Array::new(self.attribute)?,
            indices: self.indices().and_then(Array::new),
            interpolation: self.interpolation().unwrap_or(Interpolation::Constant),
            element_size: size.and_then(|size| usize::try_from(size).ok()).unwrap_or(1).max(1),
        })
    }
}

impl<'s> PrimvarSource<'s> {
    /// An array with one value for each point, as a primvar.
    pub fn by_point(values: Array<'s>) -> Self {
        Self { values, indices: None, interpolation: Interpolation::Vertex, element_size: 1 }
    }

    /// The attribute whose length must suit the interpolation.
    pub fn counted(self) -> Property<'s> {
        self.indices.unwrap_or(self.values).attribute
    }

    /// How it fails to give `elements` elements. Only the indices are decoded for this.
    pub fn misfit(self, elements: usize, time: Time) -> Option<Misfit> {
        let values = self.values.attribute.len(time)?;
        match self.indices.and_then(|indices| indices.attribute.value(time)) {
            Some(indices) => Misfit::find(values / self.element_size, Some(indices.ints()), elements),
            None => Misfit::find(values, None, elements.saturating_mul(self.element_size)),
        }
    }

    /// The first value of each element; `None` for an empty array, which counts as absent.
    pub(crate) fn read<const N: usize>(self, time: Time) -> Result<'s, Option<PrimvarValues<N>>> {
        let Some(decoded) = self.values.decode(time)? else { return Ok(None) };
        let values: Vec<[f32; N]> = tuples(&decoded).chunks_exact(self.element_size).map(|first| first[0]).collect();
        if values.is_empty() {
            return Ok(None);
        }
        let indices = decode(self.indices, time)?.map(|indices| indices.ints().to_vec());
        Ok(Some(PrimvarValues { name: self.counted().name(), values, indices, interpolation: self.interpolation }))
    }

    /// All values, with the indices applied.
    pub fn flattened<const N: usize>(self, time: Time) -> Result<'s, Vec<[f32; N]>> {
        let values = self.values.decode(time)?.as_ref().map(tuples).unwrap_or_default();
        let indices = decode(self.indices, time)?;
        if indices.is_none() || values.is_empty() {
            return Ok(values);
        }
        let (indices, size) = (ints(&indices), self.element_size);
        if let Some(misfit) = Misfit::find(values.len() / size, Some(indices), indices.len()) {
            return Err(GeomFault::Primvar(self.counted().name(), misfit).at(self.counted()));
        }
        Ok(indices.iter().flat_map(|&index| &values[index as usize * size..][..size]).copied().collect())
    }

    /// Calls `visit` with each face of `mesh` and the values at its corners, as far as the primvar has any.
    pub fn for_each_face<const N: usize>(self, mesh: Prim, time: Time, mut visit: impl FnMut(usize, &[[f32; N]])) {
        let Ok(Some(primvar)) = self.read::<N>(time) else { return };
        let at = PrimAt { prim: mesh, time };
        let (counts, points) = (at.authored(token!("faceVertexCounts")), at.authored(token!("faceVertexIndices")));
        if check_faces(ints(&counts), ints(&points).len()).is_err() {
            return;
        }
        let mut corners = ints(&points).iter().enumerate();
        let mut values = Vec::new();
        for (face, &count) in ints(&counts).iter().enumerate() {
            values.clear();
            for (index, &point) in corners.by_ref().take(count as usize) {
                values.extend(primvar.at(Corner { face, point: point as usize, index }));
            }
            visit(face, &values);
        }
    }

    pub fn first<const N: usize>(self, time: Time) -> Option<[f32; N]> {
        self.flattened(time).ok()?.first().copied()
    }
}

/// The name, without `primvars:`, of the first texture coordinates of a gprim, or of the one that holds a subset.
pub fn first_uv_name(part: Prim) -> Option<Token> {
    let gprim = part.ancestors().take(2).find(|prim| prim.is_gprim())?;
    Some(Token::new(uv_sets(gprim)[0]?.attribute.name().strip_prefix("primvars:")?))
}

/// The texture coordinates that a WESL shader gets: `st` and `st1`, or else the other sets by name.
pub fn uv_sets(gprim: Prim<'_>) -> [Option<Primvar<'_>>; 2] {
    const PREFERRED: [&str; 5] = ["primvars:st", "primvars:st0", "primvars:uv", "primvars:UVMap", "primvars:st1"];
    let rank = |set: &Property| PREFERRED.iter().position(|&known| set.name() == known);
    let mut sets = gprim.properties_in("primvars:");
    sets.retain(|set| {
        let Some(ty) = set.ty() else { return false };
        ty.shape.components() == 2 && (ty.role == Role::TexCoord || rank(set).is_some()) && set.has_value()
    });
    sets.sort_by_key(|set| (rank(set).unwrap_or(usize::MAX), set.name().as_str()));
    [0, 1].map(|index| sets.get(index).map(|&attribute| Primvar { attribute }))
}
