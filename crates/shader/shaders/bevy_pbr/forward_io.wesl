@publish import usdlook::vertex::{Vertex, VertexOutput};

struct FragmentOutput {
    @location(0) color: vec4f,
}
