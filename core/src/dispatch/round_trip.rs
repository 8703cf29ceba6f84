//! Running a card's op on the CPU, in place of its kernel or to check it.

use super::launch;
use super::locked::Outputs;
use super::op::AnyOp;
use super::transfer::{copy_span, transferred};
use crate::base::{DType, Device, Result, Tolerance, bail, ensure};
use crate::storage::card_of;
use crate::tensor::{Tensor, TensorData};

/// Host copies with the same strides. No kernel runs on the card for this.
pub(super) fn mirror(inputs: &[TensorData]) -> Result<Vec<TensorData>> {
    inputs.iter().map(|input| transferred(input, Device::CPU, false)).collect()
}

fn on_host(op: &dyn AnyOp, host_inputs: &[TensorData], written: usize) -> Result<Outputs> {
    if written == 0 {
        return launch::functional(op, host_inputs, &op.infer_outputs(host_inputs)?, Device::CPU);
    }
    launch::in_place(op, host_inputs, written, Device::CPU)?;
    Ok(host_inputs[..written].iter().cloned().collect())
}

pub(super) fn functional(op: &dyn AnyOp, inputs: &[TensorData], device: Device) -> Result<Outputs> {
    on_host(op, &mirror(inputs)?, 0)?.iter().map(|output| transferred(output, device, false)).collect()
}

pub(super) fn in_place(op: &dyn AnyOp, inputs: &[TensorData], written: usize) -> Result<()> {
    let results = on_host(op, &mirror(inputs)?, written)?;
    results.iter().zip(inputs).try_for_each(|(result, destination)| copy_span(result, destination, false))
}

/// Fails if a kernel's `outputs` differ from what the CPU computes from copies of its inputs.
pub(super) fn check(op: &dyn AnyOp, host_inputs: &[TensorData], written: usize, outputs: &[TensorData]) -> Result<()> {
    for (got, want) in outputs.iter().zip(on_host(op, host_inputs, written)?) {
        let (device, dtype, shape) = (got.device(), got.dtype, got.shape());
        ensure!(shape == want.shape(), Backend, "{device} gives shape {shape} where the CPU gives {}", want.shape());
        let (got, want) = (Tensor::new(transferred(got, Device::CPU, false)?, None), Tensor::new(want, None));
        let precision = card_of(device).map_or(dtype, |(backend, card)| backend.precision(op.name(), card, dtype));
        if let Some((element, got, want)) = first_difference(&got, &want, precision)? {
            let inputs: Vec<String> =
                host_inputs.iter().map(|data| format!("{} {}", data.dtype, data.shape())).collect();
            bail!(
                Backend,
                "{device} diverges from the CPU at element {element} of a {dtype} result of shape {shape}: \
                 {got} against {want} (inputs: {})",
                inputs.join(", ")
            );
        }
    }
    Ok(())
}

fn first_difference(got: &Tensor, want: &Tensor, precision: DType) -> Result<Option<(usize, String, String)>> {
    fn describe<T: ToString>(at: Option<usize>, got: &[T], want: &[T]) -> Option<(usize, String, String)> {
        at.map(|at| (at, got[at].to_string(), want[at].to_string()))
    }
    // A user's sums are long, and a card takes them in another order.
    let (of_element, of_largest) = match precision {
        DType::Float64 | DType::Complex128 => (1e-9, 1e-10),
        DType::Float32 | DType::Complex64 => (1e-3, 1e-4),
        DType::Float16 => (1e-2, 2e-3),
        DType::BFloat16 => (4e-2, 1.6e-2),
        DType::Bool | DType::UInt8 | DType::Int8 | DType::Int16 | DType::Int32 | DType::Int64 => {
            let (got, want) = (got.to_vec::<i64>()?, want.to_vec::<i64>()?);
            return Ok(describe(got.iter().zip(&want).position(|(got, want)| got != want), &got, &want));
        }
    };
    // Where a whole result cancels, what is left is rounding noise, which would stop a sound script.
    let tolerance = Tolerance { of_element, of_largest, floor: 1e-3 * of_largest };
    let (got, want) = (got.to_vec::<f64>()?, want.to_vec::<f64>()?);
    Ok(describe(tolerance.first_excess(&got, &want), &got, &want))
}
