//! The kernel for `where`.

use super::each::{pointwise, sources};
use crate::cpu::iterate::{Compute, with_compute};
use crate::cpu::register;
use crate::ops::structs::Where;

pub(super) fn register_kernels() {
    register(|_: &Where, call| {
        let (dtype, inputs) = (call.input(1).dtype, sources(call));
        with_compute!(dtype, C => pointwise(call, inputs, 1, |[mask, a, b]: [C; 3]| if mask == C::truth(false) { b } else { a }))
    });
}
