//! Has the fractal and Worley noises of a surface share their loops.
//!
//! A driver inlines every call, and the time that LLVM takes grows with about the cube of the loops in a shader: a
//! material from Houdini with twenty noises would take a software renderer minutes. So all calls of one function that do
//! not depend on each other become one call in a loop over their arguments.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

const SURFACE_FUNCTION: &str = "fn shadewire_eval_surface()";
const FRACTAL: &str = "shadewire_fractal_noise_";
const WORLEY: &str = "shadewire_worley_noise_";

/// Finer octaves are lost to rounding, and a count without a bound could hang the device.
const MAX_OCTAVES: u32 = 24;

/// A statement `before function(arguments) after`.
struct Call<'t> {
    before: &'t str,
    function: &'t str,
    arguments: Vec<&'t str>,
    after: &'t str,
}

/// The statements that need the same number of noises to have been evaluated one after the other.
#[derive(Default)]
struct Stage<'t> {
    plain: Vec<&'t str>,
    calls: BTreeMap<&'t str, Vec<Call<'t>>>,
}

/// `code` is what `shadewire` writes, whose surface function has a `let` on each line and then a `return`.
pub(super) fn share_loops(code: &str) -> String {
    let lines: Vec<&str> = code.lines().collect();
    let Some(start) = lines.iter().position(|line| line.starts_with(SURFACE_FUNCTION)) else { return code.into() };
    let (head, rest) = lines.split_at(start + 1);
    let (statements, tail) =
        rest.split_at(rest.iter().take_while(|line| line.trim_start().starts_with("let ")).count());

    let mut stages: Vec<Stage> = Vec::new();
    let mut ready_at: FxHashMap<&str, usize> = FxHashMap::default();
    for &statement in statements {
        let mut words =
            statement.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty());
        let name = words.nth(1).unwrap_or_default();
        let stage = words.filter_map(|word| ready_at.get(word).copied()).max().unwrap_or(0);
        stages.resize_with(stages.len().max(stage + 1), Stage::default);
        if let Some(call) = noise_call(statement) {
            stages[stage].calls.entry(call.function).or_default().push(call);
            ready_at.insert(name, stage + 1);
        } else {
            stages[stage].plain.push(statement);
            ready_at.insert(name, stage);
        }
    }

    let mut written: Vec<String> = head.iter().map(ToString::to_string).collect();
    for stage in stages {
        written.extend(stage.plain.iter().map(ToString::to_string));
        for calls in stage.calls.values() {
            write_loop(calls, &format!("noise{}", written.len()), &mut written);
        }
    }
    written.extend(tail.iter().map(ToString::to_string));
    written.join("\n")
}

fn noise_call(statement: &str) -> Option<Call<'_>> {
    let (before, call) = statement.split_at(statement.find(FRACTAL).or_else(|| statement.find(WORLEY))?);
    let (function, rest) = call.split_once('(')?;
    let (mut arguments, mut start, mut depth) = (Vec::new(), 0, 0);
    for (offset, letter) in rest.char_indices() {
        match letter {
            '(' => depth += 1,
            ')' if depth > 0 => depth -= 1,
            ',' | ')' if depth == 0 => {
                arguments.push(rest[start..offset].trim());
                start = offset + 1;
                if letter == ')' {
                    return Some(Call { before, function, arguments, after: &rest[start..] });
                }
            }
            _ => {}
        }
    }
    None
}

/// `calls` are all of one function. `name` is for the array of their results.
fn write_loop(calls: &[Call], name: &str, written: &mut Vec<String>) {
    let (function, count) = (calls[0].function, calls.len());
    let mut arguments = Vec::new();
    for position in 0..calls[0].arguments.len() {
        let each: Vec<&str> = calls.iter().map(|call| call.arguments[position]).collect();
        written.push(format!("    var {name}_{position} = array({});", each.join(", ")));
        let is_octaves = function.starts_with(FRACTAL) && position == 1;
        let argument = format!("{name}_{position}[index]");
        arguments.push(if is_octaves { format!("min({argument}, {MAX_OCTAVES})") } else { argument });
    }
    let ty = ["vec2", "vec3", "vec4"]
        .into_iter()
        .find(|ty| function.contains(ty))
        .map_or("f32".into(), |ty| format!("{ty}f"));
    written.push(format!("    var {name}: array<{ty}, {count}>;"));
    let call = format!("{function}({})", arguments.join(", "));
    written.push(format!("    for (var index = 0; index < {count}; index++) {{ {name}[index] = {call}; }}"));
    for (index, call) in calls.iter().enumerate() {
        written.push(format!("{}{name}[{index}]{}", call.before, call.after));
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn independent_noises_share_a_loop_and_a_dependent_one_waits() {
        let code = "fn shadewire_eval_surface() -> Surface {
    let n0: vec3<f32> = place();
    let n1: f32 = shadewire_fractal_noise_float_3d(n0, 3i, 2.0, 0.5) * 2.0;
    let n2: vec3<f32> = n0 + n1;
    let n3: f32 = shadewire_fractal_noise_float_3d(n2, 3i, 2.0, 0.5);
    let n4: f32 = shadewire_fractal_noise_float_3d(max(n0, n0), 8i, 2.0, 0.5);
    return Surface(n3, n4);
}";
        let shared = super::share_loops(code);
        assert_eq!(shared.matches("shadewire_fractal_noise_float_3d").count(), 2, "{shared}");
        let order =
            ["array(n0, max(n0, n0))", "let n1: f32 = noise2[0] * 2.0;", "let n4", "let n2", "array(n2)", "return"];
        assert!(order.map(|part| shared.find(part).unwrap()).is_sorted(), "{shared}");
    }
}
