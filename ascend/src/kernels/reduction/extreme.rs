//! The greatest and the least, and where they are.

use mindtorch::DType;
use mindtorch::internal::ops::{self, Axes};

use super::reduce::Reduction;
use crate::aclnn::*;
use crate::error::{Error, Result};
use crate::kernels::registry::kernel;
use crate::launch::{DTypes, Launcher, View};
use crate::substitutes::{max_dim, min_dim};

pub(super) fn register() {
    kernel(|op: &ops::Extreme<true>, on, inputs, [out]| extreme(on, aclnnAmax, &inputs[0], &op.0, out));
    kernel(|op: &ops::Extreme<false>, on, inputs, [out]| extreme(on, aclnnAmin, &inputs[0], &op.0, out));
    kernel(|op: &ops::IndexedExtreme<true>, on, inputs, outputs| {
        indexed_extreme(on, max_dim, &inputs[0], &op.0, outputs)
    });
    kernel(|op: &ops::IndexedExtreme<false>, on, inputs, outputs| {
        indexed_extreme(on, min_dim, &inputs[0], &op.0, outputs)
    });
}

fn extreme(
    on: &Launcher,
    operator: fn(&Launcher, &View, &[i64], bool, &View) -> Result<()>,
    input: &View,
    axes: &Axes,
    out: &View,
) -> Result<()> {
    let over = Reduction::new(on, input, axes)?;
    operator(on, &over.input, &over.dims, true, &over.kept(out))
}

fn indexed_extreme(
    on: &Launcher,
    operator: fn(&Launcher, &View, i64, &View, &View) -> Result<()>,
    input: &View,
    axes: &Axes,
    [values, indices]: [&View; 2],
) -> Result<()> {
    if axes.count(input.shape()) > i32::MAX as usize {
        return Err(Error::Unsupported("CANN counts these positions in 32 bits"));
    }
    let dtype = DTypes::NARROW_FLOATS.and(&[DType::Bool, DType::Int64]).holding(input.dtype)?;
    let over = Reduction::new(on, &*on.cast(input, dtype)?, axes)?;
    on.writing(&over.kept(values), dtype, &[], |values| {
        operator(on, &over.input, over.dims[0], values, &over.kept(indices))
    })
}
