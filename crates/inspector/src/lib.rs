//! The window of `usdlook view`. It draws with the renderer, edits through a session, and adds no rules of its own.
//!
//! A [`Document`] is the scene being worked on, and knows no widget. An [`Inspector`] shows one.

mod controls;
mod document;
mod panel;
mod tree;
mod viewport;
mod watch;
mod window;

pub use document::{Document, Host, Note};
pub use eframe::egui;
pub use window::{Inspector, open_window};
