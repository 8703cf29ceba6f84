//! What functions that are made of other ops share.

use super::operand::{Operand, common_dtype, require_real};
use crate::base::{DeviceType, Result, bail};
use crate::tensor::Tensor;

/// Runs `compute` in the operands' common floating-point dtype, or in float32 if that is narrower, and rounds once.
pub(crate) fn in_float<const N: usize>(
    operands: [&Tensor; N],
    compute: impl FnOnce(&[Tensor; N]) -> Result<Tensor>,
) -> Result<Tensor> {
    let dtype = common_dtype(&operands.map(Operand::from).each_ref()).or_float();
    require_real(dtype)?;
    let mut wide = operands.map(Tensor::clone);
    for operand in &mut wide {
        *operand = operand.to_dtype(dtype.widened())?;
    }
    compute(&wide)?.to_dtype(dtype)
}

/// As `in_float`, but operands that are all integers stay so, and wrap around as they do in PyTorch's own composites.
pub(crate) fn with_wide_floats<const N: usize>(
    operands: [&Tensor; N],
    compute: impl FnOnce(&[Tensor; N]) -> Result<Tensor>,
) -> Result<Tensor> {
    if operands.iter().any(|operand| operand.dtype().is_inexact()) {
        return in_float(operands, compute);
    }
    compute(&operands.map(Tensor::clone))
}

/// Both as tensors of their common dtype.
pub(crate) fn promoted(left: &Operand<'_>, right: &Operand<'_>) -> Result<[Tensor; 2]> {
    let Some(model) = left.tensor().or(right.tensor()) else { bail!(Argument, "one operand must be a tensor") };
    let (dtype, device) = (common_dtype(&[left, right]), model.device());
    Ok([left.to_tensor(dtype, device)?, right.to_tensor(dtype, device)?])
}

/// For a function that autocast runs in float32 on the CPU alone.
pub(crate) fn autocast_float32_on_cpu(input: &Tensor) -> Result<Tensor> {
    if input.device().device_type() == DeviceType::Cpu { input.autocast_float32() } else { Ok(input.clone()) }
}

/// Whether a tensor can be read, as one on meta cannot.
pub(crate) fn has_values(tensor: &Tensor) -> bool {
    tensor.device().device_type() != DeviceType::Meta
}

/// Whether any element is true, which waits for a card. On meta none is.
pub(crate) fn holds_anywhere(condition: &Tensor) -> Result<bool> {
    Ok(has_values(condition) && condition.any()?.item::<bool>()?)
}
