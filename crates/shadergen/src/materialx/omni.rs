//! OmniPBR and OmniGlass, as a Standard Surface.

use usdlook_material::{BrokenMaterial, ColorSpaceName, Node, OmniSurface};
use usdlook_mtlx::Type;
use usdlook_texture::{ColorSpace, Texture};

use super::read::Reader;
use super::wiring::{Builder, Inputs, Operand, Term};

type SurfaceInputs = Vec<(&'static str, Operand)>;

struct Omni<'a, 's> {
    builder: &'a Builder,
    node: &'a Node<'s>,
    inputs: Inputs,
    /// Where all its textures are sampled.
    uv: Operand,
}

impl Reader<'_, '_> {
    pub(super) fn omni_surface(&self, surface: OmniSurface, node: &Node) -> Result<Operand, BrokenMaterial> {
        let (builder, inputs) = (&self.builder, self.inputs(node)?);
        let omni = Omni { builder, node, uv: coordinates(builder, &inputs), inputs };
        let inputs = match surface {
            OmniSurface::Pbr => omni.pbr(),
            OmniSurface::Glass => omni.glass(),
        };
        Ok(builder.node("standard_surface", Type::SurfaceShader, &inputs))
    }
}

fn coordinates(builder: &Builder, inputs: &Inputs) -> Operand {
    let uv = if builder.known_number(inputs["project_uvw"]) == 0.0 {
        builder.uv_set(builder.known_number(inputs["uv_space_index"]) as i64)
    } else if builder.known_number(inputs["world_or_object"]) == 0.0 {
        projected(builder, "Pobject", "Nobject")
    } else {
        projected(builder, "Pworld", "Nworld")
    };
    let scaled = builder.multiply(uv, inputs["texture_scale"]);
    let turned = builder.node("rotate2d", Type::Vector2, &[("in", scaled), ("amount", inputs["texture_rotate"])]);
    builder.add(turned, inputs["texture_translate"])
}

/// The position on the side of a cube that the normal points to.
fn projected(builder: &Builder, position: &str, normal: &str) -> Operand {
    let place = builder.components(builder.geomprop(position, Type::Vector3));
    let facing = builder.components(builder.unary("absval", builder.geomprop(normal, Type::Vector3)));
    let side = |u: usize, v: usize| builder.combine(Type::Vector2, &[place[u], place[v]]);
    let x_or_y = builder.if_greater(facing[0], facing[1], side(1, 2), side(0, 2));
    builder.if_greater(facing[2], builder.binary("max", facing[0], facing[1]), side(0, 1), x_or_y)
}

impl Omni<'_, '_> {
    fn is_on(&self, switch: &str) -> bool {
        self.builder.known_number(self.inputs[switch]) != 0.0
    }

    /// `None` where the input names no file. `usual` is how that kind of map is stored.
    fn map(&self, name: &str, ty: Type, usual: ColorSpace) -> Option<Operand> {
        let Term::File(index) = self.builder.term(self.inputs[name]) else { return None };
        let texture = self.builder.files.borrow()[index].0.clone();
        let named = self.node.holder(name).and_then(ColorSpaceName::of).and_then(|named| named.space());
        let color_space = Some(named.map_or(usual, |space| space.color_space()));
        Some(self.builder.sample(Texture { color_space, ..texture }, ty, self.uv))
    }

    fn color_map(&self, name: &str) -> Option<Operand> {
        self.map(name, Type::Color3, ColorSpace::Auto)
    }

    /// The mean of the colour channels.
    fn grey_map(&self, name: &str) -> Option<Operand> {
        let texel = self.map(name, Type::Vector3, ColorSpace::Raw)?;
        Some(self.builder.dot(texel, self.builder.splat(Type::Vector3, 1.0 / 3.0)))
    }

    /// A constant, moved towards its map by the map's influence.
    fn influenced(&self, constant: &str, map: Option<Operand>, influence: &str) -> Operand {
        map.map_or(self.inputs[constant], |map| self.builder.mix(self.inputs[constant], map, self.inputs[influence]))
    }

    fn normal(&self, name: &str, strength: &str) -> Option<(&'static str, Operand)> {
        let (builder, texel) = (self.builder, self.map(name, Type::Vector3, ColorSpace::Raw)?);
        let signs = ["flip_tangent_u", "flip_tangent_v"].map(|flip| if self.is_on(flip) { -1.0 } else { 1.0 });
        let scale = builder.multiply(builder.literal(Type::Vector2, &signs), self.inputs[strength]);
        Some(("normal", builder.node("normalmap", Type::Vector3, &[("in", texel), ("scale", scale)])))
    }

    /// `source` holds a `base::mono_mode`, which picks what is read of the map.
    fn opacity(&self, constant: &str, map: Option<&str>, source: &str) -> Option<(&'static str, Operand)> {
        let builder = self.builder;
        if !self.is_on("enable_opacity") {
            return None;
        }
        let mut opacity = self.inputs[constant];
        if let Some(texel) = map.and_then(|name| self.map(name, Type::Vector4, ColorSpace::Raw)) {
            let channels = builder.components(texel);
            let weighted = |weights: [f64; 4]| builder.dot(texel, builder.literal(Type::Vector4, &weights));
            opacity = match builder.known_number(self.inputs[source]) as i64 {
                0 => channels[3],
                2 => weighted([0.2126, 0.7152, 0.0722, 0.0]),
                3 => builder.binary("max", channels[0], builder.binary("max", channels[1], channels[2])),
                _ => weighted([1.0 / 3.0, 1.0 / 3.0, 1.0 / 3.0, 0.0]),
            };
        }
        let (threshold, zero) = (self.inputs["opacity_threshold"], builder.float(0.0));
        let cut_out = builder.if_greater(opacity, threshold, builder.float(1.0), zero);
        Some(("opacity", builder.convert(builder.if_greater(threshold, zero, cut_out, opacity), Type::Color3)))
    }

    fn albedo(&self, occlusion: Option<Operand>) -> Operand {
        let (builder, inputs) = (self.builder, &self.inputs);
        let mut albedo = inputs["diffuse_color_constant"];
        if let Some(texel) = self.color_map("diffuse_texture") {
            let graded = builder.add(builder.multiply(texel, inputs["albedo_brightness"]), inputs["albedo_add"]);
            albedo = builder.mix(graded, builder.unary("luminance", graded), inputs["albedo_desaturation"]);
        }
        albedo = builder.multiply(albedo, inputs["diffuse_tint"]);
        match occlusion {
            Some(occlusion) => builder.mix(albedo, builder.multiply(albedo, occlusion), inputs["ao_to_diffuse"]),
            None => albedo,
        }
    }

    fn pbr(&self) -> SurfaceInputs {
        let (builder, inputs) = (self.builder, &self.inputs);
        let packed = if self.is_on("enable_ORM_texture") {
            self.map("ORM_texture", Type::Vector3, ColorSpace::Raw)
        } else {
            None
        };
        let channel = |index, own_map| match packed {
            Some(packed) => Some(builder.component(packed, index)),
            None => self.grey_map(own_map),
        };
        let roughness = channel(1, "reflectionroughness_texture");
        let mut surface = vec![
            ("base_color", self.albedo(channel(0, "ao_texture"))),
            (
                "specular_roughness",
                self.influenced("reflection_roughness_constant", roughness, "reflection_roughness_texture_influence"),
            ),
            (
                "metalness",
                self.influenced("metallic_constant", channel(2, "metallic_texture"), "metallic_texture_influence"),
            ),
            // A level of 1 reflects 8% head on, as this index does.
            ("specular", inputs["specular_level"]),
            ("specular_IOR", builder.float(1.79)),
        ];
        if self.is_on("enable_emission") {
            let color = self.color_map("emissive_color_texture").unwrap_or(inputs["emissive_color"]);
            let masked = self.color_map("emissive_mask_texture").map_or(color, |mask| builder.multiply(color, mask));
            // MDL gives the exitance.
            let radiance = builder.divide(inputs["emissive_intensity"], builder.float(std::f64::consts::PI));
            surface.extend([("emission", radiance), ("emission_color", masked)]);
        }
        let opacity_map = self.is_on("enable_opacity_texture").then_some("opacity_texture");
        surface.extend(self.opacity("opacity_constant", opacity_map, "opacity_mode"));
        surface.extend(self.normal("normalmap_texture", "bump_factor"));
        surface
    }

    fn glass(&self) -> SurfaceInputs {
        let inputs = &self.inputs;
        let roughness =
            self.influenced("frosting_roughness", self.grey_map("roughness_texture"), "roughness_texture_influence");
        let mut surface = vec![
            ("transmission", self.builder.float(1.0)),
            ("transmission_color", self.color_map("glass_color_texture").unwrap_or(inputs["glass_color"])),
            ("specular_color", self.color_map("reflection_color_texture").unwrap_or(inputs["reflection_color"])),
            ("specular_roughness", roughness),
            ("specular_IOR", inputs["glass_ior"]),
            ("thin_walled", inputs["thin_walled"]),
        ];
        surface.extend(self.opacity("cutout_opacity", Some("cutout_opacity_texture"), "cutout_opacity_mono_source"));
        surface.extend(self.normal("normal_map_texture", "normal_map_strength"));
        surface
    }
}
