//! Operands that are not all on one device.

use super::ToOptions;
use super::op::AnyOp;
use crate::base::{Device, DeviceType, Result, error};
use crate::tensor::Tensor;

/// Makes the call with its 0-dim CPU operands moved to the others' device, or refuses it.
///
/// The first `written` operands are destinations, which stay where they are.
#[cold]
pub(super) fn move_and_call<T>(
    op: &dyn AnyOp,
    tensors: &[&Tensor],
    written: usize,
    call: impl FnOnce(&[&Tensor]) -> Result<T>,
) -> Result<T> {
    let follows = |position: usize, tensor: &Tensor| {
        op.takes_host_scalars()
            && position >= written
            && tensor.dim() == 0
            && tensor.device().device_type() == DeviceType::Cpu
    };
    let operands = || tensors.iter().copied().enumerate();
    let mut fixed =
        operands().filter(|&(position, tensor)| !follows(position, tensor)).map(|(_, tensor)| tensor.device());
    let device = fixed.next().unwrap_or(Device::CPU);
    if let Some(other) = fixed.find(|&other| !device.mixes_with(other)) {
        return Err(
            error!(Device, "operands are on different devices, {device} and {other}; move one with to()").rising()
        );
    }
    let moved = operands().map(|(position, tensor)| match follows(position, tensor) {
        true => tensor.to(ToOptions::from(device).non_blocking(true)),
        false => Ok(tensor.clone()),
    });
    call(&moved.collect::<Result<Vec<_>>>()?.iter().collect::<Vec<_>>())
}
