//! The negative log likelihood.

use mindtorch::internal::ops::{self, NllLoss};
use mindtorch::nn::functional::Reduction;

use crate::aclnn::*;
use crate::error::{Error, Result};
use crate::kernels::bounds::check_targets;
use crate::kernels::registry::kernel;
use crate::launch::{DTypes, Launcher, View};

const UNREDUCED: i64 = 0;

pub(super) fn register() {
    kernel(|op: &NllLoss, on, inputs, [out, total_weight]| {
        let (weight, reduction) = settings(on, op, &inputs[0], inputs.get(2))?;
        check_targets::<NllLoss>(on, &inputs[1], inputs[0].shape()[1], op.ignore_index)?;
        aclnnNLLLoss(on, &inputs[0], &inputs[1], &weight, reduction, op.ignore_index, out, total_weight)?;
        // CANN writes the total only when it reduces.
        if reduction == UNREDUCED { on.fill(total_weight, 0) } else { Ok(()) }
    });
    kernel(|ops::NllLossBackward(op): &ops::NllLossBackward, on, inputs, [out]| {
        let [grad, input, total_weight, target] = [0, 1, 2, 3].map(|position| &inputs[position]);
        let (weight, reduction) = settings(on, op, input, inputs.get(4))?;
        aclnnNLLLossBackward(on, grad, input, target, &weight, reduction, op.ignore_index, total_weight, out)
    });
}

/// The class weights, which CANN always needs, and its code for the reduction.
fn settings(on: &Launcher, op: &NllLoss, input: &View, weight: Option<&View>) -> Result<(View, i64)> {
    on.require_aclnn()?;
    DTypes::NARROW_FLOATS.require(input.dtype)?;
    let reduction = match op.reduction {
        _ if input.is_empty() => return Err(Error::NotApplicable),
        Reduction::None => UNREDUCED,
        Reduction::Mean => 1,
        Reduction::Sum => 2,
        _ => return Err(Error::NotApplicable),
    };
    Ok((weight.cloned().map_or_else(|| on.full([input.shape()[1]], 1, input.dtype), Ok)?, reduction))
}
