//! The window of `usdlook view`. It draws with the renderer, edits through a session, and adds no rules of its own.
//!
//! A [`Document`] is the scene being worked on, and has no widget. An [`Inspector`] shows one.

mod controls;
mod document;
mod notes;
mod panel;
mod prepare;
mod tree;
mod used_files;
mod viewport;
mod watch;
mod window;
mod worker;

pub use document::{Document, Host};
pub use eframe::egui;
pub use notes::Note;
pub use used_files::UsedFiles;
pub use window::{Inspector, WindowError, open_window};
