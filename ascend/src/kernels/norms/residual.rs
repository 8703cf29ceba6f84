//! A sum with its RMS norm.

use mindtorch::internal::ops::AddRmsNorm;

use crate::aclnn::*;
use crate::kernels::registry::kernel;

pub(super) fn register() {
    kernel(|op: &AddRmsNorm, on, inputs, [out, sum, rstd]| {
        on.require_transformer_kernels()?;
        on.require_layer_input(out)?;
        aclnnAddRmsNorm(on, &inputs[0], &inputs[1], &inputs[2], op.eps, out, rstd, sum)
    });
}
