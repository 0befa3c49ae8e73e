//! The commands as functions of a Rhai script.

use std::any::TypeId;
use std::cell::RefCell;
use std::rc::Rc;

use rhai::module_resolvers::DummyModuleResolver;
use rhai::serde::{from_dynamic, to_dynamic};
use rhai::{Dynamic, Engine, EvalAltResult, NativeCallContext};
use serde_json::{Map, Value};
use usdlook_diagnostic::nearest;
use usdlook_shader::to_snake_case;

use super::Runner;
use super::command::{Answer, SIGNATURES, Signature};
use super::memory::MemoryMeter;

const MAX_TEXT_BYTES: usize = 16 << 20;
const MAX_ITEMS: usize = 1 << 20;
const MAX_VARIABLES: usize = 256;
const MAX_CALL_DEPTH: usize = 48;

pub struct Limits {
    pub operations: u64,
    pub memory_bytes: u64,
}

/// Takes the text of a script's `print` and `debug`.
pub struct Console {
    pub print: fn(&str),
    pub debug: fn(&str),
}

type Thrown = Box<EvalAltResult>;

/// Where and why a script stopped.
pub struct ScriptError {
    pub message: String,
    pub line: Option<usize>,
    pub column: Option<usize>,
}

pub fn run(runner: &Rc<RefCell<Runner>>, script: &str, limits: Limits, console: Console) -> Result<(), ScriptError> {
    let memory = Rc::new(MemoryMeter::new(limits.memory_bytes));
    let watched = memory.clone();
    let mut engine = Engine::new();
    engine
        .set_module_resolver(DummyModuleResolver::new())
        .set_max_operations(limits.operations)
        .set_max_string_size(MAX_TEXT_BYTES)
        .set_max_array_size(MAX_ITEMS)
        .set_max_map_size(MAX_ITEMS)
        .set_max_variables(MAX_VARIABLES)
        .set_max_call_levels(MAX_CALL_DEPTH)
        .set_max_expr_depths(64, 64)
        .disable_symbol("eval")
        .on_progress(move |operations| watched.is_exceeded(operations).then_some(Dynamic::UNIT))
        .on_print(console.print)
        .on_debug(move |text, _, _| (console.debug)(text));
    // Waiting costs no operations, so it would get round their limit.
    let refuse = || Err::<(), Thrown>("a script cannot sleep".into());
    engine.register_fn("sleep", move |_: rhai::INT| refuse()).register_fn("sleep", move |_: rhai::FLOAT| refuse());
    for &Signature { command, fields } in SIGNATURES {
        // A map after the fields gives the optional ones. These two commands need no field at all.
        let fewest = if matches!(command, "FindPrims" | "Inspect") { 0 } else { fields.len() };
        for count in fewest..=fields.len() + 1 {
            let (runner, memory) = (runner.clone(), memory.clone());
            let body = move |context: NativeCallContext, arguments: &mut [&mut Dynamic]| {
                call(&mut runner.borrow_mut(), &memory, &context, command, fields, arguments)
            };
            engine.register_raw_fn(to_snake_case(command), vec![TypeId::of::<Dynamic>(); count], body);
        }
    }
    engine.run(script).map_err(|error| {
        let mut error = *error;
        while let EvalAltResult::ErrorInFunctionCall(.., inner, _) = error {
            error = *inner;
        }
        let position = error.take_position();
        ScriptError { message: describe(&error), line: position.line(), column: position.position() }
    })
}

fn call(
    runner: &mut Runner,
    memory: &MemoryMeter,
    context: &NativeCallContext,
    command: &str,
    fields: &[&str],
    arguments: &[&mut Dynamic],
) -> Result<Dynamic, Thrown> {
    let mut json: Map<String, Value> =
        arguments.get(fields.len()).map(|more| from_dynamic(more)).transpose()?.unwrap_or_default();
    json.insert("command".into(), command.into());
    for (field, argument) in fields.iter().zip(arguments) {
        json.insert((*field).into(), from_dynamic(argument)?);
    }
    // Rhai's NaN and infinity would become JSON's null, which means something else.
    if arguments.iter().any(|argument| holds_non_finite(argument)) {
        return Err(EvalAltResult::ErrorRuntime("a number is NaN or infinite".into(), context.call_position()).into());
    }
    match memory.uncounted(|| runner.answer(json.into())) {
        Ok(Answer::Prims { prims }) => to_dynamic(prims),
        Ok(Answer::Ports { ports }) => to_dynamic(ports),
        Ok(answer) => to_dynamic(answer),
        Err(refusal) => Err(EvalAltResult::ErrorRuntime(to_dynamic(refusal)?, context.call_position()).into()),
    }
}

fn holds_non_finite(value: &Dynamic) -> bool {
    value.as_float().is_ok_and(|number| !number.is_finite())
        || value.as_array_ref().is_ok_and(|items| items.iter().any(holds_non_finite))
        || value.as_map_ref().is_ok_and(|entries| entries.values().any(holds_non_finite))
}

/// How to call the command whose function has this name, or nearly.
fn usage(name: &str) -> Option<String> {
    let function = |signature: &Signature| to_snake_case(signature.command);
    let named = |name: &str| SIGNATURES.iter().find(|signature| function(signature) == name);
    let meant = named(&to_snake_case(name)).or_else(|| named(&nearest(name, SIGNATURES.iter().map(function))?))?;
    Some(format!("{}({})", function(meant), meant.fields.join(", ")))
}

fn describe(error: &EvalAltResult) -> String {
    match error {
        EvalAltResult::ErrorRuntime(thrown, _) => {
            let field = |name: &str| {
                thrown.as_map_ref().ok()?.get(name).filter(|text| text.is_string()).map(ToString::to_string)
            };
            let said: Vec<String> = ["message", "help"].into_iter().filter_map(field).collect();
            if said.is_empty() { thrown.to_string() } else { said.join("; ") }
        }
        EvalAltResult::ErrorTooManyOperations(_) => {
            "the script ran past its limit of operations; `--max-operations` raises it".into()
        }
        EvalAltResult::ErrorTerminated(..) => {
            "the script ran past its limit of memory; `--max-memory` raises it".into()
        }
        EvalAltResult::ErrorFunctionNotFound(call, _) => match usage(call.split(' ').next().unwrap_or_default()) {
            Some(usage) => format!("{error}; did you mean `{usage}`?"),
            None => error.to_string(),
        },
        _ => error.to_string(),
    }
}
