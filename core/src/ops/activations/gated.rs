//! The gated activation of Llama's kin.

use smallvec::smallvec;

use super::curve::Curve;
use super::smooth::Silu;
use crate::base::{Result, Shape, ensure, named};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call, decomposed};
use crate::ops::operand::require_float;
use crate::ops::public::stack;
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// `silu(input 0) * input 1`, of one shape and dtype.
#[derive(Clone)]
pub struct SwiGlu;

/// From the gradient and the inputs of [`SwiGlu`] to the inputs' gradients, stacked along a new first dimension.
#[derive(Clone)]
pub struct SwiGluBackward;

impl Op for SwiGlu {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        require_float(inputs[0].dtype)?;
        Ok(Output::new(inputs[0].shape().clone(), inputs[0].dtype).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let both = call(&SwiGluBackward, &[step.grad()?, &step.input(0)?, &step.input(1)?])?;
        Ok(smallvec![step.if_needed(0, || both.select(0, 0))?, step.if_needed(1, || both.select(0, 1))?])
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        decomposed(inputs[0].silu()?.mul(inputs[1])?.contiguous()?)
    }
}

impl Op for SwiGluBackward {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let shape: Shape = [2].into_iter().chain(inputs[1].shape().iter().copied()).collect();
        Ok(Output::new(shape, inputs[1].dtype).into())
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (grad, gate, up) = (inputs[0].to_wide()?, inputs[1].to_wide()?, inputs[2].to_wide()?);
        let grads = [Silu {}.gradient(&grad.mul(up)?, &gate)?, grad.mul(gate.silu()?)?];
        decomposed(stack(&grads, 0)?.to_dtype(inputs[1].dtype())?)
    }
}

/// `silu(gate) * up` in one pass, which keeps only its inputs for the gradient. They have one shape and dtype.
pub fn swiglu(gate: &Tensor, up: &Tensor) -> Result<Tensor> {
    named("swiglu", || {
        let ((ours, shape), (theirs, other)) = ((gate.dtype(), gate.shape()), (up.dtype(), up.shape()));
        ensure!(shape == other, Shape, "gate and up must have one shape, not {shape} and {other}");
        ensure!(ours == theirs, DType, "gate and up must have one dtype, not {ours} and {theirs}");
        call(&SwiGlu, &[gate, up])
    })
}

family! {
    ops: [SwiGlu = "swiglu", SwiGluBackward = "swiglu_backward"];

    /// `silu(gate) * up` in one pass, for tensors of one shape and dtype. PyTorch has no such function.
    /// >>> F.swiglu(torch.tensor([-1.0, 2.0]), torch.tensor([3.0, 3.0]))
    [F] fn swiglu(gate: Tensor, up: Tensor) => swiglu(&gate, &up);
}
