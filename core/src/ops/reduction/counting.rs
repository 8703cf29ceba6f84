//! Distinct elements, and how often each occurs. The results' shapes depend on the values.

use crate::base::{DType, Result, ensure, named};
use crate::ops::{arange, cat, full, ones, zeros};
use crate::signature::family;
use crate::tensor::Tensor;
use crate::value::Value;

/// The result of [`Tensor::unique`] and [`Tensor::unique_consecutive`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unique {
    /// The distinct elements or slices.
    pub values: Tensor,
    /// For each of the input's, where it is in `values`.
    pub inverse: Tensor,
    /// How often each of `values` occurs.
    pub counts: Tensor,
}

impl Unique {
    fn for_script(self, inverse: bool, counts: bool) -> Value {
        if !inverse && !counts {
            return self.values.into();
        }
        let parts = [Some(self.values), inverse.then_some(self.inverse), counts.then_some(self.counts)];
        Value::tuple(parts.into_iter().flatten())
    }
}

pub(super) fn require_vector<'t>(tensor: &'t Tensor, what: &str) -> Result<&'t Tensor> {
    ensure!(tensor.dim() == 1, Shape, "{what} must be a vector, not of shape {}", tensor.shape());
    Ok(tensor)
}

/// Merges equal neighbours among the slices along `dim`, after sorting them if `sort`.
fn distinct(input: &Tensor, dim: Option<i64>, sort: bool) -> Result<Unique> {
    let (source, along) = input.along_or_flat(dim)?;
    let (count, positions) = (source.size(along)?, input.options().dtype(DType::Int64));
    let mut order = arange(0, count, 1, positions.clone())?;
    if count == 0 {
        let inverse = if dim.is_none() { order.reshape(input.shape())? } else { order.clone() };
        return Ok(Unique { values: source.copy()?, inverse, counts: order.copy()? });
    }
    ensure!(source.numel() > 0, Shape, "the slices of shape {} are empty, so they cannot be compared", input.shape());
    let rows = source.detach().movedim(along, 0)?.reshape([count as i64, -1])?;
    // Stable sorts from the last column to the first leave the rows in lexicographic order.
    for column in (0..if sort { rows.size(1)? } else { 0 }).rev() {
        order = order.take(&rows.select(1, column as i64)?.take(&order)?.argsort(0, false)?)?;
    }
    let rows = rows.index_select(0, &order)?;
    let changes = rows.narrow(0, 1, count - 1)?.ne(rows.narrow(0, 0, count - 1)?)?.any_dim(1, false)?;
    let opens_group = cat(&[ones(1, changes.options())?, changes], 0)?;
    let starts = opens_group.nonzero()?.ravel()?;
    let inverse = order.scatter(0, &order, opens_group.cumsum(0)?.sub(1)?)?;
    Ok(Unique {
        values: source.index_select(along, &order.take(&starts)?)?,
        inverse: if dim.is_none() { inverse.reshape(input.shape())? } else { inverse },
        counts: cat(&[starts, full(1, count, positions)?], 0)?.diff(1, 0)?,
    })
}

impl Tensor {
    /// The distinct elements in ascending order, or the distinct slices along `dim`. Each NaN is distinct.
    ///
    /// The gradient of a value goes to its first occurrence.
    pub fn unique(&self, dim: impl Into<Option<i64>>) -> Result<Unique> {
        named("unique", || distinct(self, dim.into(), true))
    }

    /// As [`Tensor::unique`], but merges only neighbours, and keeps their order.
    pub fn unique_consecutive(&self, dim: impl Into<Option<i64>>) -> Result<Unique> {
        named("unique_consecutive", || distinct(self, dim.into(), false))
    }

    /// How often each integer from 0 occurs in this vector, or the sum of its `weights`, in at least `minlength` bins.
    pub fn bincount(&self, weights: Option<&Self>, minlength: usize) -> Result<Self> {
        named("bincount", || {
            let (dtype, counts) = (require_vector(self, "the input")?.dtype(), self.options().dtype(DType::Int64));
            if self.numel() == 0 {
                return zeros(minlength, counts);
            }
            ensure!(!dtype.is_floating_point() && dtype != DType::Bool, DType, "it counts integers, not {dtype}");
            let (lowest, highest) = (self.min()?.item::<i64>()?, self.max()?.item::<i64>()?);
            ensure!(lowest >= 0, Argument, "it counts integers from 0, and {lowest} is negative");
            let weights = match weights {
                None => ones(self.shape(), counts)?,
                Some(weights) if weights.dtype() == DType::Float32 => weights.clone(),
                Some(weights) => weights.double()?,
            };
            let (shape, own) = (self.shape(), weights.shape());
            ensure!(own == shape, Shape, "the weights must have the input's shape {shape}, not {own}");
            let bins = usize::try_from(highest.saturating_add(1)).unwrap_or(usize::MAX).max(minlength);
            weights.new_zeros(bins)?.scatter_add_(0, &self.long()?, &weights)
        })
    }
}

family! {
    /// The distinct elements, or slices along `dim`, always sorted; if asked, where each of the input's went, and counts.
    /// >>> torch.tensor([3, 1, 3]).unique(return_counts=True)
    [torch, Tensor] fn unique(
        input: Tensor, sorted: bool = true, return_inverse: bool = false, return_counts: bool = false,
        dim: Option<i64> = None
    ) => {
        let _ = sorted;
        input.unique(dim)?.for_script(return_inverse, return_counts)
    };
    /// As `unique`, but merges only neighbours, and keeps their order.
    /// >>> torch.tensor([3, 3, 1, 3]).unique_consecutive()
    [torch, Tensor] fn unique_consecutive(
        input: Tensor, return_inverse: bool = false, return_counts: bool = false, dim: Option<i64> = None
    ) => input.unique_consecutive(dim)?.for_script(return_inverse, return_counts);
    /// How often each integer from 0 occurs, or the sum of its `weights`.
    /// >>> torch.tensor([1, 3, 1]).bincount()
    [torch, Tensor] fn bincount(input: Tensor, weights: Option<Tensor> = None, minlength: usize = 0)
        => input.bincount(weights.as_ref(), minlength);
}
