//! The limits of each dtype.

use std::fmt;
use std::sync::Arc;

use half::{bf16, f16};

use crate::base::{DType, Result, bail};
use crate::signature::family;
use crate::value::{Object, ObjectType};

/// The limits of a floating-point dtype: PyTorch's `finfo`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "finfo")]
pub struct FloatInfo {
    /// The dtype described.
    pub dtype: DType,
    /// The distance from 1 to the next number.
    pub eps: f64,
    /// The largest finite number.
    pub max: f64,
    /// The negative of `max`.
    pub min: f64,
    /// The smallest positive number with full precision.
    pub tiny: f64,
    /// 10 to the power of minus the number of reliable decimal digits.
    pub resolution: f64,
}

impl FloatInfo {
    /// The limits of `dtype`, or an error if it is not floating point.
    pub fn of(dtype: DType) -> Result<Self> {
        let ([eps, max, tiny], resolution) = match dtype {
            DType::Float16 => ([f16::EPSILON, f16::MAX, f16::MIN_POSITIVE].map(f64::from), 1e-3),
            DType::BFloat16 => ([bf16::EPSILON, bf16::MAX, bf16::MIN_POSITIVE].map(f64::from), 1e-2),
            DType::Float32 => ([f32::EPSILON, f32::MAX, f32::MIN_POSITIVE].map(f64::from), 1e-6),
            DType::Float64 => ([f64::EPSILON, f64::MAX, f64::MIN_POSITIVE], 1e-15),
            _ => bail!(DType, "{dtype} is not a floating-point dtype; use iinfo"),
        };
        Ok(Self { dtype, eps, max, min: -max, tiny, resolution })
    }
}

/// The limits of an integer dtype: PyTorch's `iinfo`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "iinfo")]
pub struct IntInfo {
    /// The dtype described.
    pub dtype: DType,
    /// The largest integer.
    pub max: i64,
    /// The smallest integer.
    pub min: i64,
}

impl IntInfo {
    /// The limits of `dtype`, or an error if it is floating point or bool.
    pub fn of(dtype: DType) -> Result<Self> {
        let (min, max) = match dtype {
            DType::UInt8 => (0, u8::MAX.into()),
            DType::Int8 => (i8::MIN.into(), i8::MAX.into()),
            DType::Int16 => (i16::MIN.into(), i16::MAX.into()),
            DType::Int32 => (i32::MIN.into(), i32::MAX.into()),
            DType::Int64 => (i64::MIN, i64::MAX),
            _ => bail!(DType, "{dtype} is not an integer dtype; finfo describes floating-point ones"),
        };
        Ok(Self { dtype, max, min })
    }
}

impl ObjectType for FloatInfo {
    fn type_name(&self) -> &'static str {
        "finfo"
    }

    fn repr(&self, _: &Object, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { dtype, eps, max, min, tiny, resolution } = self;
        write!(f, "finfo(resolution={resolution:e}, min={min:.5e}, max={max:.5e}, ")?;
        write!(f, "eps={eps:.5e}, tiny={tiny:.5e}, dtype={})", dtype.name())
    }
}

impl ObjectType for IntInfo {
    fn type_name(&self) -> &'static str {
        "iinfo"
    }

    fn repr(&self, _: &Object, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "iinfo(min={}, max={}, dtype={})", self.min, self.max, self.dtype.name())
    }
}

family! {
    /// The limits of a floating-point dtype, or else of the default one.
    /// >>> torch.finfo(torch.float16)
    [torch] fn finfo(r#type: Option<DType> = None) => Object::new(FloatInfo::of(r#type.unwrap_or_default())?);
    /// The number of bits in an element.
    /// >>> torch.finfo(torch.float16).bits
    [finfo] get bits(info: Arc<FloatInfo>) => 8 * info.dtype.itemsize();
    /// The distance from 1 to the next number.
    /// >>> torch.finfo(torch.float16).eps
    [finfo] get eps(info: Arc<FloatInfo>) => info.eps;
    /// The largest finite number.
    /// >>> torch.finfo(torch.float16).max
    [finfo] get max(info: Arc<FloatInfo>) => info.max;
    /// The negative of `max`.
    /// >>> torch.finfo(torch.float16).min
    [finfo] get min(info: Arc<FloatInfo>) => info.min;
    /// The smallest positive number with full precision.
    /// >>> torch.finfo(torch.float16).tiny
    [finfo] get tiny | smallest_normal(info: Arc<FloatInfo>) => info.tiny;
    /// 10 to the power of minus the number of reliable decimal digits.
    /// >>> torch.finfo(torch.float16).resolution
    [finfo] get resolution(info: Arc<FloatInfo>) => info.resolution;

    /// The limits of an integer dtype.
    /// >>> torch.iinfo(torch.int32)
    [torch] fn iinfo(r#type: DType) => Object::new(IntInfo::of(r#type)?);
    /// The number of bits in an element.
    /// >>> torch.iinfo(torch.int32).bits
    [iinfo] get bits(info: Arc<IntInfo>) => 8 * info.dtype.itemsize();
    /// The largest integer.
    /// >>> torch.iinfo(torch.int32).max
    [iinfo] get max(info: Arc<IntInfo>) => info.max;
    /// The smallest integer.
    /// >>> torch.iinfo(torch.int32).min
    [iinfo] get min(info: Arc<IntInfo>) => info.min;
}
