//! Reading and writing at positions that tensors give.

use smallvec::smallvec;

use crate::base::{DType, Result, Shape, ensure, named, wrap_dim};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors};
use crate::dispatch::{call, call_in_place, decomposed, first_grad};
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// The shape of `input` with `count` dimensions from `first_dim` replaced by the indices' own shape.
fn indexed_shape(input: &Shape, first_dim: usize, count: usize, positions: &Shape) -> Result<Shape> {
    let end = first_dim + count;
    let possible = positions.numel() == 0 || !input[first_dim..end].contains(&0);
    ensure!(possible, Index, "no index is in range for an empty dimension of shape {input}");
    Ok(input[..first_dim].iter().chain(positions.iter()).chain(&input[end..]).copied().collect())
}

/// Reads input 0 at the positions that the other inputs give along adjacent dimensions.
///
/// The indices are int64 tensors of one shape, and count from the end if negative.
#[derive(Clone)]
pub struct IndexGet {
    /// The dimension that the first index is for.
    pub first_dim: usize,
}

impl IndexGet {
    pub(crate) fn run(&self, input: &Tensor, indices: &[Tensor]) -> Result<Tensor> {
        call(self, &std::iter::once(input).chain(indices).collect::<Vec<_>>())
    }

    fn scatter_back(&self, step: &Backward<'_>) -> Result<Grads> {
        let grad = step.grad()?;
        let totals = grad.new_zeros(&step.inputs()[0].shape)?;
        first_grad(IndexPut { first_dim: self.first_dim, accumulate: true }.run(
            &totals,
            grad,
            &step.inputs_from(1)?,
        )?)
    }
}

impl Op for IndexGet {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let shape = indexed_shape(inputs[0].shape(), self.first_dim, inputs.len() - 1, inputs[1].shape())?;
        Ok(Output::new(shape, inputs[0].dtype).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING.inputs_from(1))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        self.scatter_back(step)
    }
}

/// [`IndexGet`] with one 1-D index, which must not be negative.
#[derive(Clone)]
pub struct IndexSelect(pub IndexGet);

impl Op for IndexSelect {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        self.0.infer(inputs)
    }

    fn derivative(&self, needs: Needs<'_>) -> Derivative {
        self.0.derivative(needs)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        self.0.scatter_back(step)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let index = without_negatives(inputs[1], inputs[0].size(self.0.first_dim as i64)?)?;
        decomposed(self.0.run(inputs[0], &[index])?)
    }
}

/// Writes input 1, broadcast, into input 0 at the positions that [`IndexGet`] would read with the other inputs.
#[derive(Clone)]
pub struct IndexPut {
    /// The dimension that the first index is for.
    pub first_dim: usize,
    /// Whether values are added, so that all count where a position repeats.
    pub accumulate: bool,
}

impl IndexPut {
    pub(crate) fn run(&self, destination: &Tensor, values: &Tensor, indices: &[Tensor]) -> Result<Tensor> {
        call_in_place(self, &[destination, values].into_iter().chain(indices).collect::<Vec<_>>())
    }

    /// The shape that the values broadcast to, given the number of indices and their shape.
    pub fn values_shape(&self, destination: &Shape, count: usize, positions: &Shape) -> Result<Shape> {
        indexed_shape(destination, self.first_dim, count, positions)
    }
}

impl Op for IndexPut {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let shape = self.values_shape(inputs[0].shape(), inputs.len() - 2, inputs[2].shape())?;
        let (dtype, values) = (inputs[0].dtype, &inputs[1]);
        ensure!(
            values.dtype == dtype,
            DType,
            "{} values cannot go into a {dtype} tensor; convert with to()",
            values.dtype
        );
        let fits = values.shape().expands_to(&shape);
        ensure!(fits, Shape, "values of shape {} do not fit the indexed shape {shape}", values.shape());
        Ok(Output::like(&inputs[0]).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING.inputs_from(2))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (grad, indices) = (step.grad()?, step.inputs_from(2)?);
        let untouched = || match self.accumulate {
            true => Ok(grad.clone()),
            false => self.run(&grad.copy()?, &grad.new_zeros(())?, &indices),
        };
        let written = || IndexGet { first_dim: self.first_dim }.run(grad, &indices);
        Ok(smallvec![step.if_needed(0, untouched)?, step.if_needed(1, written)?])
    }

    fn decompose_in_place(&self, inputs: &[&Tensor]) -> Result<bool> {
        Ok(self.accumulate && add_in_float32(self, inputs)?)
    }
}

/// Runs an op that adds input 1 into input 0 on float32 copies of both, if they are half tensors.
///
/// A half sum soon grows so large that further terms leave it unchanged, so a card's kernel declines those.
pub(super) fn add_in_float32(op: &impl Op, inputs: &[&Tensor]) -> Result<bool> {
    if !inputs[0].dtype().is_half() {
        return Ok(false);
    }
    let wide = [inputs[0].float()?, inputs[1].float()?];
    let totals = call_in_place(op, &wide.iter().chain(inputs[2..].iter().copied()).collect::<Vec<_>>())?;
    inputs[0].copy_(&totals).map(|_| true)
}

/// [`IndexPut`] with one 1-D index, which must not be negative: `index_copy`, or `index_add` if it accumulates.
#[derive(Clone)]
pub struct IndexWrite(pub IndexPut);

impl Op for IndexWrite {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        self.0.infer(inputs)
    }

    fn derivative(&self, needs: Needs<'_>) -> Derivative {
        self.0.derivative(needs)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        self.0.backward(step)
    }

    fn decompose_in_place(&self, inputs: &[&Tensor]) -> Result<bool> {
        let index = without_negatives(inputs[2], inputs[0].size(self.0.first_dim as i64)?)?;
        self.0.run(inputs[0], inputs[1], &[index]).map(|_| true)
    }

    fn node_name(&self) -> String {
        if self.0.accumulate { "IndexAddBackward0" } else { "IndexCopyBackward0" }.into()
    }
}

/// Moves negative positions past the end of a dimension, so that an op that would count them from the end refuses.
pub(super) fn without_negatives(index: &Tensor, size: usize) -> Result<Tensor> {
    index.masked_fill(&index.lt(0)?, size)
}

/// The int64 coordinates of the true elements of a bool tensor, one row each.
#[derive(Clone)]
pub struct Nonzero;

impl Op for Nonzero {
    fn infer(&self, _: &[TensorData]) -> Result<Inferred> {
        Ok(Inferred::depends_on_data())
    }
}

/// An index tensor as int64.
pub(crate) fn as_positions(index: &Tensor) -> Result<Tensor> {
    let dtype = index.dtype();
    let integral = matches!(dtype, DType::Int64 | DType::Int32);
    ensure!(integral, DType, "an index must be an int64 or int32 tensor, not {dtype}; convert with long()");
    index.to_dtype(DType::Int64)
}

impl Tensor {
    /// The slices along `dim` at the positions in `index`, in their order.
    pub fn index_select(&self, dim: i64, index: &Self) -> Result<Self> {
        named("index_select", || {
            ensure!(index.dim() <= 1, Shape, "the index must be a vector, not of shape {}", index.shape());
            let (op, index) = (IndexSelect(IndexGet { first_dim: wrap_dim(dim, self.dim())? }), as_positions(index)?);
            if self.dim() == 0 {
                return call(&op, &[&self.unsqueeze(0)?, &index.reshape(1)?])?.reshape(());
            }
            call(&op, &[self, &index.flatten(0, -1)?])
        })
    }

    /// The coordinates of the elements that are not zero, one row each.
    pub fn nonzero(&self) -> Result<Self> {
        call(&Nonzero, &[&self.detach().to_dtype(DType::Bool)?])
    }

    /// The columns of [`Tensor::nonzero`], which index this tensor at those elements.
    pub(crate) fn nonzero_columns(&self) -> Result<Vec<Self>> {
        let rows = if self.dim() == 0 { self.unsqueeze(0)?.nonzero() } else { self.nonzero() }?;
        (0..rows.size(1)? as i64).map(|column| rows.select(1, column)).collect()
    }
}

family! {
    ops: [
        IndexGet = "index", IndexSelect = "index_select", IndexPut = "index_put", IndexWrite = "index_write",
        Nonzero = "nonzero",
    ];

    /// The slices along `dim` at the positions in `index`.
    /// >>> torch.arange(6).view(3, 2).index_select(0, torch.tensor([2, 0]))
    [torch, Tensor] fn index_select(input: Tensor, dim: i64, index: Tensor) => input.index_select(dim, &index);
    /// The coordinates of the elements that are not zero: one row each, or one tensor per dimension with `as_tuple`.
    /// >>> torch.tensor([[0, 3], [4, 0]]).nonzero()
    [torch, Tensor] fn nonzero(input: Tensor; as_tuple: bool = false) => match as_tuple {
        true => input.nonzero_columns().map(crate::Value::tuple),
        false => input.nonzero().map(crate::Value::from),
    };
}
