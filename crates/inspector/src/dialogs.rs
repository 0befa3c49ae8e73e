//! The windows that ask for more before something is done: a new material, an image, a picture.

use std::path::PathBuf;

use eframe::egui;
use usdlook_diagnostic::Severity;
use usdlook_project::NewOptions;
use usdlook_project::editing::Operation;
use usdlook_render::Frame;
use usdlook_sdf::Path;

use crate::Document;
use crate::browser::Browser;
use crate::document::{Action, Change};
use crate::lighting::LightSource;
use crate::panel::takes_material;

const SURFACES: [&str; 4] = ["UsdPreviewSurface", "open_pbr_surface", "standard_surface", "gltf_pbr"];

pub(crate) enum Dialog {
    NewMaterial(NewMaterial),
    /// For an input of a Shader.
    Texture {
        shader: Path,
        input: String,
        browser: Browser,
    },
    Environment(Browser),
    Picture {
        file: String,
        size: [u32; 2],
    },
}

pub(crate) struct NewMaterial {
    path: String,
    shader: String,
    /// The selected prim, if it can take the Material, and whether it is to.
    bind: Option<(Path, bool)>,
    uses_maps: bool,
    is_directx: bool,
    maps: Browser,
}

/// What has become of a dialog in one frame.
pub(crate) enum Progress {
    Open,
    Closed,
    /// It is closed, and has made this prim.
    Made(Path),
}

fn text_row(ui: &mut egui::Ui, label: &str, text: &mut String) {
    ui.horizontal(|ui| {
        let label = ui.label(label);
        ui.add(egui::TextEdit::singleline(text).desired_width(f32::INFINITY)).labelled_by(label.id);
    });
}

impl NewMaterial {
    pub(crate) fn new(document: &Document, selected: Option<Path>) -> Self {
        let scene = document.editor.session.scene();
        let selected = selected.and_then(|path| scene.stage().prim(path));
        // What is inside an instance can be given a material only as a whole.
        let user = selected.and_then(|prim| prim.ancestors().find(|above| !above.is_instance_proxy()));
        let user = user.filter(|&prim| takes_material(prim));
        let name = user.map_or("Material".into(), |prim| prim.name().to_string());
        Self {
            path: scene.path_for_material(selected, &name).to_string(),
            shader: SURFACES[0].into(),
            bind: user.map(|prim| (prim.path(), prim.is_gprim() || prim.is_instance())),
            uses_maps: false,
            is_directx: false,
            maps: Browser::new(&document.image_folder),
        }
    }

    fn show(&mut self, ui: &mut egui::Ui, document: &mut Document) -> Progress {
        text_row(ui, "Path", &mut self.path);
        text_row(ui, "Shader", &mut self.shader);
        ui.weak("Any surface node, a .wesl file, or one of these:");
        ui.horizontal_wrapped(|ui| {
            for surface in SURFACES {
                ui.selectable_value(&mut self.shader, surface.into(), surface);
            }
        });
        if let Some((prim, is_wanted)) = &mut self.bind {
            ui.checkbox(is_wanted, format!("Bind it to {prim}"));
        }
        ui.checkbox(&mut self.uses_maps, "Wire a folder of maps");
        if self.uses_maps {
            self.maps.show(ui, &mut document.thumbnails);
            ui.checkbox(&mut self.is_directx, "Treat unlabelled normal maps as DirectX");
        }
        if !ui.button("Create").clicked() {
            return Progress::Open;
        }
        let mut recipe = NewOptions::default().shader(self.shader.trim());
        if self.uses_maps {
            document.image_folder = self.maps.folder();
            recipe = recipe.maps(self.maps.folder());
        }
        if let Some((prim, true)) = self.bind {
            recipe = recipe.bind(&prim.to_string());
        }
        let made = document.perform(Operation::New { path: self.path.trim().into(), recipe }, self.is_directx);
        match (made, self.bind) {
            (None, _) => Progress::Open,
            (Some(_), Some((_, true))) => Progress::Closed,
            (Some(material), _) => Progress::Made(material),
        }
    }
}

impl Dialog {
    pub(crate) fn picture(document: &Document, size: [u32; 2]) -> Self {
        let scene = document.editor.session.scene();
        let stem = scene.root().file().and_then(|file| file.file_stem()).unwrap_or_default();
        Self::Picture { file: format!("{}.png", stem.display()), size }
    }

    /// `frame` is what the viewport shows.
    pub(crate) fn show(&mut self, context: &egui::Context, document: &mut Document, frame: &Frame) -> Progress {
        let modal = egui::Modal::new(egui::Id::unique("dialog")).show(context, |ui| {
            ui.set_width(520.0);
            let progress = self.content(ui, document, frame);
            if let Some((Severity::Error, refusal)) = &document.status {
                ui.colored_label(egui::Color32::LIGHT_RED, refusal);
            }
            ui.separator();
            if ui.button("Cancel").clicked() { Progress::Closed } else { progress }
        });
        if modal.should_close() { Progress::Closed } else { modal.inner }
    }

    fn content(&mut self, ui: &mut egui::Ui, document: &mut Document, frame: &Frame) -> Progress {
        match self {
            Self::NewMaterial(form) => {
                ui.heading("A new material");
                return form.show(ui, document);
            }
            Self::Texture { shader, input, browser } => {
                ui.heading(format!("An image for {input}"));
                let Some(file) = pick(ui, browser, document) else { return Progress::Open };
                document.act(Action { prim: *shader, name: input.clone(), change: Change::Image(file) });
            }
            Self::Environment(browser) => {
                ui.heading("An image of the surroundings");
                let Some(file) = pick(ui, browser, document) else { return Progress::Open };
                let mut lighting = document.lighting().clone();
                lighting.source = LightSource::Image(file);
                document.set_lighting(lighting);
            }
            Self::Picture { file, size } => {
                ui.heading("A picture of the view");
                text_row(ui, "File", file);
                ui.horizontal(|ui| {
                    for (side, name) in size.iter_mut().zip(["Width", "Height"]) {
                        let label = ui.label(name);
                        ui.add(egui::DragValue::new(side).range(1..=16384)).labelled_by(label.id);
                    }
                });
                let file = document.editor.session.scene().folder().join(file.trim());
                if !ui.button(if file.is_file() { "Replace the file" } else { "Write the file" }).clicked() {
                    return Progress::Open;
                }
                document.save_picture(&file, frame, *size);
            }
        }
        if matches!(document.status, Some((Severity::Error, _))) { Progress::Open } else { Progress::Closed }
    }
}

/// Shows the browser, and remembers where an image was picked for the next time.
fn pick(ui: &mut egui::Ui, browser: &mut Browser, document: &mut Document) -> Option<PathBuf> {
    let file = browser.show(ui, &mut document.thumbnails)?;
    document.image_folder = browser.folder();
    Some(file)
}
