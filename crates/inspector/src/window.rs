//! Lays the parts out, and guards unsaved edits.

use std::sync::Arc;

use eframe::egui::containers::menu::{MenuButton, MenuConfig};
use eframe::egui::{self, Key, Modifiers};
use eframe::egui_wgpu::{RenderState, WgpuSetup};
use usdlook_diagnostic::Severity;
use usdlook_edit::{Destination, Session};
use usdlook_render::{Gpu, Picture, PictureFormat, RenderError, wgpu};
use usdlook_sdf::Path;

use crate::browser::Browser;
use crate::dialogs::{Dialog, NewMaterial, Progress};
use crate::panel::Panel;
use crate::tree::Tree;
use crate::viewport::Viewport;
use crate::watch::Watch;
use crate::{Document, WatchedScene};

pub struct Inspector {
    pub document: Document,
    selected: Option<Path>,
    tree: Tree,
    panel: Panel,
    viewport: Viewport,
    /// Made on the first frame, if the system allows.
    watch: Option<Option<Watch>>,
    /// The unsaved edits while they are shown, with the revision that they are of.
    diff: Option<(u64, String)>,
    dialog: Option<Dialog>,
    closing: Closing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Closing {
    No,
    Asking,
    Agreed,
}

#[derive(Debug, thiserror::Error)]
pub enum WindowError {
    #[error("there is no display; `usdlook render` draws without one")]
    NoDisplay,
    #[error("{0}")]
    Refused(String),
}

/// Shows the scene until its window is closed.
pub fn open_window(scene: WatchedScene) -> Result<(), WindowError> {
    let is_unset = |name| std::env::var_os(name).is_none_or(|value| value.is_empty());
    if cfg!(target_os = "linux") && ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().all(is_unset) {
        return Err(WindowError::NoDisplay);
    }
    let title =
        format!("{} — usdlook", scene.stage().root_layer().asset.to_path().file_name().unwrap_or_default().display());
    let viewport =
        egui::ViewportBuilder::default().with_inner_size([1500.0, 860.0]).with_app_id("usdlook").with_title(&title);
    let mut options = eframe::NativeOptions { viewport, ..Default::default() };
    if let WgpuSetup::CreateNew(setup) = &mut options.wgpu_options.wgpu_setup {
        setup.instance_descriptor.flags = wgpu::InstanceFlags::empty().with_env();
        setup.native_adapter_selector = Some(Arc::new(|adapters, surface| {
            let usable =
                adapters.iter().filter(|adapter| surface.is_none_or(|surface| adapter.is_surface_supported(surface)));
            Gpu::choose(usable.cloned()).ok_or_else(|| RenderError::NoAdapter.to_string())
        }));
        setup.device_descriptor =
            Arc::new(|adapter| wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() });
    }
    let create: eframe::AppCreator = Box::new(|context| {
        let screen = context.wgpu_render_state.clone().ok_or("there is no GPU")?;
        context.egui_ctx.set_theme(egui::Theme::Dark);
        let document = Document::new(scene, Gpu::from_device(screen.device.clone(), screen.queue.clone()))?;
        Ok(Box::new(Inspector::on_screen(document, Some(screen))))
    });
    eframe::run_native(&title, options, create).map_err(|error| WindowError::Refused(error.to_string()))
}

impl eframe::App for Inspector {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }
}

fn color(ui: &egui::Ui, severity: Severity) -> egui::Color32 {
    match severity {
        Severity::Error => egui::Color32::LIGHT_RED,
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
        Self {
            document,
            selected: None,
            tree,
            panel,
            viewport,
            watch: None,
            diff: None,
            dialog: None,
            closing: Closing::No,
        }
    }

    pub fn show(&mut self, ui: &mut egui::Ui) {
        self.follow_files(ui.ctx());
        egui::Panel::top("toolbar").show(ui, |ui| ui.horizontal(|ui| self.toolbar(ui)));
        egui::Panel::left("tree").default_size(230.0).show(ui, |ui| {
            self.selected = self.tree.show(ui, self.document.shown.stage(), self.selected).or(self.selected);
        });
        let panel = egui::Panel::right("prim").default_size(420.0);
        if let Some(node) = panel.show(ui, |ui| self.panel.show(ui, &mut self.document, self.selected)).inner {
            self.select(Some(node));
        }
        self.document.poll(ui.ctx());
        egui::Panel::bottom("findings").resizable(true).default_size(130.0).show(ui, |ui| self.findings(ui));
        if let Some(picked) = egui::CentralPanel::no_frame()
            .show(ui, |ui| self.viewport.show(ui, &mut self.document, self.selected))
            .inner
        {
            self.select(picked);
        }
        self.show_diff(ui.ctx());
        self.show_dialog(ui.ctx());
        self.guard_closing(ui.ctx());
        self.document.poll_check(ui.ctx());
    }

    pub fn stats(&self) -> usdlook_render::Stats {
        self.document.renderer.stats()
    }

    /// What the viewport shows once it has followed every change.
    pub fn picture(&mut self, size: [u32; 2]) -> Result<Picture, RenderError> {
        self.document.finish();
        self.document.renderer.picture(&self.viewport.frame_of(&self.document), size, PictureFormat::Png)
    }

    fn select(&mut self, prim: Option<Path>) {
        self.selected = prim;
        if let Some(prim) = prim {
            self.tree.reveal(prim);
        }
    }

    fn follow_files(&mut self, context: &egui::Context) {
        let document = &mut self.document;
        let start =
            || document.report(Watch::new(context.clone()).map_err(|error| format!("files are not watched: {error}")));
        let Some(watch) = self.watch.get_or_insert_with(start) else { return };
        for used in document.files.take_new() {
            watch.add(used);
        }
        // A reload would snatch a slider from under the pointer.
        let changed = if context.input(|input| input.pointer.any_down()) { Vec::new() } else { watch.take(context) };
        if !changed.is_empty() {
            document.reload(&changed);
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
        let is_unsaved = document.has_unsaved_edits();
        if command(ui, "Save", is_unsaved, Modifiers::COMMAND, Key::S) {
            document.save();
        }
        if command(ui, "Undo", document.editor.session.can_undo(), Modifiers::COMMAND, Key::Z) {
            document.step(Session::undo);
        }
        if command(ui, "Redo", document.editor.session.can_redo(), Modifiers::COMMAND | Modifiers::SHIFT, Key::Z) {
            document.step(Session::redo);
        }
        if command(ui, "Changes", is_unsaved, Modifiers::COMMAND, Key::D) {
            self.diff = Some((0, String::new()));
        }
        if command(ui, "Frame", true, Modifiers::NONE, Key::F) {
            self.viewport.frame(document, self.selected.unwrap_or(Path::root()));
        }
        ui.separator();
        self.authoring_tools(ui);
        ui.separator();
        ui.label("Write to");
        let document = &mut self.document;
        let destination = &mut document.destination;
        ui.selectable_value(destination, Destination::Scene, "this scene")
            .on_hover_text("Referenced assets and sublayers stay as they are");
        ui.selectable_value(destination, Destination::Source, "source layer")
            .on_hover_text("The layer that holds the value now");
        if let Some([start, end]) = document.shown.time_range {
            ui.separator();
            let mut time = document.time();
            if ui
                .add(
                    egui::Slider::new(&mut time, start..=end)
                        .clamping(egui::SliderClamping::Edits)
                        .update_while_editing(false)
                        .text("Time"),
                )
                .changed()
            {
                document.set_time(time);
            }
        }
    }

    fn authoring_tools(&mut self, ui: &mut egui::Ui) {
        if ui.button("New material…").clicked() {
            self.open(Dialog::NewMaterial(NewMaterial::new(&self.document, self.selected)));
        }
        let mut lighting = self.document.lighting().clone();
        let stays_open = MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
        MenuButton::new("Light").config(stays_open).ui(ui, |ui| {
            if lighting.show(ui) {
                self.open(Dialog::Environment(Browser::new(&self.document.image_folder)));
                ui.close();
            }
        });
        self.document.set_lighting(lighting);
        if ui.button("Save picture…").clicked() {
            self.open(Dialog::picture(&self.document, self.viewport.size()));
        }
    }

    /// A dialog shows its own refusals, so an earlier one is taken away.
    fn open(&mut self, dialog: Dialog) {
        (self.dialog, self.document.status) = (Some(dialog), None);
    }

    fn show_dialog(&mut self, context: &egui::Context) {
        if let Some(dialog) = self.panel.dialog.take() {
            self.open(dialog);
        }
        let Some(dialog) = &mut self.dialog else { return };
        let frame = self.viewport.frame_of(&self.document);
        match dialog.show(context, &mut self.document, &frame) {
            Progress::Open => return,
            Progress::Closed => {}
            Progress::Made(prim) => self.select(Some(prim)),
        }
        self.dialog = None;
        context.request_repaint();
    }

    fn findings(&mut self, ui: &mut egui::Ui) {
        ui.add_space(4.0);
        if let Some((severity, status)) = &self.document.status {
            ui.colored_label(color(ui, *severity), status);
        }
        if let Some((_, reason)) = &self.document.unread {
            ui.colored_label(color(ui, Severity::Error), format!("Not reloaded: {reason}"));
            if self.document.has_unsaved_edits() && ui.button("Discard my edits and reload").clicked() {
                self.document.discard();
                ui.ctx().request_repaint();
            }
        }
        let (document, notes) = (&self.document, &self.document.notes);
        ui.weak(match notes.len() {
            _ if document.is_updating() => "Updating…".into(),
            _ if document.is_checking() => "Checking…".into(),
            0 => "No findings.".into(),
            1 => "1 finding".into(),
            count => format!("{count} findings"),
        });
        let mut clicked = None;
        egui::ScrollArea::both().auto_shrink(false).show_rows(
            ui,
            ui.spacing().interact_size.y,
            notes.len(),
            |ui, range| {
                for note in &notes[range] {
                    ui.horizontal(|ui| {
                        let text = egui::RichText::new(&note.message).color(color(ui, note.severity));
                        let label = ui.selectable_label(false, text).on_hover_text(&note.rule);
                        if label.clicked() {
                            clicked = note.prim;
                        }
                        ui.label(&note.place);
                        note.help.iter().for_each(|help| _ = ui.weak(help));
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
            let scene = self.document.editor.session.scene();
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
        let would_lose_edits = self.closing != Closing::Agreed && self.document.has_unsaved_edits();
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
