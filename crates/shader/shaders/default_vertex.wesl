import usdlook::vertex::{Vertex, VertexOutput, project};

@vertex
fn vertex(in: Vertex) -> VertexOutput {
    return project(in);
}
