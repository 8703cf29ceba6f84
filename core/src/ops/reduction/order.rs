//! Sorting, and the elements at given ranks. NaN ranks above every number, and equal elements keep their order.

use smallvec::smallvec;

use super::extreme::values_and_indices;
use crate::base::{DType, MemoryFormat, Result, Shape, ensure, named, wrap_dim};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call_many, first_grad};
use crate::ops::arange;
use crate::ops::operand::Domain;
use crate::ops::pointwise::select::choose;
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// The elements in order along the last dimension, and their int64 positions. It is stable, and NaN is largest.
#[derive(Clone)]
pub struct Sort {
    /// Whether the largest comes first.
    pub descending: bool,
}

/// The first `k` results of a [`Sort`].
#[derive(Clone)]
pub struct TopK {
    /// How many to keep.
    pub k: usize,
    /// Whether they are the largest.
    pub largest: bool,
}

fn ranked(shape: Shape, dtype: DType) -> Result<Inferred> {
    Ok([Output::new(shape.clone(), dtype), Output::new(shape, DType::Int64)].into_iter().collect())
}

fn back_in_place(step: &Backward<'_>) -> Result<Grads> {
    let grad = step.grad()?;
    first_grad(grad.new_zeros(&step.inputs()[0].shape)?.scatter(-1, &step.output(1)?, grad)?)
}

impl Op for Sort {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        ranked(inputs[0].shape().clone(), inputs[0].dtype)
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING.output(1))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        back_in_place(step)
    }
}

impl Op for TopK {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let (mut shape, k) = (inputs[0].shape().clone(), self.k);
        if let Some(length) = shape.last_mut() {
            ensure!(k <= *length, Argument, "k is {k}, but the dimension has only {length} elements");
            *length = k;
        }
        ranked(shape, Domain::Numbers.resolve(inputs[0].dtype)?)
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING.output(1))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        back_in_place(step)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let sorted: [Tensor; 2] = call_many(&Sort { descending: self.largest }, inputs)?;
        let [values, indices] = sorted.map(|all| all.narrow(-1, 0, self.k)?.copy_in(MemoryFormat::Contiguous));
        Ok(Some(smallvec![values?, indices?]))
    }
}

impl Tensor {
    /// Runs an op of the last dimension along `dim`. A 0-dim tensor counts as one element.
    fn rank_along(&self, dim: i64, op: &impl Op) -> Result<(Self, Self)> {
        let is_last = wrap_dim(dim, self.dim())? + 1 == self.dim();
        let lanes = if is_last { self.clone() } else { self.atleast_1d()?.transpose(dim, -1)? };
        let [values, indices] = call_many(op, &[&lanes])?.map(|result| match self.dim() {
            0 => result.squeeze(),
            _ if is_last => Ok(result),
            _ => result.transpose(dim, -1)?.contiguous(),
        });
        Ok((values?, indices?))
    }

    /// The elements in order along `dim`, and where each was. Equal ones keep their order, and NaN is largest.
    pub fn sort(&self, dim: i64, descending: bool) -> Result<(Self, Self)> {
        named("sort", || self.rank_along(dim, &Sort { descending }))
    }

    /// The positions of [`Tensor::sort`].
    pub fn argsort(&self, dim: i64, descending: bool) -> Result<Self> {
        Ok(self.detach().sort(dim, descending)?.1)
    }

    /// The `k` largest or smallest elements along `dim`, in order, and where each was.
    pub fn topk(&self, k: usize, dim: i64, largest: bool) -> Result<(Self, Self)> {
        named("topk", || self.rank_along(dim, &TopK { k, largest }))
    }

    /// The `k`th smallest element along `dim`, counting from 1, and where it is.
    pub fn kthvalue(&self, k: usize, dim: i64, keepdim: bool) -> Result<(Self, Self)> {
        named("kthvalue", || self.pick(dim, &self.position_of_rank(k, dim)?, keepdim))
    }

    fn position_of_rank(&self, k: usize, dim: i64) -> Result<Self> {
        ensure!(k > 0, Argument, "there is no element to choose: ranks count from 1, along a dimension that has some");
        let (_, smallest) = self.detach().rank_along(dim, &TopK { k, largest: false })?;
        if self.dim() == 0 { Ok(smallest) } else { smallest.narrow(dim, -1, 1)?.copy_in(MemoryFormat::Contiguous) }
    }

    pub(super) fn pick(&self, dim: i64, position: &Self, keepdim: bool) -> Result<(Self, Self)> {
        let values = self.gather(dim, position)?;
        if keepdim {
            Ok((values, position.clone()))
        } else {
            Ok((values.squeeze_dim(dim)?, position.squeeze_dim(dim)?))
        }
    }

    /// The middle element along `dim`, or the lower of two, and where it is; the first NaN if there is one.
    pub fn median_dim(&self, dim: i64, keepdim: bool) -> Result<(Self, Self)> {
        named("median", || {
            let length = self.shape().size_or_one(wrap_dim(dim, self.dim())?);
            let middle = self.position_of_rank(length.div_ceil(2), dim)?;
            let (peak, peak_position) = self.detach().max_dim(dim, true)?;
            self.pick(dim, &choose(&peak.isnan()?, peak_position, middle)?, keepdim)
        })
    }

    /// The middle of all elements, or the lower of two; NaN if there is one, or if there is no element.
    ///
    /// Ties share the gradient.
    pub fn median(&self) -> Result<Self> {
        let is_float = self.dtype().is_floating_point();
        if is_float && self.numel() == 0 {
            return self.mean();
        }
        let (median, _) = self.detach().ravel()?.median_dim(0, false)?;
        if !self.requires_grad() {
            return Ok(median);
        }
        // The other elements give way to an infinity that does not tie with the median.
        let ties = (self.eq(&median)? | self.isnan())?;
        choose(
            &median.lt(0)?,
            choose(&ties, self, f64::INFINITY)?.min()?,
            choose(&ties, self, f64::NEG_INFINITY)?.max()?,
        )
    }
}

/// The most frequent element along `dim`, or the smallest of those, and where it last is.
fn mode(x: &Tensor, dim: i64, keepdim: bool) -> Result<(Tensor, Tensor)> {
    let length = x.shape().size_or_one(wrap_dim(dim, x.dim())?);
    ensure!(length > 0, Argument, "dimension {dim} has no element to choose");
    let (sorted, order) = x.detach().atleast_1d()?.transpose(dim, -1)?.sort(-1, false)?;
    let ranks = arange(0, length, 1, order.options())?;
    let run_starts = choose(&sorted.ne(sorted.roll(1, -1)?)?, &ranks, 0)?.cummax(-1)?.0;
    let position = order.gather(-1, &ranks.sub(run_starts)?.argmax(-1, true)?)?.transpose(dim, -1)?;
    x.pick(dim, &if x.dim() == 0 { position.squeeze() } else { position.contiguous() }?, keepdim)
}

family! {
    ops: [Sort = "sort", TopK = "topk"];

    /// The elements in order along `dim` as `values`, and where each was as `indices`. It is always stable.
    /// >>> torch.tensor([3, 1, 2]).sort(descending=True).values
    [torch, Tensor] fn sort(input: Tensor, dim: i64 = -1, descending: bool = false; stable: Option<bool> = false) => {
        let _ = stable;
        values_and_indices("torch.return_types.sort", input.sort(dim, descending)?)
    };
    /// The positions that put the elements in order along `dim`. It is always stable.
    /// >>> torch.tensor([3, 1, 2]).argsort()
    [torch, Tensor] fn argsort(input: Tensor, dim: i64 = -1, descending: bool = false; stable: bool = false) => {
        let _ = stable;
        input.argsort(dim, descending)
    };
    /// The `k` largest or smallest elements along `dim` as `values`, always sorted, and where each was as `indices`.
    /// >>> torch.tensor([3, 1, 2]).topk(2).indices
    [torch, Tensor] fn topk(input: Tensor, k: usize, dim: i64 = -1, largest: bool = true, sorted: bool = true) => {
        let _ = sorted;
        values_and_indices("torch.return_types.topk", input.topk(k, dim, largest)?)
    };
    /// The `k`th smallest element along `dim`, counting from 1, as `values`, and where it is as `indices`.
    /// >>> torch.tensor([3, 1, 2]).kthvalue(2).values
    [torch, Tensor] fn kthvalue(input: Tensor, k: usize, dim: i64 = -1, keepdim: bool = false)
        => values_and_indices("torch.return_types.kthvalue", input.kthvalue(k, dim, keepdim)?);
    /// The middle of all elements, or the lower of two.
    /// >>> torch.tensor([4, 1, 3, 2]).median()
    [torch, Tensor] fn median(input: Tensor) => input.median();
    /// The middle element along `dim`, or the lower of two, as `values`, and where it is as `indices`.
    /// >>> torch.tensor([[4, 1, 3], [2, 9, 5]]).median(1).values
    [torch, Tensor] fn median(input: Tensor, dim: i64, keepdim: bool = false)
        => values_and_indices("torch.return_types.median", input.median_dim(dim, keepdim)?);
    /// The elements in order along the first dimension.
    /// >>> torch.tensor([3, 1, 2]).msort()
    [torch, Tensor] fn msort(input: Tensor) => input.sort(0, false)?.0;
    /// The most frequent element along `dim`, or the smallest of those, as `values`, and where it last is as `indices`.
    /// >>> torch.tensor([3, 1, 3, 2]).mode().values
    [torch, Tensor] fn mode(input: Tensor, dim: i64 = -1, keepdim: bool = false)
        => values_and_indices("torch.return_types.mode", named("mode", || mode(&input, dim, keepdim))?);
}
