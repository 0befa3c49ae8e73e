//! Small pictures of textures, decoded on another thread when they first come into view.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use eframe::egui;
use rustc_hash::FxHashMap;
use usdlook_stage::{Asset, ChangedFiles, Resolver};
use usdlook_texture::{ColorSpace, Header, Pixels, Samples, decode};

use crate::worker::Worker;

/// In points.
pub(crate) const THUMBNAIL_SIZE: f32 = 40.0;
/// The longer side in pixels, enough for the larger picture under the pointer.
const PIXELS: usize = 160;
const MAX_KEPT: usize = 1024;

type Decoded = (PathBuf, Result<egui::ColorImage, String>);

#[derive(Default)]
pub(crate) struct Thumbnails {
    done: FxHashMap<PathBuf, Result<egui::TextureHandle, String>>,
    /// One image at a time, to bound the memory that large ones take.
    decoding: Worker<Decoded>,
}

/// The image as it is stored, without its alpha, each pixel the mean of those that it stands for.
fn shrunk(resolver: &Resolver, asset: &Asset) -> Result<egui::ColorImage, usdlook_texture::ImageError> {
    let is_linear = !matches!(Header::read(resolver, asset)?.samples, Samples::Integer(_));
    let image = decode(resolver, asset, ColorSpace::Raw)?;
    let [width, height] = [image.width as usize, image.height as usize];
    let step = width.max(height).div_ceil(PIXELS).max(1);
    let size = [width.div_ceil(step), height.div_ceil(step)];
    let mut sums = vec![[0.0_f32; 4]; size[0] * size[1]];
    for index in 0..width * height {
        let channel = |channel: usize| match &image.pixels {
            Pixels::Bytes { rgba, .. } => f32::from(rgba[index * 4 + channel]) / 255.0,
            Pixels::Floats(rgba) => rgba[index * 4 + channel],
        };
        let sum = &mut sums[index / width / step * size[0] + index % width / step];
        *sum = [sum[0] + channel(0), sum[1] + channel(1), sum[2] + channel(2), sum[3] + 1.0];
    }
    let color = |[red, green, blue, count]: [f32; 4]| {
        let mean = [red / count, green / count, blue / count];
        let [red, green, blue] = mean.map(if is_linear {
            egui::ecolor::gamma_u8_from_linear_f32
        } else {
            egui::ecolor::linear_u8_from_linear_f32
        });
        egui::Color32::from_rgb(red, green, blue)
    };
    Ok(egui::ColorImage::new(size, sums.into_iter().map(color).collect()))
}

impl Thumbnails {
    pub(crate) fn show(&mut self, ui: &mut egui::Ui, resolver: &Arc<Resolver>, file: &std::path::Path) {
        let (rect, response) = ui.allocate_exact_size(egui::Vec2::splat(THUMBNAIL_SIZE), egui::Sense::hover());
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        match self.done.get(file) {
            Some(Ok(texture)) => {
                let size = texture.resolution_vec2() * THUMBNAIL_SIZE / texture.resolution_vec2().max_elem();
                egui::Image::new(texture).paint_at(ui, egui::Rect::from_center_size(rect.center(), size));
                response
                    .widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, format!("Thumbnail of {name}")));
                response.on_hover_ui(|ui| {
                    ui.add(egui::Image::new(texture).fit_to_exact_size(egui::Vec2::splat(PIXELS as f32)));
                    ui.label(name);
                });
            }
            Some(Err(cause)) => {
                ui.put(rect, egui::Label::new("?")).on_hover_text(cause);
            }
            None if ui.is_rect_visible(rect) && !self.decoding.is_busy() => {
                let (resolver, file) = (resolver.clone(), file.to_owned());
                self.decoding.request(move || {
                    let image = shrunk(&resolver, &Asset::from_path(&file)).map_err(|error| error.to_string());
                    (file, image)
                });
            }
            None => {}
        }
    }

    /// Starts the decoding that is due, and takes in what is done.
    pub(crate) fn poll(&mut self, context: &egui::Context) {
        let Some((file, image)) = self.decoding.take(Duration::ZERO, context) else { return };
        if self.done.len() >= MAX_KEPT {
            self.done.clear();
        }
        let texture =
            image.map(|image| context.load_texture(file.to_string_lossy(), image, egui::TextureOptions::LINEAR));
        self.done.insert(file, texture);
        context.request_repaint();
    }

    pub(crate) fn forget(&mut self, changed: &ChangedFiles) {
        self.decoding.abandon();
        self.done.retain(|image, _| !Asset::from_path(image).file().is_some_and(|file| changed.covers(file)));
    }
}
