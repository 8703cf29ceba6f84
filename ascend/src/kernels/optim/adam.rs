//! The fused step of AdamW, which is also Adam's while there is no weight decay.

use mindtorch::DType;
use mindtorch::internal::ops::AdamStep;

use crate::aclnn::*;
use crate::error::Error;
use crate::kernels::registry::allocating_kernel;

pub(super) fn register() {
    // In place, so the leading inputs are the outputs.
    allocating_kernel(|op: &AdamStep, on, inputs, _| {
        on.require_transformer_kernels()?;
        on.require_layer_input(&inputs[0])?;
        if !op.decoupled && op.weight_decay != 0.0 {
            return Err(Error::NotApplicable);
        }
        let (peak, read) = (op.amsgrad.then(|| &inputs[3]), &inputs[3 + usize::from(op.amsgrad)..]);
        let steps_done = read.get(1).cloned().map_or_else(|| on.full([1], op.step - 1.0, DType::Float32), Ok)?;
        let [lr, beta1, beta2, decay, eps] = [op.lr, op.beta1, op.beta2, op.weight_decay, op.eps].map(|x| x as f32);
        aclnnApplyAdamWV2(
            on,
            &inputs[0],
            &inputs[1],
            &inputs[2],
            peak,
            &read[0],
            &steps_done,
            lr,
            beta1,
            beta2,
            decay,
            eps,
            op.amsgrad,
            op.maximize,
        )
    });
}
