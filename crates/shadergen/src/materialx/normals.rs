//! The nodes that make a normal.

use usdlook_mtlx::Type;

use super::wiring::{Builder, Inputs, Operand};

impl Builder {
    /// From -1..1 to 0..1, as a normal map holds it.
    fn encoded(&self, normal: Operand) -> Operand {
        self.add(self.multiply(self.unary("normalize", normal), self.float(0.5)), self.float(0.5))
    }

    /// A normal in world space, from an encoded one and the frame that `inputs` give.
    fn in_frame(&self, encoded: Operand, scale: Operand, inputs: &Inputs) -> Operand {
        let [normal, tangent, bitangent] = ["normal", "tangent", "bitangent"].map(|name| (name, inputs[name]));
        self.node("normalmap", Type::Vector3, &[("in", encoded), ("scale", scale), normal, tangent, bitangent])
    }

    pub(super) fn height_to_normal(&self, height: Operand, scale: Operand, uv: Operand) -> Operand {
        // MaterialX scales heights so, to match the Sobel filter that it once had.
        const UNIT: f64 = 1.0 / 16.0;
        let (height, uv) = (self.multiply(height, self.multiply(scale, self.float(UNIT))), self.components(uv));
        // Scaled up, since the product of two small gradients can be too small for a float to square.
        let point = self.multiply(self.combine(Type::Vector3, &[uv[0], uv[1], height]), self.float(1e3));
        let [across, down] = self.gradients(point);
        let normal = self.binary("crossproduct", across, down);
        let upward = self.multiply(normal, self.unary("sign", self.component(normal, 2)));
        let flat = self.literal(Type::Vector3, &[0.0, 0.0, 1.0]);
        self.encoded(self.if_greater(self.component(upward, 2), self.float(1e-12), upward, flat))
    }

    pub(super) fn bump(&self, inputs: &Inputs) -> Operand {
        self.in_frame(self.height_to_normal(inputs["height"], self.float(1.0), self.uv_set(0)), inputs["scale"], inputs)
    }

    /// Blends the slopes of three hexagonal tiles, each turned back by as much as its tile is turned.
    pub(super) fn hex_tiled_normal_map(&self, inputs: &Inputs) -> Operand {
        let coord = self.multiply(inputs["texcoord"], inputs["tiling"]);
        let shares = [("coord", coord), ("weights", self.splat(Type::Vector3, 1.0)), ("falloff", inputs["falloff"])];
        let shares = self.node("shadewire_hextile_weights", Type::Vector3, &shares);
        let green_sign = self.mix(self.float(1.0), self.float(-1.0), inputs["flip_g"]);
        let mut slopes = Vec::new();
        for tile in 0..3 {
            let mut placement = vec![("tile", self.literal(Type::Integer, &[tile as f64])), ("coord", coord)];
            placement.extend(["rotation", "rotationrange", "scale", "scalerange"].map(|name| (name, inputs[name])));
            let on_tile = |category, more: &[_]| self.node(category, Type::Vector2, &[&placement, more].concat());
            let turned = |vector| on_tile("shadewire_hextile_grad", &[("grad", vector)]);
            let uv = on_tile("shadewire_hextile_coord", &["offset", "offsetrange"].map(|name| (name, inputs[name])));
            let [across, down] = self.gradients(coord).map(turned);
            let lookup = [
                ("file", inputs["file"]),
                ("default", inputs["default"]),
                ("texcoord", uv),
                ("dx", across),
                ("dy", down),
            ];
            let texel = self.node("shadewire_image_grad", Type::Vector3, &lookup);
            let normal = self.components(self.subtract(self.multiply(texel, self.float(2.0)), self.float(1.0)));
            let slope = self.combine(Type::Vector2, &[normal[0], self.multiply(normal[1], green_sign)]);
            let slope = self.divide(slope, self.binary("max", normal[2], self.float(0.01)));
            let along =
                |axis: [f64; 2]| self.dot(slope, self.unary("normalize", turned(self.literal(Type::Vector2, &axis))));
            let slope = self.combine(Type::Vector2, &[along([1.0, 0.0]), along([0.0, 1.0])]);
            slopes.push(self.multiply(slope, self.component(shares, tile)));
        }
        let slope = self.components(self.sum(slopes));
        let normal = self.combine(Type::Vector3, &[slope[0], slope[1], self.float(1.0)]);
        self.in_frame(self.encoded(normal), inputs["strength"], inputs)
    }

    /// The outputs `id`, `rand`, `presence` and `flakenormal`. Each cell of a Worley pattern is a flake or a gap.
    pub(super) fn flakes(&self, inputs: &Inputs) -> [Operand; 4] {
        let (category, place) = match inputs.get("position") {
            Some(position) => ("worleynoise3d", ("position", self.divide(position, inputs["size"]))),
            None => ("worleynoise2d", ("texcoord", self.divide(inputs["texcoord"], inputs["size"]))),
        };
        let solid_cells = ("style", self.literal(Type::Integer, &[1.0]));
        let random = self.components(self.node(category, Type::Vector3, &[place, solid_cells]));
        let presence = self.if_greater(inputs["coverage"], random[0], self.float(1.0), self.float(0.0));
        let rand = self.multiply(self.unary("fract", self.multiply(random[0], self.float(97.0))), presence);

        // The tilts follow the GGX distribution of that roughness.
        let odds = self.divide(random[1], self.binary("max", self.one_minus(random[1]), self.float(1e-3)));
        let alpha = self.multiply(inputs["roughness"], inputs["roughness"]);
        let tilt = self.multiply(self.multiply(alpha, self.unary("sqrt", odds)), presence);
        let turn = self.multiply(random[2], self.float(std::f64::consts::TAU));
        let [x, y] = ["cos", "sin"].map(|category| self.multiply(self.unary(category, turn), tilt));
        let normal = self.encoded(self.combine(Type::Vector3, &[x, y, self.float(1.0)]));
        let id = self.convert(self.multiply(rand, self.float(16_777_215.0)), Type::Integer);
        [id, rand, presence, self.in_frame(normal, self.float(1.0), inputs)]
    }
}
