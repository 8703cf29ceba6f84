//! The ops on lists of tensors.

use super::{any, state};
use crate::base::Result;
use crate::dispatch::{Op, call, call_updating};
use crate::ops::structs::{ForeachMul, ForeachNorm, ForeachSgd, ForeachUnscale, ForeachZero, SgdStep};
use crate::samples::argument::x;
use crate::samples::sample::samples;
use crate::signature::family;
use crate::tensor::Tensor;

/// What an op makes of copies of `written`.
fn on_copies(op: &impl Op, written: &[Tensor], read: &[Tensor]) -> Result<Vec<Tensor>> {
    let copies = written.iter().map(|tensor| tensor.detach().copy()).collect::<Result<Vec<_>>>()?;
    call_updating(op, &copies.iter().chain(read).collect::<Vec<_>>(), copies.len())?;
    Ok(copies)
}

family! {
    /// Each tensor's norm.
    [optim] fn foreach_norm(tensors: Vec<Tensor>, order: f64)
        => call(&ForeachNorm { order }, &tensors.iter().collect::<Vec<_>>());
    /// The tensors times a factor.
    [optim] fn foreach_mul(tensors: Vec<Tensor>, factor: Tensor) => on_copies(&ForeachMul, &tensors, &[factor]);
    /// Zeros like the tensors.
    [optim] fn foreach_zero(tensors: Vec<Tensor>) => on_copies(&ForeachZero, &tensors, &[]);
    /// The tensors times a factor, and then whether one was not finite.
    [optim] fn foreach_unscale(tensors: Vec<Tensor>) => {
        let found = tensors[0].float()?.new_zeros(())?;
        on_copies(&ForeachUnscale, &[tensors, vec![found.clone()]].concat(), &[found.add(0.25)?])
    };
    /// The parameters and their momentum buffers, if they have any, after the step.
    [optim] fn foreach_sgd(
        parameters: Vec<Tensor>, buffers: Vec<Tensor>, grads: Vec<Tensor>;
        dampening: f64 = 0, weight_decay: f64 = 0, nesterov: bool = false,
    ) => {
        let momentum = if buffers.is_empty() { 0.0 } else { 0.75 };
        let op = ForeachSgd(SgdStep { lr: 0.25, momentum, dampening, weight_decay, nesterov, maximize: false });
        on_copies(&op, &[parameters, buffers].concat(), &grads)
    };
}

samples! {
    optim.foreach_norm([any(), x([5]).fixed()], 2);
    optim.foreach_norm([any(), x([5]).fixed()], 1);
    optim.foreach_norm([any(), x([5]).fixed()], 3);
    optim.foreach_mul([any(), x([5]).fixed()], x([]).fixed());
    optim.foreach_zero([any(), x([5]).fixed()]);
    optim.foreach_unscale([any(), x([5]).fixed()]);
    optim.foreach_sgd(state(2), state(0), state(2); weight_decay = 0.5);
    optim.foreach_sgd(state(2), state(2), state(2); dampening = 0.25);
    optim.foreach_sgd(state(2), state(2), state(2); nesterov = true, weight_decay = 0.5);
}
