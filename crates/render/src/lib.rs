//! The one wgpu backend: it draws meshes and [`Look`](usdlook_shader::Look)s into a texture, and owns no window.
//!
//! A [`Scene`] is plain data that knows no GPU. A [`Renderer`] uploads it once and draws it from any [`Camera`].
//! An [`Extraction`] makes one from a USD stage.

mod backend;
mod bake;
mod camera;
mod error;
mod extract;
mod images;
mod picking;
mod scene;

pub use backend::{Background, Frame, Gpu, Renderer, SceneFault, Stats, ToneMap};
pub use bake::{BakeCause, BakeError, BakeSettings, Baked, MAX_BAKE_SIZE, MAX_BAKED_LOOKS, Patch};
pub use camera::{Camera, Lens};
pub use error::{LookError, RenderError};
pub use extract::{ExtractOptions, Extraction, Fault, Patches, Source, camera_of};
pub use images::{Picture, PictureFormat};
pub use scene::{Environment, EnvironmentMap, Instance, InstanceData, Light, LightShape, Object, Scene};
pub use usdlook_geom::{Aabb, Mesh, Shape, Vertex};
pub use usdlook_texture::TextureError;
pub use {glam, wgpu};
