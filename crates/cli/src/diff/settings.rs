//! All that decides how one Material looks, in a form that does not depend on how it is written.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use usdlook_diagnostic::Location;
use usdlook_edit::port_driver;
use usdlook_material::{
    Definition, Implementation, Parameter, Primvar, Source, TypeFit, implementation, input_name, inputs, surface,
    udim_tiles, value_sources,
};
use usdlook_sdf::{Components, Path, Scalar, TypedValue, Value, token};
use usdlook_shader::Shader;
use usdlook_stage::{Asset, Prim, Property, Time, ValueSource};
use usdlook_usda::{format_number, format_value, parse_literal};

use super::snapshot::Drawn;
use super::{Kind, Side};

#[derive(Clone)]
pub(super) struct Setting {
    pub kind: Kind,
    pub shown: String,
    pub identity: Identity,
    pub is_default: bool,
    pub location: Option<Location>,
}

/// What must be equal for two settings to be.
#[derive(Clone)]
pub(super) enum Identity {
    Shown,
    Code(u64),
    /// The bytes of these files, wherever they are, and what else decides how they are read.
    Files(Vec<Asset>, String),
}

/// By the node's path inside the Material and the name in the node. The name of a node's shader is empty.
pub(super) type Settings = BTreeMap<(String, String), Setting>;

impl Setting {
    pub(super) fn new(kind: Kind, shown: String, location: Option<Location>) -> Self {
        Self { kind, shown, identity: Identity::Shown, is_default: false, location }
    }
}

fn inside(material: Prim, path: Path) -> String {
    let relative = path.replace_prefix(material.path(), Path::root());
    relative.map_or_else(|| path.to_string(), |relative| relative.to_string()[1..].to_owned())
}

/// Reals as the GPU sees them, so that a `double` 0.1 is a `float` 0.1, and -0 is 0.
fn spelled(mut value: TypedValue) -> String {
    if value.ty.scalar.is_real() {
        value.components = Components::Float(value.floats().iter().map(|float| float + 0.0).collect());
        value.ty.scalar = Scalar::Float;
    }
    format_value(&Value::Typed(value))
}

/// The times that tell one animation from another.
fn telling_times(attribute: Property) -> Vec<Time> {
    let Some((resolved, ValueSource::Spline(spline))) =
        attribute.resolve(Time::EARLIEST).map(|found| (found, found.source))
    else {
        return attribute.sample_times();
    };
    let knots: Vec<f64> = spline.knots.iter().map(|knot| knot.time).collect();
    let between =
        knots.windows(2).flat_map(|pair| (0..4).map(|step| pair[0] + (pair[1] - pair[0]) * f64::from(step) / 4.0));
    let after = knots.last().into_iter().flat_map(|&last| [last, last + 1.0]);
    let times = knots.first().map(|first| first - 1.0).into_iter().chain(between).chain(after);
    times.map(|time| Time::At(resolved.opinion.owner.offset().apply(time))).collect()
}

/// The value at all times.
pub(super) fn value_of(attribute: Property) -> Setting {
    let at = |time| match attribute.try_value(time) {
        Ok(value) => value.map_or("None".into(), spelled),
        Err(error) => error.to_string(),
    };
    let shown = match telling_times(attribute)[..] {
        [] => at(Time::EARLIEST),
        [first, ref rest @ ..] if rest.iter().all(|&time| at(time) == at(first)) => at(first),
        ref times => {
            let number =
                |time| if let Time::At(time) = time { format_number(time, Scalar::Double) } else { String::new() };
            format!(
                "{{{}}}",
                times.iter().map(|&time| format!("{}: {}", number(time), at(time))).collect::<Vec<_>>().join(", ")
            )
        }
    };
    Setting::new(Kind::Value, shown, attribute.resolve(Time::EARLIEST).map(|resolved| resolved.location()))
}

/// `None` for lanes that are all zero, as they are when unset.
pub(super) fn instance_data_of(lanes: Property) -> Option<Setting> {
    let is_zero = |time| lanes.value(time).is_none_or(|value| value.floats().iter().all(|&number| number == 0.0));
    if telling_times(lanes).into_iter().all(is_zero) {
        return None;
    }
    let mut setting = Setting { kind: Kind::InstanceData, ..value_of(lanes) };
    setting
        .shown
        .extend(Primvar { attribute: lanes }.indices().map(|indices| format!(" at {}", value_of(indices).shown)));
    Some(setting)
}

fn default_of(parameter: Parameter) -> Option<Setting> {
    let literal = match parameter {
        Parameter::Standard(input) if input.ty.scalar != Scalar::Asset => input.default.to_owned(),
        Parameter::Field(field) => field.fallback().to_string(),
        _ => return None,
    };
    let shown = spelled(parse_literal(&literal, parameter.usd_type()).ok()?.typed()?.clone());
    Some(Setting { is_default: true, ..Setting::new(Kind::Value, shown, parameter.location().cloned()) })
}

/// The linked program, in which layout and comments no longer show.
fn hash_code(shader: &Shader, hasher: &mut DefaultHasher) {
    match &shader.program {
        Some(program) => program.wgsl.hash(hasher),
        None => {
            let code = shader.source.text().lines().map(|line| line.split("//").next().unwrap_or_default());
            code.flat_map(str::chars).filter(|c| !c.is_whitespace()).for_each(|c| c.hash(hasher));
        }
    }
    for schema in shader.schema.iter() {
        schema.capabilities.iter().collect::<BTreeSet<_>>().hash(hasher);
        schema.textures.iter().for_each(|texture| texture.kind.hash(hasher));
        schema.fields.iter().for_each(|field| field.engine.hash(hasher));
    }
}

impl Side {
    /// Only nodes that an output leads to count.
    pub(super) fn settings<'s>(&self, material: Prim<'s>) -> Settings {
        let (mut settings, mut pending, mut seen) = (Settings::new(), Vec::new(), HashSet::new());
        for output in material.properties_in("outputs:") {
            let setting = self.supply(material, output, &mut pending);
            settings.extend(setting.map(|setting| ((String::new(), output.name().to_string()), setting)));
        }
        while let Some(node) = pending.pop() {
            if !seen.insert(node.path()) {
                continue;
            }
            let (name, definition) = (inside(material, node.path()), self.project.library.definition(node));
            let mut add = |key: &str, setting| settings.insert((name.clone(), key.to_owned()), setting);
            add("", self.shader(node, definition.as_ref()));
            for parameter in definition.iter().flat_map(Definition::parameters) {
                default_of(parameter).map(|setting| add(parameter.name(), setting));
            }
            let fed = |input: &Property| definition.as_ref().map(|definition| definition.parameter(input_name(*input)));
            let mut authored: Vec<Property<'s>> = inputs(node).collect();
            // Of two spellings the parameter's own wins, so it comes last.
            authored.sort_by_key(|input| {
                fed(input).flatten().is_some_and(|parameter| parameter.name() == input_name(*input))
            });
            for input in authored {
                let is_usable = |parameter: &Parameter| {
                    let fits = input.ty().is_some_and(|ty| parameter.fit(ty) != TypeFit::Wrong);
                    matches!(parameter, Parameter::Standard(_)) || fits && !parameter.is_engine()
                };
                let key = match fed(&input) {
                    None => input_name(input),
                    Some(Some(parameter)) if is_usable(&parameter) => parameter.name(),
                    Some(_) => continue,
                };
                self.supply(material, input, &mut pending).map(|setting| add(key, setting));
            }
        }
        settings
    }

    /// What the connections on a gprim give the fields of its shader, by the names of its inputs.
    pub(super) fn driven_ports(&self, drawn: Drawn) -> Vec<(String, Setting)> {
        let driven = inputs(drawn.prim).filter_map(|input| {
            let driver = port_driver(drawn.prim, input_name(input), Time::EARLIEST)?;
            let shaders = drawn.bindings.iter().flatten().filter_map(|binding| surface(binding.material()?));
            let is_port = |parameter: Parameter| {
                matches!(parameter, Parameter::Field(field) if field.name == input_name(input) && !field.engine)
            };
            let mut definitions = shaders.filter_map(|terminal| self.project.library.definition(terminal.shader));
            let is_read = definitions.any(|definition| definition.parameters().into_iter().any(is_port));
            is_read.then(|| (input.name().to_string(), value_of(driver)))
        });
        driven.collect()
    }

    /// What an input or output gets. A node that feeds it is added to `nodes`.
    fn supply<'s>(&self, material: Prim, attribute: Property<'s>, nodes: &mut Vec<Prim<'s>>) -> Option<Setting> {
        match *value_sources(attribute).first()? {
            Source::Output(output) => {
                nodes.push(output.prim);
                let location = attribute.targets().first().map(|target| target.location());
                Some(Setting::new(Kind::Connection, format!("<{}>", inside(material, output.path())), location))
            }
            Source::Value(holder) if holder.ty().is_some_and(|ty| ty.scalar == Scalar::Asset && !ty.array) => {
                holder.asset(Time::EARLIEST).map(|_| self.files(holder, Kind::Texture))
            }
            Source::Value(holder) => Some(value_of(holder)),
        }
    }

    fn files(&self, attribute: Property, kind: Kind) -> Setting {
        let mut setting = Setting { kind, ..value_of(attribute) };
        let resolver = self.project.cache.resolver();
        let color_space =
            attribute.text_metadata(token!("colorSpace")).map(|space| format!(" in {space}")).unwrap_or_default();
        let (mut files, mut reading) = (Vec::new(), color_space.clone());
        for time in attribute.sample_times() {
            let asset = attribute.asset(time).and_then(Result::ok);
            let tiles = asset.map(|asset| udim_tiles(resolver, &asset).unwrap_or_else(|| vec![(0, asset)]));
            for (number, file) in tiles.into_iter().flatten().filter(|(_, file)| resolver.exists(file)) {
                reading += &format!(" {time:?} {number}");
                files.push(file);
            }
        }
        setting.shown += &color_space;
        match files.is_empty() {
            true => setting.shown += " (missing)",
            false => setting.identity = Identity::Files(files, reading),
        }
        setting
    }

    fn shader(&self, node: Prim, definition: Option<&Definition>) -> Setting {
        match (implementation(node), definition) {
            (Implementation::Wesl(source), Some(Definition::Wesl { fragment, vertex, .. })) => {
                let mut hasher = DefaultHasher::new();
                std::iter::once(fragment).chain(vertex).for_each(|stage| hash_code(stage, &mut hasher));
                // Either fault draws the error pattern.
                (source.vertex.is_some(), source.interface_mismatch(fragment).is_some()).hash(&mut hasher);
                let names: Vec<String> =
                    std::iter::once(source.fragment).chain(source.vertex).map(|stage| value_of(stage).shown).collect();
                let setting = Setting::new(Kind::Shader, names.join(" + "), Some(Location::whole(&fragment.source)));
                Setting { identity: Identity::Code(hasher.finish()), ..setting }
            }
            (Implementation::Wesl(source), _) => self.files(source.fragment, Kind::Shader),
            (Implementation::Source(source, _), _) if source.name().ends_with("Asset") => {
                self.files(source, Kind::Shader)
            }
            (Implementation::Source(source, _), _) => Setting { kind: Kind::Shader, ..value_of(source) },
            (Implementation::Standard(standard), _) => Setting::new(Kind::Shader, standard.id.to_string(), None),
            (Implementation::Id(attribute, id), _) => {
                Setting::new(Kind::Shader, id.to_string(), Some(attribute.location()))
            }
            _ => Setting::new(Kind::Shader, "no shader".into(), None),
        }
    }
}
