//! The commands as functions of a Rhai script.

use std::any::TypeId;
use std::cell::RefCell;
use std::io::Write;
use std::rc::Rc;

use rhai::module_resolvers::DummyModuleResolver;
use rhai::serde::{from_dynamic, to_dynamic};
use rhai::{Dynamic, Engine, EvalAltResult, NativeCallContext};
use serde_json::{Map, Value};

use super::Runner;
use super::command::Answer;
use crate::terminal;

const MOST_TEXT_BYTES: usize = 16 << 20;
const MOST_ITEMS: usize = 1 << 20;
const MOST_VARIABLES: usize = 256;
const MOST_CALL_DEPTH: usize = 48;

/// Each function with its command, and the fields that its arguments are. A map after them gives any other field.
const FUNCTIONS: &[(&str, &str, &[&str])] = &[
    ("find_prims", "FindPrims", &["name"]),
    ("list_ports", "ListPorts", &["prim"]),
    ("set_port", "SetPort", &["prim", "key", "value"]),
    ("hold_port", "HoldPort", &["prim", "key", "value"]),
    ("release_port", "ReleasePort", &["prim", "key"]),
    ("set_object_property", "SetObjectProperty", &["prim", "name", "value"]),
    ("unset_object_property", "UnsetObjectProperty", &["prim", "name"]),
    ("bind_material", "BindMaterial", &["prim", "material"]),
    ("apply_ops", "ApplyOps", &["ops"]),
    ("set_instance_data", "SetInstanceData", &["prim", "value"]),
    ("set_engine_value", "SetEngineValue", &["name", "value"]),
    ("inspect", "Inspect", &["prim"]),
    ("check", "Check", &[]),
    ("render", "Render", &["output"]),
    ("undo", "Undo", &[]),
    ("redo", "Redo", &[]),
    ("save", "Save", &[]),
];

type Thrown = Box<EvalAltResult>;

/// Where and why a script stopped.
pub(crate) struct ScriptError {
    pub message: String,
    pub line: Option<usize>,
    pub column: Option<usize>,
}

pub(crate) fn run(runner: &Rc<RefCell<Runner>>, script: &str, most_operations: u64) -> Result<(), ScriptError> {
    let mut engine = Engine::new();
    engine
        .set_module_resolver(DummyModuleResolver::new())
        .set_max_operations(most_operations)
        .set_max_string_size(MOST_TEXT_BYTES)
        .set_max_array_size(MOST_ITEMS)
        .set_max_map_size(MOST_ITEMS)
        .set_max_variables(MOST_VARIABLES)
        .set_max_call_levels(MOST_CALL_DEPTH)
        .set_max_expr_depths(64, 64)
        .disable_symbol("eval")
        .on_print(print)
        .on_debug(|text, _, _| terminal::note(text));
    for &(function, command, fields) in FUNCTIONS {
        for count in [fields.len(), fields.len() + 1] {
            let runner = runner.clone();
            let body = move |context: NativeCallContext, arguments: &mut [&mut Dynamic]| {
                call(&mut runner.borrow_mut(), &context, command, fields, arguments)
            };
            engine.register_raw_fn(function, vec![TypeId::of::<Dynamic>(); count], body);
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

fn print(text: &str) {
    let mut out = std::io::stdout().lock();
    // A reader that has gone away does not stop the edits.
    let _ = text.split('\n').try_for_each(|line| writeln!(out, "{}", terminal::printable(line)));
}

fn call(
    runner: &mut Runner,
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
    match runner.answer(json.into()) {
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
        _ => error.to_string(),
    }
}
