//! The prim tree. Its rows are listed when something changes, and only those in view are laid out.

use std::sync::{Arc, Weak};

use eframe::egui;
use rustc_hash::FxHashSet;
use usdlook_sdf::Path;
use usdlook_stage::{Prim, Stage};

const INDENT: f32 = 12.0;

#[derive(Default)]
pub(crate) struct Tree {
    search: String,
    /// Root prims are open unless they are in this set; the others are open if they are.
    toggled: FxHashSet<Path>,
    rows: Vec<Path>,
    /// The stage that `rows` is for.
    listed: Weak<Stage>,
    scroll_to: Option<Path>,
}

/// The prims whose name holds `search`, which is in lower case; or whose path does, if it has a slash.
fn matches(stage: &Stage, search: &str) -> Vec<Path> {
    let (mut found, mut path, in_path) = (Vec::new(), String::new(), search.contains('/'));
    // Each prim comes with the length of its parent's path, so that no path is spelled out anew.
    let mut pending: Vec<(Prim, usize)> = stage.pseudo_root().children().rev().map(|prim| (prim, 0)).collect();
    while let Some((prim, parent_length)) = pending.pop() {
        let name = prim.name().as_str();
        path.truncate(parent_length);
        path.push('/');
        if name.is_ascii() {
            path.push_str(name);
            path[parent_length..].make_ascii_lowercase();
        } else {
            path.push_str(&name.to_lowercase());
        }
        if path[if in_path { 0 } else { parent_length }..].contains(search) {
            found.push(prim.path());
        }
        pending.extend(prim.children().rev().map(|child| (child, path.len())));
    }
    found
}

impl Tree {
    fn is_open(&self, path: Path) -> bool {
        (path.prim_depth() == 1) != self.toggled.contains(&path)
    }

    fn toggle(&mut self, path: Path) {
        if !self.toggled.remove(&path) {
            self.toggled.insert(path);
        }
        self.listed = Weak::new();
    }

    /// Opens the way to a prim that was selected elsewhere.
    pub(crate) fn reveal(&mut self, prim: Path) {
        for ancestor in prim.ancestors().skip(1) {
            if !self.is_open(ancestor) {
                self.toggle(ancestor);
            }
        }
        self.scroll_to = Some(prim);
    }

    fn list(&self, stage: &Stage) -> Vec<Path> {
        let search = self.search.trim().to_lowercase();
        if !search.is_empty() {
            return matches(stage, &search);
        }
        let (mut rows, mut pending) = (Vec::new(), stage.pseudo_root().children().rev().collect::<Vec<_>>());
        while let Some(prim) = pending.pop() {
            rows.push(prim.path());
            if self.is_open(prim.path()) {
                pending.extend(prim.children().rev());
            }
        }
        rows
    }

    /// Gives the prim that was clicked.
    pub(crate) fn show(&mut self, ui: &mut egui::Ui, stage: &Arc<Stage>, selected: Option<Path>) -> Option<Path> {
        ui.add_space(6.0);
        let search =
            egui::TextEdit::singleline(&mut self.search).hint_text("Search prims").desired_width(f32::INFINITY);
        if ui.add(search).changed() {
            self.listed = Weak::new();
            if let Some(prim) = selected {
                self.reveal(prim);
            }
        }
        if self.listed.as_ptr() != Arc::as_ptr(stage) {
            (self.rows, self.listed) = (self.list(stage), Arc::downgrade(stage));
        }
        if !self.search.trim().is_empty() {
            ui.weak(format!("{} found", self.rows.len()));
        }
        let height = ui.spacing().interact_size.y;
        let mut area = egui::ScrollArea::both().auto_shrink(false);
        if let Some(row) = self.scroll_to.take().and_then(|prim| self.rows.iter().position(|&row| row == prim)) {
            area = area.vertical_scroll_offset(
                (row as f32 * (height + ui.spacing().item_spacing.y) - ui.available_height() / 2.0).max(0.0),
            );
        }
        let mut clicked = None;
        area.show_rows(ui, height, self.rows.len(), |ui, range| {
            for prim in self.rows[range].iter().filter_map(|&path| stage.prim(path)).collect::<Vec<_>>() {
                ui.horizontal(|ui| clicked = clicked.or(self.row(ui, prim, selected)));
            }
        });
        clicked
    }

    fn row(&mut self, ui: &mut egui::Ui, prim: Prim, selected: Option<Path>) -> Option<Path> {
        let (path, is_searching) = (prim.path(), !self.search.trim().is_empty());
        if !is_searching {
            ui.add_space(INDENT * (path.prim_depth() - 1) as f32);
            let (_, arrow) = ui.allocate_exact_size(egui::Vec2::splat(INDENT), egui::Sense::click());
            if prim.children().len() > 0 {
                arrow
                    .widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Children of {path}")));
                egui::collapsing_header::paint_default_icon(ui, f32::from(self.is_open(path)), &arrow);
                if arrow.clicked() {
                    self.toggle(path);
                    ui.ctx().request_repaint();
                }
            }
        }
        let name = egui::RichText::new(if is_searching { path.to_string() } else { prim.name().to_string() });
        let response = ui.selectable_label(selected == Some(path), if prim.is_concrete() { name } else { name.weak() });
        ui.label(egui::RichText::new(prim.type_name().as_str()).small().weak());
        response.clicked().then_some(path)
    }
}
