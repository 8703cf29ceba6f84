//! The three types that kernels compute in, and conversion to and from every dtype.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use half::{bf16, f16};

use crate::base::{DType, Element, Scalar, with_element};
use crate::cpu::lanes::Number;
use crate::cpu::simd::{Half, vectorize};

/// `f32` for float32 and the half dtypes, `f64` for float64, and `i64` for integers and bool.
///
/// Storing wraps an integer and turns anything but zero into true, so `i64` arithmetic serves the narrower dtypes.
pub(crate) trait Compute: Number + Element<Stored = Self> + Pod + PartialOrd {
    /// Reads `block.len()` elements of `dtype`, `stride` apart, from element `first` of `bytes`.
    fn load(dtype: DType, bytes: &[u8], first: usize, stride: usize, block: &mut [Self]) {
        match (dtype, stride, as_f32(block)) {
            (DType::Float16, 1, Some(block)) => f16::widen(&cast_slice(bytes)[first..][..block.len()], block),
            (DType::BFloat16, 1, Some(block)) => bf16::widen(&cast_slice(bytes)[first..][..block.len()], block),
            _ => with_element!(dtype, T => load::<T, Self>(&cast_slice(bytes)[first..], stride, block)),
        }
    }

    /// The reverse of [`Compute::load`].
    fn store(block: &[Self], dtype: DType, bytes: &mut [u8], first: usize, stride: usize) {
        let (length, floats) = (block.len(), (Self::DTYPE == DType::Float32).then(|| cast_slice::<Self, f32>(block)));
        match (dtype, stride, floats) {
            (DType::Float16, 1, Some(block)) => f16::narrow(block, &mut cast_slice_mut(bytes)[first..][..length]),
            (DType::BFloat16, 1, Some(block)) => bf16::narrow(block, &mut cast_slice_mut(bytes)[first..][..length]),
            _ => with_element!(dtype, T => store::<T, Self>(block, &mut cast_slice_mut(bytes)[first..], stride)),
        }
    }

    /// 1 for true and 0 for false.
    #[inline(always)]
    fn truth(condition: bool) -> Self {
        if condition { Self::from_scalar(Scalar::Int(1)) } else { Self::zeroed() }
    }
}

impl Compute for f32 {}
impl Compute for f64 {}
impl Compute for i64 {}

fn as_f32<C: Compute>(block: &mut [C]) -> Option<&mut [f32]> {
    (C::DTYPE == DType::Float32).then(|| cast_slice_mut(block))
}

fn load<T: Element, C: Compute>(source: &[T::Stored], stride: usize, block: &mut [C]) {
    let convert = |stored: T::Stored| C::from_scalar(T::from_stored(stored).into());
    match stride {
        0 => block.fill(convert(source[0])),
        1 => vectorize(
            #[inline(always)]
            || block.iter_mut().zip(source).for_each(|(value, &stored)| *value = convert(stored)),
        ),
        _ => block.iter_mut().enumerate().for_each(|(position, value)| *value = convert(source[position * stride])),
    }
}

fn store<T: Element, C: Compute>(block: &[C], target: &mut [T::Stored], stride: usize) {
    let convert = |value: C| T::from_scalar(value.into()).to_stored();
    match stride {
        1 => vectorize(
            #[inline(always)]
            || target.iter_mut().zip(block).for_each(|(stored, &value)| *stored = convert(value)),
        ),
        _ => block.iter().enumerate().for_each(|(position, &value)| target[position * stride] = convert(value)),
    }
}

/// Evaluates `$body` with `$C` naming the [`Compute`] type of a dtype. A second body can serve the integers.
macro_rules! with_compute {
    ($dtype:expr, $C:ident => $body:expr) => {
        $crate::cpu::iterate::with_compute!($dtype, $C => $body, integers => $body)
    };
    ($dtype:expr, $C:ident => $reals:expr, integers => $integers:expr) => {
        match $crate::DType::arithmetic($dtype) {
            $crate::base::Arithmetic::F32 => {
                type $C = f32;
                $reals
            }
            $crate::base::Arithmetic::F64 => {
                type $C = f64;
                $reals
            }
            $crate::base::Arithmetic::I64 => {
                #[allow(dead_code, reason = "a body for integers alone need not name it")]
                type $C = i64;
                $integers
            }
        }
    };
}

/// As [`with_compute`], for a function with floating-point results. It reads integers as `f32`.
macro_rules! with_real {
    ($dtype:expr, $C:ident => $body:expr) => {
        match $crate::DType::arithmetic($dtype) {
            $crate::base::Arithmetic::F32 | $crate::base::Arithmetic::I64 => {
                type $C = f32;
                $body
            }
            $crate::base::Arithmetic::F64 => {
                type $C = f64;
                $body
            }
        }
    };
}

pub(crate) use {with_compute, with_real};
