//! Writing whole slices at listed positions, and reading and writing through a mask.

use super::index::{IndexGet, IndexPut, IndexWrite, as_positions};
use super::subscript::single;
use crate::base::{DType, Result, Scalar, ensure, named, wrap_dim};
use crate::dispatch::call_in_place;
use crate::ops::composite::has_values;
use crate::ops::operand::Operand;
use crate::ops::pointwise::binary::scaled;
use crate::signature::family;
use crate::tensor::Tensor;

fn as_vector(index: &Tensor) -> Result<Tensor> {
    ensure!(index.dim() <= 1, Shape, "the index must be a vector, not of shape {}", index.shape());
    as_positions(index)?.atleast_1d()
}

fn require_mask(mask: &Tensor) -> Result<()> {
    let dtype = mask.dtype();
    ensure!(dtype == DType::Bool, DType, "the mask must be a bool tensor, not {dtype}; convert with bool()");
    Ok(())
}

impl Tensor {
    fn write_slices(&self, dim: i64, index: &Self, source: &Self, accumulate: bool) -> Result<Self> {
        let (first_dim, index) = (wrap_dim(dim, self.dim())?, as_vector(index)?);
        let (destination, values) = (self.atleast_1d()?, source.atleast_1d()?);
        let mut shape = destination.shape();
        shape[first_dim] = index.numel();
        ensure!(values.shape() == shape, Shape, "the source must have shape {shape}, not {}", source.shape());
        call_in_place(&IndexWrite(IndexPut { first_dim, accumulate }), &[&destination, &values, &index])?;
        Ok(self.clone())
    }

    /// A copy with each slice of `source` along `dim` added to the slice at the position that `index` gives it.
    pub fn index_add(&self, dim: i64, index: &Self, source: &Self) -> Result<Self> {
        self.copy()?.index_add_(dim, index, source)
    }

    /// [`Tensor::index_add`] in place.
    pub fn index_add_(&self, dim: i64, index: &Self, source: &Self) -> Result<Self> {
        named("index_add", || self.write_slices(dim, index, source, true))
    }

    /// A copy with each slice of `source` along `dim` at the position that `index` gives it.
    pub fn index_copy(&self, dim: i64, index: &Self, source: &Self) -> Result<Self> {
        let (input, source) = self.autocast_widest(source, crate::dispatch::Autocast::Float32)?;
        input.copy()?.index_copy_(dim, index, &source)
    }

    /// [`Tensor::index_copy`] in place.
    pub fn index_copy_(&self, dim: i64, index: &Self, source: &Self) -> Result<Self> {
        named("index_copy", || self.write_slices(dim, index, source, false))
    }

    /// A copy with `value`, a number or a 0-dim tensor, in the slices along `dim` that `index` lists.
    pub fn index_fill<'a>(&self, dim: i64, index: &Self, value: impl Into<Operand<'a>>) -> Result<Self> {
        self.copy()?.index_fill_(dim, index, value)
    }

    /// [`Tensor::index_fill`] in place.
    pub fn index_fill_<'a>(&self, dim: i64, index: &Self, value: impl Into<Operand<'a>>) -> Result<Self> {
        let value = value.into();
        named("index_fill", || {
            let (first_dim, index, destination) = (wrap_dim(dim, self.dim())?, as_vector(index)?, self.atleast_1d()?);
            let Some(tensor) = value.tensor() else {
                return IndexPut { first_dim, accumulate: false }.run(&destination, &single(&value, self)?, &[index]);
            };
            // Through a mask, a position that is listed twice counts once in the value's gradient.
            let mut line = vec![1; destination.dim() - first_dim];
            line[0] = destination.size(dim)?;
            let listed = crate::ops::zeros(line, index.options().dtype(DType::Bool))?.index_fill_(0, &index, true)?;
            destination.masked_fill_(&listed, tensor)
        })?;
        Ok(self.clone())
    }

    /// The elements at the positions that `index` gives in the flattened tensor, in the shape of `index`.
    pub fn take(&self, index: &Self) -> Result<Self> {
        named("take", || IndexGet { first_dim: 0 }.run(&self.flatten(0, -1)?, &[as_positions(index)?]))
    }

    /// A vector of the elements where `mask` is true. The two broadcast.
    pub fn masked_select(&self, mask: &Self) -> Result<Self> {
        named("masked_select", || {
            require_mask(mask)?;
            let shape = self.atleast_1d()?.shape().broadcast(&mask.shape())?;
            self.expand(&shape)?.index(mask.expand(&shape)?)
        })
    }

    /// A copy with the first elements of `source`, in order, wherever `mask` is true. It broadcasts with the mask.
    pub fn masked_scatter(&self, mask: &Self, source: &Self) -> Result<Self> {
        let shape = named("masked_scatter", || self.shape().broadcast(&mask.shape()))?;
        self.expand(shape)?.copy()?.masked_scatter_(mask, source)
    }

    /// [`Tensor::masked_scatter`] in place.
    pub fn masked_scatter_(&self, mask: &Self, source: &Self) -> Result<Self> {
        named("masked_scatter", || {
            require_mask(mask)?;
            let mask = mask.expand(self.shape())?;
            // On meta, any selection gives the same shapes.
            let positions = if has_values(&mask) {
                mask.nonzero_columns()?
            } else {
                vec![mask.new_zeros([0])?.long()?; self.dim().max(1)]
            };
            let (needed, given) = (positions[0].numel(), source.numel());
            ensure!(needed <= given, Shape, "the mask selects {needed} elements, and the source has only {given}");
            let values = source.flatten(0, -1)?.narrow(0, 0, needed)?;
            IndexPut { first_dim: 0, accumulate: false }.run(&self.atleast_1d()?, &values, &positions)?;
            Ok(self.clone())
        })
    }
}

/// `alpha * source`, in the source's dtype.
fn weighted(source: &Tensor, alpha: Scalar) -> Result<Tensor> {
    let dtype = source.dtype();
    scaled(source, if dtype.is_inexact() { alpha } else { alpha.cast(dtype) })?.to_dtype(dtype)
}

family! {
    /// A copy with each slice of `alpha * source` along `dim` added at the position that `index` gives it.
    /// >>> torch.zeros(3).index_add(0, torch.tensor([2, 2]), torch.ones(2))
    [torch, Tensor] fn index_add(input: Tensor, dim: i64, index: Tensor, source: Tensor; alpha: Scalar = 1)
        => input.index_add(dim, &index, &weighted(&source, alpha)?);
    /// `index_add` in place.
    /// >>> torch.zeros(3).index_add_(0, torch.tensor([2, 2]), torch.ones(2))
    [Tensor] fn index_add_(input: Tensor, dim: i64, index: Tensor, source: Tensor; alpha: Scalar = 1)
        => input.index_add_(dim, &index, &weighted(&source, alpha)?);
    /// A copy with each slice of `source` along `dim` at the position that `index` gives it.
    /// >>> torch.zeros(3, 2).index_copy(0, torch.tensor([2]), torch.ones(1, 2))
    [torch, Tensor] fn index_copy(input: Tensor, dim: i64, index: Tensor, source: Tensor)
        => input.index_copy(dim, &index, &source);
    /// `index_copy` in place.
    /// >>> torch.zeros(3, 2).index_copy_(0, torch.tensor([2]), torch.ones(1, 2))
    [Tensor] fn index_copy_(input: Tensor, dim: i64, index: Tensor, source: Tensor)
        => input.index_copy_(dim, &index, &source);
    /// A copy with `value` in the slices along `dim` that `index` lists.
    /// >>> torch.zeros(2, 3).index_fill(1, torch.tensor([0, 2]), 7)
    [torch, Tensor] fn index_fill(input: Tensor, dim: i64, index: Tensor, value: Operand)
        => input.index_fill(dim, &index, value);
    /// `index_fill` in place.
    /// >>> torch.zeros(2, 3).index_fill_(1, torch.tensor([0, 2]), 7)
    [Tensor] fn index_fill_(input: Tensor, dim: i64, index: Tensor, value: Operand)
        => input.index_fill_(dim, &index, value);
    /// The elements at the positions that `index` gives in the flattened tensor.
    /// >>> torch.arange(6).view(2, 3).take(torch.tensor([0, 4]))
    [torch, Tensor] fn take(input: Tensor, index: Tensor) => input.take(&index);
    /// A vector of the elements where `mask` is true.
    /// >>> torch.arange(4).masked_select(torch.arange(4) > 1)
    [torch, Tensor] fn masked_select(input: Tensor, mask: Tensor) => input.masked_select(&mask);
    /// A copy with the first elements of `source`, in order, wherever `mask` is true.
    /// >>> torch.zeros(3).masked_scatter(torch.tensor([True, False, True]), torch.tensor([5.0, 6.0]))
    [torch, Tensor] fn masked_scatter(input: Tensor, mask: Tensor, source: Tensor)
        => input.masked_scatter(&mask, &source);
    /// `masked_scatter` in place.
    /// >>> torch.zeros(3).masked_scatter_(torch.tensor([True, False, True]), torch.tensor([5.0, 6.0]))
    [Tensor] fn masked_scatter_(input: Tensor, mask: Tensor, source: Tensor) => input.masked_scatter_(&mask, &source);
}
