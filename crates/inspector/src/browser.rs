//! Picks an image or a folder. A dialog of the system would need libraries that a plain build does not have.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use eframe::egui;
use usdlook_stage::{Asset, Resolver, normalize};
use usdlook_texture::has_image_extension;

use crate::thumbnails::{THUMBNAIL_SIZE, Thumbnails};

pub(crate) struct Browser {
    /// As it is being typed.
    folder: String,
    /// The folder that was last read, and its folders and images. Each has `true` if it is a folder.
    listed: Option<(String, Vec<(bool, String)>)>,
    /// The files as they are now. Those of the scene remember what they have seen, and are watched.
    resolver: Arc<Resolver>,
}

fn entries(resolver: &Resolver, folder: &Path) -> Vec<(bool, String)> {
    let mut entries = Vec::new();
    for name in resolver.names_beside(&Asset::File(folder.join("*"))) {
        let is_folder = folder.join(&name).is_dir();
        if !name.starts_with('.') && (is_folder || has_image_extension(&Asset::File(name.as_str().into()))) {
            entries.push((is_folder, name));
        }
    }
    entries.sort_by_cached_key(|(is_folder, name)| (!is_folder, name.to_lowercase()));
    entries
}

impl Browser {
    pub(crate) fn new(folder: &Path) -> Self {
        Self { folder: folder.display().to_string(), listed: None, resolver: Arc::default() }
    }

    pub(crate) fn folder(&self) -> PathBuf {
        normalize(Path::new(&self.folder))
    }

    /// Gives the image that is clicked.
    pub(crate) fn show(&mut self, ui: &mut egui::Ui, thumbnails: &mut Thumbnails) -> Option<PathBuf> {
        let folder = self.folder();
        let (mut entered, mut picked) = (None, None);
        ui.horizontal(|ui| {
            if ui.button("Up").clicked() {
                entered = folder.parent().map(Path::to_owned);
            }
            let label = ui.label("Folder");
            ui.add(egui::TextEdit::singleline(&mut self.folder).desired_width(f32::INFINITY)).labelled_by(label.id);
        });
        let shown = folder.display().to_string();
        self.listed.take_if(|(listed, _)| *listed != shown);
        let (_, entries) = self.listed.get_or_insert_with(|| (shown, entries(&self.resolver, &folder)));
        if entries.is_empty() {
            ui.weak("No folders and no images.");
        }
        let list = egui::ScrollArea::vertical().max_height(280.0).min_scrolled_height(280.0).auto_shrink(false);
        list.show_rows(ui, THUMBNAIL_SIZE, entries.len(), |ui, range| {
            for (is_folder, name) in &entries[range] {
                let path = folder.join(name);
                ui.horizontal(|ui| {
                    if *is_folder {
                        ui.add_sized(
                            egui::Vec2::splat(THUMBNAIL_SIZE),
                            egui::Label::new(egui::RichText::new("folder").weak()),
                        );
                    } else {
                        thumbnails.show(ui, &self.resolver, &path);
                    }
                    if ui.selectable_label(false, name).clicked() {
                        if *is_folder { entered = Some(path) } else { picked = Some(path) }
                    }
                });
            }
        });
        if let Some(entered) = entered {
            self.folder = entered.display().to_string();
        }
        picked
    }
}
