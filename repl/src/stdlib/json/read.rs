//! JSON text to values, through serde_json.

use std::fmt;

use mindtorch::internal::{error, warn_once};
use mindtorch::{Dict, Error, Result, Value};
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

/// The value of a number's text. Python also writes `NaN` and `Infinity`, as it would for a loss that has diverged.
fn number(token: &str) -> Option<Value> {
    let digits = token.strip_prefix('-').unwrap_or(token);
    if !digits.starts_with(|first: char| first.is_ascii_digit()) && digits != "Infinity" && token != "NaN" {
        return None;
    }
    token.parse().map(Value::Int).ok().or_else(|| {
        let float: f64 = token.parse().ok()?;
        if float.is_finite() && !token.contains(['.', 'e', 'E']) && format!("{float:.0}") != token {
            warn_once("JSON has an integer of more than 64 bits, which is read as the nearest float".into());
        }
        Some(Value::Float(float))
    })
}

/// The numbers of a text in order, and the text with a plain number of the same length in place of each that is not
/// finite, which serde_json would refuse. Reading them here also rounds them exactly.
fn take_numbers(text: &str) -> (Vec<Value>, Vec<u8>) {
    let (mut numbers, mut bytes, mut at) = (Vec::new(), text.as_bytes().to_vec(), 0);
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
    while let Some(first) = bytes.get(at) {
        if *first == b'"' {
            at += 1;
            while let Some(byte) = bytes.get(at).filter(|&&byte| byte != b'"') {
                at += 1 + usize::from(*byte == b'\\');
            }
        } else if is_in_word(first) {
            let word = at..at + bytes[at..].iter().take_while(|byte| is_in_word(byte)).count();
            at = word.end - 1;
            let value = number(&text[word.clone()]);
            if matches!(value, Some(Value::Float(float)) if !float.is_finite()) {
                bytes[word.clone()].fill(b' ');
                bytes[word.start] = b'0';
            }
            numbers.extend(value);
        }
        at += 1;
    }
    (numbers, bytes)
}

struct Builder(std::vec::IntoIter<Value>);

impl<'de> DeserializeSeed<'de> for &mut Builder {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Builder {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::None)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E: de::Error>(self, _: f64) -> Result<Value, E> {
        self.0.next().ok_or_else(|| E::custom("invalid number"))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Value, E> {
        self.visit_f64(value as f64)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Value, E> {
        self.visit_f64(value as f64)
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element_seed(&mut *self).transpose())
            .collect::<Result<Vec<_>, _>>()
            .map(Value::from)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let dict = Dict::new();
        while let Some(key) = entries.next_key::<String>()? {
            dict.insert(key, entries.next_value_seed(&mut *self)?);
        }
        Ok(dict.into())
    }
}

/// serde_json counts columns in bytes, and an editor in characters.
fn explained(text: &str, source: &str, problem: &serde_json::Error) -> Error {
    let line = text.split('\n').nth(problem.line().saturating_sub(1)).unwrap_or_default();
    let column = line.char_indices().take_while(|(at, _)| *at < problem.column()).count().max(1);
    let near: String = line.trim_end().chars().skip(column.saturating_sub(20)).take(40).collect();
    let near = if near.is_empty() { near } else { format!(", near `{near}`") };
    let message = problem.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    error!(Argument, "{source} is not valid JSON: {cause} at line {} column {column}{near}", problem.line())
}

/// `source` names the text in an error.
pub(crate) fn parse(text: &str, source: &str) -> Result<Value> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let (numbers, bytes) = take_numbers(text);
    let mut parser = serde_json::Deserializer::from_slice(&bytes);
    let value = Builder(numbers.into_iter()).deserialize(&mut parser).and_then(|value| parser.end().map(|()| value));
    value.map_err(|problem| explained(text, source, &problem))
}
