//! The look of each Material, made once and varied only where a gprim calls for it.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use usdlook_diagnostic::Severity;
use usdlook_material::{
    Binding, Implementation, Library, Primvar, ProjectionError, implementation, input_name, inputs, surface,
    surface_outputs,
};
use usdlook_sdf::{Path, token};
use usdlook_shader::{Look, ParamValue};
use usdlook_stage::{Prim, Property, Time};

use super::preview::{self, Channel, Reader, Trial};
use super::primvars::{self, Channels};
use super::values::location;
use super::{Extraction, Fault, Source};

/// Connections followed from a gprim's input to a value.
const MOST_HOPS: usize = 256;

/// A Material's surface before any gprim has had its say.
struct Template {
    /// Drawn one after the other.
    passes: Vec<Look>,
    /// `None` for a WESL shader.
    readers: Option<Vec<Reader>>,
    source: Source,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum TemplateKey {
    Material(Path),
    Unbound { translucent: bool },
}

type Values = Vec<(String, ParamValue)>;

/// One pass of a template, with the values that a gprim gives it.
#[derive(Clone, Debug)]
pub(super) struct Variation {
    pass: usize,
    values: Values,
}

impl Variation {
    /// Where there are fewer passes than there were, the last is drawn again.
    pub(super) fn of(&self, passes: &[Look]) -> Option<Look> {
        let mut look = passes.get(self.pass).or(passes.last())?.clone();
        look.values.extend(self.values.iter().cloned());
        Some(look)
    }
}

pub(super) struct Looks<'a> {
    library: &'a Library,
    time: Time,
    /// `None` for a broken Material.
    templates: FxHashMap<TemplateKey, Option<Rc<Template>>>,
    /// By template and the text of a gprim's own values.
    made: FxHashMap<(TemplateKey, String), Vec<Option<usize>>>,
    looks: Vec<(Look, Source, Variation)>,
    faults: Vec<Fault>,
}

impl From<ProjectionError> for Box<Fault> {
    fn from(ProjectionError(diagnostic): ProjectionError) -> Self {
        Box::new(Fault::of("broken-material", *diagnostic))
    }
}

impl<'a> Looks<'a> {
    pub(super) fn new(library: &'a Library, time: Time) -> Self {
        Self {
            library,
            time,
            templates: FxHashMap::default(),
            made: FxHashMap::default(),
            looks: Vec::new(),
            faults: Vec::new(),
        }
    }

    pub(super) fn finish(self, extraction: &mut Extraction) {
        (extraction.scene.looks, extraction.looks, extraction.variations) = self.looks.into_iter().collect();
        extraction.faults.extend(self.faults);
    }

    /// The looks to draw a gprim in, of which `None` is the error pattern, and the primvars that they read.
    pub(super) fn on_gprim<'s>(
        &mut self,
        binding: Option<Binding>,
        gprim: Prim<'s>,
        instanced: bool,
    ) -> (Vec<Option<usize>>, Channels<'s>) {
        let (key, material) = match binding.as_ref().map(|binding| binding.material().ok_or(&binding.material)) {
            Some(Ok(material)) => (TemplateKey::Material(material.path()), material),
            Some(Err(target)) => {
                self.faults.push(
                    Fault::error("broken-material", target.location(), format!("`{}` is not a Material", target.path))
                        .on(gprim.path()),
                );
                return (vec![None], Channels::default());
            }
            None => {
                let opacity = Primvar::find(gprim, token!("primvars:displayOpacity"));
                let values = opacity.and_then(|opacity| primvars::flattened::<1>(opacity, self.time).ok());
                (TemplateKey::Unbound { translucent: values.iter().flatten().any(|&[opacity]| opacity < 1.0) }, gprim)
            }
        };
        let Some(template) = self.template(key, material) else { return (vec![None], Channels::default()) };
        let (values, channels) = match &template.readers {
            Some(readers) => self.read_primvars(readers, gprim, instanced),
            None => (self.driven_ports(&template.passes[0], gprim), Channels::conventional(gprim)),
        };
        (self.vary(key, &template, values), channels)
    }

    /// The ball has one set of texture coordinates, which stands for any.
    pub(super) fn on_ball(&mut self, material: Prim) -> Vec<Option<usize>> {
        let key = TemplateKey::Material(material.path());
        let Some(template) = self.template(key, material) else { return vec![None] };
        let mapped = template.readers.iter().flatten().filter(|reader| matches!(reader.channel, Some(Channel::Uv(_))));
        self.vary(key, &template, mapped.map(Reader::varying).collect())
    }

    fn vary(&mut self, key: TemplateKey, template: &Template, values: Values) -> Vec<Option<usize>> {
        let made = self.made.entry((key, format!("{values:?}"))).or_insert_with(|| {
            let first = self.looks.len();
            for variation in (0..template.passes.len()).map(|pass| Variation { pass, values: values.clone() }) {
                self.looks
                    .extend(variation.of(&template.passes).map(|look| (look, template.source.clone(), variation)));
            }
            (first..self.looks.len()).map(Some).collect()
        });
        made.clone()
    }

    fn template(&mut self, key: TemplateKey, prim: Prim) -> Option<Rc<Template>> {
        if let Some(known) = self.templates.get(&key) {
            return known.clone();
        }
        let template = match key {
            TemplateKey::Material(_) => {
                self.convert(prim, None).map_err(|fault| self.faults.push(fault.on(prim.path()))).ok()
            }
            TemplateKey::Unbound { translucent } => {
                let (passes, readers) = preview::display_surface(self.library, translucent);
                Some(Template {
                    passes,
                    readers: Some(readers),
                    source: Source { prim: Path::root(), ..Source::of(prim) },
                })
            }
        };
        self.templates.entry(key).or_insert(template.map(Rc::new)).clone()
    }

    /// The passes of a Material with a value on trial; none if it is broken.
    pub(super) fn tried(mut self, material: Prim, trial: Trial) -> Vec<Look> {
        self.convert(material, Some(trial)).map(|template| template.passes).unwrap_or_default()
    }

    fn convert(&mut self, material: Prim, trial: Option<Trial>) -> Result<Template, Box<Fault>> {
        let Some(terminal) = surface(material) else {
            let foreign = surface_outputs(material).find(|output| output.name() != "outputs:surface");
            let hint =
                foreign.map(|output| format!("; `{}` is for another renderer", output.name())).unwrap_or_default();
            let message = format!("`{}` has no WESL or UsdPreviewSurface surface{hint}", material.path());
            return Err(Fault::error("broken-material", location(material), message).into());
        };
        let (shader, source) = (terminal.shader, Source { prim: material.path(), location: location(terminal.shader) });
        let mut dropped = Vec::new();
        let (passes, readers) = match implementation(shader) {
            Implementation::Wesl(wesl) => {
                let projection = self.library.project(shader, wesl, self.time)?;
                dropped = projection.dropped;
                (vec![projection.look], None)
            }
            Implementation::Standard(node) if node.id == "UsdPreviewSurface" => {
                let (passes, readers) = preview::convert(self.library, shader, node, self.time, trial, &mut dropped)?;
                (passes, Some(readers))
            }
            _ => {
                let message = format!("`{}` is neither a WESL shader nor a UsdPreviewSurface", shader.path());
                return Err(Fault::error("broken-material", source.location, message).into());
            }
        };
        self.faults.extend(dropped.into_iter().map(|diagnostic| Fault {
            severity: Severity::Warning,
            ..Fault::of("dropped-input", diagnostic).on(material.path())
        }));
        Ok(Template { passes, readers, source })
    }

    /// Feeds each reader from a vertex attribute, or with the gprim's constant value, or leaves it its fallback.
    fn read_primvars<'s>(&mut self, readers: &[Reader], gprim: Prim<'s>, instanced: bool) -> (Values, Channels<'s>) {
        let (mut values, mut channels) = (Values::new(), Channels::default());
        let is_shape = !gprim.is_a(token!("Mesh"));
        for reader in readers {
            let is_display_color = reader.primvar == "primvars:displayColor" && reader.channel == Some(Channel::Color);
            let Some(primvar) = Primvar::find(gprim, reader.primvar) else {
                let on_instancer = || gprim.ancestors().any(|prim| prim.attribute(reader.primvar).is_some());
                let is_supplied = is_shape && matches!(reader.channel, Some(Channel::Uv(_)))
                    || is_display_color && instanced && on_instancer();
                values.extend(is_supplied.then(|| reader.varying()));
                continue;
            };
            match reader.channel {
                // This one comes with the instance, so that prims of any colour share a material.
                _ if primvars::is_constant(primvar) && is_display_color => {}
                _ if primvars::is_constant(primvar) => {
                    values.extend(primvars::first(primvar, self.time).map(|value| reader.constant(value)));
                    continue;
                }
                Some(Channel::Uv(set)) => channels.uvs[set] = Some(primvar),
                Some(Channel::Color) => channels.color = Some(primvar),
                Some(Channel::Opacity) => channels.opacity = Some(primvar),
                None => {
                    let message = format!(
                        "`{}` is not read: a material can vary two uv sets, one colour and one float",
                        reader.primvar
                    );
                    self.faults
                        .push(Fault::warning("dropped-input", primvar.attribute.location(), message).on(gprim.path()));
                    continue;
                }
            }
            values.push(reader.varying());
        }
        (values, channels)
    }

    /// On a gprim, `inputs:<key>.connect` drives the shader's field of exactly that name.
    fn driven_ports(&mut self, look: &Look, gprim: Prim) -> Values {
        let mut values = Values::new();
        for input in inputs(gprim).filter(|input| !input.targets().is_empty()) {
            let Some(field) = look.fields().iter().find(|field| field.name == input_name(input) && !field.engine)
            else {
                continue;
            };
            let next = |port: &Property| gprim.stage().property(port.targets().first()?.path);
            let chain: Vec<Property> = std::iter::successors(Some(input), next).take(MOST_HOPS).collect();
            match chain
                .iter()
                .rev()
                .find_map(|port| port.value(self.time))
                .map(|value| field.ty.value(&value.doubles()))
            {
                Some(Ok(value)) => values.push((field.name.clone(), value)),
                Some(Err(error)) => {
                    self.faults.push(
                        Fault::warning(
                            "dropped-input",
                            input.location(),
                            format!("`{}` is dropped: {error}", input.name()),
                        )
                        .on(gprim.path()),
                    );
                }
                None => {}
            }
        }
        values
    }
}
