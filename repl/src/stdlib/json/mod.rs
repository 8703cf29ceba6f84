//! Python's `json`.

mod read;
mod write;

use std::sync::Arc;

use mindtorch::internal::{Callable, bail, error, family};
use mindtorch::{Result, Value};

pub(crate) use self::read::parse;
use self::write::{Layout, NonFinite};
use super::file::File;

const MAX_INDENT: i64 = 1000;

fn layout(
    indent: Value,
    separators: Option<Vec<String>>,
    fallback: Option<Callable>,
    [is_ascii, allows_nan, sorts_keys]: [bool; 3],
) -> Result<Layout> {
    let indent = match indent {
        Value::None => None,
        Value::Int(count @ ..=MAX_INDENT) => Some(" ".repeat(count.max(0) as usize)),
        Value::Str(unit) if unit.len() as i64 <= MAX_INDENT => Some(unit),
        _ => bail!(Argument, "`indent` is None, a string, or a number of spaces up to {MAX_INDENT}"),
    };
    let separators = separators.unwrap_or_else(|| vec![if indent.is_some() { "," } else { ", " }.into(), ": ".into()]);
    let [between_items, after_key] =
        separators.try_into().map_err(|_| error!(Argument, "`separators` is a pair, such as (\",\", \":\")"))?;
    let non_finite = if allows_nan { NonFinite::Named } else { NonFinite::Refused };
    Ok(Layout { indent, between_items, after_key, sorts_keys, is_ascii, non_finite, fallback })
}

/// What `to_json` writes.
pub(crate) fn compact(value: &Value) -> Result<String> {
    let tight = layout(Value::None, Some(vec![",".into(), ":".into()]), None, [false; 3])?;
    Layout { non_finite: NonFinite::Null, ..tight }.text_of(value)
}

family! {
    /// The value of a JSON text. Objects become dicts.
    /// >>> json.loads(#"{"lr": 0.1, "layers": [64, 10]}"#)
    [json] fn loads(s: String) => parse(&s, "the text");
    /// The value in an open JSON file.
    /// >>> write_text("config.json", "[1, 2]"); json.load(open("config.json"))
    [json] fn load(fp: Arc<File>) => parse(&fp.read_all()?, &format!("{:?}", fp.name));
    /// A value as JSON text. `default` is called for what JSON cannot hold, and gives what to write instead.
    /// >>> json.dumps(dict(lr=0.1, layers=[64, 10]), indent=2)
    [json] fn dumps(
        obj: Value;
        ensure_ascii: bool = true, allow_nan: bool = true, indent: Value = None, separators: Option<Vec<String>> = None,
        default: Option<Callable> = None, sort_keys: bool = false
    ) => layout(indent, separators, default, [ensure_ascii, allow_nan, sort_keys])?.text_of(&obj);
    /// Writes a value to an open file as `dumps` spells it, or else writes nothing.
    /// >>> with open("config.json", "w") as f { json.dump(dict(lr=0.1), f); }
    [json] fn dump(
        obj: Value, fp: Arc<File>;
        ensure_ascii: bool = true, allow_nan: bool = true, indent: Value = None, separators: Option<Vec<String>> = None,
        default: Option<Callable> = None, sort_keys: bool = false
    ) => fp.write(&layout(indent, separators, default, [ensure_ascii, allow_nan, sort_keys])?.text_of(&obj)?).map(drop);
    /// A value as JSON text without spaces. NaN and infinity become `null`. It is also a method of maps.
    /// >>> to_json(#{lr: 0.1})
    [builtins] fn to_json(value: Value) => compact(&value);
}
