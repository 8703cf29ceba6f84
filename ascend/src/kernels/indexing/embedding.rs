//! Looking up the rows of a table.

use mindtorch::internal::ops;

use crate::aclnn::*;
use crate::kernels::bounds::check_positions;
use crate::kernels::registry::kernel;

pub(super) fn register() {
    kernel(|_: &ops::Embedding, on, inputs, [out]| {
        check_positions::<ops::Embedding>(on, &inputs[1], inputs[0].shape()[0])?;
        let positions = on.reshaped(&inputs[1], [inputs[1].numel()])?;
        aclnnEmbedding(on, &inputs[0], &positions, &out.as_shape([positions.numel(), inputs[0].shape()[1]]))
    });
    kernel(|op: &ops::EmbeddingBackward, on, inputs, [out]| {
        on.require_layer_input(&inputs[0])?;
        let padding = op.padding_idx.map_or(u64::MAX, |row| row as u64);
        aclnnEmbeddingDenseBackward(on, &inputs[0], &inputs[1], op.rows as u64, padding, op.scale_grad_by_freq, out)
    });
}
