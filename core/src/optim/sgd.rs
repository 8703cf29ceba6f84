//! Stochastic gradient descent.

use super::group::{Settings, Slot, require_not_negative, settings};
use super::optimizer::{Algorithm, Update};
use super::{Optimizer, Parameters, replay};
use crate::base::{DeviceType, Result, ensure};
use crate::dispatch::{call_updating, capture};
use crate::ops::optim::descent;
use crate::ops::optim::foreach::lists_of;
use crate::ops::structs::{ForeachSgd, SgdStep};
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
    if capture::is_capturing() {
        return capture_step(group, slots);
    }
    let SGD { lr, momentum, dampening, weight_decay, nesterov, maximize } = SGD::read(group)?;
    let (step, mut steady) = (SgdStep { lr, momentum, dampening, weight_decay, nesterov, maximize }, Vec::new());
    for slot @ Slot { parameter, grad, state } in slots {
        let velocity = if momentum == 0.0 { None } else { slot.existing("momentum_buffer")? };
        if momentum != 0.0 && velocity.is_none() {
            // The first velocity is the gradient itself, whatever the dampening.
            let velocity = descent(parameter, grad, weight_decay, maximize)?.copy()?;
            parameter.add_scaled_(&velocity, if nesterov { -lr * (1.0 + momentum) } else { -lr })?;
            state.insert("momentum_buffer", velocity);
        } else if parameter.device().device_type() == DeviceType::Npu {
            steady.push((slot, velocity));
        } else if let Some(velocity) = velocity {
            call_updating(&step, &[parameter, &velocity, grad], 2)?;
        } else {
            call_updating(&step, &[parameter, grad], 1)?;
        }
    }
    lists_of(&steady, |(slot, _)| &slot.parameter).into_iter().try_for_each(|list| {
        let (parameters, grads) =
            (list.iter().map(|(slot, _)| &slot.parameter), list.iter().map(|(slot, _)| &slot.grad));
        let inputs: Vec<_> =
            parameters.chain(list.iter().filter_map(|(_, velocity)| velocity.as_ref())).chain(grads).collect();
        call_updating(&ForeachSgd(step), &inputs, inputs.len() - list.len())
    })
}

/// The step in ops whose numbers are tensors.
fn capture_step(group: &Settings, slots: &[Slot]) -> Result<()> {
    let form = |group: &Settings| {
        SGD::read(group).map(|sgd| (sgd.momentum != 0.0, sgd.weight_decay != 0.0, sgd.nesterov, sgd.maximize))
    };
    replay::keep_form(group, form)?;
    let ((has_momentum, is_penalised, nesterov, maximize), settings) = (form(group)?, group.clone());
    let [stride, momentum, intake, penalty] = capture::feed_numbers(move || {
        SGD::read(&settings).map(|sgd| [-sgd.lr, sgd.momentum, 1.0 - sgd.dampening, sgd.weight_decay])
    })?;
    for slot in slots {
        // Without dampening, a velocity of zeros gives the first step too.
        let is_alike =
            !has_momentum || slot.existing("momentum_buffer")?.is_some() || SGD::read(group)?.dampening == 0.0;
        ensure!(
            is_alike,
            Unsupported,
            "with dampening the first step differs from the rest; take it before the capture"
        );
        let weight = replay::widened(&slot.parameter)?;
        let grad = descent(&weight, &replay::widened(&slot.grad)?, 0.0, maximize)?;
        let mut direction = if is_penalised { grad.addcmul(&weight, &penalty, 1)? } else { grad };
        let (old, mut changes) =
            (has_momentum.then(|| replay::buffer(slot, "momentum_buffer")).transpose()?, Vec::new());
        if let Some(old) = &old {
            let velocity = replay::widened(old)?.mul(&momentum)?.addcmul(&direction, &intake, 1)?;
            direction = if nesterov { direction.addcmul(&velocity, &momentum, 1)? } else { velocity.clone() };
            changes.push((old, velocity));
        }
        changes.push((&slot.parameter, weight.addcmul(&direction, &stride, 1)?));
        replay::commit_unless_skipped(changes)?;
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
