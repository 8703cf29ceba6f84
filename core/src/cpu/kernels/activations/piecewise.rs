//! Kernels for the activations that are made of lines and parabolas.

use super::curve::{CHUNK, at_most, combine, staged};
use crate::cpu::iterate::{map, with_real};
use crate::cpu::kernels::pointwise::each::{TRANSCENDENTAL, sources};
use crate::cpu::register;
use crate::cpu::simd::Real;
use crate::ops::structs::{Activation, ActivationBackward, Hardsigmoid, Hardswish, Hardtanh, LeakyRelu};

/// It keeps NaN.
#[inline(always)]
fn within<C: Real>(x: C, low: C, high: C) -> C {
    if x < low { low } else { at_most(x, high) }
}

pub(super) fn register_kernels() {
    register(|&Activation(LeakyRelu { slope }): &Activation<LeakyRelu>, call| {
        staged!(call, |x| [] {
            if x > 0.0 { x } else { x * slope as C }
        })
    });
    register(|&ActivationBackward(LeakyRelu { slope }): &ActivationBackward<LeakyRelu>, call| {
        staged!(call, |x, grad| [] {
            if x > 0.0 { grad } else { grad * slope as C }
        })
    });
    register(|&Activation(Hardtanh { low, high }): &Activation<Hardtanh>, call| {
        staged!(call, |x| [] {
            within(x, low as C, high as C)
        })
    });
    register(|&ActivationBackward(Hardtanh { low, high }): &ActivationBackward<Hardtanh>, call| {
        staged!(call, |x, grad| [] {
            if (x > low as C) & (x < high as C) { grad } else { 0.0 }
        })
    });
    register(|_: &Activation<Hardsigmoid>, call| staged!(call, |x| [] within(x + 3.0, 0.0, 6.0) / 6.0));
    register(|_: &ActivationBackward<Hardsigmoid>, call| {
        staged!(call, |x, grad| [] {
            if x.abs() < 3.0 { grad / 6.0 } else { 0.0 }
        })
    });
    register(|_: &Activation<Hardswish>, call| staged!(call, |x| [] x * within(x + 3.0, 0.0, 6.0) / 6.0));
    register(|_: &ActivationBackward<Hardswish>, call| {
        staged!(call, |x, grad| [] {
            if x <= -3.0 { 0.0 } else if x >= 3.0 { grad } else { grad * (x / 3.0 + 0.5) }
        })
    });
}
