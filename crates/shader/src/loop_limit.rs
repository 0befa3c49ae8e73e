//! Rewrites a shader so that its loops end at a limit, and so that the renderer learns of it.
//!
//! Left alone, an endless loop hangs a GPU, and a software driver breaks it off without a word.

use naga::{Arena, Expression, Function, FunctionResult, Handle, Module, ShaderStage, Span, Statement};

use crate::{MATERIAL_GROUP, Program, limits, tokens};

/// Iterations of all loops together, for one vertex or pixel. Mesa's software driver stops at 65,535.
pub const LOOP_LIMIT: u32 = 65_000;

/// The bind group of a guarded shader's report; `loop_limit.wgsl` declares its two buffers.
pub const LOOP_GROUP: u32 = MATERIAL_GROUP + 1;

/// The fragment entry point that goes with [`LoopGuard::VertexProbe`].
pub const LOOP_REPORT_ENTRY: &str = "usdlook_report_fragment";

/// Which entry point to guard, and how it reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopGuard {
    /// Writes the shader's id to the report.
    Fragment,
    /// Reports nothing, as a vertex stage cannot write.
    Vertex,
    /// Drawn as points, puts in view just the vertices that ran past the limit, for a fragment stage to report.
    VertexProbe,
}

impl Program {
    /// The module with its first entry point of that stage guarded. `id` is what it reports, and is not zero.
    /// `None` if the shader has no such stage, or itself declares one of the guard's `usdlook_` names.
    pub fn with_loop_limit(&self, guard: LoopGuard, id: u32) -> Option<Module> {
        let text = format!(
            "{}\nconst USDLOOK_LOOP_LIMIT = {LOOP_LIMIT}u;\nconst USDLOOK_LOOP_GROUP = {LOOP_GROUP}u;\n\
             const USDLOOK_SHADER_ID = {id}u;\n{}",
            count_iterations(&self.wgsl),
            include_str!("loop_limit.wgsl")
        );
        let mut module = limits::on_large_stack(|| naga::front::wgsl::parse_str(&text).ok())??;
        let report = module.entry_points.iter().position(|entry| entry.name == LOOP_REPORT_ENTRY)?;
        let report = module.entry_points.remove(report);
        let stage = if guard == LoopGuard::Fragment { ShaderStage::Fragment } else { ShaderStage::Vertex };
        let mut entry = std::mem::take(&mut module.entry_points).into_iter().find(|entry| entry.stage == stage)?;
        entry.function = wrap(entry.function, guard, &mut module.functions)?;
        module.entry_points.push(entry);
        if guard == LoopGuard::VertexProbe {
            module.entry_points.push(report);
        }
        Some(module)
    }
}

/// Adds a count to the top of each loop, and a report before each `discard`.
fn count_iterations(wgsl: &str) -> String {
    let mut text = String::new();
    let mut copied = 0;
    let mut in_loop_header = false;
    for token in tokens::code(wgsl) {
        let (at, addition) = match token.text {
            "{" if in_loop_header => (token.range().end, " if usdlook_count_iteration() { break; } "),
            "discard" => (token.start, "usdlook_end_fragment(); "),
            _ => {
                in_loop_header |= token.starts_loop();
                continue;
            }
        };
        text.push_str(&wgsl[copied..at]);
        text.push_str(addition);
        copied = at;
        in_loop_header = false;
    }
    text + &wgsl[copied..]
}

/// Makes the entry point an ordinary function, and returns a new one that calls it between the guard's own.
fn wrap(mut inner: Function, guard: LoopGuard, functions: &mut Arena<Function>) -> Option<Function> {
    let mut outer = Function {
        name: inner.name.replace("usdlook_guarded".into()),
        arguments: inner.arguments.clone(),
        result: inner.result.clone(),
        ..Function::default()
    };
    let mut arguments = Vec::new();
    for (index, argument) in (0..).zip(&mut inner.arguments) {
        argument.binding = None;
        arguments.push(outer.expressions.append(Expression::FunctionArgument(index), Span::UNDEFINED));
    }
    if let Some(result) = &mut inner.result {
        result.binding = None;
    }
    let inner = functions.append(inner, Span::UNDEFINED);

    let named = |name: &str| functions.fetch_if(|function| function.name.as_deref() == Some(name));
    let start = named(if guard == LoopGuard::Fragment { "usdlook_start_fragment" } else { "usdlook_start_vertex" })?;
    call(&mut outer, functions, start, Vec::new());
    let mut value = call(&mut outer, functions, inner, arguments);
    match guard {
        LoopGuard::Fragment => {
            call(&mut outer, functions, named("usdlook_end_fragment")?, Vec::new());
        }
        LoopGuard::Vertex => {}
        LoopGuard::VertexProbe => {
            let probe = named("usdlook_probe_position")?;
            value = call(&mut outer, functions, probe, Vec::new());
            let position = naga::Binding::BuiltIn(naga::BuiltIn::Position { invariant: false });
            outer.result = Some(FunctionResult { ty: functions[probe].result.as_ref()?.ty, binding: Some(position) });
        }
    }
    outer.body.push(Statement::Return { value }, Span::UNDEFINED);
    Some(outer)
}

/// Appends a call to `caller`, and gives its result if it has one.
fn call(
    caller: &mut Function,
    functions: &Arena<Function>,
    function: Handle<Function>,
    arguments: Vec<Handle<Expression>>,
) -> Option<Handle<Expression>> {
    let mut result = None;
    if functions[function].result.is_some() {
        result = Some(caller.expressions.append(Expression::CallResult(function), Span::UNDEFINED));
    }
    caller.body.push(Statement::Call { function, arguments, result }, Span::UNDEFINED);
    result
}
