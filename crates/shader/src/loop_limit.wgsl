// Appended to a shader whose loops are counted, after the constants USDLOOK_LOOP_LIMIT, USDLOOK_LOOP_GROUP and
// USDLOOK_SHADER_ID.

// The id of a shader that has run past the limit in this frame, or zero.
@group(USDLOOK_LOOP_GROUP) @binding(0) var<storage, read_write> usdlook_culprit: u32;
// The same as of the last pass, in x, for vertex stages, which may not bind writable memory. The rest is zero.
@group(USDLOOK_LOOP_GROUP) @binding(1) var<uniform> usdlook_earlier_culprit: vec4<u32>;

var<private> usdlook_iterations: u32;

fn usdlook_count_iteration() -> bool {
    usdlook_iterations += 1u;
    return usdlook_iterations > USDLOOK_LOOP_LIMIT;
}

fn usdlook_was_cut_short() -> bool {
    // Mesa's software driver has one budget for a group of neighbouring pixels, and once that is spent it runs each
    // loop only once. This loop finds that out; the uniform keeps the compiler from working out its result, and
    // the count is more than a compiler peels off.
    let wanted = 8u + usdlook_earlier_culprit.y;
    var done = 0u;
    loop {
        done += 1u;
        if done >= wanted {
            break;
        }
    }
    return done != wanted || usdlook_iterations > USDLOOK_LOOP_LIMIT;
}

// Once the frame has failed, all loops end at once.
fn usdlook_start_vertex() {
    if usdlook_earlier_culprit.x != 0u {
        usdlook_iterations = USDLOOK_LOOP_LIMIT;
    }
}

fn usdlook_start_fragment() {
    if usdlook_culprit != 0u || usdlook_earlier_culprit.x != 0u {
        usdlook_iterations = USDLOOK_LOOP_LIMIT;
    }
}

fn usdlook_report() {
    if usdlook_culprit == 0u {
        usdlook_culprit = USDLOOK_SHADER_ID;
    }
}

fn usdlook_end_fragment() {
    if usdlook_was_cut_short() {
        usdlook_report();
    }
}

// A point in view for a vertex that was cut short, and one out of view for any other.
fn usdlook_probe_position() -> vec4<f32> {
    if usdlook_was_cut_short() {
        return vec4<f32>(0.0, 0.0, 0.5, 1.0);
    }
    return vec4<f32>(8.0, 8.0, 0.5, 1.0);
}

@fragment
fn usdlook_report_fragment() {
    usdlook_report();
}
