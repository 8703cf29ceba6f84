//! The keys of a dict.

use std::hash::{Hash, Hasher};

use super::Value;
use crate::base::{Error, Result, bail};

/// A [`Value`] that can index a [`Dict`](super::Dict): `None`, a number, a string, a dtype, a device, or a list of those.
///
/// As in Python, `1`, `1.0` and `True` are one key.
#[derive(Clone, Debug)]
pub struct Key(Value);

impl Key {
    /// The key as it was first written.
    pub fn value(&self) -> &Value {
        &self.0
    }

    #[inline]
    pub(super) fn has_identity(&self, other: &KeyIdentity) -> bool {
        match (&self.0, other) {
            (Value::Int(own), KeyIdentity::Int(other)) => own == other,
            (Value::Str(own), KeyIdentity::Str(other)) => own == other,
            _ => self.identity() == *other,
        }
    }

    /// What a lookup compares.
    #[doc(hidden)]
    pub fn identity(&self) -> KeyIdentity<'_> {
        // A key is made only of a value that has one.
        identity(&self.0).unwrap_or(KeyIdentity::Int(0))
    }
}

/// What two keys must share to be one key. Looking text up by it allocates nothing.
#[derive(PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum KeyIdentity<'a> {
    Str(&'a str),
    Int(i64),
    FloatBits(u64),
    Sequence(Vec<KeyIdentity<'a>>),
    Spelled(String),
}

fn identity(value: &Value) -> Option<KeyIdentity<'_>> {
    Some(match value {
        Value::Str(text) => KeyIdentity::Str(text),
        Value::Bool(value) => KeyIdentity::Int((*value).into()),
        Value::Int(value) => KeyIdentity::Int(*value),
        Value::Float(value) if *value == *value as i64 as f64 => KeyIdentity::Int(*value as i64),
        Value::Float(value) => KeyIdentity::FloatBits(value.to_bits()),
        Value::List(items) | Value::Tuple(items) => {
            KeyIdentity::Sequence(items.iter().map(identity).collect::<Option<_>>()?)
        }
        Value::Size(shape) => KeyIdentity::Sequence(shape.iter().map(|&size| KeyIdentity::Int(size as i64)).collect()),
        Value::None | Value::DType(_) | Value::Device(_) => KeyIdentity::Spelled(value.to_string()),
        Value::Object(object) => KeyIdentity::Spelled(object.spelling()?),
        _ => return None,
    })
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        identity(&self.0) == identity(&other.0)
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        identity(&self.0).hash(state);
    }
}

impl TryFrom<Value> for Key {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self> {
        match (identity(&value).is_some(), value) {
            (true, value) => Ok(Self(value)),
            (false, Value::Tensor(_)) => bail!(Argument, "a Tensor cannot be a dict key; use its item()"),
            (false, value) => bail!(Argument, "this {} cannot be a dict key", value.type_name()),
        }
    }
}

impl From<Key> for Value {
    fn from(key: Key) -> Self {
        key.0
    }
}

macro_rules! key_from {
    ($($type:ty),+) => {$(
        impl From<$type> for Key {
            fn from(value: $type) -> Self {
                Self(value.into())
            }
        }
    )+};
}

key_from!(&str, String, i32, i64, usize);
