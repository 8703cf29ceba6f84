//! The Autograd key of an in-place call: overlap rules, version counts and the destination's new history.

use super::call::{Operands, call_one, save};
use super::op::AnyOp;
use super::{Derivative, Needs, Op, complex, launch, mixed_devices};
use crate::base::{DType, Result, Shape, ensure, named};
use crate::tensor::{Edge, Tensor, TensorData, is_grad_enabled};

/// Runs an op whose one output overwrites its first input, and returns that tensor.
#[inline]
pub fn call_in_place<O: Op>(op: &O, inputs: &[&Tensor]) -> Result<Tensor> {
    named(O::NAME, || write(op, inputs, 1))?;
    Ok(inputs[0].clone())
}

/// Runs an op that updates its first `written` inputs, as an optimizer's step does. It must not be recorded.
pub fn call_updating<O: Op>(op: &O, inputs: &[&Tensor], written: usize) -> Result<()> {
    named(O::NAME, || write(op, inputs, written))
}

/// The in-place form of any function of `inputs`: its result is copied over the first of them.
pub fn overwrite_with(inputs: &[&Tensor], function: impl FnOnce(&[&Tensor]) -> Result<Tensor>) -> Result<Tensor> {
    let destination = inputs[0].snapshot();
    let recording = is_grad_enabled() && inputs.iter().any(|input| input.requires_grad());
    // The function's backward may save its inputs, which the write is about to change.
    let preserve = |input: &&Tensor| match recording && input.snapshot().shares_storage(&destination) {
        true => input.copy(),
        false => Ok((*input).clone()),
    };
    let preserved = inputs.iter().map(preserve).collect::<Result<Vec<_>>>()?;
    let result = function(&preserved.iter().collect::<Vec<_>>())?;
    check_fits(&result.shape(), result.dtype(), &destination)?;
    inputs[0].copy_(&result)
}

fn write(op: &dyn AnyOp, tensors: &[&Tensor], written: usize) -> Result<()> {
    let _exact = super::autocast::suspend();
    let mut operands = Operands::default();
    let Some(device) = operands.gather(tensors) else {
        return mixed_devices::move_and_call(op, tensors, written, |tensors| write(op, tensors, written));
    };
    if complex::is_among(&operands.data) && complex::is_composite(op, &operands.data)? {
        if complex::has_in_place_form(op)? {
            return complex::write(op, &operands.data);
        }
        return overwrite_with(tensors, |inputs| call_one(op, inputs)).map(drop);
    }
    let inferred = op.infer_outputs(&operands.data)?;
    let mut same_dtypes = true;
    for (output, destination) in inferred.0.iter().zip(&operands.data) {
        check_fits(&output.layout.shape, output.dtype, destination)?;
        same_dtypes &= output.dtype == destination.dtype;
    }
    for position in 0..written {
        check_overlap(&operands.data[position], &operands.data[position + 1..])?;
    }
    let recording = operands.need_grad() && operands.data[0].dtype.is_inexact();
    ensure!(written == 1 || !recording, Autograd, "it cannot be recorded; call it under no_grad");
    let base = if is_grad_enabled() { tensors[0].check_writable(recording)? } else { None };

    let saves = match recording.then(|| op.derivative_for(Needs(&operands.links))) {
        None if same_dtypes => None,
        Some(Derivative::Formula(saves)) if same_dtypes => Some(saves),
        _ => return overwrite_with(tensors, |inputs| call_one(op, inputs)).map(drop),
    };
    let Operands { data: inputs, links } = &mut operands;
    for position in written..inputs.len() {
        if inputs[..written].iter().any(|destination| destination.shares_storage(&inputs[position])) {
            inputs[position] = private_copy(&inputs[position])?;
        }
    }
    let original = saves.filter(|saves| saves.has_input(0)).map(|_| private_copy(&inputs[0])).transpose()?;

    // Counted first, because a kernel that fails may have written some elements.
    inputs[..written].iter().for_each(TensorData::bump_version);
    launch::in_place(op, inputs, written, device)?;

    let Some(saves) = saves else { return Ok(()) };
    let destination = inputs[0].clone();
    if let Some(original) = original {
        inputs[0] = original;
    }
    if base.is_some() && !op.reads_destination() {
        // The base gets its gradient past the view, so zeros through the view would only cost time.
        links[0].edge = None;
    }
    let node = op.to_node(std::mem::take(links), save(saves, inputs, std::slice::from_ref(&destination)));
    tensors[0].rewrite_history(Edge { node, output: 0 }, base);
    Ok(())
}

fn private_copy(data: &TensorData) -> Result<TensorData> {
    Ok(Tensor::new(data.clone(), None).copy()?.snapshot())
}

fn check_fits(shape: &Shape, dtype: DType, destination: &TensorData) -> Result<()> {
    let (own_shape, own_dtype) = (destination.shape(), destination.dtype);
    ensure!(shape == own_shape, Shape, "a result of shape {shape} cannot be written in place into shape {own_shape}");
    ensure!(dtype.can_cast(own_dtype), DType, "a {dtype} result cannot be written in place into a {own_dtype} tensor");
    Ok(())
}

/// Refuses what PyTorch refuses: a destination that repeats elements, or that an input partly covers.
fn check_overlap(destination: &TensorData, others: &[TensorData]) -> Result<()> {
    let layout = &destination.layout;
    ensure!(
        !layout.is_expanded(),
        Argument,
        "the destination shows one element in several places, as after expand(); write to a clone() of it"
    );
    for other in others.iter().filter(|other| other.shares_storage(destination)).map(TensorData::layout) {
        let (span, other_span) = (layout.span(), other.span());
        let disjoint = span.end <= other_span.start || other_span.end <= span.start;
        ensure!(
            disjoint || !layout.is_dense() || !other.is_dense() || (span == other_span && layout.steps_like(other)),
            Argument,
            "an input partly overlaps the destination in memory; clone() the input first"
        );
    }
    Ok(())
}
