//! The kernels of fused attention.

use super::{attention_backward, attention_forward};
use crate::base::DeviceType;
use crate::cpu::iterate::with_real;
use crate::dispatch::{Outcome, register};
use crate::ops::structs::{Attention, AttentionBackward, Kept};

/// A card's forms come here only to be checked, or for want of a kernel there.
fn is_a_cards(op: &Attention) -> bool {
    op.kept != Kept::Once || op.dropout.is_some()
}

pub(super) fn register_kernels() {
    register(DeviceType::Cpu, |op: &Attention, call| match is_a_cards(op) {
        true => Ok(Outcome::Declined),
        false => with_real!(call.input(0).dtype, C => attention_forward::run::<C>(op, call)).map(|()| Outcome::Done),
    });
    register(DeviceType::Cpu, |op: &AttentionBackward, call| match is_a_cards(&op.0) {
        true => Ok(Outcome::Declined),
        false => with_real!(call.input(0).dtype, C => attention_backward::run::<C>(op, call)).map(|()| Outcome::Done),
    });
}
