//! Reading and writing with one position, along one dimension, for each element.

use smallvec::smallvec;

use super::index::{IndexGet, IndexPut, add_in_float32, as_positions, without_negatives};
use super::subscript::single;
use crate::base::{DType, Ints, Result, Shape, bail, ensure, named, wrap_dim};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors};
use crate::dispatch::{call, call_in_place, decomposed, first_grad};
use crate::ops::arange;
use crate::ops::operand::Operand;
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// Refuses an index that has another rank than `shape`, or reaches beyond it in any dimension but `free`.
pub(super) fn check_within(index: &Shape, shape: &Shape, free: Option<usize>) -> Result<()> {
    let within = |dim: usize| Some(dim) == free || index[dim] <= shape[dim];
    let fits = index.len() == shape.len() && (0..shape.len()).all(within);
    ensure!(fits, Shape, "an index of shape {index} must have the rank of shape {shape}, and must not exceed it");
    let possible = index.numel() == 0 || shape.numel() > 0;
    ensure!(possible, Index, "no index is in range for an empty dimension of shape {shape}");
    Ok(())
}

/// For each dimension of `indexed`, the position that each element of `index` stands for.
fn coordinates(indexed: &Tensor, dim: usize, index: &Tensor) -> Result<Vec<Tensor>> {
    let shape = index.shape();
    let along = |own: usize| match own == dim {
        true => without_negatives(index, indexed.size(dim as i64)?),
        false => {
            let line: Ints = (own..shape.len()).map(|later| if later == own { shape[own] } else { 1 }).collect();
            arange(0, shape[own], 1, index.options())?.view(line)?.expand(&shape)
        }
    };
    (0..shape.len()).map(along).collect()
}

/// Reads input 0 at each element's own position, but along `dim` at the one that input 1 gives.
///
/// Both have one rank, of at least 1. The index is int64, and must not be negative.
#[derive(Clone)]
pub struct Gather {
    /// The dimension that the index is for.
    pub dim: usize,
}

impl Op for Gather {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        check_within(inputs[1].shape(), inputs[0].shape(), Some(self.dim))?;
        Ok(Output::new(inputs[1].shape().clone(), inputs[0].dtype).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING.inputs_from(1))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let grad = step.grad()?;
        first_grad(grad.new_zeros(&step.inputs()[0].shape)?.scatter_add_(self.dim as i64, &step.input(1)?, grad)?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        decomposed(IndexGet { first_dim: 0 }.run(inputs[0], &coordinates(inputs[0], self.dim, inputs[1])?)?)
    }
}

/// What a [`Scatter`] does with a value and the element that it goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combine {
    /// Keeps the value.
    Replace,
    /// Adds them.
    Add,
    /// Multiplies them. It has no derivative, as in PyTorch.
    Multiply,
    /// Keeps the larger, or a NaN. It has no derivative of its own.
    Maximum,
    /// Keeps the smaller, likewise.
    Minimum,
}

/// Writes input 1 into input 0 at the positions that [`Gather`] would read with input 2, which has its shape.
#[derive(Clone)]
pub struct Scatter {
    /// The dimension that the index is for.
    pub dim: usize,
    /// How each value is written.
    pub combine: Combine,
}

/// Sorts the values by position, and spreads each position's extreme over all its values, so that any may be written.
fn scatter_extremes(inputs: &[&Tensor], dim: i64, extreme: fn(&Tensor, &Tensor) -> Result<Tensor>) -> Result<()> {
    let (destination, (index, order)) = (inputs[0], inputs[2].sort(dim, false)?);
    let mut values = extreme(&inputs[1].gather(dim, &order)?, &destination.gather(dim, &index)?)?;
    for power in 0..index.size(dim)?.next_power_of_two().ilog2() {
        for shift in [1_i64 << power, -1 << power] {
            let meets = index.roll(shift, dim)?.eq(&index)?;
            values = crate::ops::choose(&meets, extreme(&values, &values.roll(shift, dim)?)?, &values)?;
        }
    }
    destination.scatter_(dim, &index, values).map(drop)
}

impl Op for Scatter {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        check_within(inputs[2].shape(), inputs[0].shape(), Some(self.dim))?;
        let (dtype, given) = (inputs[0].dtype, inputs[1].dtype);
        ensure!(given == dtype, DType, "{given} values cannot go into a {dtype} tensor; convert with to()");
        Ok(Output::like(&inputs[0]).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING.inputs_from(2))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let is_linear = matches!(self.combine, Combine::Replace | Combine::Add);
        ensure!(is_linear, Autograd, "with reduce=\"multiply\" it has no derivative");
        let (grad, index, dim) = (step.grad()?, step.input(2)?, self.dim as i64);
        let kept = || if self.combine == Combine::Add { Ok(grad.clone()) } else { grad.scatter(dim, &index, 0) };
        Ok(smallvec![step.if_needed(0, kept)?, step.if_needed(1, || grad.gather(dim, &index))?])
    }

    fn decompose_in_place(&self, inputs: &[&Tensor]) -> Result<bool> {
        let (destination, dim) = (inputs[0], self.dim as i64);
        if self.combine == Combine::Add && add_in_float32(self, inputs)? {
            return Ok(true);
        }
        match self.combine {
            Combine::Maximum => return scatter_extremes(inputs, dim, |a, b| a.maximum(b)).map(|()| true),
            Combine::Minimum => return scatter_extremes(inputs, dim, |a, b| a.minimum(b)).map(|()| true),
            _ => {}
        }
        if self.combine != Combine::Multiply {
            let put = IndexPut { first_dim: 0, accumulate: self.combine == Combine::Add };
            return put.run(destination, inputs[1], &coordinates(destination, self.dim, inputs[2])?).map(|_| true);
        }
        // No position repeats within one slice across `dim`.
        for (factors, index) in inputs[1].split(1, dim)?.iter().zip(inputs[2].split(1, dim)?) {
            destination.scatter_(dim, &index, destination.gather(dim, &index)?.mul(factors)?)?;
        }
        Ok(true)
    }

    fn node_name(&self) -> String {
        if self.combine == Combine::Add { "ScatterAddBackward0" } else { "ScatterBackward0" }.into()
    }
}

/// The index as int64, with a dimension. An empty one may have any dtype and shape, and gets `rank` dimensions.
fn positions(index: &Tensor, rank: usize) -> Result<Tensor> {
    match index.numel() {
        0 => index.detach().to_dtype(DType::Int64)?.reshape(vec![0_usize; rank.max(1)]),
        _ => as_positions(index)?.atleast_1d(),
    }
}

impl Tensor {
    /// For each element of `index`, this tensor's at the same position, but along `dim` at the one that it gives.
    ///
    /// ```
    /// let scores = mindtorch::tensor([[1_i64, 2], [3, 4]])?;
    /// assert_eq!(scores.gather(1, &mindtorch::tensor([[1_i64], [0]])?)?.to_vec::<i64>()?, [2, 3]);
    /// # Ok::<(), mindtorch::Error>(())
    /// ```
    pub fn gather(&self, dim: i64, index: &Self) -> Result<Self> {
        named("gather", || {
            let op = Gather { dim: wrap_dim(dim, self.dim())? };
            let values = call(&op, &[&self.atleast_1d()?, &positions(index, self.dim())?])?;
            if values.shape() == index.shape() { Ok(values) } else { values.reshape(index.shape()) }
        })
    }

    /// As [`Tensor::gather`], but the other dimensions broadcast, and negative positions count from the end.
    ///
    /// Without `dim`, both tensors are flattened.
    pub fn take_along_dim(&self, indices: &Self, dim: impl Into<Option<i64>>) -> Result<Self> {
        named("take_along_dim", || {
            let dtype = indices.dtype();
            ensure!(dtype == DType::Int64, DType, "the indices must be int64, not {dtype}; convert with long()");
            let Some(dim) = dim.into() else { return self.take(&indices.flatten(0, -1)?) };
            let (mut own, mut theirs) = (self.shape(), indices.shape());
            ensure!(own.len() == theirs.len(), Shape, "shapes {own} and {theirs} must have one rank");
            let (size, count, at) = (self.size(dim)?, indices.size(dim)?, wrap_dim(dim, own.len())?);
            (own[at], theirs[at]) = (1, 1);
            own = own.broadcast(&theirs)?;
            theirs = own.clone();
            (own[at], theirs[at]) = (size, count);
            let wrapped = crate::ops::choose(&indices.lt(0)?, indices.add(size)?, indices)?;
            self.expand(own)?.gather(dim, &wrapped.expand(theirs)?)
        })
    }

    pub(super) fn scatter_with(&self, dim: i64, index: &Self, source: Operand<'_>, combine: Combine) -> Result<Self> {
        named("scatter", || {
            let (op, index) = (Scatter { dim: wrap_dim(dim, self.dim())?, combine }, positions(index, self.dim())?);
            let shape = index.shape();
            let values = match source.tensor() {
                None => single(&source, self)?.expand(&shape)?,
                Some(values) if shape.numel() == 0 => values.flatten(0, -1)?.narrow(0, 0, 0)?.view(&shape)?,
                Some(values) => {
                    let values = values.atleast_1d()?;
                    check_within(&shape, &values.shape(), None)?;
                    let longer = (0..).zip(shape.iter().zip(values.shape().0)).filter(|(_, (size, own))| *size < own);
                    longer.into_iter().try_fold(values, |values, (dim, (&size, _))| values.narrow(dim, 0, size))?
                }
            };
            call_in_place(&op, &[&self.atleast_1d()?, &values, &index])?;
            Ok(self.clone())
        })
    }

    /// A copy with `source`, a tensor or a number, written where [`Tensor::gather`] would read.
    ///
    /// Where a position repeats, the last value stays on the CPU, and any one on a card.
    pub fn scatter<'a>(&self, dim: i64, index: &Self, source: impl Into<Operand<'a>>) -> Result<Self> {
        self.copy()?.scatter_(dim, index, source)
    }

    /// [`Tensor::scatter`] in place.
    pub fn scatter_<'a>(&self, dim: i64, index: &Self, source: impl Into<Operand<'a>>) -> Result<Self> {
        self.scatter_with(dim, index, source.into(), Combine::Replace)
    }

    /// A copy with `source` added where [`Tensor::gather`] would read. All values count where a position repeats.
    pub fn scatter_add(&self, dim: i64, index: &Self, source: &Self) -> Result<Self> {
        let (input, source) = self.autocast_widest(source, crate::dispatch::Autocast::Float32OnNpu)?;
        input.copy()?.scatter_add_(dim, index, &source)
    }

    /// [`Tensor::scatter_add`] in place.
    pub fn scatter_add_(&self, dim: i64, index: &Self, source: &Self) -> Result<Self> {
        self.scatter_with(dim, index, source.into(), Combine::Add)
    }
}

fn combine(reduce: Option<String>) -> Result<Combine> {
    match reduce.as_deref() {
        None => Ok(Combine::Replace),
        Some("add") => Ok(Combine::Add),
        Some("multiply") => Ok(Combine::Multiply),
        Some(other) => bail!(Argument, "reduce is None, \"add\" or \"multiply\", not {other:?}"),
    }
}

family! {
    ops: [Gather = "gather", Scatter = "scatter"];

    /// For each element of `index`, the input's at the same position, but along `dim` at the one that it gives.
    /// >>> torch.tensor([[1, 2], [3, 4]]).gather(1, torch.tensor([[1], [0]]))
    [torch, Tensor] fn gather(input: Tensor, dim: i64, index: Tensor) => input.gather(dim, &index);
    /// As `gather`, but the other dimensions broadcast. Without `dim`, both tensors are flattened.
    /// >>> torch.tensor([[1, 2], [3, 4]]).take_along_dim(torch.tensor([[1, 0]]), 1)
    [torch, Tensor] fn take_along_dim(input: Tensor, indices: Tensor, dim: Option<i64> = None)
        => input.take_along_dim(&indices, dim);
    /// A copy with `src` written where `gather` would read. `reduce` may be "add" or "multiply".
    /// >>> torch.zeros(3).scatter(0, torch.tensor([2, 0]), torch.tensor([5.0, 6.0]))
    [torch, Tensor] fn scatter(input: Tensor, dim: i64, index: Tensor, src: Tensor; reduce: Option<String> = None)
        => input.copy()?.scatter_with(dim, &index, src.into(), combine(reduce)?);
    /// A copy with a number written where `gather` would read.
    /// >>> torch.zeros(2, 3).scatter(1, torch.tensor([[2], [0]]), 1)
    [torch, Tensor] fn scatter(input: Tensor, dim: i64, index: Tensor, value: Operand; reduce: Option<String> = None)
        => input.copy()?.scatter_with(dim, &index, value, combine(reduce)?);
    /// `scatter` in place.
    /// >>> torch.zeros(3).scatter_(0, torch.tensor([2, 0]), torch.tensor([5.0, 6.0]))
    [Tensor] fn scatter_(input: Tensor, dim: i64, index: Tensor, src: Tensor; reduce: Option<String> = None)
        => input.scatter_with(dim, &index, src.into(), combine(reduce)?);
    /// `scatter` of a number, in place.
    /// >>> torch.zeros(2, 3).scatter_(1, torch.tensor([[2], [0]]), 1)
    [Tensor] fn scatter_(input: Tensor, dim: i64, index: Tensor, value: Operand; reduce: Option<String> = None)
        => input.scatter_with(dim, &index, value, combine(reduce)?);
    /// A copy with `src` added where `gather` would read.
    /// >>> torch.zeros(3).scatter_add(0, torch.tensor([2, 2]), torch.tensor([5.0, 6.0]))
    [torch, Tensor] fn scatter_add(input: Tensor, dim: i64, index: Tensor, src: Tensor)
        => input.scatter_add(dim, &index, &src);
    /// `scatter_add` in place.
    /// >>> torch.zeros(3).scatter_add_(0, torch.tensor([2, 2]), torch.tensor([5.0, 6.0]))
    [Tensor] fn scatter_add_(input: Tensor, dim: i64, index: Tensor, src: Tensor)
        => input.scatter_add_(dim, &index, &src);
}
