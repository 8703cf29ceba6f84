//! Kernels for the basic functions of one element.

use super::each::*;
use crate::base::DType;
use crate::cpu::iterate::Compute;
use crate::cpu::register;
use crate::ops::structs::*;

pub(super) fn register_kernels() {
    pointwise_kernels! {
        Neg: |x| -x, integers: x.wrapping_neg();
        Abs: |x| x.abs(), integers: x.wrapping_abs();
        Sign: |x| C::truth(x > 0.0) - C::truth(x < 0.0), integers: x.signum();
        Sqrt: |x| x.sqrt();
        Rsqrt: |x| x.sqrt().recip();
        Reciprocal: |x| x.recip();
    }
    slice_kernels! {
        Exp: exp;
        Log: log;
    }
    register(|_: &BitwiseNot, call| {
        let bits = if call.input(0).dtype == DType::Bool { 1 } else { -1 };
        pointwise(call, sources(call), 1, |[x]: [i64; 1]| x ^ bits)
    });
}
