//! Rhai's standard functions, for whatever this crate does not define itself.

use std::sync::{Arc, LazyLock};

use mindtorch::Value;
use rhai::packages::{Package, StandardPackage};
use rhai::{Engine, EvalAltResult, NativeCallContext, Position};
use smallvec::SmallVec;

use super::{Held, Purpose};
use crate::fault::{fail, fault};
use crate::python::MAX_LENGTH;
use crate::stdlib::json;
use crate::values::foreign::weight;
use crate::values::operators::append_text;
use crate::values::{
    Args, Dynamic, Form, Handle, List, Map, Result, as_text, from_value, identical, text, to_value, type_name,
};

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
pub(super) fn call_on(receiver: &mut dyn Held, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    if let (Dynamic::Text(_), "append", [more], []) =
        (receiver.value()?, name, &args.positional[..], &args.keywords[..])
    {
        let more = text(more)?;
        return receiver.edit(Purpose::Change, |text| append_text(text, &more).map(Dynamic::from)).map(Some);
    }
    let before = receiver.value()?;
    match (name, as_text(before)) {
        ("to_json", _) if args.values().next().is_none() => return to_json(before.clone()).map(Some),
        ("parse_json", Some(text)) => return parse_json(&text).map(Some),
        _ => {}
    }
    let mut lent = to_rhai(before)?;
    let Some(result) = call(Some(&mut lent), name, args)? else { return Ok(None) };
    // Rhai does not say which functions change their receiver, so we look.
    let mut after = from_rhai(lent)?;
    let purpose = if result.is_unit() && name != "get" { Purpose::Change } else { Purpose::Result };
    if identical(before, &after) {
        if purpose == Purpose::Change && receiver.is_temporary() {
            receiver.edit(purpose, |_| Ok(Dynamic::None))?;
        }
    } else {
        if let Dynamic::List(items) = &mut after {
            items.set_form(items.form().changed());
        }
        let after = receiver.admit(after);
        receiver.edit(purpose, |value| Ok(std::mem::replace(value, after)))?;
    }
    Ok(Some(result))
}

fn call(receiver: Option<&mut rhai::Dynamic>, name: &str, args: &Args) -> Result<Option<Dynamic>> {
    if name == "log" {
        fail!("Rhai's `log` has base 10; write `math.log(x)`, `math.log10(x)` or `torch.log(x)`");
    }
    if WITHHELD.contains(&name) {
        return Ok(None);
    }
    let mut copies: SmallVec<[rhai::Dynamic; 4]> = args.positional.iter().map(to_argument).collect::<Result<_>>()?;
    let has_receiver = receiver.is_some();
    let mut all: SmallVec<[&mut rhai::Dynamic; 4]> = receiver.into_iter().chain(&mut copies).collect();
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

pub(crate) fn to_json(value: Dynamic) -> Result {
    Ok(json::compact(&to_value(value))?.into())
}

pub(crate) fn parse_json(text: &str) -> Result {
    Ok(with_maps(json::parse(text, "parse_json: the text")?))
}

/// `parse_json` gives maps where `json.loads` gives dicts.
fn with_maps(value: Value) -> Dynamic {
    match value {
        Value::List(items) => items.into_iter().map(with_maps).collect(),
        Value::Dict(dict) => {
            let entry = |(key, value): (mindtorch::Key, _)| Some((as_text(&from_value(key.into()))?, with_maps(value)));
            Map::new(dict.items().into_iter().filter_map(entry).collect(), Form::List).into()
        }
        other => from_value(other),
    }
}

pub(super) fn is_standard(name: &str) -> bool {
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_word && !ENGINE.collect_fn_metadata(None, |info| (info.metadata.name == name).then_some(()), true).is_empty()
}

/// An array's tag is the position of its form here.
const FORMS: [Form; 3] = [Form::List, Form::Tuple, Form::GivenTuple];

fn to_argument(value: &Dynamic) -> Result<rhai::Dynamic> {
    match crate::values::handle(value) {
        Some(Handle::Range(span)) if span.step == 1 => Ok(rhai::Dynamic::from(span.start..span.stop)),
        _ => to_rhai(value),
    }
}

fn to_rhai(value: &Dynamic) -> Result<rhai::Dynamic> {
    fn convert(value: &Dynamic) -> rhai::Dynamic {
        match value {
            Dynamic::None => rhai::Dynamic::UNIT,
            Dynamic::Bool(value) => (*value).into(),
            Dynamic::Int(value) => (*value).into(),
            Dynamic::Float(value) => (*value).into(),
            Dynamic::Char(value) => (*value).into(),
            Dynamic::Text(text) => text.as_str().into(),
            Dynamic::List(items) => {
                let mut array = rhai::Dynamic::from_array(items.iter().map(convert).collect());
                array.set_tag((items.form() as u8).into());
                array
            }
            Dynamic::Map(entries) => rhai::Dynamic::from_map(
                entries.iter().map(|(key, item)| (key.as_str().into(), convert(item))).collect(),
            ),
            Dynamic::Handle(handle) => rhai::Dynamic::from(Arc::clone(handle)),
            Dynamic::Opaque(value) => (**value).clone(),
        }
    }
    weight(value)
        .map(|_| convert(value))
        .ok_or_else(|| fault!("this value is too vast or too deep for Rhai's functions"))
}

fn from_rhai(value: rhai::Dynamic) -> Result {
    Ok(if value.is_unit() {
        Dynamic::None
    } else if let Ok(value) = value.as_bool() {
        value.into()
    } else if let Ok(value) = value.as_int() {
        value.into()
    } else if let Ok(value) = value.as_float() {
        value.into()
    } else if let Ok(value) = value.as_char() {
        value.into()
    } else if value.is_string() {
        value.cast::<String>().into()
    } else if value.is_array() {
        let form = FORMS.get(value.tag() as usize).copied().unwrap_or_default();
        List::new(value.cast::<rhai::Array>().into_iter().map(from_rhai).collect::<Result<_>>()?, form).into()
    } else if value.is_map() {
        let entries =
            value.cast::<rhai::Map>().into_iter().map(|(key, item)| Ok((key.as_str().into(), from_rhai(item)?)));
        Map::new(entries.collect::<Result<_>>()?, Form::List).into()
    } else if value.is_variant() {
        // No script could use Rhai's own iterators.
        Dynamic::Handle(value.try_cast().ok_or_else(|| fault!("this function of Rhai's is not available here"))?)
    } else {
        Dynamic::Opaque(value.into())
    })
}
