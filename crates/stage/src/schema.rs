//! Which of USD's prim types derive from which.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use usdlook_sdf::{Token, token};

use crate::{Layer, Prim};

/// A base and the types that derive from it. No prim can have an abstract type, which is marked `*`.
const DERIVED: &[(&str, &str)] = &[
    (
        "Typed",
        "*Imageable GeomSubset NodeGraph Shader RenderPass *RenderSettingsBase RenderVar SkelAnimation BlendShape",
    ),
    ("Typed", "Backdrop PhysicsCollisionGroup PhysicsScene"),
    ("Imageable", "*Xformable Scope PhysicsJoint"),
    ("Xformable", "*Boundable Camera Xform *FieldAsset SpatialAudio *NonboundableLightBase LightFilter PluginLight"),
    ("Boundable", "*Gprim PointInstancer GenerativeProcedural *BoundableLightBase SkelRoot Skeleton"),
    ("Gprim", "*PointBased Capsule Capsule_1 Cone Cube Cylinder Cylinder_1 Plane Sphere Volume ParticleField"),
    ("PointBased", "*Curves Mesh NurbsPatch Points TetMesh"),
    ("Curves", "BasisCurves HermiteCurves NurbsCurves"),
    ("ParticleField", "ParticleField3DGaussianSplat"),
    ("FieldAsset", "Field3DAsset OpenVDBAsset"),
    ("NodeGraph", "Material"),
    ("BoundableLightBase", "CylinderLight DiskLight PortalLight RectLight SphereLight"),
    ("NonboundableLightBase", "DistantLight DomeLight DomeLight_1 GeometryLight"),
    ("LightFilter", "PluginLightFilter"),
    ("RenderSettingsBase", "RenderProduct RenderSettings"),
    ("PhysicsJoint", "PhysicsDistanceJoint PhysicsFixedJoint PhysicsPrismaticJoint PhysicsRevoluteJoint"),
    ("PhysicsJoint", "PhysicsSphericalJoint"),
];

/// Each concrete type with itself and all its bases.
static LINEAGES: LazyLock<FxHashMap<Token, Vec<Token>>> = LazyLock::new(|| {
    let pairs = || DERIVED.iter().flat_map(|(base, derived)| derived.split(' ').map(move |name| (name, *base)));
    let base_of: FxHashMap<&str, &str> = pairs().map(|(name, base)| (name.trim_start_matches('*'), base)).collect();
    let lineage = |name| std::iter::successors(Some(name), |name| base_of.get(name).copied()).map(Token::new).collect();
    pairs().filter(|(name, _)| !name.starts_with('*')).map(|(name, _)| (Token::new(name), lineage(name))).collect()
});

/// A type that USD does not know counts as the first known one of the root layer's `fallbackPrimTypes` for it.
pub(crate) fn lineage(type_name: Token, root: &Layer) -> &'static [Token] {
    let fallback = || {
        let fallbacks = root.data.field(token!("fallbackPrimTypes"))?.value.dictionary()?;
        fallbacks.get(&type_name)?.typed()?.texts().iter().find_map(|name| LINEAGES.get(name))
    };
    LINEAGES.get(&type_name).or_else(fallback).map_or(&[], Vec::as_slice)
}

impl Prim<'_> {
    /// Whether the prim's type is `schema` or derives from it.
    #[inline]
    pub fn is_a(self, schema: Token) -> bool {
        self.data.lineage.contains(&schema)
    }

    /// False for a typeless prim and for a plugin's type.
    pub fn has_known_type(self) -> bool {
        !self.data.lineage.is_empty()
    }

    pub fn is_gprim(self) -> bool {
        self.is_a(token!("Gprim"))
    }

    pub fn is_light(self) -> bool {
        [token!("BoundableLightBase"), token!("NonboundableLightBase"), token!("PluginLight")]
            .into_iter()
            .any(|base| self.is_a(base))
    }
}
