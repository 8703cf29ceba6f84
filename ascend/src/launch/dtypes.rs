//! The dtypes that an operator's document lists, and the lossless way into them.

use mindtorch::DType::{self, BFloat16, Bool, Float16, Float32, Float64, Int8, Int16, Int32, Int64, UInt8};

use crate::error::{Error, Result};

const UNLISTED: Error = Error::Unsupported("CANN's operator does not take this dtype");

#[derive(Clone, Copy)]
pub(crate) struct DTypes(u32);

impl DTypes {
    /// What the matrix unit and most network layers take.
    pub const NARROW_FLOATS: Self = Self::of(&[Float16, BFloat16, Float32]);
    pub const FLOATS: Self = Self::NARROW_FLOATS.and(&[Float64]);
    pub const SIGNED: Self = Self::FLOATS.and(&[Int32, Int64]);
    pub const NUMBERS: Self = Self::SIGNED.and(&[UInt8]);
    pub const ALL: Self = Self::NUMBERS.and(&[Bool]);
    /// What a kernel may be given. Many operators lack int8 or int16, so arithmetic on those is done in int32.
    pub const STORED: Self = Self::ALL.and(&[Int8, Int16]);
    pub const BITS: Self = Self::of(&[Bool, UInt8, Int32, Int64]);

    pub const fn of(dtypes: &[DType]) -> Self {
        Self(0).and(dtypes)
    }

    pub const fn and(self, dtypes: &[DType]) -> Self {
        match dtypes {
            [] => self,
            [first, rest @ ..] => Self(self.0 | 1 << *first as u32).and(rest),
        }
    }

    pub fn contains(self, dtype: DType) -> bool {
        self.0 & 1 << dtype as u32 != 0
    }

    pub fn require(self, dtype: DType) -> Result<()> {
        if self.contains(dtype) { Ok(()) } else { Err(UNLISTED) }
    }

    /// `dtype` if it is listed, else the smallest listed dtype of its kind that holds all of its values.
    pub fn holding(self, dtype: DType) -> Result<DType> {
        let wider: &[DType] = match dtype {
            Bool | UInt8 | Int8 | Int16 => &[Int32, Int64],
            Int32 => &[Int64],
            Float16 | BFloat16 => &[Float32],
            _ => &[],
        };
        let found = std::iter::once(&dtype).chain(wider).find(|&&candidate| self.contains(candidate));
        found.copied().ok_or(UNLISTED)
    }
}

/// The dtype that intermediate results are kept in.
pub(crate) fn accumulator(dtype: DType) -> DType {
    if matches!(dtype, Float16 | BFloat16) { Float32 } else { dtype }
}
