//! One step of SGD.

use super::{any, on_copies, state};
use crate::ops::structs::SgdStep;
use crate::samples::sample::samples;
use crate::signature::family;
use crate::tensor::Tensor;

family! {
    /// The parameter and its momentum buffer, if it has one, after the step.
    [optim] fn sgd_step(
        parameter: Tensor, buffers: Vec<Tensor>, grad: Tensor;
        dampening: f64 = 0, weight_decay: f64 = 0, nesterov: bool = false, maximize: bool = false,
    ) => {
        let momentum = if buffers.is_empty() { 0.0 } else { 0.75 };
        let op = SgdStep { lr: 0.25, momentum, dampening, weight_decay, nesterov, maximize };
        on_copies(&op, &parameter, &buffers, &grad)
    };
}

samples! {
    optim.sgd_step(any(), state(0), any(); weight_decay = 0.5);
    optim.sgd_step(any(), state(1), any(); dampening = 0.25, maximize = true);
    optim.sgd_step(any(), state(1), any(); nesterov = true, weight_decay = 0.5);
}
