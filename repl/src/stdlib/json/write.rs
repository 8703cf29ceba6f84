//! Values to JSON text, laid out as Python does.

use std::cmp::Ordering;
use std::fmt::Write;

use mindtorch::internal::{Callable, FromValue, bail, ensure, error};
use mindtorch::{Dict, Result, Value};

use crate::python::MAX_LENGTH;
use crate::python::format::float_repr;

/// As deep as serde_json reads.
const MAX_DEPTH: usize = 127;

/// What becomes of a float that JSON cannot spell.
#[derive(Clone, Copy)]
pub(super) enum NonFinite {
    Named,
    Null,
    Refused,
}

pub(super) struct Layout {
    pub indent: Option<String>,
    pub between_items: String,
    pub after_key: String,
    pub sorts_keys: bool,
    pub is_ascii: bool,
    pub non_finite: NonFinite,
    /// Gives a stand-in for a value that JSON does not have.
    pub fallback: Option<Callable>,
}

impl Layout {
    pub fn text_of(&self, value: &Value) -> Result<String> {
        let mut text = String::new();
        self.value(&mut text, value, 0).map(|()| text)
    }

    fn value(&self, out: &mut String, value: &Value, depth: usize) -> Result<()> {
        ensure!(depth <= MAX_DEPTH, Argument, "the value nests more than {MAX_DEPTH} deep, or contains itself");
        ensure!(out.len() <= MAX_LENGTH, Argument, "the text would have more than {MAX_LENGTH} bytes");
        if let Some(word) = self.word(value)? {
            *out += &word;
        } else if let Value::Str(text) = value {
            self.quoted(out, text);
        } else if let Value::Dict(dict) = value {
            self.container(out, ['{', '}'], depth, &self.entries(dict)?, |out, (key, value)| {
                self.quoted(out, key);
                *out += &self.after_key;
                self.value(out, value, depth + 1)
            })?;
        } else if let Some(items) = Vec::<Value>::from_value(value)? {
            self.container(out, ['[', ']'], depth, &items, |out, item| self.value(out, item, depth + 1))?;
        } else if let Some(Callable(fallback)) = &self.fallback {
            self.value(out, &fallback.call(std::slice::from_ref(value))?, depth + 1)?;
        } else if let Value::Tensor(_) = value {
            bail!(Argument, "JSON cannot hold a Tensor; use its `item()` or `tolist()`");
        } else {
            bail!(Argument, "JSON cannot hold this {}, only None, numbers, text, lists and dicts", value.type_name());
        }
        Ok(())
    }

    /// The spelling of None, a bool or a number.
    fn word(&self, value: &Value) -> Result<Option<String>> {
        Ok(Some(match (value, self.non_finite) {
            (Value::None, _) => "null".into(),
            (Value::Bool(value), _) => value.to_string(),
            (Value::Int(value), _) => value.to_string(),
            (Value::Float(value), _) if value.is_finite() => float_repr(*value),
            (Value::Float(value), NonFinite::Named) => value.to_string().replace("inf", "Infinity"),
            (Value::Float(_), NonFinite::Null) => "null".into(),
            (Value::Float(_), NonFinite::Refused) => bail!(Argument, "JSON cannot hold {value} unless `allow_nan`"),
            _ => return Ok(None),
        }))
    }

    fn quoted(&self, out: &mut String, text: &str) {
        for character in serde_json::Value::from(text).to_string().chars() {
            if self.is_ascii && character > '~' {
                character.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(out, "\\u{unit:04x}"));
            } else {
                out.push(character);
            }
        }
    }

    fn entries(&self, dict: &Dict) -> Result<Vec<(String, Value)>> {
        let mut entries: Vec<(Value, Value)> =
            dict.items().into_iter().map(|(key, value)| (key.into(), value)).collect();
        if self.sorts_keys {
            let texts = entries.iter().filter(|(key, _)| matches!(key, Value::Str(_))).count();
            ensure!(texts == 0 || texts == entries.len(), Argument, "`sort_keys` cannot order text among other keys");
            let number = |key: &Value| key.as_scalar().map_or(0.0, |number| number.to_f64());
            entries.sort_by(|(a, _), (b, _)| -> Ordering {
                if let (Value::Str(a), Value::Str(b)) = (a, b) { a.cmp(b) } else { number(a).total_cmp(&number(b)) }
            });
        }
        let spelled = |key: Value| match key {
            Value::Str(text) => Ok(text),
            key => self.word(&key)?.ok_or_else(|| error!(Argument, "a key in JSON is text or a number, not {key}")),
        };
        entries.into_iter().map(|(key, value)| Ok((spelled(key)?, value))).collect()
    }

    fn container<T>(
        &self,
        out: &mut String,
        [open, close]: [char; 2],
        depth: usize,
        items: &[T],
        write: impl Fn(&mut String, &T) -> Result<()>,
    ) -> Result<()> {
        let new_line =
            |out: &mut String, depth| out.extend(self.indent.iter().map(|unit| format!("\n{}", unit.repeat(depth))));
        out.push(open);
        for (position, item) in items.iter().enumerate() {
            if position > 0 {
                *out += &self.between_items;
            }
            new_line(out, depth + 1);
            write(out, item)?;
        }
        if !items.is_empty() {
            new_line(out, depth);
        }
        out.push(close);
        Ok(())
    }
}
