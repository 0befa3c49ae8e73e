//! The prim tree. Its rows are listed when something changes, and only those in view are laid out.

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
    /// The revision of the stage that `rows` is for.
    listed: Option<u64>,
    scroll_to: Option<Path>,
}

impl Tree {
    fn is_open(&self, path: Path) -> bool {
        (path.prim_depth() == 1) != self.toggled.contains(&path)
    }

    fn toggle(&mut self, path: Path) {
        if !self.toggled.remove(&path) {
            self.toggled.insert(path);
        }
        self.listed = None;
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
            let text =
                |prim: &Prim| if search.contains('/') { prim.path().to_string() } else { prim.name().to_string() };
            return stage
                .traverse()
                .filter(|prim| text(prim).to_lowercase().contains(&search))
                .map(Prim::path)
                .collect();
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
    pub(crate) fn show(
        &mut self,
        ui: &mut egui::Ui,
        stage: &Stage,
        revision: u64,
        selected: Option<Path>,
    ) -> Option<Path> {
        ui.add_space(6.0);
        let search =
            egui::TextEdit::singleline(&mut self.search).hint_text("Search prims").desired_width(f32::INFINITY);
        if ui.add(search).changed() || self.listed != Some(revision) {
            (self.rows, self.listed) = (self.list(stage), Some(revision));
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
