//! The JSON files of a model's folder, and their content as the library's values.

use std::path::Path;

use mindtorch::internal::{bail, ensure, error, read_file, write_file};
use mindtorch::{Dict, Result, Value};
use serde_json::Value as Json;

/// As deep as `serde_json` reads.
const DEEPEST: usize = 128;

/// A file's bytes, without the mark that some editors put first.
pub(crate) fn read_unmarked(path: &Path) -> Result<Vec<u8>> {
    let bytes = read_file(path)?;
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).map(Vec::from).unwrap_or(bytes))
}

pub(crate) fn read_json(path: &Path) -> Result<Json> {
    serde_json::from_slice(&read_unmarked(path)?).map_err(|cause| error!(Io, "{path:?} is not JSON: {cause}"))
}

pub(crate) fn read_dict(path: &Path) -> Result<Dict> {
    to_value(&read_json(path)?).into_dict().map_err(|_| error!(Io, "{path:?} holds no JSON object"))
}

pub(crate) fn write_dict(path: &Path, entries: &Dict) -> Result<()> {
    write_json(path, &to_json(&entries.clone().into())?)
}

pub(crate) fn make_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(|cause| error!(Io, "cannot make the folder {folder:?}: {cause}"))
}

/// A key or a name as text, without the quotes of its `repr`.
pub(crate) fn text_of(value: &Value) -> String {
    if let Value::Str(text) = value { text.clone() } else { value.to_string() }
}

/// Also makes the file's folder.
pub(crate) fn write_json(path: &Path, json: &Json) -> Result<()> {
    make_folder(path.parent().unwrap_or(path))?;
    write_file(path, format!("{json:#}\n").as_bytes())
}

pub(crate) fn to_value(json: &Json) -> Value {
    match json {
        Json::Null => Value::None,
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Value::Int),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => Value::List(items.iter().map(to_value).collect()),
        Json::Object(entries) => {
            entries.iter().map(|(key, item)| (key.clone(), to_value(item))).collect::<Dict>().into()
        }
    }
}

pub(crate) fn to_json(value: &Value) -> Result<Json> {
    nested_json(value, 0)
}

fn nested_json(value: &Value, depth: usize) -> Result<Json> {
    ensure!(depth < DEEPEST, Argument, "a value is nested more than {DEEPEST} deep, or holds itself");
    Ok(match value {
        Value::None => Json::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Int(number) => (*number).into(),
        Value::Float(number) if number.is_finite() => (*number).into(),
        Value::Str(text) => text.as_str().into(),
        Value::DType(dtype) => dtype.name().into(),
        Value::List(items) | Value::Tuple(items) => {
            items.iter().map(|item| nested_json(item, depth + 1)).collect::<Result<_>>()?
        }
        Value::Dict(dict) => {
            let entries =
                dict.items().into_iter().map(|(key, item)| Ok((text_of(key.value()), nested_json(&item, depth + 1)?)));
            Json::Object(entries.collect::<Result<_>>()?)
        }
        other => bail!(Argument, "JSON has no form for this {}", other.type_name()),
    })
}
