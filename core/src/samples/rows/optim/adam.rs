//! One step of Adam.

use super::{any, on_copies, state};
use crate::ops::structs::AdamStep;
use crate::samples::sample::samples;
use crate::signature::family;
use crate::tensor::Tensor;

family! {
    /// The parameter and the two or three moments after the step.
    [optim] fn adam_step(
        parameter: Tensor, moments: Vec<Tensor>, grad: Tensor;
        step: f64 = 1, weight_decay: f64 = 0, decoupled: bool = false, maximize: bool = false,
    ) => {
        let (lr, beta1, beta2, eps, amsgrad) = (0.25, 0.75, 0.875, 1e-3, moments.len() > 2);
        let op = AdamStep { step, lr, beta1, beta2, eps, weight_decay, decoupled, amsgrad, maximize };
        on_copies(&op, &parameter, &moments, &grad)
    };
}

samples! {
    optim.adam_step(any(), state(2), any());
    optim.adam_step(any(), state(2), any(); step = 3, weight_decay = 0.5, maximize = true);
    optim.adam_step(any(), state(2), any(); step = 2, weight_decay = 0.5, decoupled = true);
    optim.adam_step(any(), state(3), any(); step = 4, weight_decay = 0.5, decoupled = true, maximize = true);
}
