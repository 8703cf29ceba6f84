//! The backend key: a device's kernel, or else the op's decomposition, or else the CPU.

use super::locked::{Outputs, with_locks};
use super::op::AnyOp;
use super::{Inferred, Outcome, Tensors, complex, profile, round_trip};
use crate::base::{Device, DeviceType, Error, Result, ensure, error};
use crate::storage::card_of;
use crate::tensor::{Tensor, TensorData};

/// Computes an op's outputs in fresh memory.
#[inline]
pub(super) fn functional(
    op: &dyn AnyOp,
    inputs: &[TensorData],
    inferred: &Inferred,
    device: Device,
) -> Result<Outputs> {
    if complex::is_among(inputs) {
        return Ok(Outputs::from_buf([unaliased(&complex::compute(op, inputs)?, inputs)?]));
    }
    let known_shapes = !inferred.0.is_empty();
    let is_meta = device.device_type() == DeviceType::Meta;
    ensure!(known_shapes || !is_meta, Unsupported, "its result's shape depends on values, which meta tensors lack");
    let nothing_to_compute = is_meta || (known_shapes && inferred.0.iter().all(|output| output.layout.numel() == 0));
    if nothing_to_compute || op.has_kernel(device.device_type()) {
        let mut outputs = Outputs::new();
        for output in &inferred.0 {
            outputs.push(TensorData::allocate(output.layout.clone(), output.dtype, device)?);
        }
        if nothing_to_compute || run_kernel(op, inputs, 0, &mut outputs, device)? == Outcome::Done {
            return Ok(outputs);
        }
    }
    match decompose(op, inputs)? {
        Some(results) => results.iter().map(|result| unaliased(result, inputs)).collect(),
        None if falls_back(op, device) => round_trip::functional(op, inputs, device),
        None => Err(no_kernel(inputs, device)),
    }
}

/// Overwrites the first `written` inputs with an op's outputs.
#[inline]
pub(super) fn in_place(op: &dyn AnyOp, inputs: &[TensorData], written: usize, device: Device) -> Result<()> {
    if complex::is_among(inputs) {
        return complex::write(op, inputs);
    }
    let destinations = &inputs[..written];
    if device.device_type() == DeviceType::Meta || destinations.iter().all(|data| data.layout.numel() == 0) {
        return Ok(());
    }
    let share_memory = (1..written).any(|later| inputs[..later].iter().any(|data| data.shares_storage(&inputs[later])));
    if !share_memory && run_kernel(op, inputs, written, &mut Outputs::new(), device)? == Outcome::Done {
        return Ok(());
    }
    let tensors = detached(inputs);
    let operands: Vec<&Tensor> = tensors.iter().collect();
    if op.in_place_decomposition(&operands)? {
        return Ok(());
    }
    match op.decomposition(&operands)? {
        Some(results) => tensors.iter().zip(&results).try_for_each(|(tensor, result)| tensor.copy_(result).map(drop)),
        None if falls_back(op, device) => round_trip::in_place(op, inputs, written),
        None => Err(no_kernel(inputs, device)),
    }
}

#[inline]
fn run_kernel(
    op: &dyn AnyOp,
    inputs: &[TensorData],
    written: usize,
    fresh: &mut Outputs,
    device: Device,
) -> Result<Outcome> {
    let checked = card_of(device).is_some_and(|(backend, _)| backend.checks_against_cpu() && !op.is_random());
    let host_inputs = if checked { Some(round_trip::mirror(inputs)?) } else { None };
    let start = profile::start(device)?;
    let outcome = with_locks(inputs, written, fresh, device, |call| op.run_kernel(call))?;
    if let Some(start) = start {
        profile::record(op.name(), device, start, fresh.iter().map(|data| data.storage.bytes()).sum(), outcome)?;
    }
    if let (Some(host_inputs), Outcome::Done) = (host_inputs, outcome) {
        round_trip::check(op, &host_inputs, written, if written > 0 { &inputs[..written] } else { fresh })?;
    }
    Ok(outcome)
}

/// Tensors without history, so that nothing done to them is recorded.
pub(super) fn detached(inputs: &[TensorData]) -> Tensors {
    inputs.iter().map(|data| Tensor::new(data.clone(), None)).collect()
}

fn decompose(op: &dyn AnyOp, inputs: &[TensorData]) -> Result<Option<Tensors>> {
    let tensors = detached(inputs);
    op.decomposition(&tensors.iter().collect::<smallvec::SmallVec<[&Tensor; 4]>>())
}

/// A decomposition may end in a view of an input, or an expanded one, where a kernel gives fresh memory.
fn unaliased(result: &Tensor, inputs: &[TensorData]) -> Result<TensorData> {
    let data = result.snapshot();
    let aliased = data.layout.is_expanded() || inputs.iter().any(|input| input.shares_storage(&data));
    Ok(if aliased { result.copy()?.snapshot() } else { data })
}

fn falls_back(op: &dyn AnyOp, device: Device) -> bool {
    card_of(device).is_some_and(|(backend, card)| backend.falls_back_to_cpu(op.name(), card))
}

#[cold]
fn no_kernel(inputs: &[TensorData], device: Device) -> Error {
    let operands: Vec<String> = inputs.iter().map(|input| format!("{} {}", input.dtype, input.shape())).collect();
    let remedy = card_of(device).map(|(backend, card)| {
        format!(" ({}); MINDTORCH_NPU_FALLBACK=cpu runs such operations on the CPU", backend.describe(card))
    });
    let lacks_feature = !cfg!(feature = "linalg") && device.device_type() == DeviceType::Cpu;
    let remedy = remedy.or(lacks_feature.then(|| "; factorisations need the feature `linalg`".to_owned()));
    error!(Unsupported, "no kernel for {} on {device}{}", operands.join(", "), remedy.unwrap_or_default()).rising()
}
