//! Convolutions of 3 by 3 by Winograd's method, with 16 multiplications for 2 by 2 outputs in place of 36.
//!
//! Each tile of input and each filter is taken to 16 points, at which the convolution is a matrix product over the
//! channels. Larger tiles would save more, but round far worse. The method subtracts inputs from each other, which makes
//! NaN of an infinity: so its kernels say whether all results are finite, and otherwise the direct ones redo the whole.

mod forward;
mod points;
mod tiles;
mod weight_grad;

pub(super) use forward::convolve;
pub(super) use weight_grad::weight_grad;

use super::geometry::Geometry;

/// With fewer channels on either side, or fewer tiles, the transforms cost what the products save.
const LEAST_CHANNELS: usize = 16;
const LEAST_TILES: usize = 48;

pub(super) fn suits(geometry: &Geometry) -> bool {
    let Geometry { window, batch, groups, inputs, outputs, target, .. } = *geometry;
    let is_plain = (window.size, window.stride, window.dilation, groups) == ([3, 3], [1, 1], [1, 1], 1);
    let tiles = target[0].div_ceil(2) * target[1].div_ceil(2);
    // Tiles that overhang a tiny plane compute mostly what is thrown away.
    is_plain
        && inputs.min(outputs) >= LEAST_CHANNELS
        && batch * tiles >= LEAST_TILES
        && 8 * tiles <= 3 * geometry.area()
}
