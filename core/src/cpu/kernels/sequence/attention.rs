//! The kernels of fused attention.

use super::{attention_backward, attention_forward};
use crate::cpu::iterate::with_real;
use crate::cpu::register;

pub(super) fn register_kernels() {
    register(|op, call| with_real!(call.input(0).dtype, C => attention_forward::run::<C>(op, call)));
    register(|op, call| with_real!(call.input(0).dtype, C => attention_backward::run::<C>(op, call)));
}
