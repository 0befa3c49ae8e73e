//! The window of `usdlook view`. It draws with the renderer, edits through a session, and adds no rules of its own.
//!
//! A [`Document`] is the scene being worked on, and has no widget. An [`Inspector`] shows one.

mod browser;
mod controls;
mod dialogs;
mod document;
mod lighting;
mod notes;
mod panel;
mod prepare;
mod thumbnails;
mod tree;
mod used_files;
mod viewport;
mod watch;
mod watched_scene;
mod window;
mod worker;

pub use document::Document;
pub use eframe::egui;
pub use watched_scene::WatchedScene;
pub use window::{Inspector, WindowError, open_window};
