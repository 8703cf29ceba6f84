//! Windows as the operators take them.

use mindtorch::internal::ops::{Sliding, Window};

use crate::error::{Error, Result};
use crate::launch::{Launcher, View};

pub(super) fn signed(pair: [usize; 2]) -> [i64; 2] {
    pair.map(|length| length as i64)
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
