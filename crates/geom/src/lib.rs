//! The geometry of a stage, with no GPU: transforms, visibility, meshes, primvars and instancers.
//!
//! `check` and `render` ask the same functions whether geometry is sound, so a mesh that is accepted can be drawn.

mod error;
mod imageable;
mod instancer;
mod mesh;
mod mesh_source;
mod polygon_source;
mod polygons;
mod primvar;
mod primvar_origin;
mod shape_source;
mod shapes;
mod subset;
mod tangents;
mod topology;
mod transform;
mod values;

pub use error::{GeomError, GeomFault};
pub use imageable::{inherited_purpose, is_drawn, is_invisible, may_hold_drawn, own_purpose};
pub use instancer::{Instancer, Placement};
pub use mesh::{Aabb, Mesh, Vertex};
pub use mesh_source::{Channels, MeshSource, PartSource, has_mesh};
pub use polygon_source::{PolygonSource, authored_normals};
pub use polygons::{Polygons, PrimvarValues};
pub use primvar::{INTERPOLATIONS, Interpolation, Misfit, Primvar, PrimvarSource, uv_sets};
pub use primvar_origin::PrimvarOrigin;
pub use shapes::Shape;
pub use subset::{face_owners, face_subsets};
pub use transform::{check_transform, place, to_affine, world_transform};
pub use values::{Array, PrimAt, telling_times};
