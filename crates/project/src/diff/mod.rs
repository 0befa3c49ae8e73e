//! What changed in the resolved materials of a scene.

mod change;
mod compare;
#[cfg(feature = "render")]
mod confinement;
mod gather;
#[cfg(feature = "render")]
mod pictures;
mod primvars;
mod request;
mod settings;
mod snapshot;
mod variants;

pub use change::{Change, Diff, Kind, Pictures};
pub use request::{Compared, DiffRequest, OldScene, Remark};
