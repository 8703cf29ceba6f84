//! Layer and RMS norm, which take half inputs with float32 weights and statistics.

use mindtorch::DType;
use mindtorch::internal::ops::{LayerNorm, Normalize, NormalizeBackward, RmsNorm};

use super::fused::Operands;
use crate::aclnn::*;
use crate::error::Result;
use crate::kernels::registry::kernel;
use crate::launch::{Launcher, View};

pub(super) fn register() {
    kernel(|op: &Normalize<LayerNorm>, on, inputs, [out, mean, rstd]| {
        let norm = Operands::forward(on, op, inputs)?;
        let (rows, column) = norm.rows();
        let (input, width) = (on.reshaped(&inputs[0], rows)?, [rows[1] as i64]);
        let (out, mean, rstd) = (out.as_shape(rows), mean.as_shape(column), rstd.as_shape(column));
        aclnnLayerNorm(on, &input, &width, Some(&norm.weight), Some(&norm.bias), op.eps, &out, &mean, &rstd)
    });
    kernel(|op: &NormalizeBackward<LayerNorm>, on, inputs, outputs| {
        let norm = Operands::backward(on, op, inputs)?;
        let (rows, column) = norm.rows();
        let (grad, input, width) = (on.reshaped(&inputs[0], rows)?, on.reshaped(&inputs[1], rows)?, [rows[1] as i64]);
        let (mean, rstd) = (on.reshaped(&inputs[2], column)?, on.reshaped(&inputs[3], column)?);
        norm.gradients(on, &input, outputs, |gradients| {
            let ([of_input, of_weight, of_bias], weight, bias) =
                (gradients.map(Some), Some(&norm.weight), Some(&norm.bias));
            aclnnLayerNormBackward(
                on, &grad, &input, &width, &mean, &rstd, weight, bias, &op.wanted, of_input, of_weight, of_bias,
            )
        })
    });
    kernel(|op: &Normalize<RmsNorm>, on, inputs, [out, _, rstd]| {
        require_rms_kernel(on, &inputs[0])?;
        let norm = Operands::forward(on, op, inputs)?;
        let (rows, column) = norm.rows();
        aclnnRmsNorm(
            on,
            &on.reshaped(&inputs[0], rows)?,
            &norm.weight,
            op.eps,
            &out.as_shape(rows),
            &rstd.as_shape(column),
        )
    });
    kernel(|op: &NormalizeBackward<RmsNorm>, on, inputs, outputs| {
        require_rms_kernel(on, &inputs[0])?;
        let norm = Operands::backward(on, op, inputs)?;
        let (rows, column) = norm.rows();
        let (grad, input) = (on.reshaped(&inputs[0], rows)?, on.reshaped(&inputs[1], rows)?);
        norm.gradients(on, &input, outputs, |[of_input, of_weight, _]| {
            aclnnRmsNormGrad(on, &grad, &input, &on.reshaped(&inputs[3], column)?, &norm.weight, of_input, of_weight)
        })
    });
}

fn require_rms_kernel(on: &Launcher, input: &View) -> Result<()> {
    if input.dtype == DType::Float32 { Ok(()) } else { on.require_transformer_kernels() }
}
