//! Element types and PyTorch's promotion rules.

use std::fmt;

/// The type of a tensor's elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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
    #[default]
    Float32,
    /// `f64`
    Float64,
}

/// Promotion never moves a result to a lower category.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Category {
    Bool,
    Integer,
    Float,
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
const PROMOTION: [[DType; DType::ALL.len()]; DType::ALL.len()] = {
    use DType::{BFloat16 as BF16, Bool, Float16 as F16, Float32 as F32, Float64 as F64};
    use DType::{Int32 as I32, Int64 as I64, UInt8 as U8};
    [
        [Bool, U8,   I32,  I64,  F16, BF16, F32, F64],
        [U8,   U8,   I32,  I64,  F16, BF16, F32, F64],
        [I32,  I32,  I32,  I64,  F16, BF16, F32, F64],
        [I64,  I64,  I64,  I64,  F16, BF16, F32, F64],
        [F16,  F16,  F16,  F16,  F16, F32,  F32, F64],
        [BF16, BF16, BF16, BF16, F32, BF16, F32, F64],
        [F32,  F32,  F32,  F32,  F32, F32,  F32, F64],
        [F64,  F64,  F64,  F64,  F64, F64,  F64, F64],
    ]
};

impl DType {
    /// Every dtype.
    pub const ALL: &[Self] = &[
        Self::Bool,
        Self::UInt8,
        Self::Int32,
        Self::Int64,
        Self::Float16,
        Self::BFloat16,
        Self::Float32,
        Self::Float64,
    ];

    /// PyTorch's name without its prefix, such as `float32`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::UInt8 => "uint8",
            Self::Int32 => "int32",
            Self::Int64 => "int64",
            Self::Float16 => "float16",
            Self::BFloat16 => "bfloat16",
            Self::Float32 => "float32",
            Self::Float64 => "float64",
        }
    }

    /// Bytes per element.
    pub const fn itemsize(self) -> usize {
        match self {
            Self::Bool | Self::UInt8 => 1,
            Self::Float16 | Self::BFloat16 => 2,
            Self::Int32 | Self::Float32 => 4,
            Self::Int64 | Self::Float64 => 8,
        }
    }

    /// Whether tensors of this dtype can have gradients.
    pub const fn is_floating_point(self) -> bool {
        matches!(self.category(), Category::Float)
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
            Self::UInt8 | Self::Int32 | Self::Int64 => Category::Integer,
            Self::Float16 | Self::BFloat16 | Self::Float32 | Self::Float64 => Category::Float,
        }
    }

    #[inline]
    pub(crate) const fn arithmetic(self) -> Arithmetic {
        match self {
            Self::Bool | Self::UInt8 | Self::Int32 | Self::Int64 => Arithmetic::I64,
            Self::Float16 | Self::BFloat16 | Self::Float32 => Arithmetic::F32,
            Self::Float64 => Arithmetic::F64,
        }
    }

    pub(crate) const fn is_half(self) -> bool {
        matches!(self, Self::Float16 | Self::BFloat16)
    }

    /// The dtype of a float-valued function of this dtype.
    pub(crate) const fn or_float(self) -> Self {
        if self.is_floating_point() { self } else { Self::Float32 }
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
        let slot = &mut by_priority[priority as usize];
        *slot = Some(slot.map_or(dtype, |seen| seen.promote(dtype)));
    }
    let stronger = |high: DType, low: DType| if low.category() > high.category() { low } else { high };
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
