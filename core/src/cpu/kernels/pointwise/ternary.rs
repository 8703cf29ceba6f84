//! Kernels for element-wise ops on three operands.

use super::each::{pointwise, sources};
use crate::base::Representation;
use crate::cpu::iterate::{Source, with_compute, with_real};
use crate::cpu::register;
use crate::ops::structs::{Addcdiv, Addcmul, Lerp};

pub(super) fn register_kernels() {
    register(|op: &Lerp, call| {
        let (dtype, [start, end]) = (call.input(0).dtype, sources(call));
        let weight = op.weight.map_or_else(|| call.input(2).into(), |weight| Source::Number(weight.into()));
        with_real!(dtype, C => pointwise(call, [start, end, weight], 1, |[start, end, weight]: [C; 3]| {
            if weight.abs() < 0.5 { start + weight * (end - start) } else { end + (weight - 1.0) * (end - start) }
        }))
    });
    register(|op: &Addcmul, call| {
        let (dtype, inputs) = (call.input(0).dtype, sources(call));
        with_compute!(dtype, C => {
            let value = C::from_scalar(op.value);
            pointwise(call, inputs, 1, |[x, a, b]: [C; 3]| x + value * a * b)
        }, integers => {
            let value = op.value.to_i64();
            pointwise(call, inputs, 1, |[x, a, b]: [i64; 3]| x.wrapping_add(value.wrapping_mul(a).wrapping_mul(b)))
        })
    });
    register(|op: &Addcdiv, call| {
        let (dtype, inputs) = (call.input(0).dtype, sources(call));
        with_real!(dtype, C => {
            let value = C::from_scalar(op.value);
            pointwise(call, inputs, 1, |[x, a, b]: [C; 3]| x + value * a / b)
        })
    });
}
