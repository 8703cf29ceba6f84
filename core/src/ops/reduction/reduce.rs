//! Sums and means over dimensions.

use super::parts::Lanes;
use crate::base::{DType, Dims, Ints, Result, Shape, named, wrap_dims};
use crate::dispatch::{
    Autocast, Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call, decomposed, first_grad,
};
use crate::ops::operand::require_float;
use crate::signature::{Many, family};
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// The dimensions that a reduction runs over.
#[derive(Clone, Debug)]
pub struct Axes {
    /// In ascending order; empty only for a 0-dim input.
    pub dims: Dims,
    /// Whether they stay in the result, with size 1.
    pub keepdim: bool,
    /// Whether the caller named no dimension, which changes the name of the `grad_fn`.
    pub(crate) implicit: bool,
}

impl Axes {
    /// As in PyTorch, an empty list means every dimension.
    pub(crate) fn new(dims: &[i64], keepdim: bool, rank: usize) -> Result<Self> {
        let named = wrap_dims(dims, rank)?;
        let dims = (0..rank).filter(|dim| named.is_empty() || named.contains(dim)).collect();
        Ok(Self { dims, keepdim, implicit: named.is_empty() })
    }

    /// The result's shape.
    pub fn reduced(&self, shape: &Shape) -> Shape {
        let size = |(dim, &size)| if self.dims.contains(&dim) { self.keepdim.then_some(1) } else { Some(size) };
        shape.iter().enumerate().filter_map(size).collect()
    }

    /// The output of a reduction that needs floating-point elements.
    pub(super) fn float_output(&self, input: &TensorData) -> Result<Inferred> {
        require_float(input.dtype.to_real())?;
        Ok(Output::new(self.reduced(input.shape()), input.dtype).into())
    }

    /// How many elements go into each result.
    pub fn count(&self, shape: &Shape) -> usize {
        self.dims.iter().map(|&dim| shape[dim]).product()
    }

    /// A result, or its gradient, with the reduced dimensions put back, so that it broadcasts against the input.
    pub(crate) fn restore(&self, reduced: &Tensor, input: &Shape) -> Result<Tensor> {
        if self.keepdim || self.dims.len() == input.len() {
            return Ok(reduced.clone());
        }
        reduced.reshape(Self { keepdim: true, ..self.clone() }.reduced(input))
    }
}

/// The sum, in the input's dtype. Half dtypes accumulate in float32.
#[derive(Clone)]
pub struct Sum(pub Axes);

impl Op for Sum {
    const AUTOCAST: Autocast = Autocast::Float32OnNpu;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::new(self.0.reduced(inputs[0].shape()), inputs[0].dtype).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let shape = &step.inputs()[0].shape;
        first_grad(self.0.restore(step.grad()?, shape)?.expand(shape)?)
    }

    fn node_name(&self) -> String {
        format!("SumBackward{}", u8::from(!self.0.implicit))
    }
}

/// The mean of floating-point elements; NaN if there are none.
#[derive(Clone)]
pub struct Mean(pub Axes);

impl Op for Mean {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        self.0.float_output(&inputs[0])
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let shape = &step.inputs()[0].shape;
        first_grad(self.0.restore(&step.grad()?.div(self.0.count(shape))?, shape)?.expand(shape)?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (input, dtype) = (inputs[0], inputs[0].dtype());
        let total = call(&Sum(self.0.clone()), &[&input.to_dtype(dtype.widened())?])?;
        decomposed(total.div(self.0.count(&input.shape()))?.to_dtype(dtype)?)
    }

    fn node_name(&self) -> String {
        format!("MeanBackward{}", u8::from(!self.0.implicit))
    }
}

impl Tensor {
    /// The sum of all elements. Integers and bools give int64.
    pub fn sum(&self) -> Result<Self> {
        self.sum_dim((), false)
    }

    /// The sum over `dims`, or over all if there are none. With `keepdim` they stay, with size 1.
    ///
    /// ```
    /// let rows = mindtorch::tensor([[1_i64, 2], [3, 4]])?.sum_dim(1, false)?;
    /// assert_eq!(rows.to_vec::<i64>()?, [3, 7]);
    /// # Ok::<(), mindtorch::Error>(())
    /// ```
    pub fn sum_dim(&self, dims: impl Into<Ints>, keepdim: bool) -> Result<Self> {
        self.sum_as(&dims.into(), keepdim, None)
    }

    pub(super) fn sum_as(&self, dims: &[i64], keepdim: bool, dtype: Option<DType>) -> Result<Self> {
        named("sum", || {
            let sum = Sum(Axes::new(dims, keepdim, self.dim())?);
            sum.0.reduce_as(self, self.total_dtype(dtype), Lanes::CanBeCut, &|x| call(&sum, &[x]))
        })
    }

    /// The dtype of this tensor's sum or product: `dtype` if given, and int64 for integers and bools.
    pub(super) fn total_dtype(&self, dtype: Option<DType>) -> DType {
        let own = self.dtype();
        dtype.unwrap_or(if own.is_inexact() { own } else { DType::Int64 })
    }

    /// Sums away what broadcasting `shape` to this tensor's shape would add.
    pub(crate) fn sum_to(&self, shape: &Shape) -> Result<Self> {
        let own = self.shape();
        crate::base::ensure!(shape.expands_to(&own), Shape, "shape {own} cannot be summed to shape {shape}");
        let added = own.len() - shape.len();
        let dims: Ints = (0..own.len()).filter(|&dim| dim < added || shape[dim - added] != own[dim]).collect();
        match dims.len() {
            0 => Ok(self.clone()),
            count if count == added => self.sum_dim(dims, false),
            _ => self.sum_dim(dims, true)?.reshape(shape),
        }
    }

    /// The mean of all elements.
    pub fn mean(&self) -> Result<Self> {
        self.mean_dim((), false)
    }

    /// The mean over `dims`, or over all if there are none.
    pub fn mean_dim(&self, dims: impl Into<Ints>, keepdim: bool) -> Result<Self> {
        let dims = dims.into();
        named("mean", || call(&Mean(Axes::new(&dims, keepdim, self.dim())?), &[self]))
    }

    /// Applies a script's optional `dtype=`.
    pub(crate) fn to_optional_dtype(&self, dtype: Option<DType>) -> Result<Self> {
        dtype.map_or_else(|| Ok(self.clone()), |dtype| self.to_dtype(dtype))
    }
}

family! {
    ops: [Sum = "sum", Mean = "mean"];

    /// The sum over `dim`, or of all elements.
    /// >>> torch.ones(2, 3).sum(1)
    [torch, Tensor] fn sum(input: Tensor, dim: Option<Ints> = None, keepdim: bool = false; dtype: Option<DType> = None)
        => input.sum_as(&dim.unwrap_or_default(), keepdim, dtype);
    /// The mean over `dim`, or of all elements.
    /// >>> torch.arange(6.0).view(2, 3).mean(0)
    [torch, Tensor] fn mean(input: Tensor, dim: Option<Ints> = None, keepdim: bool = false; dtype: Option<DType> = None)
        => input.to_optional_dtype(dtype)?.mean_dim(dim.unwrap_or_default(), keepdim);
    /// Sums away what broadcasting `size` to this tensor's shape would add.
    /// >>> torch.ones(2, 3).sum_to_size(1, 3)
    [Tensor] fn sum_to_size(input: Tensor, size: Many<Ints>) => named("sum_to_size", || input.sum_to(&size.0.to_shape()?));
}
