//! JSON files as the library's values.

use std::path::Path;

use mindtorch::internal::{bail, error, read_file, write_file};
use mindtorch::{Dict, Result, Value};
use serde_json::Value as Json;

pub(crate) fn from_json(json: &Json) -> Value {
    match json {
        Json::Null => Value::None,
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Value::Int),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => Value::List(items.iter().map(from_json).collect()),
        Json::Object(entries) => {
            entries.iter().map(|(key, item)| (key.as_str(), from_json(item))).collect::<Dict>().into()
        }
    }
}

/// A key or a name as text, without the quotes of its `repr`.
pub(crate) fn text_of(value: &Value) -> String {
    match value {
        Value::Str(text) => text.clone(),
        other => other.to_string(),
    }
}

pub(crate) fn to_json(value: &Value) -> Result<Json> {
    nested_json(value, 64)
}

fn nested_json(value: &Value, room: usize) -> Result<Json> {
    let inner = |item: &Value| nested_json(item, room - 1);
    Ok(match value {
        _ if room == 0 => bail!(Argument, "the value is nested too deeply for JSON, or contains itself"),
        Value::None => Json::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Int(number) => (*number).into(),
        Value::Float(number) if number.is_finite() => (*number).into(),
        Value::Str(text) => text.as_str().into(),
        Value::DType(dtype) => dtype.name().into(),
        Value::List(items) => items.iter().map(inner).collect::<Result<_>>()?,
        Value::Dict(dict) => {
            dict.items().iter().map(|(key, item)| Ok((text_of(key.value()), inner(item)?))).collect::<Result<_>>()?
        }
        other => bail!(Argument, "{other} cannot be written as JSON"),
    })
}

/// The object that a file holds.
pub(crate) fn read_json(path: &Path) -> Result<Dict> {
    let bytes = read_file(path)?;
    let json: Json = serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes))
        .map_err(|cause| error!(Io, "{path:?} is not valid JSON: {cause}"))?;
    from_json(&json).into_dict().map_err(|_| error!(Io, "{path:?} holds no JSON object"))
}

/// Also makes the file's folder.
pub(crate) fn write_json(path: &Path, entries: &Dict) -> Result<()> {
    let text = format!("{:#}\n", to_json(&entries.clone().into())?);
    make_folder(path.parent().unwrap_or(path))?;
    write_file(path, text.as_bytes())
}

pub(crate) fn make_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(|cause| error!(Io, "cannot make the folder {folder:?}: {cause}"))
}
