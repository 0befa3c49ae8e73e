//! Builds the nodes through which an input reads an image, for UsdPreviewSurface and for MaterialX.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use usdlook_asset::UDIM_MARK;
use usdlook_geom::first_uv_name;
use usdlook_material::{
    Bindings, Definition, Network, NodeKind, Parameter, ParameterKind, Purpose, Source, Supply, is_container,
    is_material, is_shader, uv_set_name, value_sources,
};
use usdlook_mtlx::Type;
use usdlook_sdf::{Path, Role, Token, token};
use usdlook_stage::{Asset, Prim, Property, Time};
use usdlook_texture::{Header, Samples, has_image_extension};

use super::destination::Site;
use super::input::Input;
use super::map_names::{Content, Encoding, Quantity, content_named};
use super::maps::quantity_of;
use super::new::output_attribute;
use super::site_ops::{TOKEN, free_name};
use super::{Plan, Planner, quoted_list};
use crate::refusal::Result;
use crate::{Literal, RefusalKind, UsdOp};

const CHANNELS: [&str; 4] = ["r", "g", "b", "a"];

const NORMAL_MAP: &str = "ND_normalmap_float";
/// What MaterialX calls colours with the sRGB curve, and without it.
const NAMED_SPACES: [&str; 2] = ["srgb_texture", "lin_rec709"];

/// For each Material, the name of the texture coordinates of the first gprim that has any and is drawn with it.
pub(super) type UvNames = OnceCell<FxHashMap<Path, Token>>;

/// `FILE[:CHANNEL]`, as a person types it in place of a number.
#[derive(Clone, Copy)]
pub(super) struct TypedImage<'t> {
    file: &'t str,
    channel: Option<usize>,
}

impl<'t> TypedImage<'t> {
    pub(super) fn parse(typed: &'t Literal) -> Option<Self> {
        let Literal::Text(text) = typed else { return None };
        let text = text.trim();
        let split = text.rsplit_once(':').and_then(|(file, channel)| {
            Some(Self { file, channel: Some(CHANNELS.iter().position(|&known| known == channel)?) })
        });
        let image = split.unwrap_or(Self { file: text, channel: None });
        has_image_extension(&Asset::File(image.file.trim_matches('@').into())).then_some(image)
    }
}

/// An image, and how an input is to read it.
#[derive(Clone, PartialEq)]
pub(super) struct Image {
    /// As a person types it.
    pub path: Literal,
    pub channel: Option<usize>,
    pub encoding: Encoding,
    /// Whether it holds colours, which are stored with the sRGB curve unless they are floats.
    pub is_color: bool,
}

impl Image {
    /// Says what the image is taken for, and how.
    pub(super) fn described(&self, input: &str, file: &str) -> String {
        let how = match self.encoding {
            Encoding::Plain => "",
            Encoding::Inverted => ", inverted",
            Encoding::OpenGl => ", as OpenGL",
            Encoding::DirectX => ", as DirectX",
            Encoding::Unnamed => ", as OpenGL; `--directx` if its green points down",
        };
        let channel = self.channel.map(|channel| format!("`{}` of ", CHANNELS[channel])).unwrap_or_default();
        format!("{input} is {channel}`{file}`{how}")
    }
}

pub(super) fn takes_numbers(parameter: &Parameter) -> bool {
    parameter.ty.scalar.is_real() && !parameter.ty.array
}

/// Whether an image in place of a value makes nodes that feed the parameter.
pub fn takes_image(parameter: &Parameter) -> bool {
    let has_nodes = matches!(parameter.kind, ParameterKind::Specified | ParameterKind::MaterialX(_));
    has_nodes && takes_numbers(parameter) && parameter.can_vary()
}

fn is_normal(parameter: &Parameter) -> bool {
    parameter.ty.role == Role::Normal || parameter.name == "normal" || is_world_normal(parameter)
}

fn is_world_normal(parameter: &Parameter) -> bool {
    parameter.default_geomprop == Some(token!("Nworld"))
}

/// `base_color` as `BaseColor`.
pub(super) fn pascal_case(name: &str) -> String {
    let mut result = String::new();
    for word in name.split(['_', ':']) {
        let mut letters = word.chars();
        result.extend(letters.next().into_iter().flat_map(char::to_uppercase).chain(letters));
    }
    result
}

fn numbers<const N: usize>(numbers: [f64; N]) -> Literal {
    numbers.into_iter().collect()
}

/// A node that a plan adds.
#[derive(Clone, Copy)]
struct NewNode<'s> {
    name: Token,
    definition: &'s Definition,
}

/// What an input of a new node gets.
enum Given {
    Value(Literal),
    Output(Path),
}

/// A plan that adds nodes beside a Shader.
pub(super) struct Wiring<'s> {
    planner: Planner<'s>,
    shader: Prim<'s>,
    container: Prim<'s>,
    /// That of the container.
    site: Site<'s>,
    uv_name: Token,
    pub plan: Plan,
    names: FxHashSet<Token>,
    declared: FxHashSet<Path>,
    /// The nodes that read files, so that the channels of a packed map come from one.
    readers: Vec<(Image, NewNode<'s>)>,
    coordinates: Option<Path>,
}

impl<'s> Planner<'s> {
    /// Gives `input` an image in place of a value.
    pub(super) fn set_texture(
        &self,
        prim: Prim<'s>,
        input: &Input<'s>,
        parameter: &'s Parameter,
        typed: TypedImage,
    ) -> Result<Plan> {
        let name = parameter.name;
        if self.options.time.is_some() {
            let refusal = RefusalKind::Conflict.because("a connection to a texture cannot change with time");
            return Err(refusal.help("set `file` on the texture node at that time"));
        }
        if !is_shader(input.owner) {
            let message = format!("`{}` is an interface input, which no node of its own can feed", input.name);
            return Err(RefusalKind::Encapsulation.because(message).help("name the Shader, and pass `--disconnect`"));
        }
        if !takes_image(parameter) {
            let definition = self.scene.library().definition(input.owner);
            let mut textures: Vec<&Parameter> = definition.iter().flat_map(|own| own.authorable()).collect();
            textures.retain(|own| own.ty == super::site_ops::ASSET);
            let refusal =
                RefusalKind::ConnectionType.because(format!("`{name}` takes a value, and cannot read an image"));
            return Err(match textures[..] {
                [] => refusal,
                _ => refusal.help(format!("the textures are {}", quoted_list(textures.iter().map(|own| own.name)))),
            });
        }
        let mut wiring = self.wiring(prim, input.owner)?;
        let image = wiring.image_for(parameter, typed);
        if let Some(authored) = input.authored
            && let Some(source) =
                value_sources(authored).first().copied().filter(|source| source.attribute() != authored)
            && !self.options.disconnect
        {
            if let Source::Output(output) = source
                && let Some(plan) = self.swap_file(output, &wiring, &image)?
            {
                return Ok(plan);
            }
            let message = format!("`{}` is connected to `{}`", input.name, source.attribute().path());
            let refusal = RefusalKind::Connected.because(message).at(authored.location());
            return Err(refusal.help("pass `--disconnect` to give it a texture node of its own"));
        }
        wiring.feed(parameter, input.name, &image)?;
        if image.encoding != Encoding::Plain || image.channel != typed.channel {
            wiring.plan.notes.push(image.described(&name, typed.file));
        }
        Ok(Plan { property: input.owner.path().property(input.name), ..wiring.plan })
    }

    /// Gives another file to the node behind `output`, if it reads an image as `image` is to be read, for one input
    /// alone.
    fn swap_file(&self, output: Property<'s>, wiring: &Wiring, image: &Image) -> Result<Option<Plan>> {
        let root = wiring.container.ancestors().find(|&above| is_material(above)).unwrap_or(wiring.container);
        let network = Network::with_unused_nodes(root, self.scene.library());
        let is_shared = |node: Prim| {
            let reads_it = |input: &&usdlook_material::Input| matches!(input.supply, Supply::Output(output) if output.attribute.prim == node);
            network.nodes().iter().flat_map(|user| &user.inputs).filter(reads_it).count() > 1
        };
        let Some(mut texture) = network.node_at(output.prim.path()) else { return Ok(None) };
        if texture.definition.is_some_and(|own| own.name == NORMAL_MAP)
            && let Some(upstream) = texture.upstream("in")
        {
            texture = &network[upstream.node];
        }
        let is_image = texture.is_texture() || texture.materialx().is_some_and(|own| own.texel_type().is_some());
        let scale = texture.value("scale", Time::EARLIEST);
        let is_flipped = scale.is_some_and(|scale| scale.floats().get(1).is_some_and(|&green| green < 0.0));
        let channel = CHANNELS.iter().position(|&name| output.name().strip_prefix("outputs:") == Some(name));
        let reads_alike = is_flipped == matches!(image.encoding, Encoding::DirectX | Encoding::Inverted)
            && (channel == image.channel || (channel, image.channel) == (Some(0), None));
        if !is_image || !reads_alike || is_shared(output.prim) || is_shared(texture.prim) {
            return Ok(None);
        }
        let mut plan = self.set(texture.prim, "file", &image.path)?;
        let space = wiring.source_color_space(image);
        let present = texture.text("sourceColorSpace", Time::EARLIEST);
        if texture.is_texture() && present != space && (present != "auto" || space == "raw") {
            plan.ops.extend(self.set(texture.prim, "sourceColorSpace", &space.into())?.ops);
        }
        // An image of floats that replaces one of bytes is linear, and the other way round.
        let file = texture.prim.attribute(token!("inputs:file"));
        let declared = file.and_then(|file| file.text_metadata(token!("colorSpace")));
        let wanted = wiring.named_color_space(image);
        if declared.is_some_and(|declared| NAMED_SPACES.contains(&declared.as_str()) && declared != wanted)
            && let Some(UsdOp::SetAttribute { layer, path, .. }) = plan.ops.first().cloned()
        {
            plan.ops.push(UsdOp::SetMetadata { layer, path, key: token!("colorSpace"), value: Some(wanted.into()) });
        }
        Ok(Some(plan))
    }

    /// `named` is the prim that the user has named, whose texture coordinates count if it has any.
    pub(super) fn wiring(&self, named: Prim<'s>, shader: Prim<'s>) -> Result<Wiring<'s>> {
        let Some(container) = shader.parent().filter(|&parent| is_container(parent)) else {
            let message = format!("`{}` is in no Material that could hold a texture node", shader.path());
            return Err(RefusalKind::Encapsulation.because(message));
        };
        let material = container.ancestors().find(|&above| is_material(above)).unwrap_or(container);
        let uv_name = first_uv_name(named).or_else(|| self.uv_names().get(&material.path()).copied());
        // Beside the Shader, so that the nodes are in its layer and inside its variants.
        let beside = self.site(shader, None)?;
        let site = match beside.prim.parent() {
            Some(parent) if !parent.is_root() && !beside.prim.has_variant() => beside.at(parent),
            _ => self.site(container, None)?,
        };
        let (plan, names, declared, readers) =
            (Plan::new(shader.path()), Default::default(), Default::default(), Vec::new());
        Ok(Wiring {
            planner: *self,
            shader,
            container,
            site,
            uv_name: uv_name.unwrap_or_else(|| uv_set_name(0)),
            plan,
            names,
            declared,
            readers,
            coordinates: None,
        })
    }

    fn uv_names(&self) -> &FxHashMap<Path, Token> {
        self.memo.uv_names.get_or_init(|| {
            let mut names = FxHashMap::default();
            for (prim, bindings) in Bindings::traverse(self.scene.stage()) {
                if let Some(material) = bindings.material(prim, Purpose::PREVIEW)
                    && !names.contains_key(&material.path())
                    && let Some(name) = first_uv_name(prim)
                {
                    names.insert(material.path(), name);
                }
            }
            names
        })
    }
}

impl<'s> Wiring<'s> {
    /// How the parameter is to read a file whose name says `content` of it.
    pub(super) fn image(&self, parameter: &Parameter, path: Literal, content: Option<Content>) -> Image {
        let (channel, named) = content.map_or((None, Encoding::Plain), |(_, channel, encoding)| (channel, encoding));
        let encoding = match named {
            Encoding::Plain if is_normal(parameter) && self.planner.options.directx => Encoding::DirectX,
            Encoding::Plain if is_normal(parameter) => Encoding::Unnamed,
            _ => named,
        };
        let is_color = parameter.ty.role == Role::Color && quantity_of(&parameter.name) != Some(Quantity::Opacity);
        Image { path, channel, encoding, is_color }
    }

    /// As [`Self::image`], for a file that a person has given to this very parameter.
    fn image_for(&self, parameter: &Parameter, typed: TypedImage) -> Image {
        let name = typed.file.trim_matches('@').rsplit(['/', '\\']).next().unwrap_or_default();
        let quantity = if is_normal(parameter) { Some(Quantity::Normal) } else { quantity_of(&parameter.name) };
        let content = quantity.and_then(|quantity| content_named(name, quantity));
        let mut image = self.image(parameter, typed.file.into(), content);
        let has_alpha = || self.header(&image).is_some_and(|header| header.channels % 2 == 0);
        if quantity == Some(Quantity::Opacity) && content.is_none() && has_alpha() {
            image.channel = Some(3);
        }
        Image { channel: typed.channel.or(image.channel), ..image }
    }

    /// Connects the Shader's attribute for `parameter` to new nodes that read the image.
    pub(super) fn feed(&mut self, parameter: &Parameter, attribute: Token, image: &Image) -> Result<()> {
        let label = pascal_case(&parameter.name);
        let source = match parameter.materialx_type() {
            Some(ty) => self.materialx_nodes(parameter, ty, &label, image)?,
            None => self.preview_nodes(parameter, &label, image)?,
        };
        let ty = self.shader.attribute(attribute).and_then(|authored| authored.ty()).unwrap_or(parameter.ty);
        let mut site = self.planner.connection_site(self.shader, attribute)?;
        // Both ends must be in the same variants, or one choice would have a connection without its node.
        if site.layer.asset != self.site.layer.asset || self.site.prim.has_variant() {
            site = self.site.child(self.shader.name());
        }
        self.plan.ops.push(site.connect(attribute, ty, source)?);
        Ok(())
    }

    fn header(&self, image: &Image) -> Option<Header> {
        let file = self.planner.asset_value(&self.site, &image.path).ok()?.1?;
        let tiles = self.planner.scene.stage().resolver().udim_tiles(&file);
        let first = tiles.and_then(|tiles| tiles.into_iter().next()).map_or(file, |(_, tile)| tile);
        self.planner.scene.library().image_header(&first).ok()
    }

    fn source_color_space(&self, image: &Image) -> &'static str {
        let has_floats = self.header(image).is_some_and(|header| !matches!(header.samples, Samples::Integer(_)));
        if image.is_color && !has_floats { "sRGB" } else { "raw" }
    }

    fn named_color_space(&self, image: &Image) -> &'static str {
        let [encoded, linear] = NAMED_SPACES;
        if self.source_color_space(image) == "sRGB" { encoded } else { linear }
    }

    fn add(&mut self, label: &str, id: &str, inputs: Vec<(&str, Given)>) -> Result<NewNode<'s>> {
        let unknown = || RefusalKind::ConnectionType.because(format!("no node reads an image for this input: `{id}`"));
        let definition = self.planner.scene.library().registry().by_id(Token::new(id)).ok_or_else(unknown)?;
        let name = free_name(label, |name| self.container.child(name).is_some() || self.names.contains(&name));
        self.names.insert(name);
        let site = self.site.child(name);
        self.plan.ops.extend([site.define(token!("Shader")), site.set_uniform(token!("info:id"), TOKEN, id.into())]);
        for (input, given) in inputs {
            let parameter = definition.parameter(input).ok_or_else(unknown)?;
            self.plan.ops.push(match given {
                Given::Value(value) => site.set(parameter.attribute_name(), parameter.ty, value),
                Given::Output(source) => site.connect(parameter.attribute_name(), parameter.ty, source)?,
            });
        }
        Ok(NewNode { name, definition })
    }

    /// The path of an output of a new node, which is declared when it is first asked for.
    fn output(&mut self, node: NewNode, name: &str) -> Path {
        let attribute = output_attribute(Token::new(name));
        let path = self.container.path().child(node.name).property(attribute);
        if let Some(port) = node.definition.output(name)
            && self.declared.insert(path)
        {
            self.plan.ops.push(self.site.child(node.name).declare(attribute, port.ty));
        }
        path
    }

    /// Adds a MaterialX node that takes `source` as its `in`, and gives its output.
    fn chain(&mut self, label: &str, id: &str, source: Path, mut inputs: Vec<(&str, Given)>) -> Result<Path> {
        inputs.insert(0, ("in", Given::Output(source)));
        let node = self.add(label, id, inputs)?;
        Ok(self.output(node, "out"))
    }

    /// The node that reads another channel of the same file in the same way.
    fn packed_reader(&self, image: &Image) -> Option<NewNode<'s>> {
        let is_alike =
            |other: &Image| other.channel.is_some() && Image { channel: image.channel, ..other.clone() } == *image;
        self.readers.iter().find(|(other, _)| image.channel.is_some() && is_alike(other)).map(|&(_, node)| node)
    }

    fn file(&mut self, image: &Image) -> Result<String> {
        let file = self.planner.read_asset_path(&self.site, &image.path, &mut self.plan)?;
        if let Some(header) = self.header(image)
            && image.channel == Some(3)
            && header.channels % 2 == 1
        {
            self.plan.warnings.push(format!("`{file}` has no alpha, so that reads as 1"));
        }
        Ok(file)
    }

    fn preview_nodes(&mut self, parameter: &Parameter, label: &str, image: &Image) -> Result<Path> {
        let output = match (parameter.ty.shape.components(), image.channel) {
            (1, channel) => CHANNELS[channel.unwrap_or(0)],
            (3, None) => "rgb",
            _ => {
                let given =
                    if image.channel.is_some() { "one channel is a `float`" } else { "a texture gives no such output" };
                let message = format!("`{}` takes `{}`, and {given}", parameter.name, parameter.ty);
                return Err(RefusalKind::ConnectionType.because(message));
            }
        };
        if let Some(node) = self.packed_reader(image) {
            return Ok(self.output(node, output));
        }
        let file = self.file(image)?;
        let value = |text: &str| Given::Value(text.into());
        let mut inputs = vec![
            ("file", value(&file)),
            ("st", Given::Output(self.preview_coordinates()?)),
            ("sourceColorSpace", value(self.source_color_space(image))),
        ];
        if !file.contains(UDIM_MARK) {
            inputs.extend([("wrapS", value("repeat")), ("wrapT", value("repeat"))]);
        }
        let remap = match image.encoding {
            Encoding::Plain => None,
            Encoding::Inverted => Some(([-1.0; 4], [1.0; 4])),
            Encoding::OpenGl | Encoding::Unnamed => Some(([2.0, 2.0, 2.0, 1.0], [-1.0, -1.0, -1.0, 0.0])),
            Encoding::DirectX => Some(([2.0, -2.0, 2.0, 1.0], [-1.0, 1.0, -1.0, 0.0])),
        };
        if let Some((scale, bias)) = remap {
            inputs.extend([("scale", Given::Value(numbers(scale))), ("bias", Given::Value(numbers(bias)))]);
        }
        let node = self.add(&format!("{label}Texture"), "UsdUVTexture", inputs)?;
        self.readers.push((image.clone(), node));
        Ok(self.output(node, output))
    }

    /// The output of a reader of the texture coordinates: one that the Material has, or else a new one.
    fn preview_coordinates(&mut self) -> Result<Path> {
        const READER: &str = "UsdPrimvarReader_float2";
        if let Some(known) = self.coordinates {
            return Ok(known);
        }
        let library = self.planner.scene.library();
        let present = self.container.children().filter(|&child| is_shader(child)).find_map(|child| {
            let node = usdlook_material::Node::of(child, library);
            let is_reader =
                node.definition.is_some_and(|own| matches!(own.kind, NodeKind::PrimvarReader) && own.name == READER);
            let reads_them = is_reader && node.text("varname", Time::EARLIEST) == self.uv_name.as_str();
            // One that only some choices have is of no use to the others.
            let is_always_there = child
                .opinions()
                .any(|opinion| opinion.selections().iter().all(|made| self.planner.choices.contains(made)));
            if reads_them && is_always_there { child.attribute(token!("outputs:result")) } else { None }
        });
        let path = match present {
            Some(output) => output.path(),
            None => {
                let node = self.add("UVs", READER, vec![("varname", Given::Value(self.uv_name.as_str().into()))])?;
                self.output(node, "result")
            }
        };
        Ok(*self.coordinates.insert(path))
    }

    fn materialx_nodes(&mut self, parameter: &Parameter, ty: Type, label: &str, image: &Image) -> Result<Path> {
        let texel = match image.channel {
            Some(3) => Type::Vector4,
            Some(_) => Type::Vector3,
            None if ty.is_color() && !image.is_color => Type::Float,
            None => ty,
        };
        let node = match self.packed_reader(image).filter(|node| node.definition.name.ends_with(texel.name())) {
            Some(node) => node,
            None => self.materialx_image(&format!("{label}Texture"), texel, image)?,
        };
        let mut source = self.output(node, "out");
        if let Some(channel) = image.channel {
            let index = vec![("index", Given::Value(Literal::Number(channel.into())))];
            source = self.chain(&format!("{label}Channel"), &format!("ND_extract_{texel}"), source, index)?;
        }
        if image.encoding == Encoding::Inverted {
            source = self.chain(&format!("{label}Inverse"), "ND_invert_float", source, Vec::new())?;
        }
        if ty != Type::Float && (image.channel.is_some() || texel == Type::Float) {
            return self.chain(&format!("{label}Spread"), &format!("ND_convert_float_{ty}"), source, Vec::new());
        }
        // `normalmap` decodes for itself, and UsdPreviewSurface takes -1 to 1.
        let range = match (image.encoding, is_world_normal(parameter)) {
            (Encoding::DirectX, true) => Some(([0.0, 1.0, 0.0], [1.0, 0.0, 1.0])),
            (Encoding::DirectX, false) => Some(([-1.0, 1.0, -1.0], [1.0, -1.0, 1.0])),
            (Encoding::OpenGl | Encoding::Unnamed, false) => Some(([-1.0; 3], [1.0; 3])),
            _ => None,
        };
        if let Some((low, high)) = range {
            let range = vec![("outlow", Given::Value(numbers(low))), ("outhigh", Given::Value(numbers(high)))];
            source = self.chain(&format!("{label}Range"), "ND_remap_vector3", source, range)?;
        }
        if is_world_normal(parameter) {
            source = self.chain(&format!("{label}Map"), NORMAL_MAP, source, Vec::new())?;
        }
        Ok(source)
    }

    fn materialx_image(&mut self, label: &str, texel: Type, image: &Image) -> Result<NewNode<'s>> {
        let mut inputs = vec![("file", Given::Value(Literal::Text(self.file(image)?)))];
        // An image reads the first set by itself.
        if self.uv_name != uv_set_name(0) {
            let coordinates = match self.coordinates {
                Some(known) => known,
                None => {
                    let name = vec![("geomprop", Given::Value(self.uv_name.as_str().into()))];
                    let node = self.add("UVs", "ND_geompropvalue_vector2", name)?;
                    self.output(node, "out")
                }
            };
            inputs.push(("texcoord", Given::Output(*self.coordinates.insert(coordinates))));
        }
        let node = self.add(label, &format!("ND_image_{texel}"), inputs)?;
        if texel.is_color() {
            let space = self.named_color_space(image);
            let (layer, path) = (self.site.name.clone(), self.site.child(node.name).property(token!("inputs:file")));
            self.plan.ops.push(UsdOp::SetMetadata {
                layer,
                path,
                key: token!("colorSpace"),
                value: Some(space.into()),
            });
        }
        self.readers.push((image.clone(), node));
        Ok(node)
    }
}
