//! NAdam and RAdam, which keep Adam's averages and step differently.

use super::Parameters;
use super::adaptive::track_square;
use super::group::{Slot, require_betas, require_not_negative, settings};
use super::optimizer::algorithm;
use crate::base::{DType, Result};
use crate::ops::optim::{commit, descent};
use crate::ops::public::ones;
use crate::signature::family;
use crate::tensor::Tensor;

settings! {
    /// Adam with Nesterov's momentum.
    pub struct NAdam {
        /// The learning rate.
        lr: f64 = 2e-3,
        /// How much of the averages of the gradient and of its square carries over.
        betas: (f64, f64) = (0.9, 0.999),
        /// Added to the denominator.
        eps: f64 = 1e-8,
        /// The factor of the L2 penalty.
        weight_decay: f64 = 0.0,
        /// Whether the decay shrinks the parameters themselves, and stays out of the averages.
        decoupled_weight_decay: bool = false,
        /// Whether to climb rather than descend.
        maximize: bool = false,
        /// How quickly the momentum rises to the first of `betas`.
        momentum_decay: f64 = 4e-3,
    }
}

settings! {
    /// Adam that leaves out or damps its denominator while that rests on few gradients.
    pub struct RAdam {
        /// The learning rate.
        lr: f64 = 1e-3,
        /// How much of the averages of the gradient and of its square carries over.
        betas: (f64, f64) = (0.9, 0.999),
        /// Added to the denominator.
        eps: f64 = 1e-8,
        /// The factor of the L2 penalty.
        weight_decay: f64 = 0.0,
        /// Whether the decay shrinks the parameters themselves, and stays out of the averages.
        decoupled_weight_decay: bool = false,
        /// Whether to climb rather than descend.
        maximize: bool = false,
    }
}

algorithm!(NAdam);
algorithm!(RAdam);

/// The values after this step's decay and averaging. Nothing has been written yet.
struct Averaged {
    parameter: Tensor,
    grad: Tensor,
    mean: Tensor,
    square: Tensor,
}

impl Averaged {
    fn new(slot: &Slot, adam: &RAdam) -> Result<Self> {
        let (penalty, shrinkage) =
            if adam.decoupled_weight_decay { (0.0, adam.lr * adam.weight_decay) } else { (adam.weight_decay, 0.0) };
        let grad = descent(&slot.parameter, &slot.grad, penalty, adam.maximize)?;
        Ok(Self {
            parameter: slot.parameter.mul(1.0 - shrinkage)?,
            mean: slot.buffer("exp_avg", 0.0)?.lerp(&grad, 1.0 - adam.betas.0)?,
            square: track_square(&slot.buffer("exp_avg_sq", 0.0)?, &grad, adam.betas.1)?,
            grad,
        })
    }

    fn commit(self, slot: &Slot) -> Result<()> {
        let (mean, square) = (slot.buffer("exp_avg", 0.0)?, slot.buffer("exp_avg_sq", 0.0)?);
        commit([(&slot.parameter, self.parameter), (&mean, self.mean), (&square, self.square)])
    }
}

impl NAdam {
    fn shared(&self) -> RAdam {
        let Self { lr, betas, eps, weight_decay, decoupled_weight_decay, maximize, .. } = *self;
        RAdam { lr, betas, eps, weight_decay, decoupled_weight_decay, maximize }
    }

    fn check(&self) -> Result<()> {
        self.shared().check()?;
        require_not_negative(&[("momentum_decay", self.momentum_decay)])
    }

    fn step(&self, slot: &Slot) -> Result<()> {
        slot.counted_step(|step| {
            let momentum = |step: f64| self.betas.0 * (1.0 - 0.5 * 0.96_f64.powf(step * self.momentum_decay));
            let (now, next) = (momentum(step), momentum(step + 1.0));
            let kept = slot.kept("mu_product", || ones([0_i64; 0], DType::default().widened()))?;
            let advanced = kept.mul(now)?;
            let (product, new) = (advanced.item::<f64>()?, Averaged::new(slot, &self.shared())?);
            let spread = new.square.div(1.0 - self.betas.1.powf(step))?.sqrt()?.add_(self.eps)?;
            new.parameter.add_scaled_(new.grad.div(&spread)?, -self.lr * (1.0 - now) / (1.0 - product))?;
            new.parameter.add_scaled_(new.mean.div(&spread)?, -self.lr * next / (1.0 - product * next))?;
            new.commit(slot)?;
            commit([(&kept, advanced)])
        })
    }
}

impl RAdam {
    fn check(&self) -> Result<()> {
        require_betas(self.betas)?;
        require_not_negative(&[("lr", self.lr), ("eps", self.eps), ("weight_decay", self.weight_decay)])
    }

    fn step(&self, slot: &Slot) -> Result<()> {
        slot.counted_step(|step| {
            let (new, faded) = (Averaged::new(slot, self)?, self.betas.1.powf(step));
            let rate = self.lr / (1.0 - self.betas.0.powf(step));
            // How many gradients the mean square is worth, in the long run and now.
            let most = 2.0 / (1.0 - self.betas.1) - 1.0;
            let count = most - 2.0 * step * faded / (1.0 - faded);
            if count > 5.0 {
                let trust = (count - 4.0) * (count - 2.0) * most / ((most - 4.0) * (most - 2.0) * count);
                let direction = new.mean.div(new.square.sqrt()?.add_(self.eps)?)?;
                new.parameter.add_scaled_(direction, -rate * (trust * (1.0 - faded)).sqrt())?;
            } else {
                new.parameter.add_scaled_(&new.mean, -rate)?;
            }
            new.commit(slot)
        })
    }
}

family! {
    /// Adam with Nesterov's momentum. `foreach` changes nothing.
    /// >>> torch.optim.NAdam(nn.Linear(2, 1).parameters())
    [optim] fn NAdam(
        params: Parameters, lr: f64 = 2e-3, betas: (f64, f64) = (0.9, 0.999), eps: f64 = 1e-8, weight_decay: f64 = 0,
        momentum_decay: f64 = 4e-3, decoupled_weight_decay: bool = false;
        foreach: Option<bool> = None, maximize: bool = false,
    ) => {
        _ = foreach;
        NAdam { lr, betas, eps, weight_decay, decoupled_weight_decay, maximize, momentum_decay }.build(params)
    };
    /// Adam that damps its denominator while that rests on few gradients. `foreach` changes nothing.
    /// >>> torch.optim.RAdam(nn.Linear(2, 1).parameters())
    [optim] fn RAdam(
        params: Parameters, lr: f64 = 1e-3, betas: (f64, f64) = (0.9, 0.999), eps: f64 = 1e-8, weight_decay: f64 = 0,
        decoupled_weight_decay: bool = false; foreach: Option<bool> = None, maximize: bool = false,
    ) => {
        _ = foreach;
        RAdam { lr, betas, eps, weight_decay, decoupled_weight_decay, maximize }.build(params)
    };
}
