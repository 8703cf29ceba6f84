//! The operators on lists. They write in place, so the leading inputs are the outputs.

use std::sync::LazyLock;

use mindtorch::DType::{self, BFloat16, Float16, Float32};
use mindtorch::internal::ops::{ForeachMul, ForeachNorm, ForeachSgd, ForeachUnscale, ForeachZero, SgdStep};

use crate::aclnn::*;
use crate::cann::function::Binding;
use crate::error::{Error, Result};
use crate::kernels::registry::{allocating_kernel, kernel};
use crate::launch::{Launcher, MAX_RANK, Number, View};

/// The bytes that a kernel writes at once.
const BLOCK: usize = 32;

pub(super) fn register() {
    kernel(|op: &ForeachNorm, on, inputs, [out]| {
        require_list(on, inputs)?;
        if op.order != 1.0 && op.order != 2.0 {
            return Err(Error::NotApplicable);
        }
        let spaced = on.scratch([inputs.len(), BLOCK / out.dtype.itemsize()], out.dtype)?;
        let norms: Vec<View> = (0..inputs.len()).map(|at| spaced.selected(0, at).narrowed(0, 0, 1)).collect();
        aclnnForeachNorm(on, inputs, Number::new(op.order, Float32), &norms)?;
        on.copy(out, &spaced.selected(1, 0))
    });
    allocating_kernel(|_: &ForeachMul, on, inputs, _| {
        let [tensors @ .., factor] = inputs else { return Err(Error::NotApplicable) };
        let dtype = require_list(on, tensors)?;
        aclnnForeachMulScalar(on, tensors, &*on.cast(factor, if dtype == BFloat16 { Float32 } else { dtype })?, tensors)
    });
    allocating_kernel(|_: &ForeachZero, on, inputs, _| {
        require_list(on, inputs)?;
        aclnnForeachZeroInplace(on, inputs)
    });
    allocating_kernel(|_: &ForeachUnscale, on, inputs, _| {
        let [grads @ .., found, factor] = inputs else { return Err(Error::NotApplicable) };
        require_list(on, grads)?;
        aclnnForeachNonFiniteCheckAndUnscale(on, grads, found, factor)
    });
    allocating_kernel(|op: &ForeachSgd, on, inputs, _| {
        // The operators would round the rate to float16.
        if require_list(on, inputs)? == Float16 || op.0.maximize {
            return Err(Error::NotApplicable);
        }
        descend(on, &op.0, op.lists(inputs))
    });
}

/// The dtype of a list that the operators take.
fn require_list(on: &Launcher, tensors: &[View]) -> Result<DType> {
    on.require_transformer_kernels()?;
    tensors.iter().try_for_each(|tensor| on.require_layer_input(tensor))?;
    let is_plain =
        |tensor: &View| tensor.is_contiguous() && tensor.rank() <= MAX_RANK && tensor.dtype == tensors[0].dtype;
    if tensors.iter().all(is_plain) { Ok(tensors[0].dtype) } else { Err(Error::NotApplicable) }
}

fn descend(on: &Launcher, op: &SgdStep, [parameters, buffers, grads]: [&[View]; 3]) -> Result<()> {
    // Checked first, since a decline may not come after a write.
    if !has_sgd_operators() {
        return Err(Error::NotApplicable);
    }
    let add = |a: &[View], b: &[View], alpha: f64, outs: &[View]| {
        aclnnForeachAddListV2(on, a, b, Number::new(alpha, Float32), outs)
    };
    let spare = grads.iter().filter(|_| op.weight_decay != 0.0 || op.nesterov);
    let spare = spare.map(|grad| on.scratch(grad.shape().clone(), grad.dtype)).collect::<Result<Vec<_>>>()?;
    let mut directions = grads;
    if op.weight_decay != 0.0 {
        add(grads, parameters, op.weight_decay, &spare)?;
        directions = &spare;
    }
    if op.momentum != 0.0 {
        aclnnForeachMulScalarV2(on, buffers, Number::new(op.momentum, Float32), buffers)?;
        add(buffers, directions, 1.0 - op.dampening, buffers)?;
        if op.nesterov {
            add(directions, buffers, op.momentum, &spare)?;
        }
        directions = if op.nesterov { &spare } else { buffers };
    }
    add(parameters, directions, -op.lr, parameters)
}

fn has_sgd_operators() -> bool {
    static FOUND: LazyLock<bool> = LazyLock::new(|| {
        let is_needed =
            |binding: &&&dyn Binding| ["aclnnForeachAddListV2", "aclnnForeachMulScalarV2"].contains(&binding.name());
        BINDINGS.iter().filter(is_needed).all(|binding| binding.is_present())
    });
    *FOUND
}
