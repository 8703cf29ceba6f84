//! Reading and writing at positions that tensors give.

use mindtorch::internal::{Call, Op, ops};
use mindtorch::{DType, Shape};

use crate::aclnn::*;
use crate::error::{Error, Result};
use crate::kernels::bounds::{check_indices, check_positions};
use crate::kernels::registry::{allocating_kernel, kernel, view_of};
use crate::launch::{Launcher, View, staged};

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
        let values = at.picked(on, &inputs[1].expanded(&at.picked_shape(inputs[2].shape()))?)?;
        aclnnIndexPutImpl(on, &at.indexed, &at.indices, &values, op.accumulate, true)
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
    /// The tensor with its indexed dimensions moved to the front.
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
        Ok(Self { indexed: to_front(tensor, first_dim, indices.len()), indices: flat, first_dim })
    }

    /// The shape of the elements picked by indices of shape `positions`.
    fn picked_shape(&self, positions: &[usize]) -> Shape {
        let (before, after) = self.indexed.shape()[self.indices.len()..].split_at(self.first_dim);
        before.iter().chain(positions).chain(after).copied().collect()
    }

    /// Picked elements, arranged as CANN reads or writes them. A contiguous view is not copied.
    fn picked(&self, on: &Launcher, elements: &View) -> Result<View> {
        Ok(to_front(&on.reshaped(elements, self.picked_shape(self.indices[0].shape()))?, self.first_dim, 1))
    }
}

fn to_front(view: &View, first: usize, count: usize) -> View {
    view.permuted(&(first..first + count).chain(0..first).chain(first + count..view.rank()).collect::<Vec<_>>())
}

/// Waits for the card, since the result's size depends on its values.
fn nonzero(on: &Launcher, mask: &View, call: &mut Call<'_>) -> Result<()> {
    let mut count = [0; size_of::<i64>()];
    if !mask.is_empty() {
        let total = on.scratch([1], DType::Int64)?;
        aclnnReduceSum(on, &on.reshaped(mask, [mask.numel()])?, &[0], true, DType::Int64, &total)?;
        staged::download(on, &mut count, &total)?;
    }
    let count = (i64::from_ne_bytes(count) as usize).min(mask.numel());
    let out = view_of(&*call.allocate_output([count, mask.rank()].into(), DType::Int64)?);
    if out.is_empty() {
        return Ok(());
    }
    // The operator needs room for the case that every element is true.
    let rows = on.scratch([mask.numel(), mask.rank()], DType::Int64)?;
    aclnnNonzero(on, mask, &rows)?;
    on.copy(&out, &rows.narrowed(0, 0, count))
}
