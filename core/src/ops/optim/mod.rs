//! Optimizer steps, each of which updates a parameter and its state in one pass.

pub(crate) mod adam;
pub(crate) mod foreach;
pub(crate) mod sgd;

use crate::base::{Result, ensure};
use crate::dispatch::{Inferred, Output};
use crate::ops::operand::require_float;
use crate::signature::Family;
use crate::tensor::{Tensor, TensorData};

pub(super) static FAMILIES: &[&Family] = &[&adam::FAMILY, &foreach::FAMILY, &sgd::FAMILY];

pub(super) mod structs {
    pub use super::adam::AdamStep;
    pub use super::foreach::{ForeachMul, ForeachNorm, ForeachSgd, ForeachUnscale, ForeachZero};
    pub use super::sgd::SgdStep;
}

/// A step's inputs are the parameter, `buffers` tensors of state and the gradient. It writes all but the last.
fn infer_step(inputs: &[TensorData], buffers: usize) -> Result<Inferred> {
    ensure!(inputs.len() == buffers + 2, Argument, "it needs {buffers} tensors of state, not {}", inputs.len() - 2);
    let (shape, dtype) = (inputs[0].shape(), inputs[0].dtype);
    require_float(dtype)?;
    for other in &inputs[1..] {
        ensure!(
            other.dtype == dtype && other.shape() == shape,
            Shape,
            "a {dtype} parameter of shape {shape} has {} state or gradient of shape {}; make the optimizer after \
             converting the model",
            other.dtype,
            other.shape()
        );
    }
    Ok(inputs[..=buffers].iter().map(|written| Output::like(written).constant()).collect())
}

/// The gradient to descend along, with the L2 penalty's.
pub(crate) fn descent(parameter: &Tensor, grad: &Tensor, weight_decay: f64, maximize: bool) -> Result<Tensor> {
    let grad = if maximize { grad.neg()? } else { grad.clone() };
    if weight_decay == 0.0 { Ok(grad) } else { grad.add_scaled(parameter, weight_decay) }
}

/// Writes a step's results. They are all computed first, so that a step that runs out of memory changes nothing.
pub(crate) fn commit<'a>(changes: impl IntoIterator<Item = (&'a Tensor, Tensor)>) -> Result<()> {
    changes.into_iter().try_for_each(|(destination, value)| destination.copy_(&value).map(drop))
}
