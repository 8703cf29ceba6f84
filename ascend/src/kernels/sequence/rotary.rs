//! Rotary position embedding, in the mode that pairs the halves.

use mindtorch::internal::ops::Rotary;

use crate::aclnn::*;
use crate::error::{Error, Result};
use crate::kernels::registry::kernel;
use crate::launch::{Launcher, View};

const HALVES: i64 = 0;
/// The operators take fewer batches and heads than this, and a depth below the other.
const MANY: usize = 1000;
const TOO_DEEP: usize = 896;

pub(super) fn register() {
    kernel(|_: &Rotary<false>, on, inputs, [out]| {
        let [cos, sin] = tables(on, inputs)?;
        aclnnRotaryPositionEmbedding(on, &inputs[0], &cos, &sin, HALVES, out)
    });
    kernel(|_: &Rotary<true>, on, inputs, [out]| {
        let [cos, sin] = tables(on, inputs)?;
        // Without the forward input, the tables' gradients are not computed. They still may not be null.
        let unused = || on.scratch(cos.shape().clone(), cos.dtype);
        aclnnRotaryPositionEmbeddingGrad(on, &inputs[0], &cos, &sin, None, HALVES, out, &unused()?, &unused()?)
    });
}

/// The cosines and the sines in four dimensions, if the operators take them beside the input.
fn tables(on: &Launcher, inputs: &[View]) -> Result<[View; 2]> {
    on.require_transformer_kernels()?;
    on.require_layer_input(&inputs[0])?;
    let [batch, second, third, depth] = inputs[0].shape()[..] else { return Err(Error::NotApplicable) };
    let tables =
        [&inputs[1], &inputs[2]].map(|table| (table.rank()..4).fold(table.clone(), |view, _| view.unsqueezed(0)));
    let own = [tables[0].size(1), tables[0].size(2)];
    let is_shared_by_heads = (own == [second, 1] && third < MANY) || (own == [1, third] && second < MANY);
    let is_whole = tables[0].shape() == inputs[0].shape() && second.max(third) < MANY;
    if batch < MANY && depth < TOO_DEEP && (is_shared_by_heads || is_whole) {
        Ok(tables)
    } else {
        Err(Error::NotApplicable)
    }
}
