//! Plain numbers as operands.

use std::fmt;

use half::{bf16, f16};

use super::{DType, Result, ensure};

/// A number that is not a tensor.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Scalar {
    /// A truth value.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// A floating-point number.
    Float(f64),
}

impl Scalar {
    /// The value as a float.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Bool(value) => f64::from(value),
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// The value as an integer; a float is cut toward zero.
    pub fn to_i64(self) -> i64 {
        match self {
            Self::Bool(value) => i64::from(value),
            Self::Int(value) => value,
            Self::Float(value) => value as i64,
        }
    }

    /// Whether the value is not zero.
    pub fn to_bool(self) -> bool {
        self.to_f64() != 0.0
    }

    /// The dtype of a tensor made from this number.
    pub(crate) fn dtype(self) -> DType {
        match self {
            Self::Bool(_) => DType::Bool,
            Self::Int(_) => DType::Int64,
            Self::Float(_) => DType::default(),
        }
    }

    /// What an element of `dtype` holds after this number is written to it.
    pub(crate) fn cast(self, dtype: DType) -> Self {
        match dtype {
            DType::Bool => Self::Bool(self.to_bool()),
            DType::UInt8 => Self::Int((self.to_i64() as u8).into()),
            DType::Int8 => Self::Int((self.to_i64() as i8).into()),
            DType::Int16 => Self::Int((self.to_i64() as i16).into()),
            DType::Int32 => Self::Int((self.to_i64() as i32).into()),
            DType::Int64 => Self::Int(self.to_i64()),
            DType::Float16 => Self::Float(f16::from_f32(self.to_f64() as f32).into()),
            DType::BFloat16 => Self::Float(bf16::from_f32(self.to_f64() as f32).into()),
            DType::Float32 | DType::Complex64 => Self::Float((self.to_f64() as f32).into()),
            DType::Float64 | DType::Complex128 => Self::Float(self.to_f64()),
        }
    }

    /// As [`Self::cast`], but refuses a number that `dtype` cannot hold.
    pub(crate) fn checked_cast(self, dtype: DType) -> Result<Self> {
        let (value, cast) = (self.to_f64(), self.cast(dtype));
        let fits = match (dtype, self) {
            (DType::Bool, _) | (DType::Int64, Self::Int(_)) => true,
            // PyTorch lets small negative integers wrap, so that -1 fills with 255.
            (DType::UInt8, Self::Int(_)) => value.abs() <= 255.0,
            (DType::UInt8, _) => (0.0..=255.0).contains(&value),
            (DType::Int8, _) => (f64::from(i8::MIN)..=f64::from(i8::MAX)).contains(&value),
            (DType::Int16, _) => (f64::from(i16::MIN)..=f64::from(i16::MAX)).contains(&value),
            (DType::Int32, _) => (f64::from(i32::MIN)..=f64::from(i32::MAX)).contains(&value),
            (DType::Int64, _) => (i64::MIN as f64..=i64::MAX as f64).contains(&value),
            (DType::Float16 | DType::BFloat16 | DType::Float32 | DType::Float64, _)
            | (DType::Complex64 | DType::Complex128, _) => cast.to_f64().is_finite() || !value.is_finite(),
        };
        ensure!(fits, Argument, "{self} does not fit in {dtype}");
        Ok(cast)
    }
}

/// Python's spelling: `True`, `3`, `3.0`, `1e-05`.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bool(value) => f.write_str(if value { "True" } else { "False" }),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) if value.is_nan() => f.write_str("nan"),
            // Rust switches to an exponent at the same magnitudes as Python, but neither signs nor pads it.
            Self::Float(value) => match shortest(value).split_once('e') {
                Some((digits, exponent)) => write!(f, "{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0)),
                None => f.write_str(&shortest(value)),
            },
        }
    }
}

/// The fewest digits that read back as `value`. Of two that are equally near, Python takes the even one, and Rust not.
fn shortest(value: f64) -> String {
    let text = format!("{value:?}");
    let decimals = text.split(['.', 'e']).nth(1).filter(|_| text.contains('.')).map_or(0, str::len);
    let even = if text.contains('e') { format!("{value:.decimals$e}") } else { format!("{value:.decimals$}") };
    if even.parse() == Ok(value) { even } else { text }
}

macro_rules! scalar_from {
    ($($variant:ident: $($number:ty),+;)+) => {$($(
        impl From<$number> for Scalar {
            fn from(value: $number) -> Self {
                Self::$variant(value.into())
            }
        }
    )+)+};
}

scalar_from! {
    Bool: bool;
    Int: u8, i8, i16, i32, i64;
    Float: f16, bf16, f32, f64;
}

impl From<usize> for Scalar {
    fn from(value: usize) -> Self {
        i64::try_from(value).map_or(Self::Float(value as f64), Self::Int)
    }
}
