//! The kernel for clamping between numbers.

use super::each::{pointwise, sources};
use crate::base::{Representation, Scalar};
use crate::cpu::iterate::with_compute;
use crate::cpu::register;
use crate::ops::structs::Clamp;

pub(super) fn register_kernels() {
    register(|op: &Clamp, call| {
        let (dtype, input) = (call.input(0).dtype, sources(call));
        with_compute!(dtype, C => {
            let min = C::from_scalar(op.min.unwrap_or(Scalar::Float(f64::NEG_INFINITY)));
            let max = C::from_scalar(op.max.unwrap_or(Scalar::Float(f64::INFINITY)));
            pointwise(call, input, 1, |[x]: [C; 1]| {
                let raised = if x < min || min.is_nan() { min } else { x };
                if raised > max || max.is_nan() { max } else { raised }
            })
        }, integers => {
            let (min, max) = (op.min.map_or(i64::MIN, Scalar::to_i64), op.max.map_or(i64::MAX, Scalar::to_i64));
            pointwise(call, input, 1, |[x]: [i64; 1]| x.max(min).min(max))
        })
    });
}
