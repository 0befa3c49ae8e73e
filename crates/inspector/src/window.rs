//! Lays the parts out, and guards unsaved edits.

use std::sync::Arc;
use std::time::Duration;

use eframe::egui::{self, Key, Modifiers};
use eframe::egui_wgpu::{RenderState, WgpuSetup};
use usdlook_diagnostic::Severity;
use usdlook_edit::{Destination, Scene, Session};
use usdlook_render::{Gpu, wgpu};
use usdlook_sdf::Path;

use crate::panel::Panel;
use crate::tree::Tree;
use crate::viewport::Viewport;
use crate::watch::Watch;
use crate::{Document, Host};

pub struct Inspector {
    pub document: Document,
    selected: Option<Path>,
    tree: Tree,
    panel: Panel,
    viewport: Viewport,
    /// Made on the first frame, with the revision whose files it watches.
    watch: Option<(Option<Watch>, u64)>,
    /// The unsaved edits while they are shown, with the revision that they are of.
    diff: Option<(u64, String)>,
    closing: Closing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Closing {
    No,
    Asking,
    Agreed,
}

/// Shows the scene until its window is closed.
pub fn open_window(scene: Scene, host: Host) -> Result<(), String> {
    let title = format!("{} — usdlook", scene.root().to_path().file_name().unwrap_or_default().display());
    let viewport =
        egui::ViewportBuilder::default().with_inner_size([1500.0, 860.0]).with_app_id("usdlook").with_title(&title);
    let mut options = eframe::NativeOptions { viewport, ..Default::default() };
    if let WgpuSetup::CreateNew(setup) = &mut options.wgpu_options.wgpu_setup {
        setup.instance_descriptor.flags = wgpu::InstanceFlags::empty().with_env();
        setup.device_descriptor =
            Arc::new(|adapter| wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() });
    }
    let create: eframe::AppCreator = Box::new(|context| {
        let screen = context.wgpu_render_state.clone().ok_or("there is no GPU")?;
        context.egui_ctx.set_theme(egui::Theme::Dark);
        let document = Document::new(scene, Gpu::from_device(screen.device.clone(), screen.queue.clone()), host)?;
        Ok(Box::new(Inspector::on_screen(document, Some(screen))))
    });
    eframe::run_native(&title, options, create).map_err(|error| error.to_string())
}

impl eframe::App for Inspector {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }
}

fn color(ui: &egui::Ui, severity: Severity) -> egui::Color32 {
    match severity {
        Severity::Error => ui.visuals().error_fg_color,
        Severity::Warning => ui.visuals().warn_fg_color,
        Severity::Info => ui.visuals().text_color(),
    }
}

impl Inspector {
    /// An inspector whose viewport stays blank, for a user interface that is not drawn with the document's device.
    pub fn new(document: Document) -> Self {
        Self::on_screen(document, None)
    }

    fn on_screen(document: Document, screen: Option<RenderState>) -> Self {
        let (tree, panel, viewport) = (Tree::default(), Panel::default(), Viewport::new(&document, screen));
        Self { document, selected: None, tree, panel, viewport, watch: None, diff: None, closing: Closing::No }
    }

    pub fn show(&mut self, ui: &mut egui::Ui) {
        self.follow_files(ui.ctx());
        egui::Panel::top("toolbar").show(ui, |ui| ui.horizontal(|ui| self.toolbar(ui)));
        egui::Panel::left("tree").default_size(230.0).show(ui, |ui| {
            self.selected =
                self.tree.show(ui, self.document.stage(), self.document.revision, self.selected).or(self.selected);
        });
        egui::Panel::right("prim")
            .default_size(420.0)
            .show(ui, |ui| self.panel.show(ui, &mut self.document, self.selected));
        egui::Panel::bottom("findings").resizable(true).default_size(130.0).show(ui, |ui| self.findings(ui));
        if let Some(picked) = egui::CentralPanel::no_frame()
            .show(ui, |ui| self.viewport.show(ui, &mut self.document, self.selected))
            .inner
        {
            self.select(picked);
        }
        self.show_diff(ui.ctx());
        self.guard_closing(ui.ctx());
    }

    fn select(&mut self, prim: Option<Path>) {
        self.selected = prim;
        prim.into_iter().for_each(|prim| self.tree.reveal(prim));
    }

    fn follow_files(&mut self, context: &egui::Context) {
        let document = &mut self.document;
        let start = || {
            (document.report(Watch::new(context.clone()).map_err(|error| format!("files are not watched: {error}"))), 0)
        };
        let (Some(watch), revision) = self.watch.get_or_insert_with(start) else { return };
        // A reload would snatch a slider from under the pointer.
        let changed = if context.input(|input| input.pointer.any_down()) { Vec::new() } else { watch.take(context) };
        if !changed.is_empty() {
            document.reload(&changed);
        }
        if std::mem::replace(revision, document.revision) != document.revision {
            watch.add(&document.files());
        }
    }

    fn toolbar(&mut self, ui: &mut egui::Ui) {
        let command = |ui: &mut egui::Ui, text: &str, enabled: bool, modifiers, key| {
            let shortcut = egui::KeyboardShortcut::new(modifiers, key);
            let button =
                ui.add_enabled(enabled, egui::Button::new(text)).on_hover_text(ui.ctx().format_shortcut(&shortcut));
            // A text field has its own use for these keys, and a shortcut without Shift would also take one with it.
            let is_meant = !ui.ctx().text_edit_focused() && ui.input(|input| !input.modifiers.shift || modifiers.shift);
            button.clicked() || enabled && is_meant && ui.input_mut(|input| input.consume_shortcut(&shortcut))
        };
        let document = &mut self.document;
        let is_unsaved = document.session.has_unsaved_edits();
        if command(ui, "Save", is_unsaved, Modifiers::COMMAND, Key::S) {
            document.save();
        }
        if command(ui, "Undo", document.session.can_undo(), Modifiers::COMMAND, Key::Z) {
            document.step(Session::undo);
        }
        if command(ui, "Redo", document.session.can_redo(), Modifiers::COMMAND | Modifiers::SHIFT, Key::Z) {
            document.step(Session::redo);
        }
        if command(ui, "Changes", is_unsaved, Modifiers::COMMAND, Key::D) {
            self.diff = Some((0, String::new()));
        }
        if command(ui, "Frame", true, Modifiers::NONE, Key::F) {
            self.viewport.frame(document, self.selected.unwrap_or(Path::root()));
        }
        ui.separator();
        ui.label("Write to");
        let destination = &mut document.edit_options.destination;
        ui.selectable_value(destination, Destination::Scene, "this scene")
            .on_hover_text("Referenced assets and sublayers stay as they are");
        ui.selectable_value(destination, Destination::Source, "source layer")
            .on_hover_text("The layer that holds the value now");
        if let Some([start, end]) = document.time_range() {
            ui.separator();
            let mut time = document.extraction.time;
            if ui
                .add(egui::Slider::new(&mut time, start..=end).clamping(egui::SliderClamping::Edits).text("Time"))
                .changed()
            {
                document.set_time(time);
            }
        }
    }

    fn findings(&mut self, ui: &mut egui::Ui) {
        ui.add_space(4.0);
        if let Some((severity, status)) = &self.document.status {
            ui.colored_label(color(ui, *severity), status);
        }
        let is_blocked = !self.document.unread.is_empty() && self.document.session.has_unsaved_edits();
        if is_blocked && ui.button("Discard my edits and reload").clicked() {
            self.document.discard();
        }
        let (notes, is_checking) = self.document.notes();
        if is_checking {
            ui.ctx().request_repaint_after(Duration::from_millis(50));
        }
        if notes.is_empty() {
            ui.weak(if is_checking { "Checking…" } else { "No findings." });
        }
        let mut clicked = None;
        egui::ScrollArea::both().auto_shrink(false).show_rows(
            ui,
            ui.spacing().interact_size.y,
            notes.len(),
            |ui, range| {
                for note in &notes[range] {
                    ui.horizontal(|ui| {
                        let text = egui::RichText::new(&note.message).color(color(ui, note.severity));
                        clicked = clicked.or(ui.selectable_label(false, text).clicked().then_some(note.prim).flatten());
                        ui.weak(&note.place);
                    });
                }
            },
        );
        if clicked.is_some() {
            self.select(clicked);
        }
    }

    fn show_diff(&mut self, context: &egui::Context) {
        let Some((revision, diff)) = &mut self.diff else { return };
        if std::mem::replace(revision, self.document.revision) != self.document.revision {
            let scene = self.document.session.scene();
            *diff = scene.draft().diff(scene.folder());
        }
        let mut is_open = !diff.is_empty();
        egui::Window::new("Unsaved changes")
            .open(&mut is_open)
            .default_pos([260.0, 60.0])
            .default_size([620.0, 240.0])
            .scroll(true)
            .show(context, |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                for line in diff.lines() {
                    let color = match line.as_bytes().first() {
                        Some(b'+') => egui::Color32::LIGHT_GREEN,
                        Some(b'-') => egui::Color32::LIGHT_RED,
                        _ => ui.visuals().text_color(),
                    };
                    ui.add(egui::Label::new(egui::RichText::new(line).monospace().color(color)).extend());
                }
            });
        self.diff.take_if(|_| !is_open);
    }

    fn guard_closing(&mut self, context: &egui::Context) {
        let would_lose_edits = self.closing != Closing::Agreed && self.document.session.has_unsaved_edits();
        if would_lose_edits && context.input(|input| input.viewport().close_requested()) {
            context.send_viewport_cmd(egui::ViewportCommand::CancelClose);
            self.closing = Closing::Asking;
        }
        if self.closing != Closing::Asking {
            return;
        }
        egui::Modal::new(egui::Id::unique("closing")).show(context, |ui| {
            ui.label("The scene has unsaved edits.");
            ui.horizontal(|ui| {
                if ui.button("Save and close").clicked() {
                    self.closing = if self.document.save() { Closing::Agreed } else { Closing::No };
                }
                if ui.button("Close without saving").clicked() {
                    self.closing = Closing::Agreed;
                }
                if ui.button("Cancel").clicked() {
                    self.closing = Closing::No;
                }
            });
        });
        if self.closing == Closing::Agreed {
            context.send_viewport_cmd(egui::ViewportCommand::Close);
        }
    }
}
