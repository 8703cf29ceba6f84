//! The step of stochastic gradient descent.

use super::{commit, descent, infer_step};
use crate::base::Result;
use crate::dispatch::{Inferred, Op};
use crate::signature::family;
use crate::tensor::{Tensor, TensorData};

/// Updates `[parameter]`, and with a momentum then `momentum_buffer`, from the gradient that follows.
///
/// It only runs in place. All the tensors have one shape and dtype.
#[derive(Clone, Copy, Debug)]
pub struct SgdStep {
    /// The learning rate.
    pub lr: f64,
    /// How much of the buffer carries over. There is no buffer if it is 0.
    pub momentum: f64,
    /// How much of the gradient is kept out of the buffer.
    pub dampening: f64,
    /// The factor of the L2 penalty.
    pub weight_decay: f64,
    /// Whether the momentum is Nesterov's.
    pub nesterov: bool,
    /// Whether to climb rather than descend.
    pub maximize: bool,
}

impl Op for SgdStep {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        infer_step(inputs, usize::from(self.momentum != 0.0))
    }

    fn decompose_in_place(&self, inputs: &[&Tensor]) -> Result<bool> {
        let mut direction = descent(inputs[0], inputs[inputs.len() - 1], self.weight_decay, self.maximize)?;
        if self.nesterov {
            let velocity = inputs[1].mul(self.momentum)?.add_scaled_(&direction, 1.0 - self.dampening)?;
            direction = direction.add_scaled(&velocity, self.momentum)?;
            commit([(inputs[1], velocity)])?;
        } else if self.momentum != 0.0 {
            direction = inputs[1].mul_(self.momentum)?.add_scaled_(&direction, 1.0 - self.dampening)?;
        }
        inputs[0].add_scaled_(direction, -self.lr)?;
        Ok(true)
    }
}

family! {
    ops: [SgdStep = "sgd_step"];
}
