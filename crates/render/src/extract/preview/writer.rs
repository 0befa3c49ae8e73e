//! The text of a generated shader, and the values that go with it.

use std::collections::BTreeMap;
use std::fmt::Write;

use usdlook_material::Library;
use usdlook_sdf::Token;
use usdlook_shader::{BLOCK_SIZE, BUILTIN_PREFIX, FieldType, Look, ParamValue, Texture};

/// Bytes of the block kept free for readers, whose fields cannot be written into the text.
const READER_ROOM: u32 = 128;
/// Where opacity is mapped, texels this opaque are drawn solid, so that they hide each other and cast shadows.
const SOLID: f32 = 0.99;

/// The vertex attribute that a primvar reader takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Channel {
    Uv(usize),
    Color,
    Opacity,
}

/// A primvar that the shader reads. Until a gprim says otherwise, it gives its fallback.
pub(crate) struct Reader {
    pub primvar: Token,
    /// `None` when the attributes that could carry it are taken.
    pub channel: Option<Channel>,
    index: usize,
}

impl Reader {
    pub(crate) fn varying(&self) -> (String, ParamValue) {
        (format!("varies{}", self.index), ParamValue::F32(1.0))
    }

    pub(crate) fn constant(&self, value: [f32; 4]) -> (String, ParamValue) {
        (format!("read{}", self.index), ParamValue::Vec4(value))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Coverage {
    Opaque,
    Masked,
    Blended,
    SolidPart,
    BlendedPart,
}

/// A WESL expression, and how many components it has.
pub(super) type Term = (String, usize);

#[derive(Default)]
pub(super) struct Writer {
    fields: String,
    block_size: u32,
    values: BTreeMap<String, ParamValue>,
    bindings: String,
    textures: BTreeMap<String, Texture>,
    body: String,
    readers: Vec<Reader>,
}

/// Widens by repeating a single number or adding zeros, and narrows by cutting.
pub(super) fn fit((term, found): Term, wanted: usize) -> String {
    match found {
        _ if found == wanted => term,
        1 => format!("vec{wanted}f({term})"),
        _ if found > wanted => format!("{term}.{}", &"xyzw"[..wanted]),
        _ => format!("vec{wanted}f({term}{})", ", 0.0".repeat(wanted - found)),
    }
}

impl Writer {
    fn field(&mut self, name: String, value: ParamValue) -> String {
        let size = value.ty().size();
        self.block_size = self.block_size.next_multiple_of(size.next_power_of_two()) + size;
        let _ = write!(self.fields, "{name}: {}, ", value.ty());
        self.values.insert(name.clone(), value);
        format!("material.{name}")
    }

    /// A field while the block has room, and a literal after that.
    pub(super) fn constant(&mut self, numbers: &[f64]) -> String {
        let ty = [FieldType::F32, FieldType::Vec2, FieldType::Vec3, FieldType::Vec4][numbers.len().clamp(1, 4) - 1];
        let value = ty.value(numbers).unwrap_or(ty.zero());
        match self.block_size + 32 <= BLOCK_SIZE as u32 - READER_ROOM {
            true => self.field(format!("value{}", self.values.len()), value),
            false => format!(
                "{ty}({})",
                value.floats().iter().map(|float| format!("{float:?}")).collect::<Vec<_>>().join(", ")
            ),
        }
    }

    pub(super) fn bind(&mut self, expression: &str) -> String {
        let name = format!("node{}", self.body.len());
        let _ = writeln!(self.body, "let {name} = {expression};");
        name
    }

    /// Declares a texture and its sampler, and gives the texture's name.
    pub(super) fn texture(&mut self, texture: Texture) -> String {
        let count = self.textures.len();
        let name = format!("map{count}");
        let _ = writeln!(self.bindings, "@group(2) @binding({}) var {name}: texture_2d<f32>;", 2 * count + 1);
        let _ = writeln!(self.bindings, "@group(2) @binding({}) var {name}_sampler: sampler;", 2 * count + 2);
        self.textures.insert(name.clone(), texture);
        name
    }

    pub(super) fn reader(&mut self, primvar: Token, width: usize, fallback: [f32; 4]) -> Term {
        let known = self.readers.iter().position(|reader| reader.primvar == primvar);
        let index = known.unwrap_or_else(|| {
            let choices: &[Channel] = match width {
                1 => &[Channel::Opacity],
                2 => &[Channel::Uv(0), Channel::Uv(1)],
                _ => &[Channel::Color],
            };
            let channel =
                choices.iter().copied().find(|&free| self.readers.iter().all(|reader| reader.channel != Some(free)));
            let reader = Reader { primvar, channel, index: self.readers.len() };
            self.field(reader.constant(fallback).0, ParamValue::Vec4(fallback));
            self.field(reader.varying().0, ParamValue::F32(0.0));
            self.readers.push(reader);
            self.readers.len() - 1
        });
        let attribute = match self.readers[index].channel {
            Some(Channel::Uv(0)) => "vec4f(in.uv, 0.0, 0.0)",
            Some(Channel::Uv(_)) => "vec4f(in.uv_b, 0.0, 0.0)",
            Some(Channel::Opacity) => "vec4f(in.color.a)",
            Some(Channel::Color) if primvar == "primvars:displayColor" => "vec4f(in.color.rgb, 1.0)",
            // The vertex colour comes multiplied by the prim's display colour, which is no part of another primvar.
            _ => "vec4f(in.color.rgb / max(usdlook::instance::instances[in.instance_index].color, vec3f(1e-6)), 1.0)",
        };
        let read = self.bind(&format!("select(material.read{index}, {attribute}, material.varies{index} == 1.0)"));
        (fit((read, 4), width), width)
    }

    /// `inputs` are the first ten members of `Preview`, and the normal.
    pub(super) fn finish(
        self,
        library: &Library,
        inputs: &str,
        opacity: &str,
        threshold: &str,
        presence: bool,
        passes: &[Coverage],
    ) -> (Vec<Look>, Vec<Reader>) {
        let Self { fields, bindings, body, values, textures, readers, .. } = self;
        let look = |&coverage: &Coverage| {
            let blends = matches!(coverage, Coverage::Blended | Coverage::BlendedPart);
            let cut = match coverage {
                Coverage::Masked => format!("if {opacity} < {threshold} {{ discard; }}"),
                Coverage::SolidPart => format!("if {opacity} < {SOLID} {{ discard; }}"),
                Coverage::BlendedPart => format!("if {opacity} >= {SOLID} {{ discard; }}"),
                Coverage::Opaque | Coverage::Blended => String::new(),
            };
            let (capability, alpha) = if blends {
                ("//!@capability alpha_blend", format!("saturate({opacity})"))
            } else {
                ("", "1.0".into())
            };
            let shares = if presence { "1.0, alpha" } else { "alpha, 1.0" };
            let text = format!(
                "{capability}
                //!@capability back_faces
                import usdlook::internal::preview::{{Preview, bumped, inside, shade_preview}};
                struct Material {{ {fields} }}
                @group(2) @binding(0) var<uniform> material: Material;
                {bindings}
                @fragment
                fn fragment(in: usdlook::vertex::VertexOutput, @builtin(front_facing) front_facing: bool) -> @location(0) vec4f {{
                    {body}
                    let alpha = {alpha};
                    let preview = Preview({inputs}, {shares});
                    {cut}
                    return vec4f(shade_preview(in, front_facing, preview), alpha);
                }}"
            );
            let shader = library.shaders().load_text(format!("{BUILTIN_PREFIX}UsdPreviewSurface.wesl"), &text);
            Look { values: values.clone(), textures: textures.clone(), ..Look::new(shader) }
        };
        (passes.iter().map(look).collect(), readers)
    }
}
