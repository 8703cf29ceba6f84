//! The step of Adam in one pass.

use super::pass::{flushed, slope, update};
use crate::base::DeviceType;
use crate::cpu::iterate::with_real;
use crate::dispatch::register;
use crate::ops::structs::AdamStep;

pub(super) fn register_kernels() {
    register(DeviceType::Cpu, |op: &AdamStep, call| {
        with_real!(call.input(0).dtype, C => {
            let ((shrink, penalty), (step_size, root_scale)) = (op.decay(), op.corrections());
            let [shrink, step_size, root_scale, eps, intake, beta2, square_intake] =
                [shrink, step_size, root_scale, op.eps, 1.0 - op.beta1, op.beta2, 1.0 - op.beta2].map(|x| x as C);
            let slope = slope!(C, op.maximize, penalty);
            let averages = move |mean: C, square: C, grad: C| {
                (flushed!(C, mean + intake * (grad - mean)), beta2 * square + square_intake * grad * grad)
            };
            let moved =
                move |weight: C, mean: C, square: C| shrink * weight - step_size * mean / (square.sqrt() * root_scale + eps);
            if !op.amsgrad {
                return update::<C, 3>(call, 8, move |[weight, mean, square], grad| {
                    let (mean, square) = averages(mean, square, slope(weight, grad));
                    [moved(weight, mean, square), mean, square]
                });
            }
            update::<C, 4>(call, 10, move |[weight, mean, square, peak], grad| {
                let (mean, square) = averages(mean, square, slope(weight, grad));
                let peak = if square > peak || square.is_nan() { square } else { peak };
                [moved(weight, mean, peak), mean, square, peak]
            })
        })
    });
}
