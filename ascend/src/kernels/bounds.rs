//! Checking indices, which CANN's operators do not do: past the end they reach other memory without an error.

use std::ops::Range;

use mindtorch::DType::{Bool, Int64};
use mindtorch::internal::{Layout, Op};

use crate::aclnn::*;
use crate::error::Result;
use crate::launch::{Launcher, MAX_RANK, Number, View};
use crate::runtime::ledger::{Bounds, ENTRY, HIGHEST};

/// Has the card note the least and the greatest index, for the next wait to compare with `0..size`.
pub(super) fn check_positions<O: Op>(on: &Launcher, index: &View, size: usize) -> Result<()> {
    check(on, O::NAME, index, 0..size as i64)
}

/// The same for indices that count from the end if they are negative.
pub(super) fn check_indices<O: Op>(on: &Launcher, index: &View, size: usize) -> Result<()> {
    check(on, O::NAME, index, -(size as i64)..size as i64)
}

/// The same for the targets of a loss, of which those equal to `ignored` name no class.
pub(super) fn check_targets<O: Op>(on: &Launcher, target: &View, classes: usize, ignored: i64) -> Result<()> {
    let (is_counted, counted) = (on.scratch(target.shape().clone(), Bool)?, on.scratch(target.shape().clone(), Int64)?);
    aclnnNeScalar(on, target, Number::new(ignored, Int64), &is_counted)?;
    aclnnMul(on, target, &is_counted, &counted)?;
    check_positions::<O>(on, &counted, classes)
}

fn check(on: &Launcher, op: &'static str, index: &View, allowed: Range<i64>) -> Result<()> {
    on.require_aclnn()?;
    if index.is_empty() {
        return Ok(());
    }
    // What is only repeated need not be read again.
    let distinct = index.layout.dims().filter(|&(size, stride)| size > 1 && stride > 0);
    let index = index.with(Layout::from_dims(distinct, index.layout.offset));
    let index = if index.rank() > MAX_RANK { on.reshaped(&index, [index.numel()])? } else { index };
    let dims: Vec<i64> = (0..index.rank().max(1) as i64).collect();
    on.card.check_later(Bounds { op, allowed }, |entry, widens| {
        let ones = Layout::contiguous(dims.iter().map(|_| 1).collect());
        let cell = |offset| View::new(entry, size_of::<[i64; ENTRY]>(), Int64, Layout { offset, ..ones.clone() });
        if !widens {
            aclnnAmin(on, &index, &dims, true, &cell(0))?;
            return aclnnAmax(on, &index, &dims, true, &cell(HIGHEST));
        }
        let (own, wider) = (on.scratch(ones.shape.clone(), Int64)?, on.scratch(ones.shape.clone(), Int64)?);
        aclnnAmin(on, &index, &dims, true, &own)?;
        aclnnMinimum(on, &own, &cell(0), &wider)?;
        on.copy(&cell(0), &wider)?;
        aclnnAmax(on, &index, &dims, true, &own)?;
        aclnnMaximum(on, &own, &cell(HIGHEST), &wider)?;
        on.copy(&cell(HIGHEST), &wider)
    })
}
