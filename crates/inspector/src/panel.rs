//! The selected prim: its variants, its instance data and its material's parameters.

use eframe::egui;
use usdlook_edit::{Literal, Request};
use usdlook_material::Primvar;
use usdlook_render::InstanceData;
use usdlook_sdf::{Path, token};
use usdlook_shader::{Bounds, Presentation};
use usdlook_stage::{Prim, Selection, Time};

use crate::Document;
use crate::controls::{Control, Sheet, Value};

const LABEL_WIDTH: f32 = 150.0;

#[derive(Default)]
pub(crate) struct Panel {
    /// The revision and the prim that the rest was read for.
    read_for: Option<(u64, Path)>,
    sheet: Option<Sheet>,
    /// The prim that can author the selection's instance data, and that data.
    instance_data: Option<(Path, InstanceData)>,
    /// The edit that is being previewed, and whether it is of a time sample. It is made when the pointer is let go.
    pending: Option<(Request, bool)>,
}

/// By way of the shortest decimal of an `f32`, so that a drag does not write seventeen digits.
fn literal(numbers: &[f64]) -> Literal {
    let short =
        |&number: &f64| (number as f32).to_string().parse().ok().filter(|_| number.fract() != 0.0).unwrap_or(number);
    match numbers {
        [number] => short(number).into(),
        _ => numbers.iter().map(short).collect(),
    }
}

fn instance_data(prim: Prim, time: Time) -> (Path, InstanceData) {
    let owner =
        prim.ancestors().find(|prim| !prim.is_instance_proxy() && !prim.is_a(token!("GeomSubset"))).unwrap_or(prim);
    let value = Primvar::find(owner, token!("primvars:instanceData")).and_then(|primvar| primvar.attribute.value(time));
    let floats = value.as_ref().map(|value| value.floats()).unwrap_or_default();
    (
        owner.path(),
        std::array::from_fn(|lane| {
            std::array::from_fn(|index| floats.get(4 * lane + index).copied().unwrap_or_default())
        }),
    )
}

impl Panel {
    pub(crate) fn show(&mut self, ui: &mut egui::Ui, document: &mut Document, selected: Option<Path>) {
        let stage = document.stage().clone();
        let Some(prim) = selected.and_then(|path| stage.prim(path)) else {
            ui.add_space(6.0);
            ui.weak("Select a prim, in the picture or in the tree.");
            return;
        };
        if self.read_for.replace((document.revision, prim.path())) != Some((document.revision, prim.path())) {
            let time = Time::At(document.extraction.time);
            self.sheet = Sheet::of(prim, document.session.scene().library(), time);
            let has_instance_data = prim.is_a(token!("Xformable")) && !prim.is_a(token!("PointInstancer"))
                || prim.is_a(token!("GeomSubset"));
            self.instance_data = has_instance_data.then(|| instance_data(prim, time));
        }
        ui.add_space(6.0);
        ui.strong(prim.path().to_string());
        let material = self
            .sheet
            .as_ref()
            .and_then(|sheet| stage.prim(sheet.material))
            .filter(|material| !prim.path().starts_with(material.path()));
        prim.ancestors().chain(material).for_each(|owner| variants(ui, document, owner));
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            self.show_instance_data(ui, document);
            ui.separator();
            self.show_parameters(ui, document);
        });
        if let Some((request, is_animated)) = self.pending.take_if(|_| !ui.input(|input| input.pointer.any_down())) {
            document.edit(request, is_animated);
            ui.ctx().request_repaint();
        }
    }

    fn show_instance_data(&mut self, ui: &mut egui::Ui, document: &mut Document) {
        let Some((prim, data)) = &mut self.instance_data else { return };
        ui.separator();
        for lane in 0..data.len() {
            let mut numbers = data[lane].map(f64::from);
            let row = ui.horizontal(|ui| {
                let label = row_label(ui, egui::RichText::new(format!("Instance data {lane}")));
                fields(ui, &mut numbers, &label)
            });
            if row.inner {
                data[lane] = numbers.map(|number| number as f32);
                document.preview_instance_data(*prim, *data);
                self.pending = Some((
                    Request::Set { prim: *prim, name: format!("instanceData[{lane}]"), value: literal(&numbers) },
                    false,
                ));
            }
        }
    }

    fn show_parameters(&mut self, ui: &mut egui::Ui, document: &mut Document) {
        let Some(Sheet { material, shader, shader_name, controls }) = &mut self.sheet else {
            ui.weak("No material with known parameters.");
            return;
        };
        ui.horizontal_wrapped(|ui| {
            ui.strong(material.to_string());
            ui.weak(shader_name.as_str());
        });
        for Control { name, label, value, authored, is_animated } in controls {
            let mut request = None;
            ui.push_id(&*name, |ui| {
                ui.horizontal(|ui| {
                    let text = egui::RichText::new(label.as_str());
                    let label = row_label(ui, if authored.is_some() { text.strong() } else { text })
                        .on_hover_text(name.as_str());
                    let edited = edit(ui, value, &label);
                    if let (Some(_), Value::Numbers { numbers, .. }) = (&edited, &*value) {
                        document.preview(*material, name, numbers);
                    }
                    request = edited.map(|value| Request::Set { prim: *shader, name: name.clone(), value });
                });
                let Some(place) = authored else { return };
                ui.horizontal(|ui| {
                    ui.add_space(LABEL_WIDTH + ui.spacing().item_spacing.x);
                    ui.label(egui::RichText::new(place.as_str()).small().weak());
                    if ui.small_button("Reset").on_hover_text("Remove the authored value").clicked() {
                        request = Some(Request::Unset { prim: *shader, name: name.clone() });
                    }
                });
            });
            if let Some(request) = request {
                let at_time = *is_animated && matches!(request, Request::Set { .. });
                self.pending = Some((request, at_time));
            }
        }
    }
}

fn row_label(ui: &mut egui::Ui, text: egui::RichText) -> egui::Response {
    let size = egui::vec2(LABEL_WIDTH, ui.spacing().interact_size.y);
    let cell = ui.allocate_ui_with_layout(size, egui::Layout::left_to_right(egui::Align::Center), |ui| {
        ui.set_min_width(LABEL_WIDTH);
        ui.add(egui::Label::new(text).truncate())
    });
    cell.inner
}

fn fields(ui: &mut egui::Ui, numbers: &mut [f64], label: &egui::Response) -> bool {
    let field = |number| egui::DragValue::new(number).speed(0.005).max_decimals(4).update_while_editing(false);
    numbers.iter_mut().fold(false, |changed, number| ui.add(field(number)).labelled_by(label.id).changed() | changed)
}

/// Shows the value's widget, and gives the new value if it was changed.
fn edit(ui: &mut egui::Ui, value: &mut Value, label: &egui::Response) -> Option<Literal> {
    let (numbers, presentation, bounds) = match value {
        Value::Numbers { numbers, presentation, bounds } => (numbers, *presentation, *bounds),
        Value::Locked(reason) => {
            ui.weak(reason.as_str());
            return None;
        }
        Value::Text(text) => {
            let response = ui.add(egui::TextEdit::singleline(text).desired_width(f32::INFINITY)).labelled_by(label.id);
            let is_entered = response.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
            return is_entered.then(|| text.as_str().into());
        }
    };
    let changed = match (presentation, bounds, &mut numbers[..]) {
        (Presentation::Slider | Presentation::Integer, Some(Bounds { min, max }), [number]) => {
            // An authored value outside the bounds is a finding, not something to change by showing it.
            let slider =
                egui::Slider::new(number, min..=max).clamping(egui::SliderClamping::Edits).update_while_editing(false);
            ui.add(if presentation == Presentation::Integer { slider.integer() } else { slider })
                .labelled_by(label.id)
                .changed()
        }
        (Presentation::Color, _, numbers) => {
            let mut color: [f32; 3] = std::array::from_fn(|index| numbers[index] as f32);
            let picked = ui.color_edit_button_rgb(&mut color).labelled_by(label.id).changed();
            if picked {
                numbers[..3].copy_from_slice(&color.map(|component| (f64::from(component) * 1e4).round() / 1e4));
            }
            fields(ui, numbers, label) | picked
        }
        (_, _, numbers) => fields(ui, numbers, label),
    };
    changed.then(|| literal(numbers))
}

fn variants(ui: &mut egui::Ui, document: &mut Document, prim: Prim) {
    for set in prim.variant_sets() {
        let mut chosen = set.selected;
        ui.add_enabled_ui(!prim.is_instance_proxy(), |ui| {
            ui.horizontal(|ui| {
                let label = row_label(ui, format!("{}: {}", prim.name(), set.name).into());
                let menu = egui::ComboBox::from_id_salt((prim.path(), set.name))
                    .selected_text(chosen.unwrap_or_default().as_str());
                let choices = |ui: &mut egui::Ui| {
                    for choice in set.choices() {
                        ui.selectable_value(&mut chosen, Some(choice), choice.as_str());
                    }
                };
                menu.show_ui(ui, choices).response.labelled_by(label.id);
            });
        });
        if let Some(choice) = chosen.filter(|_| chosen != set.selected) {
            document.select_variant(Selection { prim: prim.path(), set: set.name, choice });
        }
    }
}
