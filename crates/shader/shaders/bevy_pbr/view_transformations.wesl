import usdlook::view::view;

fn divided(point: vec4f) -> vec3f {
    return point.xyz / point.w;
}

fn position_world_to_clip(position: vec3f) -> vec4f {
    return view.clip_from_world * vec4f(position, 1.0);
}

fn position_world_to_view(position: vec3f) -> vec3f {
    return (view.view_from_world * vec4f(position, 1.0)).xyz;
}

fn position_world_to_ndc(position: vec3f) -> vec3f {
    return divided(position_world_to_clip(position));
}

fn position_view_to_world(position: vec3f) -> vec3f {
    return (view.world_from_view * vec4f(position, 1.0)).xyz;
}

fn position_view_to_clip(position: vec3f) -> vec4f {
    return view.clip_from_view * vec4f(position, 1.0);
}

fn position_ndc_to_world(position: vec3f) -> vec3f {
    return divided(view.world_from_clip * vec4f(position, 1.0));
}

fn position_ndc_to_view(position: vec3f) -> vec3f {
    return divided(view.view_from_clip * vec4f(position, 1.0));
}

fn direction_world_to_view(direction: vec3f) -> vec3f {
    return (view.view_from_world * vec4f(direction, 0.0)).xyz;
}

fn direction_view_to_world(direction: vec3f) -> vec3f {
    return (view.world_from_view * vec4f(direction, 0.0)).xyz;
}

fn ndc_to_uv(ndc: vec2f) -> vec2f {
    return ndc * vec2f(0.5, -0.5) + 0.5;
}

fn uv_to_ndc(uv: vec2f) -> vec2f {
    return (uv - 0.5) * vec2f(2.0, -2.0);
}

fn frag_coord_to_uv(frag_coord: vec2f) -> vec2f {
    return (frag_coord - view.viewport.xy) / view.viewport.zw;
}

fn frag_coord_to_ndc(frag_coord: vec4f) -> vec3f {
    return vec3f(uv_to_ndc(frag_coord_to_uv(frag_coord.xy)), frag_coord.z);
}
