//! Kernels for comparisons and the bitwise ops.

use super::pairs::*;
use crate::cpu::iterate::Compute;
use crate::cpu::register;
use crate::ops::structs::*;

pub(super) fn register_kernels() {
    binary_kernels! {
        Equal: |a, b| C::truth(a == b);
        NotEqual: |a, b| C::truth(a != b);
        Less: |a, b| C::truth(a < b);
        LessEqual: |a, b| C::truth(a <= b);
        Greater: |a, b| C::truth(a > b);
        GreaterEqual: |a, b| C::truth(a >= b);
    }
    register(|op: &Binary<BitwiseAnd>, call| pointwise(call, operands(op, call).1, 1, |[a, b]: [i64; 2]| a & b));
    register(|op: &Binary<BitwiseOr>, call| pointwise(call, operands(op, call).1, 1, |[a, b]: [i64; 2]| a | b));
    register(|op: &Binary<BitwiseXor>, call| pointwise(call, operands(op, call).1, 1, |[a, b]: [i64; 2]| a ^ b));
}
