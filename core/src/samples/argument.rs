//! The words that rows describe their arguments with.

use std::ops::{Range, RangeFrom, RangeFull};

use crate::base::{DType, Device, Generator, MemoryFormat, Result, Shape};
use crate::tensor::Tensor;
use crate::value::{Slice, Value};

/// An argument that becomes a [`Value`] once the device and the dtype of a run are known.
#[derive(Clone)]
pub(super) enum Argument {
    Input(Input),
    List(Vec<Argument>),
    Constant(Value),
    RunDType,
    RunDevice,
    Seeded,
}

/// The dtype of the run.
pub(super) const DTYPE: Argument = Argument::RunDType;
/// The device of the run.
pub(super) const DEVICE: Argument = Argument::RunDevice;
/// A generator that starts afresh for each call.
pub(super) const SEEDED: Argument = Argument::Seeded;
pub(super) const NONE: Argument = Argument::Constant(Value::None);
pub(super) const ELLIPSIS: Argument = Argument::Constant(Value::Ellipsis);

/// `::step`
pub(super) fn every(step: i64) -> Argument {
    Argument::Constant(Slice { step: Some(step), ..Slice::default() }.into())
}

/// A tensor argument.
#[derive(Clone)]
pub(super) struct Input {
    shape: Shape,
    values: Values,
    /// If absent, that of the run.
    dtype: Option<DType>,
    /// Whether it has the complex dtype that holds that.
    is_complex: bool,
    pub(super) differentiable: bool,
    /// What a call gets in place of the tensor, for a function whose gradient holds only among such values.
    structure: Option<fn(&Tensor) -> Result<Tensor>>,
}

#[derive(Clone, Copy)]
enum Values {
    Signed,
    Positive,
    AboveOne,
    Probabilities,
    Dominant,
    Below(u32),
    Distinct(u32),
    Ends(u32),
}

fn input(shape: &[usize], values: Values, dtype: Option<DType>) -> Input {
    Input { shape: shape.into(), values, dtype, is_complex: false, differentiable: true, structure: None }
}

/// Numbers of both signs that keep away from 0. As floats, no two are equal.
pub(super) fn x<const RANK: usize>(shape: [usize; RANK]) -> Input {
    input(&shape, Values::Signed, None)
}

/// Complex numbers whose parts are as those of [`x`].
pub(super) fn z<const RANK: usize>(shape: [usize; RANK]) -> Input {
    Input { is_complex: true, ..x(shape) }
}

pub(super) fn positive<const RANK: usize>(shape: [usize; RANK]) -> Input {
    input(&shape, Values::Positive, None)
}

pub(super) fn above_one<const RANK: usize>(shape: [usize; RANK]) -> Input {
    input(&shape, Values::AboveOne, None)
}

/// Strictly between 0 and 1.
pub(super) fn probabilities<const RANK: usize>(shape: [usize; RANK]) -> Input {
    input(&shape, Values::Probabilities, None)
}

/// Matrices that a positive, rising diagonal keeps far from singular, and whose singular values lie apart.
pub(super) fn dominant<const RANK: usize>(shape: [usize; RANK]) -> Input {
    input(&shape, Values::Dominant, None)
}

/// int64 positions below `size`, which may repeat.
pub(super) fn below<const RANK: usize>(size: u32, shape: [usize; RANK]) -> Input {
    input(&shape, Values::Below(size), Some(DType::Int64))
}

/// int64 positions below `size` that do not repeat, for writes, whose order is otherwise unspecified.
pub(super) fn distinct<const RANK: usize>(size: u32, shape: [usize; RANK]) -> Input {
    input(&shape, Values::Distinct(size), Some(DType::Int64))
}

/// The int64 ends of `count` ever longer groups of `total` elements. The first may be empty.
pub(super) fn ends(total: u32, count: usize) -> Input {
    input(&[count], Values::Ends(total), Some(DType::Int64))
}

pub(super) fn mask<const RANK: usize>(shape: [usize; RANK]) -> Input {
    x(shape).of(DType::Bool)
}

impl Input {
    /// In this dtype whatever that of the run.
    pub(super) fn of(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..self }
    }

    /// Without a gradient.
    pub(super) fn fixed(self) -> Self {
        Self { differentiable: false, ..self }
    }

    /// Added to its transpose.
    pub(super) fn symmetric(self) -> Self {
        Self { structure: Some(|matrices| matrices.add(matrices.transpose(-2, -1)?)), ..self }
    }

    /// With zeros above its diagonal.
    pub(super) fn lower(self) -> Self {
        Self { structure: Some(|matrices| matrices.tril(0)), ..self }
    }

    /// As log-probabilities along its last dimension.
    pub(super) fn log_softmax(self) -> Self {
        Self { structure: Some(|scores| scores.log_softmax(-1)), ..self }
    }

    pub(super) fn structured(&self, tensor: &Tensor) -> Result<Tensor> {
        self.structure.map_or_else(|| Ok(tensor.clone()), |structure| structure(tensor))
    }

    /// The CPU tensor whose values are those of one endless sequence from position `first` on.
    pub(super) fn build(&self, first: usize, run_dtype: DType) -> Result<Tensor> {
        let dtype = self.dtype.unwrap_or(run_dtype);
        if self.is_complex || dtype.is_complex() {
            let part = Self { dtype: Some(dtype.to_complex().to_real()), is_complex: false, ..self.clone() };
            let [real, imag] = [first, first + IMAGINARY_START].map(|first| part.build(first, dtype));
            return Ok(crate::complex(&real?, &imag?)?.detach());
        }
        let value = |position: usize| {
            // Multiples of the golden ratio spread evenly however many are taken, and never coincide.
            let unit = ((first + position + 1) as f64 * GOLDEN).fract();
            let centred = 2.0 * unit - 1.0;
            let magnitude = match dtype.is_floating_point() {
                true => 0.25 + 1.75 * centred.abs(),
                false => (1.0 + 4.0 * centred.abs()).floor(),
            };
            match self.values {
                Values::Signed if dtype == DType::Bool => f64::from(centred > 0.0),
                Values::Signed if dtype != DType::UInt8 => magnitude.copysign(centred),
                Values::Signed | Values::Positive => magnitude,
                Values::AboveOne => 1.0 + magnitude,
                Values::Probabilities => 0.05 + 0.9 * unit,
                Values::Dominant => {
                    let [.., rows, columns] = self.shape[..] else { return magnitude };
                    let (row, column) = (position / columns % rows, position % columns);
                    0.5 * centred + if row == column { 2.0 + 2.0 * row as f64 } else { 0.0 }
                }
                Values::Below(size) => (unit * f64::from(size)).floor(),
                Values::Distinct(size) => f64::from(size - 1) - position as f64,
                Values::Ends(total) => {
                    (f64::from(total) * ((position + 1) as f64 / self.shape[0] as f64).powi(2)).floor()
                }
            }
        };
        Tensor::from_slice(&(0..self.shape.numel()).map(value).collect::<Vec<_>>(), &self.shape)?.to(dtype)
    }
}

/// How much later in the sequence the imaginary parts are.
const IMAGINARY_START: usize = 1000;
const GOLDEN: f64 = 0.618_033_988_749_894_9;

impl Argument {
    /// Appends the tensor arguments, in order.
    pub(super) fn collect_inputs<'a>(&'a self, inputs: &mut Vec<&'a Input>) {
        match self {
            Self::Input(input) => inputs.push(input),
            Self::List(items) => items.iter().for_each(|item| item.collect_inputs(inputs)),
            _ => {}
        }
    }

    /// Takes a tensor from `tensors` for each tensor argument.
    pub(super) fn to_value(&self, tensors: &mut std::slice::Iter<'_, Tensor>, device: Device, dtype: DType) -> Value {
        match self {
            Self::Input(_) => tensors.next().into(),
            Self::List(items) => Value::List(items.iter().map(|item| item.to_value(tensors, device, dtype)).collect()),
            Self::Constant(value) => value.clone(),
            Self::RunDType => dtype.into(),
            Self::RunDevice => device.into(),
            Self::Seeded => Generator::new().into(),
        }
    }
}

macro_rules! argument_from {
    ($($($type:ty),+: |$value:pat_param| $argument:expr;)+) => {$($(
        impl From<$type> for Argument {
            fn from($value: $type) -> Self {
                $argument
            }
        }
    )+)+};
}

fn slice(start: Option<i64>, stop: Option<i64>) -> Argument {
    Argument::Constant(Slice { start, stop, step: None }.into())
}

argument_from! {
    Input: |input| Self::Input(input);
    bool, i32, f64, &str, DType, MemoryFormat: |constant| Self::Constant(constant.into());
    Range<i64>: |range| slice(Some(range.start), Some(range.end));
    RangeFrom<i64>: |range| slice(Some(range.start), None);
    RangeFull: |_| slice(None, None);
}

impl<T: Into<Argument>, const N: usize> From<[T; N]> for Argument {
    fn from(items: [T; N]) -> Self {
        Self::List(items.map(Into::into).into())
    }
}

/// A list whose items differ in kind.
macro_rules! list {
    ($($item:expr),+) => {
        [$($crate::samples::argument::Argument::from($item)),+]
    };
}

pub(super) use list;
