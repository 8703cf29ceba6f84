//! Sampling at the points of a grid.

use mindtorch::internal::ops::{Sampling, Whole, WholeBackward};

use super::window::{gradient_target, require_countable};
use crate::aclnn::*;
use crate::error::{Error, Result};
use crate::kernels::matrix_unit::decline_rejected;
use crate::kernels::registry::kernel;
use crate::launch::{Launcher, View};

pub(super) fn register() {
    kernel(|op: &Whole<Sampling>, on, inputs, [out]| {
        let (input, grid) = (&inputs[0], &inputs[1]);
        let (mode, padding, aligned) = settings(on, &op.kind, input, grid)?;
        let sample = if input.rank() == 4 { aclnnGridSampler2D } else { aclnnGridSampler3D };
        decline_rejected(sample(on, input, grid, mode, padding, aligned, out))
    });
    kernel(|op: &WholeBackward<Sampling>, on, inputs, [of_input, of_grid]| {
        let (grad, input, grid, wanted) = (&inputs[0], &inputs[1], &inputs[2], &op.wanted[..2]);
        let (mode, padding, aligned) = settings(on, &op.kind, input, grid)?;
        let of_input = gradient_target(on, wanted[0], of_input, input.shape())?;
        let of_grid = gradient_target(on, wanted[1], of_grid, grid.shape())?;
        let backward = if input.rank() == 4 { aclnnGridSampler2DBackward } else { aclnnGridSampler3DBackward };
        decline_rejected(backward(on, grad, input, grid, mode, padding, aligned, wanted, &of_input, &of_grid))
    });
}

/// CANN's codes for the mode and the padding, and whether corners are aligned.
fn settings(on: &Launcher, sampling: &Sampling, input: &View, grid: &View) -> Result<(i64, i64, bool)> {
    require_countable(on, input)?;
    on.require_layer_input(grid)?;
    let code = |names: [&str; 3], name: &str| {
        (0..).zip(names).find(|pair| pair.1 == name).ok_or(Error::NotApplicable).map(|pair| pair.0)
    };
    let mode = code(["bilinear", "nearest", "bicubic"], &sampling.mode)?;
    Ok((mode, code(["zeros", "border", "reflection"], &sampling.padding_mode)?, sampling.align_corners))
}
