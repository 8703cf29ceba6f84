//! Padding.

use super::reorder::rearrange;
use crate::ops::prelude::*;

operators! {
    // MATH conversion/pad_v3
    Math ConstantPadNd(x: In, pad: Ints, value: Value, out: Out) = pad_constant(x, &pad, value.value, out);
}

fn pad_constant(x: Tensor, pad: &[i64], value: Num, out: Tensor) -> Result<Kernel> {
    require!(pad.len().is_multiple_of(2) && pad.len() <= 2 * x.rank(), "pad has {} entries", pad.len());
    // The pairs run from the last axis back.
    let side = |axis: usize, after: usize| pad.get(2 * (x.rank() - 1 - axis) + after).copied().unwrap_or(0);
    let before: Vec<_> = (0..x.rank()).map(|axis| side(axis, 0)).collect();
    let sizes: Vec<_> = (0..x.rank()).map(|axis| x.shape[axis] as i64 + side(axis, 0) + side(axis, 1)).collect();
    rearrange(x, value, out.of_type(x.dtype)?.shaped(&Dims::from_c(&sizes, "the result")?)?, move |at| {
        let inside = |axis: usize| usize::try_from(at[axis] as i64 - before[axis]).ok().filter(|&i| i < x.shape[axis]);
        (0..x.rank()).map(inside).collect()
    })
}
