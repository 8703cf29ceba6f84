//! Adam and AdamW.

use super::group::{Settings, Slot, require_betas, require_not_negative, settings};
use super::optimizer::{Algorithm, Update};
use super::{Optimizer, Parameters};
use crate::base::{Result, options};
use crate::dispatch::call_updating;
use crate::ops::structs::AdamStep;
use crate::signature::family;

settings! {
    /// Descent scaled by running averages of the gradient and its square.
    pub struct Adam {
        /// The learning rate.
        lr: f64 = 1e-3,
        /// How much of the averages of the gradient and of its square carries over.
        betas: (f64, f64) = (0.9, 0.999),
        /// Added to the denominator.
        eps: f64 = 1e-8,
        /// The factor of the L2 penalty.
        weight_decay: f64 = 0.0,
        /// Whether the denominator uses the largest average so far.
        amsgrad: bool = false,
        /// Whether to climb rather than descend.
        maximize: bool = false,
        /// Whether the decay shrinks the parameters themselves, as in [`AdamW`].
        decoupled_weight_decay: bool = false,
    }
}

options! {
    /// [`Adam`] with a weight decay that stays out of the averages.
    pub struct AdamW {
        /// The learning rate.
        lr: f64 = 1e-3,
        /// As in [`Adam`].
        betas: (f64, f64) = (0.9, 0.999),
        /// As in [`Adam`].
        eps: f64 = 1e-8,
        /// Each step shrinks the parameters by this share of `lr`.
        weight_decay: f64 = 1e-2,
        /// As in [`Adam`].
        amsgrad: bool = false,
        /// As in [`Adam`].
        maximize: bool = false,
    }
}

static ADAM: Algorithm =
    Algorithm { name: "Adam", check: |group| Adam::read(group).map(drop), update: Update::Descent(update) };
static ADAM_W: Algorithm = Algorithm { name: "AdamW", check: ADAM.check, update: Update::Descent(update) };

impl Adam {
    /// An optimizer for `parameters` with these settings.
    pub fn build(&self, parameters: impl Into<Parameters>) -> Result<Optimizer> {
        Optimizer::new(&ADAM, parameters.into(), self.defaults())
    }

    fn check(&self) -> Result<()> {
        require_betas(self.betas)?;
        require_not_negative(&[("lr", self.lr), ("eps", self.eps), ("weight_decay", self.weight_decay)])
    }
}

impl AdamW {
    /// An optimizer for `parameters` with these settings.
    pub fn build(&self, parameters: impl Into<Parameters>) -> Result<Optimizer> {
        let Self { lr, betas, eps, weight_decay, amsgrad, maximize } = *self;
        let adam = Adam { lr, betas, eps, weight_decay, amsgrad, maximize, decoupled_weight_decay: true };
        Optimizer::new(&ADAM_W, parameters.into(), adam.defaults())
    }
}

fn update(group: &Settings, slots: &[Slot]) -> Result<()> {
    let Adam { lr, betas: (beta1, beta2), eps, weight_decay, amsgrad, maximize, decoupled_weight_decay: decoupled } =
        Adam::read(group)?;
    for slot @ Slot { parameter, grad, .. } in slots {
        slot.counted_step(|step| {
            let op = AdamStep { step, lr, beta1, beta2, eps, weight_decay, decoupled, amsgrad, maximize };
            let (mean, square) = (slot.buffer("exp_avg", 0.0)?, slot.buffer("exp_avg_sq", 0.0)?);
            if amsgrad {
                call_updating(&op, &[parameter, &mean, &square, &slot.buffer("max_exp_avg_sq", 0.0)?, grad], 4)
            } else {
                call_updating(&op, &[parameter, &mean, &square, grad], 3)
            }
        })?;
    }
    Ok(())
}

family! {
    /// Descent scaled by running averages of the gradient and its square. `foreach` and `fused` change nothing.
    /// >>> torch.optim.Adam(nn.Linear(2, 1).parameters(), lr=0.01)
    [optim] fn Adam(
        params: Parameters, lr: f64 = 1e-3, betas: (f64, f64) = (0.9, 0.999), eps: f64 = 1e-8, weight_decay: f64 = 0,
        amsgrad: bool = false; maximize: bool = false, decoupled_weight_decay: bool = false,
        foreach: Option<bool> = None, fused: Option<bool> = None,
    ) => {
        _ = (foreach, fused);
        Adam { lr, betas, eps, weight_decay, amsgrad, maximize, decoupled_weight_decay }.build(params)
    };
    /// Adam with a weight decay that stays out of the averages. `foreach` and `fused` change nothing.
    /// >>> torch.optim.AdamW(nn.Linear(2, 1).parameters(), lr=0.01, weight_decay=0.1)
    [optim] fn AdamW(
        params: Parameters, lr: f64 = 1e-3, betas: (f64, f64) = (0.9, 0.999), eps: f64 = 1e-8, weight_decay: f64 = 1e-2,
        amsgrad: bool = false; maximize: bool = false, foreach: Option<bool> = None, fused: Option<bool> = None,
    ) => {
        _ = (foreach, fused);
        AdamW { lr, betas, eps, weight_decay, amsgrad, maximize }.build(params)
    };
}
