//! Reading and writing at positions that tensors give.

use mindtorch::DType::Int64;
use mindtorch::internal::{Call, Layout, Op, ops};
use mindtorch::{DType, Shape};

use crate::aclnn::*;
use crate::error::{Error, Result};
use crate::kernels::bounds::{check_indices, check_positions};
use crate::kernels::pointwise::division::floored;
use crate::kernels::registry::{allocating_kernel, kernel, view_of};
use crate::launch::{Launcher, MAX_RANK, Number, View, staged};
use crate::substitutes;

pub(super) fn register() {
    kernel(|op: &ops::IndexSelect, on, inputs, [out]| {
        check_positions::<ops::IndexSelect>(on, &inputs[1], inputs[0].size(op.0.first_dim))?;
        aclnnIndexSelect(on, &inputs[0], op.0.first_dim as i64, &inputs[1], out)
    });
    kernel(|op: &ops::IndexGet, on, inputs, [out]| {
        let at = Positions::new::<ops::IndexGet>(on, &inputs[0], op.first_dim, &inputs[1..])?;
        on.writing(&at.picked(on, out)?, out.dtype, &[], |out| aclnnIndex(on, &at.indexed, &at.indices, out))
    });
    kernel(|op: &ops::IndexPut, on, inputs, [out]| {
        if inputs[2].is_empty() {
            return Ok(());
        }
        if op.accumulate {
            require_wide_sums(out)?;
        }
        let at = Positions::new::<ops::IndexPut>(on, out, op.first_dim, &inputs[2..])?;
        let values = inputs[1].expanded(&op.values_shape(out.shape(), inputs.len() - 2, inputs[2].shape())?)?;
        aclnnIndexPutImpl(on, &at.indexed, &at.indices, &at.picked(on, &values)?, op.accumulate, false)?;
        match at.indexed.shares_memory(out) {
            true => Ok(()),
            false => on.copy(out, &at.indexed.permuted(&[1, 0, 2]).as_shape(out.shape().clone())),
        }
    });
    allocating_kernel(|_: &ops::Nonzero, on, inputs, call| nonzero(on, &inputs[0], call));
}

/// Nothing promises that CANN adds repeated positions of a half tensor in float32, so core does.
pub(super) fn require_wide_sums(totals: &View) -> Result<()> {
    match totals.dtype {
        DType::Float16 | DType::BFloat16 => Err(Error::Unsupported("repeated positions are added in float32")),
        _ => Ok(()),
    }
}

/// Indexing in the one form that CANN documents: flat indices, for the leading dimensions.
struct Positions {
    /// The tensor with its indexed dimensions moved to the front. Beyond [`MAX_RANK`] they become one, as do those
    /// before and those after them, which may take a copy.
    indexed: View,
    indices: Vec<View>,
    first_dim: usize,
}

impl Positions {
    fn new<O: Op>(on: &Launcher, tensor: &View, first_dim: usize, indices: &[View]) -> Result<Self> {
        let flat = indices.iter().map(|index| on.reshaped(index, [index.numel()])).collect::<Result<Vec<_>>>()?;
        for (index, &size) in flat.iter().zip(&tensor.shape()[first_dim..]) {
            check_indices::<O>(on, index, size)?;
        }
        if tensor.rank() <= MAX_RANK {
            return Ok(Self { indexed: to_front(tensor, first_dim, indices.len()), indices: flat, first_dim });
        }
        let (before, rest) = tensor.shape().split_at(first_dim);
        let (within, after) = rest.split_at(indices.len());
        let folded = on.reshaped(tensor, [before, within, after].map(|sizes| sizes.iter().product::<usize>()))?;
        Ok(Self { indexed: to_front(&folded, 1, 1), indices: vec![row_major(on, &flat, within)?], first_dim: 1 })
    }

    /// Picked elements, arranged as CANN reads or writes them. A contiguous view is not copied.
    fn picked(&self, on: &Launcher, elements: &View) -> Result<View> {
        let (before, after) = self.indexed.shape()[self.indices.len()..].split_at(self.first_dim);
        let shape: Shape = before.iter().chain(self.indices[0].shape().iter()).chain(after).copied().collect();
        Ok(to_front(&on.reshaped(elements, shape)?, self.first_dim, 1))
    }
}

/// The places, among elements of shape `sizes`, that one flat index per dimension names.
fn row_major(on: &Launcher, indices: &[View], sizes: &[usize]) -> Result<View> {
    let scratch = || on.scratch(indices[0].shape().clone(), Int64);
    let (places, scaled, wrapped) = (on.full(indices[0].shape().clone(), 0, Int64)?, scratch()?, scratch()?);
    for (index, &size) in indices.iter().zip(sizes) {
        let size = on.full([], size, Int64)?;
        substitutes::remainder(on, index, &size, &wrapped)?;
        aclnnMul(on, &places, &size, &scaled)?;
        aclnnAdd(on, &scaled, &wrapped, Number::new(1, Int64), &places)?;
    }
    Ok(places)
}

fn to_front(view: &View, first: usize, count: usize) -> View {
    view.permuted(&(first..first + count).chain(0..first).chain(first + count..view.rank()).collect::<Vec<_>>())
}

/// Waits for the card, since the result's size depends on its values.
fn nonzero(on: &Launcher, mask: &View, call: &mut Call<'_>) -> Result<()> {
    let mut count = [0; size_of::<i64>()];
    if !mask.is_empty() {
        let total = on.scratch([1], Int64)?;
        aclnnReduceSum(on, &on.reshaped(mask, [mask.numel()])?, &[0], true, Int64, &total)?;
        staged::download(on, &mut count, &total)?;
    }
    let count = (i64::from_ne_bytes(count) as usize).min(mask.numel());
    let out = view_of(&*call.allocate_output([count, mask.rank()].into(), Int64)?);
    if out.is_empty() {
        return Ok(());
    }
    // The operator needs room for the case that every element is true.
    let find = |mask: &View| {
        let rows = on.scratch([mask.numel(), mask.rank()], Int64)?;
        aclnnNonzero(on, mask, &rows).map(|()| rows.narrowed(0, 0, count))
    };
    if mask.rank() <= MAX_RANK {
        return on.copy(&out, &find(mask)?);
    }
    let (places, quotients) = (find(&on.reshaped(mask, [mask.numel()])?)?, on.scratch([count, 1], Int64)?);
    let steps = Layout::contiguous(mask.shape().clone());
    steps.dims().enumerate().try_for_each(|(dim, (size, step))| {
        on.scoped(|| {
            floored(on, &places, &on.full([], step, Int64)?, &quotients)?;
            let size = on.full([], size, Int64)?;
            on.writing(&out.narrowed(1, dim, 1), Int64, &[], |out| substitutes::remainder(on, &quotients, &size, out))
        })
    })
}
