//! Windows as the operators take them.

use mindtorch::Shape;
use mindtorch::internal::ops::{Sliding, Window};

use crate::error::{Error, Result};
use crate::launch::{Launcher, View};

pub(super) fn signed(pair: [usize; 2]) -> [i64; 2] {
    pair.map(|length| length as i64)
}

/// A setting of a volume that is one int, or one for each axis, as the latter.
pub(super) fn per_axis(values: &[i64]) -> Vec<i64> {
    values.iter().copied().cycle().take(3).collect()
}

/// Declines unless the operators take these planes or volumes. They count a channel's positions in 32 bits.
pub(super) fn require_countable(on: &Launcher, input: &View) -> Result<()> {
    on.require_layer_input(input)?;
    if input.shape()[2..].iter().product::<usize>() < i32::MAX as usize { Ok(()) } else { Err(Error::NotApplicable) }
}

/// `out`, or if that gradient is not wanted, room for the operator to write it all the same.
pub(super) fn gradient_target(on: &Launcher, wanted: bool, out: &View, shape: &Shape) -> Result<View> {
    if wanted { Ok(out.clone()) } else { on.scratch(shape.clone(), out.dtype) }
}

/// Size, stride, padding and dilation.
pub(super) fn geometry(window: &Window) -> [[i64; 2]; 4] {
    [window.size, window.stride, window.padding, window.dilation].map(signed)
}

/// The window, if the operators take it. They count positions in 32 bits.
pub(super) fn undilated(on: &Launcher, pool: &Sliding, input: &View) -> Result<[[i64; 2]; 4]> {
    on.require_layer_input(input)?;
    let fits = pool.window.dilation == [1, 1] && input.shape()[2] * input.shape()[3] <= i32::MAX as usize;
    if fits { Ok(geometry(&pool.window)) } else { Err(Error::NotApplicable) }
}
