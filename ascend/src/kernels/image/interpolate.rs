//! Nearest and bilinear interpolation. The other filters decompose.

use mindtorch::internal::ops::{Filter, Interpolation, Resample, ResampleBackward};

use super::window::{require_countable, signed};
use crate::aclnn::*;
use crate::error::{Error, Result};
use crate::kernels::matrix_unit::decline_rejected;
use crate::kernels::registry::kernel;
use crate::launch::{Launcher, View};

pub(super) fn register() {
    // No scale is passed, for which the nearest operators take -1 and the bilinear ones 0.
    kernel(|Resample(kind): &Resample<Interpolation>, on, inputs, [out]| {
        let (input, size) = (&inputs[0], signed(kind.size));
        decline_rejected(match is_nearest(on, kind, input, out)? {
            true => aclnnUpsampleNearest2dV2(on, input, &size, -1.0, -1.0, out),
            false => aclnnUpsampleBilinear2d(on, input, &size, kind.align_corners, 0.0, 0.0, out),
        })
    });
    kernel(|ResampleBackward { kind, .. }: &ResampleBackward<Interpolation>, on, inputs, [out]| {
        let (grad, size, shape) = (&inputs[0], signed(kind.size), [0, 1, 2, 3].map(|dim| out.size(dim) as i64));
        decline_rejected(match is_nearest(on, kind, out, grad)? {
            true => aclnnUpsampleNearest2dBackward(on, grad, &size, &shape, -1.0, -1.0, out),
            false => aclnnUpsampleBilinear2dBackwardV2(on, grad, &size, &shape, kind.align_corners, 0.0, 0.0, out),
        })
    });
}

/// Which operator resizes `before` to `after`. It declines a scale that is not the ratio of the sizes, since CANN
/// follows one on some of its paths and drops it on others.
fn is_nearest(on: &Launcher, kind: &Interpolation, before: &View, after: &View) -> Result<bool> {
    const LONGEST_AXIS: usize = 1 << 20;
    on.require_transformer_kernels()?;
    let follows_sizes = |axis: usize| {
        kind.scales[axis].is_none_or(|scale| before.size(2 + axis) as f64 * scale == kind.size[axis] as f64)
    };
    let mut fits = !kind.antialias && follows_sizes(0) && follows_sizes(1);
    for planes in [before, after] {
        require_countable(on, planes)?;
        fits &= planes.shape().iter().all(|&size| size <= LONGEST_AXIS) && planes.numel() < 1 << 31;
    }
    match kind.filter {
        Filter::Nearest | Filter::Linear if fits => Ok(kind.filter == Filter::Nearest),
        _ => Err(Error::NotApplicable),
    }
}
