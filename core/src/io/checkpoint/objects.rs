//! Python's plain values that [`Value`] has no variant for.

use std::fmt::{self, Formatter};

use crate::base::Result;
use crate::value::{Copier, Object, ObjectType, Value};

/// Python's `bytes` or `bytearray`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bytes {
    pub(super) content: Vec<u8>,
    pub(super) is_array: bool,
}

/// An integer that does not fit in an `i64`. It prints in decimal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BigInt(pub(super) num_bigint::BigInt);

/// Decimal digits take quadratic time, so Python too stops at this many.
pub(super) const MOST_DIGITS: usize = 4300;

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        &self.content
    }
}

pub(super) fn bytes(content: Vec<u8>) -> Value {
    Object::new(Bytes { content, is_array: false }).into()
}

pub(super) fn integer(value: num_bigint::BigInt) -> Value {
    i64::try_from(&value).map_or_else(|_| Object::new(BigInt(value)).into(), Value::Int)
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let quote = if self.content.contains(&b'\'') && !self.content.contains(&b'"') { b'"' } else { b'\'' };
        let (open, close) = if self.is_array { ("bytearray(", ")") } else { ("", "") };
        write!(f, "{open}b{}", char::from(quote))?;
        for &byte in &self.content {
            match byte {
                b'"' | b'\'' if byte != quote => write!(f, "{}", char::from(byte))?,
                _ => write!(f, "{}", byte.escape_ascii())?,
            }
        }
        write!(f, "{}{close}", char::from(quote))
    }
}

impl fmt::Display for BigInt {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.0.bits() > 4 * MOST_DIGITS as u64 { write!(f, "{:#x}", self.0) } else { write!(f, "{}", self.0) }
    }
}

/// None of them can change, so a copy may share them.
macro_rules! immutable_objects {
    ($($type:ty = $name:literal),+) => {$(
        impl ObjectType for $type {
            fn type_name(&self) -> &'static str {
                $name
            }

            fn repr(&self, _: &Object, f: &mut Formatter<'_>) -> fmt::Result {
                write!(f, "{self}")
            }

            fn deep_copy(&self, this: &Object, _: &mut Copier) -> Result<Value> {
                Ok(this.clone().into())
            }
        }
    )+};
}

immutable_objects!(Bytes = "bytes", BigInt = "BigInt");
