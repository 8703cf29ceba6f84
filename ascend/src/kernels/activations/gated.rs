//! SwiGLU. CANN's operators take the gate and the other factor as the halves of one tensor.

use mindtorch::internal::Layout;
use mindtorch::internal::ops::{SwiGlu, SwiGluBackward};

use crate::aclnn::*;
use crate::error::{Error, Result};
use crate::kernels::registry::kernel;
use crate::launch::{Launcher, View};

pub(super) fn register() {
    // Halves that lie apart take two launches either way, and decompose.
    kernel(|_: &SwiGlu, on, inputs, [out]| {
        let (gate, up) = (&inputs[0], &inputs[1]);
        let width = gate.size(gate.rank().saturating_sub(1));
        require_halves(on, gate, width)?;
        let rows = [gate.numel() / width, width];
        let whole = Layout::contiguous([rows[0], 2 * width].into()).at(gate.layout.offset);
        let is_half = |view: &View, start: usize| {
            let half = whole.sliced(1, start, width, 1);
            view.layout.reshaped(rows.into()).is_some_and(|own| own.offset == half.offset && own.steps_like(&half))
        };
        if !(gate.shares_memory(up) && is_half(gate, 0) && is_half(up, width)) {
            return Err(Error::NotApplicable);
        }
        aclnnSwiGlu(on, &gate.with(whole.clone()), -1, &out.as_shape(rows))
    });
    // Joined along the first dimension, so that each gradient comes out contiguous.
    kernel(|_: &SwiGluBackward, on, inputs, [out]| {
        let count = inputs[1].numel();
        require_halves(on, &inputs[1], count)?;
        let (joined, flat) = (on.scratch([2 * count], out.dtype)?, |view| on.reshaped(view, [count]));
        aclnnCat(on, &[flat(&inputs[1])?, flat(&inputs[2])?], 0, &joined)?;
        aclnnSwiGluGrad(on, &flat(&inputs[0])?, &joined, 0, &out.as_shape([2 * count]))
    });
}

/// The operators count in 32 bits, and the gradient's document asks for multiples of 64 bytes.
fn require_halves(on: &Launcher, gate: &View, width: usize) -> Result<()> {
    on.require_transformer_kernels()?;
    on.require_layer_input(gate)?;
    let fits = (width * gate.dtype.itemsize()).is_multiple_of(64) && gate.numel() < 1 << 30;
    if fits { Ok(()) } else { Err(Error::NotApplicable) }
}
