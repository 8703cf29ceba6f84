//! The Rust types that match the dtypes.

use half::{bf16, f16};

use super::{DType, Scalar};

/// A Rust type that a tensor can hold: `bool`, `u8`, `i8`, `i16`, `i32`, `i64`, `f16`, `bf16`, `f32` or `f64`.
pub trait Element: Representation + Into<Scalar> + Send + Sync + 'static {
    /// The matching dtype.
    const DTYPE: DType;
}

/// How an element lies in memory. Being unnameable outside the crate, it also seals [`Element`].
pub trait Representation: Copy {
    /// A type for which every bit pattern is valid: the element itself, or `u8` for `bool`.
    type Stored: bytemuck::Pod + Send + Sync;

    /// The bits to store.
    fn to_stored(self) -> Self::Stored;
    /// The element that stored bits stand for.
    fn from_stored(stored: Self::Stored) -> Self;
    /// Converts as a cast between dtypes does.
    fn from_scalar(value: Scalar) -> Self;
}

macro_rules! numeric_elements {
    ($($number:ty: $dtype:ident, $from_scalar:expr;)+) => {$(
        impl Element for $number {
            const DTYPE: DType = DType::$dtype;
        }

        impl Representation for $number {
            type Stored = Self;

            #[inline(always)]
            fn to_stored(self) -> Self {
                self
            }

            #[inline(always)]
            fn from_stored(stored: Self) -> Self {
                stored
            }

            #[inline(always)]
            fn from_scalar(value: Scalar) -> Self {
                let convert: fn(Scalar) -> Self = $from_scalar;
                convert(value)
            }
        }
    )+};
}

numeric_elements! {
    u8: UInt8, |value| value.to_i64() as u8;
    i8: Int8, |value| value.to_i64() as i8;
    i16: Int16, |value| value.to_i64() as i16;
    i32: Int32, |value| value.to_i64() as i32;
    i64: Int64, Scalar::to_i64;
    f16: Float16, |value| f16::from_f32(f32::from_scalar(value));
    bf16: BFloat16, |value| bf16::from_f32(f32::from_scalar(value));
    f32: Float32, |value| if let Scalar::Int(int) = value { int as f32 } else { value.to_f64() as f32 };
    f64: Float64, Scalar::to_f64;
}

impl Element for bool {
    const DTYPE: DType = DType::Bool;
}

impl Representation for bool {
    type Stored = u8;

    #[inline(always)]
    fn to_stored(self) -> u8 {
        self.into()
    }

    #[inline(always)]
    fn from_stored(stored: u8) -> Self {
        stored != 0
    }

    #[inline(always)]
    fn from_scalar(value: Scalar) -> Self {
        if let Scalar::Int(int) = value { int != 0 } else { value.to_bool() }
    }
}

/// Evaluates `$body` with `$T` naming the [`Element`] of a dtype, or of a complex dtype's parts.
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::base::with_element!(@match $dtype, $T, $body, Bool => bool, UInt8 => u8, Int8 => i8, Int16 => i16,
            Int32 => i32, Int64 => i64, Float16 => half::f16, BFloat16 => half::bf16, Float32 | Complex64 => f32,
            Float64 | Complex128 => f64)
    };
    (@match $dtype:expr, $T:ident, $body:expr, $($($variant:ident)|+ => $element:ty),+) => {
        match $dtype {
            $($($crate::DType::$variant)|+ => {
                type $T = $element;
                $body
            })+
        }
    };
}

pub(crate) use with_element;
