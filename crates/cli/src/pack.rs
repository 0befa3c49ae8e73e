//! Lists the files that a scene needs, and puts them into one package.
//!
//! ```no_run
//! use usdlook::pack::{PackOptions, PackProfile};
//! use usdlook::{Config, Project};
//!
//! let project = Project::new(Config::discover("chair.usda")?);
//! for needed in project.dependencies("chair.usda")?.files {
//!     println!("{}: {:?}", needed.file, needed.status);
//! }
//! let packed = project.pack("chair.usda", "chair.usdz", &PackOptions::default().profile(PackProfile::Arkit))?;
//! println!("{} files", packed.files.len());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use usdlook_project::FileName;
pub use usdlook_project::deps::{Dependencies, Dependency, FileKind, FileStatus, FileUse, UnusedTextures};
pub use usdlook_project::pack::{PackOptions, PackProfile, Packed, PackedFile};
