//! Element types and PyTorch's promotion rules.

use std::fmt;

/// The type of a tensor's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DType {
    /// `bool`
    Bool,
    /// `u8`
    UInt8,
    /// `i32`
    Int32,
    /// `i64`
    Int64,
    /// [`half::f16`]
    Float16,
    /// [`half::bf16`]
    BFloat16,
    /// `f32`
    Float32,
    /// `f64`
    Float64,
    /// `i8`
    Int8,
    /// `i16`
    Int16,
    /// Two `f32`: the real part, then the imaginary one.
    Complex64,
    /// Two `f64`: the real part, then the imaginary one.
    Complex128,
}

/// Promotion never moves a result to a lower category.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Category {
    Bool,
    Integer,
    Float,
    Complex,
}

/// What the CPU computes a dtype's elements in.
#[derive(Clone, Copy)]
pub(crate) enum Arithmetic {
    I64,
    F32,
    F64,
}

/// `torch.promote_types`, with rows and columns in the order of [`DType`]'s variants.
#[rustfmt::skip]
const PROMOTION: [[DType; 12]; 12] = {
    use DType::{BFloat16 as BF16, Bool, Float16 as F16, Float32 as F32, Float64 as F64};
    use DType::{Complex64 as C64, Complex128 as C128};
    use DType::{Int8 as I8, Int16 as I16, Int32 as I32, Int64 as I64, UInt8 as U8};
    [
        [Bool, U8,   I32,  I64,  F16,  BF16, F32,  F64,  I8,   I16,  C64,  C128],
        [U8,   U8,   I32,  I64,  F16,  BF16, F32,  F64,  I16,  I16,  C64,  C128],
        [I32,  I32,  I32,  I64,  F16,  BF16, F32,  F64,  I32,  I32,  C64,  C128],
        [I64,  I64,  I64,  I64,  F16,  BF16, F32,  F64,  I64,  I64,  C64,  C128],
        [F16,  F16,  F16,  F16,  F16,  F32,  F32,  F64,  F16,  F16,  C64,  C128],
        [BF16, BF16, BF16, BF16, F32,  BF16, F32,  F64,  BF16, BF16, C64,  C128],
        [F32,  F32,  F32,  F32,  F32,  F32,  F32,  F64,  F32,  F32,  C64,  C128],
        [F64,  F64,  F64,  F64,  F64,  F64,  F64,  F64,  F64,  F64,  C128, C128],
        [I8,   I16,  I32,  I64,  F16,  BF16, F32,  F64,  I8,   I16,  C64,  C128],
        [I16,  I16,  I32,  I64,  F16,  BF16, F32,  F64,  I16,  I16,  C64,  C128],
        [C64,  C64,  C64,  C64,  C64,  C64,  C64,  C128, C64,  C64,  C64,  C128],
        [C128, C128, C128, C128, C128, C128, C128, C128, C128, C128, C128, C128],
    ]
};

impl DType {
    /// Every dtype.
    pub const ALL: &[Self] = &[
        Self::Bool,
        Self::UInt8,
        Self::Int8,
        Self::Int16,
        Self::Int32,
        Self::Int64,
        Self::Float16,
        Self::BFloat16,
        Self::Float32,
        Self::Float64,
        Self::Complex64,
        Self::Complex128,
    ];

    /// PyTorch's name without its prefix, such as `float32`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::UInt8 => "uint8",
            Self::Int8 => "int8",
            Self::Int16 => "int16",
            Self::Int32 => "int32",
            Self::Int64 => "int64",
            Self::Float16 => "float16",
            Self::BFloat16 => "bfloat16",
            Self::Float32 => "float32",
            Self::Float64 => "float64",
            Self::Complex64 => "complex64",
            Self::Complex128 => "complex128",
        }
    }

    /// Bytes per element.
    pub const fn itemsize(self) -> usize {
        match self {
            Self::Bool | Self::UInt8 | Self::Int8 => 1,
            Self::Int16 | Self::Float16 | Self::BFloat16 => 2,
            Self::Int32 | Self::Float32 => 4,
            Self::Int64 | Self::Float64 | Self::Complex64 => 8,
            Self::Complex128 => 16,
        }
    }

    /// Whether the elements are real floating-point numbers.
    pub const fn is_floating_point(self) -> bool {
        matches!(self.category(), Category::Float)
    }

    /// Whether the elements are complex numbers.
    #[inline]
    pub const fn is_complex(self) -> bool {
        matches!(self, Self::Complex64 | Self::Complex128)
    }

    /// Whether it is floating point or complex, so that its tensors can have gradients.
    #[inline]
    pub(crate) const fn is_inexact(self) -> bool {
        matches!(self.category(), Category::Float | Category::Complex)
    }

    /// The dtype of a complex one's parts. Any other dtype stays as it is.
    pub const fn to_real(self) -> Self {
        match self {
            Self::Complex64 => Self::Float32,
            Self::Complex128 => Self::Float64,
            _ => self,
        }
    }

    /// The smallest complex dtype that holds this one.
    pub fn to_complex(self) -> Self {
        self.promote(Self::Complex64)
    }

    /// The smallest dtype that holds both, as `torch.promote_types`.
    pub fn promote(self, other: Self) -> Self {
        PROMOTION[self as usize][other as usize]
    }

    /// Whether a result of this dtype may be written into a tensor of dtype `to`, as `torch.can_cast`.
    pub fn can_cast(self, to: Self) -> bool {
        self.category() <= to.category()
    }

    const fn category(self) -> Category {
        match self {
            Self::Bool => Category::Bool,
            Self::UInt8 | Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64 => Category::Integer,
            Self::Float16 | Self::BFloat16 | Self::Float32 | Self::Float64 => Category::Float,
            Self::Complex64 | Self::Complex128 => Category::Complex,
        }
    }

    #[inline]
    pub(crate) const fn arithmetic(self) -> Arithmetic {
        match self {
            Self::Bool | Self::UInt8 | Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64 => Arithmetic::I64,
            Self::Float16 | Self::BFloat16 | Self::Float32 | Self::Complex64 => Arithmetic::F32,
            Self::Float64 | Self::Complex128 => Arithmetic::F64,
        }
    }

    pub(crate) const fn is_half(self) -> bool {
        matches!(self, Self::Float16 | Self::BFloat16)
    }

    /// The dtype of a float-valued function of this dtype.
    pub(crate) fn or_float(self) -> Self {
        if self.is_inexact() { self } else { Self::default() }
    }

    /// The dtype that intermediate results are kept in.
    pub(crate) const fn widened(self) -> Self {
        if self.is_half() { Self::Float32 } else { self }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "torch.{}", self.name())
    }
}

/// How much say an operand has in the result's dtype.
#[derive(Clone, Copy)]
pub(crate) enum Priority {
    Dimensioned,
    ZeroDim,
    Number,
}

/// The dtype that operands are promoted to: one of lower priority counts only if its category is higher.
pub(crate) fn result_type(operands: impl IntoIterator<Item = (DType, Priority)>) -> DType {
    let mut by_priority = [None::<DType>; 3];
    for (dtype, priority) in operands {
        // A complex number is held at full precision, but says no more than that the result is complex.
        let dtype = if dtype.is_complex() && matches!(priority, Priority::Number) { DType::Complex64 } else { dtype };
        let slot = &mut by_priority[priority as usize];
        *slot = Some(slot.map_or(dtype, |seen| seen.promote(dtype)));
    }
    let stronger = |high: DType, low: DType| match (high.category(), low.category()) {
        (Category::Float, Category::Complex) => high.to_complex(),
        (own, other) if other > own => low,
        _ => high,
    };
    by_priority.into_iter().flatten().reduce(stronger).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn promotion_is_symmetric_associative_and_keeps_the_higher_category() {
        for &a in DType::ALL {
            assert_eq!(a.promote(a), a);
            for &b in DType::ALL {
                assert_eq!(a.promote(b), b.promote(a));
                assert!(a.promote(b).category() == a.category().max(b.category()), "{a} with {b}");
                for &c in DType::ALL {
                    assert_eq!(a.promote(b).promote(c), a.promote(b.promote(c)));
                }
            }
        }
    }
}
