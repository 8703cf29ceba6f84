//! The step of SGD in one pass.

use super::pass::{flushed, slope, update};
use crate::base::DeviceType;
use crate::cpu::iterate::with_real;
use crate::dispatch::register;
use crate::ops::structs::SgdStep;

pub(super) fn register_kernels() {
    register(DeviceType::Cpu, |op: &SgdStep, call| {
        with_real!(call.input(0).dtype, C => {
            let (slope, nesterov) = (slope!(C, op.maximize, op.weight_decay), op.nesterov);
            let [lr, momentum, intake] = [op.lr, op.momentum, 1.0 - op.dampening].map(|setting| setting as C);
            if op.momentum == 0.0 {
                return update::<C, 1>(call, 2, move |[weight], grad| [weight - lr * slope(weight, grad)]);
            }
            update::<C, 2>(call, 4, move |[weight, velocity], grad| {
                let grad = slope(weight, grad);
                let velocity = flushed!(C, momentum * velocity + intake * grad);
                [weight - lr * if nesterov { grad + momentum * velocity } else { velocity }, velocity]
            })
        })
    });
}
