//! The step of Adam and AdamW.

use super::{commit, descent, infer_step};
use crate::base::Result;
use crate::dispatch::{Inferred, Op};
use crate::signature::family;
use crate::tensor::{Tensor, TensorData};

/// Updates `[parameter, exp_avg, exp_avg_sq]`, and with `amsgrad` then `max_exp_avg_sq`, from the gradient that follows.
///
/// It only runs in place. All those tensors have one shape and dtype. A card may be given one more, the float32 `[step - 1]`,
/// which parameters share so that it is made once.
#[derive(Clone, Copy, Debug)]
pub struct AdamStep {
    /// The number of this step, from 1.
    pub step: f64,
    /// The learning rate.
    pub lr: f64,
    /// How much of the gradient's average carries over.
    pub beta1: f64,
    /// How much of the squared gradient's average carries over.
    pub beta2: f64,
    /// Added to the denominator.
    pub eps: f64,
    /// The factor of the weight decay.
    pub weight_decay: f64,
    /// Whether the decay shrinks the parameter itself, as in AdamW, instead of joining the gradient.
    pub decoupled: bool,
    /// Whether the denominator uses the largest average so far.
    pub amsgrad: bool,
    /// Whether to climb rather than descend.
    pub maximize: bool,
}

impl AdamStep {
    /// The factor on the parameter, and that of the parameter in the gradient.
    pub(crate) fn decay(&self) -> (f64, f64) {
        if self.decoupled { (1.0 - self.lr * self.weight_decay, 0.0) } else { (1.0, self.weight_decay) }
    }

    /// The bias-corrected step size, and the correction of the second moment's root.
    pub(crate) fn corrections(&self) -> (f64, f64) {
        (self.lr / (1.0 - self.beta1.powf(self.step)), (1.0 - self.beta2.powf(self.step)).sqrt().recip())
    }
}

impl Op for AdamStep {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let buffers = 2 + usize::from(self.amsgrad);
        infer_step(inputs.get(..buffers + 2).unwrap_or(inputs), buffers)
    }

    fn decompose_in_place(&self, inputs: &[&Tensor]) -> Result<bool> {
        let (parameter, mean, square) = (inputs[0], inputs[1], inputs[2]);
        let ((shrink, penalty), (step_size, root_scale)) = (self.decay(), self.corrections());
        let grad = descent(parameter, inputs[3 + usize::from(self.amsgrad)], penalty, self.maximize)?;
        let mean = mean.add_scaled(grad.sub(mean)?, 1.0 - self.beta1)?;
        let square = square.mul(self.beta2)?.add_(grad.mul(1.0 - self.beta2)?.mul_(&grad)?)?;
        let peak = self.amsgrad.then(|| inputs[3].maximum(&square)).transpose()?;
        let moment = peak.as_ref().unwrap_or(&square);
        // In float16 the usual `eps` would be zero.
        let denominator = moment.to_wide()?.sqrt()?.mul_(root_scale)?.add_(self.eps)?;
        let shrunk = if shrink == 1.0 { parameter.clone() } else { parameter.mul(shrink)? };
        let moved = shrunk.add_scaled(mean.div(denominator)?, -step_size)?;
        commit(inputs.iter().copied().zip([moved, mean, square].into_iter().chain(peak)))?;
        Ok(true)
    }
}

family! {
    ops: [AdamStep = "adam_step"];
}
