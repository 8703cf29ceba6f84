//! The op behind every random tensor, and the limits of each distribution.

use super::limits::FloatInfo;
use crate::base::{DType, Device, Generator, Layout, Result, Scalar, ensure};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, call_in_place, first_grad};
use crate::tensor::{Backward, Grads, Tensor, TensorData};

use crate::ops::operand::require_float;

/// Overwrites its input with random numbers, in the order of its elements in memory.
///
/// Only the CPU has a kernel, so that a seed gives the same numbers on every device.
#[derive(Clone)]
pub struct Draw {
    pub(crate) distribution: Distribution,
    pub(crate) generator: Generator,
}

/// What to draw, checked against the dtype that it is drawn in.
#[derive(Clone, Copy)]
pub(crate) enum Distribution {
    Uniform {
        low: f64,
        high: f64,
    },
    Normal {
        mean: f64,
        std: f64,
        /// PyTorch makes [`NORMAL_BLOCK`] numbers at a time where it can, and those differ from single ones.
        in_blocks: bool,
    },
    Integers {
        low: i64,
        /// How many integers there are to choose from; 0 stands for 2^64.
        count: u64,
        /// Whether each takes 64 random bits instead of 32.
        wide: bool,
    },
    Bernoulli(f64),
    Exponential {
        rate: f64,
    },
    Permutation,
}

pub(crate) const NORMAL_BLOCK: usize = 16;

impl Op for Draw {
    const READS_DESTINATION: bool = false;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::like(&inputs[0]).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        if step.needs(0) { first_grad(step.grad()?.zeros_like()?) } else { Ok(Grads::new()) }
    }

    fn decompose_in_place(&self, inputs: &[&Tensor]) -> Result<bool> {
        let destination = inputs[0];
        let on_host = Tensor::allocate(destination.layout().compacted(), destination.dtype(), Device::CPU)?;
        destination.copy_(&call_in_place(self, &[&on_host])?).map(|_| true)
    }

    fn node_name(&self) -> String {
        match self.distribution {
            Distribution::Uniform { .. } => "UniformBackward0",
            Distribution::Normal { .. } => "NormalBackward0",
            Distribution::Exponential { .. } => "ExponentialBackward0",
            Distribution::Bernoulli(_) => "BernoulliBackward1",
            Distribution::Integers { .. } | Distribution::Permutation => "RandomBackward0",
        }
        .into()
    }
}

impl Distribution {
    pub(crate) fn uniform(low: f64, high: f64, dtype: DType) -> Result<Self> {
        require_float(dtype)?;
        ensure!(low <= high, Argument, "the lower bound {low} must not exceed the upper bound {high}");
        let fits = [low, high, high - low].iter().all(|number| number.abs() <= largest(dtype));
        ensure!(fits, Argument, "the range from {low:e} to {high:e} does not fit in {dtype}");
        Ok(Self::Uniform { low, high })
    }

    pub(crate) fn normal(mean: f64, std: f64, dtype: DType, layout: &Layout) -> Result<Self> {
        // PyTorch lets an empty tensor have any dtype here.
        if layout.numel() > 0 {
            require_float(dtype)?;
        }
        ensure!(std >= 0.0, Argument, "std must be 0 or more, not {std}");
        Ok(Self::Normal { mean, std, in_blocks: layout.is_contiguous() && layout.numel() >= NORMAL_BLOCK })
    }

    pub(crate) fn bernoulli(p: f64) -> Result<Self> {
        ensure!((0.0..=1.0).contains(&p), Argument, "a probability lies between 0 and 1, and {p} does not");
        Ok(Self::Bernoulli(p))
    }

    pub(crate) fn exponential(rate: f64, dtype: DType) -> Result<Self> {
        require_float(dtype)?;
        ensure!(rate > 0.0, Argument, "the rate must be above 0, not {rate}");
        Ok(Self::Exponential { rate })
    }

    pub(crate) fn permutation(n: usize, dtype: DType) -> Result<Self> {
        ensure!(dtype != DType::Bool, DType, "a permutation cannot be bool");
        let fits = n.saturating_sub(1) as u64 <= last_exact_integer(dtype) as u64;
        ensure!(fits, Argument, "{dtype} cannot hold every integer below {n}");
        Ok(Self::Permutation)
    }

    /// From 0 to the last integer that `dtype` holds exactly.
    pub(crate) fn all_naturals(dtype: DType) -> Self {
        Self::Integers { low: 0, count: last_exact_integer(dtype) as u64 + 1, wide: dtype.itemsize() == 8 }
    }

    /// From `low` up to but without `high`, or else to the last integer that `dtype` holds exactly.
    pub(crate) fn integers(low: i64, high: Option<i64>, dtype: DType) -> Result<Self> {
        if let Some(high) = high {
            ensure!(low < high, Argument, "no integer is at least {low} and below {high}");
        }
        let last = match high {
            Some(high) => high - 1,
            None if low == i64::MIN => i64::MAX,
            None => last_exact_integer(dtype),
        };
        let holds = |int: i64| match Scalar::Int(int).cast(dtype) {
            Scalar::Float(_) => (int as f64).abs() <= largest(dtype),
            held => held.to_i64() == int,
        };
        ensure!(holds(low) && holds(last), Argument, "the integers from {low} to {last} do not fit in {dtype}");

        // A float dtype rounds large integers, so an end moves inward if its neighbour would round past it.
        let rounded = |int: i64| Scalar::Int(int).cast(dtype).to_f64() as i128;
        let (mut first, mut last) = (i128::from(low), i128::from(last));
        if dtype.is_floating_point() {
            let second = low.saturating_add(1);
            if rounded(second) < first {
                first = rounded(second) + spacing(second, dtype);
            }
            // PyTorch on x86-64 leaves an end alone that rounds to 2^63.
            if high.is_some() && (last + 1..1 << 63).contains(&rounded(last as i64)) {
                last = rounded(last as i64) - spacing(last as i64, dtype) - 1;
            }
        }
        ensure!(first <= last, Argument, "{dtype} holds too few integers from {low} on; use a wider dtype");
        let count = last - first + 1;
        // 32 bits would favour the low end of a larger range by more than a sixteenth.
        Ok(Self::Integers { low: first as i64, count: count as u64, wide: count >= 1 << 28 })
    }
}

/// The largest finite value of a floating-point dtype.
fn largest(dtype: DType) -> f64 {
    FloatInfo::of(dtype).map_or(f64::MAX, |limits| limits.max)
}

/// The end of the unbroken run of integers, from 0, that a dtype holds.
fn last_exact_integer(dtype: DType) -> i64 {
    match dtype {
        DType::Bool => 1,
        DType::UInt8 => u8::MAX.into(),
        DType::Int8 => i8::MAX.into(),
        DType::Int16 => i16::MAX.into(),
        DType::Int32 => i32::MAX.into(),
        DType::Int64 => i64::MAX,
        DType::Float16 => 1 << half::f16::MANTISSA_DIGITS,
        DType::BFloat16 => 1 << half::bf16::MANTISSA_DIGITS,
        DType::Float32 | DType::Complex64 => 1 << f32::MANTISSA_DIGITS,
        DType::Float64 | DType::Complex128 => 1 << f64::MANTISSA_DIGITS,
    }
}

/// The distance between neighbouring values of a floating-point dtype, near an integer too large for it.
fn spacing(near: i64, dtype: DType) -> i128 {
    (2_i128 << near.unsigned_abs().max(1).ilog2()) / i128::from(last_exact_integer(dtype))
}
