//! Values that a running program gives a scene, which are never saved.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;
use usdlook_diagnostic::nearest;
use usdlook_material::{Implementation, Node, ParameterKind, is_material, is_shader, port_driver};
use usdlook_sdf::{Path, Role, Scalar, ValueType};
use usdlook_shader::{Field, FieldType, Look, ParamValue, engine_field, to_snake_case};
use usdlook_stage::{Prim, Time};

use crate::plan::surface_of;
use crate::refusal::Result;
use crate::{INSTANCE_LANES, Literal, RefusalKind, Scene};

/// An authorable field of a prim's shader, under its exact WESL name.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Port {
    pub key: String,
    /// As WGSL spells it.
    #[serde(rename = "type")]
    pub ty: &'static str,
    pub value: Literal,
    pub source: PortSource,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The least and the greatest value that the shader's annotation allows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<[f64; 2]>,
}

/// What gives a port its value, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PortSource {
    Default,
    Authored,
    /// By `SetPort`.
    Written,
    /// By a connection on the gprim.
    Driven,
    Held,
}

type PortValues = FxHashMap<Path, BTreeMap<String, ParamValue>>;

/// What has been set at runtime. A port of a gprim counts for that prim alone, and one of a Material or Shader for all
/// prims that are drawn with it.
#[derive(Clone, Debug, Default)]
pub struct Runtime {
    written: PortValues,
    held: PortValues,
    instance_data: FxHashMap<Path, [[Option<f32>; 4]; INSTANCE_LANES]>,
    engine: BTreeMap<String, Vec<f64>>,
}

fn literal_of(value: ParamValue) -> Literal {
    match (value, &value.numbers()[..]) {
        (ParamValue::I32(value), _) => Literal::Number(value.into()),
        (ParamValue::U32(value), _) => Literal::Number(value.into()),
        (_, &[number]) => number.into(),
        (_, numbers) => numbers.iter().copied().collect(),
    }
}

/// Finite numbers: one, a list of them, or `count` as a person types them.
fn numbers_of(value: &Literal, count: usize) -> Result<Vec<f64>> {
    let number = |item: &Literal| if let Literal::Number(number) = item { number.as_f64() } else { None };
    let numbers = match value {
        Literal::List(items) => items.iter().map(number).collect(),
        Literal::Text(_) => {
            let ty = match count {
                1 => ValueType::single(Scalar::Double),
                _ => ValueType::vector(Scalar::Double, count as u8, if count > 2 { Role::Color } else { Role::None }),
            };
            value.to_typed_in_value(ty)?.typed().map(|typed| typed.doubles().to_vec())
        }
        _ => number(value).map(|number| vec![number]),
    };
    numbers.ok_or_else(|| RefusalKind::BadValue.because("expected a number or a list of numbers"))
}

fn value_of(ty: FieldType, value: &Literal) -> Result<ParamValue> {
    ty.value(&numbers_of(value, ty.components())?).map_err(|error| RefusalKind::BadValue.because(error))
}

/// A subset has the ports of its gprim too.
fn gprim_of(prim: Prim) -> Prim {
    if prim.type_name() == "GeomSubset" { prim.parent().unwrap_or(prim) } else { prim }
}

fn driven(prim: Prim, field: &Field, time: Time) -> Option<ParamValue> {
    field.ty.value(&port_driver(prim, &field.name, time)?.value(time)?.doubles()).ok()
}

/// A Material's ports are those of its surface.
fn port_owner<'s>(prim: Prim<'s>, shader: Prim<'s>) -> Path {
    if is_material(prim) || is_shader(prim) { shader.path() } else { prim.path() }
}

impl Scene {
    /// The surface of `prim`, and its look as authored.
    fn authored_look(&self, prim: Path, time: Time) -> Result<(Prim<'_>, Prim<'_>, Look)> {
        let prim = self.prim(prim)?;
        let shader = surface_of(prim)?;
        let node = Node::of(shader, self.library());
        let Implementation::Wesl(_) = node.implementation else {
            let message = format!("`{}` is not a WESL shader, so it has no ports", shader.path());
            return Err(RefusalKind::NotFound
                .because(message)
                .help("`SetObjectProperty` sets the inputs of any shader"));
        };
        match node.look(self.library(), time) {
            Ok(look) => Ok((prim, shader, look)),
            Err(broken) => Err(RefusalKind::Unreadable.because(&broken).at(broken.diagnostic.location)),
        }
    }
}

fn port_field<'l>(look: &'l Look, key: &str) -> Result<&'l Field> {
    let ports = || look.fields().iter().filter(|field| !field.engine).map(|field| field.name.as_str());
    match look.fields().iter().find(|field| field.name == key) {
        Some(field) if !field.engine => Ok(field),
        Some(_) => {
            Err(RefusalKind::EngineField.because(format!("`{key}` is an engine field")).help("use `SetEngineValue`"))
        }
        None => {
            let snake = to_snake_case(key.strip_prefix("inputs:").unwrap_or(key));
            let refusal = RefusalKind::UnknownName.because(format!("`{}` has no port `{key}`", look.shader.name()));
            Err(match ports().find(|port| *port == snake) {
                Some(port) => refusal.help(format!("the key is `{port}`: ports have the exact names of the shader")),
                None => refusal.suggest(nearest(key, ports())),
            })
        }
    }
}

impl Runtime {
    /// What wins over the authored value of a field.
    fn value(&self, prim: Prim, shader: Path, field: &Field, time: Time) -> Option<(ParamValue, PortSource)> {
        let gprim = gprim_of(prim);
        let given = |values: &PortValues| {
            let found =
                [prim.path(), gprim.path(), shader].into_iter().find_map(|owner| values.get(&owner)?.get(&field.name));
            found.copied().filter(|value| value.ty() == field.ty)
        };
        let held = given(&self.held).map(|value| (value, PortSource::Held));
        held.or_else(|| driven(gprim, field, time).map(|value| (value, PortSource::Driven)))
            .or_else(|| given(&self.written).map(|value| (value, PortSource::Written)))
    }

    /// The holds, connections and writes that win over `look`, which the Shader at `shader` gives `prim`.
    pub fn port_values(&self, prim: Prim, shader: Path, look: &Look, time: Time) -> Vec<(String, ParamValue)> {
        let ports = look.fields().iter().filter(|field| !field.engine);
        ports.filter_map(|field| Some((field.name.clone(), self.value(prim, shader, field, time)?.0))).collect()
    }

    /// Puts what was set on `prim` and on its ancestors over its authored instance data.
    pub fn adjust_instance_data(&self, prim: Path, data: &mut [[f32; 4]; INSTANCE_LANES]) {
        let line: Vec<_> = prim.ancestors().filter_map(|path| self.instance_data.get(&path)).collect();
        for given in line.into_iter().rev() {
            for (number, given) in data.as_flattened_mut().iter_mut().zip(given.as_flattened()) {
                *number = given.unwrap_or(*number);
            }
        }
    }

    pub fn engine_values(&self) -> &BTreeMap<String, Vec<f64>> {
        &self.engine
    }

    pub fn ports(&self, scene: &Scene, prim: Path, time: Time) -> Result<Vec<Port>> {
        let (prim, shader, look) = scene.authored_look(prim, time)?;
        let ports = look.fields().iter().filter(|field| !field.engine).map(|field| {
            let authored = look.values.get(&field.name).map(|&value| (value, PortSource::Authored));
            let found = self.value(prim, shader.path(), field, time).or(authored);
            let (value, source) = found.unwrap_or((field.fallback(), PortSource::Default));
            let (label, range) = (field.label.clone(), field.range.map(|range| [range.min, range.max]));
            Port { key: field.name.clone(), ty: field.ty.wgsl_name(), value: literal_of(value), source, label, range }
        });
        Ok(ports.collect())
    }

    /// A write to a held port shows once the port is released.
    pub fn write(&mut self, scene: &Scene, prim: Path, key: &str, value: &Literal, hold: bool) -> Result<()> {
        let (prim, shader, look) = scene.authored_look(prim, Time::EARLIEST)?;
        if !(is_material(prim) || is_shader(prim) || usdlook_material::can_be_bound(prim)) {
            let message = format!("`{}` is not drawn itself; name a gprim, a subset or a Material", prim.path());
            return Err(RefusalKind::NotFound.because(message));
        }
        let field = port_field(&look, key)?;
        let value = value_of(field.ty, value).map_err(|refusal| refusal.about(format_args!("`{key}`")))?;
        if !hold && driven(prim, field, Time::EARLIEST).is_some() {
            let message = format!("a connection on `{}` drives `{key}`, so a write would not show", prim.path());
            return Err(RefusalKind::Connected.because(message).help("`HoldPort` wins over a connection"));
        }
        let values = if hold { &mut self.held } else { &mut self.written };
        values.entry(port_owner(prim, shader)).or_default().insert(key.into(), value);
        Ok(())
    }

    /// Ends the hold on a port; where there is none, drops the value that was written.
    pub fn release(&mut self, scene: &Scene, prim: Path, key: &str) -> Result<()> {
        let (prim, shader, look) = scene.authored_look(prim, Time::EARLIEST)?;
        port_field(&look, key)?;
        let owner = port_owner(prim, shader);
        let released =
            [&mut self.held, &mut self.written].into_iter().find_map(|values| values.get_mut(&owner)?.remove(key));
        released.map(drop).ok_or_else(|| RefusalKind::NotFound.because(format!("`{key}` is neither held nor written")))
    }

    /// Drops the writes that would hide a newly authored `input` of a Shader on `prim`.
    pub(crate) fn forget_writes(&mut self, prim: Path, input: Path) {
        let name = input.name().as_str().trim_start_matches("inputs:");
        for owner in [prim, input.prim_path()] {
            self.written
                .entry(owner)
                .and_modify(|values| values.retain(|key, _| key != name && *key != to_snake_case(name)));
        }
    }

    /// Sets as many components as `value` has, from `component` on.
    pub fn set_instance_data(
        &mut self,
        scene: &Scene,
        prim: Path,
        lane: usize,
        component: usize,
        value: &Literal,
    ) -> Result<()> {
        scene.prim(prim)?;
        let numbers: Vec<f32> = numbers_of(value, 1)?.into_iter().map(|number| number as f32).collect();
        if lane >= INSTANCE_LANES || numbers.is_empty() || component.saturating_add(numbers.len()) > 4 {
            return Err(RefusalKind::BadValue.because("instance data is lanes 0 to 3, each of components 0 to 3"));
        }
        if numbers.iter().any(|number| number.is_infinite()) {
            return Err(RefusalKind::BadValue.because("the number is too large for an `f32`"));
        }
        let slots = &mut self.instance_data.entry(prim).or_default()[lane][component..];
        slots.iter_mut().zip(numbers).for_each(|(slot, number)| *slot = Some(number));
        Ok(())
    }

    pub fn set_engine_value(&mut self, scene: &Scene, name: &str, value: &Literal) -> Result<()> {
        let known = engine_field(name);
        if known.is_some_and(|field| field.computed.is_some()) {
            return Err(RefusalKind::EngineField.because(format!("the renderer works out `{name}` by itself")));
        }
        let mut declared: Vec<(String, FieldType)> = Vec::new();
        for definition in scene.stage().traverse().filter_map(|prim| scene.library().definition(prim)) {
            for parameter in definition.parameters.iter().filter(|parameter| parameter.is_engine) {
                if let ParameterKind::Field(ty) = parameter.kind {
                    declared.push((parameter.name.to_string(), ty));
                }
            }
        }
        let types = declared.iter().filter(|field| field.0 == name).map(|field| field.1);
        let values = types.chain(known.and_then(|field| field.ty)).map(|ty| value_of(ty, value));
        let values = values.collect::<Result<Vec<_>>>().map_err(|refusal| refusal.about(format_args!("`{name}`")))?;
        let value = values.first().ok_or_else(|| {
            let refusal =
                RefusalKind::UnknownName.because(format!("no shader of the scene has an engine field `{name}`"));
            refusal.suggest(nearest(name, declared.iter().map(|field| &field.0)))
        })?;
        self.engine.insert(name.into(), value.numbers());
        Ok(())
    }
}
