//! Values as text, the way Python writes them.

use std::cell::RefCell;
use std::fmt::{self, Write};

use mindtorch::{DeviceType, Dict, Value};

use super::calls::call_special;
use super::compare::{MAX_DEPTH, one_level};
use super::convert::is_tensor;
use super::{
    Args, Dynamic, Handle, Result, as_number, as_text, check_length, dict, handle, to_number, to_text, type_name, types,
};
use crate::fault::fail;
use crate::python::MAX_LENGTH;
use crate::python::format::{Spec, float_repr, text_repr};
use crate::python::numbers::Number;

/// What the class's own method gives, if the value has one.
fn custom(value: &Dynamic, method: &str) -> Result<Option<String>> {
    let result = handle(value).map(|owner| call_special(owner, method, Args::default())).transpose()?.flatten();
    result.map(|text| Ok(to_text(&text, &format!("the result of `{method}`"))?.to_string())).transpose()
}

/// Python's `str`.
pub(crate) fn text(value: &Dynamic) -> Result<String> {
    match as_text(value) {
        Some(text) => Ok(text.to_string()),
        None => custom(value, "__str__")?.map_or_else(|| repr(value), Ok),
    }
}

pub(crate) fn repr(value: &Dynamic) -> Result<String> {
    if let Some(handle) = handle(value) {
        // Reading a tensor from a device can fail.
        if let Handle::Library(Value::Tensor(tensor)) = handle {
            return Ok(tensor.try_to_string()?);
        }
        if let Handle::Library(Value::Dict(entries)) = handle {
            return dict_repr(entries);
        }
        if let Handle::Shared(list) = handle {
            return repr(&list.get());
        }
        return custom(value, "__repr__")?.map_or_else(|| one_level(|| Ok(handle_repr(handle, value))), Ok);
    }
    value.note_read();
    Ok(match value {
        Dynamic::None | Dynamic::Handle(_) => "None".into(),
        Dynamic::Bool(value) => if *value { "True" } else { "False" }.into(),
        Dynamic::Int(value) => value.to_string(),
        Dynamic::Float(value) => float_repr(*value),
        Dynamic::Char(character) => text_repr(&character.to_string()),
        Dynamic::Text(text) => text_repr(text),
        Dynamic::List(items) if items.is_tuple() => {
            format!("({}{})", joined(items.iter().map(repr))?, if items.len() == 1 { "," } else { "" })
        }
        Dynamic::List(items) => format!("[{}]", joined(items.iter().map(repr))?),
        Dynamic::Map(map) => {
            let entries = map.iter().map(|(key, value)| Ok(format!("{}: {}", text_repr(key), repr(value)?)));
            format!("{{{}}}", joined(entries)?)
        }
        Dynamic::Opaque(value) => value.to_string(),
    })
}

/// The library's own text of a dict would show a set in it as the list that it sees.
fn dict_repr(entries: &Dict) -> Result<String> {
    thread_local!(static OPEN: RefCell<Vec<Dict>> = const { RefCell::new(Vec::new()) });
    if OPEN.with_borrow(|open| open.len() == MAX_DEPTH || open.iter().any(|outer| outer.is_same(entries))) {
        return Ok("{...}".into());
    }
    OPEN.with_borrow_mut(|open| open.push(entries.clone()));
    let text =
        joined(dict::entries(entries).iter().map(|(key, value)| Ok(format!("{}: {}", repr(key)?, repr(value)?))));
    OPEN.with_borrow_mut(Vec::pop);
    Ok(format!("{{{}}}", text?))
}

/// Text that refuses to grow past the limit.
#[derive(Default)]
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        (self.0.len() + more.len() <= MAX_LENGTH).then(|| self.0.push_str(more)).ok_or(fmt::Error)
    }
}

fn joined(parts: impl Iterator<Item = Result<String>>) -> Result<String> {
    let mut text = Bounded::default();
    let add = |(position, part): (usize, Result<String>)| {
        check_length(write!(text, "{}{}", if position == 0 { "" } else { ", " }, part?).ok().map(|()| 0))
    };
    one_level(|| parts.enumerate().try_for_each(add)).map(|()| text.0)
}

fn handle_repr(handle: &Handle, value: &Dynamic) -> String {
    let label = types::label(handle).unwrap_or_default();
    match handle {
        Handle::Library(value) => value.to_string(),
        Handle::Problem(fault) => fault.to_string(),
        Handle::Range(span) if span.step == 1 => format!("range({}, {})", span.start, span.stop),
        Handle::Range(span) => format!("range({}, {}, {})", span.start, span.stop, span.step),
        Handle::Namespace(path) => format!("<namespace {path}>"),
        Handle::Package(package) => format!("<namespace {}>", package.name),
        Handle::Row(_) | Handle::Function(_) => format!("<function {}>", label.trim_matches(['<', '>'])),
        Handle::Bound(bound) => format!("<method {} of {}>", bound.1, type_name(&bound.0.clone().into())),
        Handle::Class(_) | Handle::Type(_) => format!("<class '{label}'>"),
        _ => format!("<{} object>", type_name(value)),
    }
}

/// Python's `format`.
pub(crate) fn formatted(value: &Dynamic, spec: &str) -> Result<String> {
    let dimensions = match handle(value) {
        Some(Handle::Library(Value::Tensor(tensor))) if tensor.device().device_type() == DeviceType::Meta => None,
        Some(Handle::Library(Value::Tensor(tensor))) => Some(tensor.dim()),
        _ => None,
    };
    // As in PyTorch, a 0-dim tensor formats as its number.
    if dimensions == Some(0) {
        let item = handle(value).map(|tensor| call_special(tensor, "item", Args::default())).transpose()?.flatten();
        return formatted(&item.unwrap_or_default(), spec);
    }
    if spec.is_empty() {
        return text(value);
    }
    let parsed = Spec::parse(spec)?;
    let number =
        if is_tensor(value) { Some(to_number(value, "a value with a format spec")?) } else { as_number(value) };
    Ok(match number {
        Some(Number::Int(value)) => parsed.int(value)?,
        Some(Number::Float(value)) => parsed.float(value)?,
        None => match parsed.text(&text(value)?) {
            Err(_) if as_text(value).is_none() => fail!("the format spec `{spec}` does not suit {}", type_name(value)),
            result => result?,
        },
    })
}
