//! The kernels of the recurrent layers.

use super::{recurrence_backward, recurrence_forward};
use crate::cpu::iterate::with_real;
use crate::cpu::register;

pub(super) fn register_kernels() {
    register(|op, call| with_real!(call.input(0).dtype, C => recurrence_forward::run::<C>(op, call)));
    register(|op, call| with_real!(call.input(0).dtype, C => recurrence_backward::run::<C>(op, call)));
}
