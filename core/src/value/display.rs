//! Python's `repr` of a value.

use std::fmt::{self, Display, Formatter, Write};

use super::{Dict, Slice, Value};
use crate::base::{MemoryFormat, Scalar};

/// Dicts inside more dicts than this are left out, since each level takes stack.
const MAX_DEPTH: usize = 200;

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_value(f, self, &mut Vec::new())
    }
}

/// `open` holds the dicts being written, since one may contain itself.
fn write_value(f: &mut Formatter<'_>, value: &Value, open: &mut Vec<Dict>) -> fmt::Result {
    let separator = |position: usize| if position == 0 { "" } else { ", " };
    match value {
        Value::None => f.write_str("None"),
        Value::Bool(value) => Scalar::Bool(*value).fmt(f),
        Value::Int(value) => Scalar::Int(*value).fmt(f),
        Value::Float(value) => Scalar::Float(*value).fmt(f),
        Value::Str(text) => write_quoted(f, text),
        Value::Size(shape) => write!(f, "torch.Size({shape})"),
        Value::Tensor(tensor) => tensor.fmt(f),
        Value::DType(dtype) => dtype.fmt(f),
        Value::Device(device) => device.fmt(f),
        Value::MemoryFormat(MemoryFormat::Contiguous) => f.write_str("torch.contiguous_format"),
        Value::MemoryFormat(MemoryFormat::Preserve) => f.write_str("torch.preserve_format"),
        Value::Slice(Slice { start, stop, step }) => {
            write!(f, "slice({}, {}, {})", Value::from(*start), Value::from(*stop), Value::from(*step))
        }
        Value::Ellipsis => f.write_str("Ellipsis"),
        Value::Object(object) => object.fmt(f),
        Value::Named(named) => {
            let fields: Vec<String> = named.fields.iter().map(|(name, value)| format!("{name}={value}")).collect();
            write!(f, "{}(\n{})", named.type_name, fields.join(",\n"))
        }
        Value::List(items) | Value::Tuple(items) => {
            let (opening, closing) = match value {
                Value::Tuple(_) => ("(", if items.len() == 1 { ",)" } else { ")" }),
                _ => ("[", "]"),
            };
            f.write_str(opening)?;
            for (position, item) in items.iter().enumerate() {
                f.write_str(separator(position))?;
                write_value(f, item, open)?;
            }
            f.write_str(closing)
        }
        Value::Dict(dict) if open.len() == MAX_DEPTH || open.iter().any(|outer| outer.is_same(dict)) => {
            f.write_str("{...}")
        }
        Value::Dict(dict) => {
            open.push(dict.clone());
            f.write_char('{')?;
            for (position, (key, value)) in dict.items().iter().enumerate() {
                write!(f, "{}{}: ", separator(position), key.value())?;
                write_value(f, value, open)?;
            }
            open.pop();
            f.write_char('}')
        }
    }
}

fn write_quoted(f: &mut Formatter<'_>, text: &str) -> fmt::Result {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    f.write_char(quote)?;
    for character in text.chars() {
        match character {
            '\n' | '\r' | '\t' | '\\' => write!(f, "{}", character.escape_default())?,
            _ if character == quote => write!(f, "\\{quote}")?,
            _ if character.is_control() => write!(f, "\\x{:02x}", u32::from(character))?,
            _ => f.write_char(character)?,
        }
    }
    f.write_char(quote)
}
