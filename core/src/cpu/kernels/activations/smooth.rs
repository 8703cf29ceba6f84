//! Kernels for the smooth activations.

use fearless_simd::prelude::*;

use super::curve::{CHUNK, at_most, combine, staged};
use crate::base::Scalar;
use crate::cpu::iterate::{Compute, map, with_real};
use crate::cpu::kernels::pointwise::each::{TRANSCENDENTAL, sources};
use crate::cpu::register;
use crate::cpu::simd::vector::update;
use crate::cpu::simd::{Real, with_simd};
use crate::ops::activations::smooth::{GELU_CUBIC, GELU_LINEAR, NORMAL_PEAK};
use crate::ops::structs::{Activation, ActivationBackward, Elu, Gelu, LogSigmoid, Mish, Silu, Softplus};

/// From here on `tanh(softplus(x))` is 1 in every dtype.
const MISH_SATURATES: f64 = 20.0;

/// `ln(1 + exp(x))`. It corrects for the rounding of the sum, which would lose a small exponential.
fn softplus<C: Real>(src: &[C], dst: &mut [C]) {
    let mut space = [[C::ZERO; CHUNK]; 2];
    let [decay, logarithm] = space.each_mut().map(|buffer| &mut buffer[..dst.len()]);
    combine(dst, [src], |[x]| if x > C::ZERO { -x } else { x });
    C::exp(dst, decay);
    combine(dst, [decay], |[decay]| C::ONE + decay);
    C::log(dst, logarithm);
    combine(dst, [src, decay, logarithm], |[x, decay, logarithm]| {
        let sum = C::ONE + decay;
        logarithm + (decay - (sum - C::ONE)) / sum + if x > C::ZERO { x } else { C::ZERO }
    });
}

/// `exp(x) - 1` for `x <= 0`, by way of `tanh(x / 2)`, in which nothing cancels.
#[inline(always)]
fn expm1_from_tanh<C: Real>(tanh: C) -> C {
    (tanh + tanh) / (C::ONE - tanh)
}

/// `tanh(softplus(x))`, from `exp(x)`.
#[inline(always)]
fn mish_gate<C: Real>(growth: C) -> C {
    let two = C::ONE + C::ONE;
    let excess = growth * (growth + two);
    excess / (excess + two)
}

#[inline(always)]
fn constant<C: Compute>(value: f64) -> C {
    C::from_scalar(Scalar::Float(value))
}

/// GELU is in every transformer, so it gets a single pass.
#[inline(always)]
fn gelu<S: Simd, C: Real + Compute>(simd: S, x: &[C], results: &mut [C]) {
    update::<S, C::Native<S>, 1>(
        simd,
        [x],
        results,
        #[inline(always)]
        |_, [x]| x * C::normal_vectors::<S>(x).0,
    );
}

#[inline(always)]
fn gelu_backward<S: Simd, C: Real + Compute>(simd: S, inputs: [&[C]; 2], results: &mut [C]) {
    update::<S, C::Native<S>, 2>(
        simd,
        inputs,
        results,
        #[inline(always)]
        |_, [grad, x]| {
            let (share, bell) = C::normal_vectors::<S>(x);
            grad * x.mul_add(bell * constant::<C>(NORMAL_PEAK), share)
        },
    );
}

fn register_gelu() {
    register(|op: &Activation<Gelu>, call| match op.0.tanh {
        false => with_real!(call.input(0).dtype, C => {
            let inputs = sources(call);
            map::<C, 1>(call.output().into(), inputs, TRANSCENDENTAL, &|block, [x]| with_simd!(simd => gelu(simd, x, block)))
        }),
        true => staged!(call, |x| [gate = Real::sigmoid[x * (GELU_LINEAR as C + GELU_CUBIC as C * x * x)]] x * gate),
    });
    register(|op: &ActivationBackward<Gelu>, call| match op.0.tanh {
        false => with_real!(call.input(0).dtype, C => {
            let inputs = sources(call);
            map::<C, 2>(call.output().into(), inputs, 2 * TRANSCENDENTAL, &|block, inputs| {
                with_simd!(simd => gelu_backward(simd, inputs, block));
            })
        }),
        true => staged!(call, |x, grad| [gate = Real::sigmoid[x * (GELU_LINEAR as C + GELU_CUBIC as C * x * x)]] {
            grad * (gate + gate * (1.0 - gate) * x * (GELU_LINEAR as C + 3.0 * GELU_CUBIC as C * x * x))
        }),
    });
}

pub(super) fn register_kernels() {
    register_gelu();
    register(|_: &Activation<Silu>, call| staged!(call, |x| [gate = Real::sigmoid[x]] x * gate));
    register(|_: &ActivationBackward<Silu>, call| {
        staged!(call, |x, grad| [gate = Real::sigmoid[x]] {
            grad * gate * (1.0 + x * (1.0 - gate))
        })
    });
    register(|&Activation(Elu { alpha, scale }): &Activation<Elu>, call| {
        staged!(call, |x| [tanh = Real::tanh[0.5 * x]] {
            let below = expm1_from_tanh::<C>(tanh) * alpha as C;
            (if x > 0.0 { x } else { below }) * scale as C
        })
    });
    register(|&ActivationBackward(Elu { alpha, scale }): &ActivationBackward<Elu>, call| {
        staged!(call, |x, grad| [growth = Real::exp[x]] {
            grad * scale as C * if x > 0.0 { 1.0 } else { growth * alpha as C }
        })
    });
    register(|_: &Activation<Mish>, call| {
        staged!(call, |x| [growth = Real::exp[at_most(x, MISH_SATURATES as C)]] {
            x * mish_gate::<C>(growth)
        })
    });
    register(|_: &ActivationBackward<Mish>, call| {
        staged!(call, |x, grad| [growth = Real::exp[at_most(x, MISH_SATURATES as C)]] {
            let gate = mish_gate::<C>(growth);
            grad * (gate + x * (growth / (1.0 + growth)) * (1.0 - gate * gate))
        })
    });
    register(|&Activation(Softplus { beta, threshold }): &Activation<Softplus>, call| {
        staged!(call, |x| [soft = softplus[x * beta as C]] {
            if x * beta as C > threshold as C { x } else { soft / beta as C }
        })
    });
    register(|&ActivationBackward(Softplus { beta, threshold }): &ActivationBackward<Softplus>, call| {
        staged!(call, |x, grad| [gate = Real::sigmoid[x * beta as C]] {
            if x * beta as C > threshold as C { grad } else { grad * gate }
        })
    });
    register(|_: &Activation<LogSigmoid>, call| staged!(call, |_x| [soft = softplus[-_x]] 0.0 - soft));
    register(|_: &ActivationBackward<LogSigmoid>, call| {
        staged!(call, |_x, grad| [gate = Real::sigmoid[-_x]] {
            grad * gate
        })
    });
}
