//! Rhai's standard functions, for whatever this crate does not define itself.

use std::sync::LazyLock;

use mindtorch::Value;
use rhai::packages::{Package, StandardPackage};
use rhai::{Dynamic, Engine, EvalAltResult, NativeCallContext, Position};
use smallvec::SmallVec;

use crate::fault::{Result, fail, fault};
use crate::python::MAX_LENGTH;
use crate::stdlib::json;
use crate::values::convert::{from_value, to_value};
use crate::values::{Args, Handle, as_text, handle, type_name};

/// Registering the functions takes a millisecond, which a script that calls none of them never pays.
static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    let mut engine = Engine::new_raw();
    engine.register_global_module(StandardPackage::new().as_shared_module());
    engine.set_max_array_size(MAX_LENGTH).set_max_string_size(MAX_LENGTH);
    engine
});

/// Functions that would bypass the host, or that only Rhai's own evaluator can run.
const WITHHELD: &[&str] =
    &["print", "debug", "exit", "sleep", "eval", "Fn", "call", "curry", "is_def_var", "is_def_fn"];

/// Calls `name(args)`. If no function of that name takes them, gives `None` and leaves the arguments.
pub(crate) fn call_standard(name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    call(None, name, args)
}

/// As `call_standard`, for `receiver.name(args)`.
pub(super) fn call_on(receiver: &mut Dynamic, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    call(Some(receiver), name, args)
}

fn call(receiver: Option<&mut Dynamic>, name: &str, args: &Args) -> Result<Option<Dynamic>> {
    if name == "log" {
        fail!("Rhai's `log` has base 10; write `math.log(x)`, `math.log10(x)` or `torch.log(x)`");
    }
    if name == "set" && receiver.is_none() {
        fail!("there are no sets; use a `dict`'s keys, or a tensor's `unique()`");
    }
    if let ("to_json", Some(receiver), None) = (name, &receiver, args.values().next()) {
        return Ok(Some(json::compact(&to_value((**receiver).clone()))?.into()));
    }
    if let ("parse_json", Some(text)) = (name, receiver.as_deref().or(args.values().next()).and_then(as_text)) {
        return Ok(Some(with_maps(json::parse(&text, "parse_json: the text")?)));
    }
    if WITHHELD.contains(&name) {
        return Ok(None);
    }
    let mut copies: SmallVec<[Dynamic; 4]> = args.positional.iter().map(to_rhai).collect();
    let has_receiver = receiver.is_some();
    let mut all: SmallVec<[&mut Dynamic; 4]> = receiver.into_iter().chain(&mut copies).collect();
    if args.keywords.is_empty() {
        let state = ENGINE.new_global_runtime_state();
        let context = NativeCallContext::new_with_all_fields(&ENGINE, name, None, &state, Position::NONE);
        match context.call_native_fn_raw(name, has_receiver, &mut all).map_err(|error| *error) {
            Ok(result) => return from_rhai(result).map(Some),
            Err(EvalAltResult::ErrorFunctionNotFound(..) | EvalAltResult::ErrorDotExpr(..)) => {}
            Err(error) => return Err(fault!("{name}: {}", error.unwrap_inner())),
        }
    }
    if !has_receiver && is_standard(name) {
        let types: Vec<String> = args.values().map(type_name).collect();
        let is_tensor = types.first().is_some_and(|first| first == "Tensor");
        let advice = match name {
            _ if is_tensor => format!("; write `torch.{name}(x)` or `x.{name}()`"),
            "map" | "filter" | "reduce" => format!("; write `items.{name}(...)`"),
            _ => String::new(),
        };
        fail!("{name}() cannot be called with ({}){advice}", types.join(", "));
    }
    Ok(None)
}

/// `parse_json` gives maps where `json.loads` gives dicts.
fn with_maps(value: Value) -> Dynamic {
    match value {
        Value::List(items) => items.into_iter().map(with_maps).collect(),
        Value::Dict(dict) => {
            let entry =
                |(key, value): (mindtorch::Key, _)| (from_value(key.into()).to_string().into(), with_maps(value));
            Dynamic::from_map(dict.items().into_iter().map(entry).collect())
        }
        other => from_value(other),
    }
}

fn is_standard(name: &str) -> bool {
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_word && !ENGINE.collect_fn_metadata(None, |info| (info.metadata.name == name).then_some(()), true).is_empty()
}

fn to_rhai(value: &Dynamic) -> Dynamic {
    match handle(value).as_deref() {
        Some(Handle::Range(span)) if span.step == 1 => Dynamic::from(span.start..span.stop),
        _ => value.clone(),
    }
}

/// Refuses Rhai's own iterators, which no script could use.
fn from_rhai(value: Dynamic) -> Result {
    if value.is_variant() && handle(&value).is_none() {
        fail!("this function of Rhai's is not available here");
    }
    Ok(value)
}
