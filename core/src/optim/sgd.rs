//! Stochastic gradient descent.

use super::group::{Settings, Slot, require_not_negative, settings};
use super::optimizer::{Algorithm, Update};
use super::{Optimizer, Parameters};
use crate::base::{Result, ensure};
use crate::dispatch::call_updating;
use crate::ops::optim::descent;
use crate::ops::structs::SgdStep;
use crate::signature::family;

settings! {
    /// Stochastic gradient descent, with optional momentum.
    ///
    /// ```
    /// let weight = mindtorch::nn::parameter(&mindtorch::ones(1, ())?)?;
    /// let optimizer = mindtorch::optim::SGD::default().lr(0.25).build(vec![weight.clone()])?;
    /// weight.sum()?.backward()?;
    /// optimizer.step()?;
    /// assert_eq!(weight.item::<f32>()?, 0.75);
    /// # Ok::<(), mindtorch::Error>(())
    /// ```
    pub struct SGD {
        /// The learning rate.
        lr: f64 = 1e-3,
        /// How much of the previous update carries over.
        momentum: f64 = 0.0,
        /// How much of each gradient is kept out of the momentum.
        dampening: f64 = 0.0,
        /// The factor of the L2 penalty.
        weight_decay: f64 = 0.0,
        /// Whether the momentum is Nesterov's.
        nesterov: bool = false,
        /// Whether to climb rather than descend.
        maximize: bool = false,
    }
}

static ALGORITHM: Algorithm =
    Algorithm { name: "SGD", check: |group| SGD::read(group).map(drop), update: Update::Descent(update) };

impl SGD {
    /// An optimizer for `parameters` with these settings.
    pub fn build(&self, parameters: impl Into<Parameters>) -> Result<Optimizer> {
        Optimizer::new(&ALGORITHM, parameters.into(), self.defaults())
    }

    fn check(&self) -> Result<()> {
        let possible = !self.nesterov || (self.momentum > 0.0 && self.dampening == 0.0);
        ensure!(possible, Argument, "nesterov needs a momentum and no dampening");
        require_not_negative(&[("lr", self.lr), ("momentum", self.momentum), ("weight_decay", self.weight_decay)])
    }
}

fn update(group: &Settings, slots: &[Slot]) -> Result<()> {
    let SGD { lr, momentum, dampening, weight_decay, nesterov, maximize } = SGD::read(group)?;
    let step = SgdStep { lr, momentum, dampening, weight_decay, nesterov, maximize };
    for slot @ Slot { parameter, grad, state } in slots {
        if momentum == 0.0 {
            call_updating(&step, &[parameter, grad], 1)?;
        } else if let Some(velocity) = slot.existing("momentum_buffer")? {
            call_updating(&step, &[parameter, &velocity, grad], 2)?;
        } else {
            // The first velocity is the gradient itself, whatever the dampening.
            let velocity = descent(parameter, grad, weight_decay, maximize)?.copy()?;
            parameter.add_scaled_(&velocity, if nesterov { -lr * (1.0 + momentum) } else { -lr })?;
            state.insert("momentum_buffer", velocity);
        }
    }
    Ok(())
}

family! {
    /// Stochastic gradient descent, with optional momentum. `foreach` and `fused` change nothing.
    /// >>> torch.optim.SGD(nn.Linear(2, 1).parameters(), lr=0.1, momentum=0.9)
    [optim] fn SGD(
        params: Parameters, lr: f64 = 1e-3, momentum: f64 = 0, dampening: f64 = 0, weight_decay: f64 = 0,
        nesterov: bool = false; maximize: bool = false, foreach: Option<bool> = None, fused: Option<bool> = None,
    ) => {
        _ = (foreach, fused);
        SGD { lr, momentum, dampening, weight_decay, nesterov, maximize }.build(params)
    };
}
