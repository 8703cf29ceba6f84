//! Connectionist temporal classification.

use mindtorch::DType::Float32;
use mindtorch::internal::ops::{CtcLoss, CtcLossBackward};

use crate::aclnn::*;
use crate::error::{Error, Result};
use crate::kernels::bounds::check_positions;
use crate::kernels::matrix_unit::decline_rejected;
use crate::kernels::registry::kernel;
use crate::launch::{DTypes, Launcher, View};

pub(super) fn register() {
    kernel(|op: &CtcLoss, on, inputs, [out]| forward(on, op, &inputs[0], &inputs[1], out).map(drop));
    // The table of the forward pass has a chip's own layout, so it is made again rather than kept.
    kernel(|CtcLossBackward(op): &CtcLossBackward, on, inputs, [out]| {
        let (grad, log_probs, targets) = (&inputs[0], &inputs[1], &inputs[2]);
        let losses = on.scratch(grad.shape().clone(), grad.dtype)?;
        let (table, [steps, labels]) = (forward(on, op, log_probs, targets, &losses)?, lengths(op));
        let (blank, zeroes) = (op.blank as i64, op.zero_infinity);
        decline_rejected(aclnnCtcLossBackward(
            on, grad, log_probs, targets, &steps, &labels, &losses, &table, blank, zeroes, out,
        ))
    });
}

fn lengths(op: &CtcLoss) -> [Vec<i64>; 2] {
    [&op.input_lengths, &op.target_lengths].map(|lengths| lengths.iter().map(|&length| length as i64).collect())
}

/// Writes the losses, infinite ones too, and gives the table that the backward operator takes.
fn forward(on: &Launcher, op: &CtcLoss, log_probs: &View, targets: &View, losses: &View) -> Result<View> {
    on.require_aclnn()?;
    DTypes::of(&[Float32]).require(log_probs.dtype)?;
    let [steps, labels] = lengths(op);
    // CANN's document promises nothing for other lengths.
    if !steps.iter().zip(&labels).all(|(&steps, labels)| (1..=steps).contains(labels)) {
        return Err(Error::NotApplicable);
    }
    check_positions::<CtcLoss>(on, targets, log_probs.size(2))?;
    let states = (2 * targets.size(1) + 1).next_multiple_of(if on.card.chip.may_be_like_a_950() { 1 } else { 8 });
    let table = on.scratch([log_probs.size(1), log_probs.size(0), states], Float32)?;
    decline_rejected(aclnnCtcLoss(on, log_probs, targets, &steps, &labels, op.blank as i64, false, losses, &table))?;
    Ok(table)
}
